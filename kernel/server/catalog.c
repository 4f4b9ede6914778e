/* Serializes the directory of a world, in the format of shm/layout/catalog.h. */
#include <string.h>

#include "kernel/model/mounting.h"
#include "kernel/server/placement.h"

struct writer {
    struct placement_builder *builder;
    const struct world *world;
    const struct signals *signals;
    struct arena scratch;
    size_t cameras_left_out;
    struct {
        void *items;
        size_t count;
    } tables[TABLE_COUNT];
    size_t text_room; /* of TABLE_STRINGS */
};

static void *append(struct writer *writer, enum table_id id)
{
    size_t size = entry_size(id);
    writer->tables[id].items =
        arena_grow(&writer->scratch, writer->tables[id].items, writer->tables[id].count, size);
    return (char *)writer->tables[id].items + size * writer->tables[id].count++;
}

#define APPEND(writer, id, type) (*(type *)append((writer), TABLE_##id))

static uint32_t next(const struct writer *writer, enum table_id id)
{
    return (uint32_t)writer->tables[id].count;
}

/* Adds a string to TABLE_STRINGS, and returns its offset. */
static uint32_t text(struct writer *writer, const char *string)
{
    uint32_t offset = next(writer, TABLE_STRINGS);
    size_t size = strlen(string) + 1;
    if (offset + size > writer->text_room) {
        writer->text_room = 2 * (offset + size);
        writer->tables[TABLE_STRINGS].items =
            arena_widen(&writer->scratch, writer->tables[TABLE_STRINGS].items, offset, 1, offset,
                        writer->text_room - offset);
    }
    memcpy((char *)writer->tables[TABLE_STRINGS].items + offset, string, size);
    writer->tables[TABLE_STRINGS].count += size;
    return offset;
}

static uint32_t add_words(struct writer *writer, struct words words)
{
    for (size_t i = 0; i < words.count; i++) {
        uint32_t offset = text(writer, words.items[i]);
        APPEND(writer, WORDS, uint32_t) = offset;
    }
    return (uint32_t)words.count;
}

static void add_shapes(struct writer *writer, uint32_t link, bool visual,
                       const struct shape *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct shape *shape = &shapes[i];
        const struct mesh *mesh = shape->type == YOKE_MESH ? shape->mesh : NULL;
        struct shape_entry entry = {.texture_size = shape->texture_size,
                                    .link = link,
                                    .type = shape->type,
                                    .visual = visual};
        memcpy(entry.pose, &shape->pose, sizeof entry.pose);
        memcpy(entry.color, shape->color, sizeof entry.color);
        vec3_store(entry.size, shape->size);
        if (mesh) {
            entry.vertex_count = (uint32_t)mesh->vertex_count;
            entry.triangle_count = (uint32_t)mesh->triangle_count;
            entry.vertices =
                place_blob(writer->builder, mesh->vertices, mesh->vertex_count * sizeof(float[3]));
            entry.triangles = place_blob(writer->builder, mesh->triangles,
                                         mesh->triangle_count * sizeof(uint32_t[3]));
            entry.texture_points = place_blob(writer->builder, mesh->texture_points,
                                              mesh->vertex_count * sizeof(float[2]));
        }
        if (shape->texture && visual) {
            entry.texture =
                place_blob(writer->builder, shape->texture->bytes, shape->texture->size);
            entry.texture_bytes = (uint32_t)shape->texture->size;
        }
        APPEND(writer, SHAPES, struct shape_entry) = entry;
    }
}

/* A model's link as an index into TABLE_LINKS, which leaves hidden links out. */
static uint32_t link_index(const struct writer *writer, size_t object, size_t link)
{
    return link == NONE ? LAYOUT_NONE
                        : (uint32_t)writer->signals->objects[object].shown_links[link];
}

