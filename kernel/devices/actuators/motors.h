/* An object's motors, as one device. They turn controls into the engine's drives: efforts, and
 * servos of velocity and position. */
#ifndef YOKE_DEVICES_ACTUATORS_MOTORS_H
#define YOKE_DEVICES_ACTUATORS_MOTORS_H

#include "kernel/devices/device.h"

/* What the scene says of one axis. */
struct motor {
    yoke_control_mode mode;  /* as its control's (an event's: position); _NOT_A_CONTROL: passive */
    size_t control;          /* that gives its target; NONE: it holds its initial position */
    double inactive, active; /* its targets, if that control is an event */
    double kp, kd;           /* NAN: tuned from the model */
    double max_effort;       /* the lesser of the axis's and the event's */
};

/* The device's state is one of these for each axis. */
struct servo {
    double stiffness, damping;
    double braking;       /* the deceleration that a tuned servo plans with; 0 for a plain PD law */
    double velocity_gain; /* the damping while a velocity is commanded */
    double held;          /* its target, if no control gives one */
    double commanded;     /* a velocity from the physics API that overrides the control, or NAN */
};

enum { SERVO_NUMBERS = sizeof(struct servo) / sizeof(double) };

static inline struct servo *servos_in(const struct device_state *state)
{
    return (struct servo *)state->numbers;
}

extern const struct device_type motors_device;

/* Gives a servo of velocity or position this target for the step, in place of its control's. */
void motor_set_target(const struct device_context *context, size_t axis, double target);

/* Fills the servos from `first_axis` on, with gains for the pose in `model`. */
void motors_tune(const struct world *world, size_t index, const struct object *object,
                 size_t first_axis, struct servo *servos);

/* Its gains as the scene would give them. */
struct gains motor_gains(const struct motor *motor, const struct servo *servo, double step_size);

/* After a motor's kp or kd has changed. Its kd is then no longer NAN, and a tuned kp stays. */
void motor_retune(const struct world *world, size_t index, struct object *object, size_t axis,
                  struct servo *servo);

/* The damping and the limit, which an engine needs when it is created. */
struct drive motor_drive_constants(const struct motor *motor, const struct servo *servo);

/* Replaces the effort that the axis's motor has been given for this step by one that takes it along
 * from the position `now` to `next`. It must be a servo, or `commanded`. Unless `max_effort` is 0,
 * it pushes with no more than that. */
void motor_aim(const struct device_context *context, size_t index, double now, double next,
               double max_effort);

/* Clamps plain efforts, once every device has added its own. */
void motors_limit(size_t count, struct drive *drives);

#endif
