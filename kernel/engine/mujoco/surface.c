/* Prepares a concave mesh for collisions: how it bends at each edge, and a tree of boxes. */
#include <stdlib.h>

#include "kernel/engine/mujoco/concave.h"

/* Of the triangles that share one edge, each is compared with this many. */
enum { MOST_NEIGHBOURS = 8 };

/* Known by its ends, since files repeat vertices. */
struct edge {
    double ends[6];
    struct triangle *triangle;
    size_t corner;
};

struct leaf {
    struct node node;
    double key;
};

static int compare_numbers(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int compare_edges(const void *a, const void *b)
{
    return compare_numbers(((const struct edge *)a)->ends, ((const struct edge *)b)->ends, 6);
}

/* The order of contacts must not depend on how qsort treats ties. */
static int compare_leaves(const void *first, const void *second)
{
    const struct leaf *a = first, *b = second;
    int order = compare_numbers(&a->key, &b->key, 1);
    return order ? order
                 : (a->node.triangle > b->node.triangle) - (a->node.triangle < b->node.triangle);
}

static void bend_towards(const struct mesh *mesh, const struct edge *edge, const struct edge *other)
{
    struct vec3 corners[3], others[3];
    triangle_corners(mesh, edge->triangle->index, corners);
    triangle_corners(mesh, other->triangle->index, others);
    struct vec3 normal = normal_of(corners), start = corners[edge->corner];
    struct vec3 outward =
        unit_vector(vec3_cross(vec3_sub(corners[(edge->corner + 1) % 3], start), normal));
    struct vec3 far = vec3_sub(others[(other->corner + 2) % 3], start);
    double fall = atan2(-vec3_dot(far, normal), vec3_dot(far, outward));
    /* One that folds right back is this triangle, or its other side. */
    for (size_t back = 0; back < 2 && fabs(fall) < 3.1; back++) {
        float *bend = &edge->triangle->bends[back][edge->corner];
        *bend = fminf(*bend, (float)fmax(0, back ? -fall : fall));
    }
}

static void find_bends(const struct mesh *mesh, struct edge *edges, size_t count)
{
    qsort(edges, count, sizeof *edges, compare_edges);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = i + 1;
             k < count && k <= i + MOST_NEIGHBOURS && !compare_edges(&edges[i], &edges[k]); k++) {
            bend_towards(mesh, &edges[i], &edges[k]);
            bend_towards(mesh, &edges[k], &edges[i]);
        }
    }
}

static void widen(struct box *box, const double *low, const double *high)
{
    for (size_t i = 0; i < 3; i++) {
        box->low[i] = fmin(box->low[i], low[i]);
        box->high[i] = fmax(box->high[i], high[i]);
    }
}

static const struct box empty = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

/* Halves the leaves across their longest side. */
static void add_nodes(struct surface *surface, struct leaf *leaves, size_t count)
{
    struct node *node = &surface->nodes[surface->node_count++];
    *node = count == 1 ? leaves->node : (struct node){.bounds = empty};
    if (count > 1) {
        struct box *box = &node->bounds;
        for (size_t i = 0; i < count; i++)
            widen(box, leaves[i].node.bounds.low, leaves[i].node.bounds.high);
        size_t side = 0;
        for (size_t i = 1; i < 3; i++)
            if (box->high[i] - box->low[i] > box->high[side] - box->low[side])
                side = i;
        for (size_t i = 0; i < count; i++)
            leaves[i].key = leaves[i].node.bounds.low[side] + leaves[i].node.bounds.high[side];
        qsort(leaves, count, sizeof *leaves, compare_leaves);
        add_nodes(surface, leaves, count / 2);
        add_nodes(surface, leaves + count / 2, count - count / 2);
    }
    node->end = surface->node_count;
}

const struct surface *surface_of(const struct mesh *mesh, struct arena *arena)
{
    struct arena scratch = {0};
    struct triangle *triangles = ARENA_NEW(arena, struct triangle, mesh->triangle_count);
    struct edge *edges = ARENA_NEW(&scratch, struct edge, 3 * mesh->triangle_count);
    struct leaf *leaves = ARENA_NEW(&scratch, struct leaf, mesh->triangle_count);
    size_t count = 0;
    for (size_t index = 0; index < mesh->triangle_count; index++) {
        struct vec3 corners[3];
        triangle_corners(mesh, index, corners);
        if (!(vec3_norm(normal_of(corners)) > 0.5))
            continue;
        struct triangle *triangle = &triangles[count];
        triangle->index = index;
        leaves[count].node = (struct node){.bounds = empty, .triangle = triangle};
        for (size_t i = 0; i < 3; i++) {
            double start[3], end[3];
            vec3_store(start, corners[i]);
            vec3_store(end, corners[(i + 1) % 3]);
            struct edge *edge = &edges[3 * count + i];
            *edge = (struct edge){.triangle = triangle, .corner = i};
            bool reversed = compare_numbers(start, end, 3) > 0;
            mju_copy3(edge->ends, reversed ? end : start);
            mju_copy3(edge->ends + 3, reversed ? start : end);
            triangle->bends[0][i] = triangle->bends[1][i] = (float)M_PI;
            widen(&leaves[count].node.bounds, start, start);
        }
        count++;
    }
    find_bends(mesh, edges, 3 * count);
    struct surface *surface = ARENA_NEW(arena, struct surface, 1);
    surface->nodes = ARENA_NEW(arena, struct node, 2 * count);
    if (count)
        add_nodes(surface, leaves, count);
    arena_free(&scratch);
    return surface;
}
