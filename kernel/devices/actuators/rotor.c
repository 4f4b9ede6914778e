/* A propeller on an axis. Its speed w follows its control with a first-order lag. It pushes along
 * the axis with thrust * w^2, twists its mount against the turn with that times torque_ratio, and
 * resists motion across the axis with drag * w * velocity. */
#include "kernel/devices/actuators/motors.h"

struct rotor {
    double sense; /* 1: a positive speed turns it anticlockwise about the axis; or -1 */
    double thrust, torque_ratio, drag;
    double rise_time, fall_time; /* time constants */
    double max_speed;
    double slowdown; /* the joint turns this many times slower, so that a step can follow it */
};

static int set_up_rotor(struct device *device, const struct device_setup *setup)
{
    const struct rotor *rotor = device->parameters;
    const struct axis *axis = &setup->model->axes[device->axis];
    if (axis->slides || setup->model->joints[axis->joint].axis_count != 1)
        return report_error(setup->report, device->place,
                            "'%s' cannot carry a rotor; name a revolute joint", axis->name);
    struct control controls[] = {{"speed", YOKE_ROTOR, "rad/s", 0, .upper = rotor->max_speed}, {0}};
    device->controls = ARENA_COPY(setup->arena, controls, COUNT_OF(controls));
    return 0;
}

/* Its one number of state is its speed. */
static double follow_control(const struct device_context *context, double control)
{
    const struct rotor *rotor = context->device->parameters;
    double *speed = context->state->numbers, target = clamp(control, 0, rotor->max_speed);
    double lag = target > *speed ? rotor->rise_time : rotor->fall_time;
    if (context->advance)
        *speed = target + (*speed - target) * (lag > 0 ? exp(-context->step_size / lag) : 0);
    return *speed;
}

static void apply_rotor(const struct device_context *context)
{
    const struct rotor *rotor = context->device->parameters;
    size_t index = context->device->axis;
    const struct motor *motor = &context->object->motors[index];
    if (motor->mode != YOKE_ROTOR || motor->control == NONE)
        return; /* the scene drives the joint in another mode, or it has broken */
    double speed = follow_control(context, context->controls[motor->control]);
    const struct servo *servo = &servos_in(context->motors)[index];
    if (isnan(servo->commanded))
        context->drives[index].effort +=
            servo->damping * rotor->sense * speed / fmax(rotor->slowdown, 1);

    const struct axis *axis = &context->model->axes[index];
    const struct joint *joint = &context->model->joints[axis->joint];
    const struct link_state *link = &context->motion->links[joint->child];
    struct vec3 up =
        quat_rotate(quat_multiply(link->pose.rotation, joint->in_child.rotation), axis->direction);
    struct vec3 across =
        vec3_sub(link->twist.linear, vec3_scale(up, vec3_dot(link->twist.linear, up)));
    double thrust = rotor->thrust * speed * speed;
    struct vec3 force = vec3_sub(vec3_scale(up, thrust), vec3_scale(across, rotor->drag * speed));
    struct vec3 hub = quat_rotate(link->pose.rotation, joint->in_child.position);
    struct vec3 reaction = vec3_scale(up, -rotor->sense * rotor->torque_ratio * thrust);
    device_load(context, joint->child, (struct screw){force, vec3_cross(hub, force)});
    device_load(context, joint->parent, (struct screw){.angular = reaction});
}

#define AT(member) #member, offsetof(struct rotor, member)

static const struct key_word SENSES[] = {{"ccw", 1}, {"cw", -1}, {"1", 1}, {"-1", -1}, {0}};

static const struct device_key KEYS[] = {
    {AT(sense), KEY_WORD, .words = SENSES},
    {AT(thrust), KEY_NUMBER, NOT_NEGATIVE},
    {AT(torque_ratio), KEY_NUMBER, NOT_NEGATIVE},
    {AT(drag), KEY_NUMBER, NOT_NEGATIVE},
    {AT(rise_time), KEY_NUMBER, NOT_NEGATIVE},
    {AT(fall_time), KEY_NUMBER, NOT_NEGATIVE},
    {AT(max_speed), KEY_NUMBER, 0, INFINITY, .expected = "0 or more, or .inf for none",
     .unit = "rad/s"},
    {AT(slowdown), KEY_NUMBER, POSITIVE},
    {0},
};

static const struct rotor DEFAULTS = {
    .sense = 1, .rise_time = 0.0125, .fall_time = 0.025, .max_speed = INFINITY, .slowdown = 1};

const struct device_type rotor_device = {"rotor",
                                         DEVICE_OTHER,
                                         MOUNT_AXIS,
                                         KEYS,
                                         &DEFAULTS,
                                         sizeof DEFAULTS,
                                         .drives_axis = true,
                                         .state_size = 1,
                                         .setup = set_up_rotor,
                                         .apply = apply_rotor};
