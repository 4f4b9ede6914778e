/* libyoke: attach to a running Yoke simulation, read its state in place, and control it.
 *
 * Units are SI and radians. The world is east-north-up; quaternions are w x y z.
 *
 * A function that returns int gives a yoke_result, or a count, index or descriptor where it says
 * so. Negative is an error, whose text yoke_error() then holds. The library never prints, exits or
 * installs a signal handler. A client belongs to one thread at a time, and to the process that
 * attached: in a forked child only yoke_detach works.
 *
 * A pointer argument may be NULL only where that is said, or for an array of no elements. The
 * library keeps none of them. Times are seconds: time-outs on the wall clock, and all others
 * simulated.
 *
 * Structs that the library hands out by pointer are not arrays, so do not index them. Unless a
 * function says otherwise, they live until yoke_detach or yoke_refresh. A later library may have
 * more errors, values of an enumeration and words such as a joint's type: expect unknown ones.
 *
 * The kernel is the process that runs the physics, and the segment is the shared memory in which it
 * publishes a frame after each step. An epoch is the part of a run between two resets.
 *
 * This header brings in yoke_physics.h, yoke_optics.h, yoke_journal.h, yoke_copies.h and
 * yoke_timeline.h. */
#ifndef YOKE_H
#define YOKE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define YOKE_VERSION "0.1.0"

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

/* The message of this thread's last failed call. Lives until its next failure. */
const char *yoke_error(void);

/* The version of the library in use. */
const char *yoke_version(void);

/* ---- Attaching ------------------------------------------------------------------------------- */

typedef struct yoke_client yoke_client;

typedef enum yoke_role {
    YOKE_CONTROLLER, /* from its first claim, step or reset on, lockstep waits for it */
    YOKE_WRITER,     /* claims and commits, but is never waited for: its latest commit applies */
    YOKE_FOLLOWER,   /* gets every frame in order: lockstep waits rather than overwrite one */
    YOKE_OBSERVER    /* gets the newest frame, and is never waited for */
} yoke_role;

typedef struct yoke_options {
    size_t size;           /* of this struct; yoke_default_options sets it */
    const char *name;      /* shown by the tools; NULL: the program's name */
    yoke_role role;        /* default: YOKE_CONTROLLER */
    double period;         /* simulated seconds between frames, whole steps; 0: every step */
    double timeout;        /* limits yoke_step and each command; negative, the default: no limit */
    double attach_timeout; /* limits the wait for the simulation to appear, likewise; default 10 */
    bool interruptible;    /* a signal ends a sleep with YOKE_ERROR_INTERRUPTED; default false */
    bool spare_seat;       /* may take the one participant slot beyond the limit; default false */
    uint32_t ticket;       /* attach as the program that `yoke run` gave this; 0: $YOKE_TICKET */
    /* Optional. Called whenever a wait wakes from sleep, so at least every 0.1 s; true ends the
     * wait with YOKE_ERROR_INTERRUPTED. This also catches a signal that came while the caller was
     * awake, or to another thread, which `interruptible` cannot. It must not use the client. */
    bool (*cancelled)(void *context);
    void *cancel_context;
} yoke_options;

/* Inline, so that `size` is that of the header you compiled with. */
static inline yoke_options yoke_default_options(void)
{
    yoke_options options = {
        sizeof(yoke_options), NULL, YOKE_CONTROLLER, 0, -1, 10, false, false, 0, NULL, NULL};
    return options;
}

/* Joins the simulation `name`; with NULL, the one in $YOKE_NAME or else the only one running.
 * Waits for a kernel that is still starting. `options` may be NULL. On failure *client is NULL:
 * YOKE_ERROR_NOT_FOUND if none has appeared, _DEAD if it is dead, _BUSY if it is full or
 * stays suspended. */
int yoke_attach(const char *name, const yoke_options *options, yoke_client **client);

/* Opens a simulation read-only, without its kernel knowing. The kernel may be dead: with no name
 * and none running, this opens the only dead one. Such a client cannot wait or give commands. */
