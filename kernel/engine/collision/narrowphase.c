/* Makes the manifolds of the pairs that the broad phase found. */
#include "kernel/engine/collision/detector.h"

/* An inner ball has this share of a shape's inner radius. Being well inside, it takes no load from
 * the points that have friction. */
#define INNER_BALL_SHARE 0.5

static double smaller_size(const struct manifold *manifold)
{
    return lesser(manifold->geoms[0]->convex.size, manifold->geoms[1]->convex.size);
}

static void collide_solids(struct detector *detector, struct placed_shape a, struct placed_shape b)
{
    if (a.convex->core == HALF_SPACE || (!a.surface && !b.surface))
        collide_convex(a.convex, b.convex, &detector->candidates);
    else
        collide_meshes(a, b, &detector->mesh_scratch, &detector->candidates);
}

/* Makes a manifold of the candidates from `first` on, if there are any. */
static void close_manifold(struct detector *detector, struct geom *a, struct geom *b, size_t first,
                           bool of_inner_ball)
{
    if (detector->candidates.count == first)
        return;
    struct manifold *manifold = REFILL(&detector->arena, detector->manifolds,
                                       detector->manifold_count, detector->manifold_room);
    *manifold = (struct manifold){{a, b}, {NONE, NONE}, first, .of_inner_ball = of_inner_ball};
    reduce_candidates(&detector->candidates, first, smaller_size(manifold));
    manifold->count = detector->candidates.count - first;
}

/* A small body that is hit on a corner can turn by radians in one step, and then the contact points
 * no longer describe it. A ball about its centre is the same however it turns, so one is collided
 * as well, and keeps the body from passing through a wall. */
static void add_inner_ball(struct detector *detector, struct geom *a, struct geom *b, int side)
{
    const struct geom *geom = side ? b : a;
    const struct convex *convex = &geom->convex;
    double radius = INNER_BALL_SHARE * geom->inner_radius;
    if (!geom->dynamic || radius < FLUSH || convex->core == POINT ||
        a->motion.spread + b->motion.spread < USUAL_SHARE * radius / 2)
        return;
    struct vec3 center = vec3_add(convex->center, to_world(convex->axes, geom->inner_center));
    struct motion motion = {center, travel_at(&geom->motion, center), .spread = geom->motion.slack};
    struct vec3 travel = vec3_sub(motion.travel, travel_at(&(side ? a : b)->motion, center));
    if (vec3_norm(travel) + geom->motion.spread - geom->motion.slack < radius / 2)
        return;
    struct convex ball = {POINT, center, .radius = radius, .size = convex->size, .motion = &motion};
    struct placed_shape sides[2] = {{&a->convex, a->surface}, {&b->convex, b->surface}};
    sides[side] = (struct placed_shape){&ball, NULL};
    size_t first = detector->candidates.count;
    collide_solids(detector, sides[0], sides[1]);

    /* A ball that is sunk in a mesh would meet the next triangle at its edge, and miss its face. */
    double depth = 0;
    for (size_t i = first; i < detector->candidates.count; i++)
        depth = clamp(-detector->candidates.items[i].gap, depth, radius);
    if (depth > 0) {
        detector->candidates.count = first;
        ball.radius -= depth;
        collide_solids(detector, sides[0], sides[1]);
    }
    for (size_t i = first; i < detector->candidates.count; i++) {
        struct candidate *candidate = &detector->candidates.items[i];
        candidate->gap -= depth;
        candidate->points[!side] = candidate->points[side];
    }
    close_manifold(detector, a, b, first, true);
}

void add_manifolds(struct detector *detector, struct geom *a, struct geom *b)
{
    /* A plane comes first, and else what cannot move; that is the later of the two. */
    bool fixed = b >= detector->geoms + detector->moving_count;
    if (b->convex.core == HALF_SPACE || (fixed && a->convex.core != HALF_SPACE)) {
        struct geom *held = a;
        a = b;
        b = held;
    }
    struct placed_shape sides[2] = {{&a->convex, a->surface}, {&b->convex, b->surface}};

    /* A large shape that turns is taken as it moves near the small one. */
    int larger = b->convex.size > a->convex.size;
    const struct convex *small = sides[!larger].convex;
    const struct motion *whole = sides[larger].convex->motion;
    struct convex near;
    struct motion motion;
    if (sides[larger].convex->size > 2 * small->size && vec3_square(whole->turn) > 0) {
        double reach = small->size + vec3_norm(vec3_sub(small->motion->travel, whole->travel));
        motion = (struct motion){small->center, travel_at(whole, small->center), whole->turn,
                                 whole->slack, whole->slack + vec3_norm(whole->turn) * reach};
        near = *sides[larger].convex;
        near.motion = &motion;
        sides[larger].convex = &near;
    }
    size_t first = detector->candidates.count;
    collide_solids(detector, sides[0], sides[1]);
    close_manifold(detector, a, b, first, false);
    add_inner_ball(detector, a, b, 0);
    add_inner_ball(detector, a, b, 1);
}

