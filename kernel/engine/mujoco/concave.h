/* Static meshes that collide as drawn. */
#ifndef YOKE_ENGINE_MUJOCO_CONCAVE_H
#define YOKE_ENGINE_MUJOCO_CONCAVE_H

#include "kernel/engine/mujoco/plugin.h"

struct triangle {
    size_t index; /* in the mesh */
    /* Seen from the front and from behind: the angle by which the surface falls away beyond the
     * edge that starts at each corner. 0 where it is flat or rises, and pi where it ends. */
    float bends[2][3];
};

/* The nodes below one follow it. */
struct node {
    struct box bounds;
    size_t end;                      /* the first that is not below it */
    const struct triangle *triangle; /* of a leaf */
};

struct surface {
    size_t node_count;
    struct node *nodes;
};

struct concave {
    size_t geom;
    const struct shape *shape;
    const struct surface *surface;
    size_t visitor_count;
    size_t *visitors; /* the geoms that may touch it */
};

static inline struct vec3 unit_vector(struct vec3 vector)
{
    return vec3_scale(vector, 1 / fmax(vec3_norm(vector), 1e-300));
}

static inline struct vec3 normal_of(const struct vec3 *corners)
{
    return unit_vector(
        vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0])));
}

static inline void triangle_corners(const struct mesh *mesh, size_t index, struct vec3 *corners)
{
    for (size_t i = 0; i < 3; i++)
        corners[i] = mesh_vertex(mesh, mesh->triangles[3 * index + i]);
}

/* surface.c */
const struct surface *surface_of(const struct mesh *mesh, struct arena *arena);

/* concave.c. The geom is a mesh of these vertices, with its masks set. */
extern const float prism_vertices[18];
void add_concave(struct engine *engine, size_t geom, const struct shape *shape);
void collide_concave(struct engine *engine, const struct concave *concave);

#endif
