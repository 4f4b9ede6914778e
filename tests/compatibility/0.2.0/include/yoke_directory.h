/* The directory and the status: what is in the world, and what the simulation is doing.
 *
 * The directory has lists of the objects, links, joints, sensors, signals, possible claims and
 * shapes. Each list is read through a function that takes an index from 0 and returns NULL past the
 * last item. None of these blocks or fails. A member that is named after a list, such as `link` or
 * `first_joint`, is an index into that list.
 *
 * The client has its own copy of the directory. The copy goes out of date when objects or masses
 * change, which you can tell by a frame whose `generation` differs from that of yoke_world. Calls
 * that take a name update the copy by themselves. That may change indices, but earlier pointers
 * stay valid. */
#ifndef YOKE_DIRECTORY_H
#define YOKE_DIRECTORY_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Updates the client's copy of the directory, and frees the older copies. Returns 0 if nothing has
 * changed since the last call. Returns 1 otherwise, and then every pointer that you got from the
 * directory is invalid.
 *
 * If a lockstep follower with no period calls this at a frame of another generation, it gets the
 * directory of exactly that frame. */
int yoke_refresh(yoke_client *client);

/* How time moves: in lockstep it waits for the controllers, and in realtime it follows the wall
 * clock. */
typedef enum yoke_clock_mode { YOKE_LOCKSTEP, YOKE_REALTIME } yoke_clock_mode;

/* The simulation as a whole, from yoke_world. */
typedef struct yoke_world_info {
    const char *name, *engine;
    const char *file; /* that the kernel was started with */
    yoke_clock_mode mode;
    double step_size;         /* in seconds */
    size_t history;           /* at least this many of the newest frames can be recalled */
    uint64_t generation;      /* of this copy of the directory */
    const char *capabilities; /* of the engine, separated by spaces */
    bool has_origin;          /* the world has a place on the Earth */
    double origin[3];         /* latitude and longitude in degrees, altitude */
    size_t file_count, argument_count;
    const char *const *files;     /* all that were read for the world, by absolute path */
    const char *const *arguments; /* for `yoke run`, that load the scene again; the file is last */
    double heading; /* at the origin, the degrees from east to the world's x, anticlockwise */
} yoke_world_info;

/* An object, such as a robot or a box, from yoke_object_at. Its links follow each other in the list
 * of links, and so do its joints in theirs. */
typedef struct yoke_object_info {
    const char *name;
    double mass;
    size_t first_link, link_count, first_joint, joint_count;
    size_t root_link;
    const char *base; /* "fixed", "free", "prescribed"; or "mounted", if `parent` can move it */
    size_t parent;    /* the link of another object that it is mounted on, or YOKE_NO_LINK */
    size_t id;        /* its number in segmentation images; unlike its index, this never changes */
    /* For a robot from a URDF file, the text of that file with its xacro expanded; otherwise NULL.
     * It lies in the segment, does not end in NUL, and is erased once the object has left the
     * world. */
    const char *urdf;
    size_t urdf_bytes;
    /* The YAML files that its model gives to a ros2_control plugin, with a newline after each. */
    const char *controller_files;
    uint32_t generation; /* of the directory in which it was added; 0 for the scene's own */
    bool ros_namespace;  /* its ROS names have a namespace, even if it is the only robot */
} yoke_object_info;

/* A link, which is one rigid body of an object, from yoke_link_at. */
typedef struct yoke_link_info {
    const char *name;
    size_t object;
    yoke_signal pose, twist; /* the signals of its motion, in the world's axes */
    size_t parent;           /* a link, or YOKE_NO_LINK for a root */
    double mass;
    double center[3];  /* its centre of mass, in the link's frame */
    double inertia[6]; /* xx yy zz xy xz yz, about that centre, in the link's axes */
} yoke_link_info;

/* A joint between two links, from yoke_joint_at. */
typedef struct yoke_joint_info {
    const char *name;
    const char *type; /* as in URDF and SDF: "fixed", "revolute", "prismatic", "ball" and so on */
    size_t parent_link, child_link;
    size_t first_axis, axis_count; /* its elements in its object's joint signals */
    double pose[7];                /* of the joint's frame, in the child link's */
    double direction[3];           /* of its first axis, in the joint's frame */
    bool broken;
    const char *leader; /* the label of the axis that its first axis mimics, or "" */
} yoke_joint_info;

/* What a camera or a lidar has besides its yoke_sensor_info. Either looks along its x axis, with z
 * up. */
