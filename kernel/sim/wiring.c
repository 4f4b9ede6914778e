/* Connects a scene's devices to the values of its signals and to the engine's probes. */
#include "kernel/devices/dynamics.h"
#include "kernel/devices/noise.h"
#include "kernel/devices/watch.h"
#include "kernel/sim/simulation.h"

static const struct probe *add_probe(struct wiring *wiring, size_t model, size_t link)
{
    wiring->probes[wiring->probe_count] = (struct probe){.model = model, .link = link};
    return &wiring->probes[wiring->probe_count++];
}

static struct instrument *make_instruments(struct wiring *wiring, size_t index,
                                           const struct object *object)
{
    struct instrument *instruments =
        ARENA_NEW(&wiring->arena, struct instrument, object->sensor_count);
    for (size_t i = 0; i < object->sensor_count; i++) {
        const struct sensor *sensor = &object->sensors[i];
        const struct signal *signals =
            &wiring->signals.signals[wiring->signals.objects[index].sensors[i]];
        for (size_t q = 0; sensor->type->quantities[q].name; q++)
            instruments[i].noise_keys[q] = noise_key(signals[q].path);
        if (sensor->type->probes)
            instruments[i].probe = add_probe(wiring, index, sensor->link);
    }
    return instruments;
}

static void wire_object(struct wiring *wiring, size_t index, const struct model *model,
                        const struct object *object)
{
    const struct object_signals *signals = &wiring->signals.objects[index];
    struct devices *devices = &wiring->devices[index];
    wiring->states[index] = (struct model_state){
        .positions = wiring->values + signals->positions,
        .velocities = wiring->values + signals->velocities,
        .links = (struct link_state *)(wiring->values + signals->links),
    };
    devices->dynamics = object->sensor_count ? dynamics_new(model, &wiring->arena) : NULL;
    if (devices->dynamics)
        dynamics_hide_axes(devices->dynamics, model);
    devices->instruments = make_instruments(wiring, index, object);
    devices->watch = object->watched ? watch_new(model, &wiring->arena) : NULL;
    if (model->native)
        devices->actuators = ARENA_NEW(&wiring->arena, double, model->native->actuator_count);
    for (size_t i = 0; i < model->joint_count; i++)
        devices->breakable |= model->joints[i].break_force > 0 || model->joints[i].break_torque > 0;
    devices->probes = &wiring->probes[wiring->probe_count];
    for (size_t i = 0; (object->watched || devices->breakable) && i < model->link_count; i++)
        add_probe(wiring, index, i);
}

struct wiring *wiring_new(const struct scene *scene)
{
    struct arena first = {0};
    struct wiring *wiring = ARENA_NEW(&first, struct wiring, 1);
    struct arena *arena = &wiring->arena;
    *arena = first;
    size_t count = scene->world.model_count, links = 0, sensors = 0, axes = 0;
    wiring->signals = signals_of_scene(scene, arena);
    wiring->values = ARENA_NEW(arena, double, wiring->signals.value_count);
    wiring->states = ARENA_NEW(arena, struct model_state, count);
    wiring->devices = ARENA_NEW(arena, struct devices, count);
    for (size_t i = 0; i < count; i++) {
        wiring->devices[i].first_drive = axes;
        axes += scene->world.models[i].axis_count;
        links += scene->world.models[i].link_count;
        sensors += scene->objects[i].sensor_count;
    }
    wiring->probes = ARENA_NEW(arena, struct probe, links + sensors + 1);
    wiring->loads = ARENA_NEW(arena, struct load, links);
    for (size_t i = 0; i < count; i++)
        wire_object(wiring, i, &scene->world.models[i], &scene->objects[i]);
    return wiring;
}

void wiring_free(struct wiring *wiring)
{
    if (wiring)
        arena_free(&(struct arena){wiring->arena.newest});
}
