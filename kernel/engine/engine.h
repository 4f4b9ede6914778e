/* What the kernel asks of a physics engine. An engine is the shared library engine-NAME.so, which
 * exports one struct engine_interface named yoke_engine. This folder may use the neutral model and
 * shm/base, and reads no model files.
 *
 * Calls come in this order:   create, { reset, read, prepare, solve,
 *                                       { step, read, prepare } ... } ..., destroy
 * The kernel publishes between `read` and `prepare`, so whatever `prepare` does runs while the
 * controllers think. A steady step must not allocate. `solve` and `contacts` may come at any time
 * after `prepare`, and never change a bit of what later steps give.
 *
 * To go back to a saved state, the kernel calls `restore` for every model, at any time after
 * `prepare` or `step` and with no `reset`, and goes on with `read` and `prepare`.
 *
 * To change a running world, the kernel calls `save` for each model, then `reset` (or `create` and
 * `reset`) with the changed world in its present state, `restore` for each model whose state is to
 * stay, and goes on with `read`.
 *
 * Engines share only what is constant. Several may run on different threads at once, and one
 * may move to another thread between any two calls. Each gives the bits that it would alone. */
#ifndef YOKE_ENGINE_H
#define YOKE_ENGINE_H

#include "kernel/model/kinematics.h"
#include "shm/base/options.h"

enum { ENGINE_INTERFACE_VERSION = 4 };

/* Beyond this, a position, velocity or acceleration has diverged. */
#define LARGEST_STATE 1e10

/* The motor of one axis. Over a step it applies effort - damping * velocity, cut to the limit, with
 * the velocity that the axis has at the end of the step. That keeps any servo stable.
 *
 * It never drives the axis past `max_velocity`, either way. At that speed it applies only what
 * holds the speed: with no damping, anything from its effort down to 0, so that a load may still
 * take the axis further; as a servo, anything within its limit, so that it also brakes. */
struct drive {
    double damping, limit; /* constant from `create` on */
    double effort;
    double applied;      /* the engine's answer */
    double max_velocity; /* 0: none. It may change with the effort */
};

/* What the engine found out about one link in the last step or solve, all in world axes. */
struct probe {
    size_t model, link;
    struct link_state state;   /* in which the rest was found */
    struct screw acceleration; /* of the link's origin; 0 at rest */
    struct screw wrench;   /* of the link on its parent, about its origin; welds count as loads */
    struct screw contacts; /* their sum on the link, about its origin */
    bool touching;
    double normal_force; /* summed over its contacts */
    /* The kernel's: the indices of the collision shapes that those two are about. NULL: all. */
    const struct numbers *shapes;
};

static inline bool probe_feels(const struct probe *probe, size_t shape)
{
    bool feels = !probe->shapes;
    for (size_t i = 0; !feels && i < probe->shapes->count; i++)
        feels = probe->shapes->values[i] == (double)shape;
    return feels;
}

/* An outside force on a link for the next step: in world axes, about the link's origin. */
struct load {
    size_t model, link;
    struct screw wrench;
};

/* What else moves one model in the next step. */
struct guide {
    struct screw twist; /* that a prescribed base has at its end; the pose follows from that */
    bool jumps;         /* instead, that base is put at `pose`, and all its motion stops dead */
    struct pose pose;

    /* Of a native model. */
    const double *actuators;        /* their inputs. One that has NAN is off, for good */
    const struct pose *mocap_poses; /* in the world */
    const double
        *readings; /* the answer of `read` and `solve`: its inner state, then what it senses */
};

/* The kernel may change all of this, pointers and counts too, between any two calls. */
struct exchange {
    struct drive *drives; /* one for each axis of each model in turn */
    struct guide *guides; /* one for each model */
    size_t load_count, probe_count;
    struct load *loads; /* several may be on one link */
    struct probe *probes;
};

/* The first two outlive the engine. */
struct engine_setup {
    const struct world *world;
    const struct exchange *exchange;

    /* NULL, or an engine whose world has the same links, joints and shapes, and which is idle
     * during `create`. The new one may share what is constant with it, but must be able to outlive
     * it. */
    const struct engine *like;
};

struct contact {
    size_t models[2], links[2]; /* NONE for the ground */
    struct vec3 position;
    struct vec3 normal; /* from the first towards the second */
    double depth;
    struct vec3 force; /* on the second, in the last solve */
};

struct engine;
struct loader;

struct engine_interface {
    uint32_t version;

    /* Words between spaces; docs/physics.md lists them. `create` refuses a world that needs one
     * that is missing, naming the engine and the capability. */
    const char *capabilities;
    const char *(*library_version)(void);

    /* Returns NULL with an error. Errors of later calls go to the same report. */
    struct engine *(*create)(const struct engine_setup *setup, struct report *report);
    void (*destroy)(struct engine *engine);

    /* Forgets all that happened, and starts from `world`: the one it was created with, but for
     * gravity, starting states, links' masses, centres, inertias and frictions, and native models'
     * gains. May refuse, with nothing changed, any other than that very world; the kernel then
     * creates a second engine. */
    bool (*reset)(struct engine *engine, const struct world *world);

    /* Fills one state for each model. */
    void (*read)(struct engine *engine, const struct model_state *states);

    /* Does the part of the next step that does not depend on the drives. */
    void (*prepare)(struct engine *engine);

    /* Both fill the probes and `applied`, and only `step` moves the world. They return -1 with an
     * error that names the object if it has diverged; then only `reset`, `restore` of every model
     * and `destroy` may follow. */
    int (*solve)(struct engine *engine);
    int (*step)(struct engine *engine);

    /* Those of the present poses, after a solve. Returns their number, even if they do not fit. */
    size_t (*contacts)(struct engine *engine, struct contact *contacts, size_t room);

    /* All of one model's state. Once every model is restored, the run has exactly the bits that
     * followed the `save`, in this engine or another of its kind with the same world. A single
     * model may also go into a changed world, after a reset, if it has the same links and joints
     * there.
     *
     * `save` returns how many numbers the state takes, which may change from step to step, and
     * writes them unless `state` is NULL. The numbers for `restore` may come from a file: it
     * returns false, with nothing changed, if they cannot be a state of that model. Neither
     * allocates, once the engine has held a state of that size and unless it has failed. */
    size_t (*save)(struct engine *engine, size_t model, double *state);
    bool (*restore)(struct engine *engine, size_t model, const double *state, size_t count);

    /* The rest may be NULL. */

    /* Moves a link, with those fixed to it, and no other, whatever its joints say. It comes where
     * `restore` may. */
    void (*place_link)(struct engine *engine, size_t model, size_t link, struct link_state state);

    /* True if `create` is sure to take this world, given that it takes it without its last model,
     * which is one rigid body. The kernel then creates no engine until it needs one, so that many
     * bodies can be added one by one. */
    bool (*takes_body)(const struct world *world);

    /* Stands for `read` and `prepare` between `restore` and `step`, where the kernel has the states
     * already. Copies of a world take turns on one engine in this way. */
    void (*resume)(struct engine *engine);

    /* Reads a file in the engine's own format. */
    int (*read_native)(struct loader *loader, const char *path, struct place wanted_at,
                       struct model *model);
};

/* Loads an engine for the rest of the process's life. Returns NULL with an error at `place`. */
const struct engine_interface *engine_load(const char *name, struct place place,
                                           struct arena *arena, struct report *report);

/* The names of the installed engines, in order. */
struct words engine_names(struct arena *arena);

#endif
