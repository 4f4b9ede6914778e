/* What the files of the MuJoCo engine share. */
#ifndef YOKE_ENGINE_MUJOCO_PLUGIN_H
#define YOKE_ENGINE_MUJOCO_PLUGIN_H

#include <mujoco/mujoco.h>

#include "kernel/engine/engine.h"

/* Where MuJoCo keeps the parts of one model. */
struct mapping {
    size_t *bodies; /* of each link */
    size_t *joints; /* of each axis */
};

/* An axis, from the side of its drive. */
struct driven {
    size_t freedom;
    double own_damping; /* the joint's, where it is applied by hand: see make_servo */
};

struct engine {
    struct arena arena;
    struct engine_setup setup;
    struct report *report;
    mjModel *model;
    mjModel *pristine; /* a copy from before the first reset that changed a parameter, or NULL */
    bool edited;       /* `model` differs from that copy */
    mjData *data;
    struct mapping *mappings;
    size_t drive_count;
    struct driven *driven;
    struct drive **servos;     /* of each degree of freedom, or NULL */
    mjtNum *velocities_before; /* the last step */
    mjtNum *accelerations;     /* over the last step */
    bool failed;               /* with the report written, until the next reset */
};

/* build.c. Sets `model` and `mappings`. */
int build_model(struct engine *engine);

/* reset.c */
bool can_edit_into(const struct engine *engine, const struct world *world);
void start_from(struct engine *engine, const struct world *world);

/* state.c */
void read_states(struct engine *engine, const struct model_state *states);
void fill_probes(struct engine *engine, bool stepped);

#endif
