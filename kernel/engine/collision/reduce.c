/* Picks the few contact points that hold a pair of shapes as all would. Points are grouped by their
 * normals. Of those that touch, a group keeps a large quadrilateral with the deepest as a corner.
 * It adds the points that a small tilt would bring down, and those whose normals are new. */
#include "kernel/engine/collision/convex.h"

enum { USUAL_POINTS = 4, MOST_POINTS = 6, MOST_GROUPS = 16 };

/* The least cosine between a normal and that of its group. */
#define SAME_GROUP 0.9

/* A point that is apart is worth keeping if a tilt by this angle would bring it down. */
#define LIKELY_TILT 0.02

/* In metres. Lengths that differ by less are a tie, so that rounding does not change the choice. */
#define TIE 1e-9

/* Points that are nearer to each other, in metres, are one. */
#define SAME_PLACE (5 * CONTACT_SLOP)

struct group {
    const struct candidate *items; /* the first is the deepest */
    size_t count;
    struct vec3 normal;
    double size, touching; /* the least gap under which a point counts as touching */
    size_t kept_count;
    struct candidate kept[MOST_POINTS + 1]; /* anticlockwise about the normal */
};

static void swap(struct candidate *a, struct candidate *b)
{
    struct candidate held = *a;
    *a = *b;
    *b = held;
}

static const struct candidate *furthest_from(const struct group *group,
                                             const struct candidate *from, double highest)
{
    const struct candidate *best = from;
    double most = SAME_PLACE * SAME_PLACE;
    FOR_EACH (candidate, group->items, group->count) {
        if (candidate->least_gap > highest)
            continue;
        double square = vec3_square(vec3_sub(candidate->points[1], from->points[1]));
        if (square > most)
            most = square * (1 + 1e-6), best = candidate;
    }
    return best;
}

/* A diagonal, and the furthest point on each side of it. */
static void keep_quadrilateral(struct group *group)
{
    const struct candidate *first =
        furthest_from(group, group->items, group->items->least_gap + TIE);
    const struct candidate *corners[4] = {first, NULL,
                                          furthest_from(group, first, group->touching)};
    struct vec3 left = vec3_cross(group->normal, vec3_sub(corners[2]->points[1], first->points[1]));
    left = vec3_unit_or(left, (struct vec3){0});
    double least = -SAME_PLACE, most = SAME_PLACE;
    FOR_EACH (candidate, group->items, group->count) {
        double side = vec3_dot(vec3_sub(candidate->points[1], first->points[1]), left);
        if (candidate->least_gap > group->touching)
            continue;
        if (side < least)
            least = side - TIE, corners[1] = candidate;
        if (side > most)
            most = side + TIE, corners[3] = candidate;
    }
    group->kept_count = 0;
    for (size_t i = 0; i < 4; i++)
        if (corners[i] && (i == 0 || corners[i] != first))
            group->kept[group->kept_count++] = *corners[i];
}

/* A point's distance from the polygon of those kept. `side` gets the edge that it is beyond. */
static double distance_outside(const struct group *group, const struct candidate *candidate,
                               size_t *side)
{
    double nearest = INFINITY, most_outside = 0;
    for (size_t i = 0; i < group->kept_count; i++) {
        struct vec3 corner = group->kept[i].points[1];
        struct vec3 next = group->kept[i + 1 < group->kept_count ? i + 1 : 0].points[1];
        struct vec3 edge = vec3_flatten(vec3_sub(next, corner), group->normal);
        struct vec3 p = vec3_flatten(vec3_sub(candidate->points[1], corner), group->normal);
        double inverse = 1 / (vec3_square(edge) + 1e-100);
        double share = clamp(vec3_dot(p, edge) * inverse, 0, 1);
        double outside = vec3_dot(vec3_cross(p, edge), group->normal);
        nearest = lesser(nearest, vec3_square(vec3_along(p, edge, -share)));
        outside *= fabs(outside) * inverse;
        if (outside > most_outside)
            most_outside = outside, *side = i;
    }
    return group->kept_count > 2 && most_outside == 0 ? 0 : sqrt(nearest);
}

