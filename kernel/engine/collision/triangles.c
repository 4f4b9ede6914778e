/* The contact of single triangles. Taken alone, a triangle has edges that a body could catch on,
 * where the mesh is smooth. Two rules remove those, and neither needs to know which triangles are
 * neighbours, so they hold for any soup of them:
 *  - a normal at an edge or a corner counts only if the mesh does not rise in front of it;
 *  - a piece that the normal of another separates just as well takes that normal. */
#include "kernel/engine/collision/mesh.h"

/* The first rule looks this far along the normal, in metres, and lets the mesh be nearer by this
 * share, which is a rise of 0.01 rad. */
#define PROBE_LENGTH 1e-4
#define PROBE_SHARE 5e-5

enum { MOST_PLANES = 12 };

static bool is_between_meshes(const struct mesh_search *search)
{
    return search->solids[0].surface && search->solids[1].surface;
}

const struct convex *piece_shape(const struct mesh_search *search, int side, uint32_t triangle,
                                 struct convex *room)
{
    const struct solid_ref *solid = &search->solids[side];
    if (!solid->surface)
        return solid->convex;
    struct vec3 p[3];
    surface_corners(solid->surface, triangle, p);
    struct vec3 middle = vec3_scale(vec3_add(p[0], vec3_add(p[1], p[2])), 1.0 / 3);
    *room = (struct convex){TRIANGLE,
                            vec3_add(solid->convex->center, to_world(solid->convex->axes, middle)),
                            .radius = search->skin, .motion = solid->convex->motion};
    for (size_t i = 0; i < 3; i++) {
        room->axes[i] = to_world(solid->convex->axes, vec3_sub(p[i], middle));
        room->size = greater(room->size, vec3_square(room->axes[i]));
    }
    room->size = sqrt(room->size);
    room->half = direction_or(area_vector(room->axes), solid->convex->axes[2]);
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
    const struct solid_ref *solid = &search->solids[side];
    if (!solid->surface || is_face_normal(triangle, normal))
        return true;
    struct vec3 out = side ? vec3_negate(normal) : normal;
    /* The point may be a little off the triangle, so the length is taken from the triangle itself.
     */
    struct vec3 probe = vec3_along(point, out, PROBE_LENGTH), corners[3];
    for (size_t i = 0; i < 3; i++)
        corners[i] = vec3_sub(vec3_add(triangle->center, triangle->axes[i]), probe);
    double weights[3];
    struct vec3 way = nearest_on_triangle(corners, weights);
    probe = vec3_along(vec3_add(probe, way), out, PROBE_LENGTH);
    probe = to_local(solid->convex->axes, vec3_sub(probe, solid->convex->center));
    return !surface_is_near(solid->surface, probe, PROBE_LENGTH * (1 - PROBE_SHARE));
}

/* Gives a piece the normal of one of its triangles instead, if that separates it or nothing does.
 */
static void fall_back_on_face(struct mesh_search *search, struct piece *piece,
                              const struct convex *const *shapes, const struct separation *nearest)
{
    double least = piece->gap < -FLUSH && !is_between_meshes(search)
                       ? -INFINITY
                       : lesser(piece->gap, 0) - FLUSH;
    bool found = false;
    for (int side = 0; side < 2; side++) {
        const struct surface *surface = search->solids[side].surface;
        if (!surface)
            continue;
        struct vec3 normal = facing_normal(surface, shapes[side], shapes[!side]->center);
        normal = side ? vec3_negate(normal) : normal;
        double gap = gap_along(shapes[0], shapes[1], normal);
        if (gap > least)
            piece->gap = least = gap, piece->normal = normal, found = true;
    }
    search->touches->count = piece->first;
    if (!found)
        return;
    add_facing_points(shapes[0], shapes[1], piece->normal, piece->shift, search->touches);
    /* A shape that presses on a neighbour meets this triangle's edge first, and its face later. */
    struct vec3 travel = vec3_sub(travel_at(shapes[1]->motion, nearest->points[1]),
                                  travel_at(shapes[0]->motion, nearest->points[0]));
    if (search->touches->count == piece->first &&
        greater(piece->gap, 0) + vec3_dot(piece->normal, travel) < -FLUSH) {
        piece->shift = travel;
        add_facing_points(shapes[0], shapes[1], piece->normal, travel, search->touches);
    }

    /* A shape that cuts through the triangle aslant may have no part of its face over it. */
    if (search->touches->count == piece->first &&
        nearest->gap + shapes[0]->radius + shapes[1]->radius < -SHALLOW)
        *touches_add(search->touches) = (struct touch){
            {nearest->points[0], nearest->points[1]}, piece->normal, nearest->gap, nearest->gap};
}

