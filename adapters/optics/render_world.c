#include "adapters/optics/render_world.h"

#include <string.h>

/* Baking copies a mesh for each use, so past this many triangles the rest are instances. */
enum { MOST_BAKED_FACETS = 1 << 20 };

enum { MOST_SUNLIT_SHAPES = 1 << 18, MOST_SUNLIT_CELLS = 512 /* a side */ };

#define GROUND_REPEAT 16.0 /* metres */

struct known_texture {
    const yoke_shape_info *info;
    struct texture texture;
};

struct builder {
    struct render_world *world;
    const yoke_client *client;
    struct report *report;
    struct arena scratch;
    struct known_texture *textures;
    const yoke_shape_info **prototype_shapes;
    size_t texture_count, prototype_count, baked_facets;
    bool *has_visual; /* of each link */
    bool *is_static;  /* of each object */
};

static void log_error(void *context, enum RTCError code, const char *text)
{
    (void)context;
    log_line("Embree: error %d: %s", code, text ? text : "");
}

int render_world_start(struct render_world *world, struct report *report)
{
    /* Built on one thread a tree is always the same, and so is which of two equal hits wins.
     * Debian 12's AVX-512 kernels are miscompiled: they store a 16-bit mask and read it back as 64
     * bits, so that a packet can loop for ever, depending on what lay on the stack. */
    *world = (struct render_world){.device = rtcNewDevice("threads=1,max_isa=avx2")};
    if (!world->device)
        return report_error(report, NOWHERE, "Embree cannot start: error %d",
                            rtcGetDeviceError(NULL));
    rtcSetDeviceErrorFunction(world->device, log_error, NULL);
    world->packet_width = packet_width(world->device);
    textures_start(&world->textures);
    world->built_in_texels = world->textures.count;
    return 0;
}

static void clear_static_body(struct render_world *world)
{
    if (world->static_body.scene)
        rtcReleaseScene(world->static_body.scene);
    world->static_body = (struct body){0};
    arena_free(&world->static_arena);
    raster_free(&world->sunlit);
}

static void clear(struct render_world *world)
{
    clear_static_body(world);
    for (size_t i = 0; i < world->prototype_count; i++)
        rtcReleaseScene(world->prototypes[i]->scene);
    arena_free(&world->arena);
    world->textures.count = world->built_in_texels;
    *world = (struct render_world){.device = world->device,
                                   .packet_width = world->packet_width,
                                   .textures = world->textures,
                                   .built_in_texels = world->built_in_texels,
                                   .bakes_nothing = world->bakes_nothing,
                                   .builds = world->builds + 1};
}

void render_world_free(struct render_world *world)
{
    clear(world);
    textures_free(&world->textures);
    if (world->device)
        rtcReleaseDevice(world->device);
}

static struct texture find_texture(struct builder *builder, const yoke_shape_info *info)
{
    for (size_t i = 0; i < builder->texture_count; i++) {
        const yoke_shape_info *other = builder->textures[i].info;
        if (other->texture_bytes == info->texture_bytes &&
            memcmp(other->texture, info->texture, info->texture_bytes) == 0)
            return builder->textures[i].texture;
    }
    struct known_texture *known =
        ARENA_APPEND(&builder->scratch, builder->textures, builder->texture_count);
    known->info = info;
    struct arena pixels = {0};
    struct picture picture;
    struct report why = {0};
    const yoke_link_info *link = yoke_link_at(builder->client, info->link);
    if (picture_decode(info->texture, info->texture_bytes, &picture, &pixels, &why) == 0)
        known->texture = textures_add(&builder->world->textures, &picture);
    else
        report_warning(builder->report, NOWHERE, "a texture of '%s' is left out: %s",
                       link ? yoke_object_at(builder->client, link->object)->name : "ground",
                       why.error);
    arena_free(&pixels);
    return known->texture;
}

static struct material material_of(struct builder *builder, const yoke_shape_info *info)
{
    struct material material = {{info->color[0], info->color[1], info->color[2]}, .texture = {0}};
    yoke_segment segment = yoke_segment_of(builder->client, info->link);
    memcpy(&material.segment, &segment, sizeof segment);
    if (info->texture) {
        material.texture = find_texture(builder, info);
    } else if (info->type == YOKE_PLANE) {
        material.texture = builder->world->textures.ground;
        for (int c = 0; c < 3; c++)
            material.color[c] /= GROUND_BRIGHTNESS;
    }
    return material;
}

static bool look_alike(const yoke_shape_info *a, const yoke_shape_info *b)
{
    return a->type == b->type && a->size[0] == b->size[0] && a->size[1] == b->size[1] &&
           a->size[2] == b->size[2] && a->vertices == b->vertices && a->triangles == b->triangles &&
           a->triangle_count == b->triangle_count && a->texture_points == b->texture_points &&
           a->texture_size == b->texture_size && !a->texture == !b->texture;
}

static const struct body *find_prototype(struct builder *builder, const yoke_shape_info *info)
{
    struct render_world *world = builder->world;
    for (size_t i = 0; i < builder->prototype_count; i++)
        if (look_alike(builder->prototype_shapes[i], info))
            return world->prototypes[i];
    *ARENA_APPEND(&builder->scratch, builder->prototype_shapes, builder->prototype_count) = info;
    struct body *body = ARENA_NEW(&world->arena, struct body, 1);
    body_build(body, world->device, &(struct body_shape){info, 0, POSE_IDENTITY}, 1, &world->arena);
    return *ARENA_APPEND(&world->arena, world->prototypes, world->prototype_count) = body;
}

