/* Starts over, from a world or from saved numbers. Compiling takes milliseconds, so changed
 * parameters are edited into the compiled model; only a changed distribution of mass, to which the
 * form of its mass matrix is tied, is refused. An edited model has the bits of one compiled afresh.
 */
#include <string.h>

#include "kernel/engine/mujoco/plugin.h"

/* The armature of a prescribed base, in masses of all that can move: see guide_base. */
#define GUIDED_ARMATURE 1e7

/* Rounded, so that scaling a tensor does not change a bit of its axes. */
struct quat principal_axes(struct tensor t)
{
    if (t.xy == 0 && t.xz == 0 && t.yz == 0)
        return QUAT_IDENTITY;
    mjtNum matrix[9] = {t.xx, t.xy, t.xz, t.xy, t.yy, t.yz, t.xz, t.yz, t.zz};
    mjtNum moments[3], axes[9], rotation[4];
    for (size_t i = 0; i < COUNT_OF(matrix); i++)
        matrix[i] = (float)(matrix[i] / (t.xx + t.yy + t.zz));
    mju_eig3(moments, axes, rotation, matrix);
    return quat_load(rotation);
}

struct vec3 principal_moments(struct tensor inertia)
{
    struct quat axes = principal_axes(inertia);
    double moments[3];
    for (size_t i = 0; i < 3; i++) {
        struct vec3 axis = quat_rotate(axes, vec3_basis(i));
        moments[i] = vec3_dot(axis, tensor_apply(inertia, axis));
    }
    /* Rounding must not take a flat body past the triangle inequality. */
    for (size_t i = 0; i < 3; i++)
        moments[i] = fmin(moments[i], moments[(i + 1) % 3] + moments[(i + 2) % 3]);
    return vec3_load(moments);
}

static bool has_same_frame(const struct link *link, const struct link *original)
{
    struct quat a = principal_axes(link->inertia), b = principal_axes(original->inertia);
    return (link->mass == 0) == (original->mass == 0) && same_numbers(&a, &b, 4) &&
           same_numbers(&link->center, &original->center, 3);
}

bool can_edit_into(const struct engine *engine, const struct world *world)
{
    for (size_t m = 0; m < world->model_count; m++) {
        const struct model *model = &world->models[m], *original = &engine->setup.world->models[m];
        if (model->native && !is_same_native(model, original))
            return false;
        for (size_t i = 0; i < model->link_count; i++)
            if (!has_same_frame(&model->links[i], &original->links[i]))
                return false;
    }
    return true;
}

/* Returns whether that changed anything. */
static bool edit(mjtNum *numbers, const void *wanted, size_t count)
{
    bool differs = memcmp(numbers, wanted, count * sizeof *numbers) != 0;
    memcpy(numbers, wanted, count * sizeof *numbers);
    return differs;
}

/* Returns whether MuJoCo's derived constants are out of date. */
static bool edit_model(const struct mapping *mapping, const struct model *model)
{
    mjModel *m = mapping->system->model;
    bool stale = false;
    for (size_t index = 0; index < model->link_count; index++) {
        const struct link *link = &model->links[index];
        size_t body = mapping->bodies[index];
        struct vec3 moments = principal_moments(link->inertia);
        if (link->mass > 0) {
            stale |= edit(m->body_mass + body, &link->mass, 1);
            stale |= edit(m->body_inertia + 3 * body, &moments, 3);
        }
    }
    if (model->base == BASE_FIXED) {
        size_t root = mapping->bodies[model->order[0]];
        stale |= edit(m->body_pos + 3 * root, &model->pose.position, 3);
        stale |= edit(m->body_quat + 4 * root, &model->pose.rotation, 4);
    }
    return stale;
}

static void find_constants(struct engine *engine, struct system *system)
{
    mjModel *m = system->model;
    double armature = GUIDED_ARMATURE * (1 + mj_getTotalmass(m));
    for (size_t i = 0; i < engine->guided_count && !system->native; i++)
        mju_fill(m->dof_armature + engine->guided[i].freedom, armature, 6);
    mj_resetData(m, system->data);
    mj_setConst(m, system->data); /* uses the data as scratch */
    system->stale = false;
}

