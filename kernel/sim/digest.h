/* Digests of what a scene says of an object. They tell whether numbers that were stored by
 * position, such as an engine's state, still belong to it. */
#ifndef YOKE_SIM_DIGEST_H
#define YOKE_SIM_DIGEST_H

#include "kernel/scene/scene.h"

/* Of its links, joints, tuned servos, controls and devices, but not of where it stands. */
uint64_t object_digest(const struct model *model, const struct object *object,
                       const struct device_state *servos);

/* Only of the names and the order of an MJCF model's joints and actuators. 0 for any other model.
 */
uint64_t native_digest(const struct model *model);

#endif