/* The angle from a point's normal to the nearest of those kept. */
static double new_angle(const struct group *group, const struct candidate *candidate)
{
    double least = INFINITY;
    for (size_t i = 0; i < group->kept_count && least > 1e-6; i++)
        least = lesser(least, vec3_square(vec3_sub(candidate->normal, group->kept[i].normal)));
    return least > 1e-6 ? sqrt(least) : 0;
}

/* False if no point is worth keeping. */
static bool keep_one_more(struct group *group)
{
    const struct candidate *best = NULL;
    size_t best_side = 0;
    bool full = group->kept_count >= USUAL_POINTS;
    double most = full ? 0 : -INFINITY;
    FOR_EACH (candidate, group->items, group->count) {
        size_t side = 0;
        double height = candidate->least_gap - group->touching;
        double gain = new_angle(group, candidate) * group->size / 2;
        if (!full || height > 0 || gain > 0)
            gain += distance_outside(group, candidate, &side);
        double score = LIKELY_TILT * gain - greater(height, 0);
        if (gain > SAME_PLACE && score > most)
            most = score + TIE, best = candidate, best_side = side;
    }
    if (!best)
        return false;
    for (size_t i = group->kept_count++; i > best_side + 1; i--)
        group->kept[i] = group->kept[i - 1];
    group->kept[best_side + 1] = *best;
    return true;
}

/* A point that touches now may be opening, and so rank low. It has to stay all the same. */
static void keep_nearest(struct group *group)
{
    const struct candidate *nearest = NULL;
    double least = 2 * CONTACT_SLOP;
    FOR_EACH (kept, group->kept, group->kept_count)
        least = lesser(least, kept->gap);
    least -= CONTACT_SLOP;
    FOR_EACH (candidate, group->items, group->count)
        if (candidate->gap < least)
            least = candidate->gap, nearest = candidate;
    if (nearest)
        group->kept[group->kept_count++] = *nearest;
}

static bool are_few_and_distinct(const struct candidate *items, size_t count)
{
    if (count > USUAL_POINTS)
        return false;
    for (size_t i = 1; i < count; i++)
        for (size_t k = 0; k < i; k++)
            if (vec3_square(vec3_sub(items[i].points[1], items[k].points[1])) <
                SAME_PLACE * SAME_PLACE)
                return false;
    return true;
}

void reduce_candidates(struct candidates *candidates, size_t first, double size)
{
    size_t left = candidates->count - first;
    if (left < 2 || are_few_and_distinct(candidates->items + first, left))
        return;
    struct candidate *rest = candidates->items + first;
    candidates->count = first;
    for (size_t groups = 0; left > 0 && groups < MOST_GROUPS; groups++) {
        size_t deepest = 0;
        for (size_t i = 1; i < left; i++)
            if (rest[i].least_gap < rest[deepest].least_gap - TIE)
                deepest = i;
        swap(&rest[0], &rest[deepest]);
        struct group group;
        group.items = rest, group.count = 1, group.normal = rest->normal, group.size = size;
        group.touching = rest->least_gap + CONTACT_SLOP;
        for (size_t i = 1; i < left; i++)
            if (vec3_dot(rest[i].normal, group.normal) > SAME_GROUP && group.count++ < i)
                swap(&rest[group.count - 1], &rest[i]);
        keep_quadrilateral(&group);
        while (group.kept_count < MOST_POINTS && group.kept_count < group.count &&
               keep_one_more(&group))
            continue;
        keep_nearest(&group);
        for (size_t i = 0; i < group.kept_count; i++)
            candidates->items[candidates->count++] = group.kept[i];
        rest += group.count;
        left -= group.count;
    }
}
