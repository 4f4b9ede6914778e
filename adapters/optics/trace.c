/* From rays to the surfaces that they meet. */
#include <string.h>

#include "adapters/optics/view.h"

/* In metres. A surface nearer than this is one that the sensor is mounted on. */
#define NEAREST_OBSTACLE 1e-4f

/* The geomID of a hit on a plane, which Embree does not have. */
enum { PLANE = BODY_QUADRICS + 1 };

#define IF_HIT(to, value) to = pick(hit, value, to)
#define IF_HIT_WHOLE(to, value)                                                                    \
    to = (__typeof__(to))pick_whole(hit, (int32_t)(value), (int32_t)(to))

INLINE void intersect_plane(const struct view *view, size_t index, const float *restrict from,
                            struct RTCRayHit16 *restrict rays)
{
    struct RTCRay16 *ray = &rays->ray;
    float m[3][4];
    memcpy(m, view->planes[index].matrices[0], sizeof m);
    FOR_LANES (i) {
        float x = ray->org_x[i] - m[0][3], y = ray->org_y[i] - m[1][3], z = ray->org_z[i] - m[2][3];
        float rise = ray->dir_x[i] * m[0][2] + ray->dir_y[i] * m[1][2] + ray->dir_z[i] * m[2][2];
        float distance = -(x * m[0][2] + y * m[1][2] + z * m[2][2]) / rise;
        int32_t hit = -((distance >= from[i]) & (distance < ray->tfar[i]));
        IF_HIT(ray->tfar[i], distance);
        IF_HIT_WHOLE(rays->hit.geomID[i], PLANE);
        IF_HIT_WHOLE(rays->hit.primID[i], index);
    }
}

/* Records what the raster finds as Embree would have. Returns TRACE_ flags. */
INLINE unsigned intersect_image(const struct view *view, const struct pixels *restrict pixels,
                                struct RTCRayHit16 *restrict rays)
{
    struct raster_query query;
    FOR_LANES (i) {
        query.x[i] = pixels->x[i], query.y[i] = pixels->y[i];
        query.nearness[i] = pixels->length[i] / rays->ray.tfar[i];
        query.limit[i] = pixels->length[i] / rays->ray.tnear[i];
    }
    unsigned flags = raster_find(&view->image, &query);
    for (uint32_t left = ALL_LANES & ~lanes_equal(query.outline, -1); left;) {
        int32_t index = query.outline[__builtin_ctz(left)];
        const struct outline outline = view->image.outlines[index];
        left &= ~lanes_equal(query.outline, index);
        FOR_LANES (i) {
            int32_t hit = -(query.outline[i] == index);
            float u = linear_at(outline.weights[1], query.x[i], query.y[i]);
            float v = linear_at(outline.weights[2], query.x[i], query.y[i]);
            float scale = 1 / (linear_at(outline.weights[0], query.x[i], query.y[i]) + u + v);
            IF_HIT(rays->ray.tfar[i], pixels->length[i] / query.nearness[i]);
            IF_HIT(rays->hit.u[i], u * scale);
            IF_HIT(rays->hit.v[i], v * scale);
            IF_HIT(rays->hit.Ng_x[i], outline.face[0]);
            IF_HIT(rays->hit.Ng_y[i], outline.face[1]);
            IF_HIT(rays->hit.Ng_z[i], outline.face[2]);
            IF_HIT_WHOLE(rays->hit.geomID[i], BODY_FACETS);
            IF_HIT_WHOLE(rays->hit.primID[i], outline.facet);
        }
    }
    return flags;
}

/* A slab test against a bounding box. Most packets miss it, and this is much cheaper than asking
 * Embree. */
INLINE bool may_hit(const struct RTCBounds *box, const struct RTCRay16 *ray)
{
    const float low[3] = {box->lower_x, box->lower_y, box->lower_z};
    const float high[3] = {box->upper_x, box->upper_y, box->upper_z};
    const float *origin[3] = {ray->org_x, ray->org_y, ray->org_z};
    const float *direction[3] = {ray->dir_x, ray->dir_y, ray->dir_z};
    int any = 0;
    FOR_LANES (i) {
        float near = ray->tnear[i], far = ray->tfar[i];
        for (int k = 0; k < 3; k++) {
            float inverse = 1 / direction[k][i];
            float a = (low[k] - origin[k][i]) * inverse, b = (high[k] - origin[k][i]) * inverse;
            near = larger(smaller(a, b), near);
            far = smaller(larger(a, b), far);
        }
        any |= near <= far * 1.0001f;
    }
    return any;
}

