/* The wrench that a joint's child exerts on its parent, about the sensor and in its axes. */
#include "kernel/devices/sensors/probed.h"

static void read_wrench(const struct device_context *context, double *outputs)
{
    struct screw wrench = context->probe->wrench;
    vec3_store(outputs, in_sensor_axes(context, wrench.linear));
    vec3_store(outputs + 3, in_sensor_axes(context, torque_about(wrench, probed_offset(context))));
}

const struct device_type force_torque_device = {
    "force_torque",
    DEVICE_SENSOR,
    MOUNT_JOINT_FRAME,
    .outputs = {{"force", ELEMENTS_XYZ, "N", NULL}, {"torque", ELEMENTS_XYZ, "Nm", NULL}},
    .needs_probe = true,
    .read = read_wrench};
