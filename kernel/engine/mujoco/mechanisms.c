/* Groups the neutral system's trees into mechanisms, and says in each step which need the midpoint
 * rule. */
#include "kernel/engine/half_kick.h"
#include "kernel/engine/mujoco/mechanism.h"

/* In radians a step. Below this, Euler's error in energy stays under 0.1% in 100,000 steps. */
#define NEGLIGIBLE_TURN 1e-4

/* As a share of the power of a mechanism's motors and dampers. */
#define NEGLIGIBLE_POWER 0.01

/* NONE for a body that is fixed, or not of the neutral system. */
static size_t tree_of(struct body body)
{
    int tree =
        body.system && !body.system->native ? body.system->model->body_treeid[body.index] : -1;
    return tree < 0 ? NONE : (size_t)tree;
}

/* Union-find, with the first tree of each group as its root. */
static size_t find_root(const size_t *parents, size_t tree)
{
    while (parents[tree] != tree)
        tree = parents[tree];
    return tree;
}

static void join(size_t *parents, size_t one, size_t other)
{
    if (one == NONE || other == NONE)
        return;
    one = find_root(parents, one);
    other = find_root(parents, other);
    parents[one > other ? one : other] = one > other ? other : one;
}

static void group_trees(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    size_t count = (size_t)m->ntree, *parents = ARENA_NEW(&engine->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        parents[i] = i;
    FOR_EACH (weld, engine->welds, engine->weld_count)
        join(parents, tree_of(weld->bodies[0]), tree_of(weld->bodies[1]));
    FOR_EACH (dof, engine->axis_dofs, engine->axis_count)
        if (dof->leader)
            join(parents, (size_t)m->dof_treeid[dof->index],
                 (size_t)m->dof_treeid[dof->leader->index]);
    engine->mechanisms = ARENA_NEW(&engine->arena, struct mechanism, count);
    engine->mechanism_of_tree = ARENA_NEW(&engine->arena, struct mechanism *, count);
    for (size_t i = 0; i < count; i++) {
        struct mechanism *mechanism = engine->mechanism_of_tree[i] =
            parents[i] == i ? &engine->mechanisms[engine->mechanism_count++]
                            : engine->mechanism_of_tree[parents[i]];
        bool free = m->jnt_type[m->dof_jntid[m->tree_dofadr[i]]] == mjJNT_FREE;
        mechanism->carried |= engine->solver.trees[i].count != (size_t)m->tree_dofnum[i];
        mechanism->free = free && !mechanism->carried && (mechanism->free || parents[i] == i);
        for (int k = 0; k < m->tree_bodynum[i]; k++)
            mechanism->weightless |= m->body_gravcomp[m->tree_bodyadr[i] + k] != 0;
        *ARENA_APPEND(&engine->arena, mechanism->trees, mechanism->tree_count) = i;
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
                engine->mechanism_of_tree[tree]->oscillates |= oscillates;
            }
        }
    }
}

void lay_out_mechanisms(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    engine->kicked = ARENA_NEW(&engine->arena, double, (size_t)m->nv);
    engine->scratch = ARENA_NEW(&engine->arena, double, SCRATCH_VECTORS *(size_t)m->nv);
    group_trees(engine);
    find_models(engine);
    FOR_EACH (dof, engine->axis_dofs, engine->axis_count) {
        dof->mechanism = dof->system->native ? NULL : mechanism_of(engine, dof->index);
        if (dof->mechanism)
            dof->mechanism->has_axis = true;
    }
    for (size_t i = 0; i < 2 * engine->weld_count; i++) {
        struct body own = engine->welds[i / 2].bodies[i % 2];
        struct body other = engine->welds[i / 2].bodies[1 - i % 2];
        if (tree_of(own) == NONE)
            continue;
        struct mechanism *mechanism = engine->mechanism_of_tree[tree_of(own)];
        mechanism->welded = true;
        mechanism->carried |= other.system->native;
        mechanism->free &= tree_of(other) != NONE;
    }
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count)
        engine->has_rigid |= mechanism->rigid =
            mechanism->free && !mechanism->welded && m->tree_dofnum[mechanism->trees[0]] == 6;
}

static bool turns(const struct engine *engine, const struct mechanism *mechanism)
{
    const mjModel *m = engine->neutral->model;
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        struct range range = dofs_of(m, mechanism->trees[k]);
        for (size_t i = range.first; i < range.end; i++) {
            /* A slide within a free tree changes its inertia as much as a turn does. */
            bool counts = !engine->slides[i] || (mechanism->free && i >= range.first + 3);
            if (counts && m->opt.timestep * fabs(engine->velocity[i]) > NEGLIGIBLE_TURN)
                return true;
        }
    }
    return false;
}

/* With the forces c of integrate.c, Euler's method adds about h c' M^-1 c / 2 of power. A loop must
 * stay closed, and what floats free must keep its momentum, whatever their motors do. */
static bool needs_midpoint(const struct engine *engine, const struct mechanism *mechanism)
{
    if (mechanism->welded || (mechanism->free && !mechanism->touching))
        return turns(engine, mechanism);
    if (!mechanism->has_free_axis)
        return false;
    const mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    double error = 0;
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        struct range range = dofs_of(m, mechanism->trees[k]);
        for (size_t i = range.first; i < range.end; i++)
            error += m->opt.timestep * d->qfrc_bias[i] * d->qfrc_bias[i] * d->qLDiagInv[i] / 2;
    }
    return error > NEGLIGIBLE_POWER * mechanism->power && turns(engine, mechanism);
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
                engine->mechanism_of_tree[tree]->touching = true;
        }
    }
}

bool choose_integrators(struct engine *engine)
{
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count) {
        mechanism->power = mechanism->added_energy = 0;
        mechanism->has_free_axis = mechanism->touching = false;
        mechanism->powered = mechanism->carried;
        mechanism->least_change = INFINITY;
    }
    for (size_t i = 0; i < engine->axis_count; i++) {
        const struct axis_dof *dof = &engine->axis_dofs[i];
        const struct drive *drive = &engine->setup.exchange->drives[i];
        struct mechanism *mechanism = dof->mechanism;
        if (!mechanism)
            continue;
        double speed = fabs(engine->velocity[dof->index]);
        mechanism->has_free_axis |= drive->damping == 0 && !dof->leader;
        mechanism->powered |= dof->drive_row != NONE;
        mechanism->power += speed * (fabs(drive->applied) + dof->friction + dof->damping * speed);
    }
    note_touches(engine);
    bool any = false;
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count)
        any |= mechanism->uses_midpoint = mechanism->iterating =
            !mechanism->rigid && needs_midpoint(engine, mechanism);
    return any;
}
