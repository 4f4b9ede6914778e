/* The MuJoCo engine. It runs the stages of mj_step one by one, cut so that a frame can go out as
 * soon as the kinematics are known. A scene of MJCF files alone gets the stages whole instead,
 * since a file may ask for anything that MuJoCo has. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/engine/mujoco/concave.h"

/* MuJoCo's handler of fatal errors has no argument for its context, and must not return. */
static jmp_buf *escape;
static char complaint[sizeof((mjLogMessage *)0)->subject];

static void on_log(const mjLogMessage *message)
{
    if (message->level < mjLOG_WARNING)
        return;
    memcpy(complaint, message->subject, sizeof complaint);
    if (message->level == mjLOG_ERROR && escape)
        longjmp(*escape, 1);
    if (message->level == mjLOG_ERROR) {
        log_line("MuJoCo: %s", complaint);
        abort();
    }
}

void catch_messages(void)
{
    mju_setLogHandler(on_log);
}

static void fail_with_complaint(struct engine *engine)
{
    bool full = strstr(complaint, "arena");
    report_keep(engine->report, NOWHERE, "MuJoCo cannot go on: %s",
                full ? "its memory for contacts is full, as when too many shapes overlap"
                     : complaint);
    engine->failed = true;
}

/* Runs a stage, unless one has failed since the last reset. */
static int guard(struct engine *engine, void (*stage)(struct engine *, const void *),
                 const void *argument)
{
    jmp_buf here;
    escape = &here;
    if (setjmp(here))
        fail_with_complaint(engine);
    else if (!engine->failed)
        stage(engine, argument);
    escape = NULL;
    return engine->failed ? -1 : 0;
}

static void find_kinematics(struct engine *engine, const void *states)
{
    if (engine->whole)
        mj_step1(engine->model, engine->data);
    else
        move_bodies(engine);
    read_states(engine, states);
}

/* With contacts switched off, mj_collision only clears away those of the last step. */
static void find_contacts(struct engine *engine)
{
    mjModel *m = engine->model;
    mjData *d = engine->data;
    int flags = m->opt.disableflags;
    if (engine->clearance && d->ncon == 0 && all_is_clear(engine->clearance, m, d))
        m->opt.disableflags |= mjDSBL_CONTACT;
    mj_collision(m, d);
    m->opt.disableflags = flags;
    for (size_t i = 0; i < engine->concave_count; i++)
        collide_concave(engine, &engine->concaves[i]);
}

static void find_constraints(struct engine *engine, const void *unused)
{
    (void)unused;
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    if (m->nflex)
        mj_flex(m, d);
    if (m->ntendon)
        mj_tendon(m, d);
    mj_makeM(m, d);
    mj_factorM(m, d);
    find_contacts(engine);
    if (engine->has_native)
        mix_frictions(engine);
    mj_makeConstraint(m, d);
    weigh_rows(engine);
    mj_island(m, d);
    mj_projectConstraint(m, d);
    if (engine->has_native) {
        mj_transmission(m, d);
        mj_fwdVelocity(m, d);
    } else {
        mj_passive(m, d);
        mj_referenceConstraint(m, d);
        mj_rne(m, d, 0, d->qfrc_bias);
    }
    level_slides(engine);
    if (engine->bouncy)
        aim_impacts(engine);
}

static void blame(struct engine *engine, size_t freedom)
{
    const struct world *world = engine->setup.world;
    const mjModel *m = engine->model;
    for (size_t index = 0; index < world->model_count; index++) {
        const struct model *model = &world->models[index];
        if (engine->mappings[index].base == (size_t)m->dof_jntid[freedom])
            report_keep(engine->report, NOWHERE, "'%s' diverged at its base", model->name);
        for (size_t i = 0; i < model->axis_count; i++)
            if (engine->mappings[index].freedoms[i] == freedom)
                report_keep(engine->report, NOWHERE, "'%s' diverged at joint '%s'", model->name,
                            model->axes[i].name);
    }
    engine->failed = true;
}

static void check(struct engine *engine)
{
    const mjData *d = engine->data;
    for (mjtSize i = 0; i < engine->model->nv && !engine->failed; i++)
        if (!(fabs(d->qacc[i]) < LARGEST_STATE && fabs(d->qvel[i]) < LARGEST_STATE))
            blame(engine, (size_t)i);
    /* A full arena, for one, drops contacts with no more than a warning. */
    for (int i = 0; i < mjNWARNING && !engine->failed; i++)
        if (d->warning[i].number)
            fail_with_complaint(engine);
}

