/* Where a point is on the WGS-84 ellipsoid. */
#include "kernel/devices/device.h"

static void read_gps(const struct device_context *context, double *outputs)
{
    struct geodetic fix = geodetic_of(context->environment->origin, device_pose(context).position);
    vec3_store(outputs, (struct vec3){fix.latitude, fix.longitude, fix.altitude});
}

const struct device_type gps_device = {"gps",
                                       DEVICE_SENSOR,
                                       MOUNT_LINK_FRAME,
                                       .outputs = {{"fix", ELEMENTS_FIX, NULL, NULL}},
                                       .needs_origin = true,
                                       .read = read_gps};
