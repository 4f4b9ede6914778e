/* Looking things up in the directory. */
#include <string.h>

#include "shm/client.h"
#include "shm/util/text.h"

const yoke_world_info *yoke_world(const yoke_client *client)
{
    return &client->directory.world;
}

const yoke_object_info *yoke_object_at(const yoke_client *client, size_t index)
{
    return index < region_count(client, REGION_OBJECTS) ? &client->directory.objects[index] : NULL;
}

const yoke_link_info *yoke_link_at(const yoke_client *client, size_t index)
{
    return index < region_count(client, REGION_LINKS) ? &client->directory.links[index] : NULL;
}

const yoke_joint_info *yoke_joint_at(const yoke_client *client, size_t index)
{
    return index < region_count(client, REGION_JOINTS) ? &client->directory.joints[index] : NULL;
}

const yoke_sensor_info *yoke_sensor_at(const yoke_client *client, size_t index)
{
    return index < region_count(client, REGION_SENSORS) ? &client->directory.sensors[index] : NULL;
}

const yoke_signal_info *yoke_signal_at(const yoke_client *client, size_t index)
{
    return index < region_count(client, REGION_SIGNALS) ? &client->directory.signals[index] : NULL;
}

const yoke_group_info *yoke_group_at(const yoke_client *client, size_t index)
{
    return index < region_count(client, REGION_GROUPS) ? &client->directory.groups[index] : NULL;
}

const yoke_shape_info *yoke_shape_at(const yoke_client *client, size_t index)
{
    return index < region_count(client, REGION_SHAPES) ? &client->directory.shapes[index] : NULL;
}

const yoke_region_info *yoke_region_at(const yoke_client *client, size_t index)
{
    return index < REGION_COUNT ? &client->directory.regions[index] : NULL;
}

/* NULL for a handle that this client did not give out. */
static const yoke_signal_info *describe(const yoke_client *client, yoke_signal signal)
{
    const yoke_signal_info *info = yoke_signal_at(client, signal.index);
    return info && !memcmp(&info->signal, &signal, sizeof signal) ? info : NULL;
}

int yoke_find(yoke_client *client, const char *path, yoke_signal *signal)
{
    const yoke_signal_info *info;
    for (size_t i = 0; (info = yoke_signal_at(client, i)); i++) {
        if (!strcmp(info->path, path)) {
            *signal = info->signal;
            return YOKE_OK;
        }
    }
    *signal = (yoke_signal){0};
    struct hint hint = {.wrong = path};
    for (size_t i = 0; (info = yoke_signal_at(client, i)); i++)
        hint_offer(&hint, info->path);
    return fail(YOKE_ERROR_NOT_FOUND, "there is no signal '%s'; %s", path, hint_text(&hint));
}

size_t yoke_size(const yoke_client *client, yoke_signal signal)
{
    const yoke_signal_info *info = describe(client, signal);
    return info ? info->size : 0;
}

const yoke_element_info *yoke_element_at(const yoke_client *client, yoke_signal signal,
                                         size_t element)
{
    if (element >= yoke_size(client, signal))
        return NULL;
    return &client->directory.elements[client->directory.first_elements[signal.index] + element];
}

const char *yoke_label(const yoke_client *client, yoke_signal signal, size_t element)
{
    const yoke_element_info *info = yoke_element_at(client, signal, element);
    return info ? info->label : NULL;
}

int yoke_index(const yoke_client *client, yoke_signal signal, const char *label)
{
    const yoke_signal_info *info = describe(client, signal);
    if (!info)
        return fail(YOKE_ERROR_INVALID, "not a signal of this simulation; get one from yoke_find");
    for (size_t i = 0; i < info->size; i++)
        if (!strcmp(yoke_label(client, signal, i), label))
            return (int)i;
    struct hint hint = {.wrong = label};
    for (size_t i = 0; i < info->size; i++)
        hint_offer(&hint, yoke_label(client, signal, i));
    return fail(YOKE_ERROR_NOT_FOUND, "%s has no element '%s'; %s", info->path, label,
                hint_text(&hint));
}
