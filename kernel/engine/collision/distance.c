/* The distance between two convex shapes, by the method of Gilbert, Johnson and Keerthi (1988): the
 * point of their Minkowski difference that is nearest to the origin is approached by a simplex of
 * the difference's furthest points. */
#include "kernel/engine/collision/convex.h"

enum { MOST_ITERATIONS = 48 };

/* As shares of the smaller shape's size: the error at which the search ends, and the distance under
 * which rounding spoils the direction between the nearest points. */
#define PRECISION 1e-10
#define TOUCHING 1e-6

struct simplex {
    size_t count;
    struct vec3 corners[4], on_first[4];
    double times[4]; /* along the sweep */
    double weights[4];
};

static struct vec3 nearest_on_segment(struct vec3 p, struct vec3 q, double *share_of_q)
{
    struct vec3 edge = vec3_sub(q, p);
    double along = -vec3_dot(p, edge), square = vec3_square(edge);
    *share_of_q = along <= 0 ? 0 : along >= square ? 1 : along / square;
    return *share_of_q == 1 ? q : vec3_along(p, edge, *share_of_q);
}

struct vec3 nearest_on_triangle(const struct vec3 *corners, double *weights)
{
    struct vec3 u = vec3_sub(corners[1], corners[0]), v = vec3_sub(corners[2], corners[0]);
    struct vec3 normal = vec3_cross(u, v);
    double square = vec3_square(normal);
    double areas[3] = {0, vec3_dot(normal, vec3_cross(v, corners[0])),
                       vec3_dot(normal, vec3_cross(corners[0], u))};
    areas[0] = square - areas[1] - areas[2];
    bool sliver = !(square > 1e-24 * vec3_square(u) * vec3_square(v));
    if (!sliver && areas[0] > 0 && areas[1] > 0 && areas[2] > 0) {
        for (size_t i = 0; i < 3; i++)
            weights[i] = areas[i] / square;
        return vec3_scale(normal, vec3_dot(normal, corners[0]) / square);
    }
    struct vec3 best = corners[0];
    double least = INFINITY;
    weights[0] = 1, weights[1] = weights[2] = 0;
    for (size_t i = 0; i < 3; i++) {
        if (!sliver && areas[i] > 0)
            continue;
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        double share;
        struct vec3 point = nearest_on_segment(corners[j], corners[k], &share);
        if (vec3_square(point) < least) {
            least = vec3_square(best = point);
            weights[i] = 0, weights[j] = 1 - share, weights[k] = share;
        }
    }
    return best;
}

/* The last corner is the newest, and so is part of the answer. */
static struct vec3 nearest_on_tetrahedron(const struct vec3 *corners, double *weights)
{
    struct vec3 best = {0};
    double least = INFINITY;
    for (size_t i = 0; i < 3; i++) {
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        struct vec3 face[3] = {corners[j], corners[k], corners[3]};
        struct vec3 normal = vec3_cross(vec3_sub(face[0], face[2]), vec3_sub(face[1], face[2]));
        if (vec3_dot(normal, face[2]) * vec3_dot(normal, vec3_sub(corners[i], face[2])) < 0)
            continue;
        double shares[3];
        struct vec3 point = nearest_on_triangle(face, shares);
        if (vec3_square(point) < least) {
            least = vec3_square(best = point);
            weights[i] = 0, weights[j] = shares[0], weights[k] = shares[1], weights[3] = shares[2];
        }
    }
    return best;
}

/* Adds a corner and drops those that are not needed, unless that brings the simplex no nearer to
 * the origin than `nearest`. */
static bool grow(struct simplex *simplex, struct vec3 corner, struct vec3 on_first, double time,
                 struct vec3 *nearest)
{
    size_t last = simplex->count;
    simplex->corners[last] = corner;
    simplex->on_first[last] = on_first;
    simplex->times[last] = time;
    double weights[4] = {1, 0, 0, 0};
    struct vec3 point = corner;
    if (last == 1) {
        point = nearest_on_segment(simplex->corners[0], corner, &weights[1]);
        weights[0] = 1 - weights[1];
    } else if (last == 2) {
        point = nearest_on_triangle(simplex->corners, weights);
    } else if (last == 3) {
        point = nearest_on_tetrahedron(simplex->corners, weights);
    }
    if (last && !(vec3_square(point) < vec3_square(*nearest)))
        return false;
    *nearest = point;
    simplex->count = 0;
    for (size_t i = 0; i <= last; i++) {
        if (!(weights[i] > 0))
            continue;
        size_t to = simplex->count++;
        simplex->corners[to] = simplex->corners[i];
        simplex->on_first[to] = simplex->on_first[i];
        simplex->times[to] = simplex->times[i];
        simplex->weights[to] = weights[i];
    }
    return true;
}

