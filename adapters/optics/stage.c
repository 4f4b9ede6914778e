#include "adapters/optics/stage.h"

#include <string.h>

/* Baking copies a mesh for each use, so past this many triangles the rest become props. */
enum { MOST_BAKED_FACETS = 1 << 20 };

#define GROUND_REPEAT 16.0 /* metres */

struct known_texture {
    const yoke_shape_info *info;
    struct texture texture;
};

struct builder {
    struct stage *stage;
    const yoke_client *client;
    struct report *report;
    struct arena scratch;
    struct known_texture *textures;
    const yoke_shape_info **form_shapes;
    size_t texture_count, form_count, baked_facets;
    bool *has_visual; /* of each link */
    bool *is_still;   /* of each object */
};

static void tell_error(void *context, enum RTCError code, const char *text)
{
    (void)context;
    log_line("Embree: error %d: %s", code, text ? text : "");
}

int stage_start(struct stage *stage, struct report *report)
{
    /* Built on one thread a tree is always the same, and so is which of two equal hits wins.
     * Debian 12's AVX-512 kernels are miscompiled: they store a 16-bit mask and read it back as 64
     * bits, so that a packet can loop for ever, depending on what lay on the stack. */
    *stage = (struct stage){.device = rtcNewDevice("threads=1,max_isa=avx2")};
    if (!stage->device)
        return report_error(report, NOWHERE, "Embree cannot start: error %d",
                            rtcGetDeviceError(NULL));
    rtcSetDeviceErrorFunction(stage->device, tell_error, NULL);
    stage->packet_width = packet_width(stage->device);
    atlas_start(&stage->atlas);
    stage->own_texels = stage->atlas.count;
    return 0;
}

static void clear_scenery(struct stage *stage)
{
    if (stage->scenery.scene)
        rtcReleaseScene(stage->scenery.scene);
    stage->scenery = (struct body){0};
    arena_free(&stage->scenery_arena);
}

static void clear(struct stage *stage)
{
    clear_scenery(stage);
    for (size_t i = 0; i < stage->form_count; i++)
        rtcReleaseScene(stage->forms[i]->scene);
    arena_free(&stage->arena);
    stage->atlas.count = stage->own_texels;
    *stage = (struct stage){.device = stage->device,
                            .packet_width = stage->packet_width,
                            .atlas = stage->atlas,
                            .own_texels = stage->own_texels,
                            .builds = stage->builds + 1};
}

void stage_free(struct stage *stage)
{
    clear(stage);
    atlas_free(&stage->atlas);
    if (stage->device)
        rtcReleaseDevice(stage->device);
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
        known->texture = atlas_add(&builder->stage->atlas, &picture);
    else
        report_warning(builder->report, NOWHERE, "a texture of '%s' is left out: %s",
                       link ? yoke_object_at(builder->client, link->object)->name : "ground",
                       why.error);
    arena_free(&pixels);
    return known->texture;
}

