/* Builds a tree from the top down, cutting each node in the middle of its longest side. */
#include "kernel/engine/collision/bvh.h"

enum { LEAF_ITEMS = 4 };

/* Moves the items of one side to the front, and returns how many they are. */
static uint32_t partition(uint32_t *items, uint32_t count, const struct aabb *boxes)
{
    struct aabb centers = AABB_EMPTY;
    uint32_t stride = count / 16 + 1, front = 0;
    for (uint32_t i = 0; i < count; i += stride)
        centers = aabb_with(centers, aabb_center(&boxes[items[i]]));
    struct vec3 half = aabb_half(&centers);
    int axis = half.x > half.y ? (half.x > half.z ? 0 : 2) : (half.y > half.z ? 1 : 2);
    double middle = vec3_at(aabb_center(&centers), axis);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t item = items[i];
        items[i] = items[front];
        items[front] = item;
        front += vec3_at(aabb_center(&boxes[item]), axis) < middle;
    }
    return front;
}

static void split(struct bvh *tree, struct bvh_node *node, const struct aabb *boxes, int depth)
{
    uint32_t first = node->first, count = node->count;
    if (count <= LEAF_ITEMS) {
        node->box = AABB_EMPTY;
        for (uint32_t i = 0; i < count; i++)
            node->box = aabb_join(node->box, boxes[tree->items[first + i]]);
        return;
    }
    /* Halving ends within 32 more levels. */
    uint32_t front = depth < MOST_BVH_DEPTH - 32 ? partition(tree->items + first, count, boxes) : 0;
    if (front == 0 || front == count)
        front = count / 2;
    struct bvh_node *children = tree->nodes + tree->node_count;
    node->first = (uint32_t)tree->node_count;
    node->count = 0;
    tree->node_count += 2;
    children[0] = (struct bvh_node){.first = first, .count = front};
    children[1] = (struct bvh_node){.first = first + front, .count = count - front};
    split(tree, &children[0], boxes, depth + 1);
    split(tree, &children[1], boxes, depth + 1);
    node->box = aabb_join(children[0].box, children[1].box);
}

void bvh_build(struct bvh *tree, const struct aabb *boxes, size_t count)
{
    tree->node_count = count > 0;
    if (count == 0)
        return;
    tree->nodes[0] = (struct bvh_node){.count = (uint32_t)count};
    split(tree, tree->nodes, boxes, 0);
}
