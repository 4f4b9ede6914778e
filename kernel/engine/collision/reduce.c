/* Picks the few contact points that hold a pair of shapes as all would. Points are grouped by their
 * normals. Each group keeps its deepest point, and then in turn the one that is furthest outside
 * the polygon of those kept: first among the points that touch, then among those that soon may. */
#include "kernel/engine/collision/convex.h"

enum { USUAL_POINTS = 4, MOST_POINTS = 6, MOST_GROUPS = 16 };

/* The least cosine between a normal and that of its group. */
#define SAME_GROUP 0.9

/* A point that is apart is worth keeping if a tilt by this angle would bring it down. */
#define LIKELY_TILT 0.02

/* Gaps that differ by less, in metres, are a tie, so that rounding does not change the choice. */
#define TIE 1e-9

/* The points kept so far are the first of `items`, and go anticlockwise about the normal. */
struct group {
    struct touch *items;
    size_t count, kept;
    struct vec3 normal;
    double size;
    struct vec3 edges[MOST_POINTS]; /* from each kept point to the next, across the normal */
    double inverses[MOST_POINTS];   /* of their squares */
};

static void swap(struct touch *a, struct touch *b)
{
    struct touch held = *a;
    *a = *b;
    *b = held;
}

/* How much a point would add: its distance from the polygon, and more if its normal is new.
 * `side` gets the nearest edge. */
static double novelty(const struct group *group, const struct touch *touch, size_t *side)
{
    double nearest = INFINITY, turn = INFINITY, most_outside = 0;
    *side = 0;
    for (size_t i = 0; i < group->kept; i++) {
        const struct touch *corner = &group->items[i];
        struct vec3 edge = group->edges[i];
        struct vec3 p = vec3_flatten(vec3_sub(touch->points[1], corner->points[1]), group->normal);
        double share = clamp(vec3_dot(p, edge) * group->inverses[i], 0, 1);
        double outside = vec3_dot(vec3_cross(p, edge), group->normal);
        nearest = lesser(nearest, vec3_square(vec3_along(p, edge, -share)));
        turn = lesser(turn, vec3_square(vec3_sub(touch->normal, corner->normal)));
        outside *= fabs(outside) * group->inverses[i];
        if (outside > most_outside)
            most_outside = outside, *side = i;
    }
    bool inside = group->kept > 2 && most_outside == 0;
    return (inside ? 0 : sqrt(nearest)) + (turn > 1e-8 ? sqrt(turn) * group->size / 2 : 0);
}

static void keep(struct group *group, size_t index, size_t place)
{
    struct touch *items = group->items;
    swap(&items[group->kept], &items[index]);
    for (size_t i = group->kept++; i > place; i--)
        swap(&items[i], &items[i - 1]);
    for (size_t i = 0; i < group->kept; i++) {
        struct vec3 next = items[i + 1 < group->kept ? i + 1 : 0].points[1];
        group->edges[i] = vec3_flatten(vec3_sub(next, items[i].points[1]), group->normal);
        group->inverses[i] = 1 / (vec3_square(group->edges[i]) + 1e-100);
    }
}

/* Keeps the best point among those that touch, or among the others. False: there is none. */
static bool keep_next(struct group *group, double deepest, bool touching)
{
    size_t best = NONE, best_side = 0;
    double most = group->kept < USUAL_POINTS ? -INFINITY : 0;
    for (size_t i = group->kept; i < group->count; i++) {
        const struct touch *touch = &group->items[i];
        double height = touch->least_gap - deepest;
        if ((height < CONTACT_SLOP) != touching)
            continue;
        size_t side;
        double gain = novelty(group, touch, &side);
        double score = LIKELY_TILT * gain - (touching ? 0 : height);
        if (gain > lesser(5 * CONTACT_SLOP, group->size / 100) && score > most + TIE)
            most = score, best = i, best_side = side;
    }
    if (best != NONE)
        keep(group, best, best_side + 1);
    return best != NONE;
}

/* The first point is the deepest. Of those that tie with it, a corner is wanted. */
static void reduce_group(struct group *group)
{
    const struct touch *items = group->items;
    double deepest = items[0].least_gap, furthest = 0;
    size_t first = 0;
    for (size_t i = 1; i < group->count; i++) {
        double distance = vec3_square(vec3_sub(items[i].points[1], items[0].points[1]));
        if (items[i].least_gap < deepest + TIE && distance > furthest * (1 + 1e-6))
            furthest = distance, first = i;
    }
    keep(group, first, 0);
    while (group->kept < USUAL_POINTS && keep_next(group, deepest, true))
        continue;
    while (group->kept < MOST_POINTS && keep_next(group, deepest, false))
        continue;
}

static bool are_few_and_distinct(const struct touch *items, size_t count)
{
    if (count > USUAL_POINTS)
        return false;
    for (size_t i = 1; i < count; i++)
        for (size_t k = 0; k < i; k++)
            if (vec3_square(vec3_sub(items[i].points[1], items[k].points[1])) <
                25 * CONTACT_SLOP * CONTACT_SLOP)
                return false;
    return true;
}

void reduce_touches(struct touches *touches, size_t first, double size)
{
    size_t left = touches->count - first;
    if (left < 2 || are_few_and_distinct(touches->items + first, left))
        return;
    struct touch *rest = touches->items + first;
    touches->count = first;
    for (size_t groups = 0; left > 0 && groups < MOST_GROUPS; groups++) {
        size_t deepest = 0;
        for (size_t i = 1; i < left; i++)
            if (rest[i].least_gap < rest[deepest].least_gap - TIE)
                deepest = i;
        swap(&rest[0], &rest[deepest]);
        struct group group = {rest, .count = 1, .normal = rest[0].normal, .size = size};
        for (size_t i = 1; i < left; i++)
            if (vec3_dot(rest[i].normal, group.normal) > SAME_GROUP && group.count++ < i)
                swap(&rest[group.count - 1], &rest[i]);
        reduce_group(&group);
        for (size_t i = 0; i < group.kept; i++)
            touches->items[touches->count++] = rest[i];
        rest += group.count;
        left -= group.count;
    }
}
