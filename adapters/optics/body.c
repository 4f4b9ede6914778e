#include "adapters/optics/body.h"

#include <stdlib.h>
#include <string.h>

/* Faces that meet at less than 35 degrees are shaded as one curved surface. */
#define CREASE_COSINE 0.819

/* A vertex that more faces share is left sharp, which bounds the work. */
enum { LARGEST_FAN = 256 };

const uint32_t BOX_TRIANGLES[] = {0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4,
                                  2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6};

struct corner {
    float position[3];
    uint32_t index; /* three times its triangle, plus which of the three it is */
};

struct surface {
    const struct body_shape *source;
    const uint32_t *triangles;
    size_t count;
    struct vec3 *vertices;
    struct vec3 *areas; /* of each triangle: its normal times twice its area */
    struct vec3 low, high;
};

size_t facet_count_of(const yoke_shape_info *info)
{
    if (info->type == YOKE_BOX)
        return COUNT_OF(BOX_TRIANGLES) / 3;
    return info->type == YOKE_MESH ? info->triangle_count : 0;
}

static struct vec3 unit(struct vec3 v)
{
    double norm = vec3_norm(v);
    return norm > 0 ? vec3_scale(v, 1 / norm) : (struct vec3){0, 0, 1};
}

static struct vec3 vertex_of(const yoke_shape_info *info, size_t i)
{
    if (info->type == YOKE_BOX)
        return (struct vec3){info->size[0] * (i & 1 ? 0.5 : -0.5),
                             info->size[1] * (i & 2 ? 0.5 : -0.5),
                             info->size[2] * (i & 4 ? 0.5 : -0.5)};
    const float *xyz = info->vertices + 3 * i;
    return (struct vec3){xyz[0], xyz[1], xyz[2]};
}

static size_t vertex_count_of(const yoke_shape_info *info)
{
    return info->type == YOKE_BOX ? 8 : info->type == YOKE_MESH ? info->vertex_count : 0;
}

static struct surface surface_of(const struct body_shape *source, struct arena *scratch)
{
    const yoke_shape_info *info = source->info;
    size_t vertex_count = vertex_count_of(info), count = facet_count_of(info);
    struct surface s = {source,
                        info->type == YOKE_BOX ? BOX_TRIANGLES : info->triangles,
                        count,
                        ARENA_NEW(scratch, struct vec3, vertex_count),
                        ARENA_NEW(scratch, struct vec3, count),
                        vertex_of(info, 0),
                        vertex_of(info, 0)};
    for (size_t i = 0; i < vertex_count; i++) {
        struct vec3 v = s.vertices[i] = vertex_of(info, i);
        s.low = (struct vec3){fmin(s.low.x, v.x), fmin(s.low.y, v.y), fmin(s.low.z, v.z)};
        s.high = (struct vec3){fmax(s.high.x, v.x), fmax(s.high.y, v.y), fmax(s.high.z, v.z)};
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t *three = s.triangles + 3 * i;
        s.areas[i] = vec3_cross(vec3_sub(s.vertices[three[1]], s.vertices[three[0]]),
                                vec3_sub(s.vertices[three[2]], s.vertices[three[0]]));
    }
    return s;
}

static int compare_positions(const void *a, const void *b)
{
    const float *p = ((const struct corner *)a)->position,
                *q = ((const struct corner *)b)->position;
    for (int k = 0; k < 3; k++)
        if (p[k] != q[k])
            return p[k] < q[k] ? -1 : 1;
    return 0;
}

static int compare_corners(const void *a, const void *b)
{
    int order = compare_positions(a, b);
    return order                                                                   ? order
           : ((const struct corner *)a)->index < ((const struct corner *)b)->index ? -1
                                                                                   : 1;
}

static void smooth_fan(const struct surface *surface, const struct corner *fan, size_t count,
                       struct facet *facets)
{
    struct vec3 normals[LARGEST_FAN];
    size_t joined = count <= LARGEST_FAN ? count : 0;
    for (size_t i = 0; i < joined; i++)
        normals[i] = unit(surface->areas[fan[i].index / 3]);
    for (size_t i = 0; i < count; i++) {
        struct vec3 sum = surface->areas[fan[i].index / 3];
        for (size_t k = 0; k < joined; k++)
            if (k != i && vec3_dot(normals[i], normals[k]) > CREASE_COSINE)
                sum = vec3_add(sum, surface->areas[fan[k].index / 3]);
        vec3_narrow(facets[fan[i].index / 3].normals[fan[i].index % 3],
                    quat_rotate(surface->source->pose.rotation, unit(sum)));
    }
}

/* Corners are matched by position, since a seam in the texture splits vertices. */
static void set_normals(const struct surface *surface, struct facet *facets, struct arena *scratch)
{
    size_t count = 3 * surface->count;
    struct corner *corners = ARENA_NEW(scratch, struct corner, count);
    for (size_t i = 0; i < count; i++) {
        vec3_narrow(corners[i].position, surface->vertices[surface->triangles[i]]);
        corners[i].index = (uint32_t)i;
    }
    qsort(corners, count, sizeof *corners, compare_corners);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_positions(&corners[first], &corners[end]) == 0)
            end++;
        smooth_fan(surface, corners + first, end - first, facets);
    }
}

