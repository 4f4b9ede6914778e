/* Looking things up in the directory. */
#include <string.h>

#include "shm/base/text.h"
#include "shm/client/client.h"

/* The directory must now outlive the next change. */
static const struct directory *lend(const yoke_client *client)
{
    client->directory->lent = true;
    return client->directory;
}

const yoke_world_info *yoke_world(const yoke_client *client)
{
    return &lend(client)->world;
}

const yoke_object_info *yoke_object_at(const yoke_client *client, size_t index)
{
    return index < table_count(client, TABLE_OBJECTS) ? &lend(client)->objects[index] : NULL;
}

const yoke_link_info *yoke_link_at(const yoke_client *client, size_t index)
{
    return index < table_count(client, TABLE_LINKS) ? &lend(client)->links[index] : NULL;
}

const yoke_joint_info *yoke_joint_at(const yoke_client *client, size_t index)
{
    return index < table_count(client, TABLE_JOINTS) ? &lend(client)->joints[index] : NULL;
}

const yoke_sensor_info *yoke_sensor_at(const yoke_client *client, size_t index)
{
    return index < table_count(client, TABLE_SENSORS) ? &lend(client)->sensors[index] : NULL;
}

const yoke_signal_info *yoke_signal_at(const yoke_client *client, size_t index)
{
    return index < table_count(client, TABLE_SIGNALS) ? &lend(client)->signals[index] : NULL;
}

const yoke_group_info *yoke_group_at(const yoke_client *client, size_t index)
{
    return index < table_count(client, TABLE_GROUPS) ? &lend(client)->groups[index] : NULL;
}

const yoke_shape_info *yoke_shape_at(const yoke_client *client, size_t index)
{
    return index < table_count(client, TABLE_SHAPES) ? &lend(client)->shapes[index] : NULL;
}

const yoke_region_info *yoke_region_at(const yoke_client *client, size_t index)
{
    return index < REGION_COUNT ? &client->region_infos[index] : NULL;
}

static const struct sensor_entry *entry_of(const yoke_client *client,
                                           const yoke_sensor_info *sensor)
{
    return table_entry(client, TABLE_SENSORS, (size_t)(sensor - client->directory->sensors));
}

void *optics_room(const yoke_client *client, const yoke_sensor_info *sensor)
{
    return region_item(client, REGION_OPTICS, entry_of(client, sensor)->ring_offset);
}

size_t optics_index(const yoke_client *client, const yoke_sensor_info *sensor)
{
    return entry_of(client, sensor)->ring_index;
}

/* NULL for a handle that is stale, or that this client did not give out. */
static const yoke_signal_info *describe(const yoke_client *client, yoke_signal signal)
{
    const yoke_signal_info *info = signal.index < region_count(client, REGION_HANDLES)
                                       ? client->directory->by_handle[signal.index]
                                       : NULL;
    return info && !memcmp(&info->signal, &signal, sizeof signal) ? info : NULL;
}

int yoke_find(yoke_client *client, const char *path, yoke_signal *signal)
{
    *signal = (yoke_signal){.index = LAYOUT_NONE, .birth = LAYOUT_NONE};
    int result = directory_update(client);
    if (result < 0)
        return result;
    const yoke_signal_info *signals = client->directory->signals;
    for (size_t i = 0; i < table_count(client, TABLE_SIGNALS); i++) {
        if (!strcmp(signals[i].path, path)) {
            *signal = signals[i].signal;
            return YOKE_OK;
        }
    }
    struct hint hint = {.wrong = path};
    for (size_t i = 0; i < table_count(client, TABLE_SIGNALS); i++)
        hint_offer(&hint, signals[i].path);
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
    size_t index = (size_t)(describe(client, signal) - client->directory->signals);
    const struct signal_entry *entry = table_entry(client, TABLE_SIGNALS, index);
    return &lend(client)->elements[entry->first_element + element];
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
        return fail(YOKE_ERROR_INVALID,
                    "the signal is not in the world, or no longer; get one from yoke_find");
    for (size_t i = 0; i < info->size; i++)
        if (!strcmp(yoke_label(client, signal, i), label))
            return (int)i;
    struct hint hint = {.wrong = label};
    for (size_t i = 0; i < info->size; i++)
        hint_offer(&hint, yoke_label(client, signal, i));
    return fail(YOKE_ERROR_NOT_FOUND, "%s has no element '%s'; %s", info->path, label,
                hint_text(&hint));
}
