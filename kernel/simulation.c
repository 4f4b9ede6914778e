#include "kernel/simulation.h"

#include <string.h>

#include "kernel/devices/dynamics.h"
#include "kernel/devices/motors.h"
#include "kernel/devices/noise.h"
#include "kernel/overrides.h"
#include "shm/util/number.h"
#include "shm/util/text.h"

struct instrument {
    const struct probe *probe;
    uint64_t noise_keys[MOST_QUANTITIES];
};

struct devices {
    struct motors *motors;
    struct drive *drives;
    double *controls, *efforts;
    struct dynamics *dynamics;
    struct instrument *instruments; /* one for each sensor */
};

static void read_sensor(struct simulation *simulation, size_t object, size_t index)
{
    const struct sensor *sensor = &simulation->scene->objects[object].sensors[index];
    const struct devices *devices = &simulation->devices[object];
    const struct instrument *instrument = &devices->instruments[index];
    size_t first = simulation->signals.objects[object].sensors[index];
    struct reading reading = {
        .model = &simulation->world->models[object],
        .state = &simulation->states[object],
        .efforts = devices->efforts,
        .probe = instrument->probe,
        .dynamics = devices->dynamics,
        .gravity = simulation->world->gravity,
    };
    sensor->type->read(sensor, &reading, simulation_values(simulation, first));
    for (size_t i = 0; sensor->type->quantities[i].name; i++)
        if (sensor->noise[i] > 0)
            noise_add(simulation->seed, instrument->noise_keys[i], simulation->step,
                      sensor->noise[i], simulation_values(simulation, first + i),
                      simulation->signals.signals[first + i].size);
}

static void read_devices(struct simulation *simulation)
{
    for (size_t object = 0; object < simulation->world->model_count; object++) {
        const struct devices *devices = &simulation->devices[object];
        for (size_t i = 0; i < simulation->world->models[object].axis_count; i++)
            devices->efforts[i] = simulation->faulted ? 0 : devices->drives[i].applied;
        for (size_t i = 0; i < simulation->scene->objects[object].sensor_count; i++)
            read_sensor(simulation, object, i);
    }
}

static void drive_motors(struct simulation *simulation)
{
    for (size_t i = 0; i < simulation->world->model_count; i++)
        motors_drive(simulation->devices[i].motors, simulation->devices[i].controls,
                     simulation->states[i].positions);
}

static void fault(struct simulation *simulation)
{
    simulation->faulted = true;
    text_append(simulation->fault.error, sizeof simulation->fault.error,
                " after step %llu (%s s); check its controls, gains and inertia, or use a smaller "
                "clock.step",
                (unsigned long long)simulation->step,
                NUMBER((double)simulation->step * simulation->world->step_size));
}

bool simulation_step(struct simulation *simulation)
{
    drive_motors(simulation);
    if (simulation->interface->step(simulation->engine) < 0) {
        fault(simulation);
        return false;
    }
    simulation->step++;
    simulation->interface->read(simulation->engine, simulation->states);
    read_devices(simulation);
    return true;
}

void simulation_prepare(struct simulation *simulation)
{
    simulation->interface->prepare(simulation->engine);
}

static void start_controls(struct simulation *simulation)
{
    const struct scene *scene = simulation->scene;
    for (size_t i = 0; i < scene->world.model_count; i++)
        motors_start(simulation->devices[i].motors, &simulation->world->models[i],
                     simulation->devices[i].controls);
    for (size_t c = 0; c < scene->channel_count; c++)
        for (size_t i = 0; i < scene->channels[c].control_count; i++)
            simulation_values(simulation, simulation->signals.channels[c])[i] =
                scene->channels[c].controls[i].initial;
}

/* With the engine just reset. */
static void find_first_frame(struct simulation *simulation, uint64_t seed)
{
    simulation->step = 0;
    simulation->seed = seed;
    simulation->faulted = false;
    for (size_t i = 0; i < simulation->exchange.probe_count; i++) {
        struct probe *probe = &simulation->exchange.probes[i];
        *probe = (struct probe){.model = probe->model, .link = probe->link};
    }
    start_controls(simulation);
    simulation->interface->read(simulation->engine, simulation->states);
    simulation_prepare(simulation);
    drive_motors(simulation);
    if (simulation->interface->solve(simulation->engine) < 0)
        fault(simulation);
    read_devices(simulation);
}

