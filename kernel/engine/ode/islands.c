/* Solves each group of connected bodies by itself, so that what one group needs, be it another
 * solve or another solver, changes no bit of another. */
#include "kernel/engine/ode/plugin.h"

/* In m/s or rad/s: how far a dormant row may be broken, and how fast the least give of a row may
 * let it creep. */
#define WAKING_SPEED 1e-7
#define MOST_CREEP 2e-7

/* A blow does not last, and may yield by this share of the change of velocity. */
#define CREEP_IN_A_BLOW 1e-5

#define STIFFENING 30.0
#define LEAST_SOFTNESS 1e-12

enum {
    MOST_PASSES = 12,
    MOST_FRICTION_PASSES = 5,
    /* A blow can pass along a whole line of bodies. After so many passes, all rows wake at once. */
    MOST_WAKING_PASSES = 4,
};

static size_t island_of(struct body *bodies, size_t body)
{
    while (bodies[body].island != body)
        body = bodies[body].island = bodies[bodies[body].island].island;
    return body;
}

static void join(struct body *bodies, size_t one, size_t other)
{
    size_t a = island_of(bodies, one), b = island_of(bodies, other);
    if (bodies[a].pushed && bodies[b].pushed)
        bodies[a > b ? a : b].island = a > b ? b : a;
}

static struct body *first_of_island(struct body *bodies, size_t one, size_t other)
{
    return &bodies[island_of(bodies, bodies[one].pushed ? one : other)];
}

/* An island is known by its first body. Its lists keep the order of their members. */
void find_islands(struct engine *engine)
{
    struct body *bodies = engine->bodies;
    for (size_t i = 0; i < engine->body_count; i++) {
        bodies[i].island = i;
        bodies[i].next_body = bodies[i].first_row = bodies[i].first_coupling = NONE;
    }
    for (size_t i = 0; i < engine->row_count; i++)
        join(bodies, engine->rows[i].body, engine->rows[i].other);
    for (size_t i = 0; i < engine->coupling_count; i++)
        if (!engine->couplings[i].loose)
            join(bodies, engine->couplings[i].child, engine->couplings[i].parent);
    for (size_t i = engine->body_count; i-- > 0;) {
        struct body *first = &bodies[island_of(bodies, i)];
        if (first != &bodies[i]) {
            bodies[i].next_body = first->next_body;
            first->next_body = i;
        }
    }
    for (size_t i = engine->row_count; i-- > 0;) {
        struct row *row = &engine->rows[i];
        struct body *first = first_of_island(bodies, row->body, row->other);
        row->next = first->first_row;
        first->first_row = i;
    }
    for (size_t i = engine->coupling_count; i-- > 0;) {
        struct coupling *c = &engine->couplings[i];
        struct body *first = first_of_island(bodies, c->child, c->parent);
        if (!c->loose) {
            c->next = first->first_coupling;
            first->first_coupling = i;
        }
    }
}

static bool is_needed(const struct engine *engine, const struct row *row)
{
    if (row->kind == ROW_ROLL)
        return row->friction.bounds[0] > 0;
    return shortfall(engine, row) > WAKING_SPEED;
}

/* Returns true if the last solve needed a row that was left out. */
bool wake_rows(struct engine *engine, size_t island, int pass)
{
    size_t first = engine->bodies[island].first_row;
    bool woke = false;
    for (size_t i = first; i != NONE; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (row->dormant && is_needed(engine, row)) {
            row->dormant = false;
            woke = true;
        }
    }
    for (size_t i = first; woke && pass >= MOST_WAKING_PASSES && i != NONE;
         i = engine->rows[i].next)
        engine->rows[i].dormant &= engine->rows[i].limit != ONE_WAY;
    return woke;
}

/* A row that may repeat others yields by its least give times its force, which a great load on a
 * light body makes felt. The next solve takes that give about the force just found (the method of
 * multipliers; Hestenes, "Multiplier and Gradient Methods", 1969). Returns true if it is needed. */
static bool cancel_creep(struct engine *engine, struct solve *solver, bool stiffens)
{
    size_t first = engine->bodies[solver->island].first_row;
    double creep = 0;
    for (size_t i = first; i != NONE; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (!row->locks)
            creep = fmax(creep, row->least_give * vec3_norm(vec3_sub(row->force, row->expected)));
    }
    double jolt = 0;
    for (size_t i = solver->island; i < engine->first_pinion && creep > MOST_CREEP;
         i = engine->bodies[i].next_body) {
        const struct body *body = &engine->bodies[i];
        jolt = fmax(jolt, vec3_norm(vec3_sub(body->solved.linear, body->now.twist.linear)));
    }
    if (!(creep > MOST_CREEP + CREEP_IN_A_BLOW * jolt))
        return false;
    for (size_t i = first; i != NONE; i = engine->rows[i].next)
        if (!engine->rows[i].locks)
            engine->rows[i].expected = engine->rows[i].force;
    /* That converges slowly where a light body carries a far heavier one. */
    if (stiffens && !solver->softened)
        solver->softness = fmax(solver->softness / STIFFENING, LEAST_SOFTNESS);
    return true;
}

/* Each pass corrects the rows by what the one before found, until nothing is amiss. */
static void solve_island(struct engine *engine, size_t island)
{
    struct solve solver = solver_for(island, FROM_STATE);
    int friction_passes = 0;
    bool creeps = false;
    double last_miss = INFINITY;
    pass_on_bounces(engine, island);
    for (int pass = 1;; pass++) {
        solve_rows(engine, &solver);
        fly_island(engine, island);
        for (size_t i = engine->bodies[island].first_coupling; i != NONE;
             i = engine->couplings[i].next)
            advance_coupling(engine, &engine->couplings[i]);
        if (pass == MOST_PASSES)
            return;
        bool again = !solver.large && refine_friction(engine, island) &&
                     ++friction_passes < MOST_FRICTION_PASSES;
        bool changed = wake_rows(engine, island, pass);
        changed |= cap_velocities(engine, island);
        changed |= lend_inertia(engine, island);
        if (changed)
            friction_passes = 0, last_miss = INFINITY;
        if (!changed) {
            creeps = !solver.large && cancel_creep(engine, &solver, creeps && !again);
            again |= creeps;
            again |= correct_drifts(engine, island, &last_miss);
        }
        if (!again && !changed && !weaken_bounces(engine, island))
            return;
    }
}

/* Sets each pushed body's `solved` and `next`, each axis's next state, and each row's force. */
void solve_islands(struct engine *engine)
{
    find_islands(engine);
    for (size_t i = 0; i < engine->body_count; i++)
        if (is_island(engine, i)) {
            solve_island(engine, i);
            cap_energy(engine, i);
        }
}