static void add_shape(struct builder *builder, const yoke_shape_info *info, uint32_t index)
{
    struct render_world *world = builder->world;
    const yoke_link_info *link = yoke_link_at(builder->client, info->link);
    if (info->color[3] == 0 || (!info->visual && builder->has_visual[link ? info->link + 1 : 0]))
        return;
    world->materials[index] = material_of(builder, info);
    struct instance instance = {
        index, info->link, link ? link->object : YOKE_NO_LINK, pose_load(info->pose), NULL, 0};
    if (info->type == YOKE_PLANE) {
        double fallback = info->texture ? 1 : GROUND_REPEAT;
        instance.repeats = (float)(1 / (info->texture_size > 0 ? info->texture_size : fallback));
        *ARENA_APPEND(&world->arena, world->planes, world->plane_count) = instance;
    } else if (link && builder->is_static[link->object] && !world->bakes_nothing &&
               builder->baked_facets + facet_count_of(info) <= MOST_BAKED_FACETS) {
        builder->baked_facets += facet_count_of(info);
        *ARENA_APPEND(&world->arena, world->static_shapes, world->static_count) =
            (struct body_shape){.info = info, .shape = index};
    } else {
        instance.body = find_prototype(builder, info);
        *ARENA_APPEND(&world->arena, world->instances, world->instance_count) = instance;
    }
}

/* An object that carries a camera or a lidar is never baked, since parts of it may be hidden. */
static void find_static_objects(struct builder *builder)
{
    const yoke_client *client = builder->client;
    const yoke_object_info *object;
    const yoke_sensor_info *sensor;
    for (size_t count = 0; (object = yoke_object_at(client, count));) {
        bool still = object->base && strcmp(object->base, "fixed") == 0;
        for (size_t i = 0; i < object->joint_count; i++)
            still &= yoke_joint_at(client, object->first_joint + i)->axis_count == 0;
        *ARENA_APPEND(&builder->scratch, builder->is_static, count) = still;
    }
    for (size_t i = 0; builder->is_static && (sensor = yoke_sensor_at(client, i)); i++)
        builder->is_static[sensor->object] &= !sensor->optics;
}

void render_world_build(struct render_world *world, const yoke_client *client,
                        struct report *report)
{
    clear(world);
    struct builder builder = {.world = world, .client = client, .report = report};
    for (const yoke_link_info *link; (link = yoke_link_at(client, world->link_count));)
        *ARENA_APPEND(&world->arena, world->link_poses, world->link_count) = link->pose;
    find_static_objects(&builder);
    builder.has_visual = ARENA_NEW(&builder.scratch, bool, world->link_count + 1);
    uint32_t count = 0;
    for (const yoke_shape_info *info; (info = yoke_shape_at(client, count)); count++)
        builder.has_visual[info->link == YOKE_NO_LINK ? 0 : info->link + 1] |= info->visual;
    world->materials = ARENA_NEW(&world->arena, struct material, count);
    for (uint32_t i = 0; i < count; i++)
        add_shape(&builder, yoke_shape_at(client, i), i);
    arena_free(&builder.scratch);
}

void render_world_read_poses(const struct render_world *world, const yoke_frame *frame,
                             struct pose *links)
{
    for (size_t i = 0; i < world->link_count; i++)
        links[i] = pose_load(yoke_values(frame, world->link_poses[i]));
}

static void face_the_sun(struct render_world *world)
{
    const struct body *body = &world->static_body;
    struct vec3 sun = {TO_SUN[0], TO_SUN[1], TO_SUN[2]}, across = {-sun.y, sun.x, 0};
    struct raster_grid grid = {
        {across, vec3_cross(sun, across), {0, 0, 0}, sun}, {0, 0, 1, 0}, .cell_size = 0};
    double shapes = (double)(body->facet_count + body->quadric_count), reach[2];
    double side = shapes > MOST_SUNLIT_SHAPES ? 1 : fmin(1 + 1.5 * sqrt(shapes), MOST_SUNLIT_CELLS);
    for (int k = 0; k < 2; k++) {
        struct vec3 row = grid.rows[k], half = body->half;
        reach[k] =
            1e-3 + 1.01 * (fabs(row.x) * half.x + fabs(row.y) * half.y + fabs(row.z) * half.z);
        grid.corner[k] = (float)(vec3_dot(row, body->center) - reach[k]);
    }
    grid.cell_size = (float)(2 * fmax(reach[0], reach[1]) / side);
    for (int k = 0; k < 2; k++)
        grid.counts[k] = 1 + (int32_t)(2 * reach[k] / grid.cell_size);
    raster_begin(&world->sunlit, &grid, body, MOST_SUNLIT_SHAPES);
}

void render_world_update_static(struct render_world *world, const struct pose *links)
{
    bool unchanged = world->static_body.scene != NULL;
    for (size_t i = 0; i < world->static_count; i++) {
        struct body_shape *shape = &world->static_shapes[i];
        struct pose pose = pose_compose(links[shape->info->link], pose_load(shape->info->pose));
        unchanged &= pose_equal(pose, shape->pose);
        shape->pose = pose;
    }
    if (unchanged)
        return;
    clear_static_body(world);
    body_build(&world->static_body, world->device, world->static_shapes, world->static_count,
               &world->static_arena);
    face_the_sun(world);
}
