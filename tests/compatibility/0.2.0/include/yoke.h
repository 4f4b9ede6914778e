/* libyoke: attach to a running Yoke simulation, read its state in place, and control it.
 *
 * The kernel is the process that runs the physics. After each step it publishes a frame, which is
 * the state of the whole world, in a segment of shared memory. A client is one connection to that
 * segment. An epoch is the part of a run between two resets.
 *
 * Units are SI and radians. The world's axes are east, north and up, and quaternions are w x y z.
 * Times are in seconds: time-outs count the wall clock, and all other times are simulated.
 *
 * A function that returns int gives a yoke_result, unless it says that it returns a count, an index
 * or a descriptor. A negative result is always an error, and yoke_error then says what went wrong.
 * The library never prints, exits or installs a signal handler. Only one thread may use a client at
 * a time, and only in the process that attached. In a forked child, only yoke_detach works.
 *
 * A pointer argument may be NULL only where its function says so, or for an array of no elements.
 * The library keeps no pointer that you pass, except for callbacks and their contexts.
 *
 * A struct that the library hands out by pointer is not part of an array, so do not index it. It
 * stays valid until yoke_detach or yoke_refresh, unless its function says otherwise. A later
 * library may add errors, values of an enumeration and words such as a joint's type, so be ready
 * for ones that you do not know.
 *
 * Include only this header. It brings in all the others. */
#ifndef YOKE_H
#define YOKE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this header. yoke_version gives that of the library. */
#define YOKE_VERSION "0.2.0"

/* What a call returns. The two results that are not negative are no errors. */
typedef enum yoke_result {
    YOKE_OK = 0,
    YOKE_RESET = 1,              /* someone else reset the world; returned once per reset */
    YOKE_ERROR_INVALID = -1,     /* a bad argument or value; nothing was applied */
    YOKE_ERROR_NOT_FOUND = -2,   /* no such simulation, signal, label, claim or frame */
    YOKE_ERROR_BUSY = -3,        /* another client holds it, or there is no room */
    YOKE_ERROR_TIMEOUT = -4,     /* the time-out passed first */
    YOKE_ERROR_INTERRUPTED = -5, /* by a signal or a callback, as the options ask */
    YOKE_ERROR_FAULTED = -6,     /* the physics diverged; no step is taken until a reset */
    YOKE_ERROR_STOPPED = -7,     /* the simulation ended in good order */
    YOKE_ERROR_DEAD = -8,        /* the kernel was killed or crashed */
    YOKE_ERROR_FORMAT = -9,      /* not a segment that this library can read */
    YOKE_ERROR_SYSTEM = -10,     /* the operating system refused */
    YOKE_ERROR_UNSUPPORTED = -11 /* the engine lacks a capability */
} yoke_result;

/* Returns the message of this thread's last failed call. The text is valid until the thread's next
 * failure. */
const char *yoke_error(void);

/* Returns the version of the library that the program is running with. */
const char *yoke_version(void);

/* ---- Attaching ------------------------------------------------------------------------------- */

/* One connection to a simulation, from yoke_attach or yoke_open. Its members are private. */
typedef struct yoke_client yoke_client;

/* A client's role says whether it can write controls, and whether lockstep waits for it. */
typedef enum yoke_role {
    YOKE_CONTROLLER, /* lockstep waits for its commits, from its first claim, step or reset on */
    YOKE_WRITER,     /* claims and commits, but is never waited for: its latest commit applies */
    YOKE_FOLLOWER,   /* gets every frame in order; lockstep waits rather than overwrite one */
    YOKE_OBSERVER    /* gets the newest frame, and is never waited for */
} yoke_role;

/* How a client attaches. Start from yoke_default_options, and change what you need. */
typedef struct yoke_options {
    size_t size;           /* of this struct; yoke_default_options sets it */
    const char *name;      /* what the tools call this client; NULL: the program's name */
    yoke_role role;        /* default: YOKE_CONTROLLER */
    double period;         /* simulated seconds between frames, in whole steps; 0: every step */
    double timeout;        /* for yoke_step and each command; negative, the default: no limit */
    double attach_timeout; /* for the simulation to appear; default 10; negative: no limit */
    bool interruptible; /* a Unix signal ends a wait with YOKE_ERROR_INTERRUPTED; default false */
    bool spare_seat;    /* may attach as one more than the scene's limit allows; default false */
    uint32_t ticket;    /* which of the programs of `yoke run` this is; 0: $YOKE_TICKET */
    /* Optional. A blocked call calls this each time it wakes, and at least every 0.1 s. Return true
     * to end the wait with YOKE_ERROR_INTERRUPTED. Unlike `interruptible`, this can also notice a
     * Unix signal that came between two sleeps or to another thread. It must not use the client. */
    bool (*cancelled)(void *context);
    void *cancel_context; /* passed to `cancelled` */
} yoke_options;

/* Returns the options of a controller that gets every frame. It is inline, so that `size` is that
 * of the header that you compiled with. */
