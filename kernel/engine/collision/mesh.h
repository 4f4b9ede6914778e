/* Meshes that collide as their triangles. Their coordinates are about the middle of their bounds.
 *
 * The search between such a mesh and another shape goes like this:
 * 1. meshes.c tries convex hulls in place of the meshes, and pushes out a shape that is inside one.
 * 2. traversal.c walks the bounding volume hierarchies to the triangles that are within reach.
 * 3. triangles.c collides each as a convex shape, and removes the normals of inner edges.
 * 4. crossings.c deals with triangles that cut through each other.
 * 5. reduce.c keeps a few of the points. */
#ifndef YOKE_COLLISION_MESH_H
#define YOKE_COLLISION_MESH_H

#include "kernel/engine/collision/bvh.h"

/* The points with low <= dot(point, normal) <= high. It fits a smooth patch better than a box. */
struct slab {
    struct vec3 normal;
    double low, high;
};

enum { MOST_LEAF_TRIANGLES = 32 };

struct surface {
    const struct mesh *mesh;
    struct vec3 middle;
    struct bvh tree;
    struct slab *slabs; /* for each node, empty for large ones; or NULL */
    bool solid;         /* closed and wound as it should be, so that its normals point out */
};

static inline void surface_corners(const struct surface *surface, uint32_t triangle,
                                   struct vec3 *corners)
{
    const uint32_t *indices = surface->mesh->triangles + 3 * (size_t)triangle;
    for (size_t i = 0; i < 3; i++)
        corners[i] = vec3_sub(mesh_vertex(surface->mesh, indices[i]), surface->middle);
}

/* Twice the area, along the normal. */
static inline struct vec3 area_vector(const struct vec3 *corners)
{
    return vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
}

/* surface.c */

/* What has been made of one mesh so far, for all the shapes that use it. */
struct mesh_cache {
    const struct mesh *mesh;
    struct vec3 middle, half;
    double size;
    const struct hull *hull;
    const struct surface *surface;
    bool compared, convex; /* with its hull; and found to be as good as the same */
};

struct mesh_cache mesh_cache_new(const struct mesh *mesh);
const struct hull *mesh_hull(struct mesh_cache *cache, struct arena *arena);
const struct surface *mesh_surface(struct mesh_cache *cache, struct arena *arena);
bool mesh_is_convex(struct mesh_cache *cache, struct arena *arena);

/* queries.c: all in the mesh's frame. */

/* Whether any of the surface is nearer to a point than `distance`. */
bool surface_is_near(const struct surface *surface, struct vec3 point, double distance);

/* If a point is inside the solid, or under the heightmap, finds a short way out: a point of the
 * surface, and the direction out through it. A mesh that is not closed holds only the points within
 * `reach` of its surface. */
bool surface_encloses(const struct surface *surface, struct vec3 point, double reach,
                      struct vec3 *exit, struct vec3 *outwards);

/* triangles.c */

/* A placed shape. If it has a surface, the convex encloses that and gives its frame. */
struct placed_shape {
    const struct convex *convex;
    const struct surface *surface;
};

/* A triangle against a convex shape or against another triangle. */
struct triangle_pair {
    uint32_t triangles[2];
    struct vec3 normal, shift;
    double gap;
    double penalty;      /* how far it is from just touching on a face */
    bool faces_smaller;  /* its normal is that of a triangle of the larger shape */
    size_t first, count; /* of its candidates */
};

/* Where two triangles cut through each other. */
struct crossing {
    uint32_t triangles[2];
    struct vec3 point;
};

struct mesh_scratch {
    struct arena *arena;
    size_t pair_count, pair_room, crossing_count, crossing_room;
    struct triangle_pair *pairs;
    struct crossing *crossings;
};

/* The search between two shapes, of which one or both are meshes. */
struct mesh_search {
    struct placed_shape sides[2];
    double skin; /* on each side */
    struct mesh_scratch *scratch;
    struct candidates *candidates;
    struct vec3 apart; /* the sum of the crossings' normals, each times its length */
    bool shallow_only; /* the search is abandoned once a pair is deep */
    bool abandoned;

    struct separation as_hull; /* its normal is 0 until separate_as_hull is called */
};

/* Normals with a greater cosine are the same. */
#define SAME_NORMAL (1 - 1e-10)

/* The convex shape on one side of a pair. `room` holds it if it is a triangle. */
const struct convex *pair_shape(const struct mesh_search *search, int side, uint32_t triangle,
                                struct convex *room);

/* The normal of a triangle's side that is turned to a point. A heightmap has one side. */
struct vec3 facing_normal(const struct surface *surface, const struct convex *triangle,
                          struct vec3 other);

/* How the two would come apart if each mesh were its hull. */
const struct separation *separate_as_hull(struct mesh_search *search);

/* Collides one pair. The index for a side that is convex is not looked at. Returns NULL if it has
 * no candidates. */
struct triangle_pair *add_triangle_pair(struct mesh_search *search, uint32_t first,
                                        uint32_t second);

/* Adds the candidates that the other shape would have if the mesh on one side were a half space. */
void add_plane_points(struct mesh_search *search, int side, struct vec3 point, struct vec3 outwards,
                      struct vec3 shift);

/* Whether the candidates from `first` on really lie on the mesh on one side, if that is one. */
bool are_on_mesh(const struct mesh_search *search, int side, size_t first);

/* Gives the last pair, which has its triangle's normal, the candidates of that triangle's whole
 * plane, if the mesh is under all of them. */
bool extend_to_plane(struct mesh_search *search, int side, struct triangle_pair *pair);

/* Applies the second rule of triangles.c to the pairs' candidates, which start at `first`, and adds
 * those of the crossings. */
void finish_pairs(struct mesh_search *search, size_t first);

/* crossings.c */

/* Notes a pair whose two triangles cut through each other. False: they do not. */
bool add_crossing(struct mesh_search *search, const struct triangle_pair *pair,
                  const struct convex *a, const struct convex *b);

/* Returns the normal that they all get. */
struct vec3 add_crossing_candidates(struct mesh_search *search);

/* traversal.c: these add all the pairs of a search. */
void find_pairs_of_convex(struct mesh_search *search, int side);
void find_pairs_of_meshes(struct mesh_search *search);

/* meshes.c */
void collide_meshes(struct placed_shape a, struct placed_shape b, struct mesh_scratch *scratch,
                    struct candidates *candidates);

#endif
