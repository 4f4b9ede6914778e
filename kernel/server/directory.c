/* Describes the scene in the segment's own terms. */
#include <string.h>

#include "kernel/server/segment.h"

/* Where a mesh lies, so that shapes can share it. */
struct placed_mesh {
    const struct mesh *mesh;
    uint32_t first_vertex, first_triangle;
};

struct writer {
    struct table *tables;
    struct arena *arena;
    const struct signals *signals;
    struct placed_mesh *meshes;
    size_t mesh_count;
};

static void *append(struct writer *writer, enum region_id id, size_t size)
{
    struct table *table = &writer->tables[id];
    table->items = arena_grow(writer->arena, table->items, table->count, size);
    return (char *)table->items + size * table->count++;
}

#define APPEND(writer, id, type) (*(type *)append((writer), (id), sizeof(type)))

static uint32_t next(const struct writer *writer, enum region_id id)
{
    return (uint32_t)writer->tables[id].count;
}

static uint32_t text(struct writer *writer, const char *string)
{
    uint32_t offset = next(writer, REGION_STRINGS);
    do
        APPEND(writer, REGION_STRINGS, char) = *string;
    while (*string++);
    return offset;
}

static const struct placed_mesh *place_mesh(struct writer *writer, const struct mesh *mesh)
{
    for (size_t i = 0; i < writer->mesh_count; i++)
        if (writer->meshes[i].mesh == mesh)
            return &writer->meshes[i];
    struct placed_mesh *placed = ARENA_APPEND(writer->arena, writer->meshes, writer->mesh_count);
    *placed =
        (struct placed_mesh){mesh, next(writer, REGION_VERTICES), next(writer, REGION_TRIANGLES)};
    writer->tables[REGION_VERTICES].count += mesh->vertex_count;
    writer->tables[REGION_TRIANGLES].count += mesh->triangle_count;
    return placed;
}

static void gather_meshes(struct writer *writer)
{
    float (*vertices)[3] = writer->tables[REGION_VERTICES].items =
        arena_alloc(writer->arena, next(writer, REGION_VERTICES), sizeof *vertices);
    uint32_t (*triangles)[3] = writer->tables[REGION_TRIANGLES].items =
        arena_alloc(writer->arena, next(writer, REGION_TRIANGLES), sizeof *triangles);
    for (size_t i = 0; i < writer->mesh_count; i++) {
        const struct placed_mesh *placed = &writer->meshes[i];
        memcpy(vertices + placed->first_vertex, placed->mesh->vertices,
               placed->mesh->vertex_count * sizeof *vertices);
        memcpy(triangles + placed->first_triangle, placed->mesh->triangles,
               placed->mesh->triangle_count * sizeof *triangles);
    }
}

static void add_shapes(struct writer *writer, uint32_t link, bool visual,
                       const struct shape *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct shape *shape = &shapes[i];
        struct shape_entry entry = {.link = link, .type = shape->type, .visual = visual};
        memcpy(entry.pose, &shape->pose, sizeof entry.pose);
        memcpy(entry.color, shape->color, sizeof entry.color);
        vec3_store(entry.size, shape->size);
        if (shape->type == YOKE_MESH) {
            const struct placed_mesh *placed = place_mesh(writer, shape->mesh);
            entry.first_vertex = placed->first_vertex;
            entry.vertex_count = (uint32_t)shape->mesh->vertex_count;
            entry.first_triangle = placed->first_triangle;
            entry.triangle_count = (uint32_t)shape->mesh->triangle_count;
        }
        APPEND(writer, REGION_SHAPES, struct shape_entry) = entry;
    }
}

static void add_links(struct writer *writer, uint32_t object, const struct model *model)
{
    uint32_t signal = (uint32_t)writer->signals->objects[object].first_link;
    for (const struct link *link = model->links; link < model->links + model->link_count; link++) {
        uint32_t index = next(writer, REGION_LINKS);
        APPEND(writer, REGION_LINKS, struct link_entry) =
            (struct link_entry){text(writer, link->name), object, signal, signal + 1};
        signal += 2;
        add_shapes(writer, index, true, link->visuals, link->visual_count);
        add_shapes(writer, index, false, link->collisions, link->collision_count);
    }
}

