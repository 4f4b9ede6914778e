/* A body is an Embree scene of shapes that move as one. Boxes and meshes become triangles (facets).
 * Spheres, ellipsoids, cylinders and capsules (quadrics) are intersected exactly. */
#ifndef YOKE_OPTICS_BODY_H
#define YOKE_OPTICS_BODY_H

#include "adapters/optics/packet.h"
#include "shm/base/arena.h"
#include "shm/base/spatial.h"
#include "shm/yoke.h"

/* Embree's geomID within a body. */
enum { BODY_FACETS, BODY_QUADRICS };

struct facet {
    float normals[3][3], points[3][2]; /* at its corners; points of the texture */
    float density;                     /* repeats of the texture in a metre */
    uint32_t shape;
};

struct quadric {
    yoke_shape_type type;
    uint32_t shape;
    struct vec3 center, axes[3], half;
    double texture_size;
    float density;
    bool textured;
};

struct body {
    RTCScene scene;
    struct vec3 center, half; /* of its bounding box */
    float (*vertices)[3];     /* these two are the scene's own buffers */
    uint32_t *indices;
    struct facet *facets;
    struct quadric *quadrics;
    size_t facet_count, quadric_count;
};

/* Bit k of a corner's number tells which side of axis k it is on. */
extern const uint32_t BOX_TRIANGLES[36];

/* A shape, its number, and where it lies in the body. */
struct body_shape {
    const yoke_shape_info *info;
    uint32_t shape;
    struct pose pose;
};

static inline void vec3_narrow(float to[3], struct vec3 v)
{
    to[0] = (float)v.x, to[1] = (float)v.y, to[2] = (float)v.z;
}

size_t facet_count_of(const yoke_shape_info *info);
void body_build(struct body *body, RTCDevice device, const struct body_shape *sources, size_t count,
                struct arena *arena);

/* In quadrics.c. For a hit, Ng is the unit normal and u and v are a point of the texture. */
struct quadric quadric_of(const struct body_shape *source);
void quadrics_attach(struct body *body, RTCDevice device);

#endif
