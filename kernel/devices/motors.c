#include "kernel/devices/motors.h"

#include <string.h>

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

/* A prescribed joint's drive, for each unit of load and step: it falls short by one part in this.
 */
#define PRESCRIBED_GAIN 1e7

/* What each axis moves in the starting pose, followers included. */
static double *find_loads(const struct model *model, struct arena *arena)
{
    struct model_state state = {.positions = ARENA_NEW(arena, double, model->axis_count),
                                .links = ARENA_NEW(arena, struct link_state, model->link_count)};
    model_link_states(model, state.links);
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
static struct motor_state tune(const struct motor *motor, const struct axis *axis, double load,
                               double step_size)
{
    double gain = tuned_gain(axis, motor->max_effort, load);
    struct motor_state state = {.velocity_gain = gain, .held = axis->position, .commanded = NAN};
    if (motor->mode == YOKE_VELOCITY || motor->mode == YOKE_ROTOR) {
        state.damping = isnan(motor->kd) ? gain : motor->kd;
    } else if (motor->mode == YOKE_PRESCRIBED) {
        state.damping = PRESCRIBED_GAIN * load / step_size;
        state.stiffness = state.damping / step_size;
    } else if (motor->mode == YOKE_POSITION) {
        bool tuned = isnan(motor->kp);
        double kp = state.stiffness = tuned ? gain : motor->kp;
        double kd = tuned ? kp * SETTLING_TIME : 2 * sqrt(kp * load);
        state.damping = (isnan(motor->kd) ? kd : motor->kd) + step_size * kp;
        state.braking = tuned ? BRAKING_SHARE * motor->max_effort / load : 0;
    }
    return state;
}

void motors_tune(const struct model *model, const struct object *object, double step_size,
                 size_t first_axis, struct motor_state *states)
{
    struct arena scratch = {0};
    const double *loads = first_axis < model->axis_count ? find_loads(model, &scratch) : NULL;
    for (size_t i = first_axis; i < model->axis_count; i++)
        states[i] = tune(&object->motors[i], &model->axes[i], loads[i], step_size);
    arena_free(&scratch);
}

static void start_gimbals(const struct model *model, const struct object *object, double *controls)
{
    struct arena scratch = {0};
    for (const struct sensor *sensor = object->sensors;
         sensor < object->sensors + object->sensor_count; sensor++) {
        if (!sensor->optics.gimbal)
            continue;
        struct pose *poses = ARENA_NEW(&scratch, struct pose, model->link_count);
        model_link_poses(model, poses);
        vec3_store(controls + sensor->gimbal,
                   quat_to_rpy(pose_compose(poses[sensor->link], sensor->pose).rotation));
    }
    arena_free(&scratch);
}

void motors_start(const struct model *model, const struct object *object, double *controls)
{
    for (size_t i = 0; i < object->control_count; i++) {
        const struct control *control = &object->controls[i];
        bool of_axis = control->axis != NONE && control->mode != YOKE_ACTUATOR;
        if (!isnan(control->initial))
            controls[i] = control->initial;
        else if (!of_axis || control->mode == YOKE_ROTOR)
            controls[i] = 0;
        else if (control->mode == YOKE_VELOCITY)
            controls[i] = model->axes[control->axis].velocity;
        else
            controls[i] = model->axes[control->axis].position;
    }
    if (model->base == BASE_PRESCRIBED)
        memcpy(controls + object->base_control, &model->pose, sizeof model->pose);
    start_gimbals(model, object, controls);
}

struct drive motor_drive_constants(const struct motor *motor, const struct motor_state *state)
{
    if (!isnan(state->commanded))
        return (struct drive){.damping = state->velocity_gain, .limit = motor->max_effort};
    bool unbounded = motor->mode == YOKE_PRESCRIBED || motor->mode == YOKE_ROTOR;
    return (struct drive){.damping = state->damping,
                          .limit = unbounded ? INFINITY : motor->max_effort};
}

/* A tuned servo comes no faster than the axis may go, nor than it could still stop from. */
static double position_effort(const struct motor_state *state, const struct axis *axis,
                              double error)
{
    double effort = state->stiffness * error;
    if (state->braking == 0 || error == 0)
        return effort;
    double most = state->damping * fmin(axis->max_velocity, sqrt(2 * state->braking * fabs(error)));
    return clamp(effort, -most, most);
}

static double effort_of(const struct object *object, const struct motor *motor,
                        const struct motor_state *state, const struct axis *axis,
                        const double *controls, double position)
{
    double target = motor->control == NONE ? state->held : controls[motor->control];
    if (!isnan(state->commanded))
        return state->velocity_gain * state->commanded;
    if (motor->mode == YOKE_EFFORT)
        return target;
    if (motor->mode == YOKE_VELOCITY)
        return state->damping * clamp(target, -axis->max_velocity, axis->max_velocity);
    if (motor->mode != YOKE_POSITION && motor->mode != YOKE_PRESCRIBED)
        return 0;
    if (motor->control != NONE && object->controls[motor->control].mode == YOKE_EVENT)
        target = target != 0 ? motor->active : motor->inactive;
    return position_effort(state, axis, clamp(target, axis->lower, axis->upper) - position);
}

void motors_drive(const struct model *model, const struct object *object,
                  const struct motor_state *states, const double *controls, const double *positions,
                  struct drive *drives)
{
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct motor *motor = &object->motors[i];
        const struct axis *axis = &model->axes[i];
        drives[i].effort = effort_of(object, motor, &states[i], axis, controls, positions[i]);
        bool unlimited = motor->mode == YOKE_PRESCRIBED || isinf(axis->max_velocity);
        drives[i].max_velocity = unlimited ? 0 : axis->max_velocity;
    }
}

void motors_limit(size_t count, struct drive *drives)
{
    for (struct drive *drive = drives; drive < drives + count; drive++)
        if (drive->damping == 0)
            drive->effort = clamp(drive->effort, -drive->limit, drive->limit);
}

void control_limits(const struct model *model, const struct object *object, size_t control,
                    double *lower, double *upper)
{
    size_t index = object->controls[control].axis;
    yoke_control_mode mode = object->controls[control].mode;
    *lower = -INFINITY, *upper = INFINITY;
    if (mode == YOKE_EVENT) {
        *lower = 0, *upper = 1;
    } else if (mode == YOKE_ACTUATOR) {
        *lower = model->native->actuators[index].lower;
        *upper = model->native->actuators[index].upper;
    } else if (mode == YOKE_ROTOR) {
        for (size_t i = 0; i < model->rotor_count; i++)
            if (model->rotors[i].axis == index)
                *lower = 0, *upper = model->rotors[i].max_speed;
    } else if (mode == YOKE_EFFORT || mode == YOKE_VELOCITY) {
        *upper = mode == YOKE_EFFORT ? object->motors[index].max_effort
                                     : model->axes[index].max_velocity;
        *lower = -*upper;
    } else if (index != NONE) {
        *lower = model->axes[index].lower, *upper = model->axes[index].upper;
    }
}
