/* Whether a link touches anything, and the sum of the normal forces on it. */
#include "kernel/devices/device.h"

static void read_contact(const struct device_context *context, double *outputs)
{
    outputs[0] = context->probe->touching;
    outputs[1] = context->probe->normal_force;
}

const struct device_type contact_device = {
    "contact",
    DEVICE_SENSOR,
    MOUNT_LINK,
    .outputs = {{"touching", ELEMENTS_FLAG, "", NULL}, {"force", ELEMENTS_ONE, "N", NULL}},
    .needs_probe = true,
    .read = read_contact};
