/* The MuJoCo engine: its table of functions, and what happens when a step fails. */
#include "kernel/engine/mujoco/plugin.h"
#include <stdlib.h>

/* The engine whose call is in progress on this thread. MuJoCo's log handler has no argument for its
 * context, and must not return from an error. */
static _Thread_local struct engine *running;

static void on_log(const mjLogMessage *message)
{
    if (running && message->level >= mjLOG_WARNING)
        memcpy(running->last_message, message->subject, sizeof running->last_message);
    if (message->level != mjLOG_ERROR)
        return;
    if (running)
        longjmp(running->escape, 1);
    log_line("MuJoCo: %s", message->subject);
    abort();
}

static void set_callbacks(void)
{
    mju_setLogHandler(on_log);
    mjcb_contactfilter = filter_native_contact;
}

void catch_mujoco_messages(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_callbacks);
}

static void fail_with_message(struct engine *engine)
{
    bool full = strstr(engine->last_message, "arena");
    report_keep(engine->report, NOWHERE, "MuJoCo cannot go on: %s",
                full ? "its memory for contacts is full, as when too many shapes overlap"
                     : engine->last_message);
    engine->failed = true;
}

/* Does the work, unless the engine has failed. Returns -1 if it has, before or now. */
static int run_guarded(struct engine *engine, void (*work)(struct engine *, const void *),
                       const void *argument)
{
    running = engine;
    if (setjmp(engine->escape))
        fail_with_message(engine);
    else if (!engine->failed)
        work(engine, argument);
    running = NULL;
    return engine->failed ? -1 : 0;
}

static void find_kinematics(struct engine *engine, const void *states)
{
    find_all_kinematics(engine, true);
    read_states(engine, states);
}

static void report_divergence(struct engine *engine, const struct system *system, size_t dof)
{
    for (size_t k = 0; k < system->model_count; k++) {
        const struct model *model = &engine->setup.world->models[system->models[k]];
        const struct object *object = &engine->objects[system->models[k]];
        if (object->base == (size_t)system->model->dof_jntid[dof])
            report_keep(engine->report, NOWHERE, "'%s' diverged at its base", model->name);
        for (size_t i = 0; i < model->axis_count; i++)
            if (object->dofs[i] == dof)
                report_keep(engine->report, NOWHERE, "'%s' diverged at joint '%s'", model->name,
                            model->axes[i].name);
    }
    engine->failed = true;
}

static void check(struct engine *engine, const struct system *system)
{
    const mjData *d = system->data;
    const mjtNum *accelerations = system->native ? d->qacc : system->accelerations;
    for (mjtSize i = 0; i < system->model->nv && !engine->failed; i++)
        if (!(fabs(accelerations[i]) < LARGEST_STATE && fabs(d->qvel[i]) < LARGEST_STATE))
            report_divergence(engine, system, (size_t)i);
    /* A full arena, for one, drops contacts with no more than a warning. */
    for (int i = 0; i < mjNWARNING && system->native && !engine->failed; i++)
        if (d->warning[i].number)
            fail_with_message(engine);
}

static void prepare(struct engine *engine, const void *unused)
{
    (void)unused;
    prepare_step(engine);
}

static void resume(struct engine *engine, const void *unused)
{
    (void)unused;
    find_all_kinematics(engine, false);
    prepare_step(engine);
}

static void advance(struct engine *engine, const void *moves)
{
    take_step(engine, moves);
    FOR_EACH (system, engine->systems, engine->system_count)
        check(engine, system);
}

static void start(struct engine *engine, const void *world)
{
    start_from(engine, world);
}

static void build(struct engine *engine, const void *unused)
{
    (void)unused;
    const char *path = getenv("YOKE_MUJOCO_SAVE");
    engine->failed = take_compilation(engine) < 0 || lay_out_engine(engine) < 0;
    if (!engine->failed)
        start_from(engine, engine->setup.world);
    if (!engine->failed && path)
        engine->failed = save_baseline_model(engine, path) < 0;
}

static void engine_destroy(struct engine *engine)
{
    FOR_EACH (system, engine->systems, engine->system_count)
        mj_deleteData(system->data);
    mj_deleteData(engine->next);
    leave_compilation(engine->compilation);
    collider_free(engine->collider);
    struct arena arena = engine->arena;
    arena_free(&arena);
}

static struct engine *engine_create(const struct engine_setup *setup, struct report *report)
{
    catch_mujoco_messages();
    struct arena arena = {0};
    struct engine *engine = ARENA_NEW(&arena, struct engine, 1);
    *engine = (struct engine){.arena = arena, .setup = *setup, .report = report};
    if (run_guarded(engine, build, NULL) == 0)
        return engine;
    engine_destroy(engine);
    return NULL;
}

static bool engine_reset(struct engine *engine, const struct world *world)
{
    if (world != engine->setup.world && !compiles_like(world, engine))
        return false;
    for (size_t i = 0; engine->failed && i < engine->system_count; i++)
        mj_resetData(engine->systems[i].model, engine->systems[i].data);
    engine->failed = false;
    run_guarded(engine, start, world);
    return true;
}

static bool engine_restore(struct engine *engine, size_t model, const double *state, size_t count)
{
    if (!is_valid_state(engine, model, state, count))
        return false;
    if (engine->failed)
        engine_reset(engine, engine->world);
    restore_model(engine, model, state, count);
    return true;
}

/* A failure in these three comes out in the next solve or step. */
static void engine_read(struct engine *engine, const struct model_state *states)
{
    run_guarded(engine, find_kinematics, states);
}

static void engine_prepare(struct engine *engine)
{
    run_guarded(engine, prepare, NULL);
}

static void engine_resume(struct engine *engine)
{
    run_guarded(engine, resume, NULL);
}

static int engine_solve(struct engine *engine)
{
    return run_guarded(engine, advance, NULL);
}

static int engine_step(struct engine *engine)
{
    return run_guarded(engine, advance, engine);
}

__attribute__((visibility("default"))) struct engine_interface yoke_engine = {
    .version = ENGINE_INTERFACE_VERSION,
    .capabilities =
        "contacts convex_meshes concave_meshes heightmaps joint_friction mimic servos loops "
        "ball_joints prescribed restitution exact_restore mounting mjcf",
    .library_version = mj_versionString,
    .create = engine_create,
    .destroy = engine_destroy,
    .reset = engine_reset,
    .read = engine_read,
    .prepare = engine_prepare,
    .solve = engine_solve,
    .step = engine_step,
    .contacts = list_contacts,
    .save = save_model,
    .restore = engine_restore,
    .resume = engine_resume,
    .takes_body = takes_body,
};