int yoke_open(const char *name, yoke_client **client);

/* The same for a copy of a segment, whose state reads as YOKE_DEAD. */
int yoke_open_file(const char *path, yoke_client **client);

/* Gives up all claims and frees the client, with every pointer it handed out. NULL is allowed. */
void yoke_detach(yoke_client *client);

/* Calls `visit` with the name of each simulation on this machine, live or dead, in order. The name
 * lives for that call. Returns YOKE_OK or an error. */
int yoke_list(void (*visit)(const char *name, void *context), void *context);

/* Tells the tools where this adapter listens, and `yoke run` that it is ready. An adapter that
 * listens nowhere announces "". This is a command, as described below. */
int yoke_announce(yoke_client *client, const char *address);

/* Adds to what the tools show as this participant's drops: messages or images that it left out. */
void yoke_count_drops(yoke_client *client, uint64_t count);

/* ---- Signals and frames ---------------------------------------------------------------------- */

/* A handle to a named array of doubles in every frame. Its members are private. It is good for as
 * long as a signal of that path and size is in the world, and for the scene's own signals again
 * whenever it is back; otherwise its values read as NaN. */
typedef struct yoke_signal {
    uint32_t index, offset, birth, reserved;
} yoke_signal;

/* The whole world at one instant: a small value that points into the segment. */
typedef struct yoke_frame {
    uint64_t step;             /* since the last reset */
    double time;               /* step times the step size */
    uint64_t number;           /* counts frames from 1, through resets; a step may have several */
    uint64_t epoch;            /* counts resets, restores and loads from 0 */
    uint64_t generation;       /* of the directory that describes it */
    uint64_t seed;             /* of the noise in it */
    const void *slot, *client; /* private */
    uint64_t reserved[2];      /* 0; room for a later version */
} yoke_frame;

/* Finds a signal such as "arm/joints/position", in the world as it is now. It searches by name, so
 * keep the handle. YOKE_ERROR_NOT_FOUND names the nearest path. */
int yoke_find(yoke_client *client, const char *path, yoke_signal *signal);

/* The number of elements; 0 for a signal that is not in the directory. */
size_t yoke_size(const yoke_client *client, yoke_signal signal);

/* The label of one element, or NULL past the last. It lives as long as the directory. */
const char *yoke_label(const yoke_client *client, yoke_signal signal, size_t element);

/* The element that has this label, or a negative error. */
int yoke_index(const yoke_client *client, yoke_signal signal, const char *label);

/* The signal's elements, in place. They stay readable until yoke_detach; see yoke_intact. */
const double *yoke_values(const yoke_frame *frame, yoke_signal signal);

/* True if the frame has not been overwritten. Ask after reading, and on false discard what was
 * read. A frame that yoke_step or yoke_wait gave a controller, or that yoke_latest gave a lockstep
 * controller that holds a claim, stays intact until that client next steps, commits or gives a
 * command. So does a lockstep follower's, until it next waits. */
bool yoke_intact(const yoke_frame *frame);

/* The newest frame, even once the kernel is gone. Returns YOKE_OK or YOKE_RESET. It blocks only
 * after someone else's reset, briefly, while the kernel gives a controller the new frame. */
int yoke_latest(yoke_client *client, yoke_frame *frame);

/* An earlier frame by its number, or YOKE_ERROR_NOT_FOUND once it is overwritten. */
int yoke_recall(yoke_client *client, uint64_t number, yoke_frame *frame);

/* ---- Controlling ----------------------------------------------------------------------------- */

/* Claims an object ("arm"), a control group ("arm/wrist") or a channel. *controls is a draft in the
 * segment that starts as the values now applied, takes effect when committed, goes back to the
 * initial values on a reset, and stays valid until yoke_detach. `count` may be NULL. This is a
 * command; YOKE_ERROR_BUSY names who holds the claim. Claiming it again gives the same draft. */
int yoke_claim(yoke_client *client, const char *name, double **controls, size_t *count);

