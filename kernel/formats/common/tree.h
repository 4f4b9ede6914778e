/* Assembles a model from links and joints as a reader meets them, and checks that it is a tree.
 * Start from a zeroed one with `loader` and the model's name and place set. Add every link, then
 * every joint with its axes, then say who follows whom, then finish. Names are copied. */
#ifndef YOKE_FORMATS_COMMON_TREE_H
#define YOKE_FORMATS_COMMON_TREE_H

#include "kernel/formats/common/loader.h"
#include "shm/base/table.h"

struct tree {
    struct loader *loader;
    struct model model;
    struct table link_names, joint_names, axis_names;
    size_t shape_count;
};

/* What these return is valid until the next of its kind is added; NULL with an error. */
struct link *tree_add_link(struct tree *tree, const char *name, struct place place);
struct joint *tree_add_joint(struct tree *tree, const char *name, const char *type,
                             struct place place, size_t parent, size_t child);

/* Without limits. */
struct axis axis_default(const char *name, bool slides, struct vec3 direction);

/* An axis of the newest joint, without limits. The suffix is NULL if it is the only one. */
struct axis *tree_add_axis(struct tree *tree, const char *suffix, bool slides,
                           struct vec3 direction);

int tree_add_shape(struct tree *tree, struct link *link, bool visual, struct shape shape,
                   struct place place);

/* NONE if there is none. */
size_t tree_link(const struct tree *tree, const char *name);
size_t tree_joint(const struct tree *tree, const char *name);

/* Orders the links, points each follower at the head of its chain, and starts every axis at the
 * position in its range that is nearest to the one it has. */
int tree_finish(struct tree *tree);

/* The first two of those steps, for a reader that has more to add between them. */
int tree_order(struct tree *tree);
int tree_join_followers(struct model *model, struct report *report);

/* Takes out a finished model's root and the one joint on it. The child becomes a free base. */
void tree_free_from_root(struct model *model, struct arena *arena);

#endif
