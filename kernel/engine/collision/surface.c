/* Prepares a mesh: its bounds, its tree of triangles, and whether its hull will do instead. */
#include "kernel/engine/collision/mesh.h"

/* The hull will do within this many metres and this share of the mesh's length. */
#define HULL_TOLERANCE 5e-4
#define HULL_TOLERANCE_SHARE 0.01

/* Comparisons of a triangle with a face, after which a mesh is taken as concave. */
enum { MOST_COMPARISONS = 2000000 };

/* A larger patch is seldom flat. */
enum { MOST_SLAB_TRIANGLES = 256 };

struct mesh_cache mesh_cache_new(const struct mesh *mesh)
{
    struct aabb box = AABB_EMPTY;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        box = aabb_with(box, mesh_vertex(mesh, i));
    if (!isfinite(vec3_square(aabb_half(&box))))
        box = (struct aabb){0};
    struct mesh_cache cache = {mesh, aabb_center(&box), aabb_half(&box), .size = 0};
    for (size_t i = 0; i < mesh->vertex_count; i++)
        cache.size = greater(vec3_square(vec3_sub(mesh_vertex(mesh, i), cache.middle)), cache.size);
    cache.size = greater(sqrt(cache.size), CONTACT_SLOP);
    return cache;
}

const struct hull *mesh_hull(struct mesh_cache *cache, struct arena *arena)
{
    if (!cache->hull)
        cache->hull = hull_new(cache->mesh, cache->middle, arena);
    return cache->hull;
}

/* The volume inside, or 0 if the mesh is open. The areas of a closed one add up to nothing. */
static double enclosed_volume(const struct surface *surface)
{
    struct vec3 sum = {0};
    double total = 0, volume = 0;
    for (uint32_t i = 0; i < surface->mesh->triangle_count; i++) {
        struct vec3 corners[3];
        surface_corners(surface, i, corners);
        struct vec3 area = area_vector(corners);
        sum = vec3_add(sum, area);
        total += fabs(area.x) + fabs(area.y) + fabs(area.z);
        volume += vec3_dot(area, corners[0]) / 6;
    }
    return vec3_norm(sum) < 1e-5 * total ? volume : 0;
}

/* Whether the middle of each triangle is near the hull's surface. The hull's extent along the
 * triangle's own normal mostly shows that, without a look at each face. */
static bool lies_on_hull(const struct surface *surface, const struct hull *hull, double tolerance)
{
    size_t comparisons = 0;
    for (uint32_t i = 0; i < surface->mesh->triangle_count; i++) {
        struct vec3 p[3];
        surface_corners(surface, i, p);
        struct vec3 middle = vec3_scale(vec3_add(p[0], vec3_add(p[1], p[2])), 1.0 / 3);
        struct vec3 normal = vec3_unit_or(area_vector(p), (struct vec3){0});
        struct vec3 top = hull->vertices[hull_furthest(hull, normal)].position;
        double depth = vec3_dot(vec3_sub(top, middle), normal);
        for (size_t k = 0; depth > tolerance; k++) {
            if (k == hull->face_count || ++comparisons > MOST_COMPARISONS)
                return false;
            top = hull->vertices[hull->indices[hull->faces[k].corners.first]].position;
            depth = vec3_dot(vec3_sub(top, middle), hull->faces[k].normal);
        }
    }
    return true;
}

/* The volume tells a solid from a room, or from a bowl with thin walls, whose triangles are all
 * near the hull too. */
bool mesh_is_convex(struct mesh_cache *cache, struct arena *arena)
{
    if (cache->compared)
        return cache->convex;
    const struct hull *hull = mesh_hull(cache, arena);
    struct surface surface = {cache->mesh, cache->middle, .solid = false};
    double length = 2 * greater(cache->half.x, greater(cache->half.y, cache->half.z));
    cache->compared = true;
    cache->convex =
        cache->mesh->triangle_count == 0 ||
        (enclosed_volume(&surface) > 0.9 * hull->volume && hull->volume > 0 &&
         lies_on_hull(&surface, hull, lesser(HULL_TOLERANCE, HULL_TOLERANCE_SHARE * length)));
    return cache->convex;
}

/* Triangles without area are left out. */
static void build_tree(struct surface *surface, struct arena *arena)
{
    struct arena scratch = {0};
    size_t all = surface->mesh->triangle_count, count = 0;
    struct aabb *boxes = ARENA_NEW(&scratch, struct aabb, all);
    struct bvh *tree = &surface->tree;
    tree->items = ARENA_NEW(arena, uint32_t, all);
    tree->nodes = ARENA_NEW(&scratch, struct bvh_node, 2 * all);
    for (uint32_t i = 0; i < all; i++) {
        struct vec3 corners[3];
        surface_corners(surface, i, corners);
        boxes[i] =
            aabb_with(aabb_with((struct aabb){corners[0], corners[0]}, corners[1]), corners[2]);
        double area = vec3_square(area_vector(corners));
        if (area > 1e-200 && isfinite(area))
            tree->items[count++] = i;
    }
    bvh_build(tree, boxes, count);
    tree->nodes = ARENA_COPY(arena, tree->nodes, tree->node_count);
    arena_free(&scratch);
}