static void add_link(struct writer *writer, size_t object, size_t index)
{
    const struct model *model = &writer->world->models[object];
    const struct object_signals *signals = &writer->signals->objects[object];
    struct link link = model_link_inertial(model, index);
    struct link_entry entry = {
        .mass = link.mass,
        .name = text(writer, link.name),
        .object = (uint32_t)object,
        .parent = link_index(writer, object, model_shown_parent(model, index)),
        .pose_signal = (uint32_t)signals->poses[index],
        .acceleration_signal = (uint32_t)signals->accelerations[index],
    };
    vec3_store(entry.center, link.center);
    memcpy(entry.inertia, &link.inertia, sizeof entry.inertia);
    add_shapes(writer, next(writer, TABLE_LINKS), true, link.visuals, link.visual_count);
    add_shapes(writer, next(writer, TABLE_LINKS), false, link.collisions, link.collision_count);
    APPEND(writer, LINKS, struct link_entry) = entry;
}

static void add_site(struct writer *writer, size_t object, struct site site)
{
    struct site_entry entry = {.name = text(writer, site.name),
                               link_index(writer, object, site.link)};
    memcpy(entry.pose, &site.pose, sizeof entry.pose);
    APPEND(writer, SITES, struct site_entry) = entry;
}

static void add_joint(struct writer *writer, size_t object, size_t index)
{
    const struct model *model = &writer->world->models[object];
    const struct joint *joint = &model->joints[index];
    struct world_link end = scene_joint_child(writer->world, object, index);
    uint32_t parent = link_index(writer, object, joint->parent),
             child = link_index(writer, end.object, end.link);
    struct joint_entry entry = {
        .parent_link = parent,
        .child_link = child == LAYOUT_NONE ? parent : child,
        .first_axis = (uint32_t)(joint->axis_count ? joint->first_axis : 0),
        .axis_count = (uint32_t)joint->axis_count,
        .wrench_signal = (uint32_t)writer->signals->objects[object].wrenches[index],
        .broken = child == LAYOUT_NONE,
    };
    entry.name = text(writer, joint->name);
    entry.type = text(writer, joint->type);
    size_t leader = joint->axis_count ? model->axes[joint->first_axis].leader : NONE;
    entry.leader = text(writer, leader == NONE ? "" : model->axes[leader].name);
    memcpy(entry.pose, &joint->in_child, sizeof entry.pose);
    if (joint->axis_count)
        vec3_store(entry.direction, model->axes[joint->first_axis].direction);
    APPEND(writer, JOINTS, struct joint_entry) = entry;
}

/* A camera that nobody has asked for is only left out, with a warning as the first of them comes.
 */
static int lack_room(struct writer *writer, size_t object, const struct device *sensor,
                     size_t signal)
{
    const struct placement_builder *builder = writer->builder;
    const char *message =
        arena_format(&writer->scratch,
                     "there is no room for the images of '%s/%s': a run has up to %d "
                     "cameras and lidars, and those that are added to it must fit in limits.images",
                     writer->world->models[object].name, sensor->name, MOST_OPTICS);
    if (!sensor->optics->on_demand)
        return report_error(builder->report, NOWHERE, "%s", message);
    bool is_new = !builder->previous || !table_get(&builder->previous->signals_by_path,
                                                   writer->signals->signals[signal].path);
    if (is_new && writer->cameras_left_out++ == 0)
        report_warning(builder->report, NOWHERE, "%s; leaving out this one and any others",
                       message);
    return 0;
}

static void describe_optics(struct writer *writer, const struct ring *place,
                            const struct device *sensor, struct sensor_entry *entry)
{
    yoke_optics_info filtered = filtered_optics(sensor), *optics = &filtered;
    entry->period = optics->period;
#define X(name) entry->name = optics->name;
    OPTICS_NUMBERS(X)
#undef X
    memcpy(entry->distortion, optics->distortion, sizeof entry->distortion);
    entry->slots = (uint32_t)optics->slots;
    entry->segmentation = optics->segmentation;
    entry->depth_only = optics->depth_only;
    entry->copies = (uint32_t)writer->builder->draft->scene.copies;
    entry->on_demand = optics->on_demand;
    entry->tracks = sensor->type->has_readings;
    entry->ring_offset = place->offset;
    entry->ring_index = (uint32_t)(place - writer->builder->rings->all);
    entry->awaits_renderer = !place->is_of_scene && writer->builder->has_renderer;
    entry->width = (uint32_t)optics->width;
    entry->height = (uint32_t)optics->height;
    entry->gimbal = optics->gimbal;
    entry->instant = optics->instant;
    entry->first_elevation = optics->elevations ? next(writer, TABLE_NUMBERS) : LAYOUT_NONE;
    for (size_t i = 0; optics->elevations && i < optics->height; i++)
        APPEND(writer, NUMBERS, double) = optics->elevations[i];
}

