#include "kernel/sim/batch.h"

#include <string.h>

#include "kernel/devices/actuators/motors.h"
#include "kernel/formats/load.h"
#include "kernel/model/mounting.h"
#include "kernel/sim/copies.h"
#include "kernel/sim/inverse_kinematics.h"

static bool same_signals(const struct draft *a, const struct draft *b)
{
    if (!a || a->topology != b->topology)
        return false;
    for (size_t m = 0; m < a->scene.world.model_count; m++) {
        if (a->scene.objects[m].watched != b->scene.objects[m].watched)
            return false;
        if (!filters_look_alike(&a->scene.objects[m], &b->scene.objects[m]))
            return false;
        for (size_t i = 0; i < a->scene.world.models[m].axis_count; i++)
            if (a->scene.world.models[m].axes[i].max_effort !=
                    b->scene.world.models[m].axes[i].max_effort ||
                a->scene.objects[m].motors[i].mode != b->scene.objects[m].motors[i].mode)
                return false;
    }
    return true;
}

static bool same_masses(const struct world *a, const struct world *b)
{
    for (size_t m = 0; m < a->model_count; m++) {
        for (size_t i = 0; i < a->models[m].link_count; i++) {
            const struct link *one = &a->models[m].links[i], *other = &b->models[m].links[i];
            if (one->mass != other->mass ||
                !same_bits(&one->center, &other->center, sizeof one->center) ||
                !same_bits(&one->inertia, &other->inertia, sizeof one->inertia))
                return false;
        }
    }
    return true;
}

bool drafts_look_alike(const struct draft *a, const struct draft *b)
{
    return same_signals(a, b) && same_masses(&a->scene.world, &b->scene.world);
}

/* Gives the instance one of its engines if that fits the draft, or else a new one. */
static int start_engine(struct batch *batch, const struct draft *next, struct report *report)
{
    struct instance *instance = batch->instance;
    struct engine_instance *engine = instance->scene_engine;
    if (!engine_instance_reset(engine, next) &&
        !engine_instance_reset(engine = instance->engine, next)) {
        instance->fault.warnings = batch->pristine ? NULL : report->warnings;
        bool like_scene =
            instance->scene_engine && instance->scene_engine->topology == next->topology;
        engine = instance_new_engine(instance, batch->interface, next,
                                     like_scene ? instance->scene_engine : engine, report);
    }
    if (!engine)
        return -1;
    if (instance->engine != engine && instance->engine != instance->scene_engine)
        engine_instance_free(instance->engine);
    instance->engine = engine;
    return 0;
}

/* With `put_off`, the instance awaits its engine. */
static int replace_world(struct batch *batch, struct draft *next, const struct loose_link *loose,
                         bool put_off, struct report *report)
{
    draft_settle(next);
    bool new_signals = !same_signals(batch->live, next),
         shown = !drafts_look_alike(batch->live, next);
    struct arena arena = {0};
    struct signals signals = new_signals ? signals_of_scene(&next->scene, &arena) : batch->signals;
    const struct room_check *check = &batch->room_check;
    if (((batch->count > 1 || next->scene.copies) && check_fit_for_copies(next, report) < 0) ||
        (shown && check->admit && check->admit(check->context, next, &signals, report) < 0) ||
        (!put_off && start_engine(batch, next, report) < 0)) {
        arena_free(&arena);
        draft_free(next);
        return -1;
    }
    if (new_signals) {
        arena_free(&batch->signal_arena);
        batch->signal_arena = arena;
        batch->signals = signals;
    }
    draft_free(batch->live);
    batch->live = next;
    batch->live_is_pristine = false;
    batch->changes++;
    batch->admissions += shown;
    if (put_off)
        instance_await_engine(batch->instance, next, &batch->signals);
    else
        instance_start(batch->instance, next, &batch->signals, loose);
    if (batch->count > 1)
        copies_start(batch, loose);
    return 0;
}

int batch_replace_world(struct batch *batch, struct draft *next, const struct loose_link *loose,
                        struct report *report)
{
    return replace_world(batch, next, loose, false, report);
}

/* Whether an object's only values are its links' poses and twists, and nothing is joined to it. */
static bool is_lone_body(const struct scene *scene, size_t index)
{
    const struct world *world = &scene->world;
    const struct model *model = &world->models[index];
    if (model->axis_count || model->native || model->weld_count || model->site_count ||
        model->mounting.parent || scene->objects[index].watched ||
        scene->objects[index].device_count > PUSHES_DEVICE + 1)
        return false;
    for (size_t i = 0; i < model->joint_count; i++)
        if (model->joints[i].break_force > 0 || model->joints[i].break_torque > 0)
            return false;
    for (const struct model *other = world->models; other < world->models + world->model_count;
         other++)
        for (size_t i = 0; i < other->weld_count; i++)
            if (other->welds[i].other_model && !strcmp(other->welds[i].other_model, model->name))
                return false;
    return true;
}