/* Whether an overlap would push a convex shape through to the side that its centre is not on. */
static bool pushes_through(const struct mesh_search *search, const struct separation *found)
{
    if (is_between_meshes(search) || found->gap > -FLUSH)
        return false;
    int side = !search->solids[0].surface;
    struct vec3 out = side ? vec3_negate(found->normal) : found->normal;
    if (search->solids[side].surface->mesh->grid_columns)
        return vec3_dot(out, search->solids[side].convex->axes[2]) < 0;
    return vec3_dot(vec3_sub(search->solids[!side].convex->center, found->points[side]), out) < 0;
}

static bool is_convex_larger(const struct mesh_search *search)
{
    const struct solid_ref *convex = &search->solids[search->solids[0].surface != NULL];
    const struct solid_ref *mesh = &search->solids[search->solids[0].surface == NULL];
    return !convex->surface && convex->convex->size > mesh->convex->size;
}

const struct separation *separate_as_hull(struct mesh_search *search)
{
    if (vec3_square(search->as_hull.normal) == 0)
        search->as_hull = separate(search->solids[0].convex, search->solids[1].convex,
                                   (struct vec3){0}, INFINITY);
    return &search->as_hull;
}

/* A mesh that is sunk in a larger shape may have triangles that would leave it on the far side. If
 * one would leave as the hull would, all go that way. A ring that is a little deep in the rod that
 * it hangs on has no such triangle. */
static bool agrees_with_hull(struct mesh_search *search, struct vec3 normal)
{
    return vec3_dot(separate_as_hull(search)->normal, normal) > 0.95;
}

struct piece *add_piece(struct mesh_search *search, uint32_t first, uint32_t second)
{
    struct touches *touches = search->touches;
    struct convex room[2];
    const struct convex *a = piece_shape(search, 0, first, &room[0]);
    const struct convex *b = piece_shape(search, 1, second, &room[1]), *shapes[2] = {a, b};
    struct piece piece = {{first, second}, .first = touches->count};
    struct separation found;
    if (is_between_meshes(search) && add_crossing(search, &piece, a, b))
        return NULL;
    bool by_face = collide_by_face(a, b, touches);
    if (by_face ? touches->count == piece.first : !find_approach(a, b, &found))
        return NULL;
    if (by_face) {
        const struct touch *nearest = &touches->items[piece.first];
        for (size_t i = piece.first; i < touches->count; i++)
            nearest = touches->items[i].gap < nearest->gap ? &touches->items[i] : nearest;
        found = (struct separation){nearest->normal, nearest->gap,
                                    .points = {nearest->points[0], nearest->points[1]}};
    }
    piece.normal = found.normal, piece.gap = found.gap, piece.shift = found.shift;
    bool sunk = found.gap < -SHALLOW && is_convex_larger(search);
    search->abandoned |= (found.gap < -SHALLOW && search->shallow_only) ||
                         (sunk && agrees_with_hull(search, found.normal));
    if (!sunk && (pushes_through(search, &found) ||
                  !is_exposed(search, 0, a, found.points[0], found.normal) ||
                  !is_exposed(search, 1, b, vec3_sub(found.points[1], found.shift), found.normal)))
        fall_back_on_face(search, &piece, shapes, &found);
    else if (!by_face)
        add_manifold(a, b, &found, touches);
    piece.count = touches->count - piece.first;
    bool on_face = is_face_normal(a, piece.normal) || is_face_normal(b, piece.normal);
    int larger = search->solids[1].convex->size > search->solids[0].convex->size;
    struct vec3 between = vec3_sub(search->solids[!larger].convex->center, shapes[larger]->center);
    piece.on_wall = is_face_normal(shapes[larger], piece.normal) &&
                    (vec3_dot(between, piece.normal) < 0) == larger;
    piece.doubt = fabs(piece.gap) + (on_face ? 0 : FLUSH);
    struct mesh_scratch *scratch = search->scratch;
    if (!piece.count)
        return NULL;
    *REFILL(scratch->arena, scratch->pieces, scratch->piece_count, scratch->piece_room) = piece;
    return &scratch->pieces[scratch->piece_count - 1];
}

