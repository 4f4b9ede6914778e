/* Mesh files as shapes. Each file is read once, and each use of it at one scale built once. */
#ifndef YOKE_FORMATS_MESH_MESH_H
#define YOKE_FORMATS_MESH_MESH_H

#include "kernel/formats/common/loader.h"

enum mesh_use {
    MESH_VISUAL,    /* a part for each colour and texture */
    MESH_COLLISION, /* a part for each object, every one with a volume */
};

struct mesh_choice {
    enum mesh_use use;
    struct vec3 scale;  /* may be negative but not zero */
    const char *object; /* only the one of this name; NULL: all */
    bool centered;      /* that object's bounding box is moved to the origin */
};

/* Shared: copy the shapes to change them. A blank STL file has none. */
struct mesh_parts {
    size_t count;
    struct shape *shapes;
};

/* Grey, of the default friction, at its link's origin. */
struct shape shape_default(yoke_shape_type type);

/* Returns NULL with an error that has no place, for the caller may make a warning of it. */
const struct mesh_parts *mesh_load(struct loader *loader, const char *path,
                                   struct mesh_choice choice);

/* Counts triangles that are about to be built. The error has no place. */
int mesh_reserve(struct loader *loader, const char *path, size_t triangle_count);

void mesh_store_vertex(float *to, struct vec3 vertex);

#endif
