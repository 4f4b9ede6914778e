/* The devices that drive what an MJCF model has besides joints. */
#ifndef YOKE_DEVICES_ACTUATORS_NATIVE_ACTUATORS_H
#define YOKE_DEVICES_ACTUATORS_NATIVE_ACTUATORS_H

#include "kernel/devices/device.h"

extern const struct device_type native_actuators_device, mocap_device;

/* The second one's controls: the pose of each mocap body in the world. Ends with a NULL label. */
const struct control *mocap_controls(const struct model *model, struct arena *arena);

/* They come last among an object's. If it has none, this is the number of its controls. */
size_t first_mocap_control(const struct object *object);

/* Sets those to the poses that the bodies have in the model. */
void mocap_hold(const struct model *model, double *controls);

#endif
