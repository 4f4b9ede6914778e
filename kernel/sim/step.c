/* One step: the devices apply their forces, the engine moves, and the devices read the result. */
#include "kernel/devices/actuators/motors.h"
#include "kernel/sim/instance.h"
#include "kernel/sim/watch.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

static void filter_controls(struct instance *instance, bool advance)
{
    const struct scene *scene = instance->scene;
    for (size_t m = 0; m < scene->world.model_count; m++) {
        const struct owner *owner = &instance->owners[m];
        double *filtered = instance->objects[m].filtered;
        if (!filtered)
            continue;
        memcpy(filtered, advance ? owner->controls : owner->applied,
               owner->control_count * sizeof *filtered);
        for (size_t i = 0; i < owner->device_count; i++) {
            const struct device *filter = &scene->objects[m].devices[i];
            if (filter->type == &control_filter_device)
                filtered[filter->first_control] = control_filter_run(
                    &filter->filters->response, &owner->devices[i], filtered[filter->first_control],
                    scene->world.step_size, advance);
        }
    }
}

/* Unless it is to `advance`, this is under the controls last applied, and changes no state. */
static void apply_devices(struct instance *instance, bool advance)
{
    struct exchange *exchange = &instance->engine->exchange;
    const struct world *world = &instance->scene->world;
    exchange->load_count = 0;
    if (instance->filters_controls)
        filter_controls(instance, advance);
    for (size_t i = 0; i < instance->actor_count; i++) {
        struct bound_device *actor = &instance->actors[i];
        const struct device_type *type = actor->context.device->type;
        if (type->grows && !actor->context.state->count)
            continue;
        actor->context.advance = advance;
        actor->context.controls = advance ? actor->controls : actor->applied;
        type->apply(&actor->context);
    }
    motors_limit(instance->drive_count, exchange->drives);
    for (size_t i = 0; i < world->model_count && exchange->probe_count; i++)
        if (instance->objects[i].watch)
            watch_remember(instance->objects[i].watch, &world->models[i], &instance->motions[i]);
}

static void read_watched(struct instance *instance, size_t object)
{
    const struct signals *signals = instance->signals;
    const struct bound_object *bound = &instance->objects[object];
    const struct model *model = &instance->scene->world.models[object];
    size_t forces = signals->objects[object].forces;
    struct watched watched = {
        .index = object,
        .model = model,
        .state = &instance->motions[object],
        .probes = bound->probes,
        .drives = bound->drives,
        .exchange = &instance->engine->exchange,
        .world = &instance->scene->world,
        .shown_dofs = forces == NONE ? 0 : signals->signals[forces].size,
    };
    watch_read(bound->watch, &watched,
               (double *)(watched.state->links + model->link_count + model->site_count));
}

/* Their values follow those of the links. */
static void read_sites(const struct model *model, struct link_state *links)
{
    for (size_t i = 0; i < model->site_count; i++)
        links[model->link_count + i] =
            link_state_at(links[model->sites[i].link], model->sites[i].pose);
}

void instance_run_filters(struct instance *instance, bool advance)
{
    for (size_t i = 0; i < instance->filter_count; i++)
        sensor_filter_run(&instance->filters[i], instance->state->seed, instance->state->step,
                          advance);
}

static void read_devices(struct instance *instance, bool advance)
{
    const struct world *world = &instance->scene->world;
    for (size_t object = 0; object < world->model_count; object++) {
        const struct bound_object *bound = &instance->objects[object];
        for (size_t i = 0; i < world->models[object].axis_count; i++)
            bound->efforts[i] = bound->drives[i].applied;
        read_sites(&world->models[object], instance->motions[object].links);
        if (bound->watch)
            read_watched(instance, object);
    }
    for (size_t i = 0; i < instance->reader_count; i++) {
        struct bound_device *reader = &instance->readers[i];
        reader->context.advance = advance;
        reader->context.controls = reader->applied;
        reader->context.device->type->read(&reader->context, reader->outputs);
    }
    if (!instance->unfiltered)
        instance_run_filters(instance, advance);
}

