/* Heightmaps as PNG images. As in Gazebo, the top row lies at +y, black at z = 0 and the brightest
 * pixel at the full height. */
#ifndef YOKE_FORMATS_MESH_HEIGHTMAP_H
#define YOKE_FORMATS_MESH_HEIGHTMAP_H

#include "kernel/formats/common/loader.h"

/* A grid of this size, centred in x and y. NULL with an error that has no place. */
const struct mesh *heightmap_load(struct loader *loader, const char *uri, struct vec3 size,
                                  struct place wanted_at);

/* A grid as an image of 16 bits, black at its lowest point. */
const void *heightmap_encode(const struct mesh *grid, size_t *byte_count, struct arena *arena);

#endif
