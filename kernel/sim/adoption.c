/* Replaces the live situation by another, keeping the engine and the wiring wherever they still
 * fit. */
#include <string.h>

#include "kernel/formats/load.h"
#include "kernel/sim/placement.h"
#include "kernel/sim/simulation.h"
#include "shm/base/text.h"

static bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

/* ---- Rigs */

static void rig_free(const struct simulation *simulation, struct rig *rig)
{
    if (!rig)
        return;
    if (rig->engine)
        simulation->interface->destroy(rig->engine);
    arena_free(&(struct arena){rig->arena.newest});
}

static struct drive drive_of(const struct situation *situation, size_t object, size_t axis)
{
    return motor_drive_constants(&situation->scene.objects[object].motors[axis],
                                 &situation->owners[object].motors[axis]);
}

/* An engine's reset takes other masses and states, but no other joints. */
static bool rig_fits(const struct rig *rig, const struct situation *situation)
{
    if (!rig || rig->shape != situation->shape)
        return false;
    const struct drive *drive = rig->exchange.drives;
    for (size_t m = 0; m < rig->world.model_count; m++) {
        for (size_t i = 0; i < rig->world.models[m].axis_count; i++, drive++) {
            const struct axis *had = &rig->world.models[m].axes[i];
            const struct axis *wanted = &situation->scene.world.models[m].axes[i];
            struct drive constants = drive_of(situation, m, i);
            if (had->damping != wanted->damping || had->friction != wanted->friction ||
                drive->damping != constants.damping || drive->limit != constants.limit)
                return false;
        }
    }
    return true;
}

/* Created and reset; NULL with an error. */
static struct rig *rig_new(struct simulation *simulation, const struct situation *situation,
                           struct report *report)
{
    struct arena first = {0};
    struct rig *rig = ARENA_NEW(&first, struct rig, 1);
    *rig = (struct rig){.arena = first, .shape = situation->shape, .world = situation->scene.world};
    size_t drive_count = 0;
    rig->exchange.drives = ARENA_NEW(&rig->arena, struct drive, 0); /* never NULL, to add to */
    rig->world.models = ARENA_NEW(&rig->arena, struct model, rig->world.model_count);
    for (size_t m = 0; m < rig->world.model_count; m++) {
        rig->world.models[m] = model_copy(&situation->scene.world.models[m], &rig->arena);
        for (size_t i = 0; i < rig->world.models[m].axis_count; i++)
            *ARENA_APPEND(&rig->arena, rig->exchange.drives, drive_count) =
                drive_of(situation, m, i);
    }
    rig->exchange.guides = ARENA_NEW(&rig->arena, struct guide, rig->world.model_count);
    struct report fault_so_far = simulation->fault;
    simulation->fault.warnings = simulation->pristine ? NULL : report->warnings;
    rig->engine = simulation->interface->create(&(struct engine_setup){&rig->world, &rig->exchange},
                                                &simulation->fault);
    if (rig->engine) {
        simulation->interface->reset(rig->engine, &rig->world);
        return rig;
    }
    struct report refusal = simulation->fault;
    simulation->fault = fault_so_far;
    text_copy(report->error, sizeof report->error, refusal.error);
    rig_free(simulation, rig);
    return NULL;
}

static struct rig *start_rig(struct simulation *simulation, const struct situation *next,
                             struct report *report)
{
    struct rig *candidates[] = {simulation->pristine_rig, simulation->rig};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (rig_fits(candidates[i], next) &&
            simulation->interface->reset(candidates[i]->engine, &next->scene.world))
            return candidates[i];
    return rig_new(simulation, next, report);
}

/* ---- What has changed */

