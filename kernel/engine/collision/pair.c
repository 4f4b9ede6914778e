/* Chooses the axis along which two convex shapes are kept apart. Any axis that separates them now
 * keeps them from crossing, but the wrong one stops a body that would have passed by. */
#include "kernel/engine/collision/convex.h"

/* An axis blocks a motion if it takes more than this from it in a step, in metres. */
#define LEAST_BLOCKED 1e-7

enum { MOST_ADVANCES = 10 };

static bool blocks(double gap, double opening)
{
    return opening + greater(gap, 0) < -LEAST_BLOCKED;
}

/* A search on a curved shape only comes near the true normal. This takes that of a face or of two
 * straight edges instead, if it is as good. */
static void snap(const struct convex *a, const struct convex *b, struct separation *separation)
{
    if (a->core == POINT || b->core == POINT)
        return;
    struct vec3 normal = separation->normal, axes[3];
    struct feature first, second;
    find_feature(a, normal, &first);
    find_feature(b, vec3_negate(normal), &second);
    size_t count = 0;
    if (first.count > 2)
        axes[count++] = first.normal;
    if (second.count > 2)
        axes[count++] = vec3_negate(second.normal);
    if (first.count == 2 && second.count == 2) {
        struct vec3 across = vec3_cross(vec3_sub(first.points[1], first.points[0]),
                                        vec3_sub(second.points[1], second.points[0]));
        axes[count++] = vec3_unit_or(vec3_scale(across, vec3_dot(across, normal)), normal);
    }
    for (size_t i = 0; i < count; i++) {
        if (vec3_dot(axes[i], normal) < 1 - 1e-6)
            continue;
        double gap = gap_along(a, b, axes[i]);
        if (gap + vec3_dot(vec3_sub(axes[i], normal), separation->shift) >
            separation->gap - LEAST_BLOCKED) {
            separation->normal = axes[i];
            separation->gap = gap;
            return;
        }
    }
}

/* Moves the second shape along `travel` until the two are `depth` deep in each other, by Newton's
 * method on their distance, which is convex in time (Mirtich's conservative advancement). Going a
 * little deep finds the face that is hit, where the first touch is on its border. */
static void advance(const struct convex *a, const struct convex *b, struct vec3 travel,
                    double depth, struct separation *separation)
{
    struct convex moved = *b;
    for (int i = 0; i < MOST_ADVANCES; i++) {
        double time = (separation->gap + depth) / -vec3_dot(separation->normal, travel);
        struct vec3 shift = vec3_scale(travel, clamp(time, 0, 1));
        moved.center = vec3_add(b->center, shift);
        struct separation next = separate(a, &moved, (struct vec3){0}, INFINITY);
        bool arrived = next.gap < FLUSH / 10 - depth;
        next.shift = shift;
        next.gap -= vec3_dot(next.normal, shift);
        if (!(vec3_dot(next.normal, travel) < 0))
            return;
        *separation = next;
        if (arrived)
            return;
    }
}

bool find_approach(const struct convex *a, const struct convex *b, struct separation *separation)
{
    double reach = vec3_norm(vec3_sub(b->motion->travel, a->motion->travel)) + a->motion->spread +
                   b->motion->spread;
    *separation = separate(a, b, (struct vec3){0}, reach);
    if (!(separation->gap < margin_along(a, b, separation->normal)))
        return false;
    struct vec3 travel = vec3_sub(travel_at(b->motion, separation->points[1]),
                                  travel_at(a->motion, separation->points[0]));
    if (separation->gap > -FLUSH && blocks(separation->gap, vec3_dot(separation->normal, travel))) {
        /* A slow body must look far enough ahead to tell a wall from a seam. */
        travel = vec3_scale(travel, greater(1, 4 * FLUSH / vec3_norm(travel)));
        struct separation swept = separate(a, b, travel, INFINITY);
        if (swept.gap + lesser(vec3_dot(swept.normal, travel), 0) > -FLUSH)
            *separation = swept;
        else
            advance(a, b, travel, FLUSH, separation);
    }
    snap(a, b, separation);
    return separation->gap < margin_along(a, b, separation->normal);
}

struct face_axis {
    struct vec3 normal; /* out of the face's owner */
    double gap;
};

/* Of the faces that are known without a search, the one that the other shape is furthest from. */
static struct face_axis best_face(const struct convex *owner, const struct convex *other)
{
    struct face_axis best = {.gap = -INFINITY};
    struct vec3 between = vec3_sub(other->center, owner->center);
    int count = owner->core == BOX ? 3 : owner->core == CYLINDER || owner->core == TRIANGLE;
    for (int k = 2; k > 2 - count; k--) {
        struct vec3 axis = owner->core == TRIANGLE ? owner->half : owner->axes[k];
        if (vec3_dot(axis, between) < 0)
            axis = vec3_negate(axis);
        double level = vec3_dot(owner->center, axis) + owner->radius +
                       (owner->core == TRIANGLE ? 0 : vec3_at(owner->half, k));
        if (other->core != HULL && vec3_dot(other->center, axis) - level < best.gap)
            continue;
        double gap = -convex_extent(other, vec3_negate(axis)) - level;
        if (gap > best.gap)
            best = (struct face_axis){axis, gap};
    }
    return best;
}

bool collide_by_face(const struct convex *a, const struct convex *b, struct candidates *candidates)
{
    struct face_axis face = best_face(a, b), other = best_face(b, a);
    if (other.gap > face.gap + CONTACT_SLOP / 10)
        face = (struct face_axis){vec3_negate(other.normal), other.gap};
    if (face.gap >= margin_along(a, b, face.normal))
        return true;
    if (!(face.gap > -FLUSH))
        return false;

    /* The axis is the best if the features come as near as the shadows on it do. */
    size_t first = candidates->count;
    double least = add_facing_points(a, b, face.normal, (struct vec3){0}, candidates);
    bool settled = least < face.gap + CONTACT_SLOP;
    for (size_t i = first; i < candidates->count && settled; i++) {
        const struct candidate *candidate = &candidates->items[i];
        settled = !blocks(candidate->gap, candidate->least_gap - candidate->gap);
    }
    if (!settled)
        candidates->count = first;
    return settled;
}

/* The shortest way out of a deep overlap may lead through a thin wall, or round its end. If the
 * smaller shape's centre is still outside the larger, it rather goes back to that side. */
static void keep_to_own_side(const struct convex *a, const struct convex *b,
                             struct separation *separation)
{
    const struct convex *small = a->size < b->size ? a : b;
    struct convex center = {POINT, small->center, .size = small->size};
    const struct convex *first = small == a ? &center : a, *second = small == a ? b : &center;
    if (separation->gap > -SHALLOW || gap_along(first, second, separation->normal) > 0)
        return;
    struct separation clear = separate(first, second, (struct vec3){0}, INFINITY);
    if (!(clear.gap > 0))
        return;
    double gap = gap_along(a, b, clear.normal);
    if (small == a)
        clear.points[0] = vec3_along(clear.points[1], clear.normal, -gap);
    *separation = clear;
    separation->gap = gap;
}

void collide_convex(const struct convex *a, const struct convex *b, struct candidates *candidates)
{
    struct separation separation;
    if (a->core == HALF_SPACE) {
        if (gap_along(a, b, a->axes[2]) < margin_along(a, b, a->axes[2]))
            add_facing_points(a, b, a->axes[2], (struct vec3){0}, candidates);
    } else if (!collide_by_face(a, b, candidates) && find_approach(a, b, &separation)) {
        keep_to_own_side(a, b, &separation);
        add_manifold(a, b, &separation, candidates);
    }
}
