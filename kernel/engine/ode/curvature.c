/* Bodies fly straight within a step, while a joint's path curves. To end on that path they must
 * take its chord, and what that adds to a joint's relative twist is its drift. With the drift
 * exact, a step is SHAKE, which keeps momentum exactly and energy within a bound (Hairer, Lubich
 * and Wanner, "Geometric Numerical Integration", VII.1). The drift is guessed from the present
 * twists, and corrected by further solves where a joint curves sharply.
 *
 * Twists on a chord are half a step older than the poses. Where that matters they are shifted to
 * the tangent after the step, as in RATTLE. Twists that are on the tangent are shifted back before
 * a step, so that its forces are those of a whole step. A shift is an impulse in the joints, which
 * the next solve would make up for, so it does not change the path. The half kick of
 * half_kick.h is added and taken back together with a shift. */
#include "kernel/engine/half_kick.h"
#include "kernel/engine/ode/plugin.h"

/* In radians a step. Beyond the first, twists are shifted to the tangent: on the chord, the energy
 * is off by about that share. Beyond the second, corrections of the drift would not converge. */
#define SLIGHT_BEND 0.004
#define SHARPEST_BEND 1.0

/* A step changes the energy by a share of about its miss times its bend. */
#define MOST_ENERGY_ERROR 3e-8

/* Two bodies turn together if their spins differ by less than this share. */
#define TURNING_TOGETHER 0.2

/* It covers surfaces whose radius of curvature is up to twice this many times the lever. */
#define ROLLING_ERROR 4.0

/* As a multiple of a body's own moment; see needs_tangent. */
#define MOST_LENT 20.0

static struct vec3 free_acceleration(const struct body *body, struct vec3 rate, struct vec3 point)
{
    return acceleration_at((struct screw){.angular = rate}, body->now.twist.angular,
                           vec3_sub(point, body->now.pose.position));
}

/* Half a step of the relative acceleration that the joint needs, less what free flight gives. */
struct screw guess_drift(const struct engine *engine, const struct coupling *c)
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
        struct screw motion = screw_add((struct screw){0}, frame->motions[i],
                                        freedoms_of(engine, c)[i].last_velocity);
        curve.linear = vec3_add(curve.linear, vec3_scale(vec3_cross(spin, motion.linear), 2));
        curve.angular = vec3_add(curve.angular, vec3_cross(spin, motion.angular));
        if (!joint->ball)
            spin = vec3_add(spin, motion.angular);
    }
    return screw_add((struct screw){0}, curve, engine->world->step_size / 2);
}

/* The mean velocity of a body's point over a free flight, less the one that it starts with. */
static struct vec3 flight_drift(const struct body *body, struct vec3 point, double step)
{
    struct vec3 second = free_acceleration(body, free_spin_rate(body), point);
    struct vec3 third = vec3_cross(body->now.twist.angular, second);
    return vec3_scale(vec3_add(second, vec3_scale(third, step / 3)), step / 2);
}

/* From a body's centre of mass to the row's point; 0 unless it can be pushed. */
static struct vec3 lever_of(const struct body *body, const struct row *row)
{
    return body->pushed ? vec3_sub(row->point, body->now.pose.position) : (struct vec3){0};
}

/* Bodies that turn together, as a part in a grip does, would creep outwards without a drift. For
 * those that roll, it is half a step of the change in the lever with which they do. */
struct vec3 contact_drift(const struct engine *engine, const struct row *row)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    double step = engine->world->step_size;
    struct vec3 spin = other->now.twist.angular, turn = vec3_sub(body->now.twist.angular, spin);
    if (vec3_dot(turn, turn) < TURNING_TOGETHER * TURNING_TOGETHER * vec3_dot(spin, spin))
        return vec3_sub(flight_drift(other, row->point, step),
                        flight_drift(body, row->point, step));
    struct vec3 roll = vec3_cross(turn, row->direction);
    struct vec3 levers = vec3_sub(lever_of(body, row), lever_of(other, row));
    return vec3_scale(roll, vec3_dot(roll, levers) * step / 2);
}

/* The drift along the normal depends on how the surfaces curve, which is not known. Without it, a
 * step of uneven rolling ends up to this far from the surface, either way. Closing just that gap in
 * the next step stands in for the drift. Links with joints do without, so that a vehicle which
 * rests a little deep is not jolted as it sets off. */
double rolling_error(const struct engine *engine, const struct row *row)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    struct vec3 turn = vec3_sub(body->now.twist.angular, other->now.twist.angular);
    struct vec3 roll = vec3_scale(vec3_cross(turn, row->direction), engine->world->step_size);
    double lever = fmax(vec3_norm(lever_of(body, row)), vec3_norm(lever_of(other, row)));
    if (body->jointed || other->jointed)
        return 0;
    return fmin(ROLLING_ERROR * vec3_dot(roll, roll) * lever, CONTACT_SLOP);
}

/* The square of a body's size, as seen from a point in its frame. */
static double reach_squared(const struct body *body, struct vec3 point)
{
    struct vec3 arm = vec3_sub(point, body->center);
    return body->pushed ? vec3_dot(arm, arm) + mean_moment(body) / body->mass : 0;
}

