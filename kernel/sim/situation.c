#include "kernel/sim/situation.h"

#include <string.h>

void situation_start_object(struct situation *situation, size_t object)
{
    const struct model *model = &situation->scene.world.models[object];
    const struct object *devices = &situation->scene.objects[object];
    struct owner *owner = &situation->owners[object];
    motors_start(model, devices, owner->controls);
    memcpy(owner->applied, owner->controls, owner->control_count * sizeof(double));
    for (size_t i = 0; i < model->axis_count; i++)
        owner->motors[i].held = model->axes[i].position;
    if (model->base == BASE_PRESCRIBED)
        memcpy(owner->course.controls, owner->controls + devices->base_control,
               sizeof owner->course.controls);
}

static struct owner new_owner(struct arena *arena, const char *name, size_t control_count)
{
    return (struct owner){
        .name = name,
        .control_count = control_count,
        .controls = ARENA_NEW(arena, double, control_count),
        .applied = ARENA_NEW(arena, double, control_count),
    };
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

/* Axes keep their places, but for hidden ones, which have no motors to speak of. */
static void match_object(struct situation *situation, size_t index, const struct owner *before)
{
    const struct scene *scene = &situation->scene;
    const struct model *model = &scene->world.models[index];
    struct owner *owner = &situation->owners[index];
    *owner = before
                 ? *before
                 : new_owner(&situation->arena, model->name, scene->objects[index].control_count);
    if (before && before->axis_count == model->axis_count)
        return;
    size_t kept = owner->shown_axis_count;
    struct motor_state *motors =
        ARENA_NEW(&situation->arena, struct motor_state, model->axis_count);
    if (kept)
        memcpy(motors, owner->motors, kept * sizeof *motors);
    motors_tune(model, &scene->objects[index], scene->world.step_size, kept, motors);
    owner->motors = motors;
    owner->axis_count = model->axis_count;
    owner->shown_axis_count = shown_axis_count(model);
    if (!before)
        situation_start_object(situation, index);
}

void situation_match_owners(struct situation *situation, size_t count)
{
    const struct scene *scene = &situation->scene;
    const struct owner *before = situation->owners;
    situation->owners = ARENA_NEW(&situation->arena, struct owner, owner_count(situation));
    size_t at = 0;
    for (size_t i = 0; i < scene->world.model_count; i++)
        match_object(situation, i, find_owner(before, count, &at, scene->world.models[i].name));
    for (size_t c = 0; c < scene->channel_count; c++) {
        const struct channel *channel = &scene->channels[c];
        const struct owner *old = find_owner(before, count, &at, channel->name);
        struct owner *owner = &situation->owners[scene->world.model_count + c];
        *owner = old ? *old : new_owner(&situation->arena, channel->name, channel->control_count);
        for (size_t i = 0; !old && i < channel->control_count; i++)
            owner->controls[i] = owner->applied[i] = channel->controls[i].initial;
    }
}

static struct situation *of_scene(const struct scene *scene)
{
    struct arena arena = {0};
    struct situation *situation = ARENA_NEW(&arena, struct situation, 1);
    situation->arena = arena;
    situation->scene = scene_copy(scene, &situation->arena);
    return situation;
}

struct situation *situation_new(const struct scene *scene)
{
    struct situation *situation = of_scene(scene);
    situation_match_owners(situation, 0);
    return situation;
}

struct situation *situation_copy(const struct situation *situation)
{
    struct situation *copy = of_scene(&situation->scene);
    struct arena *arena = &copy->arena;
    copy->step = situation->step;
    copy->shape = situation->shape;
    for (size_t i = 0; i < situation->deed_count; i++)
        *ARENA_APPEND(arena, copy->deeds, copy->deed_count) = situation->deeds[i];
    copy->owners = ARENA_COPY(arena, situation->owners, owner_count(situation));
    for (struct owner *owner = copy->owners; owner < copy->owners + owner_count(copy); owner++) {
        owner->controls = ARENA_COPY(arena, owner->controls, owner->control_count);
        owner->applied = ARENA_COPY(arena, owner->applied, owner->control_count);
        owner->motors = ARENA_COPY(arena, owner->motors, owner->axis_count);
        owner->pushes = ARENA_COPY(arena, owner->pushes, owner->push_count);
        owner->push_room = owner->push_count;
        owner->engine_state = owner->values = (struct numbers){0};
    }
    return copy;
}

void situation_free(struct situation *situation, const struct situation *other)
{
    if (!situation)
        return;
    for (size_t i = 0; i < situation->deed_count; i++) {
        bool shared = false;
        for (size_t j = 0; other && j < other->deed_count && !shared; j++)
            shared = other->deeds[(i + j) % other->deed_count] == situation->deeds[i];
        if (!shared)
            arena_free(&(struct arena){situation->deeds[i]->arena.newest});
    }
    arena_free(&(struct arena){situation->arena.newest});
}

/* The room only grows, so that a push in every step allocates nothing. */
struct push *situation_add_push(struct situation *situation, size_t object)
{
    struct owner *owner = &situation->owners[object];
    if (owner->push_count == owner->push_room) {
        owner->push_room = 2 * owner->push_room + 4;
        struct push *larger = ARENA_NEW(&situation->arena, struct push, owner->push_room);
        if (owner->push_count)
            memcpy(larger, owner->pushes, owner->push_count * sizeof *larger);
        owner->pushes = larger;
    }
    return &owner->pushes[owner->push_count++];
}
