/* The accelerations and forces of a watched object, from probes on all its links. */
#ifndef YOKE_SIM_WATCH_H
#define YOKE_SIM_WATCH_H

#include "kernel/engine/engine.h"
#include "kernel/model/mounting.h"

struct watch *watch_new(const struct model *model, struct arena *arena);

/* Makes it count the links of a model, which has a probe on each: the watched model itself, with
 * NONE for `carrier`, and each that is mounted on the watched one's link `carrier`. */
void watch_include(struct watch *watch, const struct world *world, size_t model, size_t carrier,
                   const struct probe *probes, struct arena *arena);

/* Call before each step or solve. */
void watch_remember(struct watch *watch, const struct model *model,
                    const struct model_state *state);

struct watched {
    size_t index;
    const struct model *model;
    const struct model_state *state;
    const struct probe *probes; /* one for each link */
    const struct drive *drives; /* its own */
    const struct exchange *exchange;
    const struct world *world;
    size_t shown_dofs;
};

/* Writes the signals that shm/yoke_physics.h lists, in that order, leaving out what is hidden. */
void watch_read(struct watch *watch, const struct watched *watched, double *values);

#endif
