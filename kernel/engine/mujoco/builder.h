/* What the files that turn the neutral world into a compiled MuJoCo model share. */
#ifndef YOKE_ENGINE_MUJOCO_BUILDER_H
#define YOKE_ENGINE_MUJOCO_BUILDER_H

#include "kernel/engine/mujoco/source.h"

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
    const struct shape *concave; /* or NULL */
};

struct builder {
    struct engine *engine;
    const struct world *world;
    mjSpec *spec;
    struct arena scratch;
    size_t mesh_count, geom_count;
    const struct mesh **meshes; /* added so far */
    struct owned_geom *geoms;
    struct parts *parts; /* of each model */
    struct shelf shelf;
    const struct model *leader; /* the first MJCF model, */
    mjOption options;           /* and what it asks for */
    bool alone;                 /* its spec is the scene's */
};

static inline const char *name_of(mjsElement *element)
{
    return mjs_getString(mjs_getName(element));
}

/* build.c */
void stiffen(const struct builder *builder, mjtNum *solref, mjtNum *solimp, double impedance);
void set_inertia(mjsBody *body, const struct link *link);
mjsBody *add_body(mjsBody *parent, struct pose pose);

/* native.c, in this order; the last comes after compiling */
int add_native(struct builder *builder, size_t index, const struct drive *drives);
void take_native_options(struct builder *builder);
void map_native(struct builder *builder, size_t index);

/* shapes.c */
void add_shape(struct builder *builder, mjsBody *body, const struct shape *shape, size_t model,
               size_t link);
int set_masks(struct builder *builder);

/* ties.c */
int add_ties(struct builder *builder, size_t index);

#endif
