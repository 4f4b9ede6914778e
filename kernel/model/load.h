/* Makes neutral models from files and from single shapes. */
#ifndef YOKE_MODEL_LOAD_H
#define YOKE_MODEL_LOAD_H

#include "kernel/model/model.h"
#include "shm/util/options.h"

/* Start from a zeroed one with the first three members set. */
struct loader {
    struct arena *arena;
    struct report *report;
    struct words paths;         /* searched for package:// before the ROS and Gazebo variables */
    struct loader_cache *cache; /* so that a file is read, and warned about, only once */
};

/* Reads a whole file into the arena, with a NUL after it. A file that is missing, a folder or too
 * large is an error at `wanted_at`. */
int loader_read_file(struct loader *loader, const char *path, struct place wanted_at, char **bytes,
                     size_t *size);

/* True if the bytes start like XML, in any encoding, and so are a model rather than a scene. */
bool loader_is_model(const char *bytes, size_t size);

/* Reads a model file, recognised by its content, into a model of the caller's own to change. `name`
 * may be a path, taken from the folder of `wanted_at.file` if there is one, or a URI. */
int model_load(struct loader *loader, const char *name, struct place wanted_at,
               struct model *model);

/* A free model of one link, "base", that is this shape, solid and uniform. With a mass of NAN it is
 * as dense as water. */
struct model model_of_shape(struct loader *loader, struct shape shape, double mass,
                            struct place place);

/* The same from a mesh file, found as model_load finds its file. */
int model_of_mesh(struct loader *loader, const char *name, struct vec3 scale, double mass,
                  struct place place, struct model *model);

/* Call once a model's base and masses are final. Afterwards every link's inertia is physically
 * possible, and whatever can move has some. Warns of each thing that it mends. */
void model_mend_inertia(struct model *model, struct report *report);

#endif
