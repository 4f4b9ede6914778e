/* Copies the directory and checks every index in it, since a copied segment may hold anything. */
#include <stdlib.h>
#include <string.h>

#include "shm/client/client.h"
#include "shm/layout/optics_layout.h"

/* A failed check sets `damaged` and yields a harmless value, so that reading can go on. */
struct reader {
    const yoke_client *client;
    struct directory *directory;
    const struct catalog *catalog;
    bool damaged;
};

static size_t check_range(struct reader *reader, size_t first, size_t count, size_t limit)
{
    if (first <= limit && count <= limit - first)
        return first;
    reader->damaged = true;
    return 0;
}

static size_t range(struct reader *reader, enum table_id id, size_t first, size_t count)
{
    return check_range(reader, first, count, reader->catalog->tables[id].count);
}

static size_t region_range(struct reader *reader, enum region_id id, size_t first, size_t count)
{
    return check_range(reader, first, count, region_count(reader->client, id));
}

static const void *entries(struct reader *reader, enum table_id id, size_t first, size_t count)
{
    return catalog_entry(reader->catalog, id, range(reader, id, first, count));
}

static const char *text(struct reader *reader, uint32_t offset)
{
    return entries(reader, TABLE_STRINGS, offset, 1);
}

static size_t link_or_none(struct reader *reader, uint32_t index)
{
    return index == LAYOUT_NONE ? YOKE_NO_LINK : range(reader, TABLE_LINKS, index, 1);
}

/* Checks that it has this size, unless that is 0. */
static const yoke_signal_info *signal(struct reader *reader, size_t index, size_t size)
{
    const yoke_signal_info *info =
        &reader->directory->signals[range(reader, TABLE_SIGNALS, index, 1)];
    reader->damaged |= size && info->size != size;
    return info;
}

static const void *geometry(struct reader *reader, uint64_t offset, size_t size, bool needed)
{
    reader->damaged |= offset % sizeof(float) || (needed && size && !offset);
    size_t checked = offset ? region_range(reader, REGION_GEOMETRY, offset, size) : 0;
    return checked ? region_item(reader->client, REGION_GEOMETRY, checked) : NULL;
}

static void read_word(struct reader *reader, const void *item, size_t index)
{
    reader->directory->words[index] = text(reader, *(const uint32_t *)item);
}

static void read_object(struct reader *reader, const void *item, size_t index)
{
    const struct object_entry *entry = item;
    reader->directory->objects[index] = (yoke_object_info){
        .name = text(reader, entry->name),
        .mass = entry->mass,
        .first_link = range(reader, TABLE_LINKS, entry->first_link, entry->link_count),
        .link_count = entry->link_count,
        .first_joint = range(reader, TABLE_JOINTS, entry->first_joint, entry->joint_count),
        .joint_count = entry->joint_count,
        .root_link = range(reader, TABLE_LINKS, entry->root_link, 1),
        .base = text(reader, entry->base),
        .parent = link_or_none(reader, entry->parent),
        .id = entry->id,
        .urdf = geometry(reader, entry->urdf, entry->urdf_bytes, true),
        .urdf_bytes = entry->urdf_bytes,
        .controller_files = text(reader, entry->controller_files),
        .ros_namespace = entry->ros_namespace,
    };
}

static void read_link(struct reader *reader, const void *item, size_t index)
{
    const struct link_entry *entry = item;
    yoke_link_info *link = &reader->directory->links[index];
    *link = (yoke_link_info){
        .name = text(reader, entry->name),
        .object = range(reader, TABLE_OBJECTS, entry->object, 1),
        .pose = signal(reader, entry->pose_signal, 7)->signal,
        .twist = signal(reader, entry->pose_signal + 1ul, 6)->signal,
        .parent = link_or_none(reader, entry->parent),
        .mass = entry->mass,
    };
    if (!reader->damaged && reader->directory->objects[link->object].root_link == index)
        reader->directory->objects[link->object].generation = link->pose.birth;
    memcpy(link->center, entry->center, sizeof link->center);
    memcpy(link->inertia, entry->inertia, sizeof link->inertia);
    if (entry->acceleration_signal != LAYOUT_NONE)
        reader->directory->link_extras[index] =
            (struct link_extra){signal(reader, entry->acceleration_signal, 6),
                                signal(reader, entry->acceleration_signal + 1ul, 6)};
}

/* These are only checked, and then used where they lie. */
static void read_site(struct reader *reader, const void *item, size_t index)
{
    const struct site_entry *entry = item;
    (void)index;
    text(reader, entry->name);
    range(reader, TABLE_LINKS, entry->link, 1);
}