/* The triangles under a node, and the sum of their areas, each turned to the same side. */
struct patch {
    uint32_t first, count;
    struct vec3 area;
};

static struct vec3 add_alike(struct vec3 sum, struct vec3 area)
{
    return vec3_along(sum, area, copysign(1, vec3_dot(sum, area)));
}

static struct patch fit_slabs(struct surface *surface, uint32_t index)
{
    const struct bvh_node *node = &surface->tree.nodes[index];
    struct patch patch = {node->first, node->count, {0, 0, 0}};
    struct vec3 corners[3];
    for (uint32_t i = 0; i < node->count; i++) {
        surface_corners(surface, surface->tree.items[node->first + i], corners);
        patch.area = add_alike(patch.area, area_vector(corners));
    }
    if (!node->count) {
        patch = fit_slabs(surface, node->first);
        struct patch second = fit_slabs(surface, node->first + 1);
        patch.count += second.count;
        patch.area = add_alike(patch.area, second.area);
    }
    struct slab slab = {vec3_unit_or(patch.area, (struct vec3){0, 0, 1}), INFINITY, -INFINITY};
    for (uint32_t i = 0; i < patch.count && patch.count <= MOST_SLAB_TRIANGLES; i++) {
        surface_corners(surface, surface->tree.items[patch.first + i], corners);
        for (size_t k = 0; k < 3; k++) {
            slab.low = lesser(slab.low, vec3_dot(corners[k], slab.normal));
            slab.high = greater(slab.high, vec3_dot(corners[k], slab.normal));
        }
    }
    surface->slabs[index] = slab;
    return patch;
}

/* A heightmap's tree needs no sorting: a node is a block of cells, halved until it is small. */
struct grid_builder {
    struct surface *surface;
    size_t leaf_side, item_count;
};

struct block {
    size_t start[2], count[2];
};

static void split_block(struct grid_builder *builder, struct bvh_node *node, struct block block)
{
    struct surface *surface = builder->surface;
    struct bvh *tree = &surface->tree;
    int axis = block.count[1] > block.count[0];
    if (block.count[axis] > builder->leaf_side) {
        struct bvh_node *children = tree->nodes + tree->node_count;
        node->first = (uint32_t)tree->node_count;
        tree->node_count += 2;
        struct block front = block;
        size_t leaves = (block.count[axis] + builder->leaf_side - 1) / builder->leaf_side;
        front.count[axis] = leaves / 2 * builder->leaf_side;
        block.start[axis] += front.count[axis];
        block.count[axis] -= front.count[axis];
        split_block(builder, &children[0], front);
        split_block(builder, &children[1], block);
        node->box = aabb_join(children[0].box, children[1].box);
        return;
    }
    size_t columns = surface->mesh->grid_columns;
    *node = (struct bvh_node){AABB_EMPTY, (uint32_t)builder->item_count,
                              (uint32_t)(2 * block.count[0] * block.count[1])};
    for (size_t row = block.start[1]; row <= block.start[1] + block.count[1]; row++)
        for (size_t column = block.start[0]; column <= block.start[0] + block.count[0]; column++) {
            struct vec3 vertex = mesh_vertex(surface->mesh, row * columns + column);
            node->box = aabb_with(node->box, vec3_sub(vertex, surface->middle));
        }
    for (size_t row = block.start[1]; row < block.start[1] + block.count[1]; row++)
        for (size_t i = 0; i < 2 * block.count[0]; i++)
            tree->items[builder->item_count++] =
                (uint32_t)(2 * (row * (columns - 1) + block.start[0]) + i);
}

static void build_grid_tree(struct surface *surface, struct arena *arena)
{
    const struct mesh *mesh = surface->mesh;
    struct block all = {
        .count = {mesh->grid_columns - 1, mesh->vertex_count / mesh->grid_columns - 1}};
    struct grid_builder builder = {surface, mesh->vertex_count > 100000 ? 4 : 2, 0};
    size_t leaves = (all.count[0] / builder.leaf_side + 1) * (all.count[1] / builder.leaf_side + 1);
    surface->tree = (struct bvh){1, ARENA_NEW(arena, struct bvh_node, 2 * leaves),
                                 ARENA_NEW(arena, uint32_t, mesh->triangle_count)};
    split_block(&builder, surface->tree.nodes, all);
}

const struct surface *mesh_surface(struct mesh_cache *cache, struct arena *arena)
{
    if (cache->surface)
        return cache->surface;
    struct surface *surface = ARENA_NEW(arena, struct surface, 1);
    *surface = (struct surface){cache->mesh, cache->middle, .solid = true};
    if (cache->mesh->grid_columns) {
        build_grid_tree(surface, arena);
    } else {
        build_tree(surface, arena);
        surface->slabs = ARENA_NEW(arena, struct slab, surface->tree.node_count);
        if (surface->tree.node_count)
            fit_slabs(surface, 0);
        surface->solid = enclosed_volume(surface) > 1e-9 * pow(cache->size, 3);
    }
    return cache->surface = surface;
}