static void place_model(const struct mapping *mapping, const struct model *model)
{
    const mjModel *m = mapping->system->model;
    mjData *d = mapping->system->data;
    for (size_t i = 0; i < model->axis_count; i++) {
        d->qpos[mapping->coordinates[i]] = model->axes[i].position;
        d->qvel[mapping->freedoms[i]] = model->axes[i].velocity;
    }
    for (size_t i = 0; i < mapping->ball_count; i++) {
        mjtNum *turn = d->qpos + mapping->coordinates[mapping->balls[i]];
        quat_store(turn, quat_from_turn(vec3_load(turn)));
    }
    if (mapping->base == NONE)
        return;
    mjtNum *velocity = d->qvel + m->jnt_dofadr[mapping->base];
    memcpy(d->qpos + m->jnt_qposadr[mapping->base], &model->pose, sizeof model->pose);
    vec3_store(velocity, model->twist.linear);
    vec3_store(velocity + 3, quat_unrotate(model->pose.rotation, model->twist.angular));
}

void start_from(struct engine *engine, const struct world *world)
{
    take_back_inertia(engine);
    engine->world = world;

    for (size_t i = 0; i < world->model_count; i++)
        if (!world->models[i].native)
            engine->neutral->stale |= edit_model(&engine->mappings[i], &world->models[i]);
    for (struct system *s = engine->systems; s < engine->systems + engine->system_count; s++) {
        /* The neutral system's weight is added by hand, apart from the forces of its motion. */
        vec3_store(s->model->opt.gravity, s->native ? world->gravity : (struct vec3){0});
        if (s->stale)
            find_constants(engine, s);
        mj_resetData(s->model, s->data);
    }
    for (size_t i = 0; i < world->model_count; i++) {
        place_model(&engine->mappings[i], &world->models[i]);
        place_floats(&engine->mappings[i], &world->models[i]);
        engine->mappings[i].started = 0;
    }
    if (engine->neutral)
        mju_zero(engine->lead, (int)engine->neutral->model->nv);
    collider_reset(engine->collider, world);
    engine->scenery_moved = true;
    engine->reaction_count = 0;
    forget_contacts(engine);
}

static struct slice *add_slice(struct engine *engine, size_t model, mjtNum *numbers, size_t count)
{
    struct mapping *mapping = &engine->mappings[model];
    *ARENA_APPEND(&engine->arena, mapping->slices, mapping->slice_count) =
        (struct slice){.numbers = numbers, .count = count};
    return &mapping->slices[mapping->slice_count - 1];
}

/* Its position, its velocity and its warm start. */
enum { SLICES_PER_JOINT = 3 };

static void add_joint_slices(struct engine *engine, size_t model, size_t joint)
{
    static const size_t freedoms[] = {
        [mjJNT_FREE] = 6, [mjJNT_BALL] = 3, [mjJNT_SLIDE] = 1, [mjJNT_HINGE] = 1};
    const mjModel *m = engine->mappings[model].system->model;
    const mjData *d = engine->mappings[model].system->data;
    size_t count = freedoms[m->jnt_type[joint]];
    add_slice(engine, model, d->qpos + m->jnt_qposadr[joint], count + (count > 1));
    add_slice(engine, model, d->qvel + m->jnt_dofadr[joint], count);
    add_slice(engine, model, d->qacc_warmstart + m->jnt_dofadr[joint], count);
}

