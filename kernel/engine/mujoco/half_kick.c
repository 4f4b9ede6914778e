/* Finds half of the next step's impulse for the trees that swing freely: see half_kick.h. The state
 * keeps the velocities of the half step, and read_states adds the rest. */
#include "kernel/engine/half_kick.h"
#include "kernel/engine/mujoco/mechanism.h"

/* Returns whether any mechanism gets a half kick. */
static bool find_passive_mechanisms(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    const struct exchange *exchange = engine->setup.exchange;
    size_t candidates = 0;
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count)
        candidates += mechanism->passive =
            mechanism->has_axis && mechanism->oscillates && !mechanism->carried;
    for (size_t i = 0; i < engine->axis_count && candidates; i++) {
        const struct axis_dof *dof = &engine->axis_dofs[i];
        if (!dof->mechanism || !dof->mechanism->passive)
            continue;
        dof->mechanism->passive = is_passive_axis(dof->axis, &exchange->drives[i], *dof->position,
                                                  engine->velocity[dof->index], world->step_size) &&
                                  !is_too_stiff(engine, dof);
        candidates -= !dof->mechanism->passive;
    }
    bool any = false;
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count) {
        for (size_t k = 0; k < mechanism->tree_count && mechanism->passive; k++)
            mechanism->passive = is_undisturbed(world, exchange, engine->collider,
                                                engine->tree_models[mechanism->trees[k]]);
        any |= mechanism->passive;
    }
    return any;
}

/* The change of velocity that half a step of `force` gives, with welds and mimic joints held. */
static void kick(struct engine *engine, const double *force, double *change)
{
    const mjModel *m = engine->neutral->model;
    mj_solveM(m, engine->neutral->data, change, force, 1);
    if (engine->solver.row_count)
        solver_apply_inverse(&engine->solver, force, change);
    for (size_t i = 0; i < (size_t)m->nv; i++)
        change[i] = mechanism_of(engine, i)->passive ? m->opt.timestep / 2 * change[i] : 0;
}

void find_half_kicks(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    double *force = engine->scratch;
    bool had_half_kick = engine->has_half_kick;
    engine->has_half_kick = find_passive_mechanisms(engine);
    if (!engine->has_half_kick) {
        mju_zero(engine->half_kick, had_half_kick ? (int)m->nv : 0);
        return;
    }
    if (engine->solver.row_count)
        solver_factor_joints(&engine->solver);
    mju_add(force, engine->passive_force, engine->neutral->data->qfrc_bias, (int)m->nv);
    kick(engine, force, engine->half_kick);
    for (size_t i = 0; i < (size_t)m->nv; i++)
        if (engine->objects[engine->tree_models[m->dof_treeid[i]]].started == 0)
            engine->velocity[i] -= engine->half_kick[i];
    /* The weight changes slowly enough to be taken as it is now. */
    FOR_EACH (dof, engine->axis_dofs, engine->axis_count)
        if (!dof->system->native)
            force[dof->index] -= dof->stiffness * m->opt.timestep * engine->velocity[dof->index];
    kick(engine, force, engine->half_kick);
}
