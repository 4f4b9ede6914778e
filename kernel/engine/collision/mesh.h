/* Meshes that collide as their triangles. Their coordinates are about the middle of their bounds.
 */
#ifndef YOKE_COLLISION_MESH_H
#define YOKE_COLLISION_MESH_H

#include "kernel/engine/collision/bvh.h"

/* The points with low <= dot(point, normal) <= high. It fits a smooth patch far better than a box.
 */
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
struct mesh_forms {
    const struct mesh *mesh;
    struct vec3 middle, half;
    double size;
    const struct hull *hull;
    const struct surface *surface;
    bool compared, convex; /* with its hull; and found to be as good as the same */
};

struct mesh_forms mesh_forms_start(const struct mesh *mesh);
const struct hull *mesh_hull(struct mesh_forms *forms, struct arena *arena);
const struct surface *mesh_surface(struct mesh_forms *forms, struct arena *arena);
bool mesh_is_convex(struct mesh_forms *forms, struct arena *arena);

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
struct solid_ref {
    const struct convex *convex;
    const struct surface *surface;
};

/* A triangle against a convex shape or against another triangle. */
struct piece {
    uint32_t triangles[2];
    struct vec3 normal, shift;
    double gap;
    double doubt;        /* how far it is from being a touch on a face */
    bool on_wall;        /* it has the normal of a triangle of the larger mesh, towards the other */
    size_t first, count; /* its touches */
};

/* Where two triangles cut through each other. */
struct crossing {
    uint32_t triangles[2];
    struct vec3 point;
};

struct mesh_scratch {
    struct arena *arena;
    size_t piece_count, piece_room, crossing_count, crossing_room;
    struct piece *pieces;
    struct crossing *crossings;
};

/* Like ARENA_APPEND, for an array that is emptied and filled again. The element is not zeroed. */
#define REFILL(arena, items, count, room)                                                          \
    ((count) == (room) ? (void)ARENA_APPEND(arena, items, room) : (void)0, &(items)[(count)++])

/* The search between two shapes, of which one or both are meshes. */
struct mesh_search {
    struct solid_ref solids[2];
    double skin; /* on each side */
    struct mesh_scratch *scratch;
    struct touches *touches;
    struct vec3 apart; /* the sum of the crossings' normals, each times its length */
    bool shallow_only; /* the search is of no use once a piece is deep */
    bool abandoned;

    struct separation as_hull; /* its normal is 0 until separate_as_hull is called */
};

/* Normals with a greater cosine are the same. */
#define SAME_NORMAL (1 - 1e-10)

/* The convex shape of one side of a piece. `room` holds it if it is a triangle. */
const struct convex *piece_shape(const struct mesh_search *search, int side, uint32_t triangle,
                                 struct convex *room);

/* The normal of a triangle's side that is turned to a point. A heightmap has one side. */
struct vec3 facing_normal(const struct surface *surface, const struct convex *triangle,
                          struct vec3 other);

/* How the two would come apart if each mesh were its hull. */
const struct separation *separate_as_hull(struct mesh_search *search);

/* Tests one piece. The index for a side that is convex is not looked at. Returns NULL if it has no
 * touches. */
struct piece *add_piece(struct mesh_search *search, uint32_t first, uint32_t second);

/* Adds the touches that the other shape would have if the mesh on one side were a half space. */
void add_plane_points(struct mesh_search *search, int side, struct vec3 point, struct vec3 outwards,
                      struct vec3 shift);

/* Whether the touches from `first` on really lie on the mesh on one side, if that is one. */
bool are_on_mesh(const struct mesh_search *search, int side, size_t first);

/* Gives the last piece, which has its triangle's normal, the touches of that triangle's whole
 * plane, if the mesh is under all of them. */
bool extend_to_plane(struct mesh_search *search, int side, struct piece *piece);

/* Mends the pieces' touches, which start at `first`, in view of each other. */
void finish_pieces(struct mesh_search *search, size_t first);

/* crossings.c */

/* Notes a piece whose two triangles cut through each other. False: they do not. */
bool add_crossing(struct mesh_search *search, const struct piece *piece, const struct convex *a,
                  const struct convex *b);

/* Returns the normal that they all get. */
struct vec3 add_crossing_touches(struct mesh_search *search);

/* descent.c: these add all the pieces of a search. */
void find_pieces_of_convex(struct mesh_search *search, int side);
void find_pieces_of_meshes(struct mesh_search *search);

/* meshes.c */
void collide_meshes(struct solid_ref a, struct solid_ref b, struct mesh_scratch *scratch,
                    struct touches *touches);

#endif