static void fault(struct instance *instance)
{
    uint64_t step = instance->state->step;
    instance->faulted = true;
    text_append(instance->fault.error, sizeof instance->fault.error,
                " after step %llu (%s s); check its controls, gains and inertia, or use a smaller "
                "clock.step",
                (unsigned long long)step, NUMBER((double)step * instance->scene->world.step_size));
}

static bool is_overloaded(const struct joint *joint, const struct probe *child)
{
    struct vec3 anchor = quat_rotate(child->state.pose.rotation, joint->in_child.position);
    return (joint->break_force > 0 && vec3_norm(child->wrench.linear) > joint->break_force) ||
           (joint->break_torque > 0 &&
            vec3_norm(torque_about(child->wrench, anchor)) > joint->break_torque);
}

/* Only the first: the others may hold once that one has broken. */
static struct step_event find_overload(const struct instance *instance)
{
    const struct world *world = &instance->scene->world;
    for (size_t object = 0; instance->breakable && object < world->model_count; object++) {
        const struct bound_object *bound = &instance->objects[object];
        const struct model *model = &world->models[object];
        for (size_t i = 0; bound->breakable && i < model->joint_count; i++)
            if (is_overloaded(&model->joints[i], &bound->probes[model->joints[i].child]))
                return (struct step_event){EVENT_JOINT_OVERLOADED, object, i};
    }
    return (struct step_event){.kind = EVENT_NONE};
}

struct step_event instance_step(struct instance *instance)
{
    const struct engine_instance *engine = instance->engine;
    apply_devices(instance, true);
    if (engine->interface->step(engine->engine) < 0) {
        fault(instance);
        return (struct step_event){.kind = EVENT_FAULT};
    }
    instance->state->step++;
    const struct owner *end = instance->owners + owner_count(instance->scene);
    for (const struct owner *owner = instance->owners; owner < end; owner++)
        for (size_t i = 0; i < owner->control_count; i++)
            owner->applied[i] = owner->controls[i];
    engine->interface->read(engine->engine, instance->motions);
    read_devices(instance, true);
    instance->prepared = false;
    return find_overload(instance);
}

void instance_prepare(struct instance *instance)
{
    if (!instance->prepared)
        instance->engine->interface->prepare(instance->engine->engine);
    instance->prepared = true;
}

/* What a failed solve leaves must not reach a frame. */
static void clear_answers(struct instance *instance)
{
    const struct exchange *exchange = &instance->engine->exchange;
    for (struct probe *p = exchange->probes; p < exchange->probes + exchange->probe_count; p++)
        *p = (struct probe){p->model, p->link, .state = instance->motions[p->model].links[p->link],
                            .shapes = p->shapes};
    for (size_t i = 0; i < instance->drive_count; i++)
        exchange->drives[i].applied = 0;
}

void instance_evaluate(struct instance *instance)
{
    const struct engine_instance *engine = instance->engine;
    instance->faulted = instance->prepared = false;
    engine->interface->read(engine->engine, instance->motions);
    instance_prepare(instance);
    apply_devices(instance, false);
    if (engine->interface->solve(engine->engine) < 0) {
        fault(instance);
        clear_answers(instance);
    }
    read_devices(instance, false);
}

bool instance_try(struct instance *instance, const struct load *load, struct probe *probe)
{
    struct exchange *exchange = &instance->engine->exchange;
    apply_devices(instance, false);
    if (load) {
        exchange_add_load(exchange, *load);
        exchange->probes[exchange->probe_count++] =
            (struct probe){.model = load->model, .link = load->link};
    }
    bool held = instance->engine->interface->solve(instance->engine->engine) == 0;
    if (load)
        *probe = exchange->probes[--exchange->probe_count];
    return held;
}
