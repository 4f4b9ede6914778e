/* Every table of keys that a user can write. reference.c describes them, and the tables of the
 * devices and the air, for tools/schema, which makes the manual's reference and the JSON Schema. */
#ifndef YOKE_SCENE_REFERENCE_H
#define YOKE_SCENE_REFERENCE_H

#include "kernel/scene/keys.h"

extern const struct key SCENE_KEYS[], CLOCK_KEYS[], ORIGIN_KEYS[], LIMITS_KEYS[];
extern const struct key OBJECT_KEYS[], SHAPE_KEYS[], CYLINDER_KEYS[], STATE_KEYS[];
extern const struct key CONTROL_KEYS[], EVENT_KEYS[], CHANNEL_KEYS[], FMU_KEYS[];
extern const struct key LINK_SURFACE_KEYS[], MIMIC_KEYS[], GEAR_KEYS[];
extern const struct key SURFACE_KEYS[];      /* into a struct shape */
extern const struct key LINK_KEYS[];         /* into a struct link */
extern const struct key AXIS_KEYS[];         /* into a struct axis */
extern const struct key BREAK_KEYS[];        /* into a struct joint */
extern const struct key *const MOUNT_KEYS[]; /* one for each enum mount */

/* Of what is added to a scene that runs. */
extern const struct key NEW_LINK_KEYS[], NEW_SHAPE_KEYS[], JOINT_TYPE_KEYS[], JOINT_AXIS_KEYS[];
extern const struct key JOINT_NAME_KEYS[], JOINT_END_KEYS[];
extern const struct key POSE_KEYS[], IN_CHILD_KEYS[]; /* into a struct pose */

/* Prints one line of JSON for each kind of map, in the order of the manual. */
void print_scene_keys(FILE *out, struct arena *arena);

#endif