/* For an adapter's controller that steps on behalf of programs which never attach. From now on
 * lockstep waits for it, as after a claim, and no longer for the command that `yoke run` launched.
 * While it has no claim, the status shows its name as what time waits for. This is a command. */
int yoke_claim_time(yoke_client *client);

/* Commits all drafts as one, then blocks for the first due frame that was computed with them.
 * Returns YOKE_OK, or YOKE_RESET with the new epoch's frame and the commit dropped. A draft that
 * is not finite is YOKE_ERROR_INVALID, and nothing is committed. After YOKE_ERROR_TIMEOUT or
 * _INTERRUPTED a controller's commit stays pending, and the next call only goes on waiting for it.
 * For followers and observers this is yoke_wait. On an error *frame is unchanged. */
int yoke_step(yoke_client *client, yoke_frame *frame);

/* The first half of yoke_step; never blocks. A controller must get its frame before it commits
 * again (else YOKE_ERROR_BUSY). A writer may get YOKE_RESET, and then nothing was committed. */
int yoke_commit(yoke_client *client);

/* Blocks for up to `timeout` seconds (0: not at all; negative: no limit) for a frame: a
 * controller's answer to its commit; a follower's next one, which releases the one before; for the
 * others, the newest due frame that they have not had yet. */
int yoke_wait(yoke_client *client, double timeout, yoke_frame *frame);

/* A descriptor for poll, readable when yoke_wait may have a frame or an error to give. Then call
 * yoke_wait with a time-out of 0; do not read or close it. The first call starts one thread, with
 * all signals blocked. Returns the descriptor or a negative error. */
int yoke_descriptor(yoke_client *client);

/* ---- Commands --------------------------------------------------------------------------------
 * Each blocks until the kernel has applied it, between two steps. One that times out or is
 * interrupted is withdrawn, unless the kernel had just taken it. */

/* One change to the world, such as {"box/mass", &kg, 1}. yoke_physics.h lists the paths. */
typedef struct yoke_override {
    const char *path;
    const double *values;
    size_t count;
} yoke_override;

/* Starts a new epoch from the scene as written, with another noise seed unless `seed` is NULL, and
 * with all the overrides or, on an error, no reset at all. yoke_latest then gives frame 0. Returns
 * YOKE_RESET if someone else's reset came first, and this one was dropped. */
int yoke_reset(yoke_client *client, const uint64_t *seed, const yoke_override *overrides,
               size_t count);

/* Stops time for everyone, until anyone resumes. Calling either twice is harmless. */
int yoke_pause(yoke_client *client);
int yoke_resume(yoke_client *client);

/* Takes this many steps, even when paused and without the controllers that are absent. Not for a
 * client that lockstep waits for. Returns YOKE_RESET if a reset, a restore or a seek has dropped
 * the rest of them; one by a controller that is stepping does not. */
int yoke_advance(yoke_client *client, uint64_t steps);

/* Ends the simulation. Every client's next wait returns YOKE_ERROR_STOPPED. */
int yoke_stop(yoke_client *client);

/* ---- The directory ---------------------------------------------------------------------------
 * Each yoke_X_at returns NULL past the last. Members named after a table are indices into it.
 *
 * The client has a copy of the directory, which falls behind when objects or masses change; a
 * frame's generation then differs from yoke_world's. Calls that take a name bring the copy up to
 * date by themselves, which may change indices but leaves earlier pointers good. */

/* Brings the copy up to date, and frees older ones: every pointer from the directory is invalid if
 * this returns 1. Returns 0 if nothing has changed since the last call. A lockstep follower with
 * no period that calls it on a frame of another generation gets just that frame's directory. */
int yoke_refresh(yoke_client *client);

typedef enum yoke_clock_mode { YOKE_LOCKSTEP, YOKE_REALTIME } yoke_clock_mode;

