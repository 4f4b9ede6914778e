/* Finds which triangles of a concave mesh are near another shape. Hulls are tried first: they
 * settle most pairs at a fraction of the cost. */
#include "kernel/engine/collision/mesh.h"

/* Two meshes rest this far apart, in metres and at most this share of the smaller's size. Triangles
 * that touch exactly would have no normal between them. */
#define SKIN 5e-5
#define SKIN_SHARE 2e-3

/* Bounds on the work for one pair of shapes. */
enum { MOST_PIECES = 20000, MOST_BOX_TESTS = 400000 };

/* The frame of one shape, and its motion, as seen from a mesh. */
struct view {
    struct vec3 origin, axes[3], lengths[3]; /* the last are the axes without signs */
    struct vec3 way;                         /* half of its travel */
    double margin;
};

static struct view view_of(const struct convex *other, const struct convex *mesh, double skin)
{
    struct vec3 travel = vec3_sub(other->motion->travel, mesh->motion->travel);
    struct view view = {to_local(mesh->axes, vec3_sub(other->center, mesh->center)),
                        .way = to_local(mesh->axes, vec3_scale(travel, 0.5)),
                        .margin = other->motion->spread + mesh->motion->spread + 2 * skin};
    for (size_t i = 0; i < 3; i++)
        view.lengths[i] = vec3_abs(view.axes[i] = to_local(mesh->axes, other->axes[i]));
    return view;
}

static bool is_within(struct vec3 offset, struct vec3 reach, double margin)
{
    return fabs(offset.x) <= reach.x + margin && fabs(offset.y) <= reach.y + margin &&
           fabs(offset.z) <= reach.z + margin;
}

/* Whether a box of the mesh may meet one of the other frame, by the axes of both. */
static bool boxes_meet(const struct view *view, const struct aabb *own, const struct aabb *other)
{
    struct vec3 half = aabb_half(own), other_half = aabb_half(other);
    struct vec3 offset = vec3_add(view->origin, to_world(view->axes, aabb_center(other)));
    offset = vec3_sub(vec3_add(offset, view->way), aabb_center(own));
    struct vec3 reach = vec3_add(half, to_world(view->lengths, other_half));
    if (!is_within(offset, vec3_add(reach, vec3_abs(view->way)), view->margin))
        return false;
    reach = vec3_add(other_half, to_local(view->lengths, half));
    return is_within(to_local(view->axes, offset),
                     vec3_add(reach, vec3_abs(to_local(view->axes, view->way))), view->margin);
}

/* For round shapes, which their boxes fit badly: tries the axis from the centre to the box. */
static bool reaches_box(const struct view *view, const struct convex *shape,
                        const struct convex *mesh, const struct aabb *box)
{
    struct vec3 p = view->origin;
    struct vec3 way = {clamp(p.x, box->low.x, box->high.x) - p.x,
                       clamp(p.y, box->low.y, box->high.y) - p.y,
                       clamp(p.z, box->low.z, box->high.z) - p.z};
    double distance = vec3_norm(way);
    if (shape->core == BOX || distance == 0)
        return true;
    struct vec3 axis = vec3_scale(way, 1 / distance), unit = to_world(mesh->axes, axis);
    return distance <= convex_extent(shape, unit) - vec3_dot(shape->center, unit) +
                           greater(2 * vec3_dot(view->way, axis), 0) + view->margin;
}

static struct aabb box_of_item(const struct surface *surface, const struct bvh_node *leaf,
                               uint32_t index)
{
    return triangle_box(surface, surface->tree.items[leaf->first + index]);
}

/* A shape whose centre is inside a solid is pushed out as from a plane. */
static bool push_out(struct mesh_search *search, int side, struct vec3 point)
{
    const struct solid_ref *mesh = &search->solids[side];
    const struct convex *frame = mesh->convex, *other = search->solids[!side].convex;
    struct vec3 exit, outwards;
    if (!surface_encloses(mesh->surface, to_local(frame->axes, vec3_sub(point, frame->center)),
                          other->size, &exit, &outwards))
        return false;
    struct convex plane = {HALF_SPACE, vec3_add(frame->center, to_world(frame->axes, exit)),
                           .axes[2] = to_world(frame->axes, outwards), .motion = frame->motion};
    size_t first = search->touches->count;
    collide_convex(&plane, other, search->touches);
    for (size_t i = first; i < search->touches->count && side; i++) {
        struct touch *touch = &search->touches->items[i];
        *touch = (struct touch){{touch->points[1], touch->points[0]},
                                vec3_negate(touch->normal),
                                touch->gap,
                                touch->least_gap};
    }
    return true;
}

static void collide_with_convex(struct mesh_search *search, int side)
{
    const struct surface *surface = search->solids[side].surface;
    const struct convex *frame = search->solids[side].convex, *shape = search->solids[!side].convex;
    struct vec3 inner = shape->core == HULL ? shape->hull->centroid : (struct vec3){0};
    if (push_out(search, side, vec3_add(shape->center, to_world(shape->axes, inner))))
        return;
    struct view view = view_of(shape, frame, search->skin);
    view.margin += shape->radius;
    struct aabb around = {vec3_negate(shape->half), shape->half};
    size_t first = search->touches->count, pieces = 0;
    search->scratch->piece_count = search->scratch->crossing_count = 0;
    struct bvh_walk walk;
    walk_start(&walk, &surface->tree);
    for (const struct bvh_node *node; pieces < MOST_PIECES && (node = walk_next(&walk));) {
        if (!boxes_meet(&view, &node->box, &around) ||
            !reaches_box(&view, shape, frame, &node->box))
            continue;
        walk_into(&walk, node);
        for (uint32_t i = 0; i < node->count; i++) {
            struct aabb box = box_of_item(surface, node, i);
            if (!boxes_meet(&view, &box, &around))
                continue;
            uint32_t triangle = surface->tree.items[node->first + i];
            add_piece(search, triangle, triangle);
            pieces++;
        }
    }
    finish_pieces(search, first);
}

