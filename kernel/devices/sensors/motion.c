/* The true motion of a frame on a link, in world axes. */
#include "kernel/devices/sensors/probed.h"

static void read_motion(const struct device_context *context, double *outputs)
{
    const struct link_state *link = &context->motion->links[context->device->link];
    struct vec3 offset = quat_rotate(link->pose.rotation, context->device->pose.position);
    struct pose pose = device_pose(context);
    vec3_store(outputs, pose.position);
    vec3_store(outputs + 3, quat_to_rpy(pose.rotation));
    vec3_store(outputs + 6, twist_at(link->twist, offset));
    vec3_store(outputs + 9, link->twist.angular);
    vec3_store(outputs + 12, probed_acceleration(context));
    vec3_store(outputs + 15, context->probe->acceleration.angular);
}

const struct device_type motion_device = {
    "motion",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    .outputs = {{"position", ELEMENTS_XYZ, "m", NULL},
                {"rpy", ELEMENTS_RPY, "rad", NULL},
                {"velocity", ELEMENTS_XYZ, "m/s", NULL},
                {"angular_velocity", ELEMENTS_XYZ, "rad/s", NULL},
                {"acceleration", ELEMENTS_XYZ, "m/s^2", NULL},
                {"angular_acceleration", ELEMENTS_XYZ, "rad/s^2", NULL}},
    .needs_probe = true,
    .read = read_motion,
    .help = "Reads the pose, velocity and acceleration of a point on a link."};