typedef struct yoke_world_info {
    const char *name, *engine;
    const char *file; /* that the kernel was started with */
    yoke_clock_mode mode;
    double step_size;
    size_t history; /* at least this many of the newest frames can be recalled */
    uint64_t generation;
    const char *capabilities; /* of the engine, separated by spaces */
    bool has_origin;
    double origin[3]; /* latitude and longitude in degrees, altitude */
    size_t file_count, argument_count;
    const char *const *files;     /* all that were read for the world, by absolute path */
    const char *const *arguments; /* for `yoke run`, that load the scene again; the file is last */
    double heading; /* at the origin, the degrees from east to the world's x, anticlockwise */
} yoke_world_info;

typedef struct yoke_object_info {
    const char *name;
    double mass;
    size_t first_link, link_count, first_joint, joint_count;
    size_t root_link;
    const char *base; /* "fixed", "free", "prescribed"; or "mounted", if `parent` can move it */
    size_t parent;    /* the link of another object that it is mounted on, or YOKE_NO_LINK */
    size_t id;        /* in segmentation images. Unlike its index, it stays while the object does */
    /* Of a robot from a URDF file, that file with its xacro expanded; else NULL. It lies in the
     * segment, has no NUL after it, and is erased once the object has left the world. */
    const char *urdf;
    size_t urdf_bytes;
    /* The YAML files that its model gives to a ros2_control plugin, with a newline after each. */
    const char *controller_files;
    uint32_t generation; /* of the directory in which it was added; 0 for the scene's own */
    bool ros_namespace;  /* its ROS names have a namespace, even if it is the only robot */
} yoke_object_info;

typedef struct yoke_link_info {
    const char *name;
    size_t object;
    yoke_signal pose, twist; /* in the world */
    size_t parent;           /* a link, or YOKE_NO_LINK for a root */
    double mass;
    double center[3];  /* of mass, in the link */
    double inertia[6]; /* xx yy zz xy xz yz, about that centre, in the link's axes */
} yoke_link_info;

typedef struct yoke_joint_info {
    const char *name;
    const char *type; /* as in URDF and SDF: "fixed", "revolute", "prismatic", "ball" and so on */
    size_t parent_link, child_link;
    size_t first_axis, axis_count; /* elements of its object's joint signals */
    double pose[7];                /* in the child link */
    double direction[3];           /* of its first axis, in that frame */
    bool broken;
    const char *leader; /* the label of the axis that its first axis mimics, or "" */
} yoke_joint_info;

/* A camera or a lidar looks along its x axis, with z up. */
typedef struct yoke_optics_info {
    double period;        /* between captures */
    size_t width, height; /* pixels; or columns and rings */
    double fov;           /* horizontal */
    double min_range, max_range;
    double noise;             /* standard deviation of a range or a depth */
    const double *elevations; /* of a lidar's rings, rising; NULL for a camera */
    bool gimbal;              /* its attitude in the world is set by controls */
    double bias, resolution;  /* of a range or a depth */
    size_t slots;   /* for captures: YOKE_CAPTURE_SLOTS, and more for a delay of over a period */
    double heading; /* of the middle of a lidar's sweep, anticlockwise from x */

    /* The rest is a camera's. In OpenCV's axes (x right, y down, z forward), a point at x/z and y/z
     * is distorted to (a, b), and then seen at the pixel (fx a + skew b + cx, fy b + cy). The
     * centre of the top left pixel is (0, 0). */
    bool segmentation; /* its captures have `segments` */
    bool on_demand;    /* nobody has asked for it: subscribe only if your user names it */
    bool tracks;       /* it is not fixed to its link, so only its signal says where it is */
    double fx, fy, cx, cy, skew;
    double distortion[5];        /* k1 k2 p1 p2 k3 of Brown and Conrady's model, as in OpenCV */
    double min_depth, max_depth; /* what it measures, within the range that it sees */
    double color_noise, color_bias, color_resolution; /* as fractions of white */
    bool depth_only;                                  /* its captures have no `rgb` */
    size_t copies; /* of the world, each of which a capture shows; 0 in a single run */

    bool instant; /* a lidar that casts all its rays at once, at the end of each period */
} yoke_optics_info;

