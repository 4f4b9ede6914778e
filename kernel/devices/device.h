/* Devices: everything that senses or drives an object, written once for all engines.
 *
 * A device type is one file under this folder and one row in table.c. Its keys in scenes and saved
 * worlds, its signals and controls, and its place in snapshots all follow from struct device_type.
 * This folder may use the engine interface and the neutral model. It reads no files. */
#ifndef YOKE_DEVICES_DEVICE_H
#define YOKE_DEVICES_DEVICE_H

#include <float.h>

#include "kernel/devices/air/air.h"
#include "kernel/engine/engine.h"

/* ---- What a type declares */

/* Which keys say where a device sits. */
enum mount {
    MOUNT_NONE,        /* on the object as a whole */
    MOUNT_LINK,        /* `link`, by default the root */
    MOUNT_LINK_FRAME,  /* the same, with `position` and `rpy` in the link */
    MOUNT_JOINT_FRAME, /* `joint`, with `position` and `rpy` in the joint's frame */
    MOUNT_AXIS,        /* `joint`, naming one axis */
};

/* How a key is written, and the member of the parameters that it fills. */
enum key_form {
    KEY_NUMBER, /* double */
    KEY_WHOLE,  /* double */
    KEY_FLAG,   /* double, 0 or 1 */
    KEY_WORD,   /* double, the value of one of `words` */
    KEY_PAIR,   /* double[2] */
    KEY_VECTOR, /* struct vec3 */
    KEY_LIST,   /* struct numbers */
    KEY_AXES,   /* double[3], from three numbers or one for all */
    KEY_JOINTS, /* struct numbers: the axes of joints that have one each. Files give their names */
};

struct key_word {
    const char *word;
    double value;
};

struct device_key {
    const char *name;
    size_t offset; /* in the type's parameters */
    enum key_form form;
    double least, most;           /* of each number */
    const char *expected;         /* says that, for an error */
    const struct key_word *words; /* ends with a NULL word */
    bool optional;                /* a description leaves it out while it has its default */
    const char *unit; /* of an angle or an angular rate, so that it may be in degrees; or NULL */

    bool of_filter;       /* a filter adds it, and its offset is in struct filters */
    const char *quantity; /* or NULL. A setting is NAME.QUANTITY, and YAML has NAME: {QUANTITY: } */

    /* For the manual and the JSON Schema: one sentence, and the default in words where the number
     * in `defaults` would mislead. */
    const char *help, *usual;
};

/* The usual ends of a key's row. */
#define ANY_NUMBER -DBL_MAX, DBL_MAX, .expected = "a finite number"
#define NOT_NEGATIVE 0, DBL_MAX, .expected = "a number that is 0 or more"
#define POSITIVE DBL_MIN, DBL_MAX, .expected = "a number above 0"
#define JOINT_NAMES KEY_JOINTS, 0, DBL_MAX, .expected = "the names of joints"

/* What an output's elements are. */
enum elements {
    ELEMENTS_FLAG, /* 0 or 1, and so without noise */
    ELEMENTS_ONE,
    ELEMENTS_XYZ,
    ELEMENTS_RPY,
    ELEMENTS_POSE,    /* without noise */
    ELEMENTS_FIX,     /* latitude, longitude and altitude; its noise is in metres */
    ELEMENTS_PER_DOF, /* a free base's six degrees of freedom, then the axes */
    ELEMENTS_MASS_MATRIX,
    ELEMENTS_JACOBIAN,
    ELEMENTS_QUATERNION, /* without noise */
    ELEMENTS_NUMBERED,   /* the output's `count` */
};

enum { MOST_OUTPUTS = 6, MOST_KEYS = 96 };

/* A signal of a device. */
struct output {
    const char *name;
    enum elements elements;
    const char *unit;
    const char *sliding_unit; /* on a sliding axis, where that differs */
    size_t count;
    struct interval range; /* that it can measure, if not empty. It is infinite outside that */
};

