/* A servo's effort is kp * (target - q) - kd * v, for an axis at q with velocity v. The engine
 * takes v at the end of the step h, which is stable for any kd. Adding h * kp to the damping does
 * the same for q, which is then q + h * v (Tan, Liu and Turk, "Stable Proportional-Derivative
 * Controllers", 2011). So gains can be high, and those that the scene leaves out are tuned from the
 * inertia I that the axis moves:
 *
 * - With kp alone, kd = 2 * sqrt(kp * I), which is critical damping.
 * - With neither, kp is at least 10^4 * I and kd = kp * SETTLING_TIME. That is critically damped or
 *   more, so a small error dies away with about that time constant. A large one would overshoot, as
 *   the motor's effort is limited: see position_effort. */
#include "kernel/devices/actuators/motors.h"

#include "kernel/model/dynamics.h"

/* A tuned position servo closes an error with this time constant, in seconds. */
#define SETTLING_TIME 0.02

/* A tuned gain is the one at which an error of FULL_EFFORT_TURN (rad, rad/s) or FULL_EFFORT_SLIDE
 * (m, m/s) asks for the motor's whole effort, kept within these multiples of the inertia. */
#define LEAST_GAIN 1e4
#define MOST_GAIN 1e8
#define FULL_EFFORT_TURN 0.01
#define FULL_EFFORT_SLIDE 0.001

/* A limb of a free body may have to move all of it, at about this distance in metres. */
#define LEVER 0.1

/* The share of its effort that a tuned servo counts on for stopping; the rest is for the load. */
#define BRAKING_SHARE 0.25

/* A prescribed joint's damping, in units of I / h. It misses a step's travel by one part in this.
 */
#define PRESCRIBED_GAIN 1e7

/* Loads a model with those that are mounted on it. Returns their mass. */
static double carry_mounted(struct dynamics *dynamics, const struct world *world, size_t index,
                            struct arena *arena)
{
    double mass = 0;
    for (size_t m = 0; m < world->model_count; m++) {
        const struct model *load = &world->models[m];
        size_t link = world_carrying_link(world, m, index);
        if (link == NONE)
            continue;
        struct pose *poses = ARENA_NEW(arena, struct pose, load->link_count);
        model_link_poses(load, poses);
        for (size_t i = 0; i < load->link_count; i++)
            dynamics_carry(dynamics, link, &load->links[i], poses[i]);
        mass += model_mass(load);
    }
    return mass;
}

/* The inertia that each axis moves in the starting pose, with that of the joints that mimic it. */
static double *find_inertias(const struct world *world, size_t index, struct arena *arena)
{
    const struct model *model = &world->models[index];
    struct model_state state = {.positions = ARENA_NEW(arena, double, model->axis_count),
                                .links = ARENA_NEW(arena, struct link_state, model->link_count)};
    model_link_states(model, state.links);
    for (size_t i = 0; i < model->axis_count; i++)
        state.positions[i] = model->axes[i].position;
    struct dynamics *dynamics = dynamics_new(model, arena);
    double *inertias = ARENA_NEW(arena, double, dynamics_dofs(model));
    dynamics_set(dynamics, model, &state);
    double mass = model_mass(model) + carry_mounted(dynamics, world, index, arena);
    dynamics_mass_diagonal(dynamics, inertias);
    inertias += dynamics_dofs(model) - model->axis_count;
    double carried = model->base == BASE_FREE && !model_rides(model) ? mass : 0;
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        if (axis->leader != NONE)
            inertias[axis->leader] += axis->multiplier * axis->multiplier * inertias[i];
        else
            inertias[i] += axis->slides ? carried : carried * LEVER * LEVER;
    }
    return inertias;
}

static double tuned_gain(const struct axis *axis, double max_effort, double inertia)
{
    double error = axis->slides ? FULL_EFFORT_SLIDE : FULL_EFFORT_TURN;
    return clamp(isinf(max_effort) ? 0 : max_effort / error, LEAST_GAIN * inertia,
                 MOST_GAIN * inertia);
}

static double critical_damping(double kp, double inertia)
{
    return 2 * sqrt(kp * inertia);
}