typedef struct yoke_sensor_info {
    const char *name, *type;
    size_t object, link;
    double pose[7];                    /* in the link */
    size_t first_signal, signal_count; /* its quantities */
    const yoke_optics_info *optics;    /* NULL unless it is a camera or a lidar */
    /* Sample n is taken at the first step at or after n periods, and shows `delay` later. */
    double period; /* 0 for one at every step */
    double delay;  /* a whole number of steps, in seconds */
    /* What its model's file calls its ROS topics and frames, such as "scan=/scan frame=laser". */
    const char *ros_names;
} yoke_sensor_info;

typedef struct yoke_signal_info {
    const char *path;
    yoke_signal signal;
    size_t size;
    size_t offset; /* of the first element in a frame's values, in bytes */
} yoke_signal_info;

typedef enum yoke_control_mode {
    YOKE_NOT_A_CONTROL,
    YOKE_EFFORT,
    YOKE_VELOCITY,
    YOKE_POSITION,
    YOKE_EVENT,      /* 0 is inactive, anything else active */
    YOKE_CHANNEL,    /* passed on as it is */
    YOKE_PRESCRIBED, /* a position of a joint, a base or a gimbal, taken whatever the forces */
    YOKE_ROTOR,      /* a propeller's speed */
    YOKE_ACTUATOR    /* the input of an MJCF actuator */
} yoke_control_mode;

typedef struct yoke_element_info {
    const char *label, *unit; /* the unit is "" for a pure number */
    double lower, upper;      /* infinite where there is no limit */
    yoke_control_mode mode;
    double variance; /* of a sensor's noise and rounding; a fix's is in m^2, east, north and up */
    /* An MJCF actuator's input may set a YOKE_POSITION, YOKE_VELOCITY or YOKE_EFFORT, of `scale`
     * times the input, in `scaled_unit`. For any other input or element, these are 0, 0 and "". */
    yoke_control_mode sets;
    double scale;
    const char *scaled_unit;
} yoke_element_info;

/* What yoke_claim can claim. */
typedef struct yoke_group_info {
    const char *name;
    yoke_signal control;      /* OBJ/control, or the channel's */
    size_t count;             /* of values in its draft */
    const uint32_t *elements; /* for each of them, which element of `control` it sets */
    bool required;            /* it is in the scene's wait_for */
} yoke_group_info;

typedef enum yoke_shape_type {
    YOKE_BOX,
    YOKE_SPHERE,
    YOKE_CYLINDER, /* along z */
    YOKE_CAPSULE,  /* along z; the size includes the caps */
    YOKE_ELLIPSOID,
    YOKE_PLANE, /* z = 0, endless */
    YOKE_MESH
} yoke_shape_type;

#define YOKE_NO_LINK ((size_t)-1)

/* Its arrays lie in the segment. From yoke_shape_at until the client's next yoke_refresh that
 * returns 1, the kernel leaves them as they are, even if the shape has left the world. If it had
 * left before, in a directory that is out of date, it may be transparent and have no triangles. */
typedef struct yoke_shape_info {
    size_t link; /* YOKE_NO_LINK for the ground */
    yoke_shape_type type;
    bool visual;    /* else it is a collision shape */
    double pose[7]; /* in the link */
    double size[3]; /* full extent along each axis */
    float color[4];
    size_t vertex_count, triangle_count;
    const float *vertices;       /* x y z each, scaled */
    const uint32_t *triangles;   /* three vertex indices each, anticlockwise seen from outside */
    const float *texture_points; /* u v for each vertex, v upwards; or NULL */
    const void *texture;         /* a PNG or JPEG file that multiplies the colour; or NULL */
    size_t texture_bytes;
    double texture_size; /* metres a repeat, where there are no texture points; 0: once a face */
} yoke_shape_info;

