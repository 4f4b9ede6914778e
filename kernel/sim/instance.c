/* Lays out an instance's state, and connects its devices to that and to the engine. */
#include "kernel/sim/instance.h"

#include <string.h>

#include "kernel/sim/watch.h"
#include "shm/base/text.h"

static size_t count_numbers(const struct draft *draft, const struct signals *signals)
{
    size_t count = signals->value_count;
    for (size_t i = 0; i < owner_count(&draft->scene); i++) {
        const struct owner *owner = &draft->owners[i];
        count += owner->control_count;
        for (size_t k = 0; k < owner->device_count; k++)
            count += draft->scene.objects[i].devices[k].type->grows ? 0 : owner->devices[k].count;
    }
    return count;
}

/* Copies numbers to `*next` in the state, and returns where they are. */
static double *place(double **next, const double *numbers, size_t count)
{
    double *at = *next;
    if (count)
        memcpy(at, numbers, count * sizeof *numbers);
    *next += count;
    return at;
}

/* The controls that were last applied are a signal, so they lie among the values. */
static void lay_out_state(struct instance *instance, const struct draft *draft)
{
    const struct signals *signals = instance->signals;
    struct arena *arena = &instance->arena;
    size_t objects = draft->scene.world.model_count, owners = owner_count(&draft->scene);
    instance->state_bytes = sizeof(struct state) + count_numbers(draft, signals) * sizeof(double);
    instance->state = arena_alloc(arena, instance->state_bytes, 1);
    instance->state->step = draft->step;
    instance->state->seed = draft->scene.seed;
    instance->owners = ARENA_COPY(arena, draft->owners, owners);
    double *next = instance->state->numbers + signals->value_count;
    for (size_t i = 0; i < owners; i++) {
        struct owner *owner = &instance->owners[i];
        size_t signal = i < objects ? signals->objects[i].controls : signals->channels[i - objects];
        double *shown = signal == NONE ? next : instance_values(instance, signal);
        owner->applied = place(&shown, owner->applied, owner->control_count);
        owner->controls = place(&next, owner->controls, owner->control_count);
        owner->devices = ARENA_COPY(arena, owner->devices, owner->device_count);
        for (size_t k = 0; k < owner->device_count; k++) {
            struct device_state *state = &owner->devices[k];
            state->room = state->count;
            state->numbers = draft->scene.objects[i].devices[k].type->grows
                                 ? ARENA_COPY(arena, state->numbers, state->count)
                                 : place(&next, state->numbers, state->count);
        }
    }
}

static struct probe *add_probe(struct instance *instance, size_t model, size_t link)
{
    struct exchange *exchange = &instance->engine->exchange;
    exchange->probes[exchange->probe_count] = (struct probe){.model = model, .link = link};
    return &exchange->probes[exchange->probe_count++];
}

static void add_filter(struct instance *instance, size_t object, const struct device *device,
                       size_t first_signal)
{
    struct sensor_filter filter = {device, instance_values(instance, first_signal),
                                   .step_size = instance->scene->world.step_size,
                                   .origin = instance->scene->origin};
    if (device->filter_device)
        filter.state = instance->owners[object].devices[device->filter_device];
    for (size_t i = 0; device->outputs[i].name; i++) {
        const struct signal *signal = &instance->signals->signals[first_signal + i];
        filter.streams[i] = noise_stream(signal->path);
        filter.width += filter.sizes[i] = signal->size;
    }
    *ARENA_APPEND(&instance->arena, instance->filters, instance->filter_count) = filter;
}

static void bind_device(struct instance *instance, size_t object, size_t index)
{
    struct bound_device bound = {
        .context = device_context_of(instance->scene, instance->owners, object, index)};
    struct device_context *context = &bound.context;
    const struct device *device = context->device;
    const struct device_type *type = device->type;
    context->step_size = instance->scene->world.step_size;
    context->environment = &instance->environment;
    context->motion = &instance->motions[object];
    context->turbulence = &instance->owners[object].devices[context->object->turbulence_device];
    context->model_index = object;
    context->drives = instance->objects[object].drives;
    context->exchange = &instance->engine->exchange;
    if (type->needs_probe) {
        struct probe *probe = add_probe(instance, object, device->link);
        probe->shapes = device->probed_shapes;
        context->probe = probe;
    }
    if (device->probes_parent)
        add_probe(instance, object, model_parent(context->model, device->link));
    if (type->prepare_world)
        type->prepare_world(&instance->scene->world);
    if (type->make_workspace)
        context->workspace = type->make_workspace(context->model, &instance->arena);
    bound.controls = context->controls;
    bound.applied = instance->owners[object].applied + device->first_control;
    if (instance->objects[object].filtered)
        bound.controls = bound.applied = instance->objects[object].filtered + device->first_control;
    if (device->outputs[0].name) {
        size_t first_signal = instance->signals->objects[object].devices[index];
        bound.outputs = instance_values(instance, first_signal);
        if (device->filters && !type->rendered)
            add_filter(instance, object, device, first_signal);
    }
    if (type->apply && (index != MOTORS_DEVICE || context->model->axis_count))
        *ARENA_APPEND(&instance->arena, instance->actors, instance->actor_count) = bound;
    if (type->read)
        *ARENA_APPEND(&instance->arena, instance->readers, instance->reader_count) = bound;
}