static bool same_signals(const struct situation *a, const struct situation *b)
{
    if (!a || a->shape != b->shape)
        return false;
    for (size_t m = 0; m < a->scene.world.model_count; m++) {
        if (a->scene.objects[m].watched != b->scene.objects[m].watched)
            return false;
        for (size_t i = 0; i < a->scene.world.models[m].axis_count; i++)
            if (a->scene.world.models[m].axes[i].max_effort !=
                b->scene.world.models[m].axes[i].max_effort)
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

bool situations_look_alike(const struct situation *a, const struct situation *b)
{
    return same_signals(a, b) && same_masses(&a->scene.world, &b->scene.world);
}

/* ---- Going on */

/* From here on an owner's `applied` is its control signal. */
static void connect(struct simulation *simulation)
{
    struct situation *now = simulation->now;
    struct wiring *wiring = simulation->wiring;
    struct exchange *exchange = &simulation->rig->exchange;
    size_t objects = now->scene.world.model_count;
    exchange->loads = wiring->loads;
    exchange->probes = wiring->probes;
    exchange->probe_count = wiring->probe_count;
    for (size_t i = 0; i < owner_count(now); i++) {
        struct owner *owner = &now->owners[i];
        size_t signal = i < objects ? wiring->signals.objects[i].controls
                                    : wiring->signals.channels[i - objects];
        if (signal != NONE)
            owner->applied = memcpy(simulation_values(simulation, signal), owner->applied,
                                    owner->control_count * sizeof(double));
    }
}

static void resume(struct simulation *simulation, const struct loose_link *loose)
{
    const struct situation *now = simulation->now;
    struct engine *engine = simulation->rig->engine;
    for (size_t i = 0; i < now->scene.world.model_count; i++)
        if (now->owners[i].engine_state.count)
            simulation->interface->restore(engine, i, now->owners[i].engine_state.values,
                                           now->owners[i].engine_state.count);
    if (loose)
        simulation->interface->place_link(engine, loose->model, loose->link, loose->state);
    simulation_evaluate(simulation);
    for (size_t i = 0; i < now->scene.world.model_count; i++) {
        const struct object_signals *signals = &simulation->wiring->signals.objects[i];
        struct numbers kept = now->owners[i].values;
        if (kept.count && !simulation->faulted)
            memcpy(simulation->wiring->values + signals->first_value, kept.values,
                   (kept.count < signals->value_count ? kept.count : signals->value_count) *
                       sizeof(double));
    }
}

int simulation_adopt(struct simulation *simulation, struct situation *next,
                     const struct loose_link *loose, struct report *report)
{
    world_match_twins(&next->scene.world);
    bool rewired = !same_signals(simulation->now, next);
    bool shown = !situations_look_alike(simulation->now, next);
    struct wiring *wiring = rewired ? wiring_new(&next->scene) : simulation->wiring;
    const struct host *host = &simulation->host;
    bool admitted =
        !shown || !host->admit || host->admit(host->context, next, &wiring->signals, report) == 0;
    struct rig *rig = admitted ? start_rig(simulation, next, report) : NULL;
    if (!rig) {
        wiring_free(rewired ? wiring : NULL);
        situation_free(next, simulation->now);
        return -1;
    }
    if (simulation->rig != rig && simulation->rig != simulation->pristine_rig)
        rig_free(simulation, simulation->rig);
    wiring_free(rewired ? simulation->wiring : NULL);
    situation_free(simulation->now, next);
    simulation->now = next;
    simulation->wiring = wiring;
    simulation->rig = rig;
    simulation->changes++;
    simulation->admissions += shown;
    connect(simulation);
    resume(simulation, loose);
    return 0;
}

struct situation *simulation_present(const struct simulation *simulation)
{
    struct situation *copy = situation_copy(simulation->now);
    struct engine *engine = simulation->rig->engine;
    for (size_t m = 0; m < copy->scene.world.model_count; m++) {
        struct model *model = &copy->scene.world.models[m];
        const struct model_state *state = &simulation->wiring->states[m];
        if (model->base != BASE_FIXED) {
            model->pose = state->links[model->order[0]].pose;
            model->twist = state->links[model->order[0]].twist;
        }
        for (size_t i = 0; i < model->axis_count; i++) {
            model->axes[i].position = state->positions[i];
            model->axes[i].velocity = state->velocities[i];
        }
        size_t count = simulation->interface->save(engine, m, NULL);
        double *saved = ARENA_NEW(&copy->arena, double, count);
        simulation->interface->save(engine, m, saved);
        copy->owners[m].engine_state = (struct numbers){saved, count};
    }
    return copy;
}

/* ---- Scenes */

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

struct situation *simulation_read_scene(struct simulation *simulation, const char *file,
                                        const struct scene_flags *flags, struct arena *files,
                                        struct report *report)
{
    struct scene scene;
    if (scene_load(&scene, file, flags, files, report) < 0)
        return NULL;
    for (size_t i = 0; i < scene.world.model_count; i++)
        if (!solver_close_loops_at_start(&scene.world, i))
            report_warning(report, scene.world.models[i].place,
                           "the loops of '%s' cannot be closed from its initial state",
                           scene.world.models[i].name);
    struct situation *situation = situation_new(&scene);
    situation->shape = ++simulation->shapes;
    return situation;
}

int simulation_adopt_scene(struct simulation *simulation, struct situation *pristine,
                           struct arena *files, struct report *report)
{
    if (simulation_adopt(simulation, situation_copy(pristine), NULL, report) < 0) {
        situation_free(pristine, NULL);
        arena_free(files);
        return -1;
    }
    rig_free(simulation, simulation->pristine_rig);
    situation_free(simulation->pristine, NULL);
    arena_free(&simulation->files);
    simulation->pristine_rig = simulation->rig;
    simulation->pristine = pristine;
    simulation->files = *files;
    return 0;
}

int simulation_create(struct simulation *simulation, const char *file,
                      const struct scene_flags *flags, struct report *report)
{
    *simulation = (struct simulation){.flags = *flags};
    simulation->flags.read_native = read_native;
    struct arena files = {0};
    struct situation *pristine =
        simulation_read_scene(simulation, file, &simulation->flags, &files, report);
    if (pristine)
        simulation->interface =
            engine_load(pristine->scene.engine, pristine->scene.engine_place, &files, report);
    if (simulation->interface)
        return simulation_adopt_scene(simulation, pristine, &files, report);
    situation_free(pristine, NULL);
    arena_free(&files);
    return -1;
}

void simulation_destroy(struct simulation *simulation)
{
    if (simulation->rig != simulation->pristine_rig)
        rig_free(simulation, simulation->rig);
    rig_free(simulation, simulation->pristine_rig);
    wiring_free(simulation->wiring);
    situation_free(simulation->now, NULL);
    situation_free(simulation->pristine, NULL);
    arena_free(&simulation->files);
}
