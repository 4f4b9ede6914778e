/* Meshes for the shapes that engines lack. Each lives in the arena. */
#ifndef YOKE_FORMATS_MESH_GENERATE_H
#define YOKE_FORMATS_MESH_GENERATE_H

#include "kernel/model/model.h"

enum { MOST_OUTLINE_POINTS = 1000 };

/* At z = 0, facing up, with one whole picture on it. */
const struct mesh *mesh_of_rectangle(double width, double depth, struct arena *arena);

/* Centred on half its length, with the tip towards +z. */
const struct mesh *mesh_of_cone(double radius, double length, struct arena *arena);

/* An outline in the plane z = 0, in either sense, drawn up to a height. NULL if it has no area or
 * cannot be filled. */
const struct mesh *mesh_of_prism(const struct vec3 *outline, size_t count, double height,
                                 struct arena *arena);

#endif
