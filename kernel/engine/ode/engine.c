/* The ODE engine: its table of functions, the course of a step, and what happens when it fails. */
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>

#include "kernel/engine/ode/plugin.h"

/* A drive with a limit may aim at any speed, short of one whose square overflows. */
#define LARGEST_TARGET 1e60

/* The engine whose call is in progress on this thread. ODE's handlers have no argument for their
 * context, and it aborts if those of errors return. */
static _Thread_local struct engine *running;

static void report_divergence(struct engine *engine, size_t index)
{
    const struct body *body = &engine->bodies[index];
    const struct model *model = &engine->world->models[body->model];
    size_t joint = model->links[body->link].joint;
    if (joint == NONE)
        report_keep(engine->report, NOWHERE, "'%s' diverged at its base", model->name);
    else
        report_keep(engine->report, NOWHERE, "'%s' diverged at joint '%s'", model->name,
                    model->joints[joint].name);
    engine->failed = true;
}

__attribute__((format(printf, 2, 0))) static void on_error(int number, const char *format,
                                                           va_list arguments)
{
    (void)number;
    char message[256];
    vsnprintf(message, sizeof message, format, arguments);
    struct engine *engine = running;
    if (!engine) {
        log_line("ODE: %s", message);
        return;
    }
    if (engine->stepper.retry)
        longjmp(*engine->stepper.retry, 1);
    if (!engine->solving)
        report_keep(engine->report, NOWHERE, "ODE cannot go on: %s", message);
    else
        report_keep(engine->report, NOWHERE, "'%s' diverged (ODE: %s)",
                    engine->world->models[engine->solving->bodies->model].name, message);
    longjmp(engine->escape, 1);
}

static void on_message(int number, const char *format, va_list arguments)
{
    (void)format, (void)arguments;
    if (running && number == d_ERR_LCP)
        running->stepper.gave_up = true;
}

/* ODE counts its initializations without a lock, so it is initialized once and never closed. */
static void start_ode(void)
{
    dSetErrorHandler(on_error);
    dSetDebugHandler(on_error);
    dSetMessageHandler(on_message);
    dInitODE2(0);
}

/* ODE asks for this on each thread that calls it, and frees the data when the thread ends. Only a
 * thread's first call does any work. */
static bool attach_thread(void)
{
    return dAllocateODEDataForThread(dAllocateFlagBasicData);
}

/* Does the work, unless the engine has failed. Returns -1 if it has, before or now. */
static int run_guarded(struct engine *engine, void (*work)(struct engine *))
{
    attach_thread();
    running = engine;
    engine->solving = NULL;
    if (setjmp(engine->escape)) {
        engine->failed = true;
        /* A world that was left in mid-step cannot even be destroyed. */
        if (engine->solving)
            engine->stepper.world = NULL;
    } else if (!engine->failed) {
        work(engine);
    }
    running = NULL;
    return engine->failed ? -1 : 0;
}

static bool is_bounded(struct vec3 v, double scale)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z) < LARGEST_STATE * scale;
}

/* Children first, since the reaction to a wild effort shakes the parent too. ODE cannot be left to
 * find out: it would overflow, and abort. */
static void check_forces(struct engine *engine)
{
    for (size_t i = engine->first_pinion; i-- > 0 && !engine->failed;) {
        const struct body *body = &engine->bodies[i];
        if (body->dynamic && !(is_bounded(body->force.linear, 1e6 * body->mass) &&
                               is_bounded(body->force.angular, 1e6 * mean_moment(body))))
            report_divergence(engine, i);
    }
    for (size_t i = 0; i < engine->row_count && !engine->failed; i++) {
        const struct row *row = &engine->rows[i];
        if (row->body < engine->first_pinion - 1 && !(fabs(row->target) < LARGEST_TARGET))
            report_divergence(engine, row->body);
    }
}

static void check_motion(struct engine *engine)
{
    double step = engine->world->step_size;
    for (size_t i = engine->first_pinion - 1; i-- > 0 && !engine->failed;) {
        const struct body *body = &engine->bodies[i];
        struct screw twist = body->next.twist, change = screw_add(twist, body->now.twist, -1);
        if (!(is_bounded(body->next.pose.position, 1) && is_bounded(twist.linear, 1) &&
              is_bounded(twist.angular, 1) && is_bounded(change.linear, step) &&
              is_bounded(change.angular, step)))
            report_divergence(engine, i);
    }
}

static void start_on_chords(struct engine *engine)
{
    prepare_bodies(engine);
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        prepare_constraint(engine, c);
    find_redundant_rows(engine);
    project_to_chords(engine);
}

static void prepare(struct engine *engine)
{
    FOR_EACH (object, engine->objects, engine->world->model_count)
        object->passive = false;
    start_on_chords(engine);
    engine->failed = find_contacts(engine) < 0;
}

