/* Walks down the bounding volume hierarchies of meshes to the triangles that may be met, nearest
 * first. A node is skipped if some axis shows a gap that the predicted motion cannot close (the
 * separating axis test). The axes tried are those of both boxes, and the normals of the slabs. */
#include "kernel/engine/collision/mesh.h"

/* Up to the first of these counts of pairs, the whole of the motion is searched. Beyond it, the
 * search ends where the motion is stopped; collider_widen then looks at what the solve makes of it.
 * The others bound the work for two shapes. */
enum { FEW_PAIRS = 64, MOST_PAIRS = 20000, MOST_NODES = 400000 };

enum { MOST_SUPPORTS = 3, MOST_SUPPORT_TRIES = 6 };

/* A plane of the mesh that carries the convex shape by itself, so that no triangle behind it
 * matters. This spares most of the triangles under a box on a finely meshed floor. */
struct support_plane {
    struct vec3 normal;
    double level;
};

/* All in the frame of the mesh on one side. */
struct traversal {
    struct mesh_search *search;
    int side;
    struct convex other;    /* the shape on the other side */
    struct vec3 lengths[3]; /* its axes without signs */
    struct vec3 travel;
    double margin;
    double horizon; /* the share of the travel that is still searched */
    size_t pairs, nodes, support_count, support_tries;
    struct support_plane supports[MOST_SUPPORTS];
};

/* A node or a triangle, with a slab that also holds it. */
struct volume {
    struct vec3 center, half;
    const struct slab *slab; /* or NULL */
};

static struct traversal start_traversal(struct mesh_search *search, int side)
{
    const struct convex *mesh = search->sides[side].convex, *other = search->sides[!side].convex;
    struct traversal traversal = {
        search,
        side,
        *other,
        .travel = to_local(mesh->axes, vec3_sub(other->motion->travel, mesh->motion->travel)),
        .margin = other->motion->spread + mesh->motion->spread + 2 * search->skin,
        .horizon = 1};
    traversal.other.center = to_local(mesh->axes, vec3_sub(other->center, mesh->center));
    for (size_t i = 0; i < 3; i++)
        traversal.lengths[i] =
            vec3_abs(traversal.other.axes[i] = to_local(mesh->axes, other->axes[i]));
    search->scratch->pair_count = search->scratch->crossing_count = 0;
    return traversal;
}

static struct volume volume_of_node(const struct surface *surface, uint32_t node)
{
    const struct aabb *box = &surface->tree.nodes[node].box;
    bool thin = surface->slabs && surface->slabs[node].low <= surface->slabs[node].high;
    return (struct volume){aabb_center(box), aabb_half(box), thin ? &surface->slabs[node] : NULL};
}

static struct volume volume_of_triangle(const struct surface *surface, uint32_t triangle,
                                        struct slab *room)
{
    struct vec3 p[3];
    surface_corners(surface, triangle, p);
    struct aabb box = aabb_with(aabb_with((struct aabb){p[0], p[0]}, p[1]), p[2]);
    room->normal = vec3_unit_or(area_vector(p), (struct vec3){0});
    room->low = room->high = vec3_dot(room->normal, p[0]);
    return (struct volume){aabb_center(&box), aabb_half(&box), room};
}

/* A bound on dot(point, direction). The slab bounds the direction's part along its normal, and the
 * box the rest. */
static double volume_extent(const struct volume *volume, struct vec3 direction)
{
    double by_box =
        vec3_dot(volume->center, direction) + vec3_dot(volume->half, vec3_abs(direction));
    if (!volume->slab)
        return by_box;
    double along = vec3_dot(direction, volume->slab->normal);
    struct vec3 rest = vec3_along(direction, volume->slab->normal, -along);
    return lesser(by_box, along * (along > 0 ? volume->slab->high : volume->slab->low) +
                              vec3_dot(volume->center, rest) +
                              vec3_dot(volume->half, vec3_abs(rest)));
}

static bool is_within(struct vec3 offset, struct vec3 reach, double margin)
{
    return fabs(offset.x) <= reach.x + margin && fabs(offset.y) <= reach.y + margin &&
           fabs(offset.z) <= reach.z + margin;
}

/* Whether a box of the mesh may meet one in the other's frame, by the axes of both. */
static bool boxes_meet(const struct traversal *traversal, const struct volume *own,
                       struct vec3 offset, struct vec3 half, double radius)
{
    const struct vec3 *axes = traversal->other.axes;
    struct vec3 way = vec3_scale(traversal->travel, traversal->horizon / 2);
    offset = vec3_add(offset, way);
    struct vec3 reach = vec3_add(own->half, to_world(traversal->lengths, half));
    if (!is_within(offset, vec3_add(reach, vec3_abs(way)), traversal->margin + radius))
        return false;
    reach = vec3_add(half, to_local(traversal->lengths, own->half));
    return is_within(to_local(axes, offset), vec3_add(reach, vec3_abs(to_local(axes, way))),
                     traversal->margin + radius);
}

