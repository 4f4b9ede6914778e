/* What the files that turn the neutral world into a compiled MuJoCo model share. */
#ifndef YOKE_ENGINE_MUJOCO_BUILDER_H
#define YOKE_ENGINE_MUJOCO_BUILDER_H

#include "kernel/engine/mujoco/plugin.h"

/* One model's elements in the spec. */
struct spec_elements {
    mjsBody **bodies;  /* of each link */
    mjsJoint **joints; /* of each axis */
    mjSpec *spec;      /* of an MJCF model, if it is attached to the scene's */
    mjsElement *first_actuator;
    size_t actuator_count;
};

struct owned_geom {
    mjsGeom *geom;
    struct owner owner;
};

/* Makes one system. */
struct builder {
    struct engine *engine;
    const struct world *world;
    struct system *system;
    bool baseline; /* for save_baseline_model */
    mjSpec *spec;
    struct arena scratch;
    size_t mesh_count, geom_count;
    const struct mesh **meshes; /* added so far */
    struct owned_geom *geoms;
    struct spec_elements *elements; /* of each model of the world */
    struct mjcf_vfs vfs;
    const struct model *first_native; /* the system's first MJCF model, */
    mjOption options;                 /* and what it asks for */
    bool alone;                       /* its spec is the system's */
};

static inline const char *name_of(mjsElement *element)
{
    return mjs_getString(mjs_getName(element));
}

/* bodies.c */
void set_inertia(mjsBody *body, const struct link *link);
mjsBody *add_body(mjsBody *parent, struct pose pose);

/* native.c, in this order; the last two come after compiling */
int add_native(struct builder *builder, size_t index, const struct drive *drives);
void take_native_options(struct builder *builder);
void map_native(struct builder *builder, size_t index);
void mark_objects(struct system *system);

/* baseline.c. The first comes before compiling, the second after. */
void add_baseline_elements(struct builder *builder);
void finish_baseline_model(struct builder *builder, mjModel *m);

#endif