/* One element of OBJECT/control, or of a channel. A type gives the first five members. */
struct control {
    const char *label;
    yoke_control_mode mode;
    const char *unit;    /* NULL: this and the range follow from the axis */
    double lower, upper; /* as shown to controllers; a device must clamp the value itself */
    const char *claim;   /* "arm", "arm/wrist", or the channel's name */
    double initial;      /* NAN: its device's reset sets it */
    size_t axis;         /* that its motor moves, or its MJCF actuator; else NONE */
    const char *fmu;     /* that sets it, or NULL; its claim is then "FMU/OWNER" or "FMU" */
};

enum device_kind {
    DEVICE_OTHER,   /* listed under `devices`; its signals are OBJECT/devices/NAME/... */
    DEVICE_SENSOR,  /* listed under `sensors`; its signals are OBJECT/sensors/NAME/... */
    DEVICE_IMPLIED, /* follows from the rest of the object, and has no name */
};

struct device;
struct device_context;

/* What `setup` is given. */
struct device_setup {
    const struct model *model;
    double step_size;
    struct arena *arena;
    struct report *report;
};

/* Any list or function may be left out. */
struct device_type {
    const char *name;
    enum device_kind kind;
    enum mount mount;

    /* Its parameters are a struct of its own, which starts as `defaults`. */
    const struct device_key *keys; /* ends with a NULL name */
    const void *defaults;
    size_t parameter_size;

    const char *help; /* one sentence, for the manual */

    struct output outputs[MOST_OUTPUTS + 1]; /* ends with a NULL name */
    const struct control *controls;          /* ends with a NULL label */
    const struct output *rendered; /* what a camera or a lidar measures, in place of its outputs */
    const char *group;             /* its controls come last, and are claimed as OBJECT/GROUP */
    bool drives_axis;              /* its one control is its axis's, in a mode of its own */
    bool needs_probe;              /* the engine's forces and accelerations on its link */
    bool has_readings;             /* see sensors/readings.c */
    bool needs_origin;             /* a place on Earth */
    bool in_wind;                  /* it asks for the wind: see air/flow.h */

    /* All that it remembers between steps: this many numbers, which start as 0. A device whose
     * state `grows` starts with none, and is applied only while it has some. */
    size_t state_size;
    bool grows;

    /* Once its keys are read: checks them against each other. Returns 0, or -1 with an error. */
    int (*setup)(struct device *device, const struct device_setup *setup);

    /* For a type that steers several motors: the kind of control that this axis must have, or NULL
     * if the device leaves it alone. */
    const struct control *(*axis_control)(const struct device *device, size_t axis);

    /* Memory to work in, which carries nothing from one step to the next. */
    void *(*make_workspace)(const struct model *model, struct arena *arena);

    /* Before each run of a world: makes what it needs to look at other objects. */
    void (*prepare_world)(const struct world *world);

    /* Sets its state and controls for a run that starts from the state in the model. Of the
     * context, only the members up to `controls` are valid; likewise for `is_valid`. */
    void (*reset)(const struct device_context *context);

    /* Whether a state from a snapshot is safe to run. By default, any finite one is. */
    bool (*is_valid)(const struct device_context *context);

    /* Before the engine's step, adds its forces. After it, writes its outputs in order. */
    void (*apply)(const struct device_context *context);
    void (*read)(const struct device_context *context, double *outputs);
};

/* table.c. Ends with NULL. */
extern const struct device_type *const device_types[];

/* ---- One device of an object. Constant once the object is made. */

struct device {
    const struct device_type *type;
    const char *name;
    struct place place;
    size_t link;      /* on a joint, the joint's child; on the object, its root */
    size_t axis;      /* for MOUNT_AXIS, else NONE */
    struct pose pose; /* in the link */
    void *parameters;
    const char *ros_names;   /* as in its description */
    struct filters *filters; /* NULL if it has none of their keys */
    size_t filter_device;    /* the index of the one that holds its filter's state, or 0 */

    /* These start as the type's, and `setup` may change them. */
    const struct output *outputs;
    size_t state_size;
    bool probes_parent;                  /* `probe` is followed by that of its link's parent */
    const struct numbers *probed_shapes; /* as in struct probe */
    const struct control *controls;
    const yoke_optics_info *optics; /* of a camera or a lidar, else NULL */

    size_t first_control; /* among its object's */
};

/* The devices and controls of the model at the same index in the world. Every object has its
 * motors and its pushes; then come a prescribed base, and the others. */
