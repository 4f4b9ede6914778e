/* Groups the neutral system's trees into flights, and says in each step which need the midpoint
 * rule.
 */
#include "kernel/engine/half_kick.h"
#include "kernel/engine/mujoco/flight.h"

/* In radians a step. Below this, Euler's error in energy stays under 0.1% in 100,000 steps. */
#define NEGLIGIBLE_TURN 1e-4

/* Of the power of a flight's motors and dampers. */
#define NEGLIGIBLE_POWER 0.01

/* NONE for a body that is fixed, or not of the neutral system. */
static size_t tree_of(struct body body)
{
    int tree =
        body.system && !body.system->native ? body.system->model->body_treeid[body.index] : -1;
    return tree < 0 ? NONE : (size_t)tree;
}

/* Each tree leads to the first of its group. */
static size_t first_of(const size_t *leads, size_t tree)
{
    while (leads[tree] != tree)
        tree = leads[tree];
    return tree;
}

static void tie(size_t *leads, size_t one, size_t other)
{
    if (one == NONE || other == NONE)
        return;
    one = first_of(leads, one);
    other = first_of(leads, other);
    leads[one > other ? one : other] = one > other ? other : one;
}

static void group_trees(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    size_t count = (size_t)m->ntree, *leads = ARENA_NEW(&engine->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        leads[i] = i;
    for (size_t i = 0; i < engine->weld_count; i++)
        tie(leads, tree_of(engine->welds[i].bodies[0]), tree_of(engine->welds[i].bodies[1]));
    for (const struct driven *d = engine->driven; d < engine->driven + engine->drive_count; d++)
        if (d->leader)
            tie(leads, (size_t)m->dof_treeid[d->freedom],
                (size_t)m->dof_treeid[d->leader->freedom]);
    engine->flights = ARENA_NEW(&engine->arena, struct flight, count);
    engine->flight_of_tree = ARENA_NEW(&engine->arena, struct flight *, count);
    for (size_t i = 0; i < count; i++) {
        struct flight *flight = engine->flight_of_tree[i] =
            leads[i] == i ? &engine->flights[engine->flight_count++]
                          : engine->flight_of_tree[leads[i]];
        bool free = m->jnt_type[m->dof_jntid[m->tree_dofadr[i]]] == mjJNT_FREE;
        flight->carried |= engine->solver.trees[i].count != (size_t)m->tree_dofnum[i];
        flight->free = free && !flight->carried && (flight->free || leads[i] == i);
        for (int k = 0; k < m->tree_bodynum[i]; k++)
            flight->weightless |= m->body_gravcomp[m->tree_bodyadr[i] + k] != 0;
        *ARENA_APPEND(&engine->arena, flight->trees, flight->tree_count) = i;
    }
}

static void find_models(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    engine->tree_models = ARENA_NEW(&engine->arena, size_t, (size_t)engine->neutral->model->ntree);
    for (size_t model = 0; model < world->model_count; model++) {
        bool oscillates = can_oscillate(&world->models[model]);
        for (size_t link = 0; link < world->models[model].link_count; link++) {
            size_t tree = tree_of(link_body(engine, model, link));
            if (tree != NONE) {
                engine->tree_models[tree] = model;
                engine->flight_of_tree[tree]->oscillates |= oscillates;
            }
        }
    }
}

void lay_out_flights(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    engine->kicked = ARENA_NEW(&engine->arena, double, (size_t)m->nv);
    engine->flight_vectors = ARENA_NEW(&engine->arena, double, FLIGHT_VECTORS *(size_t)m->nv);
    group_trees(engine);
    find_models(engine);
    for (size_t i = 0; i < 2 * engine->weld_count; i++) {
        struct body own = engine->welds[i / 2].bodies[i % 2];
        struct body other = engine->welds[i / 2].bodies[1 - i % 2];
        if (tree_of(own) == NONE)
            continue;
        struct flight *flight = engine->flight_of_tree[tree_of(own)];
        flight->welded = true;
        flight->carried |= other.system->native;
        flight->free &= tree_of(other) != NONE;
    }
    for (struct flight *f = engine->flights; f < engine->flights + engine->flight_count; f++)
        engine->has_rigid |= f->rigid = f->free && !f->welded && m->tree_dofnum[f->trees[0]] == 6;
}

/* Euler's method adds about h c' M^-1 c / 2 of power. A loop must stay closed, and what floats free
 * must keep its momentum, whatever their motors do. */
static bool needs_midpoint(const struct engine *engine, const struct flight *flight)
{
    const mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    double step = m->opt.timestep, error = 0;
    bool turns = false;
    for (size_t k = 0; k < flight->tree_count; k++) {
        struct range range = freedoms_of(m, flight->trees[k]);
        for (size_t i = range.first; i < range.end; i++) {
            /* A slide within a free tree changes its inertia as much as a turn does. */
            bool counts = !engine->slides[i] || (flight->free && i >= range.first + 3);
            turns |= counts && step * fabs(engine->velocity[i]) > NEGLIGIBLE_TURN;
            error += step * d->qfrc_bias[i] * d->qfrc_bias[i] * d->qLDiagInv[i] / 2;
        }
    }
    if (flight->welded || (flight->free && !flight->touching))
        return turns;
    return turns && flight->loose && error > NEGLIGIBLE_POWER * flight->power;
}

static void note_touches(struct engine *engine)
{
    for (size_t i = 0; i < engine->reaction_count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        if (point->models[0] == point->models[1] ||
            !(vec3_dot(engine->reactions[i].wrench.linear, point->normal) > 0))
            continue;
        for (size_t side = 0; side < 2; side++) {
            size_t tree = tree_of(body_of(engine, point->models[side], point->links[side]));
            if (tree != NONE)
                engine->flight_of_tree[tree]->touching = true;
        }
    }
}

bool choose_flights(struct engine *engine)
{
    struct flight *end = engine->flights + engine->flight_count;
    for (struct flight *f = engine->flights; f < end; f++) {
        f->power = f->lent_energy = 0;
        f->loose = f->touching = false;
        f->driven = f->carried;
        f->least_change = INFINITY;
    }
    for (size_t i = 0; i < engine->drive_count; i++) {
        const struct driven *driven = &engine->driven[i];
        const struct drive *drive = &engine->setup.exchange->drives[i];
        if (driven->system->native)
            continue;
        struct flight *flight = flight_of(engine, driven->freedom);
        double speed = fabs(engine->velocity[driven->freedom]);
        flight->loose |= drive->damping == 0 && !driven->leader;
        flight->driven |= driven->drive_row != NONE;
        flight->power +=
            speed * (fabs(drive->applied) + driven->friction + driven->damping * speed);
    }
    note_touches(engine);
    bool any = false;
    for (struct flight *f = engine->flights; f < end; f++)
        any |= f->curved = f->unsettled = !f->rigid && needs_midpoint(engine, f);
    return any;
}
