/* Reads the directory once, checking every index, since a copied segment may hold anything. */
#include <stdlib.h>
#include <string.h>

#include "shm/client.h"

/* The checks below yield a harmless value when they fail, and the verdict is given at the end. */
struct reader {
    yoke_client *client;
    struct directory *directory;
    uint32_t generation;
    bool damaged;
};

static size_t check_range(struct reader *reader, size_t first, size_t count, size_t limit)
{
    if (first <= limit && count <= limit - first)
        return first;
    reader->damaged = true;
    return 0;
}

static size_t range(struct reader *reader, enum region_id id, size_t first, size_t count)
{
    return check_range(reader, first, count, region_count(reader->client, id));
}

static const char *text(struct reader *reader, uint32_t offset)
{
    return region_item(reader->client, REGION_STRINGS, range(reader, REGION_STRINGS, offset, 1));
}

static const yoke_signal_info *signal(struct reader *reader, uint32_t index)
{
    return &reader->directory->signals[range(reader, REGION_SIGNALS, index, 1)];
}

static void read_object(struct reader *reader, const void *item, size_t index)
{
    const struct object_entry *entry = item;
    reader->directory->objects[index] = (yoke_object_info){
        .name = text(reader, entry->name),
        .mass = entry->mass,
        .first_link = range(reader, REGION_LINKS, entry->first_link, entry->link_count),
        .link_count = entry->link_count,
        .first_joint = range(reader, REGION_JOINTS, entry->first_joint, entry->joint_count),
        .joint_count = entry->joint_count,
    };
}

static void read_link(struct reader *reader, const void *item, size_t index)
{
    const struct link_entry *entry = item;
    const yoke_signal_info *pose = signal(reader, entry->pose_signal);
    const yoke_signal_info *twist = signal(reader, entry->twist_signal);
    reader->damaged |= pose->size != 7 || twist->size != 6;
    reader->directory->links[index] = (yoke_link_info){
        .name = text(reader, entry->name),
        .object = range(reader, REGION_OBJECTS, entry->object, 1),
        .pose = pose->signal,
        .twist = twist->signal,
    };
}

static void read_joint(struct reader *reader, const void *item, size_t index)
{
    const struct joint_entry *entry = item;
    reader->directory->joints[index] = (yoke_joint_info){
        .name = text(reader, entry->name),
        .type = text(reader, entry->type),
        .parent_link = range(reader, REGION_LINKS, entry->parent_link, 1),
        .child_link = range(reader, REGION_LINKS, entry->child_link, 1),
        .first_axis = range(reader, REGION_ELEMENTS, entry->first_axis, entry->axis_count),
        .axis_count = entry->axis_count,
    };
}

static void read_sensor(struct reader *reader, const void *item, size_t index)
{
    const struct sensor_entry *entry = item;
    yoke_sensor_info *sensor = &reader->directory->sensors[index];
    *sensor = (yoke_sensor_info){
        .name = text(reader, entry->name),
        .type = text(reader, entry->type),
        .object = range(reader, REGION_OBJECTS, entry->object, 1),
        .link = range(reader, REGION_LINKS, entry->link, 1),
        .first_signal = range(reader, REGION_SIGNALS, entry->first_signal, entry->signal_count),
        .signal_count = entry->signal_count,
    };
    memcpy(sensor->pose, entry->pose, sizeof sensor->pose);
}

static void read_signal(struct reader *reader, const void *item, size_t index)
{
    const struct signal_entry *entry = item;
    size_t frame_bytes = reader->client->regions[REGION_FRAMES].stride - sizeof(struct frame_slot);
    check_range(reader, entry->first_value, entry->size, frame_bytes / sizeof(double));
    reader->directory->signals[index] = (yoke_signal_info){
        .path = text(reader, entry->path),
        .signal = {(uint32_t)index, entry->first_value, reader->generation, 0},
        .size = entry->size,
        .offset = entry->first_value * sizeof(double),
    };
    reader->directory->first_elements[index] =
        range(reader, REGION_ELEMENTS, entry->first_element, entry->size);
}

static void read_element(struct reader *reader, const void *item, size_t index)
{
    const struct element_entry *entry = item;
    reader->directory->elements[index] = (yoke_element_info){
        .label = text(reader, entry->label),
        .unit = text(reader, entry->unit),
        .lower = entry->lower,
        .upper = entry->upper,
        .mode = (yoke_control_mode)check_range(reader, entry->mode, 0, YOKE_CHANNEL),
    };
}

static void read_group(struct reader *reader, const void *item, size_t index)
{
    const struct group_entry *entry = item;
    const yoke_signal_info *control = signal(reader, entry->control_signal);
    size_t first = range(reader, REGION_MEMBERS, entry->first_member, entry->count);
    const uint32_t *members = region_item(reader->client, REGION_MEMBERS, first);
    range(reader, REGION_STARTS, entry->first_member, entry->count);
    range(reader, REGION_HOLDERS, index, 1);
    range(reader, REGION_CONTROLS, entry->slot_offset, control_copy_offset(entry->count, 2));
    for (size_t i = 0; i < entry->count && !reader->damaged; i++)
        check_range(reader, members[i], 1, control->size);
    reader->directory->groups[index] = (yoke_group_info){
        .name = text(reader, entry->name),
        .control = control->signal,
        .count = entry->count,
        .elements = members,
        .required = entry->required,
    };
}

