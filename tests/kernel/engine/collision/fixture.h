/* A world of single shapes for the collision detector alone, and meshes to put in it. */
#ifndef YOKE_TESTS_COLLISION_FIXTURE_H
#define YOKE_TESTS_COLLISION_FIXTURE_H

#include <stdint.h>
#include <stdlib.h>

#include "kernel/engine/collision/contact_law.h"
#include "tests/support/unit.h"

#define STEP 0.001
#define V(x, y, z) ((struct vec3){x, y, z})
#define UP V(0, 0, 1)

enum { MOST_MODELS = 512 };

static struct arena arena;
static struct report report;
static struct world world;
static struct collider *collider;
static uint64_t random_state;

static inline double uniform(double low, double high)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(random_state >> 11) / 0x1p53;
}

static inline struct vec3 random_vector(double most)
{
    double x = uniform(-most, most), y = uniform(-most, most);
    return V(x, y, uniform(-most, most));
}

static inline struct quat random_rotation(void)
{
    return quat_from_turn(random_vector(M_PI));
}

static inline struct vec3 random_direction(void)
{
    return quat_rotate(random_rotation(), UP);
}

static inline void begin(void)
{
    collider_free(collider);
    collider = NULL;
    arena_free(&arena);
    world = (struct world){STEP,
                           {0, 0, -9.81},
                           .ground = {YOKE_PLANE, POSE_IDENTITY, .friction = 1},
                           .models = ARENA_NEW(&arena, struct model, MOST_MODELS)};
}

static inline struct shape primitive(yoke_shape_type type, double x, double y, double z)
{
    return (struct shape){type, POSE_IDENTITY, {x, y, z}, .friction = 1};
}

static inline struct shape ball(double radius)
{
    return primitive(YOKE_SPHERE, 2 * radius, 2 * radius, 2 * radius);
}

static inline struct shape cube(double side)
{
    return primitive(YOKE_BOX, side, side, side);
}

static inline struct model *add(struct shape shape, enum base base, struct vec3 position)
{
    struct link link = {"link", .joint = NONE, .collision_count = 1,
                        .collisions = ARENA_COPY(&arena, &shape, 1)};
    world.models[world.model_count] = (struct model){"thing",
                                                     .link_count = 1,
                                                     .links = ARENA_COPY(&arena, &link, 1),
                                                     .order = ARENA_NEW(&arena, size_t, 1),
                                                     .base = base,
                                                     .pose = {position, QUAT_IDENTITY}};
    return &world.models[world.model_count++];
}

/* Searches with each link at its model's starting state. */
static inline int search(void)
{
    if (!collider)
        collider = collider_new(&world, &report);
    REQUIRE(collider != NULL);
    collider_reset(collider, &world);
    for (size_t i = 0; i < collider->link_count; i++) {
        struct collider_link *link = &collider->links[i];
        struct link_state states[8];
        model_link_states(&world.models[link->model], states);
        link->state = states[link->link];
        link->solved = link->state.twist;
    }
    return collider_find(collider);
}

static inline size_t count_points(void)
{
    REQUIRE(search() == 0);
    return collider->point_count;
}

/* Of the points with friction, which are those on the surfaces. */
static inline const struct contact_point *deepest(void)
{
    REQUIRE(collider->point_count > 0);
    const struct contact_point *best = collider->points;
    for (size_t i = 1; i < collider->point_count; i++)
        if (collider->points[i].gap < best->gap && collider->points[i].friction[0] > 0)
            best = &collider->points[i];
    return best;
}

static inline struct vec3 normal_on(const struct contact_point *point, const struct model *model)
{
    return vec3_scale(point->normal, point->models[1] == (size_t)(model - world.models) ? 1 : -1);
}

/* The least gap that any point would have after a step at the model's velocity. */
static inline double least_gap_after_step(const struct model *model)
{
    double least = INFINITY;
    for (size_t i = 0; i < collider->point_count; i++) {
        const struct contact_point *point = &collider->points[i];
        struct vec3 arm = vec3_sub(point->position, model->pose.position);
        double speed = vec3_dot(normal_on(point, model), twist_at(model->twist, arm));
        least = fmin(least, fmax(point->gap, 0) + STEP * speed);
    }
    return least;
}

/* Meshes are made as soups: each triangle has its own vertices. */
static struct vec3 *soup;
static size_t soup_count;

static inline void add_quad(struct vec3 a, struct vec3 b, struct vec3 c, struct vec3 d)
{
    const struct vec3 corners[] = {a, b, c, a, c, d};
    for (size_t i = 0; i < 6; i++)
        *ARENA_APPEND(&arena, soup, soup_count) = corners[i];
}

/* From `corner`, with the sides u and v; its normal is their cross product. */
static inline void add_sheet(struct vec3 corner, struct vec3 u, struct vec3 v, int cells)
{
    u = vec3_scale(u, 1.0 / cells), v = vec3_scale(v, 1.0 / cells);
    for (int i = 0; i < cells; i++)
        for (int k = 0; k < cells; k++) {
            struct vec3 p = vec3_add(corner, vec3_add(vec3_scale(u, i), vec3_scale(v, k)));
            add_quad(p, vec3_add(p, u), vec3_add(p, vec3_add(u, v)), vec3_add(p, v));
        }
}

