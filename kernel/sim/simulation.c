/* One step: controls into the engine, and its state out into the values. */
#include "kernel/sim/simulation.h"

#include <string.h>

#include "kernel/commands/request.h"
#include "kernel/devices/noise.h"
#include "kernel/devices/watch.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

static void add_noise(const struct simulation *simulation, const struct quantity *quantity,
                      size_t signal, uint64_t key, double deviation)
{
    const struct situation *now = simulation->now;
    double *values = simulation_values(simulation, signal);
    if (quantity->elements != ELEMENTS_FIX) {
        noise_add(now->scene.seed, key, now->step, deviation, values,
                  simulation->wiring->signals.signals[signal].size);
        return;
    }
    double metres[3] = {0};
    noise_add(now->scene.seed, key, now->step, deviation, metres, 3);
    struct geodetic fix =
        geodetic_of((struct geodetic){values[0], values[1], values[2]}, vec3_load(metres));
    vec3_store(values, (struct vec3){fix.latitude, fix.longitude, fix.altitude});
}

static void read_sensor(struct simulation *simulation, size_t object, size_t index)
{
    const struct scene *scene = &simulation->now->scene;
    const struct wiring *wiring = simulation->wiring;
    const struct sensor *sensor = &scene->objects[object].sensors[index];
    const struct instrument *instrument = &wiring->devices[object].instruments[index];
    size_t first = wiring->signals.objects[object].sensors[index];
    struct reading reading = {
        .model = &scene->world.models[object],
        .state = &wiring->states[object],
        .efforts = wiring->values + wiring->signals.objects[object].efforts,
        .probe = instrument->probe,
        .dynamics = wiring->devices[object].dynamics,
        .gravity = scene->world.gravity,
        .controls = simulation->now->owners[object].applied,
        .origin = &scene->origin,
    };
    sensor->type->read(sensor, &reading, simulation_values(simulation, first));
    for (size_t i = 0; sensor->type->quantities[i].name; i++)
        if (sensor->noise[i] > 0)
            add_noise(simulation, &sensor->type->quantities[i], first + i,
                      instrument->noise_keys[i], sensor->noise[i]);
}

static void read_watched(struct simulation *simulation, size_t object)
{
    const struct wiring *wiring = simulation->wiring;
    const struct object_signals *signals = &wiring->signals.objects[object];
    const struct devices *devices = &wiring->devices[object];
    const struct model *model = &simulation->now->scene.world.models[object];
    struct watched watched = {
        .index = object,
        .model = model,
        .state = &wiring->states[object],
        .probes = devices->probes,
        .drives = simulation->rig->exchange.drives + devices->first_drive,
        .exchange = &simulation->rig->exchange,
        .world = &simulation->now->scene.world,
        .shown_freedoms =
            signals->forces == NONE ? 0 : wiring->signals.signals[signals->forces].size,
    };
    watch_read(devices->watch, &watched,
               (double *)(wiring->states[object].links + model->link_count));
}

static void read_devices(struct simulation *simulation)
{
    const struct scene *scene = &simulation->now->scene;
    const struct wiring *wiring = simulation->wiring;
    for (size_t object = 0; object < scene->world.model_count; object++) {
        const struct drive *drives =
            simulation->rig->exchange.drives + wiring->devices[object].first_drive;
        double *efforts = wiring->values + wiring->signals.objects[object].efforts;
        for (size_t i = 0; i < scene->world.models[object].axis_count; i++)
            efforts[i] = drives[i].applied;
        for (size_t i = 0; i < scene->objects[object].sensor_count; i++)
            read_sensor(simulation, object, i);
        if (wiring->devices[object].watch)
            read_watched(simulation, object);
    }
}

static void feed_actuators(const struct stepping *stepping, double *actuators)
{
    const struct native *native = stepping->model->native;
    for (size_t i = 0; i < native->actuator_count; i++)
        actuators[i] = native->actuators[i].initial;
    for (size_t i = 0; i < stepping->object->control_count; i++)
        if (stepping->object->controls[i].mode == YOKE_ACTUATOR)
            actuators[stepping->object->controls[i].axis] = stepping->controls[i];
    stepping->exchange->guides[stepping->index].actuators = actuators;
}

