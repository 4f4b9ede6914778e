/* The neutral model: what every file reader produces and every engine is given.
 * Links, joints and axes keep the order of the file. Everything lives in the loader's arena. */
#ifndef YOKE_MODEL_H
#define YOKE_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shm/util/arena.h"
#include "shm/util/report.h"
#include "shm/util/spatial.h"
#include "shm/yoke.h"

/* An index that refers to nothing. */
#define NONE ((size_t)-1)

/* Sliding friction of a surface whose file and scene give none. */
#define DEFAULT_FRICTION 1.0

/* Constant once loaded, and shared by every shape that uses the same part of a file at one scale.
 */
struct mesh {
    const char *file;
    size_t vertex_count, triangle_count;
    const float *vertices;     /* x y z each, in metres, scale applied */
    const uint32_t *triangles; /* three indices each, anticlockwise seen from outside */
};

static inline struct vec3 mesh_vertex(const struct mesh *mesh, size_t index)
{
    const float *vertex = mesh->vertices + 3 * index;
    return (struct vec3){vertex[0], vertex[1], vertex[2]};
}

struct shape {
    yoke_shape_type type;
    struct pose pose;        /* in the link */
    struct vec3 size;        /* full extent along each axis, above 0; unused for a mesh or plane */
    const struct mesh *mesh; /* a collision mesh collides as its convex hull */
    float color[4];
    double friction;
};

struct link {
    const char *name;
    struct place place;
    size_t joint; /* the one whose child it is; NONE for the root */
    double mass;
    struct vec3 center;    /* of mass, in the link */
    struct tensor inertia; /* about that centre, in the link's axes */
    size_t collision_count, visual_count;
    struct shape *collisions, *visuals;
};

/* One degree of freedom. A limit that is absent is infinite. */
struct axis {
    const char *name; /* its joint's; JOINT:x, JOINT:yaw and so on where the joint has several */
    size_t joint;
    bool slides;           /* else it turns */
    struct vec3 direction; /* unit, in the joint's frame as the joint's earlier axes moved it */
    double lower, upper, max_effort, max_velocity;
    double damping, friction, armature, stiffness, spring_reference;
    size_t leader; /* position = multiplier * leader's + offset; the leader has none; or NONE */
    double multiplier, offset;
    double position, velocity; /* at the start */
};

/* child = parent * in_parent * motion of each axis in turn * inverse of in_child. */
struct joint {
    const char *name;
    const char *type; /* as yoke_joint_info lists them */
    struct place place;
    size_t parent, child;
    struct pose in_parent, in_child;
    size_t first_axis, axis_count;
};

enum base { BASE_FIXED, BASE_FREE };

struct model {
    const char *name;
    struct place place;
    size_t link_count, joint_count, axis_count;
    struct link *links;
    struct joint *joints;
    struct axis *axes;
    const size_t *order; /* every link, each after its parent; order[0] is the root */
    enum base base;
    bool self_collide;
    struct pose pose;   /* of the root link in the world, at the start */
    struct screw twist; /* likewise, in world axes */
};

/* Everything that an engine simulates. */
struct world {
    double step_size;
    struct vec3 gravity;
    bool has_ground;
    struct shape ground;
    size_t model_count;
    struct model *models;
};

/* A copy whose links, shapes, joints and axes can be changed. Names and meshes are shared. */
struct model model_copy(const struct model *model, struct arena *arena);

double model_mass(const struct model *model);

/* Changes a link's mass, and its inertia in proportion. A link that had none gets the inertia of
 * its collision shapes, or else of a small ball. */
void link_set_mass(struct link *link, double mass);

/* Likewise for all links, in proportion; the root takes it all if none had any. */
void model_set_mass(struct model *model, double mass);

void link_set_friction(struct link *link, double friction);

/* Sets the starting position and velocity of every axis that has a leader from that leader's. */
void model_follow_leaders(struct model *model);

/* These return the index, or NONE with an error at `place` that offers the nearest name. */
size_t model_find_link(const struct model *model, const char *name, struct place place,
                       struct report *report);
size_t model_find_joint(const struct model *model, const char *name, struct place place,
                        struct report *report);
size_t model_find_axis(const struct model *model, const char *name, struct place place,
                       struct report *report);

#endif