/* Whether the motion can close a gap along an axis that points from the mesh towards the other
 * shape. */
static bool can_close(const struct traversal *traversal, struct vec3 axis, double gap)
{
    return gap <=
           traversal->margin - traversal->horizon * lesser(vec3_dot(axis, traversal->travel), 0);
}

/* The normal of a slab on the side of a point. */
static struct vec3 slab_side(const struct slab *slab, struct vec3 point)
{
    bool above = 2 * vec3_dot(slab->normal, point) > slab->low + slab->high;
    return above ? slab->normal : vec3_negate(slab->normal);
}

/* A lower bound on the distance to the convex shape, or infinity if it cannot be met. */
static double distance_to_convex(const struct traversal *traversal, const struct volume *volume)
{
    const struct convex *shape = &traversal->other;
    struct vec3 offset = vec3_sub(shape->center, volume->center), half = volume->half;
    if (!boxes_meet(traversal, volume, offset, shape->half, shape->radius))
        return INFINITY;
    for (size_t i = 0; i < traversal->support_count; i++)
        if (volume_extent(volume, traversal->supports[i].normal) < traversal->supports[i].level)
            return INFINITY;
    struct vec3 way = {offset.x - clamp(offset.x, -half.x, half.x),
                       offset.y - clamp(offset.y, -half.y, half.y),
                       offset.z - clamp(offset.z, -half.z, half.z)};
    struct vec3 axes[2] = {vec3_unit_or(way, (struct vec3){0, 0, 1})};
    if (volume->slab)
        axes[1] = slab_side(volume->slab, shape->center);
    double most = -INFINITY;
    for (int i = 0; i < (volume->slab ? 2 : 1); i++) {
        double gap = -convex_extent(shape, vec3_negate(axes[i])) - volume_extent(volume, axes[i]);
        if (!can_close(traversal, axes[i], gap))
            return INFINITY;
        most = greater(most, gap);
    }
    return most;
}

/* Likewise to a volume of the other mesh. */
static double distance_to_volume(const struct traversal *traversal, const struct volume *own,
                                 const struct volume *other)
{
    const struct convex *frame = &traversal->other;
    struct vec3 center = vec3_add(frame->center, to_world(frame->axes, other->center));
    if (!boxes_meet(traversal, own, vec3_sub(center, own->center), other->half, 0))
        return INFINITY;
    struct vec3 axes[2];
    size_t count = 0;
    if (own->slab)
        axes[count++] = slab_side(own->slab, center);
    if (other->slab) {
        struct vec3 point = to_local(frame->axes, vec3_sub(own->center, frame->center));
        axes[count++] = vec3_negate(to_world(frame->axes, slab_side(other->slab, point)));
    }
    for (size_t i = 0; i < count; i++) {
        double gap = vec3_dot(frame->center, axes[i]) - volume_extent(own, axes[i]) -
                     volume_extent(other, to_local(frame->axes, vec3_negate(axes[i])));
        if (!can_close(traversal, axes[i], gap))
            return INFINITY;
    }
    return vec3_norm(vec3_sub(center, own->center));
}

/* Collides a pair, and shortens the search to where that stops the motion. */
static struct triangle_pair *visit(struct traversal *traversal, uint32_t first, uint32_t second)
{
    const struct mesh_search *search = traversal->search;
    struct triangle_pair *pair = add_triangle_pair(traversal->search, first, second);
    if (++traversal->pairs <= FEW_PAIRS || !pair)
        return pair;
    double slack = search->sides[0].convex->motion->slack + search->sides[1].convex->motion->slack;
    for (size_t i = 0; i < pair->count; i++) {
        const struct candidate *candidate = &search->candidates->items[pair->first + i];
        double gap = greater(candidate->gap, 0), closing = candidate->gap - candidate->least_gap;
        if (closing > gap + 2 * slack)
            traversal->horizon = lesser(traversal->horizon, gap / closing);
    }
    return pair;
}