/* A history is a number for the user, a cursor, and a time and the inputs for each sample. */
static void add_actuator_slices(struct engine *engine, size_t model, size_t actuator)
{
    const mjModel *m = engine->mappings[model].system->model;
    mjData *d = engine->mappings[model].system->data;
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
    struct mapping *mapping = &engine->mappings[model];
    const mjModel *m = mapping->system->model;
    if (mapping->base != NONE)
        add_joint_slices(engine, model, mapping->base);
    for (size_t i = 0; i < engine->setup.world->models[model].axis_count; i++) {
        size_t joint = (size_t)m->dof_jntid[mapping->freedoms[i]];
        if ((size_t)m->jnt_dofadr[joint] == mapping->freedoms[i])
            add_joint_slices(engine, model, joint);
    }
    for (size_t i = 0; i < mapping->actuator_count; i++)
        add_actuator_slices(engine, model, mapping->first_actuator + i);
    /* These are not told apart by model, so each MJCF model carries all of its system's. */
    if (engine->setup.world->models[model].native) {
        add_slice(engine, model, mapping->system->data->plastic, (size_t)m->nplastic);
        add_slice(engine, model, mapping->system->data->plugin_state, (size_t)m->npluginstate);
    }
    mapping->required_slices = mapping->slice_count;
    if (mapping->system->native)
        return;
    add_slice(engine, model, &mapping->started, 1);
    for (size_t i = 1; i < mapping->required_slices; i += SLICES_PER_JOINT) {
        struct slice velocity = mapping->slices[i];
        add_slice(engine, model, engine->lead + (velocity.numbers - mapping->system->data->qvel),
                  velocity.count);
    }
}

size_t save_model(struct engine *engine, size_t model, double *state)
{
    const struct mapping *mapping = &engine->mappings[model];
    size_t count = 0;
    for (size_t i = 0; i < mapping->slice_count; count += mapping->slices[i++].count)
        if (state)
            mju_copy(state + count, mapping->slices[i].numbers, (int)mapping->slices[i].count);
    return count + save_memories(&mapping->memories, state ? state + count : NULL);
}

static size_t numbers_in(const struct mapping *mapping, size_t slice_count)
{
    size_t count = 0;
    for (size_t i = 0; i < slice_count; i++)
        count += mapping->slices[i].count;
    return count;
}

/* How many slices a state of this length has. */
static size_t slices_in(const struct mapping *mapping, size_t count)
{
    bool from_0_1_0 = count == numbers_in(mapping, mapping->required_slices);
    return from_0_1_0 ? mapping->required_slices : mapping->slice_count;
}

bool is_valid_state(const struct engine *engine, size_t model, const double *state, size_t count)
{
    const struct mapping *mapping = &engine->mappings[model];
    size_t slice_count = slices_in(mapping, count), fixed = numbers_in(mapping, slice_count);
    if (count < fixed || (count - fixed) % MEMORY_NUMBERS)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!(fabs(state[i]) < MUJOCO_INFINITY))
            return false;
    for (size_t i = 0, at = 0; i < slice_count; at += mapping->slices[i++].count)
        if (mapping->slices[i].cursor_limit &&
            (state[at] < 0 || state[at] >= (double)mapping->slices[i].cursor_limit))
            return false;
    return true;
}

/* The collider places the links of a static model once, as scenery. The servos that hold its axes
 * let them waver by rounding errors, which must not count as a move. */
static bool moves_scenery(const struct mapping *mapping, const double *state)
{
    for (size_t i = 0; i < mapping->required_slices; state += mapping->slices[i++].count)
        for (size_t k = 0; i % SLICES_PER_JOINT == 0 && k < mapping->slices[i].count; k++)
            if (fabs(state[k] - mapping->slices[i].numbers[k]) > CONTACT_SLOP)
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
    struct mapping *mapping = &engine->mappings[model];
    size_t slice_count = slices_in(mapping, count), fixed = numbers_in(mapping, slice_count);
    take_back_inertia(engine);
    if (mapping->system->native) {
        clear_native_history(mapping->system);
    } else if (engine->world->models[model].held && moves_scenery(mapping, state)) {
        collider_reset(engine->collider, engine->world);
        engine->scenery_moved = true;
    }
    restore_memories(&mapping->memories, &engine->arena, state + fixed, count - fixed);
    for (size_t i = 0; i < slice_count; state += mapping->slices[i++].count)
        mju_copy(mapping->slices[i].numbers, state, (int)mapping->slices[i].count);
    if (slice_count < mapping->slice_count) {
        for (size_t i = slice_count; i < mapping->slice_count; i++)
            mju_zero(mapping->slices[i].numbers, (int)mapping->slices[i].count);
        mapping->started = 1;
    }
    engine->leads = engine->neutral;
}