static inline yoke_options yoke_default_options(void)
{
    yoke_options options = {
        sizeof(yoke_options), NULL, YOKE_CONTROLLER, 0, -1, 10, false, false, 0, NULL, NULL};
    return options;
}

/* Joins the simulation `name`. With NULL, it joins the one in $YOKE_NAME, or else the only one that
 * is running. It waits for a kernel that is still starting. `options` may be NULL for the defaults.
 *
 * On failure, `*client` is NULL. The result is YOKE_ERROR_NOT_FOUND if no such simulation has
 * appeared, YOKE_ERROR_DEAD if its kernel has died, and YOKE_ERROR_BUSY if it has no room for
 * another client or its kernel stays suspended. */
int yoke_attach(const char *name, const yoke_options *options, yoke_client **client);

/* Opens a simulation read-only, without its kernel knowing. Such a client can read frames, but
 * cannot wait for them or give commands. The kernel may be dead: if `name` is NULL and no
 * simulation is running, this opens the only dead one. */
int yoke_open(const char *name, yoke_client **client);

/* Opens a copy of a segment, such as one made with `cp /dev/shm/yoke.NAME FILE`, in the same way as
 * yoke_open. Its state reads as YOKE_DEAD. */
int yoke_open_file(const char *path, yoke_client **client);

/* Gives up all claims and frees the client. Every pointer that it handed out becomes invalid. NULL
 * is allowed. */
void yoke_detach(yoke_client *client);

/* Calls `visit` with the name of each simulation on this machine, live or dead, in the order of
 * their names. The name is valid only during that call. */
int yoke_list(void (*visit)(const char *name, void *context), void *context);

/* Tells `yoke run` that this adapter is ready, and tells the tools at which address it listens. An
 * adapter that listens nowhere announces "". This is a command. */
int yoke_announce(yoke_client *client, const char *address);

/* Reports that this client has left out `count` more messages or images. `yoke top` and `yoke dump`
 * show the total as its drops. */
void yoke_count_drops(yoke_client *client, uint64_t count);

/* ---- Signals and frames ---------------------------------------------------------------------- */

/* A handle to a signal, which is a named array of doubles in every frame. Get one from yoke_find;
 * its members are private.
 *
 * The handle is valid for as long as the world has a signal of that path and size. Once the signal
 * is removed, its values read as NaN. A handle to a signal of the scene itself works again when
 * that signal comes back, as after a reset. */
typedef struct yoke_signal {
    uint32_t index, offset, birth, reserved;
} yoke_signal;

/* The whole world at one instant. The struct is small and can be copied, since the values stay in
 * shared memory. Read them with yoke_values. */
typedef struct yoke_frame {
    uint64_t step;             /* steps since the last reset */
    double time;               /* `step` times the step size */
    uint64_t number;           /* counts frames from 1, across resets; a step may have several */
    uint64_t epoch;            /* counts resets, restores and loads from 0 */
    uint64_t generation;       /* of the directory that describes this frame */
    uint64_t seed;             /* of the sensors' noise */
    const void *slot, *client; /* private */
    uint64_t reserved[2];      /* 0; room for a later version */
} yoke_frame;

/* Finds a signal by its path, such as "arm/joints/position", in the world as it is now. This is a
 * search by name, so do it once and keep the handle. If there is no such signal, the result is
 * YOKE_ERROR_NOT_FOUND and the message suggests the nearest path. */
int yoke_find(yoke_client *client, const char *path, yoke_signal *signal);

/* Returns the number of the signal's elements, or 0 if the signal is not in the directory. */
size_t yoke_size(const yoke_client *client, yoke_signal signal);

/* Returns the label of one element, such as a joint's name, or NULL past the last element. The text
 * is valid for as long as the client's copy of the directory. */
const char *yoke_label(const yoke_client *client, yoke_signal signal, size_t element);

/* Returns the index of the element that has this label, or a negative error. */
int yoke_index(const yoke_client *client, yoke_signal signal, const char *label);

/* Returns a pointer to the signal's elements in this frame, without copying them. The memory can be
 * read until yoke_detach, but the kernel uses it again for a later frame. yoke_intact says whether
 * that has happened. */
const double *yoke_values(const yoke_frame *frame, yoke_signal signal);

/* Returns true if the frame has not been overwritten. Call it after reading, and discard what you
 * read if it returns false.
 *
 * Some clients need not ask. A frame that yoke_step or yoke_wait gave a controller stays intact
 * until that client next steps, commits or gives a command. So does one that yoke_latest gave a
 * lockstep controller that holds a claim. A lockstep follower's frame stays intact until it next
 * waits. */
bool yoke_intact(const yoke_frame *frame);

/* Gets the newest frame, even after the kernel has gone. Returns YOKE_OK, or YOKE_RESET if someone
 * else has reset the world. It does not block, except briefly after such a reset, while the kernel
 * gives a controller the new frame. */