static struct material material_of(struct builder *builder, const yoke_shape_info *info)
{
    struct material material = {{info->color[0], info->color[1], info->color[2]}, {0}};
    if (info->texture) {
        material.texture = find_texture(builder, info);
    } else if (info->type == YOKE_PLANE) {
        material.texture = builder->stage->atlas.ground;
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

static const struct body *find_form(struct builder *builder, const yoke_shape_info *info)
{
    struct stage *stage = builder->stage;
    for (size_t i = 0; i < builder->form_count; i++)
        if (look_alike(builder->form_shapes[i], info))
            return stage->forms[i];
    *ARENA_APPEND(&builder->scratch, builder->form_shapes, builder->form_count) = info;
    struct body *body = ARENA_NEW(&stage->arena, struct body, 1);
    body_build(body, stage->device, &(struct member){info, 0, POSE_IDENTITY}, 1, &stage->arena);
    return *ARENA_APPEND(&stage->arena, stage->forms, stage->form_count) = body;
}

static void add_shape(struct builder *builder, const yoke_shape_info *info, uint32_t index)
{
    struct stage *stage = builder->stage;
    const yoke_link_info *link = yoke_link_at(builder->client, info->link);
    if (info->color[3] == 0 || (!info->visual && builder->has_visual[link ? info->link + 1 : 0]))
        return;
    stage->materials[index] = material_of(builder, info);
    struct prop prop = {
        index, info->link, link ? link->object : YOKE_NO_LINK, pose_load(info->pose), NULL, 0};
    if (info->type == YOKE_PLANE) {
        double fallback = info->texture ? 1 : GROUND_REPEAT;
        prop.repeats = (float)(1 / (info->texture_size > 0 ? info->texture_size : fallback));
        *ARENA_APPEND(&stage->arena, stage->planes, stage->plane_count) = prop;
    } else if (link && builder->is_still[link->object] &&
               builder->baked_facets + facet_count_of(info) <= MOST_BAKED_FACETS) {
        builder->baked_facets += facet_count_of(info);
        *ARENA_APPEND(&stage->arena, stage->fixtures, stage->fixture_count) =
            (struct member){.info = info, .shape = index};
    } else {
        prop.body = find_form(builder, info);
        *ARENA_APPEND(&stage->arena, stage->props, stage->prop_count) = prop;
    }
}

/* An object that carries a camera or a lidar is never baked, since parts of it may be hidden. */
static void find_still_objects(struct builder *builder)
{
    const yoke_client *client = builder->client;
    const yoke_object_info *object;
    const yoke_sensor_info *sensor;
    for (size_t count = 0; (object = yoke_object_at(client, count));) {
        bool still = object->base && strcmp(object->base, "fixed") == 0;
        for (size_t i = 0; i < object->joint_count; i++)
            still &= yoke_joint_at(client, object->first_joint + i)->axis_count == 0;
        *ARENA_APPEND(&builder->scratch, builder->is_still, count) = still;
    }
    for (size_t i = 0; builder->is_still && (sensor = yoke_sensor_at(client, i)); i++)
        builder->is_still[sensor->object] &= !sensor->optics;
}

void stage_build(struct stage *stage, const yoke_client *client, struct report *report)
{
    clear(stage);
    struct builder builder = {.stage = stage, .client = client, .report = report};
    for (const yoke_link_info *link; (link = yoke_link_at(client, stage->link_count));)
        *ARENA_APPEND(&stage->arena, stage->link_poses, stage->link_count) = link->pose;
    find_still_objects(&builder);
    builder.has_visual = ARENA_NEW(&builder.scratch, bool, stage->link_count + 1);
    uint32_t count = 0;
    for (const yoke_shape_info *info; (info = yoke_shape_at(client, count)); count++)
        builder.has_visual[info->link == YOKE_NO_LINK ? 0 : info->link + 1] |= info->visual;
    stage->materials = ARENA_NEW(&stage->arena, struct material, count);
    for (uint32_t i = 0; i < count; i++)
        add_shape(&builder, yoke_shape_at(client, i), i);
    arena_free(&builder.scratch);
}

void stage_read_poses(const struct stage *stage, const yoke_frame *frame, struct pose *links)
{
    for (size_t i = 0; i < stage->link_count; i++)
        links[i] = pose_load(yoke_values(frame, stage->link_poses[i]));
}

void stage_settle(struct stage *stage, const struct pose *links)
{
    bool settled = stage->scenery.scene != NULL;
    for (size_t i = 0; i < stage->fixture_count; i++) {
        struct member *fixture = &stage->fixtures[i];
        struct pose pose = pose_compose(links[fixture->info->link], pose_load(fixture->info->pose));
        settled &= pose_equal(pose, fixture->pose);
        fixture->pose = pose;
    }
    if (settled)
        return;
    clear_scenery(stage);
    body_build(&stage->scenery, stage->device, stage->fixtures, stage->fixture_count,
               &stage->scenery_arena);
}
