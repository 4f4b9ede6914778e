/* The wrench that a joint carries, about the sensor. */
#include "kernel/devices/sensors/probed.h"

enum { IN_SENSOR, IN_CHILD, IN_PARENT };

struct force_torque {
    double frame;     /* whose axes it is given in */
    double direction; /* 1 for what the child exerts on the parent, or -1 */
};

static int set_up_wrench(struct device *device, const struct device_setup *setup)
{
    const struct force_torque *own = device->parameters;
    device->probes_parent =
        own->frame == IN_PARENT && model_parent(setup->model, device->link) != NONE;
    return 0;
}

static struct vec3 as_measured(const struct device_context *context, struct vec3 vector)
{
    const struct force_torque *own = context->device->parameters;
    const struct probe *link = context->probe + context->device->probes_parent;
    vector = vec3_scale(vector, own->direction);
    return own->frame == IN_SENSOR ? in_sensor_axes(context, vector)
                                   : quat_unrotate(link->state.pose.rotation, vector);
}

static void read_wrench(const struct device_context *context, double *outputs)
{
    struct screw wrench = context->probe->wrench;
    vec3_store(outputs, as_measured(context, wrench.linear));
    vec3_store(outputs + 3, as_measured(context, torque_about(wrench, probed_offset(context))));
}

static const struct key_word FRAMES[] = {
    {"sensor", IN_SENSOR}, {"child", IN_CHILD}, {"parent", IN_PARENT}, {0}};
static const struct key_word DIRECTIONS[] = {{"child_to_parent", 1}, {"parent_to_child", -1}, {0}};

static const struct device_key KEYS[] = {
    {"frame", offsetof(struct force_torque, frame), KEY_WORD, .words = FRAMES, .optional = true,
     .help = "Whose axes it reports in: its own, or those of the joint's child or parent."},
    {"direction", offsetof(struct force_torque, direction), KEY_WORD, .words = DIRECTIONS,
     .optional = true,
     .help = "Whether it reports what the child exerts on the parent, or the opposite."},
    {0},
};

const struct device_type force_torque_device = {
    "force_torque",
    DEVICE_SENSOR,
    MOUNT_JOINT_FRAME,
    KEYS,
    &(const struct force_torque){IN_SENSOR, 1},
    sizeof(struct force_torque),
    .outputs = {{"force", ELEMENTS_XYZ, "N", NULL}, {"torque", ELEMENTS_XYZ, "Nm", NULL}},
    .needs_probe = true,
    .setup = set_up_wrench,
    .read = read_wrench,
    .help = "Reads the force and the torque that pass through a joint."};