static struct servo tune(const struct motor *motor, const struct axis *axis, double inertia,
                         double step_size)
{
    double gain = tuned_gain(axis, motor->max_effort, inertia);
    struct servo servo = {.velocity_gain = gain, .held = axis->position, .commanded = NAN};
    if (motor->mode == YOKE_VELOCITY || motor->mode == YOKE_ROTOR) {
        servo.damping = isnan(motor->kd) ? gain : motor->kd;
    } else if (motor->mode == YOKE_PRESCRIBED) {
        servo.damping = PRESCRIBED_GAIN * inertia / step_size;
        servo.stiffness = servo.damping / step_size;
    } else if (motor->mode == YOKE_POSITION) {
        bool tuned = isnan(motor->kp);
        double kp = servo.stiffness = tuned ? gain : motor->kp;
        double kd = tuned ? kp * SETTLING_TIME : critical_damping(kp, inertia);
        servo.damping = (isnan(motor->kd) ? kd : motor->kd) + step_size * kp;
        servo.braking = tuned ? BRAKING_SHARE * motor->max_effort / inertia : 0;
    }
    return servo;
}

void motors_tune(const struct world *world, size_t index, const struct object *object,
                 size_t first_axis, struct servo *servos)
{
    const struct model *model = &world->models[index];
    struct arena scratch = {0};
    const double *inertias =
        first_axis < model->axis_count ? find_inertias(world, index, &scratch) : NULL;
    for (size_t i = first_axis; i < model->axis_count; i++)
        servos[i] = tune(&object->motors[i], &model->axes[i], inertias[i], world->step_size);
    arena_free(&scratch);
}

struct gains motor_gains(const struct motor *motor, const struct servo *servo, double step_size)
{
    double tuned = servo->damping - step_size * servo->stiffness;
    return (struct gains){servo->stiffness, isnan(motor->kd) ? tuned : motor->kd};
}

void motor_retune(const struct world *world, size_t index, struct object *object, size_t axis,
                  struct servo *servo)
{
    struct motor *motor = &object->motors[axis];
    if (motor->mode == YOKE_POSITION && !isnan(motor->kp)) {
        servo->stiffness = motor->kp;
        servo->braking = 0;
    }
    if (isnan(motor->kd)) {
        struct arena scratch = {0};
        motor->kd = critical_damping(motor->kp, find_inertias(world, index, &scratch)[axis]);
        arena_free(&scratch);
    }
    servo->damping = motor->kd + world->step_size * servo->stiffness;
}

/* A servo with no written value starts by keeping its axis as it is. */
static void hold_state(const struct device_context *context)
{
    const struct model *model = context->model;
    for (size_t i = 0; i < model->axis_count; i++)
        servos_in(context->state)[i].held = model->axes[i].position;
    for (size_t i = 0; i < context->object->control_count; i++) {
        const struct control *control = &context->object->controls[i];
        if (!isnan(control->initial) || control->axis == NONE || control->mode == YOKE_ACTUATOR)
            continue;
        const struct axis *axis = &model->axes[control->axis];
        context->controls[i] = control->mode == YOKE_VELOCITY ? axis->velocity : axis->position;
    }
}

static bool servos_are_valid(const struct device_context *context)
{
    bool valid = true;
    for (size_t i = 0; i < context->model->axis_count; i++) {
        const struct servo *s = &servos_in(context->state)[i];
        valid &= s->stiffness >= 0 && s->damping >= 0 && s->braking >= 0 && s->velocity_gain >= 0 &&
                 isfinite(s->stiffness + s->damping + s->velocity_gain) && isfinite(s->held) &&
                 !isinf(s->commanded);
    }
    return valid;
}

struct drive motor_drive_constants(const struct motor *motor, const struct servo *servo)
{
    if (!isnan(servo->commanded))
        return (struct drive){.damping = servo->velocity_gain, .limit = motor->max_effort};
    bool unbounded = motor->mode == YOKE_PRESCRIBED || motor->mode == YOKE_ROTOR;
    return (struct drive){.damping = servo->damping,
                          .limit = unbounded ? INFINITY : motor->max_effort};
}

/* The drive settles at the velocity effort / damping. A tuned servo caps that at the axis's limit,
 * and at sqrt(2 * braking * error), from which it can still stop at its target. */
