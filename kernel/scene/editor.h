/* What the edits of a running scene share. */
#ifndef YOKE_SCENE_EDITOR_H
#define YOKE_SCENE_EDITOR_H

#include "kernel/scene/readers.h"

/* One edit while it is being made. */
struct editor {
    struct scene_edit *edit;
    struct loader loader;
    struct place place; /* of the text */
    struct entry root;
    struct object_ref target;
};

struct editor editor_begin(struct scene_edit *edit);

/* Checks the scene's limits and hands over the files that were read, or tidies the error. */
int editor_end(struct editor *editor, int result);

/* Parses a text as the value of `key`. */
int editor_parse(struct editor *editor, const char *text, const char *key);

/* Makes an object the target, if it is one that can be extended. */
int editor_extend(struct editor *editor, const char *object);

/* An error unless the name is valid, and new among the target's joints and axes. */
int check_joint_name(struct editor *editor, const char *name);

/* The link or site that the text's `parent` names, by default the root; as model_find_site. */
struct site read_parent(struct editor *editor);

/* A joint that is not part of a model yet. */
struct new_joint {
    struct joint joint;
    struct axis axes[3];
};

/* Reads a joint's type, axis and limits from a map that may also have the `others`. The joint's
 * name is set before. */
int read_new_joint(struct loader *loader, const struct entry *entry, const struct key *others,
                   struct new_joint *made);

/* An axis without limits. The suffix is NULL if it is the joint's only one. */
struct axis free_axis(const char *joint, const char *suffix, bool slides, struct vec3 direction,
                      struct arena *arena);

/* Gives passive motors to the axes of the model's newest joint. */
void add_motors(const struct model *model, struct object *object, struct arena *arena);

/* Sets a joint's axes to what comes nearest to these states of its links. It has at most three that
 * slide, and then one that turns or a ball. */
void fit_joint(struct model *model, const struct joint *joint, struct link_state parent,
               struct link_state child);

#endif
