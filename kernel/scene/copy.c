/* Copies of a scene, for changing it while it runs. */
#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/filters/filters.h"
#include "kernel/scene/scene.h"

struct scene scene_copy(const struct scene *scene, struct arena *arena)
{
    struct scene copy = *scene;
    size_t count = scene->world.model_count;
    copy.files.items = ARENA_COPY(arena, scene->files.items, scene->files.count);
    copy.wait_for.items = ARENA_COPY(arena, scene->wait_for.items, scene->wait_for.count);
    copy.world.models = ARENA_NEW(arena, struct model, count);
    copy.objects = ARENA_COPY(arena, scene->objects, count);
    for (size_t i = 0; i < count; i++) {
        struct object *object = &copy.objects[i];
        copy.world.models[i] = model_copy(&scene->world.models[i], arena);
        object->controls = ARENA_COPY(arena, object->controls, object->control_count);
        object->devices = ARENA_COPY(arena, object->devices, object->device_count);
        for (struct device *d = object->devices; d < object->devices + object->device_count; d++)
            d->filters = d->filters ? ARENA_COPY(arena, d->filters, 1) : NULL;
        object->motors = ARENA_COPY(arena, object->motors, scene->world.models[i].axis_count);
    }
    copy.channels = ARENA_COPY(arena, scene->channels, scene->channel_count);
    for (struct channel *one = copy.channels; one < copy.channels + copy.channel_count; one++)
        one->controls = ARENA_COPY(arena, one->controls, one->control_count);
    return copy;
}