static void read_joint(struct reader *reader, const void *item, size_t index)
{
    const struct joint_entry *entry = item;
    yoke_joint_info *joint = &reader->directory->joints[index];
    *joint = (yoke_joint_info){
        .name = text(reader, entry->name),
        .type = text(reader, entry->type),
        .parent_link = range(reader, TABLE_LINKS, entry->parent_link, 1),
        .child_link = range(reader, TABLE_LINKS, entry->child_link, 1),
        .first_axis = range(reader, TABLE_ELEMENTS, entry->first_axis, entry->axis_count),
        .axis_count = entry->axis_count,
        .broken = entry->broken,
        .leader = text(reader, entry->leader),
    };
    memcpy(joint->pose, entry->pose, sizeof joint->pose);
    memcpy(joint->direction, entry->direction, sizeof joint->direction);
    if (entry->wrench_signal != LAYOUT_NONE)
        reader->directory->joint_wrenches[index] = signal(reader, entry->wrench_signal, 6);
}

static yoke_optics_info read_optics(struct reader *reader, const struct sensor_entry *entry)
{
    yoke_optics_info optics = {
        .period = entry->period,
        .width = check_range(reader, entry->width, 0, 1 << 20),
        .height = check_range(reader, entry->height, 0, 1 << 20),
        .gimbal = entry->gimbal,
        .slots = check_range(reader, entry->slots, 0, MOST_CAPTURE_SLOTS),
        .segmentation = entry->segmentation,
        .depth_only = entry->depth_only,
        .copies = check_range(reader, entry->copies, 0, 1 << 20),
        .on_demand = entry->on_demand,
        .tracks = entry->tracks,
        .instant = entry->instant,
    };
#define X(name) optics.name = entry->name;
    OPTICS_NUMBERS(X)
#undef X
    memcpy(optics.distortion, entry->distortion, sizeof optics.distortion);
    if (entry->first_elevation != LAYOUT_NONE)
        optics.elevations = entries(reader, TABLE_NUMBERS, entry->first_elevation, entry->height);
    region_range(reader, REGION_OPTICS, entry->ring_offset, capture_ring_size(&optics));
    reader->damaged |= entry->ring_offset % CACHE_LINE || entry->ring_index >= MOST_OPTICS ||
                       optics.slots < YOKE_CAPTURE_SLOTS;
    return optics;
}

static void read_mounted(struct reader *reader, const struct sensor_entry *entry,
                         yoke_sensor_info *sensor)
{
    *sensor = (yoke_sensor_info){
        .name = text(reader, entry->name),
        .type = text(reader, entry->type),
        .object = range(reader, TABLE_OBJECTS, entry->object, 1),
        .link = range(reader, TABLE_LINKS, entry->link, 1),
        .first_signal = range(reader, TABLE_SIGNALS, entry->first_signal, entry->signal_count),
        .signal_count = entry->signal_count,
        .period = entry->period,
        .delay = entry->delay,
        .ros_names = text(reader, entry->ros_names),
    };
    memcpy(sensor->pose, entry->pose, sizeof sensor->pose);
}

static void read_device(struct reader *reader, const void *item, size_t index)
{
    read_mounted(reader, item, &reader->directory->devices[index]);
}

static void read_sensor(struct reader *reader, const void *item, size_t index)
{
    const struct sensor_entry *entry = item;
    yoke_sensor_info *sensor = &reader->directory->sensors[index];
    read_mounted(reader, entry, sensor);
    if (entry->width) {
        reader->directory->optics[index] = read_optics(reader, entry);
        sensor->optics = &reader->directory->optics[index];
    }
}

static void read_signal(struct reader *reader, const void *item, size_t index)
{
    const struct signal_entry *entry = item;
    region_range(reader, REGION_NANS, entry->first_value, entry->size);
    range(reader, TABLE_ELEMENTS, entry->first_element, entry->size);
    reader->directory->signals[index] = (yoke_signal_info){
        .path = text(reader, entry->path),
        .signal = {entry->handle, entry->first_value, entry->added_in, 1},
        .size = entry->size,
        .offset = entry->first_value * sizeof(double),
    };
    const yoke_signal_info **owner =
        &reader->directory
             ->by_handle[check_range(reader, entry->handle, 1, reader->directory->handle_count)];
    reader->damaged |= *owner != NULL;
    *owner = &reader->directory->signals[index];
}