static void read_shape(struct reader *reader, const void *item, size_t index)
{
    const struct shape_entry *entry = item;
    size_t vertex = range(reader, REGION_VERTICES, entry->first_vertex, entry->vertex_count);
    size_t triangle = range(reader, REGION_TRIANGLES, entry->first_triangle, entry->triangle_count);
    yoke_shape_info *shape = &reader->directory->shapes[index];
    *shape = (yoke_shape_info){
        .link =
            entry->link == LAYOUT_NONE ? YOKE_NO_LINK : range(reader, REGION_LINKS, entry->link, 1),
        .type = (yoke_shape_type)check_range(reader, entry->type, 0, YOKE_MESH),
        .visual = entry->visual,
        .vertex_count = entry->vertex_count,
        .triangle_count = entry->triangle_count,
        .vertices = region_item(reader->client, REGION_VERTICES, vertex),
        .triangles = region_item(reader->client, REGION_TRIANGLES, triangle),
    };
    memcpy(shape->pose, entry->pose, sizeof shape->pose);
    memcpy(shape->size, entry->size, sizeof shape->size);
    memcpy(shape->color, entry->color, sizeof shape->color);
    /* A live kernel is spared this: it would bring every mesh into every controller's memory. */
    for (size_t i = 0; reader->client->is_copy && !reader->damaged && i < 3 * shape->triangle_count;
         i++)
        check_range(reader, shape->triangles[i], 1, shape->vertex_count);
}

static bool read_regions(yoke_client *client, const struct header *header)
{
    static const yoke_region_info known[] = {
#define X(id, name, writer, size) {name, writer, 0, 0, size},
        REGIONS(X)
#undef X
    };
    for (size_t i = 0; i < REGION_COUNT; i++) {
        struct region region = client->regions[i] = header->regions[i];
        bool padded = i == REGION_FRAMES || i == REGION_RECORDS;
        bool stride_fits = padded
                               ? region.stride >= known[i].stride && region.stride % CACHE_LINE == 0
                               : region.stride == known[i].stride;
        if (!stride_fits || region.offset % CACHE_LINE || region.offset > client->size ||
            region.count > (client->size - region.offset) / region.stride)
            return false;
        client->directory.regions[i] = (yoke_region_info){
            known[i].name, known[i].writer, region.offset, region.count, region.stride};
    }
    size_t text_size = region_count(client, REGION_STRINGS);
    return region_count(client, REGION_BOARD) == 1 && region_count(client, REGION_BELL) == 1 &&
           region_count(client, REGION_SEATS) == region_count(client, REGION_RECORDS) &&
           region_count(client, REGION_FRAMES) == region_count(client, REGION_RING_INDEX) &&
           region_count(client, REGION_FRAMES) > header->history && text_size > 0 &&
           *(const char *)region_item(client, REGION_STRINGS, text_size - 1) == '\0';
}

/* One more than needed, so that a failed check's index 0 is always there. */
#define ALLOCATE(client, table, id)                                                                \
    ((client)->directory.table =                                                                   \
         calloc(region_count(client, id) + 1, sizeof *(client)->directory.table))

static bool allocate(yoke_client *client)
{
    return ALLOCATE(client, objects, REGION_OBJECTS) && ALLOCATE(client, links, REGION_LINKS) &&
           ALLOCATE(client, joints, REGION_JOINTS) && ALLOCATE(client, sensors, REGION_SENSORS) &&
           ALLOCATE(client, signals, REGION_SIGNALS) &&
           ALLOCATE(client, first_elements, REGION_SIGNALS) &&
           ALLOCATE(client, elements, REGION_ELEMENTS) && ALLOCATE(client, groups, REGION_GROUPS) &&
           ALLOCATE(client, shapes, REGION_SHAPES);
}

int directory_read(yoke_client *client)
{
    static const struct {
        enum region_id id;
        void (*read)(struct reader *reader, const void *item, size_t index);
    } tables[] = {
        {REGION_SIGNALS, read_signal}, {REGION_ELEMENTS, read_element},
        {REGION_OBJECTS, read_object}, {REGION_LINKS, read_link},
        {REGION_JOINTS, read_joint},   {REGION_SENSORS, read_sensor},
        {REGION_GROUPS, read_group},   {REGION_SHAPES, read_shape},
    };
    const struct header *header = (const void *)client->base;
    if (!read_regions(client, header) || !allocate(client))
        return -1;
    client->board = region_item(client, REGION_BOARD, 0);
    struct reader reader = {client, &client->directory, header->generation, false};
    client->directory.world = (yoke_world_info){
        .name = text(&reader, header->name),
        .engine = text(&reader, header->engine),
        .file = text(&reader, header->file),
        .mode = (yoke_clock_mode)check_range(&reader, header->mode, 0, YOKE_REALTIME),
        .step_size = header->step_size,
        .history = header->history,
    };
    for (size_t t = 0; t < sizeof tables / sizeof *tables; t++)
        for (size_t i = 0; i < region_count(client, tables[t].id); i++)
            tables[t].read(&reader, region_item(client, tables[t].id, i), i);
    return reader.damaged ? -1 : 0;
}

void directory_free(struct directory *directory)
{
    free(directory->objects);
    free(directory->links);
    free(directory->joints);
    free(directory->sensors);
    free(directory->signals);
    free(directory->first_elements);
    free(directory->elements);
    free(directory->groups);
    free(directory->shapes);
}
