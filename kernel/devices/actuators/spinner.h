/* What rotors and propellers share; they differ only in how thrust and torque follow from the
 * speed.
 *
 * The speed w follows the control with a first-order lag, and is the one number of state. For the
 * velocity v through the air across the axis, there is a force -drag * |w| * v, and a rolling
 * moment -rolling_moment * sense * w * v, since the advancing blade lifts more (Martin and Salaün,
 * "The True Role of Accelerometer Feedback in Quadrotor Control", 2010). */
#ifndef YOKE_DEVICES_ACTUATORS_SPINNER_H
#define YOKE_DEVICES_ACTUATORS_SPINNER_H

#include "kernel/devices/device.h"

/* The first member of the parameters of both. */
struct spinner {
    double sense; /* 1: a positive speed turns it anticlockwise about the axis; or -1 */
    double drag, rolling_moment;
    double rise_time, fall_time; /* time constants */
    double max_speed;
    double slowdown;   /* the joint turns this many times slower, so that a step can follow it */
    double reversible; /* it takes negative speeds too */
};

#define SPINNER_DEFAULTS                                                                           \
    {.sense = 1, .rise_time = 0.0125, .fall_time = 0.025, .max_speed = INFINITY, .slowdown = 1}

extern const struct key_word SPINNER_SENSES[];

/* clang-format off */
#define SPINNER_KEY(member) #member, offsetof(struct spinner, member)
#define SPINNER_KEYS                                                                               \
    {SPINNER_KEY(sense), KEY_WORD, .words = SPINNER_SENSES,                                        \
     .help = "How a positive speed turns it about its axis: anticlockwise (1) or clockwise."},     \
    {SPINNER_KEY(drag), KEY_NUMBER, NOT_NEGATIVE,                                                  \
     .help = "The force against air across the axis, in N for each m/s and rad/s."},               \
    {SPINNER_KEY(rolling_moment), KEY_NUMBER, ANY_NUMBER,                                          \
     .help = "The moment with which that air rolls the mount, in Nm for each m/s and rad/s."},     \
    {SPINNER_KEY(rise_time), KEY_NUMBER, NOT_NEGATIVE,                                             \
     .help = "The time constant with which its speed rises to the control."},                      \
    {SPINNER_KEY(fall_time), KEY_NUMBER, NOT_NEGATIVE,                                             \
     .help = "The time constant with which its speed falls to the control."},                      \
    {SPINNER_KEY(max_speed), KEY_NUMBER, 0, INFINITY, .expected = "0 or more, or .inf for none",   \
     .unit = "rad/s", .help = "Its greatest speed."},                                              \
    {SPINNER_KEY(slowdown), KEY_NUMBER, POSITIVE,                                                  \
     .help = "The joint turns this many times slower, so that a step can follow it."},             \
    {SPINNER_KEY(reversible), .form = KEY_FLAG,                                                    \
     .help = "It takes negative speeds too, and then pushes the other way."}
/* clang-format on */

struct blade_load {
    double thrust; /* along the axis */
    double torque; /* that the motor must give, positive at a positive speed */
};

/* `inflow` is the hub's velocity through the air, along the axis. */
typedef struct blade_load blade_law(const struct device_context *context, double speed,
                                    double inflow);

int spinner_set_up(struct device *device, const struct device_setup *setup);
void spinner_apply(const struct device_context *context, blade_law *law);

#endif
