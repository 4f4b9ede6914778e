/* Builds a model from links and joints as a reader meets them, and checks that they form a tree.
 * Start from a zeroed one with `loader` and the model's name and place set. Add every link, then
 * every joint with its axes, then set the leaders of mimic axes, then finish. Names are copied. */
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

enum { MOST_NAME_BYTES = 255 };

/* An error if the name is empty, too long or not printable. */
int name_check(const char *name, const char *kind, struct place place, struct report *report);

/* What these return is valid until the next of its kind is added; NULL with an error. */
struct link *tree_add_link(struct tree *tree, const char *name, struct place place);
struct joint *tree_add_joint(struct tree *tree, const char *name, const char *type,
                             struct place place, size_t parent, size_t child);

/* An axis without limits, damping or a leader. */
struct axis axis_default(const char *name, bool slides, struct vec3 direction);

/* Adds such an axis to the newest joint, named JOINT:SUFFIX, or JOINT if the suffix is NULL. */
struct axis *tree_add_axis(struct tree *tree, const char *suffix, bool slides,
                           struct vec3 direction);

/* NONE if there is none. */
size_t tree_link(const struct tree *tree, const char *name);
size_t tree_joint(const struct tree *tree, const char *name);

/* Orders the links from the root, clamps each starting position to its range, and resolves chains
 * of mimic axes so that no leader has a leader of its own. */
int tree_finish(struct tree *tree);

/* The first and the last of those steps, for a reader that has more to do between them. */
int tree_order(struct tree *tree);
int tree_resolve_mimics(struct model *model, struct report *report);

/* These change what the file gives, as attributes (URDF) or else as children (SDF): the range in a
 * <limit>; the rest of the <limit> and <dynamics> inside `element`; the terms of an <inertia>. */
int axis_read_range(struct loader *loader, const struct xml *limit, bool in_attributes,
                    const char *joint, struct axis *axis);
int axis_read_dynamics(const struct xml *element, bool in_attributes, struct axis *axis,
                       struct report *report);
int inertia_read(const struct xml *inertia, bool in_attributes, struct tensor *tensor,
                 struct report *report);

/* Warns if the element's angles, in radians, look as if they were meant as degrees. */
void warn_of_degrees(struct loader *loader, const struct xml *element, const double *angles,
                     size_t count);

/* Takes out a finished model's root and the one joint on it. The child becomes a free base. */
void tree_free_from_root(struct model *model, struct arena *arena);

#endif
