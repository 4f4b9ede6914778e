/* Cameras and lidars. Another process renders them, so a frame only says where each looks from. */
#include "kernel/devices/device.h"

enum { MOST_RINGS = 1024, MOST_PIXELS = 4096 * 4096, MOST_RAYS = 1 << 20 };
enum { MOST_PERIOD_STEPS = 1 << 30 };

#define DEGREE (M_PI / 180)

struct optics {
    double width, height, fov, rate, range[2], noise, gimbal, preset;
    struct numbers elevations; /* of a lidar's rings */
};

static const struct control GIMBAL_CONTROLS[] = {
    {"roll", YOKE_PRESCRIBED, "rad", -INFINITY, .upper = INFINITY},
    {"pitch", YOKE_PRESCRIBED, "rad", -INFINITY, .upper = INFINITY},
    {"yaw", YOKE_PRESCRIBED, "rad", -INFINITY, .upper = INFINITY},
    {0},
};

static int set_up_optics(struct device *device, const struct device_setup *setup)
{
    const struct optics *own = device->parameters;
    int most = own->elevations.count ? MOST_RAYS : MOST_PIXELS;
    if (own->range[0] >= own->range[1])
        return report_error(setup->report, device->place,
                            "the range of '%s' is empty; write [nearest, farthest] in that order",
                            device->name);
    if (own->width * own->height > most)
        return report_error(setup->report, device->place,
                            "the %s '%s' has %.0f by %.0f rays; keep to %d", device->type->name,
                            device->name, own->width, own->height, most);
    yoke_optics_info info = {
        .period = clamp(1 / own->rate, setup->step_size, MOST_PERIOD_STEPS * setup->step_size),
        .width = (size_t)own->width,
        .height = (size_t)own->height,
        .fov = own->fov,
        .min_range = own->range[0],
        .max_range = own->range[1],
        .noise = own->noise,
        .elevations = own->elevations.values,
        .gimbal = own->gimbal != 0};
    device->optics = ARENA_COPY(setup->arena, &info, 1);
    device->controls = info.gimbal ? GIMBAL_CONTROLS : NULL;
    return 0;
}

static int set_up_lidar(struct device *device, const struct device_setup *setup)
{
    struct optics *own = device->parameters;
    const double *angles = own->elevations.values;
    bool valid = own->elevations.count >= 1 && own->elevations.count <= MOST_RINGS;
    for (size_t i = 1; i < own->elevations.count; i++)
        valid &= angles[i] >= angles[i - 1];
    if (!valid)
        return report_error(setup->report, device->place,
                            "the elevations of '%s' make no rings; list 1 to %d angles that rise",
                            device->name, MOST_RINGS);
    own->height = (double)own->elevations.count;
    own->fov = own->fov >= 6.28 ? 2 * M_PI : own->fov;
    return set_up_optics(device, setup);
}

/* A gimbal's angles are in the world, and start as those of its mount. */
static void level_gimbal(const struct device_context *context)
{
    const struct device *device = context->device;
    if (!device->optics->gimbal)
        return;
    struct arena scratch = {0};
    struct pose *poses = ARENA_NEW(&scratch, struct pose, context->model->link_count);
    model_link_poses(context->model, poses);
    vec3_store(context->controls,
               quat_to_rpy(pose_compose(poses[device->link], device->pose).rotation));
    arena_free(&scratch);
}

static void read_viewpoint(const struct device_context *context, double *outputs)
{
    struct pose pose = device_pose(context);
    if (context->device->optics->gimbal)
        pose.rotation = quat_from_rpy(vec3_load(context->controls));
    vec3_store(outputs, pose.position);
    quat_store(outputs + 3, pose.rotation);
}

#define AT(member) offsetof(struct optics, member)
#define SAMPLES KEY_WHOLE, 1, 16384, .expected = "a whole number from 1 to 16384"

static const struct device_key CAMERA_KEYS[] = {
    {"width", AT(width), SAMPLES},
    {"height", AT(height), SAMPLES},
    {"fov", AT(fov), KEY_NUMBER, DBL_MIN, 3.14, .expected = "radians above 0, up to 3.14"},
    {"rate", AT(rate), KEY_NUMBER, POSITIVE},
    {"range", AT(range), KEY_PAIR, NOT_NEGATIVE},
    {"gimbal", AT(gimbal), .form = KEY_FLAG},
    {0},
};

const struct device_type camera_device = {
    "camera",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    CAMERA_KEYS,
    &(const struct optics){640, 480, M_PI / 3, 30, .range = {0.05, 1000}},
    sizeof(struct optics),
    .outputs = {{"pose", ELEMENTS_POSE, NULL, NULL}},
    .setup = set_up_optics,
    .reset = level_gimbal,
    .read = read_viewpoint};

/* The only preset is also what a lidar is unless its keys say otherwise. */
static const double VLP16_ELEVATIONS[] = {
    -15 * DEGREE, -13 * DEGREE, -11 * DEGREE, -9 * DEGREE, -7 * DEGREE, -5 * DEGREE,
    -3 * DEGREE,  -1 * DEGREE,  1 * DEGREE,   3 * DEGREE,  5 * DEGREE,  7 * DEGREE,
    9 * DEGREE,   11 * DEGREE,  13 * DEGREE,  15 * DEGREE,
};

static const struct optics VLP16 = {1800, .fov = 2 * M_PI, .rate = 10, .range = {0.4, 100},
                                    .elevations = {VLP16_ELEVATIONS, COUNT_OF(VLP16_ELEVATIONS)}};

static const struct device_key LIDAR_KEYS[] = {
    {"preset", AT(preset), KEY_WORD, .words = (const struct key_word[]){{"vlp16", 0}, {0}}},
    {"elevations", AT(elevations), KEY_LIST, -M_PI, M_PI, .expected = "radians from -pi to pi"},
    {"columns", AT(width), SAMPLES},
    {"fov", AT(fov), KEY_NUMBER, 0, 6.3, .expected = "radians from 0 to a full turn"},
    {"rate", AT(rate), KEY_NUMBER, POSITIVE},
    {"range", AT(range), KEY_PAIR, NOT_NEGATIVE},
    {"noise", AT(noise), KEY_NUMBER, NOT_NEGATIVE},
    {"gimbal", AT(gimbal), .form = KEY_FLAG},
    {0},
};

const struct device_type lidar_device = {"lidar",
                                         DEVICE_SENSOR,
                                         MOUNT_LINK_FRAME,
                                         LIDAR_KEYS,
                                         &VLP16,
                                         sizeof VLP16,
                                         .outputs = {{"pose", ELEMENTS_POSE, NULL, NULL}},
                                         .setup = set_up_lidar,
                                         .reset = level_gimbal,
                                         .read = read_viewpoint};