INLINE bool may_hit_instances(const struct instance_group *group, const struct RTCRay16 *ray)
{
    return group->shows_any && may_hit(&group->bounds, ray);
}

VECTORISED void view_trace(const struct view *view, const struct pixels *pixels,
                           struct RTCRayHit16 *restrict rays, float *restrict distance)
{
    const struct render_world *world = view->world;
    _Alignas(64) int valid[LANES];
    float own_from[LANES], others_from[LANES];
    FOR_LANES (i) {
        valid[i] = -1;
        rays->ray.mask[i] = UINT32_MAX;
        rays->ray.flags[i] = rays->hit.primID[i] = 0;
        rays->hit.geomID[i] = rays->hit.instID[0][i] = RTC_INVALID_GEOMETRY_ID;
        own_from[i] = rays->ray.tnear[i];
        others_from[i] = smaller(own_from[i], NEAREST_OBSTACLE);
    }
    for (size_t i = 0; i < world->plane_count; i++)
        intersect_plane(view, i, view_is_own(view, &world->planes[i]) ? own_from : others_from,
                        rays);
    memcpy(rays->ray.tnear, others_from, sizeof others_from);
    unsigned flags = pixels ? intersect_image(view, pixels, rays) : TRACE_ALL;
    if (flags & TRACE_STATIC && world->static_count)
        packet_intersect(world->static_body.scene, world->packet_width, valid, rays);
    if (flags & TRACE_OTHERS && may_hit_instances(&view->others, &rays->ray))
        packet_intersect(view->others.scene, world->packet_width, valid, rays);
    memcpy(rays->ray.tnear, own_from, sizeof own_from);
    if (flags & TRACE_OWN && may_hit_instances(&view->own, &rays->ray))
        packet_intersect(view->own.scene, world->packet_width, valid, rays);
    FOR_LANES (i)
        distance[i] =
            pick(-(rays->hit.geomID[i] == RTC_INVALID_GEOMETRY_ID), INFINITY, rays->ray.tfar[i]);
}

INLINE void read_material(const struct material *restrict material, float density,
                          const int32_t *restrict lanes, struct hits *restrict hits)
{
    FOR_LANES (i) {
        int32_t hit = lanes[i];
        for (int c = 0; c < 3; c++)
            IF_HIT(hits->color[c][i], material->color[c]);
        IF_HIT(hits->lookups.footprint[i], density); /* finish_hits() scales it */
        IF_HIT_WHOLE(hits->lookups.first[i], material->texture.first);
        IF_HIT_WHOLE(hits->lookups.level[i], material->texture.level);
        IF_HIT_WHOLE(hits->segment[i], material->segment);
    }
}

INLINE void read_plane(const struct view *view, size_t index, const struct RTCRay16 *restrict ray,
                       const int32_t *restrict lanes, struct hits *restrict hits)
{
    const struct instance *plane = &view->world->planes[index];
    float m[3][4], repeats = plane->repeats;
    memcpy(m, view->planes[index].matrices[0], sizeof m);
    FOR_LANES (i) {
        int32_t hit = lanes[i];
        float x = ray->org_x[i] - m[0][3] + ray->tfar[i] * ray->dir_x[i];
        float y = ray->org_y[i] - m[1][3] + ray->tfar[i] * ray->dir_y[i];
        float z = ray->org_z[i] - m[2][3] + ray->tfar[i] * ray->dir_z[i];
        float rise = ray->dir_x[i] * m[0][2] + ray->dir_y[i] * m[1][2] + ray->dir_z[i] * m[2][2];
        float side = rise > 0 ? -1 : 1;
        IF_HIT(hits->lookups.u[i], (x * m[0][0] + y * m[1][0] + z * m[2][0]) * repeats);
        IF_HIT(hits->lookups.v[i], (x * m[0][1] + y * m[1][1] + z * m[2][1]) * repeats);
        for (int k = 0; k < 3; k++)
            IF_HIT(hits->normal[k][i], side * m[k][2]);
    }
    read_material(&view->world->materials[plane->shape], repeats, lanes, hits);
}

