/* The bias velocities that keep joints closed and contacts in touch through a whole step.
 *
 * A body moves in a straight line within a step, while the path that a joint allows curves. To end
 * on that path, the body must move along its chord and not its tangent. The difference is the bias
 * of the joint's rows. With exact biases, a step is the SHAKE method, which keeps momentum exactly
 * and energy within a bound (Hairer, Lubich and Wanner, "Geometric Numerical Integration", VII.1).
 * A bias is estimated from the present twists, and corrected by further solves in a sharp curve. */
#include "kernel/engine/ode/plugin.h"

/* In radians a step. Beyond this, the corrections would not converge. */
#define SHARPEST_BEND 1.0

/* A step changes the energy by a share of about its deviation times its bend, both as angles. */
#define MOST_ENERGY_ERROR 3e-8

/* Two bodies turn together if their spins differ by less than this share. */
#define TURNING_TOGETHER 0.2

static struct vec3 free_acceleration(const struct body *body, struct vec3 rate, struct vec3 point)
{
    return acceleration_at((struct screw){.angular = rate}, body->now.twist.angular,
                           vec3_sub(point, body->now.pose.position));
}

/* Half a step of the relative acceleration that the joint needs, less what the bodies' free motion
 * gives. */
struct screw estimate_bias(const struct engine *engine, const struct constraint *c)
{
    const struct joint *joint = joint_of(engine, c);
    const struct joint_frame *frame = &c->frame;
    const struct body *parent = &engine->bodies[c->parent], *child = &engine->bodies[c->child];
    struct vec3 parent_rate = free_spin_rate(parent), child_rate = free_spin_rate(child);
    struct screw curve = {vec3_sub(free_acceleration(parent, parent_rate, frame->point),
                                   free_acceleration(child, child_rate, frame->point)),
                          vec3_sub(parent_rate, child_rate)};
    struct vec3 spin = parent->now.twist.angular;
    for (size_t i = 0; i < joint->axis_count; i++) {
        struct screw motion =
            screw_add((struct screw){0}, frame->motions[i], dofs_of(engine, c)[i].last_velocity);
        curve.linear = vec3_add(curve.linear, vec3_scale(vec3_cross(spin, motion.linear), 2));
        curve.angular = vec3_add(curve.angular, vec3_cross(spin, motion.angular));
        if (!joint->ball)
            spin = vec3_add(spin, motion.angular);
    }
    return screw_add((struct screw){0}, curve, engine->world->step_size / 2);
}

/* The mean velocity of a body's point over a step of free motion, less the one that it starts with:
 * the second and third terms of its Taylor series. */
static struct vec3 turning_bias(const struct body *body, struct vec3 point, double step)
{
    struct vec3 second = free_acceleration(body, free_spin_rate(body), point);
    struct vec3 third = vec3_cross(body->now.twist.angular, second);
    return vec3_scale(vec3_add(second, vec3_scale(third, step / 3)), step / 2);
}

/* From a body's centre of mass to the row's point; 0 unless the body is dynamic. */
static struct vec3 arm_of(const struct body *body, const struct row *row)
{
    return body->dynamic ? vec3_sub(row->point, body->now.pose.position) : (struct vec3){0};
}

/* Bodies that turn together, as a part in a grip does, would creep outwards without a bias. For
 * those that roll, it is half a step of the change in the arm with which they do. */
struct vec3 contact_bias(const struct engine *engine, const struct row *row)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    double step = engine->world->step_size;
    struct vec3 spin = other->now.twist.angular, turn = vec3_sub(body->now.twist.angular, spin);
    if (vec3_dot(turn, turn) < TURNING_TOGETHER * TURNING_TOGETHER * vec3_dot(spin, spin))
        return vec3_sub(turning_bias(other, row->point, step),
                        turning_bias(body, row->point, step));
    struct vec3 roll = vec3_cross(turn, row->direction);
    struct vec3 arms = vec3_sub(arm_of(body, row), arm_of(other, row));
    return vec3_scale(roll, vec3_dot(roll, arms) * step / 2);
}

/* See most_rolling_gap. Links with joints do without, so that a vehicle which rests a little deep
 * is not jolted as it sets off. */
double rolling_error(const struct engine *engine, const struct row *row)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    struct vec3 turn = vec3_sub(body->now.twist.angular, other->now.twist.angular);
    struct vec3 roll = vec3_scale(vec3_cross(turn, row->direction), engine->world->step_size);
    double arm = fmax(vec3_norm(arm_of(body, row)), vec3_norm(arm_of(other, row)));
    if (body->jointed || other->jointed)
        return 0;
    return most_rolling_gap(roll, arm);
}

/* How sharply a joint's path bends: the angle by which a pendulum with this bias turns in a
 * step. */
double bend_of(const struct engine *engine, const struct constraint *c, struct screw bias)
{
    return sqrt(2 * engine->world->step_size * angle_of(engine, c, bias));
}

static struct screw corrected_bias(const struct engine *engine, const struct constraint *c)
{
    return screw_add(c->bias, c->deviation, -1 / engine->world->step_size);
}

/* After advance_constraint. Returns true if the island should be solved again. `last_deviation`
 * starts as infinity, and ends the corrections if they do not help. */
bool correct_biases(struct engine *engine, struct island *island, double *last_deviation)
{
    double deviation = 0, bend = 0, turn = 0;
    for (const struct constraint *c = island->constraints; c; c = c->next) {
        deviation = fmax(deviation, angle_of(engine, c, c->deviation));
        bend = fmax(bend, bend_of(engine, c, corrected_bias(engine, c)));
        turn = fmax(turn,
                    vec3_norm(engine->bodies[c->child].solved.angular) * engine->world->step_size);
    }
    /* A slight nutation of a fast rotor hardly bends the path, but a deviation would still damp
     * it. */
    double error = deviation * fmax(bend, fmin(turn * turn, 1));
    if (!(error > MOST_ENERGY_ERROR && bend < SHARPEST_BEND && deviation < *last_deviation))
        return false;
    *last_deviation = deviation;
    for (struct constraint *c = island->constraints; c; c = c->next)
        c->bias = corrected_bias(engine, c);
    return true;
}