static void add_joint(struct writer *writer, uint32_t first_link, const struct joint *joint)
{
    APPEND(writer, REGION_JOINTS, struct joint_entry) = (struct joint_entry){
        .name = text(writer, joint->name),
        .type = text(writer, joint->type),
        .parent_link = first_link + (uint32_t)joint->parent,
        .child_link = first_link + (uint32_t)joint->child,
        .first_axis = (uint32_t)joint->first_axis,
        .axis_count = (uint32_t)joint->axis_count,
    };
}

static void add_sensor(struct writer *writer, uint32_t object, uint32_t first_link,
                       const struct sensor *sensor, size_t first_signal)
{
    struct sensor_entry entry = {
        .name = text(writer, sensor->name),
        .type = text(writer, sensor->type->name),
        .object = object,
        .link = first_link + (uint32_t)sensor->link,
        .first_signal = (uint32_t)first_signal,
    };
    memcpy(entry.pose, &sensor->pose, sizeof entry.pose);
    while (sensor->type->quantities[entry.signal_count].name)
        entry.signal_count++;
    APPEND(writer, REGION_SENSORS, struct sensor_entry) = entry;
}

static void add_object(struct writer *writer, const struct model *model,
                       const struct object *object)
{
    uint32_t index = next(writer, REGION_OBJECTS), first_link = next(writer, REGION_LINKS);
    APPEND(writer, REGION_OBJECTS, struct object_entry) = (struct object_entry){
        .mass = model_mass(model),
        .name = text(writer, model->name),
        .first_link = first_link,
        .link_count = (uint32_t)model->link_count,
        .first_joint = next(writer, REGION_JOINTS),
        .joint_count = (uint32_t)model->joint_count,
    };
    add_links(writer, index, model);
    for (size_t i = 0; i < model->joint_count; i++)
        add_joint(writer, first_link, &model->joints[i]);
    for (size_t i = 0; i < object->sensor_count; i++)
        add_sensor(writer, index, first_link, &object->sensors[i],
                   writer->signals->objects[index].sensors[i]);
}

static void add_signals(struct writer *writer)
{
    const struct signals *all = writer->signals;
    for (size_t i = 0; i < all->signal_count; i++) {
        const struct signal *signal = &all->signals[i];
        APPEND(writer, REGION_SIGNALS, struct signal_entry) =
            (struct signal_entry){text(writer, signal->path), (uint32_t)signal->first_value,
                                  (uint32_t)signal->size, (uint32_t)signal->first_element};
    }
    for (size_t i = 0; i < all->element_count; i++) {
        const yoke_element_info *element = &all->elements[i];
        struct element_entry entry = {element->lower, element->upper, .mode = element->mode};
        entry.label = text(writer, element->label);
        entry.unit = text(writer, element->unit);
        APPEND(writer, REGION_ELEMENTS, struct element_entry) = entry;
    }
}

static void add_group(struct writer *writer, const struct control_group *group)
{
    APPEND(writer, REGION_GROUPS, struct group_entry) = (struct group_entry){
        .name = text(writer, group->name),
        .control_signal = (uint32_t)group->signal,
        .first_member = next(writer, REGION_MEMBERS),
        .count = (uint32_t)group->count,
        .required = group->required,
    };
    for (size_t i = 0; i < group->count; i++)
        APPEND(writer, REGION_MEMBERS, uint32_t) = group->elements[i];
}

void directory_describe(struct directory *directory, const struct simulation *simulation,
                        const char *name, struct arena *arena)
{
    const struct scene *scene = simulation->scene;
    struct writer writer = {directory->tables, arena, &simulation->signals, NULL, 0};
    struct header *header = &directory->header;
    header->name = text(&writer, name);
    header->engine = text(&writer, scene->engine);
    header->file = text(&writer, scene->file);
    header->step_size = scene->world.step_size;
    header->mode = scene->mode;
    header->generation = 1;
    add_signals(&writer);
    for (size_t i = 0; i < simulation->signals.group_count; i++)
        add_group(&writer, &simulation->signals.groups[i]);
    for (size_t i = 0; i < scene->world.model_count; i++)
        add_object(&writer, &scene->world.models[i], &scene->objects[i]);
    add_shapes(&writer, LAYOUT_NONE, true, &scene->world.ground, scene->world.has_ground);
    add_shapes(&writer, LAYOUT_NONE, false, &scene->world.ground, scene->world.has_ground);
    gather_meshes(&writer);
}
