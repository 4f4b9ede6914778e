/* Saves and restores a model's state: a list of slices of MuJoCo's arrays and the engine's, and
 * then its counters and its cached contacts. Snapshots store these numbers, so new slices may only
 * be added at the end. */
#include <limits.h>

#include "kernel/engine/mujoco/plugin.h"

/* Derives the lists of what is awake from tree_asleep. MuJoCo exports it, but not in a header. */
MJAPI void mj_updateSleep(const mjModel *m, mjData *d);

/* The value of tree_asleep for a tree that is wide awake. It counts up to -1 while the tree rests,
 * and is then the index of the next tree that sleeps with it. */
enum { AWAKE = -1 - mjMINAWAKE };

/* The state that MuJoCo keeps in integers: who sleeps, and the ages of the contacts of flexes. */
struct counters {
    size_t trees, vertices;
};

static struct counters counters_of(const mjModel *m)
{
    return (struct counters){m->opt.enableflags & mjENBL_SLEEP ? (size_t)m->ntree : 0,
                             (size_t)m->nflexvert};
}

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

/* A sensor's history is like an actuator's. Its value stays as it is while its body sleeps. */
static void add_reading_slices(struct engine *engine, size_t model)
{
    const struct object *object = &engine->objects[model];
    const struct native *native = engine->setup.world->models[model].native;
    const mjModel *m = object->system->model;
    mjData *d = object->system->data;
    add_slice(engine, model, &d->time, 1);
    for (size_t i = object->first_sensor; i < object->first_sensor + object->sensor_count; i++) {
        size_t samples = (size_t)m->sensor_history[2 * i], size = (size_t)m->sensor_dim[i];
        add_slice(engine, model, d->sensordata + m->sensor_adr[i], size);
        if (samples == 0)
            continue;
        mjtNum *history = d->history + m->sensor_historyadr[i];
        add_slice(engine, model, history, 1);
        add_slice(engine, model, history + 1, 1)->cursor_limit = samples;
        add_slice(engine, model, history + 2, samples * (1 + size));
    }
    for (size_t i = 0; i < native->mocap_count; i++) {
        size_t mocap = (size_t)m->body_mocapid[object->bodies[native->mocap_links[i]]];
        add_slice(engine, model, d->mocap_pos + 3 * mocap, 3);
        add_slice(engine, model, d->mocap_quat + 4 * mocap, 4);
    }
}

static void add_slices(struct engine *engine, size_t model)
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
    if (object->system->native) {
        add_slice(engine, model, object->system->data->flexvert_lambda, counters_of(m).vertices);
        add_reading_slices(engine, model);
        return;
    }
    add_slice(engine, model, &object->started, 1);
    for (size_t i = 1; i < object->required_slices; i += SLICES_PER_JOINT) {
        struct slice velocity = object->slices[i];
        add_slice(engine, model,
                  engine->half_kick + (velocity.numbers - object->system->data->qvel),
                  velocity.count);
    }
}

static size_t numbers_in(const struct object *object, size_t slice_count)
{
    size_t count = 0;
    for (size_t i = 0; i < slice_count; i++)
        count += object->slices[i].count;
    return count;
}

void find_slices(struct engine *engine, size_t model)
{
    struct object *object = &engine->objects[model];
    add_slices(engine, model);
    object->required_numbers = numbers_in(object, object->required_slices);
    object->slice_numbers = numbers_in(object, object->slice_count);
}

/* Most slices have one number, for which a call would cost more than the copy. */
static void copy_numbers(double *to, const double *from, size_t count)
{
    if (count == 1)
        *to = *from;
    else if (count)
        memcpy(to, from, count * sizeof *to);
}

size_t save_model(struct engine *engine, size_t model, double *state)
{
    const struct object *object = &engine->objects[model];
    const mjData *d = object->system->data;
    struct counters counters = counters_of(object->system->model);
    size_t fixed = object->slice_numbers + counters.trees + counters.vertices;
    if (!state)
        return fixed + save_cache(&object->cache, NULL);
    for (size_t i = 0; i < object->slice_count; state += object->slices[i++].count)
        copy_numbers(state, object->slices[i].numbers, object->slices[i].count);
    for (size_t i = 0; i < counters.trees + counters.vertices; i++)
        *state++ = i < counters.trees ? d->tree_asleep[i] : d->flexvert_conage[i - counters.trees];
    return fixed + save_cache(&object->cache, state);
}

