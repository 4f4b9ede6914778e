#include "kernel/devices/motors.h"

#include "kernel/devices/dynamics.h"

/* A tuned position servo closes an error with this time constant, in seconds. */
#define SETTLING_TIME 0.02

/* Tuned gains, per unit of the inertia that the axis moves. Within these, an error of
 * FULL_EFFORT_TURN (rad, rad/s) or FULL_EFFORT_SLIDE (m, m/s) calls up all the motor's effort. */
#define LEAST_GAIN 1e4
#define MOST_GAIN 1e8
#define FULL_EFFORT_TURN 0.01
#define FULL_EFFORT_SLIDE 0.001

/* A limb of a free body may have to move all of it, at about this distance in metres. */
#define LEVER 0.1

/* The share of its effort that a tuned servo counts on for stopping; the rest is for the load. */
#define BRAKING_SHARE 0.25

struct servo {
    double stiffness;
    double braking; /* an acceleration; 0 for a servo with the scene's gains: a plain PD law */
    double held;    /* its target, if no control gives one */
};

struct motors {
    const struct model *model;
    const struct object *object;
    struct drive *drives;
    struct servo *servos;
};

static double clamp(double value, double lower, double upper)
{
    return value < lower ? lower : value > upper ? upper : value;
}

/* What each axis moves in the starting pose, followers included. */
static double *find_loads(const struct model *model, struct arena *arena)
{
    struct pose *poses = ARENA_NEW(arena, struct pose, model->link_count);
    struct model_state state = {.positions = ARENA_NEW(arena, double, model->axis_count),
                                .links = ARENA_NEW(arena, struct link_state, model->link_count)};
    model_link_poses(model, poses);
    for (size_t i = 0; i < model->link_count; i++)
        state.links[i].pose = poses[i];
    for (size_t i = 0; i < model->axis_count; i++)
        state.positions[i] = model->axes[i].position;
    struct dynamics *dynamics = dynamics_new(model, arena);
    double *loads = ARENA_NEW(arena, double, dynamics_freedoms(model));
    dynamics_set(dynamics, model, &state);
    dynamics_mass_diagonal(dynamics, loads);
    loads += dynamics_freedoms(model) - model->axis_count;
    double carried = model->base == BASE_FREE ? model_mass(model) : 0;
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        if (axis->leader != NONE)
            loads[axis->leader] += axis->multiplier * axis->multiplier * loads[i];
        else
            loads[i] += axis->slides ? carried : carried * LEVER * LEVER;
    }
    return loads;
}

static double tuned_gain(const struct axis *axis, double max_effort, double load)
{
    double error = axis->slides ? FULL_EFFORT_SLIDE : FULL_EFFORT_TURN;
    return clamp(isinf(max_effort) ? 0 : max_effort / error, LEAST_GAIN * load, MOST_GAIN * load);
}

/* Where the axis will be after the step, kp * (target - position) is less by step * kp * velocity:
 * that goes into the drive's damping, and makes the spring implicit too. */
static void tune(const struct motor *motor, const struct axis *axis, double load, double step_size,
                 struct servo *servo, struct drive *drive)
{
    double gain = tuned_gain(axis, motor->max_effort, load);
    if (motor->mode == YOKE_VELOCITY) {
        drive->damping = isnan(motor->kd) ? gain : motor->kd;
        return;
    }
    bool tuned = isnan(motor->kp);
    double kp = servo->stiffness = tuned ? gain : motor->kp;
    double kd = tuned ? kp * SETTLING_TIME : 2 * sqrt(kp * load);
    drive->damping = (isnan(motor->kd) ? kd : motor->kd) + step_size * kp;
    servo->braking = tuned ? BRAKING_SHARE * motor->max_effort / load : 0;
}

struct motors *motors_new(const struct model *model, const struct object *object, double step_size,
                          struct drive *drives, struct arena *arena)
{
    struct motors *motors = ARENA_NEW(arena, struct motors, 1);
    *motors =
        (struct motors){model, object, drives, ARENA_NEW(arena, struct servo, model->axis_count)};
    struct arena scratch = {0};
    const double *loads = find_loads(model, &scratch);
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct motor *motor = &object->motors[i];
        drives[i] = (struct drive){.limit = motor->max_effort};
        if (motor->mode == YOKE_VELOCITY || motor->mode == YOKE_POSITION)
            tune(motor, &model->axes[i], loads[i], step_size, &motors->servos[i], &drives[i]);
    }
    arena_free(&scratch);
    return motors;
}

void motors_start(struct motors *motors, const struct model *model, double *controls)
{
    for (size_t i = 0; i < model->axis_count; i++)
        motors->servos[i].held = model->axes[i].position;
    for (size_t i = 0; i < motors->object->control_count; i++) {
        const struct control *control = &motors->object->controls[i];
        if (!isnan(control->initial))
            controls[i] = control->initial;
        else if (control->mode == YOKE_VELOCITY)
            controls[i] = model->axes[control->axis].velocity;
        else
            controls[i] = model->axes[control->axis].position;
    }
}

/* A tuned servo comes no faster than the axis may go, nor than it could still stop from. */
static double position_effort(const struct servo *servo, const struct axis *axis, double damping,
                              double error)
{
    double effort = servo->stiffness * error;
    if (servo->braking == 0 || error == 0)
        return effort;
    double most = damping * fmin(axis->max_velocity, sqrt(2 * servo->braking * fabs(error)));
    return clamp(effort, -most, most);
}

void motors_drive(const struct motors *motors, const double *controls, const double *positions)
{
    for (size_t i = 0; i < motors->model->axis_count; i++) {
        const struct motor *motor = &motors->object->motors[i];
        const struct axis *axis = &motors->model->axes[i];
        struct drive *drive = &motors->drives[i];
        double target = motor->control == NONE ? motors->servos[i].held : controls[motor->control];
        if (motor->mode == YOKE_EFFORT) {
            drive->effort = clamp(target, -drive->limit, drive->limit);
        } else if (motor->mode == YOKE_VELOCITY) {
            drive->effort = drive->damping * clamp(target, -axis->max_velocity, axis->max_velocity);
        } else if (motor->mode == YOKE_POSITION) {
            if (motor->control != NONE &&
                motors->object->controls[motor->control].mode == YOKE_EVENT)
                target = target != 0 ? motor->active : motor->inactive;
            double error = clamp(target, axis->lower, axis->upper) - positions[i];
            drive->effort = position_effort(&motors->servos[i], axis, drive->damping, error);
        }
    }
}

void control_limits(const struct model *model, const struct object *object, size_t control,
                    double *lower, double *upper)
{
    size_t index = object->controls[control].axis;
    yoke_control_mode mode = object->controls[control].mode;
    if (mode == YOKE_EVENT) {
        *lower = 0, *upper = 1;
    } else if (mode == YOKE_POSITION) {
        *lower = model->axes[index].lower, *upper = model->axes[index].upper;
    } else {
        *upper = mode == YOKE_EFFORT ? object->motors[index].max_effort
                                     : model->axes[index].max_velocity;
        *lower = -*upper;
    }
}