enum { MOTORS_DEVICE, PUSHES_DEVICE, BASE_DEVICE };

struct object {
    size_t device_count, control_count;
    struct device *devices;
    struct control *controls; /* of joints or MJCF actuators, then of events, then of devices */
    struct motor *motors;     /* one for each axis */
    bool watched;             /* its forces and accelerations are signals */
    size_t turbulence_device; /* its index, or 0 if no device is in the wind */
};

/* ---- What a type's functions work with */

struct device_state {
    double *numbers;
    size_t count, room;
};

/* What surrounds every device. */
struct environment {
    struct vec3 gravity;
    struct geodetic origin;
    const struct world *world;
    const struct model_state *motions; /* of each of its models */
    const struct air *air;
    struct quat to_enu;          /* from the world's axes to east, north and up */
    const uint64_t *step, *seed; /* `apply` sees the step that starts, and `read` the next */
};

struct device_context {
    const struct device *device;
    const struct model *model;
    const struct object *object;
    struct device_state *state;
    const struct device_state *motors; /* that of its object's motors */
    double *controls;                  /* from its own first one on; only `reset` may change them */

    /* False: the kernel only asks which forces act now, and the state must stay as it is. */
    bool advance;
    double step_size;
    const struct environment *environment;
    const struct model_state *motion; /* of its model */
    const struct probe *probe;        /* of its link, if its type needs that */
    size_t model_index;
    struct drive *drives; /* of its model */
    struct exchange *exchange;
    void *workspace;
    const struct device_state *turbulence; /* that of its object, if it is in the wind */
};

/* Where the device is now, in the world. */
static inline struct pose device_pose(const struct device_context *context)
{
    return pose_compose(context->motion->links[context->device->link].pose, context->device->pose);
}

/* Adds a wrench, in world axes and about the link's origin. There is room for one on each link. */
static inline void exchange_add_load(struct exchange *exchange, struct load added)
{
    struct load *load = exchange->loads, *end = load + exchange->load_count;
    while (load < end && (load->model != added.model || load->link != added.link))
        load++;
    if (load == end)
        exchange->loads[exchange->load_count++] = added;
    else
        load->wrench = screw_add(load->wrench, added.wrench, 1);
}

/* Likewise, on a link of the device's own model. */
static inline void device_load(const struct device_context *context, size_t link,
                               struct screw wrench)
{
    exchange_add_load(context->exchange, (struct load){context->model_index, link, wrench});
}

/* ---- device.c */

/* NULL if no scene or file can name such a type. */
const struct device_type *device_type_named(const char *name);

/* sensors/readings.c. Likewise, but with the description's readings among its outputs. */
const struct device_type *device_type_of(const struct device_description *description,
                                         struct arena *arena);

/* Fills in all the keys of a device with these outputs: its type's, then the filters'. Returns how
 * many there are. */
size_t device_keys(const struct device_type *type, const struct output *outputs,
                   struct device_key keys[MOST_KEYS]);

/* How many numbers the key has, unless it is a list. */
size_t device_key_count(const struct device_key *key);

/* The key's name in a setting. */
const char *device_key_name(const struct device_key *key, struct arena *arena);

/* One with every key at its default, and not yet set up. */
struct device device_new(const struct device_type *type, const char *name, struct place place,
                         struct arena *arena);

/* Checks one setting against the device's keys, and stores it. */
int device_set(struct device *device, const struct device_setting *setting, struct arena *arena,
               struct report *report);

/* Checks a description against its type's keys. */
int device_create(struct device *device, const struct device_description *description,
                  const struct device_setup *setup);

/* The other way: a description with every key but the optional ones. */
struct device_description device_describe(const struct device *device, struct arena *arena);

/* Where the device is in the world while its model is in its starting state. */
struct pose device_start_pose(const struct device_context *context);

size_t output_size(const struct output *output, const struct model *model);

static inline bool output_has_range(const struct output *output)
{
    return output->range.lower < output->range.upper;
}

static inline bool output_takes_noise(const struct output *output)
{
    return output->elements != ELEMENTS_FLAG && output->elements != ELEMENTS_POSE &&
           output->elements != ELEMENTS_QUATERNION;
}

#endif
