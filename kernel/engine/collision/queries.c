/* Where a point is against a mesh: how near, and whether inside. */
#include "kernel/engine/collision/mesh.h"

/* Rays go along these and against them. They are askew, so as not to run along a mesh's edges. */
static const struct vec3 ray_directions[] = {
    {0.0871, 0.0533, 0.9948}, {0.9948, -0.0713, -0.0729}, {0.0617, 0.9957, -0.0691}};

struct nearest {
    struct vec3 way; /* from the point to the surface */
    double square;
    uint32_t triangle;
};

static double square_to_box(const struct aabb *box, struct vec3 p)
{
    struct vec3 way = {greater(greater(box->low.x - p.x, p.x - box->high.x), 0),
                       greater(greater(box->low.y - p.y, p.y - box->high.y), 0),
                       greater(greater(box->low.z - p.z, p.z - box->high.z), 0)};
    return vec3_square(way);
}

/* Looks for what is nearer than `nearest` already is. With `any`, the first such will do. */
static bool find_nearest(const struct surface *surface, struct vec3 point, bool any,
                         struct nearest *nearest)
{
    const struct bvh *tree = &surface->tree;
    bool found = false;
    struct bvh_walk walk;
    walk_start(&walk, tree);
    for (const struct bvh_node *node; !(found && any) && (node = walk_next(&walk));) {
        if (!(square_to_box(&node->box, point) < nearest->square))
            continue;
        if (!node->count) {
            uint32_t nearer = !any && square_to_box(&tree->nodes[node->first + 1].box, point) <
                                          square_to_box(&tree->nodes[node->first].box, point);
            walk.pending[walk.count++] = node->first + 1 - nearer;
            walk.pending[walk.count++] = node->first + nearer;
        }
        for (uint32_t i = 0; i < node->count; i++) {
            struct vec3 p[3];
            surface_corners(surface, tree->items[node->first + i], p);
            for (size_t k = 0; k < 3; k++)
                p[k] = vec3_sub(p[k], point);
            double weights[3];
            struct vec3 way = nearest_on_triangle(p, weights);
            if (vec3_square(way) < nearest->square) {
                *nearest = (struct nearest){way, vec3_square(way), tree->items[node->first + i]};
                found = true;
            }
        }
    }
    return found;
}

bool surface_is_near(const struct surface *surface, struct vec3 point, double distance)
{
    return find_nearest(surface, point, true, &(struct nearest){.square = distance * distance});
}

static bool ray_meets_box(const struct aabb *box, struct vec3 from, struct vec3 inverse)
{
    double enter = 0, leave = INFINITY;
    for (int k = 0; k < 3; k++) {
        double low = (vec3_at(box->low, k) - vec3_at(from, k)) * vec3_at(inverse, k);
        double high = (vec3_at(box->high, k) - vec3_at(from, k)) * vec3_at(inverse, k);
        enter = greater(lesser(low, high), enter);
        leave = lesser(greater(low, high), leave);
    }
    return enter <= leave;
}

/* How often a ray leaves the solid, less how often it enters. `last` gets the distance at which it
 * last leaves. */
static int count_exits(const struct surface *surface, struct vec3 from, struct vec3 direction,
                       double *last)
{
    struct vec3 inverse = {1 / direction.x, 1 / direction.y, 1 / direction.z};
    int exits = 0;
    *last = 0;
    struct bvh_walk walk;
    walk_start(&walk, &surface->tree);
    for (const struct bvh_node *node; (node = walk_next(&walk));) {
        if (!ray_meets_box(&node->box, from, inverse))
            continue;
        walk_into(&walk, node);
        for (uint32_t i = 0; i < node->count; i++) {
            struct vec3 p[3];
            surface_corners(surface, surface->tree.items[node->first + i], p);
            for (size_t k = 0; k < 3; k++)
                p[k] = vec3_sub(p[k], from);
            int sides = 0;
            for (size_t k = 0; k < 3; k++)
                sides += vec3_dot(vec3_cross(p[k], p[(k + 1) % 3]), direction) > 0 ? 1 : -1;
            if (sides != 3 && sides != -3)
                continue;
            struct vec3 normal = area_vector(p);
            double distance = vec3_dot(p[0], normal) / vec3_dot(direction, normal);
            if (distance > 0)
                exits += sides / 3, *last = greater(*last, distance);
        }
    }
    return exits;
}

static bool is_inside(const struct surface *surface, struct vec3 point)
{
    if (square_to_box(&surface->tree.nodes->box, point) > 0)
        return false;
    double last;
    for (size_t i = 0; i < COUNT_OF(ray_directions); i++)
        if (count_exits(surface, point, ray_directions[i], &last) <= 0 ||
            count_exits(surface, point, vec3_negate(ray_directions[i]), &last) <= 0)
            return false;
    return true;
}

static bool is_under_grid(const struct surface *surface, struct vec3 point, struct vec3 *exit,
                          struct vec3 *outwards)
{
    const struct mesh *mesh = surface->mesh;
    const struct aabb *box = &surface->tree.nodes->box;
    size_t columns = mesh->grid_columns - 1, rows = mesh->vertex_count / mesh->grid_columns - 1;
    double x = (point.x - box->low.x) / (box->high.x - box->low.x) * (double)columns;
    double y = (point.y - box->low.y) / (box->high.y - box->low.y) * (double)rows;
    if (!(x >= 0 && x < (double)columns && y >= 0 && y < (double)rows))
        return false;
    double best = -INFINITY;
    for (uint32_t i = 0; i < 2; i++) {
        struct vec3 p[3];
        surface_corners(surface, (uint32_t)(2 * ((size_t)y * columns + (size_t)x)) + i, p);
        double within = INFINITY;
        for (size_t k = 0; k < 3; k++)
            within =
                lesser(within, vec3_cross(vec3_sub(p[(k + 1) % 3], p[k]), vec3_sub(point, p[k])).z);
        if (within > best) {
            best = within;
            *exit = p[0];
            *outwards = vec3_unit_or(area_vector(p), (struct vec3){0, 0, 1});
        }
    }
    return best > -INFINITY && vec3_dot(vec3_sub(point, *exit), *outwards) < 0;
}

bool surface_encloses(const struct surface *surface, struct vec3 point, double reach,
                      struct vec3 *exit, struct vec3 *outwards)
{
    if (surface->mesh->grid_columns)
        return is_under_grid(surface, point, exit, outwards);
    struct nearest nearest = {.square = surface->solid ? INFINITY : reach * reach};
    if (!is_inside(surface, point) || !find_nearest(surface, point, false, &nearest))
        return false;
    struct vec3 corners[3];
    surface_corners(surface, nearest.triangle, corners);
    *exit = vec3_add(point, nearest.way);
    *outwards = vec3_unit_or(area_vector(corners), ray_directions[0]);
    if (nearest.square > FLUSH * FLUSH)
        *outwards = vec3_unit_or(nearest.way, *outwards);
    if (!is_inside(surface, vec3_along(*exit, *outwards, FLUSH)))
        return true;

    /* That face is within the solid, where two of its parts are joined. */
    double shortest = INFINITY;
    for (size_t i = 0; i < 2 * COUNT_OF(ray_directions); i++) {
        struct vec3 direction = vec3_scale(ray_directions[i / 2], i % 2 ? -1 : 1);
        double last;
        count_exits(surface, point, direction, &last);
        if (last < shortest)
            shortest = last, *outwards = vec3_unit_or(direction, direction);
    }
    *exit = vec3_along(point, *outwards, shortest);
    return true;
}
