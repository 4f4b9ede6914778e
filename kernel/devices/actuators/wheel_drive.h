/* The drive of a wheeled base: it turns a speed and a turn rate into targets for the motors of its
 * wheels and its steering, and estimates from those joints where the base has gone. */
#ifndef YOKE_DEVICES_ACTUATORS_WHEEL_DRIVE_H
#define YOKE_DEVICES_ACTUATORS_WHEEL_DRIVE_H

#include <string.h>

#include "kernel/devices/device.h"

/* A wheel or a steering joint. Positions are in the drive's frame. */
struct drive_joint {
    size_t axis;
    double sign; /* 1 if a positive motion rolls it forwards, or steers it to the left; else -1 */
    double x, y;
    /* Of a wheel. */
    double radius;
    double slant;    /* on mecanum rollers it grips along (1, slant); else 0 */
    bool is_steered; /* it hangs from a steering joint */
};

struct wheel_drive {
    /* Its keys. A length of 0 is measured in the model. A limit is [least, most], or one size. */
    struct numbers wheel_axes, steering_axes;
    double wheel_radius, wheel_separation, wheelbase, kingpin_width, steering_limit, timeout;
    struct numbers speed_limit, turn_rate_limit, acceleration_limit, turn_acceleration_limit;

    /* The rest follows from those and the model. The drive's frame has x ahead and y to the left.
     * Its origin is the point that never moves sideways in a turn: the middle of the wheels, or of
     * a car's fixed axle. */
    struct pose frame; /* in the link */
    size_t wheel_count, joint_count;
    struct drive_joint *joints; /* the wheels, then the steering */
    struct tensor inverse;      /* of the sum of row * row^T, for the rows of wheel_row */
    double most_curvature;

    /* Of a holonomic base's whole model as it starts, in the link. */
    double mass, yaw_inertia;
    struct vec3 center;
};

/* A wheel that is not steered rolls at row . (vx, vy, wz), for that twist of the drive's frame. */
static inline struct vec3 wheel_row(const struct drive_joint *wheel)
{
    return (struct vec3){1, wheel->slant, wheel->slant * wheel->x - wheel->y};
}

extern const struct device_type differential_device, mecanum_device, ackermann_device,
    holonomic_device;

static inline bool is_wheel_drive(const struct device_type *type)
{
    return type && type->group && !strcmp(type->group, "drive");
}

/* wheel_layout.c. Checks the joints, and fills in what follows from the model. */
int wheel_drive_measure(struct device *device, const struct device_setup *setup);

/* Gives each mecanum wheel that is a plain solid the friction of rollers. */
void wheel_drive_fit_rollers(const struct device *device, struct model *model);

/* Warns of each fixed ball that a differential base stands on, unless it can slide. */
void wheel_drive_warn_of_casters(const struct device *device, const struct model *model,
                                 struct arena *arena, struct report *report);

/* base_servo.c, for a holonomic base. Each vector is ahead, to the left, and about z. */
struct base_servo {
    struct vec3 twist;       /* of the centre of mass, before the step */
    struct vec3 asked, loss; /* accelerations */
};

void base_servo_measure(struct device *device, const struct device_setup *setup);
struct vec3 base_servo_twist(const struct device_context *context); /* of the link, now */
void base_servo_apply(const struct device_context *context, struct base_servo *servo,
                      struct vec3 wanted);

#endif
