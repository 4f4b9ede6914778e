/* Cameras and lidars. Another process renders them, so a frame only says where each looks from. */
#include "kernel/devices/filters/filters.h"

enum { MOST_RINGS = 1024, MOST_PIXELS = 4096 * 4096, MOST_RAYS = 1 << 20 };
enum { MOST_PERIOD_STEPS = 1 << 30, MOST_DELAY_PERIODS = 64 };

#define DEGREE (M_PI / 180)

struct optics {
    double width, height, fov, rate, range[2], gimbal, preset, heading, on_demand;
    struct numbers elevations;                                 /* of a lidar's rings */
    double fx, fy, cx, cy, skew, depth_range[2], segmentation; /* NAN follows from the others */
    double depth_only, instant;
    struct numbers distortion;
};

static const struct control GIMBAL_CONTROLS[] = {
    {"roll", YOKE_PRESCRIBED, "rad", -INFINITY, .upper = INFINITY},
    {"pitch", YOKE_PRESCRIBED, "rad", -INFINITY, .upper = INFINITY},
    {"yaw", YOKE_PRESCRIBED, "rad", -INFINITY, .upper = INFINITY},
    {0},
};

/* `info` has what only a camera has. */
static int set_up_optics(struct device *device, const struct device_setup *setup,
                         yoke_optics_info info)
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
    info.period = clamp(1 / own->rate, setup->step_size, MOST_PERIOD_STEPS * setup->step_size);
    double periods = ceil(filters_of(device)->delay / info.period - 1e-9);
    info.slots = YOKE_CAPTURE_SLOTS - 1 + (size_t)clamp(periods, 1, MOST_DELAY_PERIODS);
    info.width = (size_t)own->width;
    info.height = (size_t)own->height;
    info.fov = own->fov;
    info.min_range = own->range[0];
    info.max_range = own->range[1];
    info.elevations = own->elevations.values;
    info.gimbal = own->gimbal != 0;
    device->optics = ARENA_COPY(setup->arena, &info, 1);
    device->controls = info.gimbal ? GIMBAL_CONTROLS : NULL;
    return 0;
}

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

static int set_up_camera(struct device *device, const struct device_setup *setup)
{
    struct optics *own = device->parameters;
    yoke_optics_info info = {
        .segmentation = own->segmentation != 0,
        .depth_only = own->depth_only != 0,
        .on_demand = own->on_demand != 0,
        .fx = given_or(own->fx, given_or(own->fy, own->width / 2 / tan(own->fov / 2))),
        .cx = given_or(own->cx, (own->width - 1) / 2),
        .cy = given_or(own->cy, (own->height - 1) / 2),
        .skew = own->skew,
        .min_depth = fmax(own->depth_range[0], own->range[0]),
        .max_depth = fmin(own->depth_range[1], own->range[1])};
    info.fy = given_or(own->fy, info.fx);
    if (!isnan(own->fx) || !isnan(own->fy))
        own->fov = clamp(2 * atan(own->width / 2 / info.fx), DBL_MIN, 3.14);
    if (own->distortion.count > COUNT_OF(info.distortion))
        return report_error(setup->report, device->place,
                            "the distortion of '%s' has %zu numbers; write [k1, k2, p1, p2, k3]",
                            device->name, own->distortion.count);
    for (size_t i = 0; i < own->distortion.count; i++)
        info.distortion[i] = own->distortion.values[i];
    if (own->range[0] < own->range[1] && info.min_depth >= info.max_depth)
        return report_error(setup->report, device->place,
                            "the depth_range of '%s' is empty; write [nearest, farthest] within "
                            "its range",
                            device->name);
    return set_up_optics(device, setup, info);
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
    return set_up_optics(device, setup,
                         (yoke_optics_info){.heading = own->heading, .instant = own->instant != 0});
}