int batch_add_or_remove(struct batch *batch, const struct instance *instance, struct draft *next,
                        struct report *report)
{
    const struct world *had = &batch->live->scene.world, *world = &next->scene.world;
    bool adds = world->model_count > had->model_count;
    size_t changed = 0; /* the index of the one that comes or goes */
    while (changed < had->model_count && changed < world->model_count &&
           !strcmp(had->models[changed].name, world->models[changed].name))
        changed++;
    if (!batch->interface->takes_body ||
        !is_lone_body(adds ? &next->scene : &batch->live->scene, changed) ||
        (adds && !batch->interface->takes_body(world)))
        return replace_world(batch, next, NULL, false, report);
    double *values = ARENA_COPY(&next->arena, instance->state->numbers, batch->signals.value_count);
    for (size_t i = 0; i < world->model_count - adds; i++) {
        const struct object_signals *old = &batch->signals.objects[i + (!adds && i >= changed)];
        next->owners[i].values = (struct numbers){values + old->first_value, old->value_count};
    }
    if (adds) {
        size_t count = world->models[changed].link_count;
        struct link_state *links = ARENA_NEW(&next->arena, struct link_state, count);
        model_link_states(&world->models[changed], links);
        next->owners[changed].values =
            (struct numbers){(const double *)links, count * sizeof *links / sizeof(double)};
    }
    return replace_world(batch, next, NULL, true, report);
}

void batch_catch_up(struct batch *batch)
{
    struct instance *instance = batch->instance;
    if (!instance->awaited || instance->faulted)
        return;
    struct report report = {0};
    instance->faulted = start_engine(batch, batch->live, &report) < 0;
    if (instance->faulted)
        report_keep(&instance->fault, NOWHERE, "%s", report.error);
    else
        instance_take_engine(instance);
}

/* Like batch_replace_world, for a copy of the pristine draft. */
static int start_afresh(struct batch *batch, struct draft *copy, struct report *report)
{
    if (batch_replace_world(batch, copy, NULL, report) < 0)
        return -1;
    batch->live_is_pristine = batch->count == 1 && !batch->instance->faulted;
    if (batch->live_is_pristine)
        instance_save(batch->instance, &batch->start);
    return 0;
}

struct draft *batch_fresh_draft(const struct batch *batch)
{
    struct draft *copy = draft_copy(batch->pristine, batch->pristine->owners);
    copy->scene.real_time_factor = batch->live->scene.real_time_factor;
    return copy;
}

int batch_reset(struct batch *batch, struct report *report)
{
    if (!batch->live_is_pristine)
        return start_afresh(batch, batch_fresh_draft(batch), report);
    /* This also clears what an engine's own plugins keep outside the saved state. */
    batch->interface->reset(batch->instance->engine->engine, &batch->live->scene.world);
    instance_load(batch->instance, &batch->start);
    batch->changes++;
    return 0;
}

/* An engine's own format is read by that engine, which the scene has only just named. */
static int read_native(struct loader *loader, const char *path, struct place wanted_at,
                       struct model *model)
{
    const struct engine_interface *engine =
        engine_load(loader->engine, wanted_at, loader->arena, loader->report);
    if (engine && !engine->read_native)
        return report_error(loader->report, wanted_at,
                            "the engine %s lacks the capability mjcf, which '%s' needs",
                            loader->engine, path);
    return engine ? engine->read_native(loader, path, wanted_at, model) : -1;
}

struct draft *batch_read_scene(struct batch *batch, const char *file,
                               const struct scene_flags *flags, struct arena *files,
                               struct report *report)
{
    struct scene scene;
    if (scene_load(&scene, file, flags, files, report) < 0)
        return NULL;
    for (size_t i = 0; i < scene.world.model_count; i++)
        if (!ik_close_loops_at_start(&scene.world, i))
            report_warning(report, scene.world.models[i].place,
                           "the loops of '%s' cannot be closed from its initial state",
                           scene.world.models[i].name);
    world_place_mounted(&scene.world);
    struct draft *draft = draft_new(&scene);
    draft->topology = ++batch->topologies;
    return draft;
}

int batch_replace_scene(struct batch *batch, struct draft *pristine, struct arena *files,
                        struct report *report)
{
    if (start_afresh(batch, draft_copy(pristine, pristine->owners), report) < 0) {
        draft_free(pristine);
        arena_free(files);
        return -1;
    }
    engine_instance_free(batch->instance->scene_engine);
    batch->instance->scene_engine = batch->instance->engine;
    draft_free(batch->pristine);
    arena_free(&batch->files);
    batch->pristine = pristine;
    batch->files = *files;
    return 0;
}

int batch_create(struct batch *batch, const char *file, const struct scene_flags *flags,
                 size_t count, struct report *report)
{
    *batch = (struct batch){count, .flags = *flags};
    batch->instance = ARENA_NEW(&batch->arena, struct instance, 1);
    batch->flags.read_native = read_native;
    struct arena files = {0};
    struct draft *pristine = batch_read_scene(batch, file, &batch->flags, &files, report);
    if (pristine)
        batch->interface =
            engine_load(pristine->scene.engine, pristine->scene.engine_place, &files, report);
    if (count == 0)
        batch->count = pristine && pristine->scene.copies ? pristine->scene.copies : 1;
    if (!pristine || !batch->interface || copies_create(batch, report) < 0) {
        draft_free(pristine);
        arena_free(&files);
    } else if (batch_replace_scene(batch, pristine, &files, report) == 0) {
        return 0;
    }
    batch_destroy(batch);
    return -1;
}

void batch_destroy(struct batch *batch)
{
    copies_destroy(batch);
    instance_free(batch->instance);
    draft_free(batch->live);
    draft_free(batch->pristine);
    arena_free(&batch->start.arena);
    arena_free(&batch->signal_arena);
    arena_free(&batch->files);
    arena_free(&batch->arena);
}