/* A small motion of a joint as an angle, with lengths in units of its bodies' size. */
double angle_of(const struct engine *engine, const struct coupling *c, struct screw motion)
{
    double reach = fmax(reach_squared(&engine->bodies[c->parent], c->in_parent.position),
                        reach_squared(&engine->bodies[c->child], c->in_child.position));
    return sqrt(vec3_dot(motion.angular, motion.angular) +
                vec3_dot(motion.linear, motion.linear) / reach);
}

/* The angle by which a pendulum with this drift would turn in a step. */
static double bend_of(const struct engine *engine, const struct coupling *c, struct screw drift)
{
    return sqrt(2 * engine->world->step_size * angle_of(engine, c, drift));
}

static struct screw corrected_drift(const struct engine *engine, const struct coupling *c)
{
    return screw_add(c->drift, c->miss, -1 / engine->world->step_size);
}

/* After advance_coupling. Returns true if the island should be solved again. `last_miss` starts as
 * infinity, and ends the corrections if they do not help. */
bool correct_drifts(struct engine *engine, size_t island, double *last_miss)
{
    size_t first = engine->bodies[island].first_coupling;
    double miss = 0, bend = 0, turn = 0;
    for (size_t i = first; i != NONE; i = engine->couplings[i].next) {
        const struct coupling *c = &engine->couplings[i];
        miss = fmax(miss, angle_of(engine, c, c->miss));
        bend = fmax(bend, bend_of(engine, c, corrected_drift(engine, c)));
        turn = fmax(turn,
                    vec3_norm(engine->bodies[c->child].solved.angular) * engine->world->step_size);
    }
    /* A slight nutation of a fast rotor hardly bends, but a miss would still damp it. */
    double error = miss * fmax(bend, fmin(turn * turn, 1));
    if (!(error > MOST_ENERGY_ERROR && bend < SHARPEST_BEND && miss < *last_miss))
        return false;
    *last_miss = miss;
    for (size_t i = first; i != NONE; i = engine->couplings[i].next)
        engine->couplings[i].drift = corrected_drift(engine, &engine->couplings[i]);
    return true;
}

static bool is_shifting(const struct engine *engine, const struct coupling *c)
{
    return !c->loose &&
           (engine->figures[c->models[0]].shifting || engine->figures[c->models[1]].shifting);
}

/* Changes the twists of `now` and the axes' last velocities, in the figures that are shifting, by
 * the impulses in their joints that add each joint's drift to its relative twist. Those with a half
 * kick also get `share` of a step's weight and springs. */
static void shift(struct engine *engine, double share)
{
    struct coupling *end = engine->couplings + engine->coupling_count;
    engine->row_count = 0;
    engine->body_count = engine->first_pinion;
    for (struct coupling *c = engine->couplings; c < end; c++)
        if (is_shifting(engine, c))
            add_coupling_rows(engine, c);
    for (size_t m = 0; m < engine->world->model_count; m++)
        if (engine->figures[m].shifting)
            add_resisting_rows(engine, m);
    for (size_t i = 0; i < engine->row_count; i++)
        clear_target(&engine->rows[i]);
    for (struct body *body = engine->bodies; body < engine->bodies + engine->body_count; body++) {
        body->solved = body->force = (struct screw){0};
        if (body->model != NONE && engine->figures[body->model].half_kick)
            body->force = screw_add(body->force, weight_of(engine, body), share);
    }
    for (size_t m = 0; m < engine->world->model_count; m++)
        if (engine->figures[m].half_kick)
            push_springs(engine, m, share);
    find_islands(engine);
    for (size_t i = 0; i < engine->body_count; i++) {
        struct solve solver = solver_for(i, FROM_FORCES);
        if (is_island(engine, i) && engine->bodies[i].first_row != NONE)
            solve_rows(engine, &solver);
    }
    for (struct coupling *c = engine->couplings; c < end; c++)
        for (size_t i = 0; is_shifting(engine, c) && i < joint_of(engine, c)->axis_count; i++)
            freedoms_of(engine, c)[i].last_velocity += solved_velocity(engine, c, i);
    for (struct body *body = engine->bodies; body < engine->bodies + engine->first_pinion; body++)
        if (body->model != NONE && engine->figures[body->model].shifting)
            body->now.twist = screw_add(body->now.twist, body->solved, 1);
}

static bool starts_half_kicked(const struct figure *figure)
{
    return figure->twists == HALF_KICKED || (figure->twists == AS_SET && figure->passive);
}

static bool is_passive(const struct engine *engine, size_t m)
{
    const struct model *model = &engine->world->models[m];
    const struct figure *figure = &engine->figures[m];
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct freedom *freedom = &figure->freedoms[i];
        if (model->held || is_too_stiff(engine, &model->axes[i], freedom) ||
            !is_passive_axis(&model->axes[i], &engine->exchange->drives[figure->first_drive + i],
                             freedom->position, freedom->velocity, engine->world->step_size))
            return false;
    }
    return is_left_alone(engine->world, engine->exchange, engine->collider, m);
}

