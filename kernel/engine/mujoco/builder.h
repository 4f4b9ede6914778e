/* What the files that turn the neutral world into a compiled MuJoCo model share. */
#ifndef YOKE_ENGINE_MUJOCO_BUILDER_H
#define YOKE_ENGINE_MUJOCO_BUILDER_H

#include "kernel/engine/mujoco/plugin.h"

/* One model's elements in the spec. */
struct spec_elements {
    mjsBody **bodies;  /* of each link */
    mjsJoint **joints; /* of each axis */
    mjSpec *spec;      /* of an MJCF model, if it is attached to the scene's */
    mjsElement *first_actuator, *first_sensor;
    mjsElement **cameras; /* those in its readings */
    size_t actuator_count, sensor_count;
};

struct owned_geom {
    mjsGeom *geom;
    struct owner owner;
};

struct owned_body {
    mjsBody *body;
    struct owner owner;
};

/* The group of the geoms that stand in for other objects: see filter_native_contact. */
enum { STAND_IN_GROUP = 1 << 29 };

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
    mjsGeom *outside;                 /* see surroundings.c */
    size_t stand_in_count;
    struct owned_body *stand_ins;
};

static inline const char *name_of(mjsElement *element)
{
    return mjs_getString(mjs_getName(element));
}

/* bodies.c */
void set_inertia(mjsBody *body, const struct link *link);
mjsBody *add_body(mjsBody *parent, struct pose pose);
mjsGeom *add_geom(struct builder *builder, mjsBody *body, const struct shape *shape);
void delete_keys(mjSpec *spec);

/* native.c, in this order; the last two come after compiling */
int add_native(struct builder *builder, size_t index, const struct drive *drives);
void take_native_options(struct builder *builder);
void map_native(struct builder *builder, size_t index);
void mark_objects(struct system *system);

/* surroundings.c. The first comes before compiling, the second after. */
void add_surroundings(struct builder *builder);
void map_surroundings(struct builder *builder);

/* baseline.c. The first comes before compiling, the second after. */
void add_baseline_elements(struct builder *builder);
void finish_baseline_model(struct builder *builder, mjModel *m);

#endif
