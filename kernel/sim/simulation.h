/* The scene in motion: engine, motors and sensors, with no notion of clients or of the clock. */
#ifndef YOKE_SIM_SIMULATION_H
#define YOKE_SIM_SIMULATION_H

#include "kernel/sim/signals.h"
#include "kernel/sim/situation.h"

/* An engine, with the world that it was created for. */
struct rig {
    struct arena arena;
    uint64_t shape;
    struct world world;
    struct exchange exchange;
    struct engine *engine;
};

struct instrument {
    const struct probe *probe;
    uint64_t noise_keys[MOST_QUANTITIES];
};

/* Of one object. */
struct devices {
    size_t first_drive;
    struct dynamics *dynamics;
    struct instrument *instruments; /* one for each sensor */
    struct watch *watch;            /* or NULL */
    const struct probe *probes;     /* one for each link, if it is watched or a joint can break */
    bool breakable;
    double *actuators;
};

/* Where everything goes in a frame, and room to work in; it lasts while the signals do. */
struct wiring {
    struct arena arena;
    struct signals signals;
    double *values; /* of every signal, now */
    struct model_state *states;
    struct devices *devices;
    size_t probe_count;
    struct probe *probes; /* and one to spare */
    struct load *loads;
};

/* Who is asked before the directory's contents change, and may refuse for want of room. */
struct host {
    int (*admit)(void *context, const struct situation *situation, const struct signals *signals,
                 struct report *report);
    void *context;
};

struct simulation {
    struct situation *now, *pristine;
    struct wiring *wiring;
    bool faulted;        /* until a new epoch; `values` still holds the last good state */
    struct report fault; /* says why */
    uint64_t changes;    /* counts the times that `now` was replaced */
    uint64_t admissions; /* and those of them that the host was asked about */
    struct host host;

    const struct engine_interface *interface;
    struct scene_flags flags;
    struct arena files; /* what the pristine scene loaded */
    struct rig *rig, *pristine_rig;
    bool prepared;
    uint64_t shapes; /* counts those there have been */
};

/* ---- adoption.c */

/* Leaves the simulation at frame 0, where it may be faulted already. It must not move afterwards.
 */
int simulation_create(struct simulation *simulation, const char *file,
                      const struct scene_flags *flags, struct report *report);
void simulation_destroy(struct simulation *simulation);

/* Reads a scene, with what it loads going into `files`. NULL with an error. */
struct situation *simulation_read_scene(struct simulation *simulation, const char *file,
                                        const struct scene_flags *flags, struct arena *files,
                                        struct report *report);

/* A copy of the live situation to change. Whoever moves an object must clear its engine_state. */
struct situation *simulation_present(const struct simulation *simulation);

/* True if one directory describes both. */
bool situations_look_alike(const struct situation *a, const struct situation *b);

/* A link that is to be somewhere, whatever its joints say. */
struct loose_link {
    size_t model, link;
    struct link_state state;
};

/* Goes on from `next`, and takes it over; or fails with nothing changed. The values are whole
 * afterwards even if it is faulted. `loose` may be NULL. */
int simulation_adopt(struct simulation *simulation, struct situation *next,
                     const struct loose_link *loose, struct report *report);

/* Goes on from a new pristine situation, and takes it and its files over. */
int simulation_adopt_scene(struct simulation *simulation, struct situation *pristine,
                           struct arena *files, struct report *report);

/* ---- simulation.c */

/* False if it faulted. Call simulation_prepare before the next one. */
bool simulation_step(struct simulation *simulation);

/* The work of the next step that can be done before its controls are known. */
void simulation_prepare(struct simulation *simulation);

/* Finds every value for the engine's present state, under the controls last applied. */
void simulation_evaluate(struct simulation *simulation);

/* What a step would do under the controls last applied and one more load, which may be NULL;
 * `probe` is then that load's link's. No value changes. False if the step would diverge. */
bool simulation_try(struct simulation *simulation, const struct load *load, struct probe *probe);

static inline double *simulation_values(const struct simulation *simulation, size_t signal)
{
    const struct wiring *wiring = simulation->wiring;
    return wiring->values + wiring->signals.signals[signal].first_value;
}

/* ---- wiring.c */

struct wiring *wiring_new(const struct scene *scene);
void wiring_free(struct wiring *wiring);

#endif