/* A part of the segment, for those who inspect its layout. */
typedef struct yoke_region_info {
    const char *name, *writer;
    size_t offset, count, stride; /* `count` items, `stride` bytes apart */
} yoke_region_info;

/* None of these blocks or fails; yoke_world is never NULL. */
const yoke_world_info *yoke_world(const yoke_client *client);
const yoke_object_info *yoke_object_at(const yoke_client *client, size_t index);
const yoke_link_info *yoke_link_at(const yoke_client *client, size_t index);
const yoke_joint_info *yoke_joint_at(const yoke_client *client, size_t index);
const yoke_sensor_info *yoke_sensor_at(const yoke_client *client, size_t index);
const yoke_sensor_info *yoke_device_at(const yoke_client *client, size_t index); /* the others */
const yoke_signal_info *yoke_signal_at(const yoke_client *client, size_t index);
const yoke_element_info *yoke_element_at(const yoke_client *client, yoke_signal signal,
                                         size_t element);
const yoke_group_info *yoke_group_at(const yoke_client *client, size_t index);
const yoke_shape_info *yoke_shape_at(const yoke_client *client, size_t index);
const yoke_region_info *yoke_region_at(const yoke_client *client, size_t index);

/* ---- Status ---------------------------------------------------------------------------------- */

typedef enum yoke_state {
    YOKE_RUNNING,
    YOKE_WAITING,
    YOKE_PAUSED,
    YOKE_FAULTED,
    YOKE_DEAD,     /* killed, crashed or stopped */
    YOKE_SUSPENDED /* the kernel has had SIGSTOP, or stands in a debugger */
} yoke_state;

typedef struct yoke_participant_info {
    const char *name;
    const char *address; /* NULL until it announces one */
    int pid;             /* as it knows itself; only for display */
    int ticket;          /* n if `yoke run` launched it with YOKE_TICKET=n, else 0 */
    yoke_role role;
    double period;
    bool awaited;     /* lockstep is waiting for it */
    uint64_t misses;  /* periods of realtime in which it did not commit */
    uint64_t refused; /* commits that the kernel did not apply because they were not finite */
    size_t claim_count;
    const char *const *claims;
    uint64_t drops; /* frames that a follower lost in realtime, and what it has counted itself */
    /* Seconds from getting a frame to asking for the next, and from then to getting it, over some
     * hundred recent cycles. NaN until there has been one. */
    double compute_median, compute_p99, wait_median, wait_p99;
} yoke_participant_info;

typedef struct yoke_status_info {
    yoke_state state;
    const char *fault;       /* what diverged, or "" */
    int pid;                 /* of the kernel; only for display */
    uint64_t seed;           /* of this epoch */
    double real_time_factor; /* the one asked for; 0 is unthrottled */
    uint64_t steps;          /* taken since the kernel started */
    uint64_t overruns;       /* realtime steps that began more than a step late */
    /* Seconds by which realtime steps began after their deadlines, since the kernel started. The
     * first two are accurate to 6%. NaN until there has been such a step. */
    double lateness_median, lateness_p99, lateness_max;
    size_t waiting_count;
    const char *const *waiting_for; /* claims, participants and launched programs */
    size_t participant_count;
    const yoke_participant_info *const *participants;
    uint64_t pending_steps; /* that yoke_advance has asked for, and that are yet to be taken */
} yoke_status_info;

/* The current status. Never NULL, even once the kernel is gone. The result lives until the client's
 * next yoke_status. */
const yoke_status_info *yoke_status(yoke_client *client);

/* "running", "controller", "lockstep", "effort" and so on, or "unknown". These live for ever. */
const char *yoke_state_name(yoke_state state);
const char *yoke_role_name(yoke_role role);
const char *yoke_clock_mode_name(yoke_clock_mode mode);
const char *yoke_control_mode_name(yoke_control_mode mode);

#ifdef __cplusplus
}
#endif

#include "yoke_copies.h"
#include "yoke_journal.h"
#include "yoke_optics.h"
#include "yoke_physics.h"
#include "yoke_timeline.h"

#endif
