/* A force and a torque on a link, straight from its six controls. It is how an FMU or a controller
 * pushes something with no joint between: with drag, a tether or a jet. */
#include "kernel/devices/device.h"

struct force {
    double in; /* YOKE_IN_WORLD, or YOKE_IN_LINK for the device's own axes */
};

static int set_up_force(struct device *device, const struct device_setup *setup)
{
    const struct force *force = device->parameters;
    if (force->in == YOKE_IN_WORLD && vec3_norm(quat_to_turn(device->pose.rotation)) > 0)
        return report_error(
            setup->report, device->place,
            "'%s' acts in the world's axes, which 'rpy' cannot turn; add 'in: link'", device->name);
    return 0;
}

static void apply_force(const struct device_context *context)
{
    const struct force *force = context->device->parameters;
    size_t link = context->device->link;
    struct pose pose = device_pose(context);
    struct screw wrench = {vec3_load(context->controls), vec3_load(context->controls + 3)};
    if (force->in == YOKE_IN_LINK)
        wrench = screw_rotate(pose.rotation, wrench);
    struct vec3 lever = vec3_sub(pose.position, context->motion->links[link].pose.position);
    wrench.angular = vec3_add(wrench.angular, vec3_cross(lever, wrench.linear));
    device_load(context, link, wrench);
}

#define CONTROL(label, unit) {label, YOKE_EFFORT, unit, -INFINITY, .upper = INFINITY}

static const struct control CONTROLS[] = {CONTROL("fx", "N"),
                                          CONTROL("fy", "N"),
                                          CONTROL("fz", "N"),
                                          CONTROL("tx", "Nm"),
                                          CONTROL("ty", "Nm"),
                                          CONTROL("tz", "Nm"),
                                          {0}};

static const struct key_word AXES[] = {{"world", YOKE_IN_WORLD}, {"link", YOKE_IN_LINK}, {0}};

static const struct device_key KEYS[] = {
    {"in", offsetof(struct force, in), KEY_WORD, .words = AXES,
     .help = "Whether its controls are in the axes of the world, or in its own, which turn with "
             "the link."},
    {0}};

static const struct force DEFAULTS = {YOKE_IN_WORLD};

const struct device_type force_device = {
    "force",
    DEVICE_OTHER,
    MOUNT_LINK_FRAME,
    KEYS,
    &DEFAULTS,
    sizeof DEFAULTS,
    .controls = CONTROLS,
    .setup = set_up_force,
    .apply = apply_force,
    .help = "Pushes a link with the force and the torque that its six controls give."};
