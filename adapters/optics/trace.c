/* From rays to the surfaces that they meet. */
#include <string.h>

#include "adapters/optics/view.h"

/* In metres. A surface nearer than this is one that the sensor is mounted on. */
#define NEAREST_OBSTACLE 1e-4f

/* Until finish_hits() scales it by distance, the footprint holds the texture's repeats in a
 * metre. */
INLINE void intersect_plane(const struct view *view, size_t index, const float *restrict from,
                            struct RTCRay16 *restrict ray, struct hits *restrict hits)
{
    const struct instance *plane = &view->world->planes[index];
    struct material material = view->world->materials[plane->shape];
    float m[3][4], repeats = plane->repeats;
    memcpy(m, view->planes[index].matrices[0], sizeof m);
    FOR_LANES (i) {
        float x = ray->org_x[i] - m[0][3], y = ray->org_y[i] - m[1][3], z = ray->org_z[i] - m[2][3];
        float rise = ray->dir_x[i] * m[0][2] + ray->dir_y[i] * m[1][2] + ray->dir_z[i] * m[2][2];
        float distance = -(x * m[0][2] + y * m[1][2] + z * m[2][2]) / rise;
        bool hit = (distance >= from[i]) & (distance < ray->tfar[i]);
        float side = rise > 0 ? -1 : 1;
        x += distance * ray->dir_x[i], y += distance * ray->dir_y[i], z += distance * ray->dir_z[i];
        float u = (x * m[0][0] + y * m[1][0] + z * m[2][0]) * repeats;
        float v = (x * m[0][1] + y * m[1][1] + z * m[2][1]) * repeats;
#define IF_HIT(to, value) to = hit ? (value) : (to)
        IF_HIT(ray->tfar[i], distance);
        IF_HIT(hits->distance[i], distance);
        IF_HIT(hits->segment[i], material.segment);
        IF_HIT(hits->lookups.u[i], u);
        IF_HIT(hits->lookups.v[i], v);
        IF_HIT(hits->lookups.footprint[i], repeats);
        IF_HIT(hits->lookups.first[i], material.texture.first);
        IF_HIT(hits->lookups.level[i], material.texture.level);
        for (int c = 0; c < 3; c++) {
            IF_HIT(hits->normal[c][i], side * m[c][2]);
            IF_HIT(hits->color[c][i], material.color[c]);
        }
    }
}

/* A slab test against the group's bounding box. Most packets miss it, and this is much cheaper than
 * asking Embree. */