static inline void add_block(struct vec3 low, struct vec3 high, int cells)
{
    struct vec3 d = vec3_sub(high, low), sides[] = {{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}};
    for (size_t i = 0; i < 3; i++) {
        add_sheet(low, sides[(i + 2) % 3], sides[(i + 1) % 3], cells);
        add_sheet(vec3_add(low, sides[i]), sides[(i + 1) % 3], sides[(i + 2) % 3], cells);
    }
}

/* Turns a line of (radius, height) about z. Anticlockwise in that plane gives outward normals. */
static inline void add_lathe(const double (*line)[2], size_t count, int segments)
{
    for (size_t i = 0; i + 1 < count; i++)
        for (int k = 0; k < segments; k++) {
            double a = 2 * M_PI * k / segments, b = 2 * M_PI * ((k + 1) % segments) / segments;
            const double *p = line[i], *q = line[i + 1];
            add_quad(V(p[0] * cos(a), p[0] * sin(a), p[1]), V(p[0] * cos(b), p[0] * sin(b), p[1]),
                     V(q[0] * cos(b), q[0] * sin(b), q[1]), V(q[0] * cos(a), q[0] * sin(a), q[1]));
        }
}

static inline struct shape finish_mesh(bool concave)
{
    float *vertices = ARENA_NEW(&arena, float, 3 * soup_count);
    uint32_t *triangles = ARENA_NEW(&arena, uint32_t, soup_count);
    for (size_t i = 0; i < soup_count; i++) {
        vertices[3 * i] = (float)soup[i].x;
        vertices[3 * i + 1] = (float)soup[i].y;
        vertices[3 * i + 2] = (float)soup[i].z;
        triangles[i] = (uint32_t)i;
    }
    struct mesh mesh = {"soup", soup_count, soup_count / 3, vertices, .triangles = triangles};
    soup = NULL, soup_count = 0;
    return (struct shape){YOKE_MESH, POSE_IDENTITY, .mesh = ARENA_COPY(&arena, &mesh, 1),
                          .concave = concave, .friction = 1};
}

/* Any convex kind, with extents from a fifth of `size` to all of it. */
static inline struct shape random_convex(double size)
{
    int kind = (int)uniform(0, 6);
    double x = size * uniform(0.2, 1), y = size * uniform(0.2, 1), z = size * uniform(0.2, 1);
    switch (kind) {
    case 0:
        return primitive(YOKE_BOX, x, y, z);
    case 1:
        return ball(x / 2);
    case 2:
        return primitive(YOKE_CYLINDER, x, x, z);
    case 3:
        return primitive(YOKE_CAPSULE, x / 2, x / 2, (x + z) / 2);
    case 4:
        return primitive(YOKE_ELLIPSOID, x, y, z);
    default:
        for (int i = 0; i < 15; i++) {
            struct vec3 p = vec3_scale(random_direction(), size / 2);
            struct vec3 q = vec3_scale(random_direction(), size / 2);
            add_quad(p, q, vec3_scale(p, -1), vec3_scale(q, -1));
        }
        return finish_mesh(false);
    }
}

/* The point of a model's convex shape that is furthest along a unit vector, in closed form. */
static inline struct vec3 furthest(const struct model *model, struct vec3 unit)
{
    const struct shape *shape = model->links->collisions;
    struct vec3 d = quat_unrotate(model->pose.rotation, unit), h = vec3_scale(shape->size, 0.5);
    struct vec3 p = {copysign(h.x, d.x), copysign(h.y, d.y), copysign(h.z, d.z)};
    struct vec3 scaled = {h.x * d.x, h.y * d.y, h.z * d.z};
    if (shape->type == YOKE_SPHERE || shape->type == YOKE_ELLIPSOID)
        p = vec3_scale(V(h.x * scaled.x, h.y * scaled.y, h.z * scaled.z), 1 / vec3_norm(scaled));
    if (shape->type == YOKE_CYLINDER)
        p = V(scaled.x / (hypot(d.x, d.y) + 1e-300), scaled.y / (hypot(d.x, d.y) + 1e-300), p.z);
    if (shape->type == YOKE_CAPSULE)
        p = vec3_add(vec3_scale(d, h.x), V(0, 0, copysign(h.z - h.x, d.z)));
    for (size_t i = 0; shape->type == YOKE_MESH && i < shape->mesh->vertex_count; i++)
        if (vec3_dot(mesh_vertex(shape->mesh, i), d) > vec3_dot(p, d))
            p = mesh_vertex(shape->mesh, i);
    return pose_apply(model->pose, p);
}

/* Moves a model so that its furthest point against `up` is at `point`. */
static inline void stand_on(struct model *model, struct vec3 point, struct vec3 up)
{
    model->pose.position =
        vec3_add(model->pose.position, vec3_sub(point, furthest(model, vec3_scale(up, -1))));
}

#endif
