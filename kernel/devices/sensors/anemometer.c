/* The velocity of the air past the sensor, in its axes. On a fixed one, that is the wind. */
#include "kernel/devices/air/flow.h"

static void read_anemometer(const struct device_context *context, double *outputs)
{
    vec3_store(outputs, vec3_sub((struct vec3){0}, device_flow(context).velocity));
}

const struct device_type anemometer_device = {
    "anemometer",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    .outputs = {{"velocity", ELEMENTS_XYZ, "m/s", NULL}},
    .in_wind = true,
    .read = read_anemometer,
    .help = "Reads the velocity of the air past it, in its own axes."};