typedef struct yoke_optics_info {
    double period;        /* seconds between captures */
    size_t width, height; /* a camera's pixels, or a lidar's columns and rings */
    double fov;           /* the horizontal field of view */
    double min_range, max_range;
    double noise;             /* standard deviation of a range or a depth */
    const double *elevations; /* of a lidar's rings, rising; NULL for a camera */
    bool gimbal;              /* its attitude in the world is set by controls */
    double bias, resolution;  /* of a range or a depth */
    size_t slots;   /* captures kept: YOKE_CAPTURE_SLOTS, or more if the delay exceeds a period */
    double heading; /* of the middle of a lidar's sweep, anticlockwise from x */

    /* The rest is a camera's. In OpenCV's axes (x right, y down, z forward), a point at x/z and y/z
     * is distorted to (a, b), and then seen at the pixel (fx a + skew b + cx, fy b + cy). The
     * centre of the top left pixel is (0, 0). */
    bool segmentation; /* its captures have `segments` */
    bool on_demand;    /* the scene did not ask for it, so subscribe only if your user names it */
    bool tracks;       /* it is not fixed to its link, so only its signal says where it is */
    double fx, fy, cx, cy, skew;
    double distortion[5];        /* k1 k2 p1 p2 k3 of Brown and Conrady's model, as in OpenCV */
    double min_depth, max_depth; /* what it measures, within the range that it sees */
    double color_noise, color_bias, color_resolution; /* as fractions of white */
    bool depth_only;                                  /* its captures have no `rgb` */
    size_t copies; /* of the world, each of which a capture shows; 0 in a single run */

    bool instant; /* a lidar that casts all its rays at once, at the end of each period */
} yoke_optics_info;

/* A sensor from yoke_sensor_at, or another device from yoke_device_at. */
typedef struct yoke_sensor_info {
    const char *name, *type;
    size_t object, link;
    double pose[7];                    /* in the link's frame */
    size_t first_signal, signal_count; /* the signals that it writes */
    const yoke_optics_info *optics;    /* NULL unless it is a camera or a lidar */
    /* Sample n is taken at the first step at or after n periods, and shows `delay` later. */
    double period; /* 0 for one at every step */
    double delay;  /* a whole number of steps, in seconds */
    /* What its model's file calls its ROS topics and frames, such as "scan=/scan frame=laser". */
    const char *ros_names;
} yoke_sensor_info;

/* A signal, from yoke_signal_at. */
typedef struct yoke_signal_info {
    const char *path;
    yoke_signal signal; /* its handle, as yoke_find gives it */
    size_t size;        /* the number of its elements */
    size_t offset;      /* of the first element in a frame's values, in bytes */
} yoke_signal_info;

/* What the value of a control means. */
typedef enum yoke_control_mode {
    YOKE_NOT_A_CONTROL, /* the element belongs to some other signal */
    YOKE_EFFORT,        /* a force or a torque */
    YOKE_VELOCITY,      /* a velocity to keep */
    YOKE_POSITION,      /* a position for a servo to reach */
    YOKE_EVENT,         /* 0 is inactive, anything else active */
    YOKE_CHANNEL,       /* a value for other clients, which is passed on as it is */
    YOKE_PRESCRIBED,    /* a position of a joint, a base or a gimbal, taken whatever the forces */
    YOKE_ROTOR,         /* a propeller's speed */
    YOKE_ACTUATOR       /* the input of an MJCF actuator */
} yoke_control_mode;

/* One element of a signal, from yoke_element_at. */
typedef struct yoke_element_info {
    const char *label, *unit; /* the unit is "" for a pure number */
    double lower, upper;      /* infinite where there is no limit */
    yoke_control_mode mode;
    /* Of a sensor's noise and rounding; for a GNSS fix in m^2, east, north and up. */
    double variance;
    /* An MJCF actuator's input may set a YOKE_POSITION, YOKE_VELOCITY or YOKE_EFFORT, of `scale`
     * times the input, in `scaled_unit`. For any other input or element, these are 0, 0 and "". */
    yoke_control_mode sets;
    double scale;
    const char *scaled_unit;
} yoke_element_info;

/* Something that yoke_claim can claim, from yoke_group_at: an object's controls, a control group or
 * a channel. */
typedef struct yoke_group_info {
    const char *name;
    yoke_signal control;      /* the signal that shows its values: OBJ/control, or the channel's */
    size_t count;             /* of controls in the claim */
    const uint32_t *elements; /* for each of them, which element of `control` it sets */
    bool required;            /* lockstep waits until it is claimed: it is in `wait_for` */
} yoke_group_info;

/* The kinds of shape. */
typedef enum yoke_shape_type {
    YOKE_BOX,
    YOKE_SPHERE,
    YOKE_CYLINDER, /* along z */
    YOKE_CAPSULE,  /* along z; the size includes the caps */
    YOKE_ELLIPSOID,
    YOKE_PLANE, /* z = 0, endless */
    YOKE_MESH
} yoke_shape_type;

/* Stands in place of a link's index where there is no link, as for the ground. */
#define YOKE_NO_LINK ((size_t)-1)

/* A visual or collision shape, from yoke_shape_at.
 *
 * Its arrays lie in the segment. The kernel leaves them as they are from yoke_shape_at until the
 * client's next yoke_refresh that returns 1, even if the shape leaves the world meanwhile. If it
 * had left before that call, so that your directory was out of date, it may come back transparent
 * and with no triangles. */