/* Of the cores alone, with the gap over the whole sweep. Returns false if they touch. */
static bool find_distance(const struct difference *difference, struct vec3 guess, double enough,
                          struct separation *found)
{
    double size = lesser(difference->a->size, difference->b->size), distance = INFINITY;
    struct simplex simplex;
    simplex.count = 0;
    struct vec3 axis = guess, nearest = {0};
    *found = (struct separation){guess, .gap = -INFINITY};
    for (int i = 0; i < MOST_ITERATIONS && distance > TOUCHING * size; i++) {
        struct vec3 on_first = core_support(difference->a, axis);
        struct vec3 on_second = core_support(difference->b, vec3_negate(axis));
        double time = vec3_dot(axis, difference->sweep) < 0;
        struct vec3 corner = vec3_sub(vec3_along(on_second, difference->sweep, time), on_first);
        double gap = vec3_dot(axis, corner);
        if (gap > found->gap)
            found->gap = gap, found->normal = axis;
        if (gap > enough)
            return true;
        if (distance - found->gap < PRECISION * size ||
            !grow(&simplex, corner, on_first, time, &nearest))
            break;
        distance = vec3_norm(nearest);
        axis = vec3_scale(nearest, 1 / distance);
    }
    double time = 0;
    for (size_t i = 0; i < simplex.count; i++) {
        found->points[0] = vec3_along(found->points[0], simplex.on_first[i], simplex.weights[i]);
        time += simplex.times[i] * simplex.weights[i];
    }
    found->shift = vec3_scale(difference->sweep, time);
    return distance > TOUCHING * size && found->gap > 0;
}

/* The nearest points of overlapping cores are found by first moving them a little apart. */
static void find_overlap(const struct difference *difference, struct separation *found)
{
    const struct convex *a = difference->a;
    struct vec3 normal = penetration_direction(difference);
    double gap = gap_along(a, difference->b, normal) + a->radius + difference->b->radius +
                 lesser(vec3_dot(normal, difference->sweep), 0);
    struct convex moved = *difference->b;
    double lift = 100 * TOUCHING * lesser(a->size, moved.size) - gap;
    moved.center = vec3_along(moved.center, normal, lift);
    find_distance(&(struct difference){a, &moved, difference->sweep}, normal, INFINITY, found);
    found->gap -= lift * vec3_dot(normal, found->normal);
    if (!(found->gap > gap))
        found->gap = gap, found->normal = normal;
}

/* They do if they still overlap when moved a little in each of four directions that surround 0. */
bool overlap_deeply(const struct convex *a, const struct convex *b)
{
    static const struct vec3 directions[] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    struct vec3 guess = vec3_unit_or(vec3_sub(b->center, a->center), (struct vec3){0, 0, 1});
    struct convex moved = *b;
    struct separation found;
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        moved.center = vec3_along(b->center, directions[i], 2 * SHALLOW);
        if (find_distance(&(struct difference){a, &moved, {0, 0, 0}}, guess, 0, &found))
            return false;
    }
    return true;
}

/* From a box or a cylinder to a point, in closed form. */
static struct separation separate_from_point(const struct convex *solid, struct vec3 point)
{
    struct vec3 axes[3] = {solid->axes[0], solid->axes[1], solid->axes[2]};
    struct vec3 offset = vec3_sub(point, solid->center), half = solid->half;
    if (solid->core == CYLINDER) {
        struct vec3 d = to_local(axes, offset);
        axes[0] = to_world(axes, vec3_unit_or((struct vec3){d.x, d.y, 0}, (struct vec3){1, 0, 0}));
        axes[1] = (struct vec3){0};
    }
    struct vec3 p = to_local(axes, offset), beyond = vec3_sub(vec3_abs(p), half);
    struct vec3 outside = {copysign(greater(beyond.x, 0), p.x), copysign(greater(beyond.y, 0), p.y),
                           copysign(greater(beyond.z, 0), p.z)};
    struct separation found = {.gap = vec3_norm(outside)};
    if (found.gap > 0) {
        found.normal = to_world(axes, vec3_scale(outside, 1 / found.gap));
    } else {
        int k = beyond.z >= greater(beyond.x, beyond.y) ? 2 : beyond.y > beyond.x;
        found.gap = vec3_at(beyond, k);
        found.normal = vec3_scale(axes[k], copysign(1, vec3_at(p, k)));
    }
    found.points[0] = vec3_along(point, found.normal, -found.gap);
    return found;
}

static bool has_closed_form(const struct convex *solid, const struct convex *point)
{
    return point->core == POINT && (solid->core == BOX || solid->core == CYLINDER);
}

struct separation separate(const struct convex *a, const struct convex *b, struct vec3 sweep,
                           double enough)
{
    struct separation found;
    double radii = a->radius + b->radius;
    bool still = vec3_square(sweep) == 0;
    if (still && has_closed_form(a, b)) {
        found = separate_from_point(a, b->center);
    } else if (still && has_closed_form(b, a)) {
        found = separate_from_point(b, a->center);
        found.normal = vec3_negate(found.normal);
        found.points[0] = a->center;
    } else {
        struct difference difference = {a, b, sweep};
        struct vec3 guess = vec3_unit_or(vec3_sub(b->center, a->center), (struct vec3){0, 0, 1});
        if (!find_distance(&difference, guess, enough + radii, &found))
            find_overlap(&difference, &found);
    }
    found.gap -= radii;
    found.points[0] = vec3_along(found.points[0], found.normal, a->radius);
    found.points[1] = vec3_along(found.points[0], found.normal, found.gap);
    found.gap -= lesser(vec3_dot(found.normal, sweep), 0);
    return found;
}
