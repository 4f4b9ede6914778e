/* The readers of a scene's parts, as they call one another. */
#ifndef YOKE_SCENE_PARTS_H
#define YOKE_SCENE_PARTS_H

#include "kernel/scene/keys.h"
#include "kernel/scene/scene.h"

/* ---- Into a struct scene ---- */

value_reader read_objects;  /* after the ground and the paths */
value_reader read_channels; /* after the objects */
value_reader read_adapters;
value_reader read_fmus; /* after the channels and the adapters, to which it adds */

/* Call last. Either entry is NULL if the scene lacks it. */
int read_wait_for(struct loader *loader, const struct entry *wait_for, const struct entry *objects,
                  struct scene *scene);

/* Makes the model in scene->file the only object. `base` is the flag's value, or NULL. */
int wrap_bare_model(struct loader *loader, const char *base, struct scene *scene);

/* ---- Into a struct model ---- */

value_reader read_base;
value_reader read_joint_overrides;
value_reader read_link_overrides;
value_reader read_model_friction;
value_reader read_model_color;
value_reader read_initial; /* after the events, whose starting positions it overrides */

/* `mass` may be NAN. */
int read_shape(struct loader *loader, const struct entry *entry, double mass, struct model *model);

/* The axis that the entry's key names. NONE, with an error, also if it only follows another. */
size_t find_independent_axis(struct loader *loader, const struct entry *entry,
                             const struct model *model);

/* A number within the axis's limits. */
int read_axis_position(struct loader *loader, const struct entry *entry, const struct axis *axis,
                       double *position);

/* ---- Into a struct object ---- */

/* The `controls` and `events` of an object's entry; with NULL, the defaults. Moves the events' axes
 * to their inactive targets. */
int read_controls(struct loader *loader, const struct entry *owner, struct model *model,
                  struct object *object);

int read_sensors(struct loader *loader, const struct entry *entry, const struct model *model,
                 struct object *object);

#endif
