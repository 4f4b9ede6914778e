#include "kernel/devices/sensors/rays.h"

#include <pthread.h>

#include "kernel/engine/collision/bvh.h"

/* A ray is within a convex solid over one interval of distance. This one is empty. */
#define MISSED ((struct interval){INFINITY, -INFINITY})
#define ENDLESS ((struct interval){-INFINITY, INFINITY})

static struct interval within_both(struct interval a, struct interval b)
{
    struct interval both = {greater(a.lower, b.lower), lesser(a.upper, b.upper)};
    return both.lower <= both.upper ? both : MISSED;
}

/* For parts of one convex solid. */
static struct interval within_either(struct interval a, struct interval b)
{
    return (struct interval){lesser(a.lower, b.lower), greater(a.upper, b.upper)};
}

static struct interval within_slab(double from, double rate, double low, double high)
{
    if (rate == 0)
        return from >= low && from <= high ? ENDLESS : MISSED;
    double a = (low - from) / rate, b = (high - from) / rate;
    return (struct interval){lesser(a, b), greater(a, b)};
}

static struct interval within_box(struct ray ray, struct aabb box)
{
    struct interval inside = ENDLESS;
    for (int k = 0; k < 3; k++)
        inside = within_both(inside, within_slab(vec3_at(ray.from, k), vec3_at(ray.direction, k),
                                                 vec3_at(box.low, k), vec3_at(box.high, k)));
    return inside;
}

/* An infinite radius along z makes it an endless cylinder. */
static struct interval within_ellipsoid(struct ray ray, struct vec3 radii)
{
    struct vec3 from = {ray.from.x / radii.x, ray.from.y / radii.y, ray.from.z / radii.z};
    struct vec3 rate = {ray.direction.x / radii.x, ray.direction.y / radii.y,
                        ray.direction.z / radii.z};
    double square = vec3_square(rate);
    if (square == 0)
        return vec3_square(from) <= 1 ? ENDLESS : MISSED;
    double nearest = -vec3_dot(from, rate) / square;
    double depth = 1 - vec3_square(vec3_along(from, rate, nearest));
    if (depth < 0)
        return MISSED;
    return (struct interval){nearest - sqrt(depth / square), nearest + sqrt(depth / square)};
}

static struct interval within_cylinder(struct ray ray, double radius, double half_length)
{
    return within_both(within_ellipsoid(ray, (struct vec3){radius, radius, INFINITY}),
                       within_slab(ray.from.z, ray.direction.z, -half_length, half_length));
}

static struct interval within_capsule(struct ray ray, double radius, double half_length)
{
    struct interval inside = within_cylinder(ray, radius, half_length);
    for (int end = -1; end <= 1; end += 2) {
        struct ray at_cap = ray;
        at_cap.from.z += end * half_length;
        inside =
            within_either(inside, within_ellipsoid(at_cap, (struct vec3){radius, radius, radius}));
    }
    return inside;
}

static double entry(struct interval inside, double limit)
{
    return inside.upper >= 0 && inside.lower < limit ? greater(inside.lower, 0) : limit;
}

/* It is hit from either side if the ray passes all three edges the same way round. Two triangles
 * find opposite numbers for the edge that they share, so no ray slips between them. */
static double triangle_distance(struct ray ray, const struct mesh *mesh, size_t triangle,
                                double limit)
{
    struct vec3 p[3];
    double sides[3];
    for (size_t k = 0; k < 3; k++)
        p[k] = vec3_sub(mesh_vertex(mesh, mesh->triangles[3 * triangle + k]), ray.from);
    for (size_t k = 0; k < 3; k++)
        sides[k] = vec3_dot(vec3_cross(p[k], p[(k + 1) % 3]), ray.direction);
    double least = lesser(sides[0], lesser(sides[1], sides[2]));
    double most = greater(sides[0], greater(sides[1], sides[2]));
    if ((least < 0) == (most > 0))
        return limit;
    struct vec3 normal = vec3_cross(vec3_sub(p[1], p[0]), vec3_sub(p[2], p[0]));
    double distance = vec3_dot(p[0], normal) / vec3_dot(ray.direction, normal);
    return distance >= 0 && distance < limit ? distance : limit;
}

static double mesh_distance(struct ray ray, const struct mesh *mesh, double limit)
{
    const struct bvh *tree = mesh->memo->ray_tree;
    struct bvh_walk walk;
    walk_start(&walk, tree);
    for (const struct bvh_node *node; (node = walk_next(&walk));) {
        if (entry(within_box(ray, node->box), limit) == limit)
            continue;
        walk_into(&walk, node);
        for (uint32_t i = 0; i < node->count; i++)
            limit = triangle_distance(ray, mesh, tree->items[node->first + i], limit);
    }
    return limit;
}

double ray_distance(struct ray ray, const struct shape *shape, double limit)
{
    struct vec3 half = vec3_scale(shape->size, 0.5);
    ray = ray_in(shape->pose, ray);
    switch (shape->type) {
    case YOKE_BOX:
        return entry(within_box(ray, aabb_about((struct vec3){0}, half)), limit);
    case YOKE_SPHERE:
    case YOKE_ELLIPSOID:
        return entry(within_ellipsoid(ray, half), limit);
    case YOKE_CYLINDER:
        return entry(within_cylinder(ray, half.x, half.z), limit);
    case YOKE_CAPSULE:
        return entry(within_capsule(ray, half.x, half.z - half.x), limit);
    case YOKE_PLANE:
        return entry(within_slab(ray.from.z, ray.direction.z, -INFINITY, 0), limit);
    case YOKE_MESH:
        break;
    }
    return mesh_distance(ray, shape->mesh, limit);
}

/* The boxes are a little large, so that rounding loses no ray that passes through an edge. */
static const struct bvh *tree_of(const struct mesh *mesh, struct arena *arena)
{
    static const struct vec3 margin = {1e-6, 1e-6, 1e-6};
    size_t count = mesh->triangle_count;
    struct arena scratch = {0};
    struct aabb *boxes = ARENA_NEW(&scratch, struct aabb, count);
    struct bvh tree = {0, ARENA_NEW(arena, struct bvh_node, 2 * count),
                       ARENA_NEW(arena, uint32_t, count)};
    for (size_t i = 0; i < count; i++) {
        tree.items[i] = (uint32_t)i;
        boxes[i] = AABB_EMPTY;
        for (size_t k = 0; k < 3; k++)
            boxes[i] = aabb_join(boxes[i],
                                 aabb_about(mesh_vertex(mesh, mesh->triangles[3 * i + k]), margin));
    }
    bvh_build(&tree, boxes, count);
    arena_free(&scratch);
    return ARENA_COPY(arena, &tree, 1);
}

/* Instances on several threads may come to one mesh at once. */
void ray_prepare(const struct shape *shape)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (shape->type != YOKE_MESH)
        return;
    struct mesh_memo *memo = shape->mesh->memo;
    pthread_mutex_lock(&lock);
    if (!memo->ray_tree)
        memo->ray_tree = tree_of(shape->mesh, memo->ray_arena);
    pthread_mutex_unlock(&lock);
}
