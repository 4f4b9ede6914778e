/* A rotor as Gazebo's multicopters have it. At the speed w it pushes along its axis with
 * thrust * w^2, whatever the air's density, and twists its mount against the turn with that times
 * torque_ratio. */
#include "kernel/devices/actuators/spinner.h"

struct rotor {
    struct spinner spinner;
    double thrust, torque_ratio;
    double max_airspeed; /* not 0: the push falls linearly, to nothing at this inflow either way */
};

static struct blade_load rotor_law(const struct device_context *context, double speed,
                                   double inflow)
{
    const struct rotor *rotor = context->device->parameters;
    double thrust = rotor->thrust * speed * fabs(speed);
    double share = rotor->max_airspeed > 0 ? fmax(1 - fabs(inflow) / rotor->max_airspeed, 0) : 1;
    return (struct blade_load){thrust * share, rotor->torque_ratio * thrust};
}

static void apply_rotor(const struct device_context *context)
{
    spinner_apply(context, rotor_law);
}

#define AMOUNT(member) #member, offsetof(struct rotor, member), KEY_NUMBER, NOT_NEGATIVE

static const struct device_key KEYS[] = {
    {AMOUNT(thrust),
     .help = "At the speed w in rad/s, it pushes along its axis with this times w²."},
    {AMOUNT(torque_ratio),
     .help = "It twists its mount against the turn with the push times these metres."},
    {AMOUNT(max_airspeed), .help = "The push falls linearly with the airspeed along the axis, to "
                                   "nothing at this one; with 0 it does not fall."},
    SPINNER_KEYS,
    {0},
};

static const struct rotor DEFAULTS = {.spinner = SPINNER_DEFAULTS};

const struct device_type rotor_device = {
    "rotor",
    DEVICE_OTHER,
    MOUNT_AXIS,
    KEYS,
    &DEFAULTS,
    sizeof DEFAULTS,
    .drives_axis = true,
    .in_wind = true,
    .state_size = 1,
    .setup = spinner_set_up,
    .apply = apply_rotor,
    .help = "A multicopter's rotor, whose thrust follows from its speed."};