INLINE void rotate(const float matrix[3][4], float v[3][LANES])
{
    FOR_LANES (i) {
        float x = v[0][i], y = v[1][i], z = v[2][i];
        for (int k = 0; k < 3; k++)
            v[k][i] = matrix[k][0] * x + matrix[k][1] * y + matrix[k][2] * z;
    }
}

/* Reads the facet or the quadric that lane `first` met, at one instant of a sweep. */
INLINE void read_surface(const struct view *view, const struct RTCRayHit16 *restrict rays,
                         int first, int instant, const int32_t *restrict lanes,
                         struct hits *restrict hits)
{
    const struct render_world *world = view->world;
    const struct RTCHit16 *met = &rays->hit;
    unsigned instance = met->instID[0][first];
    bool is_prop = instance != RTC_INVALID_GEOMETRY_ID;
    const struct body *body = is_prop ? world->instances[instance].body : &world->static_body;
    float face[3][LANES], normal[3][LANES], point[2][LANES], density;
    uint32_t shape;
    memcpy(face, met->Ng_x, sizeof face[0]), memcpy(face[1], met->Ng_y, sizeof face[1]);
    memcpy(face[2], met->Ng_z, sizeof face[2]);
    if (met->geomID[first] == BODY_FACETS) {
        const struct facet *facet = &body->facets[met->primID[first]];
        FOR_LANES (i) {
            float u = met->u[i], v = met->v[i], w = 1 - u - v;
            for (int k = 0; k < 3; k++)
                normal[k][i] =
                    w * facet->normals[0][k] + u * facet->normals[1][k] + v * facet->normals[2][k];
            for (int k = 0; k < 2; k++)
                point[k][i] =
                    w * facet->points[0][k] + u * facet->points[1][k] + v * facet->points[2][k];
        }
        density = facet->density, shape = facet->shape;
    } else {
        const struct quadric *quadric = &body->quadrics[met->primID[first]];
        memcpy(normal, face, sizeof normal);
        memcpy(point[0], met->u, sizeof point[0]), memcpy(point[1], met->v, sizeof point[1]);
        density = quadric->density, shape = quadric->shape;
    }
    if (is_prop) {
        rotate(view->instances[instance].matrices[instant], face);
        rotate(view->instances[instance].matrices[instant], normal);
        shape = world->instances[instance].shape;
    }
    const struct RTCRay16 *ray = &rays->ray;
    FOR_LANES (i) {
        int32_t hit = lanes[i];
        float along =
            face[0][i] * ray->dir_x[i] + face[1][i] * ray->dir_y[i] + face[2][i] * ray->dir_z[i];
        float side = along > 0 ? -1 : 1;
        for (int k = 0; k < 3; k++)
            IF_HIT(hits->normal[k][i], side * normal[k][i]);
        IF_HIT(hits->lookups.u[i], point[0][i]);
        IF_HIT(hits->lookups.v[i], point[1][i]);
    }
    read_material(&world->materials[shape], density, lanes, hits);
}

/* Normalises the normals and sets the width to filter textures over. At an angle whose cosine is c,
 * a ray's footprint is 1 / c longer in one direction only. The filter is the same in both, so it
 * takes c^(-3/4) as a compromise. */
INLINE void finish_hits(const struct RTCRay16 *ray, float spread, struct hits *restrict hits)
{
    FOR_LANES (i) {
        float x = hits->normal[0][i], y = hits->normal[1][i], z = hits->normal[2][i];
        float scale = 1 / sqrtf(x * x + y * y + z * z + 1e-20f);
        hits->normal[0][i] = x * scale, hits->normal[1][i] = y * scale;
        hits->normal[2][i] = z * scale;
        hits->facing[i] =
            larger(-(x * ray->dir_x[i] + y * ray->dir_y[i] + z * ray->dir_z[i]) * scale, 1e-4f);
        float root = sqrtf(hits->facing[i]);
        hits->lookups.footprint[i] *= ray->tfar[i] * spread / (root * sqrtf(root));
    }
}

