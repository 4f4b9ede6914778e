/* The simulation: a scene in motion, with no notion of clients or of the wall clock.
 *
 * A batch is any number of copies of one world, each with its own state; a single run is a batch of
 * one. The world changes only by being replaced with a draft. This folder may use the scene and all
 * below it. A step calls nothing above: it returns an event. */
#ifndef YOKE_SIM_BATCH_H
#define YOKE_SIM_BATCH_H

#include "kernel/sim/instance.h"

/* Asked before the directory's contents change. It may refuse for want of room. */
struct room_check {
    int (*admit)(void *context, const struct draft *draft, const struct signals *signals,
                 struct report *report);
    void *context;
};

struct batch {
    size_t count, thread_count;
    struct instance *instance; /* the only copy; of several, see batch_open */
    struct copy_set *set;
    struct draft *live;     /* that all copies last started from together */
    struct draft *pristine; /* that a reset goes back to */
    struct signals signals;
    uint64_t changes;    /* counts the times that the state was set, other than by a step */
    uint64_t admissions; /* and those of them that `room_check` was asked about */
    struct room_check room_check;

    const struct engine_interface *interface;
    struct scene_flags flags;
    struct arena arena, signal_arena;
    struct arena files;    /* what the pristine scene loaded */
    uint64_t topologies;   /* counts those that there have been */
    bool live_is_pristine; /* then a reset only loads this: */
    struct saved_state start;
};

/* Leaves every copy at step 0, where it may be faulted already. Copy k has the scene's seed plus k,
 * as it does whenever all start together. A count of 0 is the scene's. The batch must not move. */
int batch_create(struct batch *batch, const char *file, const struct scene_flags *flags,
                 size_t count, struct report *report);
void batch_destroy(struct batch *batch);

/* Reads a scene, with what it loads going into `files`. NULL with an error. */
struct draft *batch_read_scene(struct batch *batch, const char *file,
                               const struct scene_flags *flags, struct arena *files,
                               struct report *report);

/* Starts every copy from `next`, and takes that over; or fails with nothing changed. `loose`
 * may be NULL. */
int batch_replace_world(struct batch *batch, struct draft *next, const struct loose_link *loose,
                        struct report *report);

/* Likewise for a draft of `instance` that has one object more, at its end, or one fewer. If that is
 * a plain rigid body, the other objects' values stay as they are and the engines are not yet
 * rebuilt. Call batch_catch_up before anything but a reset, a load or another such change. */
int batch_add_or_remove(struct batch *batch, const struct instance *instance, struct draft *next,
                        struct report *report);

/* Rebuilds the engines if that was put off. It changes no value, but may leave the instances
 * faulted. */
void batch_catch_up(struct batch *batch);

/* As batch_replace_world, with a new pristine draft and its files. */
int batch_replace_scene(struct batch *batch, struct draft *pristine, struct arena *files,
                        struct report *report);

/* A copy of the pristine draft, at the live one's real-time factor. */
struct draft *batch_fresh_draft(const struct batch *batch);

/* Starts every copy from the pristine draft. */
int batch_reset(struct batch *batch, struct report *report);

/* Call it after changing the pristine draft. */
void batch_forget_start(struct batch *batch);

/* True if one directory describes both. */
bool drafts_look_alike(const struct draft *a, const struct draft *b);

/* ---- Single copies. Each has the bits of a batch of one with its seed, its draft and its
 * controls. All of these are for one thread to call, but a hook may ask for its own copy's state
 * and fault. */

/* Both run on the thread that steps the copy, and either may be NULL. */
struct copy_hooks {
    /* May set the owners' controls. It is left out for a faulted copy. */
    void (*before)(void *context, size_t copy, const struct owner *owners);
    void (*after)(void *context, size_t copy, const struct state *state);
    void *context;
};

/* Takes every copy that many steps on, or as far as its fault. No joint breaks. Returns how many
 * are faulted. `hooks` may be NULL. */
size_t batch_run(struct batch *batch, uint64_t steps, const struct copy_hooks *hooks);

const struct state *batch_state(const struct batch *batch, size_t index);
const char *batch_fault(const struct batch *batch, size_t index); /* NULL if it has none */

/* An instance that holds the copy, until another is opened or any is run or started. What is done
 * to it until then is done to the copy. */
struct instance *batch_open(struct batch *batch, size_t index);

/* Starts one copy from the pristine draft, with this seed. That mostly only copies a state. */
void batch_reset_copy(struct batch *batch, size_t index, uint64_t seed);

/* As batch_replace_world, for one copy. The directory goes on showing the live draft. */
int batch_start_copy(struct batch *batch, size_t index, struct draft *next,
                     const struct loose_link *loose, struct report *report);

/* Every copy becomes this one: its state, its seed and its parameters. */
void batch_spread(struct batch *batch, size_t from);

#endif
