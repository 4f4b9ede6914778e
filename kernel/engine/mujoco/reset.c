/* Starts over from a world. Compiling takes milliseconds, so changed parameters are edited into the
 * compiled model. Only a changed distribution of mass is refused, since the form of the mass matrix
 * depends on it. An edited model has the bits of one compiled afresh. */
#include "kernel/engine/mujoco/plugin.h"

/* The armature of a prescribed base, in masses of all that can move: see force_prescribed_base. */
#define PRESCRIBED_ARMATURE 1e7

static bool same_axes(struct tensor a, struct tensor b)
{
    if (same_numbers(&a, &b, 6))
        return true;
    struct quat first = principal_axes(a), second = principal_axes(b);
    return same_numbers(&first, &second, 4);
}

bool has_same_frames(const struct model *a, const struct model *b)
{
    for (size_t i = 0; i < a->link_count; i++) {
        const struct link *one = &a->links[i], *other = &b->links[i];
        if (!same_axes(one->inertia, other->inertia) || (one->mass == 0) != (other->mass == 0) ||
            !same_numbers(&one->center, &other->center, 3))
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
static bool edit_model(const struct object *object, const struct model *model)
{
    mjModel *m = object->system->model;
    bool stale = false;
    for (size_t index = 0; index < model->link_count; index++) {
        const struct link *link = &model->links[index];
        size_t body = object->bodies[index];
        struct vec3 moments = principal_moments(link->inertia);
        if (link->mass > 0) {
            stale |= edit(m->body_mass + body, &link->mass, 1);
            stale |= edit(m->body_inertia + 3 * body, &moments, 3);
        }
    }
    if (model->base == BASE_FIXED) {
        size_t root = object->bodies[model->order[0]];
        stale |= edit(m->body_pos + 3 * root, &model->pose.position, 3);
        stale |= edit(m->body_quat + 4 * root, &model->pose.rotation, 4);
    }
    return stale;
}

/* An MJCF model's limits and other constraints are as soft as the inertia behind them makes them.
 * So while MuJoCo works that out, the base of one that rides is made too heavy to move. */
static void hold_riders(const struct engine *engine, const struct system *system, double armature)
{
    FOR_EACH (rider, engine->riders, engine->rider_count) {
        const struct object *object = &engine->objects[rider->model];
        mjModel *m = system->model;
        if (object->system == system && system->native &&
            engine->setup.world->models[rider->model].axis_count)
            mju_fill(m->dof_armature + m->jnt_dofadr[object->base], armature, 6);
    }
}

/* mj_resetData takes longer than several steps of a small model. */
static void clear_data(const struct system *system)
{
    if (system->blank)
        mj_setState(system->model, system->data, system->blank, mjSTATE_INTEGRATION);
    else
        mj_resetData(system->model, system->data);
}

static void find_constants(struct engine *engine, struct system *system)
{
    mjModel *m = system->model;
    double armature = PRESCRIBED_ARMATURE * (1 + mj_getTotalmass(m));
    for (size_t i = 0; i < engine->prescribed_count && !system->native; i++)
        mju_fill(m->dof_armature + engine->prescribed_bases[i].dof, armature, 6);
    clear_data(system);
    hold_riders(engine, system, armature);
    mj_setConst(m, system->data); /* uses the data as scratch */
    hold_riders(engine, system, 0);
    system->stale = false;
}

void place_base(const struct object *object, struct link_state state)
{
    const mjModel *m = object->system->model;
    mjData *d = object->system->data;
    mjtNum *velocity = d->qvel + m->jnt_dofadr[object->base];
    memcpy(d->qpos + m->jnt_qposadr[object->base], &state.pose, sizeof state.pose);
    vec3_store(velocity, state.twist.linear);
    vec3_store(velocity + 3, quat_unrotate(state.pose.rotation, state.twist.angular));
}

static void place_model(const struct object *object, const struct model *model)
{
    mjData *d = object->system->data;
    for (size_t i = 0; i < model->axis_count; i++) {
        d->qpos[object->coordinates[i]] = model->axes[i].position;
        d->qvel[object->dofs[i]] = model->axes[i].velocity;
    }
    for (size_t i = 0; i < object->ball_count; i++) {
        mjtNum *turn = d->qpos + object->coordinates[object->balls[i]];
        quat_store(turn, quat_from_turn(vec3_load(turn)));
    }
    if (object->base != NONE)
        place_base(object, (struct link_state){model->pose, model->twist});
}

void start_from(struct engine *engine, const struct world *world)
{
    remove_added_inertia(engine);
    engine->world = world;
    edit_natives(engine, world);
    for (size_t i = 0; i < world->model_count; i++)
        if (!world->models[i].native)
            engine->neutral->stale |= edit_model(&engine->objects[i], &world->models[i]);
    FOR_EACH (s, engine->systems, engine->system_count) {
        /* The neutral system's weight is added by hand, apart from the forces of its motion. */
        vec3_store(s->model->opt.gravity, s->native ? world->gravity : (struct vec3){0});
        if (s->stale)
            find_constants(engine, s);
        clear_data(s);
    }
    for (size_t i = 0; i < world->model_count; i++) {
        place_model(&engine->objects[i], &world->models[i]);
        place_free_joints(&engine->objects[i], &world->models[i]);
        if (world->models[i].native)
            start_native(&engine->objects[i], &world->models[i]);
        engine->objects[i].started = 0;
    }
    if (engine->neutral)
        mju_zero(engine->half_kick, (int)engine->neutral->model->nv);
    collider_reset(engine->collider, world);
    engine->scenery_moved = true;
    engine->reaction_count = 0;
    clear_caches(engine);
}
