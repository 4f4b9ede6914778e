/* What the kernel asks of a physics engine. An engine is the shared library engine-NAME.so, which
 * exports one struct engine_interface named yoke_engine.
 *
 * Calls come in this order:   create, { reset, read, prepare, solve,
 *                                       { step, read, prepare } ... } ..., destroy
 * The kernel publishes between `read` and `prepare`, so whatever `prepare` does runs while the
 * controllers think. Only `create` and `reset` may allocate. */
#ifndef YOKE_ENGINE_H
#define YOKE_ENGINE_H

#include "kernel/model/kinematics.h"
#include "shm/util/options.h"

enum { ENGINE_INTERFACE_VERSION = 1 };

/* Beyond this, a position, velocity or acceleration has diverged. */
#define LARGEST_STATE 1e10

/* The motor of one axis. Over a step it applies effort - damping * velocity, cut to the limit, with
 * the velocity that the axis has at the end of the step. That keeps any servo stable. */
struct drive {
    double damping, limit; /* constant from `create` on */
    double effort;
    double applied; /* the engine's answer */
};

/* What the engine found out about one link in the last step or solve, all in world axes. */
struct probe {
    size_t model, link;
    struct link_state state;   /* in which the rest was found */
    struct screw acceleration; /* of the link's origin; 0 at rest */
    struct screw wrench;       /* of the link on its parent, about the link's origin */
    bool touching;
    double normal_force; /* summed over its contacts */
};

/* Whatever these point to outlives the engine. */
struct engine_setup {
    const struct world *world;
    struct drive *drives; /* one for each axis of each model in turn */
    struct probe *probes;
    size_t probe_count;
};

struct engine;

struct engine_interface {
    uint32_t version;
    const char *capabilities; /* words between spaces */
    const char *(*library_version)(void);

    /* Returns NULL with an error. Errors of later calls go to the same report. */
    struct engine *(*create)(const struct engine_setup *setup, struct report *report);
    void (*destroy)(struct engine *engine);

    /* Forgets all that happened, and starts from `world`: the one it was created with, but for
     * starting states, masses and frictions. May refuse, with nothing changed, any other than that
     * very world; the kernel then creates a second engine. */
    bool (*reset)(struct engine *engine, const struct world *world);

    /* Fills one state for each model. */
    void (*read)(struct engine *engine, const struct model_state *states);

    /* Does the part of the next step that does not depend on the drives. */
    void (*prepare)(struct engine *engine);

    /* Both fill the probes and `applied`, and only `step` moves the world. They return -1 with an
     * error that names the object if it has diverged; then only `reset` and `destroy` may follow.
     */
    int (*solve)(struct engine *engine);
    int (*step)(struct engine *engine);
};

/* Loads an engine for the rest of the process's life. Returns NULL with an error at `place`. */
const struct engine_interface *engine_load(const char *name, struct place place,
                                           struct arena *arena, struct report *report);

/* The names of the installed engines, in order. */
struct words engine_names(struct arena *arena);

#endif