/* Models that are welded together are all passive, or none is. Returns true if the shift to the
 * chords must be made again, since it had not known. */
bool find_passive_figures(struct engine *engine)
{
    struct figure *figures = engine->figures;
    for (size_t m = 0; m < engine->world->model_count; m++)
        figures[m].passive = figures[m].oscillates && is_passive(engine, m);
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < engine->coupling_count; i++) {
            const size_t *models = engine->couplings[i].models;
            if (figures[models[0]].passive != figures[models[1]].passive) {
                figures[models[0]].passive = figures[models[1]].passive = false;
                again = true;
            }
        }
    }
    bool differs = false;
    for (size_t m = 0; m < engine->world->model_count; m++)
        differs |= figures[m].half_kick != starts_half_kicked(&figures[m]);
    return differs;
}

/* Before a step, with the couplings surveyed. It does not change the state. */
void shift_to_chords(struct engine *engine)
{
    struct coupling *end = engine->couplings + engine->coupling_count;
    bool any = false;
    for (struct figure *f = engine->figures; f < engine->figures + engine->world->model_count; f++)
        any |= f->shifting = f->half_kick = starts_half_kicked(f);
    for (struct coupling *c = engine->couplings; c < end; c++) {
        c->drift = (struct screw){0};
        if (c->loose || engine->figures[c->model].twists == ON_CHORD)
            continue;
        c->drift = screw_add(c->drift, guess_drift(engine, c), -1);
        if (bend_of(engine, c, c->drift) > 0)
            any = engine->figures[c->models[0]].shifting = engine->figures[c->models[1]].shifting =
                true;
    }
    if (any)
        shift(engine, -0.5);
}

/* The first step from twists that were set does, so that it shows the accelerations whole. */
static bool needs_tangent(const struct engine *engine, size_t island)
{
    const struct body *first = &engine->bodies[island];
    bool bends = false;
    for (size_t i = first->first_coupling; i != NONE && !bends; i = engine->couplings[i].next) {
        const struct coupling *c = &engine->couplings[i];
        bool set = engine->figures[c->model].twists == AS_SET;
        bends = engine->figures[c->model].passive ||
                bend_of(engine, c, c->drift) > (set ? 0 : SLIGHT_BEND);
    }
    /* A shift knows no contacts, so it would show a foot that stands as one that moves. */
    for (size_t i = first->first_row; i != NONE && bends; i = engine->rows[i].next)
        bends = engine->rows[i].kind != ROW_CONTACT || vec3_norm(engine->rows[i].force) == 0;
    /* Nor would the shift back know what inertia was lent, and much of that would make it unstable.
     */
    for (size_t i = island; i != NONE && bends; i = engine->bodies[i].next_body)
        bends = engine->bodies[i].lent_moment < MOST_LENT * mean_moment(&engine->bodies[i]);
    return bends && !first->snaps;
}

/* After a solve: decides which figures end the step on the tangent. */
void choose_tangents(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++)
        engine->figures[m].shifting = false;
    for (size_t island = 0; island < engine->first_pinion; island++)
        if (is_island(engine, island) && needs_tangent(engine, island))
            for (size_t i = island; i < engine->first_pinion; i = engine->bodies[i].next_body)
                engine->figures[engine->bodies[i].model].shifting = true;
}

/* The drift that leaves a joint with just the twist that its axes' velocities give. */
static struct screw drift_to_tangent(const struct engine *engine, const struct coupling *c)
{
    const struct joint_frame *frame = &c->frame;
    struct screw wanted = {0};
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++)
        wanted = screw_add(wanted, frame->motions[i], freedoms_of(engine, c)[i].velocity);
    return screw_add(
        wanted,
        relative_twist(&engine->bodies[c->child], &engine->bodies[c->parent], frame->point, false),
        -1);
}

/* After the bodies and the axes have moved. */
void shift_to_tangents(struct engine *engine)
{
    struct coupling *end = engine->couplings + engine->coupling_count;
    bool any = false;
    for (size_t m = 0; m < engine->world->model_count; m++) {
        struct figure *figure = &engine->figures[m];
        figure->half_kick = figure->shifting && figure->passive;
        figure->twists = figure->half_kick ? HALF_KICKED : figure->shifting ? ON_TANGENT : ON_CHORD;
        any |= figure->shifting;
    }
    if (!any)
        return;
    prepare_bodies(engine);
    for (struct coupling *c = engine->couplings; c < end; c++) {
        if (is_shifting(engine, c) || engine->figures[c->model].shifting) {
            survey_coupling(engine, c);
            c->drift = drift_to_tangent(engine, c);
        }
    }
    find_repeated_rows(engine);
    shift(engine, 0.5);
    for (struct coupling *c = engine->couplings; c < end; c++)
        for (size_t i = 0; is_shifting(engine, c) && i < joint_of(engine, c)->axis_count; i++)
            freedoms_of(engine, c)[i].velocity = freedoms_of(engine, c)[i].last_velocity;
    for (struct body *body = engine->bodies; body < engine->bodies + engine->first_pinion; body++)
        if (body->pushed && engine->figures[body->model].shifting)
            move_body(body, body->now);
}
