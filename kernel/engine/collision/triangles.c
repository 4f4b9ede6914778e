/* The contact of single triangles. Taken alone, a triangle has edges that a body could catch on,
 * where the mesh is smooth: the problem of inner edges. Two rules remove those. Neither needs to
 * know which triangles are neighbours, so they hold for any triangle soup:
 *
 * 1. A normal at an edge or a corner counts only if the mesh does not rise in front of it.
 * 2. A pair that the normal of another pair separates just as well takes that normal. */
#include "kernel/engine/collision/mesh.h"

/* The first rule goes this far along the normal, in metres, and asks whether any of the mesh is
 * nearer to that point. A slope that rises by the angle a is nearer by the share a^2 / 2, so the
 * share here allows 0.01 rad. */
#define PROBE_LENGTH 1e-4
#define PROBE_SHARE 5e-5

enum { MOST_PLANES = 12 };

static bool is_between_meshes(const struct mesh_search *search)
{
    return search->sides[0].surface && search->sides[1].surface;
}

const struct convex *pair_shape(const struct mesh_search *search, int side, uint32_t triangle,
                                struct convex *room)
{
    const struct placed_shape *placed = &search->sides[side];
    if (!placed->surface)
        return placed->convex;
    struct vec3 p[3];
    surface_corners(placed->surface, triangle, p);
    struct vec3 middle = vec3_scale(vec3_add(p[0], vec3_add(p[1], p[2])), 1.0 / 3);
    *room = (struct convex){
        TRIANGLE, vec3_add(placed->convex->center, to_world(placed->convex->axes, middle)),
        .radius = search->skin, .motion = placed->convex->motion};
    for (size_t i = 0; i < 3; i++) {
        room->axes[i] = to_world(placed->convex->axes, vec3_sub(p[i], middle));
        room->size = greater(room->size, vec3_square(room->axes[i]));
    }
    room->size = sqrt(room->size);
    room->half = vec3_unit_or(area_vector(room->axes), placed->convex->axes[2]);
    return room;
}

struct vec3 facing_normal(const struct surface *surface, const struct convex *triangle,
                          struct vec3 other)
{
    bool front = surface->mesh->grid_columns ||
                 vec3_dot(vec3_sub(other, triangle->center), triangle->half) >= 0;
    return front ? triangle->half : vec3_negate(triangle->half);
}

static bool is_face_normal(const struct convex *shape, struct vec3 normal)
{
    return shape->core == TRIANGLE && fabs(vec3_dot(normal, shape->half)) > SAME_NORMAL;
}

/* Whether the mesh on one side has no part in front of a point on it. */
static bool is_exposed(const struct mesh_search *search, int side, const struct convex *triangle,
                       struct vec3 point, struct vec3 normal)
{
    const struct placed_shape *placed = &search->sides[side];
    if (!placed->surface || is_face_normal(triangle, normal))
        return true;
    struct vec3 out = side ? vec3_negate(normal) : normal;
    /* The point may be a little off the triangle, so it is first moved onto it. */
    struct vec3 probe = vec3_along(point, out, PROBE_LENGTH), corners[3];
    for (size_t i = 0; i < 3; i++)
        corners[i] = vec3_sub(vec3_add(triangle->center, triangle->axes[i]), probe);
    double weights[3];
    struct vec3 way = nearest_on_triangle(corners, weights);
    probe = vec3_along(vec3_add(probe, way), out, PROBE_LENGTH);
    probe = to_local(placed->convex->axes, vec3_sub(probe, placed->convex->center));
    return !surface_is_near(placed->surface, probe, PROBE_LENGTH * (1 - PROBE_SHARE));
}

/* Gives a pair the face normal of one of its triangles instead, if that separates it or nothing
 * does. */
static void fall_back_on_face(struct mesh_search *search, struct triangle_pair *pair,
                              const struct convex *const *shapes, const struct separation *nearest)
{
    double least =
        pair->gap < -FLUSH && !is_between_meshes(search) ? -INFINITY : lesser(pair->gap, 0) - FLUSH;
    bool found = false;
    for (int side = 0; side < 2; side++) {
        const struct surface *surface = search->sides[side].surface;
        if (!surface)
            continue;
        struct vec3 normal = facing_normal(surface, shapes[side], shapes[!side]->center);
        normal = side ? vec3_negate(normal) : normal;
        double gap = gap_along(shapes[0], shapes[1], normal);
        if (gap > least)
            pair->gap = least = gap, pair->normal = normal, found = true;
    }
    search->candidates->count = pair->first;
    if (!found)
        return;
    add_facing_points(shapes[0], shapes[1], pair->normal, pair->shift, search->candidates);
    /* A shape that presses on a neighbour meets this triangle's edge first, and its face later. */
    struct vec3 travel = vec3_sub(travel_at(shapes[1]->motion, nearest->points[1]),
                                  travel_at(shapes[0]->motion, nearest->points[0]));
    if (search->candidates->count == pair->first &&
        greater(pair->gap, 0) + vec3_dot(pair->normal, travel) < -FLUSH) {
        pair->shift = travel;
        add_facing_points(shapes[0], shapes[1], pair->normal, travel, search->candidates);
    }

    /* A shape that cuts through the triangle aslant may have no part of its face over it. */
    if (search->candidates->count == pair->first &&
        nearest->gap + shapes[0]->radius + shapes[1]->radius < -SHALLOW)
        *candidates_add(search->candidates) = (struct candidate){
            {nearest->points[0], nearest->points[1]}, pair->normal, nearest->gap, nearest->gap};
}

