/* Mesh files as shapes. Each file is read once, and the shapes for one request are built once.
 *
 * This folder makes all geometry: from mesh files, heightmaps, images and formulas. It uses uri/
 * and common/, and no other folder includes Assimp or libpng. */
#ifndef YOKE_FORMATS_MESH_MESH_H
#define YOKE_FORMATS_MESH_MESH_H

#include "kernel/formats/uri/uri.h"

struct mesh_request {
    bool visual;        /* a shape for each material; else one with a volume for each object */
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

enum { MOST_MESH_MEBIBYTES = 256, MOST_FILE_TRIANGLES = 5000000 };
enum mesh_reader { READ_BY_ASSIMP, READ_BY_MUJOCO };

/* check.c. `bytes` has a NUL after it. Formats other than STL, OBJ, MTL and COLLADA always pass. */
int mesh_check(const char *path, const char *bytes, size_t size, enum mesh_reader reader,
               struct report *report);

/* generate.c: meshes for the shapes that engines lack. */
enum { MOST_OUTLINE_POINTS = 1000 };

/* At z = 0 and facing up, with texture coordinates that span one image. */
const struct mesh *mesh_of_rectangle(double width, double depth, struct arena *arena);

/* Centred on half its length, with the tip towards +z. */
const struct mesh *mesh_of_cone(double radius, double length, struct arena *arena);

/* Extrudes a polygon in the plane z = 0, clockwise or not, up to a height. NULL if it has no area
 * or crosses itself. */
const struct mesh *mesh_of_prism(const struct vec3 *outline, size_t count, double height,
                                 struct arena *arena);

/* outlines.c. A closed path of at least one point in the plane z = 0. */
struct outline {
    struct vec3 *points;
    size_t count;
};

/* Joins each outline that is a hole to the one around it. Returns how many remain. */
size_t outlines_cut_holes(struct outline *outlines, size_t count, struct arena *arena);

/* texture.c: "png" or "jpg", by the content; NULL for anything else. */
const char *texture_extension(const void *bytes, size_t size);

/* NULL with an error that has no place. */
const struct texture *texture_find(struct loader *loader, const char *name, struct place wanted_at,
                                   enum uri_search leniency);

/* The name of an image that a mesh file holds starts with this. Once it is added, it can be found.
 */
enum { EMBEDDED_MARK = '*' };
void texture_add_embedded(struct loader *loader, const char *name, const void *bytes, size_t size);

/* NULL with a warning: a missing texture never stops a model from loading. */
const struct texture *texture_find_or_warn(struct loader *loader, const char *name,
                                           struct place wanted_at);

#endif
