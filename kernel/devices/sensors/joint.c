/* An encoder on one axis, with the effort that its motor applied. */
#include "kernel/devices/filters/filters.h"
#include "shm/base/number.h"

/* Data sheets give an encoder's resolution in counts for a turn. */
static int set_up_joint(struct device *device, const struct device_setup *setup)
{
    double step = *filters_of(device)->errors[0][ERROR_RESOLUTION];
    bool slides = setup->model->axes[device->axis].slides;
    if (step > 2 * M_PI)
        report_warning(setup->report, device->place,
                       "the position of '%s' has a resolution of %s %s, which is the size of one "
                       "step; for that many counts in a %s, give %.6g",
                       device->name, NUMBER(step), slides ? "m" : "rad", slides ? "metre" : "turn",
                       (slides ? 1 : 2 * M_PI) / step);
    return 0;
}

static void read_joint(const struct device_context *context, double *outputs)
{
    size_t axis = context->device->axis;
    outputs[0] = context->motion->positions[axis];
    outputs[1] = context->motion->velocities[axis];
    outputs[2] = context->drives[axis].applied;
}

const struct device_type joint_device = {
    "joint",
    DEVICE_SENSOR,
    MOUNT_AXIS,
    .outputs = {{"position", ELEMENTS_ONE, "rad", "m"},
                {"velocity", ELEMENTS_ONE, "rad/s", "m/s"},
                {"effort", ELEMENTS_ONE, "Nm", "N"}},
    .setup = set_up_joint,
    .read = read_joint,
    .help = "Reads the position, velocity and effort of one joint."};
