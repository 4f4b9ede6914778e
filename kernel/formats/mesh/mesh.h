/* Mesh files as shapes. Each file is read once, and the shapes for one request are built once.
 *
 * This folder makes all geometry: from mesh files, heightmaps, images and formulas. It uses uri/
 * and common/, and no other folder includes Assimp or libpng. */
#ifndef YOKE_FORMATS_MESH_MESH_H
#define YOKE_FORMATS_MESH_MESH_H

#include "kernel/formats/common/loader.h"

enum mesh_use {
    MESH_VISUAL,    /* a shape for each colour and texture */
    MESH_COLLISION, /* a shape for each object, every one with a volume */
};

struct mesh_request {
    enum mesh_use use;
    struct vec3 scale;  /* may be negative but not zero */
    const char *object; /* only the one of this name; NULL: all */
    bool centered;      /* that object's bounding box is moved to the origin */
};

/* Shared: copy the shapes to change them. A blank STL file has none. */
struct shape_list {
    size_t count;
    struct shape *shapes;
};

/* Grey, of the default friction, at its link's origin. */
struct shape shape_default(yoke_shape_type type);

/* Returns NULL with an error that has no place, since the caller may make a warning of it. */
const struct shape_list *mesh_load(struct loader *loader, const char *path,
                                   struct mesh_request request);

/* Counts triangles towards the limit for a scene, and fails once that is exceeded. The error has no
 * place. */
int mesh_reserve(struct loader *loader, const char *path, size_t triangle_count);

void mesh_store_vertex(float *to, struct vec3 vertex);

#endif