/* A gimbal's angles are in the world, and start as those of its mount. */
static void level_gimbal(const struct device_context *context)
{
    const struct device *device = context->device;
    if (!device->optics->gimbal)
        return;
    vec3_store(context->controls, quat_to_rpy(device_start_pose(context).rotation));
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
#define FOCAL_LENGTH KEY_NUMBER, 1e-3, 1e9, "pixels from 0.001 to 1e9", .optional = true
#define PIXELS KEY_NUMBER, -1e6, 1e6, "pixels within a million", .optional = true

static const struct device_key CAMERA_KEYS[] = {
    {"width", AT(width), SAMPLES,
     .help = "The columns of pixels; an image has at most 4096² pixels in all."},
    {"height", AT(height), SAMPLES, .help = "The rows of pixels."},
    {"fov", AT(fov), KEY_NUMBER, DBL_MIN, 3.14, .expected = "radians above 0, up to 3.14",
     .unit = "rad", .help = "The horizontal field of view."},
    {"rate", AT(rate), KEY_NUMBER, POSITIVE,
     .help = "Images a second, with at most one in a step."},
    {"range", AT(range), KEY_PAIR, NOT_NEGATIVE,
     .help = "The nearest and the farthest distance that it sees."},
    {"gimbal", AT(gimbal), .form = KEY_FLAG,
     .help = "Adds controls for its roll, pitch and yaw in the world."},
    {"fx", AT(fx), FOCAL_LENGTH,
     .help = "The horizontal focal length in pixels, which wins over `fov`.",
     .usual = "`fy`, or from `fov`"},
    {"fy", AT(fy), FOCAL_LENGTH, .help = "The vertical focal length in pixels.", .usual = "`fx`"},
    {"cx", AT(cx), PIXELS, .help = "The column at which the x axis meets the image.",
     .usual = "(`width` - 1) / 2"},
    {"cy", AT(cy), PIXELS, .help = "The row at which it does.", .usual = "(`height` - 1) / 2"},
    {"skew", AT(skew), PIXELS, .help = "The second number of the camera matrix."},
    {"distortion", AT(distortion), KEY_LIST, -1e6, 1e6, "numbers within a million",
     .optional = true,
     .help = "Up to five of `[k1, k2, p1, p2, k3]`, as in OpenCV and ROS's `plumb_bob`."},
    {"depth_range", AT(depth_range), KEY_PAIR, NOT_NEGATIVE, .optional = true,
     .help = "The nearest and the farthest depth that it measures.", .usual = "`range`"},
    {"segmentation", AT(segmentation), KEY_FLAG, .optional = true,
     .help = "Adds an image of which object and link each pixel shows."},
    {"depth_only", AT(depth_only), KEY_FLAG, .optional = true,
     .help = "Leaves out the colour, which saves time."},
    {"on_demand", AT(on_demand), KEY_FLAG, .optional = true,
     .help = "It is not recorded, and takes no memory until someone subscribes."},
    {0},
};

const struct device_type camera_device = {
    "camera",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    CAMERA_KEYS,
    &(const struct optics){640, 480, M_PI / 3, 30, .range = {0.05, 1000}, .fx = NAN, .fy = NAN,
                           .cx = NAN, .cy = NAN, .depth_range = {0, DBL_MAX}},
    sizeof(struct optics),
    .outputs = {{"pose", ELEMENTS_POSE, NULL, NULL}},
    .controls = GIMBAL_CONTROLS,
    .rendered = (const struct output[]){{"depth", .elements = ELEMENTS_ONE},
                                        {"color", .elements = ELEMENTS_ONE},
                                        {0}},
    .setup = set_up_camera,
    .reset = level_gimbal,
    .read = read_viewpoint,
    .help = "A colour and depth camera that looks along its x axis, with z up."};

/* The only preset is also what a lidar is unless its keys say otherwise. */
static const double VLP16_ELEVATIONS[] = {
    -15 * DEGREE, -13 * DEGREE, -11 * DEGREE, -9 * DEGREE, -7 * DEGREE, -5 * DEGREE,
    -3 * DEGREE,  -1 * DEGREE,  1 * DEGREE,   3 * DEGREE,  5 * DEGREE,  7 * DEGREE,
    9 * DEGREE,   11 * DEGREE,  13 * DEGREE,  15 * DEGREE,
};

static const struct optics VLP16 = {1800, .fov = 2 * M_PI, .rate = 10, .range = {0.4, 100},
                                    .elevations = {VLP16_ELEVATIONS, COUNT_OF(VLP16_ELEVATIONS)}};

static const struct device_key LIDAR_KEYS[] = {
    {"preset", AT(preset), KEY_WORD, .words = (const struct key_word[]){{"vlp16", 0}, {0}},
     .help = "The model whose values are the defaults."},
    {"elevations", AT(elevations), KEY_LIST, -M_PI, M_PI, .expected = "radians from -pi to pi",
     .unit = "rad", .help = "The angles of up to 1024 rings, rising.",
     .usual = "16 from -15° to 15°"},
    {"heading", AT(heading), KEY_NUMBER, -6.3, 6.3, "radians within a full turn", .optional = true,
     .unit = "rad", .help = "The middle of its sweep, anticlockwise from x."},
    {"columns", AT(width), SAMPLES,
     .help = "The rays of each ring; a sweep has at most 2^20 in all."},
    {"instant", AT(instant), KEY_FLAG, .optional = true,
     .help = "All rays of a sweep leave at once, so that motion does not skew the cloud."},
    {"fov", AT(fov), KEY_NUMBER, 0, 6.3, .expected = "radians from 0 to a full turn", .unit = "rad",
     .help = "The horizontal angle that it sweeps."},
    {"rate", AT(rate), KEY_NUMBER, POSITIVE,
     .help = "Sweeps a second, with at most one in a step."},
    {"range", AT(range), KEY_PAIR, NOT_NEGATIVE,
     .help = "The nearest and the farthest distance that it sees."},
    {"gimbal", AT(gimbal), .form = KEY_FLAG,
     .help = "Adds controls for its roll, pitch and yaw in the world."},
    {0},
};

const struct device_type lidar_device = {
    "lidar",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    LIDAR_KEYS,
    &VLP16,
    sizeof VLP16,
    .outputs = {{"pose", ELEMENTS_POSE, NULL, NULL}},
    .controls = GIMBAL_CONTROLS,
    .rendered = (const struct output[]){{"range", .elements = ELEMENTS_ONE}, {0}},
    .setup = set_up_lidar,
    .reset = level_gimbal,
    .read = read_viewpoint,
    .help = "A scanning lidar that turns about its z axis."};
