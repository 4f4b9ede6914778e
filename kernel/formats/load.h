/* Makes neutral models from files and from single shapes. */
#ifndef YOKE_FORMATS_LOAD_H
#define YOKE_FORMATS_LOAD_H

#include "kernel/model/model.h"
#include "shm/base/options.h"

/* Start from a zeroed one with the first three members set. */
struct loader {
    struct arena *arena;
    struct report *report;
    struct words paths;         /* searched for package:// before the ROS and Gazebo variables */
    struct loader_cache *cache; /* so that a file is read, and warned about, only once */
    /* NULL, or an absolute folder without a closing slash that stands for "/" in absolute names and
     * in `paths`, unless they start with it. The environment is then not consulted. */
    const char *root;
    struct words files; /* every file read so far, by its absolute path, each once */

    /* Reads MJCF, or is NULL. It adds to `files`. */
    int (*read_native)(struct loader *loader, const char *path, struct place wanted_at,
                       struct model *model);
    const char *engine; /* the one that it would ask */
};

/* Reads a whole file into the arena, with a NUL after it. A file that is missing, a folder or too
 * large is an error at `wanted_at`. */
int loader_read_file(struct loader *loader, const char *path, struct place wanted_at, char **bytes,
                     size_t *size);

/* True if the bytes start like XML, in any encoding, and so are a model rather than a scene. */
bool loader_is_model(const char *bytes, size_t size);

/* Reads a model file, recognised by its content, into a model of the caller's own to change. `name`
 * may be a path, taken from the folder of `wanted_at.file` if there is one, or a URI; it may
 * lead to an SDF model's folder. An SDF world is an error. */
int model_load(struct loader *loader, const char *name, struct place wanted_at,
               struct model *model);

/* The same from text. Relative names in it are taken from the folder of `place.file`. */
int model_parse(struct loader *loader, const char *text, struct place place, struct model *model);

/* What an SDF world, or a bare file of any kind, holds. */
struct model_file {
    enum { FILE_URDF, FILE_SDF_MODEL, FILE_SDF_WORLD, FILE_NATIVE } kind;
    size_t model_count;
    struct model *models; /* named and placed as the file says */
    double step_size;     /* NAN where the file does not say */
    struct vec3 gravity;  /* likewise */
    double origin[3];     /* latitude, longitude, altitude; likewise */
};

int model_file_load(struct loader *loader, const char *name, struct place wanted_at,
                    struct model_file *file);

/* A PNG or JPEG file, found as model_load finds its file. NULL with an error. */
const struct texture *texture_load(struct loader *loader, const char *name, struct place wanted_at);

/* Adds a file that something else will read to `files`. */
void loader_note_file(struct loader *loader, const char *path);

/* The folders that are searched for package:// and model://, from `paths` and the environment. */
struct words loader_search_folders(struct loader *loader);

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
