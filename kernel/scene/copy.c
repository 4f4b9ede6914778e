/* Copies of a scene, for changing it while it runs. */
#include <string.h>

#include "kernel/scene/parts.h"

void *copy_wider(struct arena *arena, const void *items, size_t count, size_t more, size_t size)
{
    void *wider = arena_alloc(arena, count + more, size);
    return count ? memcpy(wider, items, count * size) : wider;
}

struct scene scene_copy(const struct scene *scene, struct arena *arena)
{
    struct scene copy = *scene;
    size_t count = scene->world.model_count;
    copy.files.items = WIDEN(arena, scene->files.items, scene->files.count, 0);
    copy.wait_for.items = WIDEN(arena, scene->wait_for.items, scene->wait_for.count, 0);
    copy.world.models = ARENA_NEW(arena, struct model, count);
    copy.objects = WIDEN(arena, scene->objects, count, 0);
    for (size_t i = 0; i < count; i++) {
        struct object *object = &copy.objects[i];
        copy.world.models[i] = model_copy(&scene->world.models[i], arena);
        object->controls = WIDEN(arena, object->controls, object->control_count, 0);
        object->motors = WIDEN(arena, object->motors, scene->world.models[i].axis_count, 0);
        object->sensors = WIDEN(arena, object->sensors, object->sensor_count, 0);
    }
    copy.channels = WIDEN(arena, scene->channels, scene->channel_count, 0);
    for (struct channel *one = copy.channels; one < copy.channels + copy.channel_count; one++)
        one->controls = WIDEN(arena, one->controls, one->control_count, 0);
    return copy;
}
