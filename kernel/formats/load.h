/* Makes neutral models from URDF, SDF, MJCF and mesh files, and from single shapes.
 *
 * kernel/formats may use the neutral model, the device table and proto/xml. Each subfolder uses
 * only those after it in this list: sdf, urdf, gazebo, mesh, xacro, uri, common. mjcf is linked
 * into the MuJoCo engine, and is reached through `loader.read_native`. */
#ifndef YOKE_FORMATS_LOAD_H
#define YOKE_FORMATS_LOAD_H

#include "kernel/formats/common/loader.h"
#include "kernel/model/inertia.h"

/* True if the bytes are XML, and so a model rather than a scene. */
bool loader_is_model(const char *bytes, size_t size);

/* Reads a model file, recognised by its content, into a model of the caller's own to change. `name`
 * may be a path, taken from the folder of `wanted_at.file` if there is one, or a URI; it may
 * lead to an SDF model's folder. An SDF world is an error. xacro is expanded first, which uses up
 * loader->arguments. */
int model_load(struct loader *loader, const char *name, struct place wanted_at,
               struct model *model);

/* The same from text. Relative names in it are taken from the folder of `place.file`. */
int model_parse(struct loader *loader, const char *text, struct place place, struct model *model);

/* As model_load, but it also takes an SDF world, and gives the file's own settings. */
int model_file_load(struct loader *loader, const char *name, struct place wanted_at,
                    struct model_file *file);

/* A PNG or JPEG file, found as model_load finds its file. NULL with an error. */
const struct texture *texture_load(struct loader *loader, const char *name, struct place wanted_at);

/* The folders that are searched for package:// and model://, from `paths` and the environment. */
struct words loader_search_folders(struct loader *loader);

/* A free model of one link, "base", that is this shape, solid and uniform. With a mass of NAN it is
 * as dense as water. */
struct model model_of_shape(struct loader *loader, struct shape shape, double mass,
                            struct place place);

/* The same from a mesh file, found as model_load finds its file. */
int model_of_mesh(struct loader *loader, const char *name, struct vec3 scale, double mass,
                  struct place place, struct model *model);

#endif
