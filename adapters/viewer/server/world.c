/* The directory as JSON, and the meshes and textures that it names. */
#include <inttypes.h>
#include <string.h>

#include "adapters/viewer/server/recording.h"
#include "adapters/viewer/server/view.h"

static void write_link_index(struct json *json, const char *key, size_t link)
{
    json_number(json, key, link == YOKE_NO_LINK ? -1 : (double)link);
}

static void write_object(struct json *json, const yoke_client *client, size_t index)
{
    const yoke_object_info *object = yoke_object_at(client, index);
    json_text(json, "name", object->name);
    json_text(json, "base", object->base);
    json_number(json, "mass", object->mass);
    write_link_index(json, "root", object->root_link);
    json_begin_array(json, "joints");
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(client, object->first_joint + i);
        json_begin_object(json, NULL);
        json_text(json, "name", joint->name);
        json_whole(json, "first_axis", joint->first_axis);
        json_whole(json, "axis_count", joint->axis_count);
        json_text(json, "type", joint->type);
        json_text(json, "leader", joint->leader);
        json_bool(json, "broken", joint->broken);
        json_whole(json, "parent", joint->parent_link);
        json_whole(json, "child", joint->child_link);
        json_numbers(json, "pose", joint->pose, 7);
        json_numbers(json, "direction", joint->direction, 3);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_link(struct json *json, const yoke_client *client, size_t index)
{
    const yoke_link_info *link = yoke_link_at(client, index);
    json_text(json, "name", link->name);
    json_whole(json, "object", link->object);
    write_link_index(json, "parent", link->parent);
    json_number(json, "mass", link->mass);
}

static void write_sensor(struct json *json, const yoke_client *client, size_t index)
{
    const yoke_sensor_info *sensor = yoke_sensor_at(client, index);
    json_text(json, "name", sensor->name);
    json_text(json, "type", sensor->type);
    json_whole(json, "object", sensor->object);
}

static void write_signal(struct json *json, const yoke_client *client, size_t index)
{
    const yoke_signal_info *info = yoke_signal_at(client, index);
    json_text(json, "path", info->path);
    json_begin_array(json, "elements");
    const yoke_element_info *element;
    for (size_t i = 0; (element = yoke_element_at(client, info->signal, i)); i++) {
        json_begin_object(json, NULL);
        json_text(json, "label", element->label);
        json_text(json, "unit", element->unit);
        if (isfinite(element->lower) && isfinite(element->upper))
            json_numbers(json, "range", (double[]){element->lower, element->upper}, 2);
        if (element->mode != YOKE_NOT_A_CONTROL)
            json_text(json, "mode", yoke_control_mode_name(element->mode));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_group(struct json *json, const yoke_client *client, size_t index)
{
    const yoke_group_info *group = yoke_group_at(client, index);
    json_text(json, "name", group->name);
    json_begin_array(json, "elements");
    for (size_t i = 0; i < group->count; i++)
        json_whole(json, NULL, group->elements[i]);
    json_end_array(json);
}

/* A shape's large data: a mesh's three arrays, then the texture. */
enum { MESH_BLOCKS = 3, BLOCKS = 4 };

struct blocks {
    struct block {
        const char *key;
        const void *bytes;
        size_t size;
    } each[BLOCKS];
};

static struct blocks blocks_of(const yoke_shape_info *shape)
{
    size_t points = shape->texture_points ? shape->vertex_count : 0;
    return (struct blocks){{
        {"vertices", shape->vertices, shape->vertex_count * 3 * sizeof(float)},
        {"triangles", shape->triangles, shape->triangle_count * 3 * sizeof(uint32_t)},
        {"texture_points", shape->texture_points, points * 2 * sizeof(float)},
        {"image", shape->texture, shape->texture_bytes},
    }};
}

/* Named by its content, a mesh is fetched once however often the directory changes. */
static void write_digest(struct json *json, const char *key, const struct block *blocks,
                         size_t count)
{
    uint64_t digest = 0;
    for (const struct block *block = blocks; block < blocks + count; block++) {
        for (size_t at = 0; at < block->size; at += sizeof digest) {
            uint64_t word = 0;
            if (block->size - at >= sizeof word)
                memcpy(&word, (const char *)block->bytes + at, sizeof word);
            else
                memcpy(&word, (const char *)block->bytes + at, block->size - at);
            digest = (digest ^ word ^ digest >> 29) * UINT64_C(0x9e3779b97f4a7c15) + 1;
        }
    }
    char text[17];
    snprintf(text, sizeof text, "%" PRIx64, digest);
    json_text(json, key, text);
}

static void write_shape(struct json *json, const yoke_client *client, size_t index)
{
    static const char *const types[] = {
        [YOKE_BOX] = "box",         [YOKE_SPHERE] = "sphere",       [YOKE_CYLINDER] = "cylinder",
        [YOKE_CAPSULE] = "capsule", [YOKE_ELLIPSOID] = "ellipsoid", [YOKE_PLANE] = "plane",
        [YOKE_MESH] = "mesh"};
    const yoke_shape_info *shape = yoke_shape_at(client, index);
    const float *color = shape->color;
    struct blocks blocks = blocks_of(shape);
    write_link_index(json, "link", shape->link);
    json_text(json, "type", (size_t)shape->type < COUNT_OF(types) ? types[shape->type] : "box");
    json_bool(json, "visual", shape->visual);
    json_numbers(json, "pose", shape->pose, 7);
    json_numbers(json, "size", shape->size, 3);
    json_numbers(json, "color", (double[]){color[0], color[1], color[2], color[3]}, 4);
    json_number(json, "texture_size", shape->texture_size);
    if (shape->type == YOKE_MESH)
        write_digest(json, "mesh", blocks.each, MESH_BLOCKS);
    if (shape->texture)
        write_digest(json, "texture", blocks.each + MESH_BLOCKS, 1);
}

#define WRITE_TABLE(json, client, key, at, write)                                                  \
    do {                                                                                           \
        json_begin_array(json, key);                                                               \
        for (size_t i = 0; at(client, i); i++) {                                                   \
            json_begin_object(json, NULL);                                                         \
            write(json, client, i);                                                                \
            json_end_object(json);                                                                 \
        }                                                                                          \
        json_end_array(json);                                                                      \
    } while (0)

static int answer_world(const struct invocation *in)
{
    const yoke_client *client = in->node->client;
    const yoke_world_info *world = yoke_world(client);
    json_text(in->json, "name", world->name);
    json_text(in->json, "scene", basename(world->file));
    json_text(in->json, "recording", recording_name(view_recordings[REPLAYED]));
    json_text(in->json, "ghost", recording_name(view_recordings[GHOST]));
    json_text(in->json, "engine", world->engine);
    json_text(in->json, "mode", yoke_clock_mode_name(world->mode));
    json_number(in->json, "step_size", world->step_size);
    json_whole(in->json, "generation", world->generation);
    WRITE_TABLE(in->json, client, "objects", yoke_object_at, write_object);
    WRITE_TABLE(in->json, client, "links", yoke_link_at, write_link);
    WRITE_TABLE(in->json, client, "sensors", yoke_sensor_at, write_sensor);
    WRITE_TABLE(in->json, client, "signals", yoke_signal_at, write_signal);
    WRITE_TABLE(in->json, client, "groups", yoke_group_at, write_group);
    WRITE_TABLE(in->json, client, "shapes", yoke_shape_at, write_shape);
    return 0;
}

static int answer_shape(const struct invocation *in)
{
    const yoke_shape_info *shape =
        yoke_shape_at(in->node->client, view_whole(view_argument(in, "shape")));
    if (!shape || !view_is_current(in))
        return report_error(in->report, NOWHERE, "there is no such shape; ask for the world again");
    bool image = cJSON_IsTrue(view_argument(in, "image"));
    struct blocks blocks = blocks_of(shape);
    for (size_t i = 0; i < BLOCKS; i++)
        if (image == (i == MESH_BLOCKS) && blocks.each[i].size)
            ros_buffer_base64(in->out, blocks.each[i].key, blocks.each[i].bytes,
                              blocks.each[i].size);
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/world", answer_world, state);
    view_serve(node, "/view/shape", answer_shape, state);
}

const struct ros_module view_world_module = {.advertise = advertise};
