/* Gives a new engine all that its steps need, once its systems are compiled. */
#include <sys/mman.h>
#include <unistd.h>

#include "kernel/engine/mujoco/plugin.h"

/* Most of a small model's data is room for the statistics of 20 islands' solvers, which MuJoCo has
 * just cleared. Giving those pages back leaves them as clear. */
static mjData *make_data(const mjModel *m)
{
    mjData *d = mj_makeData(m);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)d->solver % page;
    madvise((char *)d->solver + skipped, (sizeof d->solver - skipped) / page * page, MADV_DONTNEED);
    return d;
}

static void connect_axes(struct engine *engine, size_t index)
{
    const struct model *model = &engine->setup.world->models[index];
    struct object *object = &engine->objects[index];
    struct system *system = object->system;
    object->first_drive = engine->axis_count;
    struct axis_dof *first = &engine->axis_dofs[engine->axis_count];
    engine->axis_count += model->axis_count;
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        struct axis_dof *dof = &first[i];
        *dof = (struct axis_dof){system,
                                 index,
                                 object->dofs[i],
                                 axis,
                                 system->data->qpos + object->coordinates[i],
                                 .lower = -INFINITY,
                                 .upper = INFINITY};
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
    engine->next = make_data(m);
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

static void make_readings(struct object *object, const struct native *native, struct arena *arena)
{
    const struct mjcf_source *source = native->source;
    object->readings = ARENA_NEW(arena, double,
                                 native->inner_state_size + source->sensor_value_count +
                                     POSE_NUMBERS * source->camera_count);
}

int lay_out_engine(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    struct arena *arena = &engine->arena;
    FOR_EACH (s, engine->systems, engine->system_count) {
        s->data = make_data(s->model);
        s->velocities_before = ARENA_NEW(arena, mjtNum, (size_t)s->model->nv);
        s->accelerations = ARENA_NEW(arena, mjtNum, (size_t)s->model->nv);
        add_trees(engine, s);
        s->plain = s->native && is_plain(s->model);
        if (s->plain || !s->native) {
            s->blank =
                ARENA_NEW(arena, mjtNum, (size_t)mj_stateSize(s->model, mjSTATE_INTEGRATION));
            mj_getState(s->model, s->data, s->blank, mjSTATE_INTEGRATION);
        }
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
        if (world->models[index].native)
            make_readings(&engine->objects[index], world->models[index].native, arena);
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
    if (!engine->setup.like) /* else it may be one of thousands */
        solver_reserve(&engine->solver);
    reserve_caches(engine);
    engine->collider = collider_new(world, engine->report);
    return 0;
}