INLINE bool may_hit_instances(const struct instance_group *group, const struct RTCRay16 *ray)
{
    if (!group->shows_any)
        return false;
    const struct RTCBounds *box = &group->bounds;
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

INLINE void rotate(const float matrix[3][4], float v[3])
{
    float x = v[0], y = v[1], z = v[2];
    for (int k = 0; k < 3; k++)
        v[k] = matrix[k][0] * x + matrix[k][1] * y + matrix[k][2] * z;
}

INLINE void read_surface(const struct view *view, const struct RTCRayHit16 *rays, int i,
                         struct hits *restrict hits)
{
    const struct render_world *world = view->world;
    const struct RTCHit16 *hit = &rays->hit;
    unsigned instance = hit->instID[0][i];
    bool is_prop = instance != RTC_INVALID_GEOMETRY_ID;
    const struct body *body = is_prop ? world->instances[instance].body : &world->static_body;
    float face[3] = {hit->Ng_x[i], hit->Ng_y[i], hit->Ng_z[i]}, normal[3];
    float u = hit->u[i], v = hit->v[i], w = 1 - u - v;
    uint32_t shape;
    if (hit->geomID[i] == BODY_FACETS) {
        const struct facet *facet = &body->facets[hit->primID[i]];
        for (int k = 0; k < 3; k++)
            normal[k] =
                w * facet->normals[0][k] + u * facet->normals[1][k] + v * facet->normals[2][k];
        hits->lookups.u[i] =
            w * facet->points[0][0] + u * facet->points[1][0] + v * facet->points[2][0];
        hits->lookups.v[i] =
            w * facet->points[0][1] + u * facet->points[1][1] + v * facet->points[2][1];
        hits->lookups.footprint[i] = facet->density;
        shape = facet->shape;
    } else {
        const struct quadric *quadric = &body->quadrics[hit->primID[i]];
        memcpy(normal, face, sizeof normal);
        hits->lookups.u[i] = u, hits->lookups.v[i] = v;
        hits->lookups.footprint[i] = quadric->density;
        shape = quadric->shape;
    }
    if (is_prop) {
        const struct placement *placed = &view->instances[instance];
        int instant = placed->moves ? (int)(rays->ray.time[i] * (SWEEP_INSTANTS - 1) + 0.5f) : 0;
        rotate(placed->matrices[instant], face);
        rotate(placed->matrices[instant], normal);
        shape = world->instances[instance].shape;
    }
    const struct RTCRay16 *ray = &rays->ray;
    float side =
        face[0] * ray->dir_x[i] + face[1] * ray->dir_y[i] + face[2] * ray->dir_z[i] > 0 ? -1 : 1;
    const struct material *material = &world->materials[shape];
    for (int k = 0; k < 3; k++) {
        hits->normal[k][i] = side * normal[k];
        hits->color[k][i] = material->color[k];
    }
    hits->lookups.first[i] = material->texture.first;
    hits->lookups.level[i] = material->texture.level;
    hits->segment[i] = material->segment;
    hits->distance[i] = ray->tfar[i];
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

VECTORISED void view_trace(const struct view *view, struct RTCRayHit16 *rays, float spread,
                           struct hits *hits)
{
    const struct render_world *world = view->world;
    _Alignas(64) int valid[LANES];
    FOR_LANES (i) {
        valid[i] = -1;
        rays->ray.mask[i] = UINT32_MAX;
        rays->ray.flags[i] = 0;
        rays->hit.geomID[i] = rays->hit.instID[0][i] = RTC_INVALID_GEOMETRY_ID;
        hits->distance[i] = INFINITY;
        hits->segment[i] = 0;
        hits->lookups.first[i] = hits->lookups.level[i] = 0;
        hits->lookups.u[i] = hits->lookups.v[i] = hits->lookups.footprint[i] = 0;
        for (int c = 0; c < 3; c++)
            hits->normal[c][i] = hits->color[c][i] = 0;
    }
    float own_from[LANES], others_from[LANES];
    FOR_LANES (i) {
        own_from[i] = rays->ray.tnear[i];
        others_from[i] = smaller(own_from[i], NEAREST_OBSTACLE);
    }
    for (size_t i = 0; i < world->plane_count; i++)
        intersect_plane(view, i, view_is_own(view, &world->planes[i]) ? own_from : others_from,
                        &rays->ray, hits);
    memcpy(rays->ray.tnear, others_from, sizeof others_from);
    packet_intersect(world->static_body.scene, world->packet_width, valid, rays);
    if (may_hit_instances(&view->others, &rays->ray))
        packet_intersect(view->others.scene, world->packet_width, valid, rays);
    memcpy(rays->ray.tnear, own_from, sizeof own_from);
    if (may_hit_instances(&view->own, &rays->ray))
        packet_intersect(view->own.scene, world->packet_width, valid, rays);
    FOR_LANES (i)
        if (rays->hit.geomID[i] != RTC_INVALID_GEOMETRY_ID)
            read_surface(view, rays, i, hits);
    finish_hits(&rays->ray, spread, hits);
}

VECTORISED void view_occlude(const struct view *view, const int *valid, struct RTCRay16 *rays)
{
    packet_occlude(view->world->static_body.scene, view->world->packet_width, valid, rays);
    if (may_hit_instances(&view->others, rays))
        packet_occlude(view->others.scene, view->world->packet_width, valid, rays);
    if (may_hit_instances(&view->own, rays))
        packet_occlude(view->own.scene, view->world->packet_width, valid, rays);
}