static void read_element(struct reader *reader, const void *item, size_t index)
{
    const struct element_entry *entry = item;
    reader->directory->elements[index] = (yoke_element_info){
        .label = text(reader, entry->label),
        .unit = text(reader, entry->unit),
        .lower = entry->lower,
        .upper = entry->upper,
        .variance = entry->variance,
        .mode = (yoke_control_mode)check_range(reader, entry->mode, 0, YOKE_ACTUATOR),
        .sets = (yoke_control_mode)check_range(reader, entry->sets, 0, YOKE_POSITION),
        .scale = entry->scale,
        .scaled_unit = entry->sets ? text(reader, entry->scaled_unit) : "",
    };
}

static void read_group(struct reader *reader, const void *item, size_t index)
{
    const struct group_entry *entry = item;
    const yoke_signal_info *control = signal(reader, entry->control_signal, 0);
    const uint32_t *members = entries(reader, TABLE_MEMBERS, entry->first_member, entry->count);
    size_t size = entry->count * row_count(reader->client->copies);
    region_range(reader, REGION_INITIAL_CONTROLS, entry->first_initial, size);
    region_range(reader, REGION_HOLDERS, entry->slot, 1);
    region_range(reader, REGION_CONTROLS, entry->slot_offset, control_copy_offset(size, 2));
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
    yoke_shape_info *shape = &reader->directory->shapes[index];
    *shape = (yoke_shape_info){
        .link = link_or_none(reader, entry->link),
        .type = (yoke_shape_type)check_range(reader, entry->type, 0, YOKE_MESH),
        .visual = entry->visual,
        .vertex_count = entry->vertex_count,
        .triangle_count = entry->triangle_count,
        .vertices = geometry(reader, entry->vertices, entry->vertex_count * sizeof(float[3]), true),
        .triangles =
            geometry(reader, entry->triangles, entry->triangle_count * sizeof(uint32_t[3]), true),
        .texture_points =
            geometry(reader, entry->texture_points, entry->vertex_count * sizeof(float[2]), false),
        .texture = geometry(reader, entry->texture, entry->texture_bytes, true),
        .texture_bytes = entry->texture_bytes,
        .texture_size = entry->texture_size,
    };
    memcpy(shape->pose, entry->pose, sizeof shape->pose);
    memcpy(shape->size, entry->size, sizeof shape->size);
    memcpy(shape->color, entry->color, sizeof shape->color);
    /* Only for files: on a live segment this would page every mesh into every client. */
    for (size_t i = 0; reader->client->is_copy && !reader->damaged && i < 3 * shape->triangle_count;
         i++)
        check_range(reader, shape->triangles[i], 1, shape->vertex_count);
}

static void read_world(struct reader *reader)
{
    const struct catalog *catalog = reader->catalog;
    const struct header *header = (const void *)reader->client->base;
    const char **words = reader->directory->words;
    range(reader, TABLE_WORDS, catalog->file_count, catalog->argument_count);
    reader->directory->world = (yoke_world_info){
        .name = text(reader, catalog->name),
        .engine = text(reader, catalog->engine),
        .file = text(reader, catalog->file),
        .mode = (yoke_clock_mode)check_range(reader, header->mode, 0, YOKE_REALTIME),
        .step_size = catalog->step_size,
        .history = header->history,
        .generation = catalog->generation,
        .capabilities = text(reader, catalog->capabilities),
        .has_origin = catalog->has_origin,
        .origin = {catalog->origin[0], catalog->origin[1], catalog->origin[2]},
        .heading = catalog->heading,
        .file_count = catalog->file_count,
        .argument_count = catalog->argument_count,
        .files = words,
        .arguments = reader->damaged ? words : words + catalog->file_count,
    };
}

static bool tables_fit(const struct catalog *catalog)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        uint64_t offset = catalog->tables[id].offset;
        if (offset % 8 || offset + catalog->tables[id].count * entry_size(id) > catalog->size)
            return false;
    }
    size_t text_size = catalog->tables[TABLE_STRINGS].count;
    return text_size && !*(const char *)catalog_entry(catalog, TABLE_STRINGS, text_size - 1);
}

