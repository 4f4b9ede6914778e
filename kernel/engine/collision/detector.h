/* What is behind a struct collider. A search goes through these files in turn: broadphase.c finds
 * the pairs of shapes that may meet, narrowphase.c their points, patches.c makes those share their
 * load, and mixing.c gives them friction. Shapes that cannot move are the scenery. */
#ifndef YOKE_COLLISION_DETECTOR_H
#define YOKE_COLLISION_DETECTOR_H

#include "kernel/engine/collision/mesh.h"

/* A link's speed may change in a step by this much in m/s, by three steps of free fall and by this
 * share of itself, before another search is needed. */
#define USUAL_CHANGE 0.05
#define USUAL_SHARE 0.01

/* One collision shape of the world. */
struct geom {
    struct convex convex; /* of a concave mesh, its hull or else its bounding box */
    struct motion motion;
    const struct surface *surface; /* the triangles that collide instead; or NULL */
    const struct shape *shape;
    size_t model, link, index; /* NONE for the ground */
    size_t body, parent;       /* links that are fixed together have one number in the world */
    size_t entry;              /* in collider.links; or NONE */
    size_t friction_entry;     /* likewise, of the link that gives the direction of friction */
    struct pose in_link;       /* of the convex */
    struct vec3 inner_center;  /* of a ball inside it, in the convex's frame */
    double inner_radius;
    struct vec3 axle; /* about which it can turn without end, in its own axes; or 0 */
    size_t excluded_count, *excluded; /* bodies that it never meets: see exclusions.c */
    bool dynamic, prescribed, self_collide;
    bool meets_solids;    /* and not only planes */
    bool placed;          /* for the present prediction; else it is far from all that it can meet */
    size_t last_manifold; /* in this search; or NONE */
};

/* What the last search assumed of a link that can move. */
struct prediction {
    struct screw twist;
    double reach; /* of its shapes from its origin */
    double slack; /* it may end this far from where that twist takes it */
    bool changed; /* for the search in progress */
};

/* Two bodies that a weld holds together. */
struct welded_bodies {
    size_t body, parent, other;
    bool is_copy; /* the first is a hidden copy of the other, and closes a loop */
};

struct geom_pair {
    uint32_t first, second;
};

/* The points between two geoms, as a range of `detector.candidates`. */
struct manifold {
    struct geom *geoms[2];
    size_t earlier[2]; /* the manifold before it of each geom; or NONE */
    size_t first, count;
    bool of_inner_ball; /* it only keeps a centre from crossing a surface: see add_inner_ball */
};

/* Geoms of one model that follow each other and can move. While it is far from all else, they are
 * not even placed. */
struct cluster {
    uint32_t first, count;
    bool self_collide, changed;
    struct aabb bounds;
};

struct sweep_entry {
    double key;
    uint32_t index;
};

struct detector {
    struct collider collider; /* first, so that one pointer serves for both */
    const struct world *world;
    struct report *report;
    struct arena arena;

    size_t geom_count, moving_count; /* those that can move come first */
    struct geom *geoms;
    size_t weld_count;
    struct welded_bodies *welds;
    struct prediction *predictions;
    double least_slack;

    size_t plane_count, sweep_count;
    uint32_t *planes;
    struct cluster *clusters;  /* of the geoms that move and meet solids */
    struct sweep_entry *sweep; /* one for each cluster */
    struct aabb *bounds;       /* of each geom over the step */
    struct bvh scenery;
    bool scenery_placed;
    size_t pair_count, pair_room;
    struct geom_pair *pairs;

    struct candidates candidates;
    struct mesh_scratch mesh_scratch;
    size_t manifold_count, manifold_room, point_room;
    struct manifold *manifolds;
    struct contact_point *points;
};

/* geoms.c */
void make_geoms(struct detector *detector);
bool may_meet(const struct detector *detector, const struct geom *a, const struct geom *b);

/* exclusions.c */
void find_exclusions(struct detector *detector);

/* broadphase.c */
void place_geom(struct detector *detector, size_t index);

/* Places the geoms of the links whose predictions have changed, and lists the pairs with such a
 * geom that may meet, in the order of their indices. Past `most` pairs it stops, with false. */
bool find_pairs(struct detector *detector, size_t most);

/* narrowphase.c */
void add_manifolds(struct detector *detector, struct geom *a, struct geom *b);

/* Keeps the edges of flush neighbours from catching on a body that slides across them. */
void smooth_seams(struct detector *detector);

/* patches.c. The second changes a manifold's points, so that they share their load. */
struct vec3 find_axle(const struct model *model, size_t link, const struct shape *shape);
void share_load(struct candidates *candidates, struct manifold *manifold);

/* In metres: the torque against a twist for each N of friction, if only one point touches. */
double patch_lever(const struct manifold *manifold);

/* spinning.c. What the friction of a manifold whose points all touch is multiplied by. */
double spinning_share(const struct detector *detector, const struct manifold *manifold);

/* mixing.c */

/* Fills one contact point for each of the manifold's. */
void mix_surfaces(const struct detector *detector, const struct manifold *manifold,
                  struct contact_point *points);

#endif
