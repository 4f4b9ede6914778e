/* Turns controls into the engine's drives: efforts, and servos of velocity and position. */
#ifndef YOKE_DEVICES_MOTORS_H
#define YOKE_DEVICES_MOTORS_H

#include "kernel/engine/engine.h"
#include "kernel/scene/scene.h"

/* A prescribed base's pose, and the seconds in which to get there. */
enum { BASE_CONTROLS = 8 };

/* Of one axis. Snapshots hold it as an array of doubles. */
struct motor_state {
    double stiffness, damping;
    double braking;       /* an acceleration; 0 for a plain PD law */
    double velocity_gain; /* for when a velocity is commanded */
    double held;          /* a servo's target, if no control gives one */
    double commanded;     /* a velocity that stands in for all of the above, or NAN */
    double rotor_speed;
};

/* Fills the states from `first_axis` on, tuning servos for the pose in `model`. */
void motors_tune(const struct model *model, const struct object *object, double step_size,
                 size_t first_axis, struct motor_state *states);

/* Writes the initial controls for a run that starts from the state in `model`. */
void motors_start(const struct model *model, const struct object *object, double *controls);

struct drive motor_drive_constants(const struct motor *motor, const struct motor_state *state);

/* Sets each drive's effort. Once anything else has been added, motors_limit must follow. */
void motors_drive(const struct model *model, const struct object *object,
                  const struct motor_state *states, const double *controls, const double *positions,
                  struct drive *drives);
void motors_limit(size_t count, struct drive *drives);

/* The range to which an element of the controls is cut. */
void control_limits(const struct model *model, const struct object *object, size_t control,
                    double *lower, double *upper);

#endif
