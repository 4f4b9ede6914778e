/* A pitot tube along x: the dynamic pressure of incompressible flow, and the true airspeed. Both
 * are negative when the air comes from behind. */
#include "kernel/devices/air/flow.h"

static void read_airspeed(const struct device_context *context, double *outputs)
{
    struct flow flow = device_flow(context);
    outputs[0] = flow.density / 2 * flow.velocity.x * fabs(flow.velocity.x);
    outputs[1] = flow.velocity.x;
}

const struct device_type airspeed_device = {
    "airspeed",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    .outputs = {{"pressure", ELEMENTS_ONE, "Pa", NULL}, {"speed", ELEMENTS_ONE, "m/s", NULL}},
    .in_wind = true,
    .read = read_airspeed,
    .help = "A pitot tube along x, which reads the dynamic pressure and the true airspeed."};
