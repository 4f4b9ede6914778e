/* Moves a holonomic base with no help from its wheels, by a force at its centre of mass and a
 * torque about its z axis. So it stops at a wall, where setting its velocity would take it through.
 *
 * In each of its three planar motions, it asks for the acceleration a = (v* - v) / T + d, where v*
 * is the wanted speed and T a time constant. The loss d is what friction and the like have taken
 * from earlier steps: it follows a - dv/dt with the same time constant. */
#include "kernel/devices/actuators/wheel_drive.h"
#include "kernel/model/inertia.h"

/* In m/s^2. It is enough to drag tyres sideways. */
#define MOST_ACCELERATION 15.0

void base_servo_measure(struct device *device, const struct device_setup *setup)
{
    struct wheel_drive *drive = device->parameters;
    const struct model *model = setup->model;
    struct pose *poses = ARENA_NEW(setup->arena, struct pose, model->link_count);
    model_link_poses(model, poses);
    struct solid whole = {0};
    for (size_t i = 0; i < model->link_count; i++) {
        const struct link *link = &model->links[i];
        struct pose pose = pose_compose(pose_inverse(poses[device->link]), poses[i]);
        struct solid part = {link->mass, pose_apply(pose, link->center),
                             tensor_rotate(link->inertia, pose.rotation)};
        whole = solid_add(whole, part, 1);
    }
    drive->frame = POSE_IDENTITY;
    drive->mass = whole.volume, drive->center = whole.center, drive->yaw_inertia = whole.inertia.zz;
}

struct vec3 base_servo_twist(const struct device_context *context)
{
    struct link_state link = context->motion->links[context->device->link];
    struct screw twist = screw_rotate(quat_inverse(link.pose.rotation), link.twist);
    return (struct vec3){twist.linear.x, twist.linear.y, twist.angular.z};
}

static struct vec3 at_center(const struct wheel_drive *drive, struct vec3 twist)
{
    return (struct vec3){twist.x - twist.z * drive->center.y, twist.y + twist.z * drive->center.x,
                         twist.z};
}

/* The torque is at most that of the greatest force, at twice the radius of gyration. */
static struct vec3 within_strength(const struct wheel_drive *drive, struct vec3 a)
{
    double scale = MOST_ACCELERATION / fmax(hypot(a.x, a.y), MOST_ACCELERATION);
    double most =
        2 * MOST_ACCELERATION * sqrt(drive->mass / fmax(drive->yaw_inertia, LEAST_MATTER));
    return (struct vec3){scale * a.x, scale * a.y, clamp(a.z, -most, most)};
}

void base_servo_apply(const struct device_context *context, struct base_servo *servo,
                      struct vec3 wanted)
{
    const struct wheel_drive *drive = context->device->parameters;
    if (context->advance) {
        double step = context->step_size, time = fmax(0.02, 5 * step);
        struct vec3 twist = at_center(drive, base_servo_twist(context));
        struct vec3 lost = vec3_along(servo->asked, vec3_sub(twist, servo->twist), -1 / step);
        servo->loss = within_strength(
            drive, vec3_along(servo->loss, vec3_sub(lost, servo->loss), step / time));
        servo->asked = within_strength(
            drive, vec3_along(servo->loss, vec3_sub(at_center(drive, wanted), twist), 1 / time));
        servo->twist = twist;
    }
    struct vec3 force = {drive->mass * servo->asked.x, drive->mass * servo->asked.y, 0};
    struct screw wrench = {force, vec3_cross(drive->center, force)};
    wrench.angular.z += drive->yaw_inertia * servo->asked.z;
    size_t link = context->device->link;
    device_load(context, link, screw_rotate(context->motion->links[link].pose.rotation, wrench));
}