void add_plane_points(struct mesh_search *search, int side, struct vec3 point, struct vec3 outwards,
                      struct vec3 shift)
{
    struct convex plane = {HALF_SPACE, vec3_along(point, outwards, search->skin),
                           .motion = search->solids[side].convex->motion};
    const struct convex *other = search->solids[!side].convex;
    add_facing_points(side ? other : &plane, side ? &plane : other,
                      side ? vec3_negate(outwards) : outwards, shift, search->touches);
}

bool are_on_mesh(const struct mesh_search *search, int side, size_t first)
{
    const struct solid_ref *solid = &search->solids[side];
    for (size_t i = first; i < search->touches->count && solid->surface; i++) {
        struct vec3 point = vec3_sub(search->touches->items[i].points[side], solid->convex->center);
        if (!surface_is_near(solid->surface, to_local(solid->convex->axes, point),
                             search->skin + FLUSH))
            return false;
    }
    return true;
}

bool extend_to_plane(struct mesh_search *search, int side, struct piece *piece)
{
    struct touches *touches = search->touches;
    struct convex room;
    size_t first = touches->count;
    add_plane_points(search, side, piece_shape(search, side, piece->triangles[side], &room)->center,
                     side ? vec3_negate(piece->normal) : piece->normal, piece->shift);
    reduce_touches(touches, first, search->solids[!side].convex->size);
    if (!are_on_mesh(search, side, first)) {
        touches->count = first;
        return false;
    }
    piece->count = touches->count - piece->first;
    return true;
}

/* Whether another piece's normal serves for a piece as well. It must not make an overlap deeper. */
static bool is_behind(const struct mesh_search *search, const struct piece *piece,
                      const struct piece *plane)
{
    if (vec3_dot(piece->normal, plane->normal) > SAME_NORMAL ||
        (piece->gap < -FLUSH && plane->gap < piece->gap - FLUSH))
        return false;
    struct convex room[2];
    return gap_along(piece_shape(search, 0, piece->triangles[0], &room[0]),
                     piece_shape(search, 1, piece->triangles[1], &room[1]),
                     plane->normal) > plane->gap - FLUSH;
}

/* The pieces that are nearest to just touching, one for each normal, and none behind another. */
static size_t choose_planes(const struct mesh_search *search, struct piece *planes)
{
    const struct mesh_scratch *scratch = search->scratch;
    size_t count = 0;
    for (size_t i = 0; i < scratch->piece_count; i++) {
        const struct piece *piece = &scratch->pieces[i];
        size_t at = 0;
        while (at < count && vec3_dot(planes[at].normal, piece->normal) <= SAME_NORMAL)
            at++;
        if (at == count && count < MOST_PLANES)
            count++;
        else if (planes[at -= at == count].doubt <= piece->doubt)
            continue;
        for (; at > 0 && planes[at - 1].doubt > piece->doubt; at--)
            planes[at] = planes[at - 1];
        planes[at] = *piece;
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

void finish_pieces(struct mesh_search *search, size_t first)
{
    const struct mesh_scratch *scratch = search->scratch;
    struct touches *touches = search->touches;
    struct piece planes[MOST_PLANES];
    size_t plane_count = choose_planes(search, planes), found = touches->count;
    struct vec3 apart = scratch->crossing_count ? add_crossing_touches(search) : (struct vec3){0};
    for (size_t i = 0; i < scratch->piece_count; i++) {
        const struct piece *piece = &scratch->pieces[i], *plane = planes;
        while (plane < planes + plane_count && !is_behind(search, piece, plane))
            plane++;
        bool bent = plane < planes + plane_count;
        const struct piece *leader = bent ? plane : piece;
        bool opposed = scratch->crossing_count &&
                       vec3_dot(leader->normal, apart) < (leader->on_wall ? -0.5 : EDGE_ON);
        for (size_t k = 0; k < piece->count && (bent || opposed); k++)
            touches->items[piece->first + k].gap = INFINITY;
        struct convex room[2];
        if (bent && !opposed)
            add_facing_points(piece_shape(search, 0, piece->triangles[0], &room[0]),
                              piece_shape(search, 1, piece->triangles[1], &room[1]), plane->normal,
                              plane->shift, touches);
    }
    size_t kept = first;
    for (size_t i = first; i < touches->count; i++)
        if (i >= found || touches->items[i].gap < INFINITY)
            touches->items[kept++] = touches->items[i];
    touches->count = kept;
}
