/* A bounding volume hierarchy of boxes along the axes, over triangles or over shapes. */
#ifndef YOKE_COLLISION_BVH_H
#define YOKE_COLLISION_BVH_H

#include "kernel/engine/collision/convex.h"

struct aabb {
    struct vec3 low, high;
};

#define AABB_EMPTY                                                                                 \
    ((struct aabb){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline struct aabb aabb_join(struct aabb a, struct aabb b)
{
    return (struct aabb){
        {lesser(b.low.x, a.low.x), lesser(b.low.y, a.low.y), lesser(b.low.z, a.low.z)},
        {greater(b.high.x, a.high.x), greater(b.high.y, a.high.y), greater(b.high.z, a.high.z)}};
}

static inline struct aabb aabb_with(struct aabb box, struct vec3 point)
{
    return aabb_join(box, (struct aabb){point, point});
}

static inline struct aabb aabb_about(struct vec3 center, struct vec3 half)
{
    return (struct aabb){vec3_sub(center, half), vec3_add(center, half)};
}

static inline struct vec3 aabb_center(const struct aabb *box)
{
    return vec3_scale(vec3_add(box->low, box->high), 0.5);
}

static inline struct vec3 aabb_half(const struct aabb *box)
{
    return vec3_scale(vec3_sub(box->high, box->low), 0.5);
}

static inline bool aabb_overlap(const struct aabb *a, const struct aabb *b)
{
    return a->low.y <= b->high.y && b->low.y <= a->high.y && a->low.x <= b->high.x &&
           b->low.x <= a->high.x && a->low.z <= b->high.z && b->low.z <= a->high.z;
}

/* A leaf has `count` items from `first` on. Any other node has a count of 0, and its children are
 * the nodes `first` and `first + 1`. */
struct bvh_node {
    struct aabb box;
    uint32_t first, count;
};

/* No path from the root, which is node 0, is longer. */
enum { MOST_BVH_DEPTH = 80 };

/* The caller gives the room: an item for each box, and twice as many nodes. */
struct bvh {
    size_t node_count;
    struct bvh_node *nodes;
    uint32_t *items;
};

/* `items` holds the indices of the boxes to take, and is put in another order. */
void bvh_build(struct bvh *tree, const struct aabb *boxes, size_t count);

/* Goes through the tree from the root. */
struct bvh_walk {
    const struct bvh *tree;
    size_t count;
    uint32_t pending[MOST_BVH_DEPTH + 1];
};

static inline void walk_start(struct bvh_walk *walk, const struct bvh *tree)
{
    walk->tree = tree;
    walk->count = tree->node_count > 0;
    walk->pending[0] = 0;
}

static inline const struct bvh_node *walk_next(struct bvh_walk *walk)
{
    return walk->count ? &walk->tree->nodes[walk->pending[--walk->count]] : NULL;
}

/* Has the walk visit the children of a node, if it has any. */
static inline void walk_into(struct bvh_walk *walk, const struct bvh_node *node)
{
    if (node->count)
        return;
    walk->pending[walk->count++] = node->first + 1;
    walk->pending[walk->count++] = node->first;
}

#endif