static int add_sensor(struct writer *writer, size_t object, size_t index)
{
    const struct device *sensor = &writer->builder->draft->scene.objects[object].devices[index];
    struct sensor_entry entry = {
        .object = (uint32_t)object,
        .link = link_index(writer, object, sensor->link),
        .first_signal = (uint32_t)writer->signals->objects[object].devices[index],
    };
    entry.name = text(writer, sensor->name);
    entry.type = text(writer, sensor->type->name);
    entry.ros_names = text(writer, sensor->ros_names ? sensor->ros_names : "");
    memcpy(entry.pose, &sensor->pose, sizeof entry.pose);
    const struct filters *filters = filters_of(sensor);
    double step_size = writer->world->step_size;
    entry.period = filters->rate > 0 && filters->rate * step_size < 1 ? 1 / filters->rate : 0;
    entry.delay = (double)delay_in_steps(filters->delay, step_size) * step_size;
    while (sensor->outputs[entry.signal_count].name)
        entry.signal_count++;
    if (entry.signal_count == 0)
        entry.first_signal = 0;
    if (sensor->optics) {
        const struct ring *place =
            place_optics(writer->builder, writer->world->models[object].name, sensor);
        if (!place)
            return lack_room(writer, object, sensor, entry.first_signal);
        describe_optics(writer, place, sensor, &entry);
    }
    if (sensor->type->kind == DEVICE_SENSOR)
        APPEND(writer, SENSORS, struct sensor_entry) = entry;
    else
        APPEND(writer, DEVICES, struct sensor_entry) = entry;
    return 0;
}

static int add_object(struct writer *writer, size_t index)
{
    static const char *const bases[] = {
        [BASE_FIXED] = "fixed", [BASE_FREE] = "free", [BASE_PRESCRIBED] = "prescribed"};
    const struct model *model = &writer->world->models[index];
    struct object_entry entry = {
        .mass = model_mass(model),
        .id = (uint32_t)writer->builder->draft->owners[index].id,
        .first_link = next(writer, TABLE_LINKS),
        .root_link = link_index(writer, index, model->order[0]),
        .first_joint = next(writer, TABLE_JOINTS),
        .ros_namespace = model->ros_namespace,
    };
    entry.name = text(writer, model->name);
    entry.base = text(writer, model_rides(model) ? "mounted" : bases[model->base]);
    entry.controller_files = text(writer, model->controllers ? model->controllers->paths : "");
    entry.urdf_bytes = model->urdf ? (uint32_t)strlen(model->urdf) : 0;
    entry.urdf = place_blob(writer->builder, model->urdf, entry.urdf_bytes);
    size_t parent = world_parent_of(writer->world, index);
    entry.parent = parent == NONE ? LAYOUT_NONE : link_index(writer, parent, model->mounting.link);
    for (size_t i = 0; i < model->link_count; i++)
        if (!model->links[i].hidden)
            add_link(writer, index, i);
    for (size_t i = 0; i < model->site_count; i++)
        add_site(writer, index, model->sites[i]);
    if (model_main_link(model) != model->order[0])
        add_site(writer, index, (struct site){"", model_main_link(model), POSE_IDENTITY});
    for (size_t i = 0; i < model->joint_count; i++)
        if (!model->joints[i].hidden)
            add_joint(writer, index, i);
    entry.link_count = next(writer, TABLE_LINKS) - entry.first_link;
    entry.joint_count = next(writer, TABLE_JOINTS) - entry.first_joint;
    APPEND(writer, OBJECTS, struct object_entry) = entry;
    const struct object *object = &writer->builder->draft->scene.objects[index];
    for (size_t i = 0; i < object->device_count; i++)
        if (object->devices[i].type->kind != DEVICE_IMPLIED && add_sensor(writer, index, i) < 0)
            return -1;
    return 0;
}

