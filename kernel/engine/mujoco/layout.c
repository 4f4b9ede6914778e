/* Gives a new engine all that its steps need, once its systems are compiled. */
#include "kernel/engine/mujoco/plugin.h"

/* Damping d is implicit, so that any amount is stable: -d (v + h a) is the force -d v together with
 * an armature h d. MuJoCo would add that only after the constraints, and a light joint would then
 * obey its servo sluggishly. The neutral system has the armature from the start. */
static void take_damping(struct driven *driven, double step)
{
    mjModel *m = driven->system->model;
    driven->damping = m->dof_damping[driven->freedom];
    m->dof_armature[driven->freedom] += step * driven->damping;
    m->dof_damping[driven->freedom] = 0;
    driven->system->stale |= driven->damping > 0;
}

static void connect_axes(struct engine *engine, size_t index)
{
    const struct model *model = &engine->setup.world->models[index];
    const struct mapping *mapping = &engine->mappings[index];
    struct system *system = mapping->system;
    struct driven *first = &engine->driven[engine->drive_count];
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        const struct drive *drive = &engine->setup.exchange->drives[engine->drive_count++];
        struct driven *driven = &first[i];
        *driven = (struct driven){system,
                                  index,
                                  mapping->freedoms[i],
                                  axis,
                                  system->data->qpos + mapping->coordinates[i],
                                  .lower = -INFINITY,
                                  .upper = INFINITY};
        if (system->native && drive->damping > 0)
            take_damping(driven, step_of(engine));
        if (system->native)
            continue;
        double armature = axis->armature + step_of(engine) * axis->damping;
        system->stale |= system->model->dof_armature[driven->freedom] != armature;
        system->model->dof_armature[driven->freedom] = armature;
        driven->damping = axis->damping;
        driven->lower = axis->lower;
        driven->upper = axis->upper;
        driven->friction = axis->friction;
        driven->stiffness = axis->stiffness;
        driven->leader = axis->leader == NONE ? NULL : &first[axis->leader];
        driven->multiplier = axis->multiplier;
        driven->offset = axis->offset;
        engine->springy |= axis->stiffness != 0;
    }
    if (model->base == BASE_PRESCRIBED) {
        *ARENA_APPEND(&engine->arena, engine->guided, engine->guided_count) =
            (struct guided){index, (size_t)system->model->jnt_dofadr[mapping->base],
                            (size_t)system->model->jnt_qposadr[mapping->base]};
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
    *ARENA_APPEND(&engine->arena, engine->welds, engine->weld_count) = (struct welded){
        {body_of(engine, index, weld->link), body_of(engine, other, weld->other_link)},
        .pose = weld->pose};
    return 0;
}

static void add_trees(struct engine *engine, struct system *system)
{
    struct solver *solver = &engine->solver;
    const mjModel *m = system->model;
    system->first_freedom = solver->freedom_count;
    solver->freedom_count += (size_t)m->nv;
    for (size_t i = 0, count = system->first_freedom; i < (size_t)m->nv; i++) {
        int joint = m->dof_jntid[i], type = m->jnt_type[joint];
        *ARENA_APPEND(&engine->arena, engine->slides, count) =
            type == mjJNT_SLIDE || (type == mjJNT_FREE && i < (size_t)m->jnt_dofadr[joint] + 3);
    }
    for (mjtSize i = 0; i < m->ntree; i++)
        *ARENA_APPEND(&engine->arena, solver->trees, solver->tree_count) =
            (struct tree){system->first_freedom + (size_t)m->tree_dofadr[i],
                          (size_t)m->tree_dofnum[i],
                          system->first_freedom,
                          m->M_rownnz,
                          m->M_rowadr,
                          m->M_colind,
                          system->data->M};
}

/* The solver must not move a prescribed base, so that leaves its tree. */
static void lay_out_neutral(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    size_t freedoms = (size_t)m->nv;
    engine->next = mj_makeData(m);
    engine->steady_force = ARENA_NEW(&engine->arena, double, freedoms);
    engine->spin_accelerations = ARENA_NEW(&engine->arena, double, freedoms);
    engine->force = ARENA_NEW(&engine->arena, double, freedoms);
    for (size_t i = 0; i < engine->guided_count; i++) {
        int tree = m->dof_treeid[engine->guided[i].freedom];
        engine->solver.trees[tree].first += 6;
        engine->solver.trees[tree].count -= 6;
    }
    lay_out_flights(engine);
    lay_out_strings(engine);
}

int lay_out_engine(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    struct arena *arena = &engine->arena;
    for (struct system *s = engine->systems; s < engine->systems + engine->system_count; s++) {
        s->data = mj_makeData(s->model);
        s->velocities_before = ARENA_NEW(arena, mjtNum, (size_t)s->model->nv);
        s->accelerations = ARENA_NEW(arena, mjtNum, (size_t)s->model->nv);
        add_trees(engine, s);
    }
    size_t freedoms = engine->solver.freedom_count;
    engine->driven = ARENA_NEW(arena, struct driven, freedoms);
    engine->first_change = ARENA_NEW(arena, double, freedoms);
    engine->velocity = ARENA_NEW(arena, double, freedoms);
    engine->lead = ARENA_NEW(arena, double, freedoms);
    engine->twists = ARENA_NEW(arena, struct screw, freedoms);
    engine->curvatures = ARENA_NEW(arena, struct screw, freedoms);
    engine->levers = ARENA_NEW(arena, struct lever, freedoms);
    for (size_t index = 0; index < world->model_count; index++) {
        connect_axes(engine, index);
        find_slices(engine, index);
        for (size_t i = 0; i < world->models[index].weld_count; i++)
            if (connect_weld(engine, index, &world->models[index].welds[i]) < 0)
                return -1;
    }
    engine->loop_rows = ARENA_NEW(arena, double, engine->weld_count ? 13 * freedoms + 1 : 0);
    if (engine->neutral)
        lay_out_neutral(engine);
    engine->solver.arena = arena;
    solver_open(&engine->solver);
    reserve_memories(engine);
    engine->collider = collider_new(world, engine->report);
    return engine->collider ? 0 : -1;
}