static void drive_object(struct simulation *simulation, size_t index, bool advance)
{
    struct situation *now = simulation->now;
    struct owner *owner = &now->owners[index];
    const struct devices *devices = &simulation->wiring->devices[index];
    const struct model *model = &now->scene.world.models[index];
    struct stepping stepping = {
        .index = index,
        .model = model,
        .object = &now->scene.objects[index],
        .state = &simulation->wiring->states[index],
        .controls = advance ? owner->controls : owner->applied,
        .drives = simulation->rig->exchange.drives + devices->first_drive,
        .exchange = &simulation->rig->exchange,
        .step_size = now->scene.world.step_size,
        .advance = advance,
    };
    motors_drive(model, stepping.object, owner->motors, stepping.controls,
                 stepping.state->positions, stepping.drives);
    if (owner->push_count)
        owner->push_count = pushes_apply(&stepping, owner->pushes, owner->push_count);
    if (model->rotor_count)
        rotors_apply(&stepping, owner->motors);
    if (model->base == BASE_PRESCRIBED)
        course_steer(&stepping, &owner->course);
    if (model->native)
        feed_actuators(&stepping, devices->actuators);
    if (devices->watch)
        watch_remember(devices->watch, model, stepping.state);
    motors_limit(model->axis_count, stepping.drives);
}

static void drive(struct simulation *simulation, bool advance)
{
    simulation->rig->exchange.load_count = 0;
    for (size_t i = 0; i < simulation->now->scene.world.model_count; i++)
        drive_object(simulation, i, advance);
}

static void fault(struct simulation *simulation)
{
    const struct situation *now = simulation->now;
    simulation->faulted = true;
    text_append(simulation->fault.error, sizeof simulation->fault.error,
                " after step %llu (%s s); check its controls, gains and inertia, or use a smaller "
                "clock.step",
                (unsigned long long)now->step,
                NUMBER((double)now->step * now->scene.world.step_size));
}

static bool is_overloaded(const struct joint *joint, const struct probe *child)
{
    struct vec3 anchor = quat_rotate(child->state.pose.rotation, joint->in_child.position);
    return (joint->break_force > 0 && vec3_norm(child->wrench.linear) > joint->break_force) ||
           (joint->break_torque > 0 &&
            vec3_norm(torque_about(child->wrench, anchor)) > joint->break_torque);
}

/* One a step: the others may hold once it has gone. */
static void break_if_overloaded(struct simulation *simulation)
{
    const struct world *world = &simulation->now->scene.world;
    for (size_t object = 0; object < world->model_count; object++) {
        const struct devices *devices = &simulation->wiring->devices[object];
        const struct model *model = &world->models[object];
        for (size_t i = 0; devices->breakable && i < model->joint_count; i++) {
            if (is_overloaded(&model->joints[i], &devices->probes[model->joints[i].child])) {
                simulation->faulted |=
                    physics_break_joint(simulation, object, i, &simulation->fault) < 0;
                return;
            }
        }
    }
}

bool simulation_step(struct simulation *simulation)
{
    struct situation *now = simulation->now;
    drive(simulation, true);
    if (simulation->interface->step(simulation->rig->engine) < 0) {
        fault(simulation);
        return false;
    }
    now->step++;
    for (struct owner *owner = now->owners; owner < now->owners + owner_count(now); owner++)
        for (size_t i = 0; i < owner->control_count; i++)
            owner->applied[i] = owner->controls[i];
    simulation->interface->read(simulation->rig->engine, simulation->wiring->states);
    read_devices(simulation);
    simulation->prepared = false;
    if (simulation->wiring->probe_count)
        break_if_overloaded(simulation);
    return !simulation->faulted;
}

void simulation_prepare(struct simulation *simulation)
{
    if (!simulation->prepared)
        simulation->interface->prepare(simulation->rig->engine);
    simulation->prepared = true;
}

/* What a failed solve leaves must not reach a frame. */
static void clear_answers(struct simulation *simulation)
{
    const struct exchange *exchange = &simulation->rig->exchange;
    const struct world *world = &simulation->now->scene.world;
    for (struct probe *probe = exchange->probes; probe < exchange->probes + exchange->probe_count;
         probe++)
        *probe =
            (struct probe){probe->model, probe->link,
                           .state = simulation->wiring->states[probe->model].links[probe->link]};
    struct drive *drive = exchange->drives;
    for (size_t object = 0; object < world->model_count; object++)
        for (size_t i = 0; i < world->models[object].axis_count; i++)
            (drive++)->applied = 0;
}

void simulation_evaluate(struct simulation *simulation)
{
    simulation->faulted = simulation->prepared = false;
    simulation->interface->read(simulation->rig->engine, simulation->wiring->states);
    simulation_prepare(simulation);
    drive(simulation, false);
    if (simulation->interface->solve(simulation->rig->engine) < 0) {
        fault(simulation);
        clear_answers(simulation);
    }
    read_devices(simulation);
}

bool simulation_try(struct simulation *simulation, const struct load *load, struct probe *probe)
{
    struct exchange *exchange = &simulation->rig->exchange;
    drive(simulation, false);
    if (load) {
        load_add(exchange, load->model, load->link, load->wrench);
        exchange->probes[exchange->probe_count++] =
            (struct probe){.model = load->model, .link = load->link};
    }
    bool held = simulation->interface->solve(simulation->rig->engine) == 0;
    if (load)
        *probe = exchange->probes[--exchange->probe_count];
    return held;
}
