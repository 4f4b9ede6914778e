/* The simulation: a scene in motion, with no notion of clients or of the wall clock.
 *
 * A batch is any number of instances of one constant world; a single run is a batch of one. The
 * world changes only by being replaced with a draft. This folder may use the scene and all below
 * it. A step calls nothing above: it returns an event. */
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
    size_t count;
    struct instance *instances;
    struct draft *live;     /* that they started from */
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

/* Leaves every instance at step 0, where it may be faulted already. The batch must not move. */
int batch_create(struct batch *batch, const char *file, const struct scene_flags *flags,
                 size_t count, struct report *report);
void batch_destroy(struct batch *batch);

/* Reads a scene, with what it loads going into `files`. NULL with an error. */
struct draft *batch_read_scene(struct batch *batch, const char *file,
                               const struct scene_flags *flags, struct arena *files,
                               struct report *report);

/* Starts every instance from `next`, and takes that over; or fails with nothing changed. `loose`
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

/* Starts every instance from the pristine draft. */
int batch_reset(struct batch *batch, struct report *report);

/* True if one directory describes both. */
bool drafts_look_alike(const struct draft *a, const struct draft *b);

#endif
