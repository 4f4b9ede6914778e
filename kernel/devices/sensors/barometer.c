/* The static pressure of the air. */
#include "kernel/devices/air/flow.h"

static void read_barometer(const struct device_context *context, double *outputs)
{
    outputs[0] = air_at(context, device_pose(context).position).pressure;
}

const struct device_type barometer_device = {"barometer",
                                             DEVICE_SENSOR,
                                             MOUNT_LINK_FRAME,
                                             .outputs = {{"pressure", ELEMENTS_ONE, "Pa", NULL}},
                                             .read = read_barometer,
                                             .help = "Reads the static pressure of the air."};
