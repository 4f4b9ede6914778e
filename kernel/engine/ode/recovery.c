/* The second solve of contact_law.h: where shapes overlap or an axis is beyond a limit, it finds
 * the least motion that undoes part of that, and changes the poses alone. It reuses the step's
 * rows. */
#include "kernel/engine/ode/plugin.h"

/* A held axis is given this many times its island's inertia. */
#define HOLDING_INERTIA 30.0

/* In radians a step, and as a multiple of FASTEST_RECOVERY. A wedge or a short lever would magnify
 * the motion beyond these, where the rows no longer describe it. */
#define LONGEST_TURN 0.05
#define MOST_MAGNIFICATION 2.0

enum { MOST_PASSES = 6 };

/* Gives the one-way rows their targets. Returns true if any of them needs this solve. */
static bool set_recovery_targets(struct engine *engine, struct island *island)
{
    double step = engine->world->step_size;
    bool overlaps = false;
    for (struct row *row = island->rows; row; row = row->next) {
        if (row->limit != ONE_WAY)
            continue;
        double speed = row_speed(engine, row, true);
        row->target = least_recovery_speed(row->gap, speed, step);
        row->gap += step * speed;
        overlaps |= row->gap < -CONTACT_SLOP;
    }
    return overlaps;
}

/* The island's mass, or a bound on its moment about any axis through the row's point. */
static double inertia_against(struct island *island, const struct row *row)
{
    double sum = 0;
    for (const struct body *body = island->bodies; body; body = body->next_body) {
        struct vec3 arm = vec3_sub(body->now.pose.position, row->point);
        sum += row_turns(row) ? body->mass * vec3_dot(arm, arm) + mean_moment(body) : body->mass;
    }
    return sum;
}

static void rewrite_row(const struct engine *engine, struct island *island, struct row *row)
{
    if (row->limit == ONE_WAY) {
        row->inactive = row->gap > CONTACT_SLOP;
        row->expected_force = row->bias = (struct vec3){0};
        return;
    }
    clear_target(row);
    row->inactive = !row->holds && !row->locks;
    if (row->holds) {
        row->limit = INFINITY;
        row->may_be_redundant = false;
        row->compliance =
            engine->world->step_size / (HOLDING_INERTIA * inertia_against(island, row));
    }
}

/* The share of the solved motion that may be made. */
static double allowed_share(const struct engine *engine, struct island *island)
{
    double excess = 1;
    for (const struct body *body = island->bodies; has_links(body); body = body->next_body) {
        struct screw twist = body->solved;
        excess = fmax(excess, vec3_norm(twist.angular) * engine->world->step_size / LONGEST_TURN);
        excess = fmax(excess, vec3_norm(twist.linear) / (MOST_MAGNIFICATION * FASTEST_RECOVERY));
    }
    return 1 / excess;
}

static void advance(struct engine *engine, struct island *island)
{
    for (struct body *body = island->bodies; has_links(body); body = body->next_body) {
        struct pose moved =
            pose_compose(body->state.pose, (struct pose){body->center, QUAT_IDENTITY});
        body->next.pose = integrate_twist(moved, body->solved, engine->world->step_size).pose;
    }
    for (struct constraint *c = island->constraints; c; c = c->next)
        advance_constraint(engine, c);
}

static void scale_motion(struct island *island, double share)
{
    for (struct body *body = island->bodies; body; body = body->next_body)
        body->solved = screw_add((struct screw){0}, body->solved, share);
    for (struct constraint *c = island->constraints; c; c = c->next)
        c->bias = screw_add((struct screw){0}, c->bias, share);
    for (struct row *row = island->rows; row; row = row->next)
        row->target *= row->target > 0 ? share : 1;
}

static void recover(struct engine *engine, struct island *island)
{
    for (struct row *row = island->rows; row; row = row->next)
        rewrite_row(engine, island, row);
    for (struct constraint *c = island->constraints; c; c = c->next)
        c->bias = (struct screw){0};
    struct solve solve = new_solve(island, FROM_REST);
    double last_deviation = INFINITY;
    for (int pass = 1;; pass++) {
        solve_rows(engine, &solve);
        if (pass < MOST_PASSES && activate_rows(engine, island, pass))
            continue;
        scale_motion(island, allowed_share(engine, island));
        advance(engine, island);
        if (pass >= MOST_PASSES || !correct_biases(engine, island, &last_deviation))
            break;
    }
    for (struct body *body = island->bodies; has_links(body); body = body->next_body)
        move_body(body, body->next);
    for (const struct constraint *c = island->constraints; c; c = c->next)
        for (size_t k = 0; k < joint_of(engine, c)->axis_count; k++)
            dofs_of(engine, c)[k].position = dofs_of(engine, c)[k].next_position;
}

/* After the bodies and the axes have moved. */
void undo_overlaps(struct engine *engine)
{
    bool any = false;
    FOR_EACH (island, engine->islands, engine->island_count)
        any |= island->overlaps = set_recovery_targets(engine, island);
    for (size_t i = 0; i < engine->first_pinion && any; i++)
        engine->bodies[i].solved = (struct screw){0};
    FOR_EACH (island, engine->islands, engine->island_count)
        if (island->overlaps)
            recover(engine, island);
}
