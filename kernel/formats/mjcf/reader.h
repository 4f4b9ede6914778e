/* The MJCF reader. MuJoCo compiles the file, and the result is described to the kernel as a neutral
 * model. This folder is linked into engine-mujoco.so, not into the kernel, and may use
 * kernel/engine/mujoco/mjcf.h as well as the other readers' helpers. */
#ifndef YOKE_FORMATS_MJCF_READER_H
#define YOKE_FORMATS_MJCF_READER_H

#include "kernel/engine/mujoco/mjcf.h"
#include "kernel/formats/common/loader.h"
#include "proto/xml/xml.h"

/* Of a lens: k1, k2, p1, p2 and k3. */
enum { DISTORTION_TERMS = 5 };

struct mjcf_reader {
    struct loader *loader;
    struct mjcf_source *source; /* grows by each file that is read */
    struct mjcf_vfs vfs;
    struct report problem; /* with the last file that could not be read */
};

/* describe.c: fills `model`, and the rest of `source`, from the compiled file. */
void describe_model(struct loader *loader, const mjModel *m, const mjsAuthored *authored,
                    struct mjcf_source *source, struct model *model);

/* expansion.c: refuses a model that would take too much time or memory to compile, and warns of
 * omissions. */
int check_expansion(struct mjcf_reader *reader);

/* omissions.c: warns of what Yoke leaves out of one element. */
void warn_of_omissions(struct loader *loader, const struct xml *element);

/* geoms.c: fills a link's shapes from the geoms of a body. */
struct geom_reader {
    struct loader *loader;
    const mjModel *model;
    const char *path;
    const struct mesh **meshes;      /* made so far: each mesh, then each height field */
    const struct texture **textures; /* likewise */
    struct table wrapped;            /* meshes with texture points, by all that those depend on */
};

void describe_geoms(struct geom_reader *geoms, size_t body, struct mjcf_link *described);

/* Adds the two triangles of the cell that ends at this vertex of a grid. */
void add_grid_cell(uint32_t *triangles, size_t *count, uint32_t vertex, uint32_t columns);

/* textures.c: gives a geom's visual shape the texture of its material, if that has one. */
void add_texture(struct geom_reader *geoms, size_t geom, struct shape *shape);

struct describer {
    struct arena *arena;
    const mjModel *compiled;
    struct mjcf_source *source;
    struct model *model;
    struct native *native;
    struct geom_reader geoms;
    size_t *links; /* of each body */
};

static inline const char *name_at(const struct describer *describer, int address)
{
    return arena_text(describer->arena, describer->compiled->names + address);
}

/* A model with a free base has none for the world. */
static inline bool has_link(const struct describer *describer, size_t body)
{
    return body > 0 || describer->model->base == BASE_FIXED;
}

static inline size_t dof_of_axis(const struct describer *describer, size_t axis)
{
    return axis + (describer->model->base == BASE_FREE ? 6 : 0);
}

static inline struct pose site_pose(const mjModel *m, size_t site)
{
    return (struct pose){vec3_load(m->site_pos + 3 * site), quat_load(m->site_quat + 4 * site)};
}

/* actuators.c, sensors.c and keyframes.c, once the model has its links and axes. */
void describe_actuators(const struct describer *describer);
void describe_efforts(const struct describer *describer);
void describe_sensors(const struct describer *describer);
void describe_keyframes(const struct describer *describer);

/* inputs.c: fills in what an actuator's input sets. `input` is MuJoCo's name for it, or NULL. */
void describe_input(const mjModel *m, int index, const char *input, struct actuator *to);

#endif
