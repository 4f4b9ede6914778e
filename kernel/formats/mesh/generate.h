/* Meshes for the shapes that engines lack. Each lives in the arena. */
#ifndef YOKE_FORMATS_MESH_GENERATE_H
#define YOKE_FORMATS_MESH_GENERATE_H

#include "kernel/model/model.h"

enum { MOST_OUTLINE_POINTS = 1000 };

/* At z = 0 and facing up, with texture coordinates that span one image. */
const struct mesh *mesh_of_rectangle(double width, double depth, struct arena *arena);

/* Centred on half its length, with the tip towards +z. */
const struct mesh *mesh_of_cone(double radius, double length, struct arena *arena);

/* Extrudes a polygon in the plane z = 0, clockwise or not, up to a height. NULL if it has no area
 * or crosses itself. */
const struct mesh *mesh_of_prism(const struct vec3 *outline, size_t count, double height,
                                 struct arena *arena);

#endif
