/* Collides a concave mesh with any other shape. Hulls are tried first: they settle most pairs at a
 * fraction of the cost. */
#include "kernel/engine/collision/mesh.h"

/* Two meshes rest this far apart, in metres and at most this share of the smaller's size. Triangles
 * that touch exactly would have no normal between them. */
#define SKIN 5e-5
#define SKIN_SHARE 2e-3

static struct vec3 inner_point(const struct convex *shape)
{
    if (shape->core != HULL)
        return shape->center;
    return vec3_add(shape->center, to_world(shape->axes, shape->hull->centroid));
}

/* If a point of the other shape is inside the solid on one side, that shape is pushed out. */
static bool push_out(struct mesh_search *search, int side, struct vec3 point)
{
    const struct placed_shape *mesh = &search->sides[side];
    const struct convex *frame = mesh->convex, *other = search->sides[!side].convex;
    struct vec3 exit, outwards;
    if (!surface_encloses(mesh->surface, to_local(frame->axes, vec3_sub(point, frame->center)),
                          other->size, &exit, &outwards))
        return false;
    add_plane_points(search, side, vec3_add(frame->center, to_world(frame->axes, exit)),
                     to_world(frame->axes, outwards), (struct vec3){0});
    return true;
}

/* Whether a shape that is not small against the mesh is deep in two walls that push it opposite
 * ways, as a rod through a tube. It would stay there. */
static bool is_interlocked(const struct mesh_search *search, int side, size_t first)
{
    double size = search->sides[!side].convex->size, mesh_size = search->sides[side].convex->size;
    const struct candidate *items = search->candidates->items;
    size_t deepest = first;
    for (size_t i = first; i < search->candidates->count; i++)
        deepest = items[i].gap < items[deepest].gap ? i : deepest;
    for (size_t i = first; i < search->candidates->count && mesh_size < 8 * size; i++)
        if (items[i].gap < -SHALLOW - lesser(size, mesh_size) / 100 &&
            vec3_dot(items[i].normal, items[deepest].normal) < -0.3)
            return true;
    return false;
}

static void collide_with_convex(struct mesh_search *search, int side)
{
    size_t first = search->candidates->count;
    const struct convex *shape = search->sides[!side].convex;
    if (!push_out(search, side, inner_point(shape)))
        find_pairs_of_convex(search, side);
    else if (search->sides[side].convex->size > 2 * shape->size)
        return;
    else
        search->abandoned = true; /* it would only be pushed into the next wall */
    if (!search->abandoned)
        finish_pairs(search, first);
    if (!search->shallow_only && (search->abandoned || is_interlocked(search, side, first))) {
        search->candidates->count = first;
        add_manifold(search->sides[0].convex, search->sides[1].convex, separate_as_hull(search),
                     search->candidates);
    }
}

static void collide_surfaces(struct mesh_search *search, int smaller)
{
    size_t first = search->candidates->count;
    find_pairs_of_meshes(search);

    /* If nothing crosses, one corner tells whether all of the smaller is inside the larger. */
    const struct placed_shape *inner = &search->sides[smaller];
    struct vec3 corners[3];
    surface_corners(inner->surface, inner->surface->tree.items[0], corners);
    struct vec3 corner = vec3_add(inner->convex->center, to_world(inner->convex->axes, corners[0]));
    size_t found = search->candidates->count;
    search->candidates->count = first;
    if (!search->scratch->crossing_count && push_out(search, !smaller, corner))
        return;
    search->candidates->count = found;
    finish_pairs(search, first);
}

/* Collides hulls in place of the meshes on the sides given. A hull encloses its mesh, so that is
 * right if it gives no points, or shallow ones on the mesh itself. Else nothing is added. */
static bool settle_by_hulls(const struct mesh_search *search, bool first_side, bool second_side)
{
    struct mesh_search simpler = *search;
    struct convex hulls[2];
    const bool replaced[2] = {first_side, second_side};
    for (int side = 0; side < 2; side++) {
        const struct placed_shape *placed = &search->sides[side];
        if (!replaced[side] || !placed->surface)
            continue;
        if (placed->surface->mesh->grid_columns)
            return false;
        hulls[side] = *placed->convex;
        hulls[side].radius = search->skin;
        simpler.sides[side] = (struct placed_shape){&hulls[side], NULL};
    }
    const struct convex *a = simpler.sides[0].convex, *b = simpler.sides[1].convex;
    struct candidates *candidates = search->candidates;
    size_t first = candidates->count;
    simpler.shallow_only = true;
    if (!first_side || !second_side)
        collide_with_convex(&simpler, first_side);
    else if (!overlap_deeply(a, b))
        collide_convex(a, b, candidates);
    else
        return false;
    reduce_candidates(candidates, first, lesser(a->size, b->size));
    bool settled = !simpler.abandoned;
    for (size_t i = first; i < candidates->count; i++)
        settled = settled && candidates->items[i].gap > -SHALLOW;
    for (int side = 0; side < 2; side++)
        settled = settled && (!replaced[side] || are_on_mesh(search, side, first));
    if (!settled)
        candidates->count = first;
    return settled;
}

void collide_meshes(struct placed_shape a, struct placed_shape b, struct mesh_scratch *scratch,
                    struct candidates *candidates)
{
    struct mesh_search search = {{a, b}, .scratch = scratch, .candidates = candidates};
    int smaller = b.convex->size <= a.convex->size;
    if (a.surface && b.surface)
        search.skin = lesser(SKIN, SKIN_SHARE * search.sides[smaller].convex->size) / 2;
    if (settle_by_hulls(&search, true, true))
        return;
    if (!a.surface || !b.surface)
        collide_with_convex(&search, !a.surface);
    else if (!settle_by_hulls(&search, smaller == 0, smaller == 1))
        collide_surfaces(&search, smaller);
}