/* Lays the texture on the side of the bounding box that the normal faces most, upright and
 * unmirrored as seen from outside. */
static void project(const struct surface *surface, struct vec3 normal, struct vec3 vertex,
                    float point[2])
{
    double repeat = surface->source->info->texture_size;
    struct vec3 up = vec3_sub(vertex, surface->low), down = vec3_sub(surface->high, vertex);
    struct vec3 size = vec3_add(up, down);
    double u, v = up.z, width = size.x, height = size.z;
    if (fabs(normal.z) >= fmax(fabs(normal.x), fabs(normal.y)))
        u = normal.z > 0 ? up.x : down.x, v = up.y, height = size.y;
    else if (fabs(normal.x) >= fabs(normal.y))
        u = normal.x > 0 ? up.y : down.y, width = size.y;
    else
        u = normal.y > 0 ? down.x : up.x;
    point[0] = (float)(u / (repeat > 0 ? repeat : width));
    point[1] = (float)(v / (repeat > 0 ? repeat : height));
}

static void set_texture_points(const struct surface *surface, size_t index, struct facet *facet)
{
    const float *given = surface->source->info->texture_points;
    float (*p)[2] = facet->points;
    for (size_t k = 0; k < 3; k++) {
        size_t vertex = surface->triangles[3 * index + k];
        if (given)
            memcpy(p[k], given + 2 * vertex, sizeof p[k]);
        else
            project(surface, surface->areas[index], surface->vertices[vertex], p[k]);
    }
    float area =
        (p[1][0] - p[0][0]) * (p[2][1] - p[0][1]) - (p[2][0] - p[0][0]) * (p[1][1] - p[0][1]);
    facet->density = sqrtf(fabsf(area) / (float)vec3_norm(surface->areas[index]));
}

static void attach_facets(struct body *body, RTCDevice device, const struct body_shape *sources,
                          size_t count, size_t vertex_count)
{
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    float (*vertices)[3] = rtcSetNewGeometryBuffer(
        mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, sizeof *vertices, vertex_count);
    uint32_t *indices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                                3 * sizeof *indices, body->facet_count);
    if (!vertices || !indices)
        abort();
    body->vertices = vertices, body->indices = indices;
    struct facet *facets = body->facets;
    uint32_t first_vertex = 0;
    for (const struct body_shape *source = sources; source < sources + count; source++) {
        if (!facet_count_of(source->info))
            continue;
        struct arena scratch = {0};
        struct surface surface = surface_of(source, &scratch);
        set_normals(&surface, facets, &scratch);
        for (size_t i = 0; i < surface.count; i++, facets++) {
            facets->shape = source->shape;
            set_texture_points(&surface, i, facets);
        }
        for (size_t i = 0; i < 3 * surface.count; i++)
            *indices++ = first_vertex + surface.triangles[i];
        for (size_t i = 0; i < vertex_count_of(source->info); i++)
            vec3_narrow(vertices[first_vertex++], pose_apply(source->pose, surface.vertices[i]));
        arena_free(&scratch);
    }
    rtcCommitGeometry(mesh);
    rtcAttachGeometryByID(body->scene, mesh, BODY_FACETS);
    rtcReleaseGeometry(mesh);
}

void body_build(struct body *body, RTCDevice device, const struct body_shape *sources, size_t count,
                struct arena *arena)
{
    *body = (struct body){.scene = rtcNewScene(device)};
    size_t vertex_count = 0;
    for (const struct body_shape *source = sources; source < sources + count; source++) {
        body->facet_count += facet_count_of(source->info);
        vertex_count += facet_count_of(source->info) ? vertex_count_of(source->info) : 0;
        if (source->info->type != YOKE_BOX && source->info->type != YOKE_MESH)
            *ARENA_APPEND(arena, body->quadrics, body->quadric_count) = quadric_of(source);
    }
    body->facets = ARENA_NEW(arena, struct facet, body->facet_count);
    if (body->facet_count)
        attach_facets(body, device, sources, count, vertex_count);
    if (body->quadric_count)
        quadrics_attach(body, device);
    /* Without this a ray can slip between the two triangles of a wall. */
    rtcSetSceneFlags(body->scene, RTC_SCENE_FLAG_ROBUST);
    rtcCommitScene(body->scene);
    struct RTCBounds box;
    rtcGetSceneBounds(body->scene, &box);
    struct vec3 low = {box.lower_x, box.lower_y, box.lower_z};
    if (!(box.lower_x <= box.upper_x)) /* it is empty */
        return;
    body->half =
        vec3_scale(vec3_sub((struct vec3){box.upper_x, box.upper_y, box.upper_z}, low), 0.5);
    body->center = vec3_add(low, body->half);
}