static void run_stages(struct engine *engine, bool moves)
{
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    if (engine->whole && moves) {
        mj_step2(m, d);
        return;
    }
    if (engine->has_native)
        mj_fwdActuation(m, d);
    mj_fwdAcceleration(m, d);
    mj_fwdConstraint(m, d);
    collect_efforts(engine);
    if (moves && m->opt.integrator == mjINT_EULER)
        mj_Euler(m, d);
    else if (moves)
        mj_implicit(m, d);
    if (engine->guided_count)
        hold_guided(engine, moves);
}

static void advance(struct engine *engine, const void *moves)
{
    bool probed = engine->setup.exchange->probe_count > 0;
    apply_forces(engine);
    if (moves && probed)
        mju_copy(engine->velocities_before, engine->data->qvel, (int)engine->model->nv);
    run_stages(engine, moves);
    check(engine);
    if (probed && !engine->failed)
        fill_probes(engine, moves);
    if (moves && engine->guided_count)
        jump_guided(engine);
}

/* mj_step2 would make do with Euler. The later stages overwrite what the probes are taken from, so
 * they get the first, and must leave no trace in the applied forces. */
static void advance_by_runge_kutta(struct engine *engine, const void *unused)
{
    (void)unused;
    advance(engine, NULL);
    if (engine->model->flg_gravcomp)
        apply_forces(engine);
    if (!engine->failed)
        mj_RungeKutta(engine->model, engine->data, 4);
    check(engine);
}

static void start(struct engine *engine, const void *world)
{
    start_from(engine, world);
}

static void build(struct engine *engine, const void *unused)
{
    (void)unused;
    engine->failed = build_model(engine) < 0;
}

static void allocate(struct engine *engine, const void *unused)
{
    (void)unused;
    const struct world *world = engine->setup.world;
    size_t freedoms = (size_t)engine->model->nv;
    engine->data = mj_makeData(engine->model);
    engine->velocities_before = ARENA_NEW(&engine->arena, mjtNum, freedoms);
    engine->accelerations = ARENA_NEW(&engine->arena, mjtNum, freedoms);
    engine->tolerance = engine->model->opt.tolerance;
    engine->clearance = clearance_new(engine);
    connect_drives(engine);
    for (size_t i = 0; i < world->model_count; i++)
        find_slices(engine, i);
    engine->stale |= engine->guided_count > 0;
    for (size_t i = 0; i < freedoms; i++)
        engine->stale |= engine->servos[i] != NULL;
    start_from(engine, world);
}

static void engine_destroy(struct engine *engine)
{
    mj_deleteData(engine->data);
    mj_deleteModel(engine->model);
    struct arena arena = engine->arena;
    arena_free(&arena);
}

/* For measuring against MuJoCo alone, and for its own viewer. */
static void save_copy(const struct engine *engine, const char *path)
{
    mjModel *copy = mj_copyModel(NULL, engine->model);
    for (mjtSize i = 0; i < copy->njnt; i++)
        if (copy->jnt_type[i] == mjJNT_FREE)
            mju_copy(copy->qpos0 + copy->jnt_qposadr[i], engine->data->qpos + copy->jnt_qposadr[i],
                     7);
    mj_saveModel(copy, path, NULL, 0);
    mj_deleteModel(copy);
}

static struct engine *engine_create(const struct engine_setup *setup, struct report *report)
{
    catch_messages();
    struct arena arena = {0};
    struct engine *engine = ARENA_NEW(&arena, struct engine, 1);
    *engine = (struct engine){.arena = arena, .setup = *setup, .report = report};
    if (guard(engine, build, NULL) < 0 || guard(engine, allocate, NULL) < 0) {
        engine_destroy(engine);
        return NULL;
    }
    const char *path = getenv("YOKE_MUJOCO_SAVE");
    if (path)
        save_copy(engine, path);
    return engine;
}

static bool engine_reset(struct engine *engine, const struct world *world)
{
    if (world != engine->setup.world && !can_edit_into(engine, world))
        return false;
    engine->failed = false;
    guard(engine, start, world);
    return true;
}

/* A failure in these two comes out in the next solve or step. */
static void engine_read(struct engine *engine, const struct model_state *states)
{
    guard(engine, find_kinematics, states);
}

static void engine_prepare(struct engine *engine)
{
    if (!engine->whole)
        guard(engine, find_constraints, NULL);
}

static int engine_solve(struct engine *engine)
{
    return guard(engine, advance, NULL);
}

static int engine_step(struct engine *engine)
{
    bool staged = engine->model->opt.integrator == mjINT_RK4;
    return guard(engine, staged ? advance_by_runge_kutta : advance, engine);
}

__attribute__((visibility("default"))) const struct engine_interface yoke_engine = {
    .version = ENGINE_INTERFACE_VERSION,
    .capabilities =
        "contacts convex_meshes concave_meshes heightmaps joint_friction mimic servos loops "
        "ball_joints prescribed restitution exact_restore mjcf",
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
    .restore = restore_model,
    .read_native = read_mjcf,
};