static void add_signals(struct writer *writer)
{
    const struct signals *all = writer->signals;
    for (size_t i = 0; i < all->signal_count; i++) {
        const struct signal *signal = &all->signals[i];
        const struct signal_place *place = &writer->builder->placement->signal_places[i];
        APPEND(writer, SIGNALS, struct signal_entry) = (struct signal_entry){
            text(writer, signal->path),      (uint32_t)place->offset, (uint32_t)signal->size,
            (uint32_t)signal->first_element, place->handle,           place->added_in};
    }
    for (size_t i = 0; i < all->element_count; i++) {
        const yoke_element_info *element = &all->elements[i];
        struct element_entry entry = {element->lower, element->upper,        element->variance,
                                      element->scale, .mode = element->mode, .sets = element->sets};
        entry.label = text(writer, element->label);
        entry.unit = text(writer, element->unit);
        entry.scaled_unit = element->sets ? text(writer, element->scaled_unit) : 0;
        APPEND(writer, ELEMENTS, struct element_entry) = entry;
    }
}

static void add_group(struct writer *writer, size_t index)
{
    const struct control_group *group = &writer->signals->groups[index];
    size_t slot = writer->builder->placement->group_slots[index];
    APPEND(writer, GROUPS, struct group_entry) = (struct group_entry){
        .slot_offset = writer->builder->placement->slots[slot].offset,
        .slot = (uint32_t)slot,
        .first_initial = (uint32_t)writer->builder->placement->slots[slot].first_initial,
        .name = text(writer, group->name),
        .control_signal = (uint32_t)group->signal,
        .first_member = next(writer, TABLE_MEMBERS),
        .count = (uint32_t)group->count,
        .required = group->required,
    };
    for (size_t i = 0; i < group->count; i++)
        APPEND(writer, MEMBERS, uint32_t) = group->elements[i];
}

static struct catalog describe_world(struct writer *writer)
{
    const struct draft *draft = writer->builder->draft;
    const struct scene *scene = &draft->scene;
    struct catalog catalog = {
        .step_size = scene->world.step_size,
        .origin = {scene->origin.latitude, scene->origin.longitude, scene->origin.altitude},
        .heading = scene->origin.heading,
        .has_origin = scene->has_origin,
    };
    catalog.name = text(writer, writer->builder->name);
    catalog.engine = text(writer, scene->engine);
    catalog.file = text(writer, scene->file);
    catalog.capabilities = text(writer, writer->builder->capabilities);
    catalog.file_count = add_words(writer, scene->files);
    for (size_t i = 0; i < draft->edit_count; i++)
        catalog.file_count += add_words(writer, draft->edits[i]->files);
    catalog.argument_count = add_words(writer, scene->arguments);
    return catalog;
}

static struct catalog *join_tables(const struct writer *writer, struct catalog *head,
                                   struct arena *arena)
{
    head->size = sizeof *head;
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        head->tables[id].offset = (uint32_t)head->size;
        head->tables[id].count = next(writer, id);
        head->size += round_up(writer->tables[id].count * entry_size(id), sizeof(double));
    }
    char *bytes = memcpy(arena_alloc(arena, head->size, 1), head, sizeof *head);
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        if (writer->tables[id].count)
            memcpy(bytes + head->tables[id].offset, writer->tables[id].items,
                   writer->tables[id].count * entry_size(id));
    return (struct catalog *)bytes;
}

int catalog_write(struct placement_builder *builder)
{
    const struct world *world = &builder->draft->scene.world;
    struct writer writer = {.builder = builder, .world = world, .signals = builder->signals};
    struct catalog head = describe_world(&writer);
    int status = 0;
    add_signals(&writer);
    for (size_t i = 0; i < builder->signals->group_count; i++)
        add_group(&writer, i);
    for (size_t i = 0; i < world->model_count && status == 0; i++)
        status = add_object(&writer, i);
    add_shapes(&writer, LAYOUT_NONE, true, &world->ground, world->has_ground);
    add_shapes(&writer, LAYOUT_NONE, false, &world->ground, world->has_ground);
    if (status == 0)
        builder->placement->catalog = join_tables(&writer, &head, &builder->placement->arena);
    arena_free(&writer.scratch);
    return status;
}