static struct engine *start_engine(struct simulation *simulation, const struct world *world,
                                   struct report *report)
{
    if (simulation->scene_engine && simulation->interface->reset(simulation->scene_engine, world))
        return simulation->scene_engine;
    struct engine_setup setup = {world, &simulation->exchange};
    struct report fault_so_far = simulation->fault;
    struct engine *engine = simulation->interface->create(&setup, &simulation->fault);
    if (engine)
        simulation->interface->reset(engine, world);
    else
        text_copy(report->error, sizeof report->error, simulation->fault.error);
    if (!engine)
        simulation->fault = fault_so_far;
    return engine;
}

static void end_epoch(struct simulation *simulation)
{
    if (simulation->engine != simulation->scene_engine)
        simulation->interface->destroy(simulation->engine);
    arena_free(&simulation->epoch);
}

int simulation_reset(struct simulation *simulation, uint64_t seed, const yoke_override *overrides,
                     size_t count, struct report *report)
{
    struct arena epoch = {0};
    const struct world *world =
        overrides_apply(&simulation->scene->world, overrides, count, &epoch, report);
    struct engine *engine = world ? start_engine(simulation, world, report) : NULL;
    if (!engine) {
        arena_free(&epoch);
        return -1;
    }
    end_epoch(simulation);
    simulation->epoch = epoch;
    simulation->world = world;
    simulation->engine = engine;
    find_first_frame(simulation, seed);
    return 0;
}

static struct instrument *make_instruments(struct simulation *simulation, size_t object,
                                           struct arena *arena)
{
    const struct object *devices = &simulation->scene->objects[object];
    struct instrument *instruments = ARENA_NEW(arena, struct instrument, devices->sensor_count);
    for (size_t i = 0; i < devices->sensor_count; i++) {
        const struct sensor *sensor = &devices->sensors[i];
        const struct signal *signals =
            &simulation->signals.signals[simulation->signals.objects[object].sensors[i]];
        for (size_t q = 0; sensor->type->quantities[q].name; q++)
            instruments[i].noise_keys[q] = noise_key(signals[q].path);
        if (sensor->type->probes) {
            struct probe *probe = &simulation->exchange.probes[simulation->exchange.probe_count++];
            *probe = (struct probe){.model = object, .link = sensor->link};
            instruments[i].probe = probe;
        }
    }
    return instruments;
}

static void make_devices(struct simulation *simulation, struct arena *arena)
{
    const struct scene *scene = simulation->scene;
    size_t count = scene->world.model_count, axes = 0, sensors = 0;
    for (size_t i = 0; i < count; i++) {
        axes += scene->world.models[i].axis_count;
        sensors += scene->objects[i].sensor_count;
    }
    struct drive *drives = simulation->exchange.drives = ARENA_NEW(arena, struct drive, axes);
    simulation->exchange.probes = ARENA_NEW(arena, struct probe, sensors);
    simulation->exchange.guides = ARENA_NEW(arena, struct guide, count);
    simulation->states = ARENA_NEW(arena, struct model_state, count);
    simulation->devices = ARENA_NEW(arena, struct devices, count);
    for (size_t i = 0; i < count; drives += scene->world.models[i++].axis_count) {
        const struct model *model = &scene->world.models[i];
        const struct object_signals *signals = &simulation->signals.objects[i];
        simulation->states[i] = (struct model_state){
            .positions = simulation_values(simulation, signals->positions),
            .velocities = simulation_values(simulation, signals->velocities),
            .links = (struct link_state *)simulation_values(simulation, signals->first_link),
        };
        simulation->devices[i] = (struct devices){
            .motors = motors_new(model, &scene->objects[i], scene->world.step_size, drives, arena),
            .drives = drives,
            .controls = simulation_values(simulation, signals->controls),
            .efforts = simulation_values(simulation, signals->efforts),
            .dynamics = dynamics_new(model, arena),
            .instruments = make_instruments(simulation, i, arena),
        };
    }
}

int simulation_create(struct simulation *simulation, const struct scene *scene, struct arena *arena,
                      struct report *report)
{
    *simulation = (struct simulation){
        .scene = scene,
        .interface = engine_load(scene->engine, scene->engine_place, arena, report),
    };
    if (!simulation->interface)
        return -1;
    simulation->signals = signals_of_scene(scene, arena);
    simulation->values = ARENA_NEW(arena, double, simulation->signals.value_count);
    make_devices(simulation, arena);
    if (simulation_reset(simulation, scene->seed, NULL, 0, report) < 0)
        return -1;
    simulation->scene_engine = simulation->engine;
    return 0;
}

void simulation_destroy(struct simulation *simulation)
{
    end_epoch(simulation);
    if (simulation->scene_engine)
        simulation->interface->destroy(simulation->scene_engine);
}
