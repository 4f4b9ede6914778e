/* Saves and restores a model's state: a list of slices of MuJoCo's arrays and the engine's, and
 * then its cached contacts. Snapshots store these numbers, so new slices may only be added at the
 * end. */
#include "kernel/engine/mujoco/plugin.h"

static struct slice *add_slice(struct engine *engine, size_t model, mjtNum *numbers, size_t count)
{
    struct object *object = &engine->objects[model];
    *ARENA_APPEND(&engine->arena, object->slices, object->slice_count) =
        (struct slice){.numbers = numbers, .count = count};
    return &object->slices[object->slice_count - 1];
}

/* Its position, its velocity and its warm start. */
enum { SLICES_PER_JOINT = 3 };

static void add_joint_slices(struct engine *engine, size_t model, size_t joint)
{
    static const size_t dofs[] = {
        [mjJNT_FREE] = 6, [mjJNT_BALL] = 3, [mjJNT_SLIDE] = 1, [mjJNT_HINGE] = 1};
    const mjModel *m = engine->objects[model].system->model;
    const mjData *d = engine->objects[model].system->data;
    size_t count = dofs[m->jnt_type[joint]];
    add_slice(engine, model, d->qpos + m->jnt_qposadr[joint], count + (count > 1));
    add_slice(engine, model, d->qvel + m->jnt_dofadr[joint], count);
    add_slice(engine, model, d->qacc_warmstart + m->jnt_dofadr[joint], count);
}

/* A history is a number for the user, a cursor, and a time and the inputs for each sample. */
static void add_actuator_slices(struct engine *engine, size_t model, size_t actuator)
{
    const mjModel *m = engine->objects[model].system->model;
    mjData *d = engine->objects[model].system->data;
    if (m->actuator_actnum[actuator] > 0)
        add_slice(engine, model, d->act + m->actuator_actadr[actuator],
                  (size_t)m->actuator_actnum[actuator]);
    size_t samples = (size_t)m->actuator_history[2 * actuator];
    if (samples == 0)
        return;
    mjtNum *history = d->history + m->actuator_historyadr[actuator];
    add_slice(engine, model, &d->time, 1);
    add_slice(engine, model, history + 1, 1)->cursor_limit = samples;
    add_slice(engine, model, history + 2, samples * (1 + (size_t)m->actuator_ctrlnum[actuator]));
}

void find_slices(struct engine *engine, size_t model)
{
    struct object *object = &engine->objects[model];
    const mjModel *m = object->system->model;
    if (object->base != NONE)
        add_joint_slices(engine, model, object->base);
    for (size_t i = 0; i < engine->setup.world->models[model].axis_count; i++) {
        size_t joint = (size_t)m->dof_jntid[object->dofs[i]];
        if ((size_t)m->jnt_dofadr[joint] == object->dofs[i])
            add_joint_slices(engine, model, joint);
    }
    for (size_t i = 0; i < object->actuator_count; i++)
        add_actuator_slices(engine, model, object->first_actuator + i);
    /* These are not told apart by model, so each MJCF model carries all of its system's. */
    if (engine->setup.world->models[model].native) {
        add_slice(engine, model, object->system->data->plastic, (size_t)m->nplastic);
        add_slice(engine, model, object->system->data->plugin_state, (size_t)m->npluginstate);
    }
    object->required_slices = object->slice_count;
    if (object->system->native)
        return;
    add_slice(engine, model, &object->started, 1);
    for (size_t i = 1; i < object->required_slices; i += SLICES_PER_JOINT) {
        struct slice velocity = object->slices[i];
        add_slice(engine, model,
                  engine->half_kick + (velocity.numbers - object->system->data->qvel),
                  velocity.count);
    }
}

size_t save_model(struct engine *engine, size_t model, double *state)
{
    const struct object *object = &engine->objects[model];
    size_t count = 0;
    for (size_t i = 0; i < object->slice_count; count += object->slices[i++].count)
        if (state)
            mju_copy(state + count, object->slices[i].numbers, (int)object->slices[i].count);
    return count + save_cache(&object->cache, state ? state + count : NULL);
}

static size_t numbers_in(const struct object *object, size_t slice_count)
{
    size_t count = 0;
    for (size_t i = 0; i < slice_count; i++)
        count += object->slices[i].count;
    return count;
}

/* How many slices a state of this length has. */
static size_t slices_in(const struct object *object, size_t count)
{
    bool from_0_1_0 = count == numbers_in(object, object->required_slices);
    return from_0_1_0 ? object->required_slices : object->slice_count;
}

bool is_valid_state(const struct engine *engine, size_t model, const double *state, size_t count)
{
    const struct object *object = &engine->objects[model];
    size_t slice_count = slices_in(object, count), fixed = numbers_in(object, slice_count);
    if (count < fixed || (count - fixed) % CACHED_NUMBERS)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!(fabs(state[i]) < MUJOCO_INFINITY))
            return false;
    for (size_t i = 0, at = 0; i < slice_count; at += object->slices[i++].count)
        if (object->slices[i].cursor_limit &&
            (state[at] < 0 || state[at] >= (double)object->slices[i].cursor_limit))
            return false;
    return true;
}

/* The collider places the links of a static model once, as scenery. The servos that hold its axes
 * let them waver by rounding errors, which must not count as a move. */
static bool moves_scenery(const struct object *object, const double *state)
{
    for (size_t i = 0; i < object->required_slices; state += object->slices[i++].count)
        for (size_t k = 0; i % SLICES_PER_JOINT == 0 && k < object->slices[i].count; k++)
            if (fabs(state[k] - object->slices[i].numbers[k]) > CONTACT_SLOP)
                return true;
    return false;
}

/* What MuJoCo keeps outside the slices must not carry over: its warnings, which bodies are asleep,
 * and the contact state of flexes. */
static void clear_native_history(const struct system *system)
{
    const mjModel *m = system->model;
    if (system->model_count == 1 && (m->opt.enableflags & mjENBL_SLEEP || m->nflex))
        mj_resetData(m, system->data);
    memset(system->data->warning, 0, sizeof system->data->warning);
}

void restore_model(struct engine *engine, size_t model, const double *state, size_t count)
{
    struct object *object = &engine->objects[model];
    size_t slice_count = slices_in(object, count), fixed = numbers_in(object, slice_count);
    remove_added_inertia(engine);
    if (object->system->native) {
        clear_native_history(object->system);
    } else if (engine->world->models[model].held && moves_scenery(object, state)) {
        collider_reset(engine->collider, engine->world);
        engine->scenery_moved = true;
    }
    restore_cache(&object->cache, &engine->arena, state + fixed, count - fixed);
    for (size_t i = 0; i < slice_count; state += object->slices[i++].count)
        mju_copy(object->slices[i].numbers, state, (int)object->slices[i].count);
    if (slice_count < object->slice_count) {
        for (size_t i = slice_count; i < object->slice_count; i++)
            mju_zero(object->slices[i].numbers, (int)object->slices[i].count);
        object->started = 1;
    }
    engine->has_half_kick = engine->neutral;
}