struct descent {
    struct mesh_search *search;
    struct view view;
    size_t pieces, tests;
};

static void collide_leaves(struct descent *descent, const struct bvh_node *a,
                           const struct bvh_node *b)
{
    const struct surface *first = descent->search->solids[0].surface;
    const struct surface *second = descent->search->solids[1].surface;
    for (uint32_t i = 0; i < a->count; i++) {
        struct aabb box = box_of_item(first, a, i);
        if (!boxes_meet(&descent->view, &box, &b->box))
            continue;
        for (uint32_t k = 0; k < b->count; k++) {
            struct aabb other = box_of_item(second, b, k);
            if (!boxes_meet(&descent->view, &box, &other))
                continue;
            add_piece(descent->search, first->tree.items[a->first + i],
                      second->tree.items[b->first + k]);
            descent->pieces++;
        }
    }
}

/* Splits the larger of two nodes. */
static void descend(struct descent *descent, const struct bvh_node *a, const struct bvh_node *b)
{
    if (descent->pieces > MOST_PIECES || ++descent->tests > MOST_BOX_TESTS ||
        !boxes_meet(&descent->view, &a->box, &b->box))
        return;
    const struct solid_ref *solids = descent->search->solids;
    if (a->count && b->count) {
        collide_leaves(descent, a, b);
    } else if (b->count ||
               (!a->count && vec3_square(aabb_half(&a->box)) > vec3_square(aabb_half(&b->box)))) {
        for (uint32_t i = 0; i < 2; i++)
            descend(descent, &solids[0].surface->tree.nodes[a->first + i], b);
    } else {
        for (uint32_t i = 0; i < 2; i++)
            descend(descent, a, &solids[1].surface->tree.nodes[b->first + i]);
    }
}

static void collide_surfaces(struct mesh_search *search, int smaller)
{
    const struct solid_ref *solids = search->solids, *inner = &solids[smaller];
    struct descent descent = {search, view_of(solids[1].convex, solids[0].convex, search->skin), 0,
                              0};
    size_t first = search->touches->count;
    search->scratch->piece_count = search->scratch->crossing_count = 0;
    descend(&descent, solids[0].surface->tree.nodes, solids[1].surface->tree.nodes);

    /* If nothing crosses, one corner tells whether all of the smaller is inside the larger. */
    struct vec3 corners[3];
    surface_corners(inner->surface, inner->surface->tree.items[0], corners);
    struct vec3 corner = vec3_add(inner->convex->center, to_world(inner->convex->axes, corners[0]));
    size_t found = search->touches->count;
    search->touches->count = first;
    if (!search->scratch->crossing_count && push_out(search, !smaller, corner))
        return;
    search->touches->count = found;
    finish_pieces(search, first);
}

/* Whether the touches that were found with the hull of one side are on its mesh. */
static bool are_on_mesh(const struct mesh_search *search, int side, size_t first)
{
    const struct solid_ref *solid = &search->solids[side];
    for (size_t i = first; i < search->touches->count && solid->surface; i++) {
        const struct touch *touch = &search->touches->items[i];
        struct vec3 point = vec3_sub(touch->points[side], solid->convex->center);
        if (!surface_is_near(solid->surface, to_local(solid->convex->axes, point),
                             search->skin + FLUSH))
            return false;
    }
    return true;
}

/* Collides hulls in place of the meshes on the sides given. A hull encloses its mesh, so that is
 * right if it gives no points, or shallow ones on the mesh itself. Else nothing is added. */
static bool settle_by_hulls(const struct mesh_search *search, bool first_side, bool second_side)
{
    struct mesh_search simpler = *search;
    struct convex hulls[2];
    const bool replaced[2] = {first_side, second_side};
    for (int side = 0; side < 2; side++) {
        const struct solid_ref *solid = &search->solids[side];
        if (!replaced[side] || !solid->surface)
            continue;
        if (solid->surface->mesh->grid_columns)
            return false;
        hulls[side] = *solid->convex;
        hulls[side].radius = search->skin;
        simpler.solids[side] = (struct solid_ref){&hulls[side], NULL};
    }
    struct touches *touches = search->touches;
    size_t first = touches->count;
    if (first_side && second_side)
        collide_convex(simpler.solids[0].convex, simpler.solids[1].convex, touches);
    else
        collide_with_convex(&simpler, first_side);
    reduce_touches(touches, first,
                   lesser(search->solids[0].convex->size, search->solids[1].convex->size));
    bool settled = true;
    for (size_t i = first; i < touches->count; i++)
        settled = settled && touches->items[i].gap > -SHALLOW;
    for (int side = 0; side < 2; side++)
        settled = settled && (!replaced[side] || are_on_mesh(search, side, first));
    if (!settled)
        touches->count = first;
    return settled;
}

void collide_meshes(struct solid_ref a, struct solid_ref b, struct mesh_scratch *scratch,
                    struct touches *touches)
{
    struct mesh_search search = {{a, b}, .scratch = scratch, .touches = touches};
    int smaller = b.convex->size <= a.convex->size;
    if (a.surface && b.surface)
        search.skin = lesser(SKIN, SKIN_SHARE * search.solids[smaller].convex->size) / 2;
    if (settle_by_hulls(&search, true, true))
        return;
    if (!a.surface || !b.surface)
        collide_with_convex(&search, !a.surface);
    else if (!settle_by_hulls(&search, smaller == 0, smaller == 1))
        collide_surfaces(&search, smaller);
}