/* The arrays of struct directory, with their lengths. */
#define ARRAYS(X)                                                                                  \
    X(words, COUNT(WORDS))                                                                         \
    X(objects, COUNT(OBJECTS))                                                                     \
    X(links, COUNT(LINKS))                                                                         \
    X(link_extras, COUNT(LINKS))                                                                   \
    X(joints, COUNT(JOINTS))                                                                       \
    X(joint_wrenches, COUNT(JOINTS))                                                               \
    X(sensors, COUNT(SENSORS))                                                                     \
    X(devices, COUNT(DEVICES))                                                                     \
    X(optics, COUNT(SENSORS))                                                                      \
    X(signals, COUNT(SIGNALS))                                                                     \
    X(by_handle, directory->handle_count)                                                          \
    X(elements, COUNT(ELEMENTS))                                                                   \
    X(groups, COUNT(GROUPS))                                                                       \
    X(shapes, COUNT(SHAPES))                                                                       \
    X(shapes_held, COUNT(SHAPES))

/* One more than needed, so that a failed check's index 0 is always there. */
static bool allocate(const yoke_client *client, struct directory *directory)
{
#define COUNT(id) (size_t)directory->catalog->tables[TABLE_##id].count
    const struct signal_entry *signals = catalog_entry(directory->catalog, TABLE_SIGNALS, 0);
    for (size_t i = 0; i < COUNT(SIGNALS); i++)
        if (signals[i].handle >= directory->handle_count &&
            signals[i].handle < region_count(client, REGION_HANDLES))
            directory->handle_count = signals[i].handle + 1;
#define X(name, count) (directory->name = calloc((count) + 1, sizeof *directory->name)) &&
    return ARRAYS(X) true;
#undef X
}

void directory_free(struct directory *directory)
{
    while (directory) {
        struct directory *older = directory->older;
#define X(name, count) free((void *)directory->name);
        ARRAYS(X)
#undef X
        free(directory->catalog);
        free(directory);
        directory = older;
    }
}

static bool read_tables(const yoke_client *client, struct directory *directory)
{
    /* Signals come before whatever names one. */
    static void (*const readers[TABLE_COUNT])(struct reader *, const void *, size_t) = {
        [TABLE_WORDS] = read_word,       [TABLE_SIGNALS] = read_signal,
        [TABLE_ELEMENTS] = read_element, [TABLE_OBJECTS] = read_object,
        [TABLE_LINKS] = read_link,       [TABLE_JOINTS] = read_joint,
        [TABLE_SENSORS] = read_sensor,   [TABLE_DEVICES] = read_device,
        [TABLE_GROUPS] = read_group,     [TABLE_SHAPES] = read_shape,
        [TABLE_SITES] = read_site,
    };
    struct reader reader = {client, directory, directory->catalog, false};
    read_world(&reader);
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        for (size_t i = 0; readers[id] && i < reader.catalog->tables[id].count; i++)
            readers[id](&reader, catalog_entry(reader.catalog, id, i), i);
    return !reader.damaged;
}

/* The kernel writes its two copies in turn, so only a second change can tear this one. NULL if it
 * is damaged, or memory is short. */
static struct catalog *copy_catalog(const yoke_client *client)
{
    for (uint64_t tried = 0, generation; (generation = LOAD(&client->run->generation)) != tried;) {
        const struct catalog *shared = region_item(client, REGION_DIRECTORY, generation % 2);
        size_t size = shared->size;
        bool fits = size >= sizeof *shared && size <= client->regions[REGION_DIRECTORY].stride;
        struct catalog *copy = fits ? malloc(size) : NULL;
        if (copy)
            memcpy((void *)copy, shared, size);
        if (copy && seqlock_held(&shared->generation, generation) && copy->size == size)
            return copy;
        free(copy);
        tried = generation;
    }
    return NULL;
}

int directory_update(yoke_client *client)
{
    struct directory *old = client->directory;
    if (old && old->world.generation == LOAD(&client->run->generation))
        return YOKE_OK;
    struct directory *directory = calloc(1, sizeof *directory);
    if (!directory || !(directory->catalog = copy_catalog(client)) ||
        !tables_fit(directory->catalog) || !allocate(client, directory) ||
        !read_tables(client, directory)) {
        directory_free(directory);
        return fail(YOKE_ERROR_FORMAT, "the segment's directory is damaged, or memory is short");
    }
    directory->older = old;
    if (old && !old->lent) {
        directory->older = old->older;
        old->older = NULL;
        directory_free(old);
    }
    client->directory = directory;
    return YOKE_OK;
}

int yoke_refresh(yoke_client *client)
{
    int result = directory_update(client);
    if (result < 0 || client->refreshed == client->directory->world.generation)
        return result;
    client->refreshed = client->directory->world.generation;
    directory_free(client->directory->older);
    client->directory->older = NULL;
    lock_geometry(client->descriptor, LOCK_NOT, 0, 0);
    memset(client->directory->shapes_held, false, table_count(client, TABLE_SHAPES));
    return 1;
}
