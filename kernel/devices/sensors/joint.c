/* An encoder on one axis, with the effort that its motor applied. */
#include "kernel/devices/device.h"

static void read_joint(const struct device_context *context, double *outputs)
{
    size_t axis = context->device->axis;
    outputs[0] = context->motion->positions[axis];
    outputs[1] = context->motion->velocities[axis];
    outputs[2] = context->drives[axis].applied;
}

const struct device_type joint_device = {"joint", DEVICE_SENSOR, MOUNT_AXIS,
                                         .outputs = {{"position", ELEMENTS_ONE, "rad", "m"},
                                                     {"velocity", ELEMENTS_ONE, "rad/s", "m/s"},
                                                     {"effort", ELEMENTS_ONE, "Nm", "N"}},
                                         .read = read_joint};
