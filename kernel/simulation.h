/* The scene in motion: engine, motors and sensors, with no notion of clients or of the clock. */
#ifndef YOKE_SIMULATION_H
#define YOKE_SIMULATION_H

#include "kernel/signals.h"

struct simulation {
    const struct scene *scene;
    struct signals signals;
    double *values; /* of every signal, now. Its controls are what the next step applies */
    uint64_t step, seed;
    bool faulted;        /* until a reset; then `values` must not be published */
    struct report fault; /* says why */

    /* The rest is private. */
    const struct engine_interface *interface;
    struct exchange exchange;
    struct engine *engine;       /* in use */
    struct engine *scene_engine; /* made for the scene as written */
    const struct world *world;   /* with this epoch's overrides */
    struct arena epoch;          /* which live here */
    struct model_state *states;
    struct devices *devices; /* of each object */
};

/* Leaves the simulation at frame 0, where it may be faulted already. It must not move afterwards.
 */
int simulation_create(struct simulation *simulation, const struct scene *scene, struct arena *arena,
                      struct report *report);
void simulation_destroy(struct simulation *simulation);

/* Goes back to frame 0, whose values are whole even if it is faulted; or fails and changes nothing.
 */
int simulation_reset(struct simulation *simulation, uint64_t seed, const yoke_override *overrides,
                     size_t count, struct report *report);

/* False if it faulted. Call simulation_prepare before the next one. */
bool simulation_step(struct simulation *simulation);

/* The work of the next step that can be done before its controls are known. */
void simulation_prepare(struct simulation *simulation);

static inline double *simulation_values(const struct simulation *simulation, size_t signal)
{
    return signal == NONE ? NULL
                          : simulation->values + simulation->signals.signals[signal].first_value;
}

#endif