static double position_effort(const struct servo *servo, const struct axis *axis, double error)
{
    double effort = servo->stiffness * error;
    if (servo->braking == 0 || error == 0)
        return effort;
    double most = servo->damping * fmin(axis->max_velocity, sqrt(2 * servo->braking * fabs(error)));
    return clamp(effort, -most, most);
}

static double effort_of(const struct object *object, const struct motor *motor,
                        const struct servo *servo, const struct axis *axis, const double *controls,
                        double position)
{
    double target = motor->control == NONE ? servo->held : controls[motor->control];
    if (!isnan(servo->commanded))
        return servo->velocity_gain * servo->commanded;
    if (motor->mode == YOKE_EFFORT)
        return target;
    if (motor->mode == YOKE_VELOCITY)
        return servo->damping * clamp(target, -axis->max_velocity, axis->max_velocity);
    if (motor->mode != YOKE_POSITION && motor->mode != YOKE_PRESCRIBED)
        return 0;
    if (motor->control != NONE && object->controls[motor->control].mode == YOKE_EVENT)
        target = target != 0 ? motor->active : motor->inactive;
    return position_effort(servo, axis, clamp(target, axis->lower, axis->upper) - position);
}

void motor_set_target(const struct device_context *context, size_t axis, double target)
{
    struct motor motor = context->object->motors[axis];
    struct servo servo = servos_in(context->motors)[axis];
    motor.control = NONE;
    servo.held = target;
    context->drives[axis].effort =
        effort_of(context->object, &motor, &servo, &context->model->axes[axis], NULL,
                  context->motion->positions[axis]);
}

static void drive_motors(const struct device_context *context)
{
    const struct model *model = context->model;
    const struct object *object = context->object;
    const struct servo *servos = servos_in(context->state);
    const double *controls = context->controls, *positions = context->motion->positions;
    struct drive *drives = context->drives;
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct motor *motor = &object->motors[i];
        const struct axis *axis = &model->axes[i];
        drives[i].effort = effort_of(object, motor, &servos[i], axis, controls, positions[i]);
        bool unlimited = motor->mode == YOKE_PRESCRIBED || isinf(axis->max_velocity);
        drives[i].max_velocity = unlimited ? 0 : axis->max_velocity;
    }
}

/* A servo of velocity closes an error of position by asking for the speed error / SETTLING_TIME.
 * The inertia that it must brake is not kept, but a tuned gain is at least LEAST_GAIN times that.
 */
void motor_aim(const struct device_context *context, size_t index, double now, double next,
               double max_effort)
{
    const struct motor *motor = &context->object->motors[index];
    const struct axis *axis = &context->model->axes[index];
    const struct servo *own = &servos_in(context->motors)[index];
    struct servo servo = *own;
    servo.damping = motor_drive_constants(motor, own).damping;
    if (motor->mode != YOKE_POSITION && motor->mode != YOKE_PRESCRIBED) {
        servo.stiffness = servo.damping / fmax(SETTLING_TIME, context->step_size);
        servo.braking = BRAKING_SHARE * motor->max_effort * LEAST_GAIN / own->velocity_gain;
    }
    double position = context->motion->positions[index];
    double error = clamp(now, axis->lower, axis->upper) - position;
    double travel = clamp(next, axis->lower, axis->upper) - clamp(now, axis->lower, axis->upper);
    double effort =
        position_effort(&servo, axis, error) + servo.damping * travel / context->step_size;
    double coasting = servo.damping * context->motion->velocities[index];
    if (max_effort > 0) /* it may brake harder than it may push */
        effort =
            error > 0 ? fmin(effort, coasting + max_effort) : fmax(effort, coasting - max_effort);
    context->drives[index].effort +=
        effort - effort_of(context->object, motor, own, axis, context->controls, position);
}

void motors_limit(size_t count, struct drive *drives)
{
    for (struct drive *drive = drives; drive < drives + count; drive++)
        if (drive->damping == 0)
            drive->effort = clamp(drive->effort, -drive->limit, drive->limit);
}

const struct device_type motors_device = {"motors", DEVICE_IMPLIED, .reset = hold_state,
                                          .is_valid = servos_are_valid, .apply = drive_motors};
