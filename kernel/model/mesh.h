/* Mesh files as shapes. Each file is read once, and each use of it at one scale built once. */
#ifndef YOKE_MODEL_MESH_H
#define YOKE_MODEL_MESH_H

#include "kernel/model/load.h"

enum mesh_use {
    MESH_VISUAL,    /* a part for each colour */
    MESH_COLLISION, /* a part for each object, every one with a volume */
};

/* Shared: copy the shapes to change them. A blank STL file has none. */
struct mesh_parts {
    size_t count;
    struct shape *shapes;
};

/* Grey, of the default friction, at its link's origin. */
struct shape shape_default(yoke_shape_type type);

/* A scale may be negative but not zero. Returns NULL with an error that has no place, for the
 * caller may make a warning of it. */
const struct mesh_parts *mesh_load(struct loader *loader, const char *path, struct vec3 scale,
                                   enum mesh_use use);

#endif