static void try_support(struct traversal *traversal, struct triangle_pair *pair,
                        const struct slab *plane)
{
    if (traversal->support_count == MOST_SUPPORTS || traversal->support_tries == MOST_SUPPORT_TRIES)
        return;
    const struct convex *mesh = traversal->search->sides[traversal->side].convex;
    double along = vec3_dot(to_local(mesh->axes, pair->normal), plane->normal);
    if (fabs(along) < SAME_NORMAL)
        return;
    traversal->support_tries++;
    double sign = copysign(1, traversal->side ? -along : along);
    if (extend_to_plane(traversal->search, traversal->side, pair))
        traversal->supports[traversal->support_count++] = (struct support_plane){
            vec3_scale(plane->normal, sign), sign * plane->high + CONTACT_SLOP};
}

static bool has_budget(struct traversal *traversal)
{
    return !traversal->search->abandoned && traversal->pairs < MOST_PAIRS &&
           ++traversal->nodes < MOST_NODES;
}

static void descend_to_convex(struct traversal *traversal, const struct surface *surface,
                              uint32_t index)
{
    const struct bvh_node *node = &surface->tree.nodes[index];
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t triangle = surface->tree.items[node->first + i];
        struct slab plane;
        struct volume volume = volume_of_triangle(surface, triangle, &plane);
        struct triangle_pair *pair = NULL;
        if (distance_to_convex(traversal, &volume) < INFINITY)
            pair = visit(traversal, triangle, triangle);
        if (pair)
            try_support(traversal, pair, &plane);
    }
    if (node->count || !has_budget(traversal))
        return;
    struct volume children[2];
    double distances[2];
    for (uint32_t i = 0; i < 2; i++) {
        children[i] = volume_of_node(surface, node->first + i);
        distances[i] = distance_to_convex(traversal, &children[i]);
    }
    uint32_t nearer = distances[1] < distances[0];
    if (distances[nearer] < INFINITY)
        descend_to_convex(traversal, surface, node->first + nearer);
    if (distances[!nearer] < INFINITY)
        descend_to_convex(traversal, surface, node->first + !nearer);
}

void find_pairs_of_convex(struct mesh_search *search, int side)
{
    struct traversal traversal = start_traversal(search, side);
    descend_to_convex(&traversal, search->sides[side].surface, 0);
}

static void collide_leaves(struct traversal *traversal, const uint32_t *leaves)
{
    const struct surface *first = traversal->search->sides[0].surface;
    const struct surface *second = traversal->search->sides[1].surface;
    const struct bvh_node *a = &first->tree.nodes[leaves[0]], *b = &second->tree.nodes[leaves[1]];
    struct volume all = volume_of_node(second, leaves[1]), others[MOST_LEAF_TRIANGLES];
    struct slab plane, planes[MOST_LEAF_TRIANGLES];
    uint32_t made = 0;
    for (uint32_t i = 0; i < a->count; i++) {
        struct volume own = volume_of_triangle(first, first->tree.items[a->first + i], &plane);
        if (distance_to_volume(traversal, &own, &all) == INFINITY)
            continue;
        for (uint32_t k = 0; k < b->count; k++) {
            uint32_t triangle = second->tree.items[b->first + k];
            if (k == made)
                others[made++] = volume_of_triangle(second, triangle, &planes[k]);
            if (distance_to_volume(traversal, &own, &others[k]) < INFINITY)
                visit(traversal, first->tree.items[a->first + i], triangle);
        }
    }
}

/* Splits the larger of two nodes. */
static void descend_both(struct traversal *traversal, const uint32_t *indices)
{
    const struct placed_shape *sides = traversal->search->sides;
    const struct bvh_node *nodes[2];
    struct volume volumes[2];
    for (size_t i = 0; i < 2; i++) {
        nodes[i] = &sides[i].surface->tree.nodes[indices[i]];
        volumes[i] = volume_of_node(sides[i].surface, indices[i]);
    }
    if (!has_budget(traversal))
        return;
    if (nodes[0]->count && nodes[1]->count) {
        collide_leaves(traversal, indices);
        return;
    }
    int split = nodes[0]->count ||
                (!nodes[1]->count && vec3_square(volumes[1].half) > vec3_square(volumes[0].half));
    double distances[2];
    for (uint32_t i = 0; i < 2; i++) {
        volumes[split] = volume_of_node(sides[split].surface, nodes[split]->first + i);
        distances[i] = distance_to_volume(traversal, &volumes[0], &volumes[1]);
    }
    for (uint32_t i = 0, child = distances[1] < distances[0]; i < 2; i++, child = !child) {
        uint32_t next[2] = {indices[0], indices[1]};
        next[split] = nodes[split]->first + child;
        if (distances[child] < INFINITY)
            descend_both(traversal, next);
    }
}

void find_pairs_of_meshes(struct mesh_search *search)
{
    struct traversal traversal = start_traversal(search, 0);
    descend_both(&traversal, (const uint32_t[]){0, 0});
}
