/* Where a point is on the WGS-84 ellipsoid, and if asked, its velocity east, north and up. */
#include "kernel/devices/filters/filters.h"

static int set_up_gps(struct device *device, const struct device_setup *setup)
{
    static const struct output fix_alone[] = {{"fix", .elements = ELEMENTS_FIX}, {0}};
    static const double none[ERROR_KINDS][3];
    if (*(const double *)device->parameters != 0)
        return 0;
    device->outputs = fix_alone;
    if (memcmp((const void *)filters_of(device)->errors[1], (const void *)none, sizeof none) != 0)
        return report_error(setup->report, device->place,
                            "the gps '%s' has errors of a velocity that it does not measure; give "
                            "it 'velocity: true'",
                            device->name);
    return 0;
}

static void read_gps(const struct device_context *context, double *outputs)
{
    if (!sample_is_due(context))
        return;
    struct geodetic origin = context->environment->origin;
    struct quat to_enu = context->environment->to_enu;
    struct geodetic fix = geodetic_of(origin, quat_rotate(to_enu, device_pose(context).position));
    vec3_store(outputs, (struct vec3){fix.latitude, fix.longitude, fix.altitude});
    if (!context->device->outputs[1].name)
        return;
    const struct link_state *link = &context->motion->links[context->device->link];
    struct vec3 offset = quat_rotate(link->pose.rotation, context->device->pose.position);
    vec3_store(outputs + 3, quat_rotate(to_enu, twist_at(link->twist, offset)));
}

const struct device_type gps_device = {
    "gps",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    (const struct device_key[]){{"velocity", 0, KEY_FLAG, .optional = true,
                                 .help = "Adds its velocity east, north and up, in m/s."},
                                {0}},
    .parameter_size = sizeof(double),
    .outputs = {{"fix", ELEMENTS_FIX, NULL, NULL}, {"velocity", ELEMENTS_XYZ, "m/s", NULL}},
    .needs_origin = true,
    .setup = set_up_gps,
    .read = read_gps,
    .help = "Reads its latitude, longitude and altitude; the scene needs an `origin`."};