/* What a state of some length has before its cache. */
struct extent {
    size_t slice_count, in_slices, fixed;
    struct counters counters;
};

static struct extent extent_of(const struct object *object, size_t count)
{
    if (count == object->required_numbers) /* as in 0.1.0 */
        return (struct extent){object->required_slices, count, .fixed = count};
    struct counters counters = counters_of(object->system->model);
    size_t in_slices = object->slice_numbers;
    return (struct extent){object->slice_count, in_slices,
                           in_slices + counters.trees + counters.vertices, counters};
}

bool is_valid_state(const struct engine *engine, size_t model, const double *state, size_t count)
{
    const struct object *object = &engine->objects[model];
    struct extent extent = extent_of(object, count);
    size_t slice_count = extent.slice_count, fixed = extent.fixed, trees = extent.counters.trees;
    if (count < fixed || (count - fixed) % CACHED_NUMBERS)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!(fabs(state[i]) < MUJOCO_INFINITY))
            return false;
    for (size_t i = 0, at = 0; i < slice_count; at += object->slices[i++].count)
        if (object->slices[i].cursor_limit &&
            (state[at] < 0 || state[at] >= (double)object->slices[i].cursor_limit))
            return false;
    for (size_t i = 0; i < fixed - extent.in_slices; i++) {
        double counter = state[extent.in_slices + i];
        if (i < trees ? counter < AWAKE || counter >= (double)trees : fabs(counter) > INT_MAX)
            return false;
    }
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

/* What MuJoCo keeps outside the state must not carry over: its warnings, and what it last computed
 * for sleeping bodies and for flexes. */
static void clear_native_history(const struct system *system)
{
    const mjModel *m = system->model;
    if (system->model_count == 1 && (m->opt.enableflags & mjENBL_SLEEP || m->nflex))
        mj_resetData(m, system->data);
    memset(system->data->warning, 0, sizeof system->data->warning);
}

/* MuJoCo computes nothing for a tree that sleeps, and wakes one whose pose is not the one that it
 * last computed. So all are computed awake first. */
static void restore_counters(const struct system *system, struct counters counters,
                             const double *state)
{
    const mjModel *m = system->model;
    mjData *d = system->data;
    for (size_t i = 0; i < counters.vertices; i++)
        d->flexvert_conage[i] = (int)state[counters.trees + i];
    if (counters.trees == 0)
        return;
    for (size_t i = 0; i < counters.trees; i++)
        d->tree_asleep[i] = AWAKE;
    mj_updateSleep(m, d);
    mj_fwdKinematics(m, d);
    mj_makeM(m, d);
    mj_factorM(m, d);
    mj_transmission(m, d);
    mj_fwdVelocity(m, d);
    for (size_t i = 0; i < counters.trees; i++)
        d->tree_asleep[i] = (int)state[i];
    mj_updateSleep(m, d);
}

void restore_model(struct engine *engine, size_t model, const double *state, size_t count)
{
    struct object *object = &engine->objects[model];
    struct extent extent = extent_of(object, count);
    size_t slice_count = extent.slice_count, fixed = extent.fixed;
    remove_added_inertia(engine);
    if (object->system->native) {
        clear_native_history(object->system);
    } else if (engine->world->models[model].held && moves_scenery(object, state)) {
        collider_reset(engine->collider, engine->world);
        engine->scenery_moved = true;
    }
    restore_cache(&object->cache, &engine->arena, state + fixed, count - fixed);
    for (size_t i = 0; i < slice_count; state += object->slices[i++].count)
        copy_numbers(object->slices[i].numbers, state, object->slices[i].count);
    restore_counters(object->system, extent.counters, state);
    if (slice_count < object->slice_count && !object->system->native) {
        for (size_t i = slice_count; i < object->slice_count; i++)
            mju_zero(object->slices[i].numbers, (int)object->slices[i].count);
        object->started = 1;
    }
    engine->has_half_kick = engine->neutral;
}
