/* The world's magnetic field, in the sensor's axes. */
#include "kernel/devices/device.h"

static void read_magnetometer(const struct device_context *context, double *outputs)
{
    const struct environment *environment = context->environment;
    struct quat to_enu = quat_multiply(environment->to_enu, device_pose(context).rotation);
    vec3_store(outputs, quat_unrotate(to_enu, environment->air->magnetic_field));
}

const struct device_type magnetometer_device = {"magnetometer",
                                                DEVICE_SENSOR,
                                                MOUNT_LINK_FRAME,
                                                .outputs = {{"field", ELEMENTS_XYZ, "T", NULL}},
                                                .read = read_magnetometer,
                                                .help =
                                                    "Reads the magnetic field along its own axes."};