/* Whether an overlap would push a convex shape through to the side that its centre is not on. */
static bool pushes_through(const struct mesh_search *search, const struct separation *found)
{
    if (is_between_meshes(search) || found->gap > -FLUSH)
        return false;
    int side = !search->sides[0].surface;
    struct vec3 out = side ? vec3_negate(found->normal) : found->normal;
    if (search->sides[side].surface->mesh->grid_columns)
        return vec3_dot(out, search->sides[side].convex->axes[2]) < 0;
    return vec3_dot(vec3_sub(search->sides[!side].convex->center, found->points[side]), out) < 0;
}

static bool is_convex_larger(const struct mesh_search *search)
{
    const struct placed_shape *convex = &search->sides[search->sides[0].surface != NULL];
    const struct placed_shape *mesh = &search->sides[search->sides[0].surface == NULL];
    return !convex->surface && convex->convex->size > mesh->convex->size;
}

const struct separation *separate_as_hull(struct mesh_search *search)
{
    if (vec3_square(search->as_hull.normal) == 0)
        search->as_hull =
            separate(search->sides[0].convex, search->sides[1].convex, (struct vec3){0}, INFINITY);
    return &search->as_hull;
}

/* A mesh that is sunk in a larger shape may have triangles that would leave it on the far side. If
 * one would leave as the hull would, all go that way. A ring that is a little deep in the rod that
 * it hangs on has no such triangle. */
static bool agrees_with_hull(struct mesh_search *search, struct vec3 normal)
{
    return vec3_dot(separate_as_hull(search)->normal, normal) > 0.95;
}

struct triangle_pair *add_triangle_pair(struct mesh_search *search, uint32_t first, uint32_t second)
{
    struct candidates *candidates = search->candidates;
    struct convex room[2];
    const struct convex *a = pair_shape(search, 0, first, &room[0]);
    const struct convex *b = pair_shape(search, 1, second, &room[1]), *shapes[2] = {a, b};
    struct triangle_pair pair = {{first, second}, .first = candidates->count};
    struct separation found;
    if (is_between_meshes(search) && add_crossing(search, &pair, a, b))
        return NULL;
    bool by_face = collide_by_face(a, b, candidates);
    if (by_face ? candidates->count == pair.first : !find_approach(a, b, &found))
        return NULL;
    if (by_face) {
        const struct candidate *nearest = &candidates->items[pair.first];
        for (size_t i = pair.first; i < candidates->count; i++)
            nearest = candidates->items[i].gap < nearest->gap ? &candidates->items[i] : nearest;
        found = (struct separation){nearest->normal, nearest->gap,
                                    .points = {nearest->points[0], nearest->points[1]}};
    }
    pair.normal = found.normal, pair.gap = found.gap, pair.shift = found.shift;
    bool sunk = found.gap < -SHALLOW && is_convex_larger(search);
    search->abandoned |= (found.gap < -SHALLOW && search->shallow_only) ||
                         (sunk && agrees_with_hull(search, found.normal));
    if (!sunk && (pushes_through(search, &found) ||
                  !is_exposed(search, 0, a, found.points[0], found.normal) ||
                  !is_exposed(search, 1, b, vec3_sub(found.points[1], found.shift), found.normal)))
        fall_back_on_face(search, &pair, shapes, &found);
    else if (!by_face)
        add_manifold(a, b, &found, candidates);
    pair.count = candidates->count - pair.first;
    bool on_face = is_face_normal(a, pair.normal) || is_face_normal(b, pair.normal);
    int larger = search->sides[1].convex->size > search->sides[0].convex->size;
    struct vec3 between = vec3_sub(search->sides[!larger].convex->center, shapes[larger]->center);
    pair.faces_smaller = is_face_normal(shapes[larger], pair.normal) &&
                         (vec3_dot(between, pair.normal) < 0) == larger;
    pair.penalty = fabs(pair.gap) + (on_face ? 0 : FLUSH);
    struct mesh_scratch *scratch = search->scratch;
    if (!pair.count)
        return NULL;
    *REFILL(scratch->arena, scratch->pairs, scratch->pair_count, scratch->pair_room) = pair;
    return &scratch->pairs[scratch->pair_count - 1];
}

