/* Finds half of the next step's impulse for the trees that swing freely: see half_kick.h. The state
 * keeps the velocities of the half step, and read_states adds the rest. */
#include "kernel/engine/half_kick.h"
#include "kernel/engine/mujoco/flight.h"

static bool is_split(const struct flight *flight)
{
    return flight->passive && flight->oscillates;
}

/* Returns whether any flight swings freely. */
static bool find_passive_flights(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    const struct exchange *exchange = engine->setup.exchange;
    for (size_t i = 0; i < engine->drive_count; i++)
        if (!engine->driven[i].system->native)
            flight_of(engine, engine->driven[i].freedom)->passive = true;
    for (size_t i = 0; i < engine->drive_count; i++) {
        const struct driven *d = &engine->driven[i];
        struct flight *flight = d->system->native ? NULL : flight_of(engine, d->freedom);
        if (flight && flight->passive)
            flight->passive = flight->oscillates && !flight->carried && !is_too_stiff(engine, d) &&
                              is_passive_axis(d->axis, &exchange->drives[i], *d->position,
                                              engine->velocity[d->freedom], world->step_size);
    }
    bool any = false;
    for (struct flight *f = engine->flights; f < engine->flights + engine->flight_count; f++) {
        for (size_t k = 0; k < f->tree_count && f->passive; k++)
            f->passive =
                is_left_alone(world, exchange, engine->collider, engine->tree_models[f->trees[k]]);
        any |= is_split(f);
    }
    return any;
}

/* The change of velocity that half a step of `force` gives, with loops and gears held. */
static void kick(struct engine *engine, const double *force, double *change)
{
    const mjModel *m = engine->neutral->model;
    mj_solveM(m, engine->neutral->data, change, force, 1);
    if (engine->solver.row_count)
        solver_divide(&engine->solver, force, change);
    for (size_t i = 0; i < (size_t)m->nv; i++)
        change[i] = is_split(flight_of(engine, i)) ? m->opt.timestep / 2 * change[i] : 0;
}

void split_kicks(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    double *force = engine->flight_vectors;
    bool led = engine->leads;
    engine->leads = find_passive_flights(engine);
    if (!engine->leads) {
        mju_zero(engine->lead, led ? (int)m->nv : 0);
        return;
    }
    if (engine->solver.row_count)
        solver_hold_joints(&engine->solver);
    mju_add(force, engine->steady_force, engine->neutral->data->qfrc_bias, (int)m->nv);
    kick(engine, force, engine->lead);
    for (size_t i = 0; i < (size_t)m->nv; i++)
        if (engine->mappings[engine->tree_models[m->dof_treeid[i]]].started == 0)
            engine->velocity[i] -= engine->lead[i];
    /* The weight changes slowly enough to be taken as it is now. */
    for (const struct driven *d = engine->driven; d < engine->driven + engine->drive_count; d++)
        if (!d->system->native)
            force[d->freedom] -= d->stiffness * m->opt.timestep * engine->velocity[d->freedom];
    kick(engine, force, engine->lead);
}