static void bind_object(struct instance *instance, size_t index)
{
    const struct model *model = &instance->scene->world.models[index];
    const struct object *object = &instance->scene->objects[index];
    const struct object_signals *signals = &instance->signals->objects[index];
    struct exchange *exchange = &instance->engine->exchange;
    struct bound_object *bound = &instance->objects[index];
    double *values = instance->state->numbers;
    instance->motions[index] =
        (struct model_state){values + signals->positions, values + signals->velocities,
                             (struct link_state *)(values + signals->links)};
    bound->drives = exchange->drives + instance->drive_count;
    instance->drive_count += model->axis_count;
    bound->efforts = values + signals->efforts;
    for (size_t i = 0; i < object->device_count && !bound->filtered; i++)
        if (object->devices[i].type == &control_filter_device)
            bound->filtered = ARENA_NEW(&instance->arena, double, object->control_count);
    instance->filters_controls |= bound->filtered != NULL;
    for (size_t i = 0; i < object->device_count; i++)
        bind_device(instance, index, i);
    bound->watch = object->watched ? watch_new(model, &instance->arena) : NULL;
    for (size_t i = 0; i < model->joint_count; i++)
        bound->breakable |= model->joints[i].break_force > 0 || model->joints[i].break_torque > 0;
    instance->breakable |= bound->breakable;
    bool probed = bound->breakable;
    for (size_t i = index; i != NONE; i = world_parent_of(&instance->scene->world, i))
        probed |= instance->scene->objects[i].watched;
    bound->probes = &exchange->probes[exchange->probe_count];
    for (size_t i = 0; probed && i < model->link_count; i++)
        add_probe(instance, index, i);
}

/* An object's links count in its own watch, and in that of each object that bears it. */
static void join_watches(struct instance *instance, size_t index)
{
    const struct world *world = &instance->scene->world;
    for (size_t i = index; i != NONE; i = world_parent_of(world, i))
        if (instance->objects[i].watch)
            watch_include(instance->objects[i].watch, world, index,
                          world_carrying_link(world, index, i), instance->objects[index].probes,
                          &instance->arena);
}

static void bind_objects(struct instance *instance)
{
    const struct scene *scene = instance->scene;
    struct exchange *exchange = &instance->engine->exchange;
    struct arena *arena = &instance->arena;
    size_t count = scene->world.model_count, links = 0, devices = 0;
    for (size_t i = 0; i < count; i++) {
        links += scene->world.models[i].link_count;
        devices += scene->objects[i].device_count;
    }
    exchange->probe_count = 0;
    exchange->probes =
        ARENA_NEW(arena, struct probe, links + 2 * devices + 1); /* one for instance_try */
    exchange->loads = ARENA_NEW(arena, struct load, links);
    instance->motions = ARENA_NEW(arena, struct model_state, count);
    instance->environment = (struct environment){
        scene->world.gravity,   scene->origin,         &scene->world,
        instance->motions,      &scene->air,           world_to_enu(scene->origin),
        &instance->state->step, &instance->state->seed};
    instance->objects = ARENA_NEW(arena, struct bound_object, count);
    instance->drive_count = instance->actor_count = instance->reader_count =
        instance->filter_count = 0;
    instance->breakable = instance->filters_controls = false;
    instance->may_have_tracks = true;
    for (size_t i = 0; i < count; i++)
        bind_object(instance, i);
    for (size_t i = 0; i < count; i++)
        join_watches(instance, i);
}

static void start_state(struct instance *instance, const struct draft *draft,
                        const struct signals *signals)
{
    arena_free(&instance->arena);
    instance->draft = draft;
    instance->scene = &draft->scene;
    instance->signals = signals;
    lay_out_state(instance, draft);
}

static void start_engine(struct instance *instance, const struct draft *draft,
                         const struct loose_link *loose)
{
    const struct engine_interface *interface = instance->engine->interface;
    struct engine *engine = instance->engine->engine;
    instance->awaited = NULL;
    bind_objects(instance);
    for (size_t i = 0; i < draft->scene.world.model_count; i++) {
        struct numbers saved = draft->owners[i].engine_state;
        if (saved.count)
            interface->restore(engine, i, saved.values, saved.count);
    }
    if (loose)
        interface->place_link(engine, loose->model, loose->link, loose->state);
    instance_evaluate(instance);
}

static void take_values(struct instance *instance, const struct draft *draft)
{
    for (size_t i = 0; i < draft->scene.world.model_count; i++) {
        const struct object_signals *signals = &instance->signals->objects[i];
        struct numbers kept = draft->owners[i].values;
        double *to = instance->state->numbers + signals->first_value;
        place(&to, kept.values,
              kept.count < signals->value_count ? kept.count : signals->value_count);
    }
}

void instance_start(struct instance *instance, const struct draft *draft,
                    const struct signals *signals, const struct loose_link *loose)
{
    start_state(instance, draft, signals);
    start_engine(instance, draft, loose);
    if (!instance->faulted)
        take_values(instance, draft);
}

void instance_await_engine(struct instance *instance, const struct draft *draft,
                           const struct signals *signals)
{
    start_state(instance, draft, signals);
    take_values(instance, draft);
    instance->awaited = draft;
}

void instance_take_engine(struct instance *instance)
{
    struct arena scratch = {0};
    const struct state *before = arena_copy(&scratch, instance->state, instance->state_bytes, 1);
    start_engine(instance, instance->awaited, NULL);
    memcpy(instance->state, before, instance->state_bytes);
    arena_free(&scratch);
}

struct engine_instance *instance_new_engine(struct instance *instance,
                                            const struct engine_interface *interface,
                                            const struct draft *draft,
                                            const struct engine_instance *like,
                                            struct report *report)
{
    struct report fault_so_far = instance->fault;
    struct engine_instance *made = engine_instance_new(interface, draft, like, &instance->fault);
    if (!made) {
        text_copy(report->error, sizeof report->error, instance->fault.error);
        instance->fault = fault_so_far;
    }
    return made;
}

void instance_free(struct instance *instance)
{
    if (instance->engine != instance->scene_engine)
        engine_instance_free(instance->engine);
    engine_instance_free(instance->scene_engine);
    arena_free(&instance->arena);
}
