/* What the files that turn the neutral world into a compiled MuJoCo model share. */
#ifndef YOKE_ENGINE_MUJOCO_BUILDER_H
#define YOKE_ENGINE_MUJOCO_BUILDER_H

#include "kernel/engine/mujoco/plugin.h"

/* One model's elements in the spec. */
struct parts {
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
    bool plain; /* for save_plain_model */
    mjSpec *spec;
    struct arena scratch;
    size_t mesh_count, geom_count;
    const struct mesh **meshes; /* added so far */
    struct owned_geom *geoms;
    struct parts *parts; /* of each model of the world */
    struct mjcf_vfs vfs;
    const struct model *leader; /* the system's first MJCF model, */
    mjOption options;           /* and what it asks for */
    bool alone;                 /* its spec is the system's */
};

static inline const char *name_of(mjsElement *element)
{
    return mjs_getString(mjs_getName(element));
}

/* build.c */
void set_inertia(mjsBody *body, const struct link *link);
mjsBody *add_body(mjsBody *parent, struct pose pose);

/* native.c, in this order; the last two come after compiling */
int add_native(struct builder *builder, size_t index, const struct drive *drives);
void take_native_options(struct builder *builder);
void map_native(struct builder *builder, size_t index);
void part_objects(struct system *system);

/* plain.c. The first comes before compiling, the second after. */
void add_plain_parts(struct builder *builder);
void finish_plain_model(struct builder *builder, mjModel *m);

#endif
