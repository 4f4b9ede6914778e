/* Gives a new engine all that its steps need, once its systems are compiled. */
#include "kernel/engine/mujoco/plugin.h"

/* Damping d is implicit, so that any amount is stable: -d (v + h a) is the force -d v together with
 * an armature h d. MuJoCo would add that only after the constraints, and a light joint would then
 * obey its servo sluggishly. The neutral system has the armature from the start. */
static void take_damping(struct axis_dof *dof, double step)
{
    mjModel *m = dof->system->model;
    dof->damping = m->dof_damping[dof->index];
    m->dof_armature[dof->index] += step * dof->damping;
    m->dof_damping[dof->index] = 0;
    dof->system->stale |= dof->damping > 0;
}

static void connect_axes(struct engine *engine, size_t index)
{
    const struct model *model = &engine->setup.world->models[index];
    struct object *object = &engine->objects[index];
    struct system *system = object->system;
    object->first_drive = engine->axis_count;
    struct axis_dof *first = &engine->axis_dofs[engine->axis_count];
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        const struct drive *drive = &engine->setup.exchange->drives[engine->axis_count++];
        struct axis_dof *dof = &first[i];
        *dof = (struct axis_dof){system,
                                 index,
                                 object->dofs[i],
                                 axis,
                                 system->data->qpos + object->coordinates[i],
                                 .lower = -INFINITY,
                                 .upper = INFINITY};
        if (system->native && drive->damping > 0)
            take_damping(dof, step_of(engine));
        if (system->native)
            continue;
        double armature = axis->armature + step_of(engine) * axis->damping;
        system->stale |= system->model->dof_armature[dof->index] != armature;
        system->model->dof_armature[dof->index] = armature;
        dof->damping = axis->damping;
        dof->lower = axis->lower;
        dof->upper = axis->upper;
        dof->friction = axis->friction;
        dof->stiffness = axis->stiffness;
        dof->leader = axis->leader == NONE ? NULL : &first[axis->leader];
        dof->multiplier = axis->multiplier;
        dof->offset = axis->offset;
        engine->springy |= axis->stiffness != 0;
    }
    if (model->base == BASE_PRESCRIBED) {
        *ARENA_APPEND(&engine->arena, engine->prescribed_bases, engine->prescribed_count) =
            (struct prescribed_base){index, (size_t)system->model->jnt_dofadr[object->base],
                                     (size_t)system->model->jnt_qposadr[object->base]};
        system->stale = true;
    }
}

static int connect_weld(struct engine *engine, size_t index, const struct weld *weld)
{
    const struct world *world = engine->setup.world;
    size_t other = weld->other_model ? 0 : index;
    while (weld->other_model && other < world->model_count &&
           strcmp(world->models[other].name, weld->other_model) != 0)
        other++;
    if (other == world->model_count)
        return report_error(engine->report, world->models[index].place,
                            "'%s' is welded to '%s', which is not in the world",
                            world->models[index].name, weld->other_model);
    *ARENA_APPEND(&engine->arena, engine->welds, engine->weld_count) = (struct body_weld){
        {body_of(engine, index, weld->link), body_of(engine, other, weld->other_link)},
        .pose = weld->pose};
    return 0;
}

static void add_trees(struct engine *engine, struct system *system)
{
    struct solver *solver = &engine->solver;
    const mjModel *m = system->model;
    system->first_dof = solver->dof_count;
    if (system->native)
        system->damped_mass = ARENA_NEW(&engine->arena, mjtNum, (size_t)m->nC);
    solver->dof_count += (size_t)m->nv;
    for (size_t i = 0, count = system->first_dof; i < (size_t)m->nv; i++) {
        int joint = m->dof_jntid[i], type = m->jnt_type[joint];
        *ARENA_APPEND(&engine->arena, engine->slides, count) =
            type == mjJNT_SLIDE || (type == mjJNT_FREE && i < (size_t)m->jnt_dofadr[joint] + 3);
    }
    for (mjtSize i = 0; i < m->ntree; i++)
        *ARENA_APPEND(&engine->arena, solver->trees, solver->tree_count) =
            (struct tree){system->first_dof + (size_t)m->tree_dofadr[i],
                          (size_t)m->tree_dofnum[i],
                          system->first_dof,
                          m->M_rownnz,
                          m->M_rowadr,
                          m->M_colind,
                          system->native ? system->damped_mass : system->data->M};
}

/* The solver must not move a prescribed base, so that leaves its tree. */
static void lay_out_neutral(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    size_t dofs = (size_t)m->nv;
    engine->next = mj_makeData(m);
    engine->passive_force = ARENA_NEW(&engine->arena, double, dofs);
    engine->spin_accelerations = ARENA_NEW(&engine->arena, double, dofs);
    engine->force = ARENA_NEW(&engine->arena, double, dofs);
    for (size_t i = 0; i < engine->prescribed_count; i++) {
        int tree = m->dof_treeid[engine->prescribed_bases[i].dof];
        engine->solver.trees[tree].first += 6;
        engine->solver.trees[tree].count -= 6;
    }
    lay_out_mechanisms(engine);
    lay_out_light_links(engine);
}

int lay_out_engine(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    struct arena *arena = &engine->arena;
    FOR_EACH (s, engine->systems, engine->system_count) {
        s->data = mj_makeData(s->model);
        s->velocities_before = ARENA_NEW(arena, mjtNum, (size_t)s->model->nv);
        s->accelerations = ARENA_NEW(arena, mjtNum, (size_t)s->model->nv);
        add_trees(engine, s);
    }
    size_t dofs = engine->solver.dof_count;
    engine->axis_dofs = ARENA_NEW(arena, struct axis_dof, dofs);
    engine->first_change = ARENA_NEW(arena, double, dofs);
    engine->velocity = ARENA_NEW(arena, double, dofs);
    engine->half_kick = ARENA_NEW(arena, double, dofs);
    engine->twists = ARENA_NEW(arena, struct screw, dofs);
    engine->bias_accelerations = ARENA_NEW(arena, struct screw, dofs);
    engine->columns = ARENA_NEW(arena, struct jacobian_column, dofs);
    for (size_t index = 0; index < world->model_count; index++) {
        connect_axes(engine, index);
        find_slices(engine, index);
        for (size_t i = 0; i < world->models[index].weld_count; i++)
            if (connect_weld(engine, index, &world->models[index].welds[i]) < 0)
                return -1;
    }
    lay_out_riders(engine);
    engine->loop_rows =
        ARENA_NEW(arena, double, engine->weld_count ? (2 * WELD_ROWS + 1) * dofs : 0);
    if (engine->neutral)
        lay_out_neutral(engine);
    engine->solver.arena = arena;
    solver_open(&engine->solver);
    reserve_caches(engine);
    engine->collider = collider_new(world, engine->report);
    return 0;
}