void add_plane_points(struct mesh_search *search, int side, struct vec3 point, struct vec3 outwards,
                      struct vec3 shift)
{
    struct convex plane = {HALF_SPACE, vec3_along(point, outwards, search->skin),
                           .motion = search->sides[side].convex->motion};
    const struct convex *other = search->sides[!side].convex;
    add_facing_points(side ? other : &plane, side ? &plane : other,
                      side ? vec3_negate(outwards) : outwards, shift, search->candidates);
}

bool are_on_mesh(const struct mesh_search *search, int side, size_t first)
{
    const struct placed_shape *placed = &search->sides[side];
    for (size_t i = first; i < search->candidates->count && placed->surface; i++) {
        struct vec3 point =
            vec3_sub(search->candidates->items[i].points[side], placed->convex->center);
        if (!surface_is_near(placed->surface, to_local(placed->convex->axes, point),
                             search->skin + FLUSH))
            return false;
    }
    return true;
}

bool extend_to_plane(struct mesh_search *search, int side, struct triangle_pair *pair)
{
    struct candidates *candidates = search->candidates;
    struct convex room;
    size_t first = candidates->count;
    add_plane_points(search, side, pair_shape(search, side, pair->triangles[side], &room)->center,
                     side ? vec3_negate(pair->normal) : pair->normal, pair->shift);
    reduce_candidates(candidates, first, search->sides[!side].convex->size);
    if (!are_on_mesh(search, side, first)) {
        candidates->count = first;
        return false;
    }
    pair->count = candidates->count - pair->first;
    return true;
}

/* The second rule: whether the normal of `plane` separates a pair as well. It must not make an
 * overlap deeper. */
static bool is_behind(const struct mesh_search *search, const struct triangle_pair *pair,
                      const struct triangle_pair *plane)
{
    if (vec3_dot(pair->normal, plane->normal) > SAME_NORMAL ||
        (pair->gap < -FLUSH && plane->gap < pair->gap - FLUSH))
        return false;
    struct convex room[2];
    return gap_along(pair_shape(search, 0, pair->triangles[0], &room[0]),
                     pair_shape(search, 1, pair->triangles[1], &room[1]),
                     plane->normal) > plane->gap - FLUSH;
}

/* Chooses the pairs whose normals the others may take: those that are nearest to just touching, one
 * for each normal, and none behind another. They are kept in order of their penalties. */
static size_t choose_planes(const struct mesh_search *search, struct triangle_pair *planes)
{
    const struct mesh_scratch *scratch = search->scratch;
    size_t count = 0;
    FOR_EACH (pair, scratch->pairs, scratch->pair_count) {
        size_t at = 0;
        while (at < count && vec3_dot(planes[at].normal, pair->normal) <= SAME_NORMAL)
            at++;
        if (at == count && count < MOST_PLANES)
            count++;
        else if (planes[at -= at == count].penalty <= pair->penalty)
            continue;
        for (; at > 0 && planes[at - 1].penalty > pair->penalty; at--)
            planes[at] = planes[at - 1];
        planes[at] = *pair;
    }
    for (size_t i = count; i-- > 0;) {
        size_t other = 0;
        while (other < count && !is_behind(search, &planes[i], &planes[other]))
            other++;
        if (other == count)
            continue;
        count--;
        for (size_t k = i; k < count; k++)
            planes[k] = planes[k + 1];
    }
    return count;
}

void finish_pairs(struct mesh_search *search, size_t first)
{
    const struct mesh_scratch *scratch = search->scratch;
    struct candidates *candidates = search->candidates;
    struct triangle_pair planes[MOST_PLANES];
    size_t plane_count = choose_planes(search, planes), found = candidates->count;
    struct vec3 apart =
        scratch->crossing_count ? add_crossing_candidates(search) : (struct vec3){0};
    for (size_t i = 0; i < scratch->pair_count; i++) {
        const struct triangle_pair *pair = &scratch->pairs[i], *plane = planes;
        while (plane < planes + plane_count && !is_behind(search, pair, plane))
            plane++;
        bool replaced = plane < planes + plane_count;
        const struct triangle_pair *source = replaced ? plane : pair;
        /* A normal that works against the crossings' would keep the meshes locked together. */
        bool opposed = scratch->crossing_count &&
                       vec3_dot(source->normal, apart) < (source->faces_smaller ? -0.5 : EDGE_ON);
        for (size_t k = 0; k < pair->count && (replaced || opposed); k++)
            candidates->items[pair->first + k].gap = INFINITY;
        struct convex room[2];
        if (replaced && !opposed)
            add_facing_points(pair_shape(search, 0, pair->triangles[0], &room[0]),
                              pair_shape(search, 1, pair->triangles[1], &room[1]), plane->normal,
                              plane->shift, candidates);
    }
    size_t kept = first;
    for (size_t i = first; i < candidates->count; i++)
        if (i >= found || candidates->items[i].gap < INFINITY)
            candidates->items[kept++] = candidates->items[i];
    candidates->count = kept;
}
