/* A blow runs through elastic bodies one after another, as in Newton's cradle. So each round of
 * solves resolves only the impacts that the last one led to (Smith et al., "Reflections on
 * Simultaneous Impact", 2012). The speeds that this ends with become the targets of the step's own
 * solve. */
#include "kernel/engine/ode/plugin.h"

/* If the impacts have not ended by then, they are taken as simultaneous. */
enum { MOST_BOUNCES = 32 };

/* As a share of the energy that the bounces give back. */
#define MOST_GAIN 0.01

static bool is_elastic(const struct engine *engine, const struct row *row)
{
    return row->kind == ROW_CONTACT && engine->collider->points[row->source].restitution > 0;
}

/* Whether something bounces, and another pair of bodies may then. */
static bool may_pass_on(const struct engine *engine, struct island *island)
{
    const struct row *first = NULL;
    bool bounces = false, several = false;
    for (const struct row *row = island->rows; row; row = row->next) {
        if (!is_elastic(engine, row))
            continue;
        first = first ? first : row;
        bounces |= row->target > 0;
        several |= row->body != first->body || row->other != first->other;
    }
    return bounces && several;
}

/* Leaves out the elastic contacts that do not bounce at the solved twists. Returns whether any
 * does. */
static bool set_bounce_targets(struct engine *engine, struct island *island)
{
    bool any = false;
    for (struct row *row = island->rows; row; row = row->next) {
        if (is_elastic(engine, row)) {
            row->target = contact_target(engine, row, row_speed(engine, row, true));
            row->inactive = row->target <= 0;
            any |= !row->inactive;
        } else if (row->limit == ONE_WAY) {
            row->inactive = false;
        }
    }
    return any;
}

void pass_on_bounces(struct engine *engine, struct island *island)
{
    if (!may_pass_on(engine, island))
        return;
    for (struct body *body = island->bodies; body; body = body->next_body)
        body->solved = body->now.twist;
    int rounds = 0;
    for (; rounds < MOST_BOUNCES && set_bounce_targets(engine, island); rounds++) {
        struct solve solve = new_solve(island, FROM_SOLVED);
        solve_rows(engine, &solve);
    }
    bool passed_on = rounds > 1 && rounds < MOST_BOUNCES;
    for (struct row *row = island->rows; row; row = row->next) {
        if (is_elastic(engine, row)) {
            double before = row_speed(engine, row, false);
            row->target = contact_target(engine, row, passed_on ? 0 : before);
            row->inactive = false;
        }
        if (passed_on && row->limit == ONE_WAY && vec3_norm(row->force) > 0)
            row->target = fmax(row->target, row_speed(engine, row, true));
    }
}

/* With friction, Newton's law can add energy to a body that it sets spinning (Kane's paradox). The
 * work of a force in a step is that force times the mean of the velocities before and after.
 * Returns true if the contacts did work, and the bounces were weakened. */
bool weaken_bounces(struct engine *engine, struct island *island)
{
    double work = 0, rebound = 0;
    for (const struct row *row = island->rows; row; row = row->next)
        if (is_elastic(engine, row) && row->target > 0)
            rebound += row->target * vec3_dot(row->force, row->direction);
    for (const struct row *row = island->rows; row && rebound > 0; row = row->next)
        if (row->kind == ROW_CONTACT)
            work += vec3_dot(row->force, vec3_add(row_motion(engine, row, false),
                                                  row_motion(engine, row, true)));
    if (!(work > MOST_GAIN * rebound))
        return false;
    for (struct row *row = island->rows; row; row = row->next)
        if (is_elastic(engine, row) && row->target > 0)
            row->target *= fmax(1 - work / rebound, 0);
    return true;
}
