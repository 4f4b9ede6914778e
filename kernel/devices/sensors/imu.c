/* An accelerometer and a gyroscope in the sensor's axes, and its attitude in a reference frame. */
#include "kernel/devices/sensors/probed.h"

/* What its attitude is measured in. START is its own frame at step 0, which is then its state. */
enum reference { WORLD, START, ENU };

struct imu {
    double reference;
    struct vec3 reference_rpy;
};

static int set_up_imu(struct device *device, const struct device_setup *setup)
{
    (void)setup;
    device->state_size = ((const struct imu *)device->parameters)->reference == START ? 3 : 0;
    return 0;
}

static void remember_attitude(const struct device_context *context)
{
    if (context->state->count)
        vec3_store(context->state->numbers, quat_to_turn(device_start_pose(context).rotation));
}

static struct quat in_reference_frame(const struct device_context *context, struct quat rotation)
{
    const struct imu *imu = context->device->parameters;
    if (context->state->count)
        rotation = quat_multiply(quat_inverse(quat_from_turn(vec3_load(context->state->numbers))),
                                 rotation);
    if (imu->reference == ENU && context->environment->origin.heading != 0)
        rotation = quat_multiply(world_to_enu(context->environment->origin), rotation);
    if (vec3_dot(imu->reference_rpy, imu->reference_rpy) > 0)
        rotation = quat_multiply(quat_inverse(quat_from_rpy(imu->reference_rpy)), rotation);
    return rotation;
}

static void read_imu(const struct device_context *context, double *outputs)
{
    struct quat rotation = device_pose(context).rotation;
    struct vec3 specific_force =
        vec3_sub(probed_acceleration(context), context->environment->gravity);
    struct vec3 spin = context->motion->links[context->device->link].twist.angular;
    vec3_store(outputs, in_sensor_axes(context, specific_force));
    vec3_store(outputs + 3, quat_unrotate(rotation, spin));
    vec3_store(outputs + 6, quat_to_rpy(in_reference_frame(context, rotation)));
}

static const struct device_key KEYS[] = {
    {"reference", offsetof(struct imu, reference), KEY_WORD,
     .words = (const struct key_word[]){{"world", WORLD}, {"start", START}, {"enu", ENU}, {0}},
     .optional = true,
     .help = "The frame of its `rpy`: the world's, its own at step 0, or east-north-up."},
    {"reference_rpy", offsetof(struct imu, reference_rpy), KEY_VECTOR, ANY_NUMBER, .optional = true,
     .unit = "rad", .help = "Turns that frame."},
    {0},
};

const struct device_type imu_device = {
    "imu",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    KEYS,
    .parameter_size = sizeof(struct imu),
    .outputs = {{"acceleration", ELEMENTS_XYZ, "m/s^2", NULL},
                {"angular_velocity", ELEMENTS_XYZ, "rad/s", NULL},
                {"rpy", ELEMENTS_RPY, "rad", NULL}},
    .needs_probe = true,
    .setup = set_up_imu,
    .reset = remember_attitude,
    .read = read_imu,
    .help = "An accelerometer and a gyro, with an attitude."};
