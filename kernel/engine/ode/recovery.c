/* The second solve of contact_law.h: where shapes overlap or an axis is beyond a limit, it finds
 * the least motion that undoes part of that, and changes the poses alone. It reuses the step's
 * rows. */
#include "kernel/engine/ode/plugin.h"

/* An axis that a servo or friction holds is given this many times its island's inertia. So a robot
 * rises out of the ground as a whole, and the axis yields only if nothing else can. */
#define HOLDING_INERTIA 30.0

/* In radians a step, and as a multiple of FASTEST_RECOVERY. A wedge or a short lever would magnify
 * the motion beyond these, where the rows no longer describe it. */
#define LONGEST_TURN 0.05
#define MOST_MAGNIFICATION 2.0

enum { MOST_PASSES = 6 };

/* Gives the one-way rows their targets. Returns true if any of them needs this solve. */
static bool aim_rows(struct engine *engine, size_t island)
{
    double step = engine->world->step_size;
    bool overlaps = false;
    for (size_t i = engine->bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (row->limit != ONE_WAY)
            continue;
        double speed = vec3_dot(row->direction, row_motion(engine, row, true));
        row->target = least_recovery_speed(row->gap, speed, step);
        row->gap += step * speed;
        overlaps |= row->gap < -CONTACT_SLOP;
    }
    return overlaps;
}

/* The island's mass, or a bound on its moment about any axis through the row's point. */
static double inertia_against(const struct engine *engine, size_t island, const struct row *row)
{
    double sum = 0;
    for (size_t i = island; i != NONE; i = engine->bodies[i].next_body) {
        const struct body *body = &engine->bodies[i];
        struct vec3 arm = vec3_sub(body->now.pose.position, row->point);
        sum += row_turns(row) ? body->mass * vec3_dot(arm, arm) + mean_moment(body) : body->mass;
    }
    return sum;
}

static void rewrite_row(const struct engine *engine, size_t island, struct row *row)
{
    if (row->limit == ONE_WAY) {
        row->dormant = row->gap > CONTACT_SLOP;
        row->expected = row->drift = (struct vec3){0};
        return;
    }
    clear_target(row);
    row->dormant = !row->holds && !row->locks;
    if (row->holds) {
        row->limit = INFINITY;
        row->may_repeat = false;
        row->give =
            engine->world->step_size / (HOLDING_INERTIA * inertia_against(engine, island, row));
    }
}

/* The share of the solved motion that may be made. */
static double allowed_share(const struct engine *engine, size_t island)
{
    double excess = 1;
    for (size_t i = island; i < engine->first_pinion; i = engine->bodies[i].next_body) {
        struct screw twist = engine->bodies[i].solved;
        excess = fmax(excess, vec3_norm(twist.angular) * engine->world->step_size / LONGEST_TURN);
        excess = fmax(excess, vec3_norm(twist.linear) / (MOST_MAGNIFICATION * FASTEST_RECOVERY));
    }
    return 1 / excess;
}

static void advance(struct engine *engine, size_t island)
{
    for (size_t i = island; i < engine->first_pinion; i = engine->bodies[i].next_body) {
        struct body *body = &engine->bodies[i];
        struct pose flown =
            pose_compose(body->state.pose, (struct pose){body->center, QUAT_IDENTITY});
        body->next.pose = glide(flown, body->solved, engine->world->step_size).pose;
    }
    for (size_t i = engine->bodies[island].first_coupling; i != NONE; i = engine->couplings[i].next)
        advance_coupling(engine, &engine->couplings[i]);
}

static void scale_motion(struct engine *engine, size_t island, double share)
{
    const struct body *first = &engine->bodies[island];
    for (size_t i = island; i != NONE; i = engine->bodies[i].next_body)
        engine->bodies[i].solved = screw_add((struct screw){0}, engine->bodies[i].solved, share);
    for (size_t i = first->first_coupling; i != NONE; i = engine->couplings[i].next)
        engine->couplings[i].drift =
            screw_add((struct screw){0}, engine->couplings[i].drift, share);
    for (size_t i = first->first_row; i != NONE; i = engine->rows[i].next)
        engine->rows[i].target *= engine->rows[i].target > 0 ? share : 1;
}

static void recover(struct engine *engine, size_t island)
{
    const struct body *first = &engine->bodies[island];
    for (size_t i = first->first_row; i != NONE; i = engine->rows[i].next)
        rewrite_row(engine, island, &engine->rows[i]);
    for (size_t i = first->first_coupling; i != NONE; i = engine->couplings[i].next)
        engine->couplings[i].drift = (struct screw){0};
    struct solve solver = solver_for(island, FROM_REST);
    double last_miss = INFINITY;
    for (int pass = 1;; pass++) {
        solve_rows(engine, &solver);
        if (pass < MOST_PASSES && wake_rows(engine, island, pass))
            continue;
        scale_motion(engine, island, allowed_share(engine, island));
        advance(engine, island);
        if (pass >= MOST_PASSES || !correct_drifts(engine, island, &last_miss))
            break;
    }
    for (size_t i = island; i < engine->first_pinion; i = engine->bodies[i].next_body)
        move_body(&engine->bodies[i], engine->bodies[i].next);
    for (size_t i = first->first_coupling; i != NONE; i = engine->couplings[i].next) {
        const struct coupling *c = &engine->couplings[i];
        for (size_t k = 0; k < joint_of(engine, c)->axis_count; k++)
            freedoms_of(engine, c)[k].position = freedoms_of(engine, c)[k].next_position;
    }
}

/* After the bodies and the axes have moved. */
void undo_overlaps(struct engine *engine)
{
    bool any = false;
    for (size_t i = 0; i < engine->first_pinion; i++)
        any |= engine->bodies[i].overlaps = is_island(engine, i) && aim_rows(engine, i);
    for (size_t i = 0; i < engine->first_pinion && any; i++)
        engine->bodies[i].solved = (struct screw){0};
    for (size_t i = 0; i < engine->first_pinion && any; i++)
        if (engine->bodies[i].overlaps)
            recover(engine, i);
}
