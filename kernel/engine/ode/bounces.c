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
static bool may_pass_on(const struct engine *engine, size_t island)
{
    const struct row *first = NULL;
    bool bounces = false, several = false;
    for (size_t i = engine->bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        if (!is_elastic(engine, row))
            continue;
        first = first ? first : row;
        bounces |= row->target > 0;
        several |= row->body != first->body || row->other != first->other;
    }
    return bounces && several;
}

static double solved_speed(const struct engine *engine, const struct row *row)
{
    return vec3_dot(row->direction, row_motion(engine, row, true));
}

/* Leaves out the elastic contacts that do not bounce at the solved twists. Returns whether any
 * does. */
static bool aim_bounces(struct engine *engine, size_t island)
{
    bool any = false;
    for (size_t i = engine->bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (is_elastic(engine, row)) {
            row->target = contact_target(engine, row, solved_speed(engine, row));
            row->dormant = row->target <= 0;
            any |= !row->dormant;
        } else if (row->limit == ONE_WAY) {
            row->dormant = false;
        }
    }
    return any;
}

void pass_on_bounces(struct engine *engine, size_t island)
{
    if (!may_pass_on(engine, island))
        return;
    for (size_t i = island; i != NONE; i = engine->bodies[i].next_body)
        engine->bodies[i].solved = engine->bodies[i].now.twist;
    int rounds = 0;
    for (; rounds < MOST_BOUNCES && aim_bounces(engine, island); rounds++) {
        struct solve solver = solver_for(island, FROM_SOLVED);
        solve_rows(engine, &solver);
    }
    bool passed_on = rounds > 1 && rounds < MOST_BOUNCES;
    for (size_t i = engine->bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (is_elastic(engine, row)) {
            double before = vec3_dot(row->direction, row_motion(engine, row, false));
            row->target = contact_target(engine, row, passed_on ? 0 : before);
            row->dormant = false;
        }
        if (passed_on && row->limit == ONE_WAY && vec3_norm(row->force) > 0)
            row->target = fmax(row->target, solved_speed(engine, row));
    }
}

/* With friction, Newton's law can add energy to a body that it sets spinning (Kane's paradox). The
 * work of a force in a step is that force times the mean of the velocities before and after.
 * Returns true if the contacts did work, and the bounces were weakened. */
bool weaken_bounces(struct engine *engine, size_t island)
{
    size_t first = engine->bodies[island].first_row;
    double work = 0, rebound = 0;
    for (size_t i = first; i != NONE; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        if (is_elastic(engine, row) && row->target > 0)
            rebound += row->target * vec3_dot(row->force, row->direction);
    }
    for (size_t i = first; i != NONE && rebound > 0; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        if (row->kind == ROW_CONTACT)
            work += vec3_dot(row->force, vec3_add(row_motion(engine, row, false),
                                                  row_motion(engine, row, true)));
    }
    if (!(work > MOST_GAIN * rebound))
        return false;
    for (size_t i = first; i != NONE; i = engine->rows[i].next)
        if (is_elastic(engine, &engine->rows[i]) && engine->rows[i].target > 0)
            engine->rows[i].target *= fmax(1 - work / rebound, 0);
    return true;
}
