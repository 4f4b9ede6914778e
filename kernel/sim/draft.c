#include "kernel/sim/draft.h"

#include <string.h>

#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/filters/filters.h"
#include "kernel/model/mounting.h"
#include "kernel/sim/digest.h"

struct device_context device_context_of(const struct scene *scene, struct owner *owners,
                                        size_t object, size_t device)
{
    const struct device *own = &scene->objects[object].devices[device];
    struct owner *owner = &owners[object];
    return (struct device_context){own,
                                   &scene->world.models[object],
                                   &scene->objects[object],
                                   &owner->devices[device],
                                   &owner->devices[MOTORS_DEVICE],
                                   .controls = owner->controls + own->first_control};
}

void device_state_resize(struct device_state *state, size_t count, struct arena *arena)
{
    if (count > state->room) {
        state->room = state->count + count;
        state->numbers = ARENA_WIDEN(arena, state->numbers, state->count, count);
    }
    state->count = count;
}

void draft_start_object(struct draft *draft, size_t object)
{
    const struct control *controls = draft->scene.objects[object].controls;
    struct owner *owner = &draft->owners[object];
    for (size_t i = 0; i < owner->control_count; i++)
        owner->controls[i] = isnan(controls[i].initial) ? 0 : controls[i].initial;
    for (size_t i = 0; i < owner->device_count; i++) {
        struct device_context context = device_context_of(&draft->scene, draft->owners, object, i);
        if (context.device->type->reset)
            context.device->type->reset(&context);
    }
    memcpy(owner->applied, owner->controls, owner->control_count * sizeof(double));
}

static struct owner new_owner(struct arena *arena, const char *name, size_t control_count,
                              const struct device *devices, size_t device_count)
{
    struct owner owner = {name,
                          control_count,
                          device_count,
                          .controls = ARENA_NEW(arena, double, control_count),
                          .applied = ARENA_NEW(arena, double, control_count),
                          .devices = ARENA_NEW(arena, struct device_state, device_count)};
    for (size_t i = 0; i < device_count; i++)
        device_state_resize(&owner.devices[i], devices[i].state_size, arena);
    return owner;
}

void draft_fit_filters(struct draft *draft, size_t index)
{
    const struct object *object = &draft->scene.objects[index];
    struct owner *owner = &draft->owners[index];
    owner->devices = ARENA_WIDEN(&draft->arena, owner->devices, owner->device_count,
                                 object->device_count - owner->device_count);
    owner->device_count = object->device_count;
    for (size_t i = 0; i < object->device_count; i++)
        if (is_filter(&object->devices[i]))
            filter_state_resize(&owner->devices[i], object->devices[i].state_size, &draft->arena);
}

/* They keep their order, so the search starts where the last one ended. */
static const struct owner *find_owner(const struct owner *owners, size_t count, size_t *at,
                                      const char *name)
{
    for (size_t tried = 0; tried < count; tried++, *at = (*at + 1) % count)
        if (!strcmp(owners[*at].name, name))
            return &owners[*at];
    return NULL;
}

/* An output with a number for each axis grows with the object, and its filter starts afresh. */
static void match_filters(struct draft *draft, size_t index)
{
    const struct world *world = &draft->scene.world;
    struct object *object = &draft->scene.objects[index];
    for (struct device *d = object->devices; d < object->devices + object->device_count; d++) {
        if (!d->filter_device)
            continue;
        struct device_state *state = &draft->owners[index].devices[d->filter_device];
        size_t size = sensor_filter_state_size(d, &world->models[index], world->step_size);
        object->devices[d->filter_device].state_size = size;
        if (size != state->count)
            *state = (struct device_state){ARENA_NEW(&draft->arena, double, size), size, size};
    }
}

/* An edit only adds axes, before the hidden ones. So the servos of the shown ones stay as tuned. */
static void match_object(struct draft *draft, size_t index, const struct owner *before)
{
    const struct model *model = &draft->scene.world.models[index];
    const struct object *object = &draft->scene.objects[index];
    struct owner *owner = &draft->owners[index];
    *owner = before ? *before
                    : new_owner(&draft->arena, model->name, object->control_count, object->devices,
                                object->device_count);
    struct device_state *motors = &owner->devices[MOTORS_DEVICE];
    if (motors->count != model->axis_count * SERVO_NUMBERS) {
        device_state_resize(motors, model->axis_count * SERVO_NUMBERS, &draft->arena);
        motors_tune(&draft->scene.world, index, object, owner->shown_axis_count, servos_in(motors));
        owner->shown_axis_count = shown_axis_count(model);
    }
    match_filters(draft, index);
    if (before)
        return;
    owner->written_pose = model->pose;
    owner->digest = object_digest(model, object, motors);
    draft_start_object(draft, index);
}

