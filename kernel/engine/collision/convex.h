/* Convex shapes, placed in the world, and the questions that one can ask of two of them. */
#ifndef YOKE_COLLISION_CONVEX_H
#define YOKE_COLLISION_CONVEX_H

#include "kernel/engine/collision/contact_law.h"

/* Surfaces this near to level count as flush, so that a body which rests CONTACT_SLOP deep in one
 * slides on to the next. */
#define FLUSH (2 * CONTACT_SLOP)

/* An overlap up to this is that of a body at rest, whose normal can be trusted. */
#define SHALLOW (20 * CONTACT_SLOP)

/* A face whose normal has a smaller cosine with a direction is seen edge on from there. */
#define EDGE_ON 0.2

/* Unlike fmin and fmax, these compile to one instruction. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Between the world's axes and those of a frame. */
static inline struct vec3 to_local(const struct vec3 *axes, struct vec3 v)
{
    return (struct vec3){vec3_dot(axes[0], v), vec3_dot(axes[1], v), vec3_dot(axes[2], v)};
}

static inline struct vec3 to_world(const struct vec3 *axes, struct vec3 v)
{
    return vec3_along(vec3_along(vec3_scale(axes[0], v.x), axes[1], v.y), axes[2], v.z);
}

/* hull.c */

/* A range of `hull.indices`. */
struct index_range {
    uint32_t first, count;
};

struct hull_vertex {
    struct vec3 position;
    struct index_range neighbours, faces;
};

struct hull_face {
    struct vec3 normal;
    struct index_range corners; /* anticlockwise from outside */
};

/* In the mesh's axes, about the middle of the mesh's bounds. A flat one has two faces. */
struct hull {
    size_t vertex_count, face_count;
    struct hull_vertex *vertices;
    struct hull_face *faces;
    uint32_t *indices;
    uint32_t starts[27]; /* the furthest vertex towards each neighbour of a cell in a grid */
    struct vec3 centroid;
    double volume, inner_radius;
};

const struct hull *hull_new(const struct mesh *mesh, struct vec3 middle, struct arena *arena);
uint32_t hull_furthest(const struct hull *hull, struct vec3 direction);

/* convex.c */

/* How a shape is expected to move in the step. */
struct motion {
    struct vec3 pivot, travel;
    struct vec3 turn; /* a rotation vector, without any part that leaves the shape as it is */
    double slack;     /* how far the real motion may differ from this */
    double spread;    /* that, and how far the turn takes a point from the pivot's path */
};

static inline struct vec3 travel_at(const struct motion *motion, struct vec3 point)
{
    return vec3_add(motion->travel, vec3_cross(motion->turn, vec3_sub(point, motion->pivot)));
}

enum core { POINT, SEGMENT, BOX, CYLINDER, ELLIPSOID, HULL, TRIANGLE, HALF_SPACE };

/* All points within `radius` of a core. Segments and cylinders lie along z, and a half space is
 * below z = 0. A triangle has its corners in `axes`, from `center`, and its normal in `half`. */
struct convex {
    enum core core;
    struct vec3 center, axes[3];
    struct vec3 half; /* of the core's extent along each axis */
    double radius;
    double size; /* the radius of a ball about `center` that holds it all */
    const struct hull *hull;
    const struct motion *motion;
};

/* The point of the core that is furthest in a direction, which need not be a unit vector. */
struct vec3 core_support(const struct convex *shape, struct vec3 direction);

/* The greatest value of dot(point, unit) over the shape. */
double convex_extent(const struct convex *shape, struct vec3 unit);

/* The distance between two shapes' shadows on an axis that points from the first to the second. */
static inline double gap_along(const struct convex *a, const struct convex *b, struct vec3 axis)
{
    return -convex_extent(b, vec3_negate(axis)) - convex_extent(a, axis);
}

enum { MOST_FEATURE_POINTS = 24 };

/* The part of a surface that looks most nearly in some direction: a point, a segment, or a polygon
 * that goes anticlockwise about its normal. A half space's has no points but the first. */
struct feature {
    size_t count;
    struct vec3 normal;
    struct vec3 offset; /* of a segment from the axis about which the surface curves */
    double radius;      /* of that curve */
    struct vec3 center; /* of the disc whose rim a polygon's points are on */
    double disc;        /* its radius; 0: none */
    struct vec3 points[MOST_FEATURE_POINTS];
};

void find_feature(const struct convex *shape, struct vec3 unit, struct feature *feature);

/* distance.c */

/* An axis between two shapes. The nearest points are those that they have once the second has moved
 * by `shift`, while `gap` is along the normal at the present poses. */
struct separation {
    struct vec3 normal;
    double gap;
    struct vec3 shift, points[2];
};

/* The axis with the greatest gap between the first shape and all that the second covers on its way
 * along `sweep`. If the gap is found to be above `enough`, the search stops there. */
struct separation separate(const struct convex *a, const struct convex *b, struct vec3 sweep,
                           double enough);

/* A quick test: true shows that the two overlap by more than SHALLOW. */
bool overlap_deeply(const struct convex *a, const struct convex *b);

/* The point of a triangle that is nearest to the origin, and its share of each corner. */
struct vec3 nearest_on_triangle(const struct vec3 *corners, double *weights);

/* penetration.c */

/* The Minkowski difference of two cores, b + [0, 1] sweep - a. */
struct difference {
    const struct convex *a, *b;
    struct vec3 sweep;
};

/* For cores that touch or overlap: the direction in which the second gets clear soonest. */
struct vec3 penetration_direction(const struct difference *difference);

/* manifold.c */

/* A candidate for a contact point: its geometry, before reduce.c chooses among them and mixing.c
 * adds the surfaces' properties. */
struct candidate {
    struct vec3 points[2]; /* on each shape, at the present poses */
    struct vec3 normal;
    double gap;
    double least_gap; /* that the predicted motion would give it in the step */
};

/* Grows as needed, and is used again in each step. */
struct candidates {
    size_t count, room;
    struct candidate *items;
    struct arena *arena;
};

struct candidate *candidates_add(struct candidates *candidates);

/* Adds the points at which two shapes' features face each other along an axis, as far as they could
 * meet in the step. Returns the least gap between the features, or infinity if they do not face
 * each other. */
double add_facing_points(const struct convex *a, const struct convex *b, struct vec3 normal,
                         struct vec3 shift, struct candidates *candidates);

/* Likewise, and makes sure of the nearest points. */
void add_manifold(const struct convex *a, const struct convex *b,
                  const struct separation *separation, struct candidates *candidates);

/* The greatest gap along a normal that the two could close in the step. */
static inline double margin_along(const struct convex *a, const struct convex *b,
                                  struct vec3 normal)
{
    double closing = vec3_dot(normal, vec3_sub(a->motion->travel, b->motion->travel));
    return greater(closing, 0) + a->motion->spread + b->motion->spread;
}

/* reduce.c */

/* Keeps a few of the points from `first` on, for each direction that their normals have. `size` is
 * that of the smaller shape. */
void reduce_candidates(struct candidates *candidates, size_t first, double size);

/* pair.c */

/* Finds the axis that blocks the predicted motion least. False: they cannot meet in the step. */
bool find_approach(const struct convex *a, const struct convex *b, struct separation *separation);

/* The quick way for shapes that lie on a flat face, or are far from it. Returns false, with nothing
 * added, if no face settles the matter. */
bool collide_by_face(const struct convex *a, const struct convex *b, struct candidates *candidates);

/* Only the first may be a half space. */
void collide_convex(const struct convex *a, const struct convex *b, struct candidates *candidates);

#endif
