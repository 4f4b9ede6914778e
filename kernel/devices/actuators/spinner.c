#include "kernel/devices/actuators/spinner.h"

#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/air/flow.h"

const struct key_word SPINNER_SENSES[] = {{"ccw", 1}, {"cw", -1}, {"1", 1}, {"-1", -1}, {0}};

int spinner_set_up(struct device *device, const struct device_setup *setup)
{
    const struct spinner *spinner = device->parameters;
    const struct axis *axis = &setup->model->axes[device->axis];
    if (axis->slides || setup->model->joints[axis->joint].axis_count != 1)
        return report_error(setup->report, device->place,
                            "'%s' cannot carry a %s; name a revolute joint", axis->name,
                            device->type->name);
    double least = spinner->reversible != 0 ? -spinner->max_speed : 0;
    struct control controls[] = {{"speed", YOKE_ROTOR, "rad/s", least, .upper = spinner->max_speed},
                                 {0}};
    device->controls = ARENA_COPY(setup->arena, controls, COUNT_OF(controls));
    return 0;
}

static double follow_control(const struct device_context *context, double control)
{
    const struct spinner *spinner = context->device->parameters;
    double *speed = context->state->numbers;
    double target = clamp(control, context->device->controls->lower, spinner->max_speed);
    double lag = fabs(target) > fabs(*speed) ? spinner->rise_time : spinner->fall_time;
    if (context->advance)
        *speed = target + (*speed - target) * (lag > 0 ? exp(-context->step_size / lag) : 0);
    return *speed;
}

void spinner_apply(const struct device_context *context, blade_law *law)
{
    const struct spinner *spinner = context->device->parameters;
    size_t index = context->device->axis;
    const struct motor *motor = &context->object->motors[index];
    if (motor->mode != YOKE_ROTOR || motor->control == NONE)
        return; /* the scene drives the joint in another mode, or it has broken */
    double speed = follow_control(context, context->controls[motor->control]);
    const struct servo *servo = &servos_in(context->motors)[index];
    if (isnan(servo->commanded))
        context->drives[index].effort +=
            servo->damping * spinner->sense * speed / fmax(spinner->slowdown, 1);

    const struct axis *axis = &context->model->axes[index];
    const struct joint *joint = &context->model->joints[axis->joint];
    const struct link_state *link = &context->motion->links[joint->child];
    struct vec3 up =
        quat_rotate(quat_multiply(link->pose.rotation, joint->in_child.rotation), axis->direction);
    struct vec3 velocity = vec3_sub(link->twist.linear, wind_at(context, link->pose.position));
    struct vec3 across = vec3_flatten(velocity, up);
    struct blade_load load = law(context, speed, vec3_dot(velocity, up));
    struct vec3 force =
        vec3_along(vec3_scale(up, load.thrust), across, -spinner->drag * fabs(speed));
    struct vec3 hub = quat_rotate(link->pose.rotation, joint->in_child.position);
    struct vec3 reaction = vec3_along(vec3_scale(up, -spinner->sense * load.torque), across,
                                      -spinner->rolling_moment * spinner->sense * speed);
    device_load(context, joint->child, (struct screw){force, vec3_cross(hub, force)});
    device_load(context, joint->parent, (struct screw){.angular = reaction});
}