static void solve_with_points(struct engine *engine)
{
    engine->row_count = 0;
    load_bodies(engine);
    FOR_EACH (c, engine->constraints, engine->constraint_count) {
        c->bias = estimate_bias(engine, c);
        add_constraint_rows(engine, c);
    }
    add_axis_rows(engine);
    add_contact_rows(engine);
    check_forces(engine);
    if (engine->failed)
        return;
    solve_islands(engine);
    check_motion(engine);
}

static void solve(struct engine *engine)
{
    if (engine->widened)
        engine->failed = find_contacts(engine) < 0;
    if (!engine->failed && find_passive_objects(engine))
        start_on_chords(engine);
    for (int round = 0, found = 1; found > 0 && !engine->failed; round++) {
        solve_with_points(engine);
        found = round < MOST_WIDENINGS && !engine->failed ? widen_contacts(engine) : 0;
        engine->failed |= found < 0;
    }
    if (engine->failed)
        return;
    read_motors(engine);
    if (engine->exchange->probe_count)
        fill_probes(engine);
}

static void move(struct engine *engine)
{
    cache_contacts(engine);
    FOR_EACH (c, engine->constraints, engine->constraint_count) {
        if (c->loose)
            advance_constraint(engine, c);
        struct axis_dof *dofs = dofs_of(engine, c);
        for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++) {
            dofs[i].position = dofs[i].next_position;
            dofs[i].velocity = dofs[i].next_velocity;
        }
    }
    FOR_EACH (body, engine->bodies, engine->first_pinion)
        move_body(body, body->next);
    choose_tangents(engine);
    undo_overlaps(engine);
    project_to_tangents(engine);
    /* The axes of a loose link must give its very twist, however far it moves. */
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        if (c->loose)
            measure_axes(engine, c);
    make_jumps(engine);
    engine->first_contact = NONE;
}

static int engine_solve(struct engine *engine)
{
    return run_guarded(engine, solve);
}

static int engine_step(struct engine *engine)
{
    return engine_solve(engine) < 0 ? -1 : run_guarded(engine, move);
}

/* A failure comes out in the next solve or step. */
static void engine_prepare(struct engine *engine)
{
    run_guarded(engine, prepare);
}

static bool engine_reset(struct engine *engine, const struct world *world)
{
    engine->world = world;
    engine->failed = false;
    engine->first_contact = NONE;
    engine->scenery_moved = true;
    attach_thread();
    if (!engine->stepper.world)
        open_stepper(&engine->stepper);
    start_bodies(engine);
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

static void engine_destroy(struct engine *engine)
{
    attach_thread();
    close_stepper(&engine->stepper);
    collider_free(engine->collider);
    struct arena arena = engine->arena;
    arena_free(&arena);
}

static int check_world(const struct world *world, struct report *report)
{
    FOR_EACH (m, world->models, world->model_count) {
        if (m->native)
            return report_error(report, m->place,
                                "the engine 'ode' cannot simulate '%s', which is in the format of "
                                "the engine '%s'; use that engine",
                                m->name, m->native->engine);
        if (check_mimic_joints(m, report) < 0)
            return -1;
    }
    return 0;
}

static struct engine *engine_create(const struct engine_setup *setup, struct report *report)
{
    if (check_world(setup->world, report) < 0)
        return NULL;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!dCheckConfiguration("ODE_double_precision") || pthread_once(&once, start_ode) != 0 ||
        !attach_thread()) {
        report_keep(report, NOWHERE, "ODE does not start; it must be built in double precision");
        return NULL;
    }
    struct arena arena = {0};
    struct engine *engine = ARENA_NEW(&arena, struct engine, 1);
    *engine = (struct engine){arena, setup->world, setup->exchange, .report = report};
    lay_out_bodies(engine);
    if (lay_out_constraints(engine) < 0) {
        engine_destroy(engine);
        return NULL;
    }
    engine->collider = collider_new(setup->world, report);
    return engine;
}

static bool takes_body(const struct world *world)
{
    (void)world;
    return true;
}

static const char *library_version(void)
{
    return dODE_VERSION;
}

__attribute__((visibility("default"))) const struct engine_interface yoke_engine = {
    .version = ENGINE_INTERFACE_VERSION,
    .capabilities = "contacts convex_meshes concave_meshes heightmaps joint_friction mimic servos "
                    "loops ball_joints prescribed restitution exact_restore mounting loose_links",
    .library_version = library_version,
    .create = engine_create,
    .destroy = engine_destroy,
    .reset = engine_reset,
    .read = read_states,
    .prepare = engine_prepare,
    .solve = engine_solve,
    .step = engine_step,
    .contacts = list_contacts,
    .save = save_model,
    .restore = engine_restore,
    .resume = engine_prepare,
    .place_link = place_link,
    .takes_body = takes_body,
};