int yoke_latest(yoke_client *client, yoke_frame *frame);

/* Gets an earlier frame by its `number`. Returns YOKE_ERROR_NOT_FOUND once that frame has been
 * overwritten. */
int yoke_recall(yoke_client *client, uint64_t number, yoke_frame *frame);

/* ---- Controlling ----------------------------------------------------------------------------- */

/* Takes the sole right to write the controls of an object ("arm"), a control group ("arm/wrist") or
 * a channel. This is a command. If another client holds the claim, the result is YOKE_ERROR_BUSY
 * and the message names that client.
 *
 * `*controls` is set to the claim's own array of `*count` controls in shared memory, which you
 * write and which take effect when you commit them. `count` may be NULL. The array starts with the
 * values that are applied now, goes back to the initial values at a reset, and is valid until
 * yoke_detach. Claiming the same name again gives the same array. */
int yoke_claim(yoke_client *client, const char *name, double **controls, size_t *count);

/* Makes lockstep wait for this controller although it has claimed no controls. It is for an adapter
 * that steps on behalf of programs which never attach, such as ROS nodes. Lockstep then no longer
 * waits for the command that `yoke run` launched. While the client has no claim, the status shows
 * its name as what time waits for. This is a command. */
int yoke_claim_time(yoke_client *client);

/* Commits all claimed controls at once, and waits for the first frame of its period that was
 * computed with them. For a follower or an observer, it is the same as yoke_wait.
 *
 * Returns YOKE_OK, or YOKE_RESET if someone else has reset the world. In that case the commit is
 * dropped, and `*frame` is a frame of the new epoch. On an error, `*frame` is unchanged. If any
 * control is NaN or an infinity, the result is YOKE_ERROR_INVALID and nothing is committed. After
 * YOKE_ERROR_TIMEOUT or YOKE_ERROR_INTERRUPTED, a controller's commit is still pending, and the
 * next call only goes on waiting for its frame. */
int yoke_step(yoke_client *client, yoke_frame *frame);

/* Commits all claimed controls at once, without blocking. It is the first half of yoke_step,
 * and yoke_wait is the second.
 *
 * A controller must get its frame before it commits again, or else the result is YOKE_ERROR_BUSY. A
 * writer may get YOKE_RESET, which means that nothing was committed. */
int yoke_commit(yoke_client *client);

/* Waits for a frame, for up to `timeout` seconds. With 0 it does not wait at all, and with a
 * negative time-out it waits without limit.
 *
 * A controller gets the frame that answers its commit. A follower gets its next frame, which lets
 * the kernel overwrite the one before. Writers and observers get the newest frame of their period
 * that they have not had yet. */
int yoke_wait(yoke_client *client, double timeout, yoke_frame *frame);

/* Returns a file descriptor for an event loop, or a negative error. It becomes readable when
 * yoke_wait may have a frame or an error to give; call yoke_wait with a time-out of 0 then. Do not
 * read or close it. The first call starts one thread, in which all Unix signals are blocked. */
int yoke_descriptor(yoke_client *client);

/* ---- Commands ----------------------------------------------------------------------------------
 * A command is a call that the kernel carries out between two steps. It blocks until that has
 * happened. A command that times out or is interrupted is withdrawn, unless the kernel had just
 * taken it. */

/* A new value for one property of the world, such as `{"box/mass", &kilograms, 1}`. The paths are
 * listed with yoke_set. */
typedef struct yoke_override {
    const char *path;
    const double *values;
    size_t count;
} yoke_override;

/* Starts a new epoch from the scene as it is written, with `count` properties overridden. `seed`
 * points at a new seed for the sensors' noise, or is NULL. If any override is refused, there is no
 * reset at all. Afterwards yoke_latest gives frame 0.
 *
 * Returns YOKE_RESET if someone else's reset came first, in which case this one was dropped. */
int yoke_reset(yoke_client *client, const uint64_t *seed, const yoke_override *overrides,
               size_t count);

/* Stops time for all clients, until any of them calls yoke_resume. Pausing twice is harmless. */
int yoke_pause(yoke_client *client);

/* Lets time go on after yoke_pause. It is harmless if the simulation is not paused. */
int yoke_resume(yoke_client *client);

/* Takes this many steps, even when the simulation is paused, and without waiting for controllers
 * that are absent. A client that lockstep waits for cannot use it.
 *
 * Returns YOKE_RESET if a reset, a restore or a seek has dropped the remaining steps. One that
 * comes from a controller that is stepping does not drop them. */
int yoke_advance(yoke_client *client, uint64_t steps);

/* Ends the simulation. Every client's next wait returns YOKE_ERROR_STOPPED. */
int yoke_stop(yoke_client *client);

#ifdef __cplusplus
}
#endif

#include "yoke_copies.h"
#include "yoke_directory.h"
#include "yoke_journal.h"
#include "yoke_optics.h"
#include "yoke_physics.h"
#include "yoke_timeline.h"

#endif