typedef struct yoke_shape_info {
    size_t link; /* YOKE_NO_LINK for the ground */
    yoke_shape_type type;
    bool visual;    /* else it is a collision shape */
    double pose[7]; /* in the link's frame */
    double size[3]; /* full extent along each axis */
    float color[4]; /* red, green, blue and opacity */
    size_t vertex_count, triangle_count;
    const float *vertices;       /* x y z each, scaled */
    const uint32_t *triangles;   /* three vertex indices each, anticlockwise seen from outside */
    const float *texture_points; /* u v for each vertex, v upwards; or NULL */
    const void *texture;         /* a PNG or JPEG file that multiplies the colour; or NULL */
    size_t texture_bytes;
    double texture_size; /* metres for each repeat, without texture points; 0: once on each face */
} yoke_shape_info;

/* A region of the shared-memory segment, from yoke_region_at. `yoke dump --layout` prints these. */
typedef struct yoke_region_info {
    const char *name, *writer;
    size_t offset, count, stride; /* `count` items, `stride` bytes apart */
} yoke_region_info;

/* Returns the description of the simulation as a whole. It is never NULL. */
const yoke_world_info *yoke_world(const yoke_client *client);

/* Returns the object with this index. */
const yoke_object_info *yoke_object_at(const yoke_client *client, size_t index);

/* Returns the link with this index. The list has the links of all objects. */
const yoke_link_info *yoke_link_at(const yoke_client *client, size_t index);

/* Returns the joint with this index. The list has the joints of all objects. */
const yoke_joint_info *yoke_joint_at(const yoke_client *client, size_t index);

/* Returns the sensor with this index. */
const yoke_sensor_info *yoke_sensor_at(const yoke_client *client, size_t index);

/* Returns the device with this index, among those that are not sensors, such as rotors. */
const yoke_sensor_info *yoke_device_at(const yoke_client *client, size_t index);

/* Returns the signal with this index. */
const yoke_signal_info *yoke_signal_at(const yoke_client *client, size_t index);

/* Returns the label, unit and limits of one element of a signal. */
const yoke_element_info *yoke_element_at(const yoke_client *client, yoke_signal signal,
                                         size_t element);

/* Returns the item with this index, among all that can be claimed. */
const yoke_group_info *yoke_group_at(const yoke_client *client, size_t index);

/* Returns the shape with this index. */
const yoke_shape_info *yoke_shape_at(const yoke_client *client, size_t index);

/* Returns the region of the segment with this index. */
const yoke_region_info *yoke_region_at(const yoke_client *client, size_t index);

/* ---- Status ---------------------------------------------------------------------------------- */

/* What the simulation is doing. */
typedef enum yoke_state {
    YOKE_RUNNING,  /* time is moving */
    YOKE_WAITING,  /* time stands for something in the status's `waiting_for` */
    YOKE_PAUSED,   /* by yoke_pause */
    YOKE_FAULTED,  /* the physics diverged or a client failed; time stands until a reset */
    YOKE_DEAD,     /* the kernel was killed, has crashed or has stopped */
    YOKE_SUSPENDED /* the kernel has had SIGSTOP, or stands in a debugger */
} yoke_state;

/* One of the clients that are attached. */
typedef struct yoke_participant_info {
    const char *name;
    const char *address; /* NULL until it announces one */
    int pid;             /* in its own PID namespace, so only for display */
    int ticket;          /* n if `yoke run` launched it with YOKE_TICKET=n, else 0 */
    yoke_role role;
    double period;
    bool awaited;     /* lockstep is waiting for it */
    uint64_t misses;  /* periods of realtime in which it did not commit */
    uint64_t refused; /* commits that the kernel did not apply because they were not finite */
    size_t claim_count;
    const char *const *claims;
    uint64_t drops; /* frames that a follower lost in realtime, plus those of yoke_count_drops */
    /* The compute time is from getting a frame to asking for the next, and the wait is from then to
     * getting it. These are in seconds, over some hundred recent cycles, and are NaN until there
     * has been one. */
    double compute_median, compute_p99, wait_median, wait_p99;
} yoke_participant_info;

/* What the simulation and its clients are doing now, from yoke_status. */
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

/* Returns the current status. It is never NULL, even after the kernel has gone. The result is valid
 * until the client's next call of this function. */
const yoke_status_info *yoke_status(yoke_client *client);

/* Returns a word such as "running", or "unknown". The text is constant. */
const char *yoke_state_name(yoke_state state);

/* Returns a word such as "controller", or "unknown". The text is constant. */
const char *yoke_role_name(yoke_role role);

/* Returns "lockstep", "realtime" or "unknown". The text is constant. */
const char *yoke_clock_mode_name(yoke_clock_mode mode);

/* Returns a word such as "effort", or "unknown". The text is constant. */
const char *yoke_control_mode_name(yoke_control_mode mode);

#ifdef __cplusplus
}
#endif

#endif
