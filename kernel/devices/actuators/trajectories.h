/* The paths along which yoke_move_joints has an object's motors move its joints, as one device. */
#ifndef YOKE_DEVICES_ACTUATORS_TRAJECTORIES_H
#define YOKE_DEVICES_ACTUATORS_TRAJECTORIES_H

#include "kernel/devices/device.h"
#include "shm/base/spline.h"

/* The device's state is a list of these, each with its points, and at most one for an axis. */
struct track {
    double axis;
    double borrowed;   /* 1: its motor is no servo, and is `commanded` to be one while this lasts */
    double inputs;     /* what track_inputs gave at the start; the track ends when that changes */
    double max_effort; /* 0: the motor's own limit */
    double step;       /* counts the steps of the epoch */
    double count;
    struct waypoint start, points[]; /* their times count from the start of the epoch */
};

extern const struct device_type trajectories_device;

static inline size_t track_numbers(const struct track *track)
{
    return sizeof *track / sizeof(double) + (size_t)track->count * WAYPOINT_NUMBERS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `one` is being declared */
#define FOR_EACH_TRACK(one, state)                                                                 \
    for (struct track *one = (void *)(state)->numbers;                                             \
         one && (double *)one < (state)->numbers + (state)->count;                                 \
         one = (void *)((double *)one + track_numbers(one)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The device's index among the object's, or NONE if the object was made without joints. */
size_t trajectories_index(const struct object *object);

/* Whether the control moves the axis, by its motor or as an MJCF actuator. */
bool control_moves_axis(const struct model *model, const struct object *object, size_t control,
                        size_t axis);

/* One number that changes whenever the axis is given a new input by other means than a track.
 * `context` is that of any device of its object whose first control is the object's. */
double track_inputs(const struct device_context *context, size_t axis);

#endif
