/* The MJCF reader. MuJoCo compiles the file, and the result is described to the kernel as a neutral
 * model. This folder is linked into engine-mujoco.so, not into the kernel, and may use
 * kernel/engine/mujoco/mjcf.h as well as the other readers' helpers. */
#ifndef YOKE_FORMATS_MJCF_READER_H
#define YOKE_FORMATS_MJCF_READER_H

#include "kernel/engine/mujoco/mjcf.h"
#include "kernel/formats/common/loader.h"

struct mjcf_reader {
    struct loader *loader;
    struct mjcf_source *source; /* grows by each file that is read */
    struct mjcf_vfs vfs;
    struct report problem; /* with the last file that could not be read */
};

/* describe.c: fills `model`, and the rest of `source`, from the compiled file. */
void describe_model(struct loader *loader, const mjModel *m, const mjsAuthored *authored,
                    struct mjcf_source *source, struct model *model);

/* expansion.c: refuses a model that would take too much time or memory to compile. */
int check_expansion(struct mjcf_reader *reader);

/* geoms.c: fills a link's shapes from the geoms of a body. */
struct geom_reader {
    struct loader *loader;
    const mjModel *model;
    const char *path;
    const struct mesh **meshes; /* made so far: each mesh, then each height field */
};

void describe_geoms(struct geom_reader *geoms, size_t body, struct mjcf_link *described);

#endif
