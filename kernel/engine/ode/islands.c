/* Solves each group of connected bodies by itself, so that what one group needs, be it another
 * solve or another solver, changes no bit of another. */
#include "kernel/engine/ode/plugin.h"

/* In m/s or rad/s: how far an inactive row may be violated, and how fast its regularization may let
 * a row creep. */
#define ACTIVATION_SPEED 1e-7
#define MOST_CREEP 2e-7

/* An impact does not last, and may creep by this share of the change of velocity. */
#define CREEP_IN_A_BLOW 1e-5

#define STIFFENING 30.0
#define LEAST_SOFTNESS 1e-12

enum {
    MOST_PASSES = 12,
    MOST_FRICTION_PASSES = 5,
    /* An impact can pass along a line of bodies. After so many passes, all rows become active. */
    MOST_ACTIVATION_PASSES = 4,
};

static size_t root_of(struct body *bodies, size_t body)
{
    while (bodies[body].root != body) {
        bodies[body].root = bodies[bodies[body].root].root;
        body = bodies[body].root;
    }
    return body;
}

static void join(struct body *bodies, size_t one, size_t other)
{
    size_t a = root_of(bodies, one), b = root_of(bodies, other);
    if (bodies[a].dynamic && bodies[b].dynamic)
        bodies[a > b ? a : b].root = a > b ? b : a;
}

/* Every row and constraint has a dynamic body on at least one side. */
static struct island *island_between(const struct engine *engine, size_t one, size_t other)
{
    return engine->bodies[engine->bodies[one].dynamic ? one : other].island;
}

/* Backwards, so that each list keeps the order of its members. */
static void fill_lists(struct engine *engine)
{
    for (size_t i = engine->body_count; i-- > 0;) {
        struct body *body = &engine->bodies[i];
        if (body->dynamic) {
            body->next_body = body->island->bodies;
            body->island->bodies = body;
        }
    }
    for (size_t i = engine->row_count; i-- > 0;) {
        struct row *row = &engine->rows[i];
        struct island *island = island_between(engine, row->body, row->other);
        row->next = island->rows;
        island->rows = row;
    }
    for (size_t i = engine->constraint_count; i-- > 0;) {
        struct constraint *c = &engine->constraints[i];
        struct island *island = island_between(engine, c->child, c->parent);
        if (!c->loose) {
            c->next = island->constraints;
            island->constraints = c;
        }
    }
}

/* By union-find, with the first body of each island as its root. */
void find_islands(struct engine *engine)
{
    struct body *bodies = engine->bodies;
    for (size_t i = 0; i < engine->body_count; i++)
        bodies[i].root = i;
    FOR_EACH (row, engine->rows, engine->row_count)
        join(bodies, row->body, row->other);
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        if (!c->loose)
            join(bodies, c->child, c->parent);
    engine->island_count = 0;
    for (size_t i = 0; i < engine->body_count; i++) {
        size_t root = root_of(bodies, i);
        if (root == i && bodies[i].dynamic) {
            bodies[i].island = &engine->islands[engine->island_count++];
            *bodies[i].island = (struct island){0};
        }
        bodies[i].island = bodies[root].island;
    }
    fill_lists(engine);
}

static bool is_needed(const struct engine *engine, const struct row *row)
{
    if (row->kind == ROW_ROLLING)
        return row->friction.bounds[0] > 0;
    return row->limit == ONE_WAY && row->target - row_speed(engine, row, true) > ACTIVATION_SPEED;
}

/* Returns true if the last solve needed a row that was left out. */
bool activate_rows(struct engine *engine, struct island *island, int pass)
{
    bool activated = false;
    for (struct row *row = island->rows; row; row = row->next) {
        if (row->inactive && is_needed(engine, row)) {
            row->inactive = false;
            activated = true;
        }
    }
    for (struct row *row = island->rows; row && activated && pass >= MOST_ACTIVATION_PASSES;
         row = row->next)
        row->inactive &= row->limit != ONE_WAY;
    return activated;
}

/* A regularized row creeps at its regularization times its force, which matters with a great load
 * on a light body. So the next solve applies that compliance only to the difference from the force
 * just found (the method of multipliers; Hestenes, "Multiplier and Gradient Methods", 1969).
 * Returns true if that solve is needed. */
static bool cancel_creep(struct solve *solve, bool stiffens)
{
    const struct island *island = solve->island;
    double creep = 0;
    for (struct row *row = island->rows; row; row = row->next)
        if (!row->locks)
            creep = fmax(creep, row->regularization *
                                    vec3_norm(vec3_sub(row->force, row->expected_force)));
    double change = 0;
    for (const struct body *body = solve->island->bodies; has_links(body) && creep > MOST_CREEP;
         body = body->next_body)
        change = fmax(change, vec3_norm(vec3_sub(body->solved.linear, body->now.twist.linear)));
    if (!(creep > MOST_CREEP + CREEP_IN_A_BLOW * change))
        return false;
    for (struct row *row = island->rows; row; row = row->next)
        if (!row->locks)
            row->expected_force = row->force;
    /* That converges slowly where a light body carries a far heavier one. */
    if (stiffens && !solve->softened)
        solve->softness = fmax(solve->softness / STIFFENING, LEAST_SOFTNESS);
    return true;
}

/* Each pass corrects the rows by what the one before found, until nothing is amiss. */
static void solve_island(struct engine *engine, struct island *island)
{
    struct solve solve = new_solve(island, FROM_STATE);
    int friction_passes = 0;
    bool creeps = false;
    double last_deviation = INFINITY;
    pass_on_bounces(engine, island);
    for (int pass = 1;; pass++) {
        solve_rows(engine, &solve);
        integrate_island(engine, island);
        for (struct constraint *c = island->constraints; c; c = c->next)
            advance_constraint(engine, c);
        if (pass == MOST_PASSES)
            return;
        bool again = !solve.large && refine_friction(engine, island) &&
                     ++friction_passes < MOST_FRICTION_PASSES;
        bool changed = activate_rows(engine, island, pass);
        changed |= cap_velocities(engine, island);
        changed |= add_inertia(engine, island);
        if (changed)
            friction_passes = 0, last_deviation = INFINITY;
        if (!changed) {
            creeps = !solve.large && cancel_creep(&solve, creeps && !again);
            again |= creeps;
            again |= correct_biases(engine, island, &last_deviation);
        }
        if (!again && !changed && !weaken_bounces(engine, island))
            return;
    }
}

/* Sets each dynamic body's `solved` and `next`, each axis's next state, and each row's force. */
void solve_islands(struct engine *engine)
{
    find_islands(engine);
    FOR_EACH (island, engine->islands, engine->island_count) {
        solve_island(engine, island);
        cap_energy(engine, island);
    }
}