/* Neighbouring rays mostly meet the same surface, so each is read for all of its lanes at once. */
VECTORISED bool view_describe(const struct view *view, const struct RTCRayHit16 *restrict rays,
                              float spread, struct hits *restrict hits)
{
    const struct RTCHit16 *met = &rays->hit;
    int32_t instants[LANES];
    uint32_t left = 0;
    FOR_LANES (i) {
        hits->segment[i] = 0;
        hits->lookups.first[i] = hits->lookups.level[i] = 0;
        hits->lookups.u[i] = hits->lookups.v[i] = hits->lookups.footprint[i] = hits->facing[i] = 0;
        for (int c = 0; c < 3; c++)
            hits->normal[c][i] = hits->color[c][i] = 0;
        instants[i] = (int32_t)(rays->ray.time[i] * (SWEEP_INSTANTS - 1) + 0.5f);
        left |= lane_bit(i) & (uint32_t)-(met->geomID[i] != RTC_INVALID_GEOMETRY_ID);
    }
    if (!left)
        return false;
    while (left) {
        int first = __builtin_ctz(left);
        unsigned geometry = met->geomID[first], primitive = met->primID[first];
        unsigned instance = met->instID[0][first];
        int32_t lanes[LANES], instant = instants[first];
        uint32_t same = 0;
        FOR_LANES (i) {
            lanes[i] = -((met->geomID[i] == geometry) & (met->primID[i] == primitive) &
                         (met->instID[0][i] == instance) & (instants[i] == instant));
            same |= lane_bit(i) & (uint32_t)lanes[i];
        }
        left &= ~same;
        bool moves = instance != RTC_INVALID_GEOMETRY_ID && view->instances[instance].moves;
        if (geometry == PLANE)
            read_plane(view, primitive, &rays->ray, lanes, hits);
        else
            read_surface(view, rays, first, moves ? instant : 0, lanes, hits);
    }
    finish_hits(&rays->ray, spread, hits);
    return true;
}

VECTORISED void view_find_shadows(const struct view *view, struct RTCRay16 *restrict rays)
{
    const struct render_world *world = view->world;
    struct raster_query query;
    float rows[4][3];
    for (int k = 0; k < 4; k++)
        vec3_narrow(rows[k], world->sunlit.grid.rows[k]);
    FOR_LANES (i) {
        float x = rays->org_x[i], y = rays->org_y[i], z = rays->org_z[i];
        query.x[i] = x * rows[0][0] + y * rows[0][1] + z * rows[0][2];
        query.y[i] = x * rows[1][0] + y * rows[1][1] + z * rows[1][2];
        query.nearness[i] = x * rows[3][0] + y * rows[3][1] + z * rows[3][2];
        query.limit[i] = rays->tfar[i];
    }
    unsigned flags = raster_find(&world->sunlit, &query);
    _Alignas(64) int valid[LANES];
    int any = 0;
    FOR_LANES (i) {
        rays->tfar[i] = pick(query.outline[i] >> 31, rays->tfar[i], -INFINITY);
        any |= valid[i] = -(rays->tfar[i] > 0);
        rays->dir_x[i] = TO_SUN[0], rays->dir_y[i] = TO_SUN[1], rays->dir_z[i] = TO_SUN[2];
        rays->tnear[i] = rays->time[i] = 0;
        rays->mask[i] = UINT32_MAX;
        rays->flags[i] = 0;
    }
    if (any && flags & TRACE_STATIC)
        packet_occlude(world->static_body.scene, world->packet_width, valid, rays);
    if (any && may_hit_instances(&view->others, rays))
        packet_occlude(view->others.scene, world->packet_width, valid, rays);
    if (any && may_hit_instances(&view->own, rays))
        packet_occlude(view->own.scene, world->packet_width, valid, rays);
}
