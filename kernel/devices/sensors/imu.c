/* An accelerometer and a gyroscope in the sensor's axes, and its attitude in the world. */
#include "kernel/devices/sensors/probed.h"

static void read_imu(const struct device_context *context, double *outputs)
{
    struct quat rotation = device_pose(context).rotation;
    struct vec3 specific_force =
        vec3_sub(probed_acceleration(context), context->environment->gravity);
    struct vec3 spin = context->motion->links[context->device->link].twist.angular;
    vec3_store(outputs, in_sensor_axes(context, specific_force));
    vec3_store(outputs + 3, quat_unrotate(rotation, spin));
    vec3_store(outputs + 6, quat_to_rpy(rotation));
}

const struct device_type imu_device = {
    "imu",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    .outputs = {{"acceleration", ELEMENTS_XYZ, "m/s^2", NULL},
                {"angular_velocity", ELEMENTS_XYZ, "rad/s", NULL},
                {"rpy", ELEMENTS_RPY, "rad", NULL}},
    .needs_probe = true,
    .read = read_imu};
