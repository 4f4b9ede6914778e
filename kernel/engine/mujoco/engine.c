/* The MuJoCo engine. It runs the stages of mj_step one by one, cut so that a frame can go out as
 * soon as the kinematics are known. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/engine/mujoco/plugin.h"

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

static void fail_with_complaint(struct engine *engine)
{
    report_keep(engine->report, NOWHERE, "MuJoCo cannot go on: %s", complaint);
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
    mj_kinematics(engine->model, engine->data);
    mj_comPos(engine->model, engine->data);
    mj_comVel(engine->model, engine->data);
    read_states(engine, states);
}

static const struct drive *servo_of_row(const struct engine *engine, int row)
{
    const mjData *d = engine->data;
    return d->efc_type[row] == mjCNSTR_FRICTION_DOF ? engine->servos[d->efc_id[row]] : NULL;
}

/* A row of dry friction pushes with D * (aref - acceleration), cut to the friction loss. With these
 * values of D and aref, that is the law of struct drive, solved together with the contacts. */
static void weigh_servos(struct engine *engine)
{
    mjData *d = engine->data;
    for (int row = d->ne; row < d->ne + d->nf; row++) {
        const struct drive *servo = servo_of_row(engine, row);
        if (servo) {
            d->efc_D[row] = engine->model->opt.timestep * servo->damping;
            d->efc_R[row] = 1 / d->efc_D[row];
        }
    }
}

static void aim_servos(struct engine *engine)
{
    mjData *d = engine->data;
    for (int row = d->ne; row < d->ne + d->nf; row++) {
        const struct drive *servo = servo_of_row(engine, row);
        if (servo)
            d->efc_aref[row] =
                (servo->effort - servo->damping * d->qvel[d->efc_id[row]]) * d->efc_R[row];
    }
}

static void find_constraints(struct engine *engine, const void *unused)
{
    (void)unused;
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    if (m->ntendon)
        mj_tendon(m, d);
    mj_makeM(m, d);
    mj_factorM(m, d);
    mj_collision(m, d);
    mj_makeConstraint(m, d);
    weigh_servos(engine);
    mj_island(m, d);
    mj_projectConstraint(m, d);
    mj_passive(m, d);
    mj_referenceConstraint(m, d);
    mj_rne(m, d, 0, d->qfrc_bias);
}

static void find_accelerations(struct engine *engine)
{
    mjData *d = engine->data;
    for (size_t i = 0; i < engine->drive_count; i++) {
        struct drive *drive = &engine->setup.exchange->drives[i];
        const struct driven *driven = &engine->driven[i];
        drive->applied = drive->damping > 0 ? 0 : drive->effort;
        d->qfrc_applied[driven->freedom] =
            drive->applied - driven->own_damping * d->qvel[driven->freedom];
    }
    aim_servos(engine);
    mj_fwdAcceleration(engine->model, d);
    mj_fwdConstraint(engine->model, d);
    for (int row = d->ne; row < d->ne + d->nf; row++)
        if (servo_of_row(engine, row))
            engine->servos[d->efc_id[row]]->applied = d->efc_force[row];
}

static void blame(struct engine *engine, mjtSize freedom)
{
    const struct world *world = engine->setup.world;
    const mjModel *m = engine->model;
    size_t root = (size_t)m->body_rootid[m->dof_bodyid[freedom]], index = 0;
    while (engine->mappings[index].bodies[world->models[index].order[0]] != root)
        index++;
    const struct model *model = &world->models[index];
    const char *joint = NULL;
    for (size_t i = 0; i < model->axis_count; i++)
        if (engine->mappings[index].joints[i] == (size_t)m->dof_jntid[freedom])
            joint = model->axes[i].name;
    report_keep(engine->report, NOWHERE, "'%s' diverged at %s%s%s", model->name,
                joint ? "joint '" : "its base", joint ? joint : "", joint ? "'" : "");
    engine->failed = true;
}

static void check(struct engine *engine)
{
    const mjData *d = engine->data;
    for (mjtSize i = 0; i < engine->model->nv && !engine->failed; i++)
        if (!(fabs(d->qacc[i]) < LARGEST_STATE && fabs(d->qvel[i]) < LARGEST_STATE))
            blame(engine, i);
    /* A full arena, for one, drops contacts with no more than a warning. */
    for (int i = 0; i < mjNWARNING && !engine->failed; i++)
        if (d->warning[i].number)
            fail_with_complaint(engine);
}

static void advance(struct engine *engine, const void *moves)
{
    bool probed = engine->setup.exchange->probe_count > 0;
    find_accelerations(engine);
    if (moves && probed)
        mju_copy(engine->velocities_before, engine->data->qvel, (int)engine->model->nv);
    if (moves)
        mj_implicit(engine->model, engine->data);
    check(engine);
    if (probed && !engine->failed)
        fill_probes(engine, moves);
}

static void start(struct engine *engine, const void *world)
{
    start_from(engine, world);
}

static void allocate(struct engine *engine, const void *unused)
{
    (void)unused;
    const struct world *world = engine->setup.world;
    size_t freedoms = (size_t)engine->model->nv;
    engine->data = mj_makeData(engine->model);
    engine->servos = ARENA_NEW(&engine->arena, struct drive *, freedoms);
    engine->driven = ARENA_NEW(&engine->arena, struct driven, freedoms);
    engine->velocities_before = ARENA_NEW(&engine->arena, mjtNum, freedoms);
    engine->accelerations = ARENA_NEW(&engine->arena, mjtNum, freedoms);
    for (size_t m = 0; m < world->model_count; m++) {
        for (size_t i = 0; i < world->models[m].axis_count; i++) {
            struct drive *drive = &engine->setup.exchange->drives[engine->drive_count];
            struct driven *driven = &engine->driven[engine->drive_count++];
            driven->freedom = (size_t)engine->model->jnt_dofadr[engine->mappings[m].joints[i]];
            if (drive->damping > 0) {
                engine->servos[driven->freedom] = drive;
                driven->own_damping = world->models[m].axes[i].damping;
            }
        }
    }
}

static void engine_destroy(struct engine *engine)
{
    mj_deleteData(engine->data);
    mj_deleteModel(engine->model);
    mj_deleteModel(engine->pristine);
    struct arena arena = engine->arena;
    arena_free(&arena);
}

static struct engine *engine_create(const struct engine_setup *setup, struct report *report)
{
    mju_setLogHandler(on_log);
    struct arena arena = {0};
    struct engine *engine = ARENA_NEW(&arena, struct engine, 1);
    *engine = (struct engine){.arena = arena, .setup = *setup, .report = report};
    if (build_model(engine) < 0 || guard(engine, allocate, NULL) < 0) {
        engine_destroy(engine);
        return NULL;
    }
    /* For measuring against MuJoCo alone, and for its own viewer. */
    const char *copy = getenv("YOKE_MUJOCO_SAVE");
    if (copy)
        mj_saveModel(engine->model, copy, NULL, 0);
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
    guard(engine, find_constraints, NULL);
}

static int engine_solve(struct engine *engine)
{
    return guard(engine, advance, NULL);
}

static int engine_step(struct engine *engine)
{
    return guard(engine, advance, engine);
}

__attribute__((visibility("default"))) const struct engine_interface yoke_engine = {
    .version = ENGINE_INTERFACE_VERSION,
    .capabilities = "contacts convex_meshes joint_friction mimic servos",
    .library_version = mj_versionString,
    .create = engine_create,
    .destroy = engine_destroy,
    .reset = engine_reset,
    .read = engine_read,
    .prepare = engine_prepare,
    .solve = engine_solve,
    .step = engine_step,
};
