/* Writes a world as SDF that reads back with the same poses, velocities and inertias. */
#ifndef YOKE_FORMATS_SDF_WRITE_SAVE_H
#define YOKE_FORMATS_SDF_WRITE_SAVE_H

#include "kernel/devices/air/air.h"
#include "kernel/model/model.h"

struct saved_file {
    const char *name; /* relative to the world file's folder; NULL for that file, which is last */
    const void *bytes;
    size_t size;
};

struct saved_world {
    size_t file_count;
    struct saved_file *files;
};

/* Saves the models in their present state. `origin` may be NULL. Meshes and textures go into the
 * folder `assets`, named by a hash of their content, so that they never overwrite those of an
 * earlier save. It warns of what SDF cannot hold, and leaves writing the files to the caller.
 * It gives no files, and an error, if XML cannot hold a name. */
struct saved_world world_save(const struct world *world, const struct geodetic *origin,
                              const struct air *air, uint64_t seed, const char *assets,
                              struct arena *arena, struct report *report);

#endif