/* Each new object gets the lowest id that is free, counting from 1. */
static void give_ids(struct owner *owners, size_t count)
{
    struct arena scratch = {0};
    bool *taken = ARENA_NEW(&scratch, bool, count + 1);
    for (size_t i = 0; i < count; i++)
        if (owners[i].id <= count)
            taken[owners[i].id] = true;
    for (size_t i = 0, id = 1; i < count; i++) {
        while (!owners[i].id && taken[id])
            id++;
        owners[i].id = owners[i].id ? owners[i].id : id++;
    }
    arena_free(&scratch);
}

void draft_match_owners(struct draft *draft, size_t count)
{
    const struct scene *scene = &draft->scene;
    const struct owner *before = draft->owners;
    draft->owners = ARENA_NEW(&draft->arena, struct owner, owner_count(scene));
    size_t at = 0;
    for (size_t i = 0; i < scene->world.model_count; i++)
        match_object(draft, i, find_owner(before, count, &at, scene->world.models[i].name));
    give_ids(draft->owners, scene->world.model_count);
    for (size_t c = 0; c < scene->channel_count; c++) {
        const struct channel *channel = &scene->channels[c];
        const struct owner *old = find_owner(before, count, &at, channel->name);
        struct owner *owner = &draft->owners[scene->world.model_count + c];
        *owner =
            old ? *old : new_owner(&draft->arena, channel->name, channel->control_count, NULL, 0);
        for (size_t i = 0; !old && i < channel->control_count; i++)
            owner->controls[i] = owner->applied[i] = channel->controls[i].initial;
    }
}

static struct draft *of_scene(const struct scene *scene)
{
    struct arena arena = {0};
    struct draft *draft = ARENA_NEW(&arena, struct draft, 1);
    draft->arena = arena;
    draft->scene = scene_copy(scene, &draft->arena);
    return draft;
}

struct draft *draft_new(const struct scene *scene)
{
    struct draft *draft = of_scene(scene);
    draft_match_owners(draft, 0);
    return draft;
}

struct draft *draft_copy(const struct draft *draft, const struct owner *owners)
{
    struct draft *copy = of_scene(&draft->scene);
    struct arena *arena = &copy->arena;
    size_t count = owner_count(&draft->scene);
    copy->step = draft->step;
    copy->topology = draft->topology;
    copy->changes = draft->changes ? arena_text(arena, draft->changes) : NULL;
    for (size_t i = 0; i < draft->edit_count; i++) {
        *ARENA_APPEND(arena, copy->edits, copy->edit_count) = draft->edits[i];
        draft->edits[i]->copies++;
    }
    copy->owners = ARENA_COPY(arena, owners, count);
    for (struct owner *owner = copy->owners; owner < copy->owners + count; owner++) {
        owner->controls = ARENA_COPY(arena, owner->controls, owner->control_count);
        owner->applied = ARENA_COPY(arena, owner->applied, owner->control_count);
        owner->devices = ARENA_COPY(arena, owner->devices, owner->device_count);
        for (struct device_state *s = owner->devices; s < owner->devices + owner->device_count; s++)
            *s = (struct device_state){ARENA_COPY(arena, s->numbers, s->count), s->count, s->count};
        owner->changes = owner->changes ? arena_text(arena, owner->changes) : NULL;
        owner->engine_state = owner->values = (struct numbers){0};
    }
    return copy;
}

/* What is mounted on an object that was moved cannot go on from the engine's state either. */
void draft_settle(struct draft *draft)
{
    struct world *world = &draft->scene.world;
    world_match_twins(world);
    world_place_mounted(world);
    for (size_t i = 0; i < world->model_count; i++)
        for (size_t above = i; (above = world_parent_of(world, above)) != NONE;)
            if (!draft->owners[above].engine_state.count)
                draft->owners[i].engine_state.count = 0;
}

struct draft *draft_hold(struct draft *draft)
{
    draft->holds++;
    return draft;
}

void edit_release(struct edit_record *edit)
{
    if (edit->copies)
        edit->copies--;
    else
        arena_free(&(struct arena){edit->arena.newest});
}

void draft_free(struct draft *draft)
{
    if (draft && draft->holds) {
        draft->holds--;
        return;
    }
    for (size_t i = 0; draft && i < draft->edit_count; i++)
        edit_release(draft->edits[i]);
    if (draft)
        arena_free(&(struct arena){draft->arena.newest});
}
