/* Looking things up in the directory. */
#include <string.h>

#include "shm/client/client.h"

/* The caller gets a pointer into this copy, so it must be kept until yoke_refresh. */
static const struct directory *lend(const yoke_client *client)
{
    client->directory->lent = true;
    return client->directory;
}

const yoke_world_info *yoke_world(const yoke_client *client)
{
    return &lend(client)->world;
}

#define DEFINE_AT(function, type, table, array)                                                    \
    const type *function(const yoke_client *client, size_t index)                                  \
    {                                                                                              \
        return index < table_count(client, table) ? &lend(client)->array[index] : NULL;            \
    }

DEFINE_AT(yoke_object_at, yoke_object_info, TABLE_OBJECTS, objects)
DEFINE_AT(yoke_link_at, yoke_link_info, TABLE_LINKS, links)
DEFINE_AT(yoke_joint_at, yoke_joint_info, TABLE_JOINTS, joints)
DEFINE_AT(yoke_sensor_at, yoke_sensor_info, TABLE_SENSORS, sensors)
DEFINE_AT(yoke_device_at, yoke_sensor_info, TABLE_DEVICES, devices)
DEFINE_AT(yoke_signal_at, yoke_signal_info, TABLE_SIGNALS, signals)
DEFINE_AT(yoke_group_at, yoke_group_info, TABLE_GROUPS, groups)

/* Keeps the kernel from freeing a blob. False if it has done so already: see struct blob_head. */
static bool hold_blob(const yoke_client *client, const void *bytes, size_t size)
{
    if (!bytes)
        return true;
    struct blob_head head;
    const unsigned char *at = bytes, *region = region_item(client, REGION_GEOMETRY, 0);
    size_t offset = (size_t)(at - region);
    /* Through the descriptor, since a look at an erased page of the mapping would allocate it. */
    return lock_geometry(client->descriptor, LOCK_SHARED, offset - sizeof head, blob_span(size)) &&
           pread(client->descriptor, &head, sizeof head, at - sizeof head - client->base) ==
               sizeof head &&
           head.mark == blob_mark(offset) && head.generation <= client->directory->world.generation;
}

static void hold_geometry(const yoke_client *client, yoke_shape_info *shape)
{
    static const float no_vertices[3];
    static const uint32_t no_triangles[3];
    if (!hold_blob(client, shape->texture, shape->texture_bytes)) {
        shape->texture = NULL;
        shape->texture_bytes = 0;
    }
    if (!shape->vertex_count ||
        (hold_blob(client, shape->vertices, shape->vertex_count * sizeof(float[3])) &&
         hold_blob(client, shape->triangles, shape->triangle_count * sizeof(uint32_t[3])) &&
         hold_blob(client, shape->texture_points, shape->vertex_count * sizeof(float[2]))))
        return;
    shape->vertex_count = shape->triangle_count = 0;
    shape->vertices = no_vertices;
    shape->triangles = no_triangles;
    shape->texture_points = NULL;
    shape->color[3] = 0;
}

const yoke_shape_info *yoke_shape_at(const yoke_client *client, size_t index)
{
    if (index >= table_count(client, TABLE_SHAPES))
        return NULL;
    const struct directory *directory = lend(client);
    if (!client->is_copy && !directory->shapes_held[index])
        hold_geometry(client, &directory->shapes[index]);
    directory->shapes_held[index] = true;
    return &directory->shapes[index];
}

const yoke_region_info *yoke_region_at(const yoke_client *client, size_t index)
{
    return index < REGION_COUNT ? &client->region_infos[index] : NULL;
}

int find_by_name(const void *items, size_t stride, size_t count, struct hint *hint)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(*(const char *const *)((const char *)items + i * stride), hint->wrong))
            return (int)i;
    for (size_t i = 0; i < count; i++)
        hint_offer(hint, *(const char *const *)((const char *)items + i * stride));
    return -1;
}

/* NULL for a handle that is stale, or that this client did not give out. */
static const yoke_signal_info *describe(const yoke_client *client, yoke_signal signal)
{
    const yoke_signal_info *info = signal.index < client->directory->handle_count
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
    struct hint hint = {.wrong = path};
    int index = find_by_name(signals, sizeof *signals, table_count(client, TABLE_SIGNALS), &hint);
    if (index < 0)
        return fail(YOKE_ERROR_NOT_FOUND, "there is no signal '%s'; %s", path, hint_text(&hint));
    *signal = signals[index].signal;
    return YOKE_OK;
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
    struct hint hint = {.wrong = label};
    int index = find_by_name(yoke_element_at(client, signal, 0), sizeof(yoke_element_info),
                             info->size, &hint);
    return index >= 0 ? index
                      : fail(YOKE_ERROR_NOT_FOUND, "%s has no element '%s'; %s", info->path, label,
                             hint_text(&hint));
}