/* Whether all of a manifold's points lie in the plane of a contact that has another normal. */
static bool lies_in_plane(const struct candidate *items, size_t count, int side, struct vec3 point,
                          struct vec3 up, double depth)
{
    for (size_t i = 0; i < count; i++)
        if (vec3_dot(vec3_sub(items[i].points[!side], point), up) > FLUSH ||
            vec3_dot(vec3_sub(items[i].points[!side], point), up) < -FLUSH - depth)
            return false;
    return fabs(vec3_dot(items->normal, up)) < 1 - 1e-12;
}

/* The geom on `side` of a manifold rests on a plane with the normal `up`, and the manifold's points
 * are all in that plane. If the other geom is flush with the plane, it gets the plane's normal. If
 * it rises from there as a ramp, it gets the normal that a body just above the plane would meet. */
static void adopt_support_normal(struct detector *detector, struct manifold *manifold, int side,
                                 struct vec3 up, double depth)
{
    struct candidates *candidates = &detector->candidates;
    const struct convex *a = &manifold->geoms[0]->convex, *b = &manifold->geoms[1]->convex;
    struct candidate old = candidates->items[manifold->first];
    struct vec3 normal = side ? up : vec3_negate(up), none = {0};
    double height = -gap_along(a, b, normal) - depth;
    if ((depth > SHALLOW && fabs(height) > FLUSH) || vec3_dot(normal, old.normal) < -0.5)
        return;
    if (height > FLUSH) {
        struct convex lifted = *b;
        lifted.center = vec3_along(lifted.center, normal, depth + 2 * FLUSH);
        lifted.center = vec3_along(lifted.center, old.normal, -greater(old.gap, 0) - FLUSH);
        normal = separate(a, &lifted, none, INFINITY).normal;
        if (vec3_dot(normal, old.normal) > 0.999 || gap_along(a, b, normal) < -FLUSH - depth)
            return;
    }
    manifold->first = candidates->count;
    add_facing_points(a, b, normal, none, candidates);
    reduce_candidates(candidates, manifold->first, smaller_size(manifold));
    manifold->count = candidates->count - manifold->first;
}

/* As adopt_support_normal, where either is a concave mesh: points that hold the geom back sideways
 * are dropped if the other does not rise above the plane there. */
static void drop_if_flush(struct detector *detector, struct manifold *manifold, int side,
                          struct vec3 up, double depth)
{
    const struct geom *other = manifold->geoms[!side];
    const struct convex *frame = &other->convex;
    const struct candidate *items = detector->candidates.items + manifold->first;
    for (size_t i = 0; i < manifold->count; i++) {
        struct vec3 point = items[i].points[!side];
        struct vec3 above = vec3_sub(vec3_along(point, up, depth + 4 * FLUSH), frame->center);
        bool rises = other->surface
                         ? surface_is_near(other->surface, to_local(frame->axes, above), 2 * FLUSH)
                         : convex_extent(frame, up) > vec3_dot(point, up) + depth + FLUSH;
        if (rises || fabs(vec3_dot(items[i].normal, up)) > 0.99 || depth > SHALLOW)
            return;
    }
    manifold->count = 0;
}

/* Looks among the other manifolds of the geom on one side for a support that this one is level
 * with. */
static bool smooth_against_supports(struct detector *detector, struct manifold *manifold, int side)
{
    const struct geom *geom = manifold->geoms[side];
    const struct candidate *items = detector->candidates.items;
    for (size_t next = geom->last_manifold; next != NONE;) {
        const struct manifold *support = &detector->manifolds[next];
        int own = support->geoms[1] == geom;
        next = support->earlier[own];
        for (size_t i = 0; i < support->count && support != manifold; i++) {
            const struct candidate *candidate = &items[support->first + i];
            if (candidate->gap > FLUSH)
                continue;
            struct vec3 up = own ? candidate->normal : vec3_negate(candidate->normal);
            double depth = greater(-candidate->gap, 0);
            const struct candidate *first = items + manifold->first;
            /* Of two that are nearly alike, the deeper stays. */
            if (!lies_in_plane(first, manifold->count, side, candidate->points[!own], up, depth) ||
                (fabs(vec3_dot(first->normal, up)) > 0.99 && first->gap < candidate->gap))
                break;
            if (manifold->geoms[0]->surface || manifold->geoms[1]->surface)
                drop_if_flush(detector, manifold, side, up, depth);
            else
                adopt_support_normal(detector, manifold, side, up, depth);
            return true;
        }
    }
    return false;
}

void smooth_seams(struct detector *detector)
{
    struct manifold *manifolds = detector->manifolds, *end = manifolds + detector->manifold_count;
    for (struct manifold *manifold = manifolds; manifold < end; manifold++)
        manifold->geoms[0]->last_manifold = manifold->geoms[1]->last_manifold = NONE;
    for (struct manifold *manifold = manifolds; manifold < end; manifold++)
        for (int side = 0; side < 2 && !manifold->of_inner_ball; side++) {
            struct geom *geom = manifold->geoms[side];
            manifold->earlier[side] = geom->last_manifold;
            geom->last_manifold = (size_t)(manifold - manifolds);
        }
    for (struct manifold *manifold = manifolds; manifold < end; manifold++) {
        struct geom *const *geoms = manifold->geoms;
        if (manifold->of_inner_ball || geoms[0]->convex.core == HALF_SPACE)
            continue;
        for (int side = 1; side >= 0; side--)
            if (geoms[side]->dynamic && smooth_against_supports(detector, manifold, side))
                break;
    }
}
