/* Sensors: one table of types, from which the scene's keys, the signals and the readings follow. */
#ifndef YOKE_DEVICES_SENSORS_H
#define YOKE_DEVICES_SENSORS_H

#include "kernel/engine/engine.h"
#include "shm/base/geodesy.h"

enum { MOST_QUANTITIES = 6 };

/* Which keys say where a sensor sits. */
enum mount {
    MOUNT_NONE,        /* on the object as a whole */
    MOUNT_LINK,        /* `link`, by default the root */
    MOUNT_LINK_FRAME,  /* the same, with `position` and `rpy` in the link */
    MOUNT_JOINT_FRAME, /* `joint`, with `position` and `rpy` in the joint's frame */
    MOUNT_AXIS,        /* `joint`, naming one axis */
};

/* What a quantity's elements are. */
enum elements {
    ELEMENTS_FLAG, /* 0 or 1, and so without noise */
    ELEMENTS_ONE,
    ELEMENTS_XYZ,
    ELEMENTS_RPY,
    ELEMENTS_POSE,        /* without noise */
    ELEMENTS_FIX,         /* its noise is in metres */
    ELEMENTS_PER_FREEDOM, /* a free base's six degrees of freedom, then the axes */
    ELEMENTS_MASS_MATRIX,
    ELEMENTS_JACOBIAN,
};

struct quantity {
    const char *name;
    enum elements elements;
    const char *unit;
    const char *sliding_unit; /* on a sliding axis, where that differs */
};

/* What a sensor reads from. */
struct reading {
    const struct model *model;
    const struct model_state *state;
    const double *efforts;     /* of each axis */
    const struct probe *probe; /* of its link, if its type asks for one */
    struct dynamics *dynamics; /* room to work in */
    struct vec3 gravity;
    const double *controls;
    const struct geodetic *origin;
};

struct sensor;

struct sensor_type {
    const char *name;
    enum mount mount;
    bool probes; /* it needs its link's forces or accelerations from the engine */
    void (*read)(const struct sensor *sensor, const struct reading *reading, double *values);
    struct quantity quantities[MOST_QUANTITIES + 1]; /* ends with a NULL name */
};

/* Ends with a NULL name. */
extern const struct sensor_type sensor_types[];

struct sensor {
    const char *name;
    const struct sensor_type *type;
    size_t link;                   /* on a joint, the joint's child; on the object, its root */
    size_t axis;                   /* for MOUNT_AXIS */
    struct pose pose;              /* in the link */
    double noise[MOST_QUANTITIES]; /* standard deviation, for each quantity of its type */
    yoke_optics_info optics;       /* of a camera or a lidar */
    size_t gimbal;                 /* with optics.gimbal, the first of its three controls */
};

size_t quantity_size(const struct quantity *quantity, const struct model *model);

#endif
