/* The <camera> or <lidar> of a sensor. */
#include <string.h>

#include "kernel/formats/common/tree.h"
#include "kernel/formats/gazebo/readers.h"

enum { MOST_RINGS = 1024 };

/* What cameras and lidars share. `range` is the nearest and the farthest. */
static int set_view(const struct reading *reading, double fov, bool fov_is_possible,
                    const double *range)
{
    bool gimbal = false, has_range = range[0] >= 0 && range[1] > range[0];
    if (xml_bool(reading->block, "yoke:gimbal", &gimbal, reading->report) < 0)
        return -1;
    reading_set(reading, "fov", &fov, 1);
    reading_set(reading, "range", range, 2);
    reading_set(reading, "gimbal", &(double){gimbal}, 1);
    if (has_range && fov_is_possible)
        return 0;
    loader_warn_once(reading->loader, reading->element->place, "sensor '%s' has %s; leaving it out",
                     reading->device->name,
                     has_range ? "an impossible field of view, which is in radians"
                               : "an empty range");
    return LEFT_OUT;
}

/* <intrinsics> describe the image as it is taken, and <projection> the same once it is rectified.
 * The second serves where the first is absent. */
static int read_lens(const struct reading *reading)
{
    static const char *const tags[][3] = {{"fx", "lens/intrinsics/fx", "lens/projection/p_fx"},
                                          {"fy", "lens/intrinsics/fy", "lens/projection/p_fy"},
                                          {"cx", "lens/intrinsics/cx", "lens/projection/p_cx"},
                                          {"cy", "lens/intrinsics/cy", "lens/projection/p_cy"},
                                          {"skew", "lens/intrinsics/s", "lens/projection/s"}};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        double taken = NAN, rectified = NAN;
        if (reading_numbers(reading, reading->block, tags[i][1], &taken, 1) < 0 ||
            reading_numbers(reading, reading->block, tags[i][2], &rectified, 1) < 0)
            return -1;
        if (fabs(taken - rectified) > 1e-6)
            loader_warn_once(reading->loader, xml_child(reading->block, "lens/projection")->place,
                             "a <projection> that differs from the <intrinsics> is not simulated");
        if (!isnan(taken) || !isnan(rectified))
            reading_set(reading, tags[i][0], isnan(taken) ? &rectified : &taken, 1);
    }
    return 0;
}

/* <center> is a fraction of the image. Yoke, like OpenCV, distorts about the principal point. */
static int read_distortion(const struct reading *reading, const double size[2])
{
    static const char *const tags[] = {"k1", "k2", "p1", "p2", "k3"};
    const struct xml *distortion = xml_child(reading->block, "distortion");
    double terms[COUNT_OF(tags)] = {0}, center[2] = {NAN, NAN};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (reading_numbers(reading, distortion, tags[i], &terms[i], 1) < 0)
            return -1;
    if (reading_numbers(reading, distortion, "center", center, 2) < 0)
        return -1;
    reading_set(reading, "distortion", terms, COUNT_OF(terms));
    for (size_t i = 0; i < 2; i++) {
        struct numbers principal = description_get(reading->device, i ? "cy" : "cx");
        double pixel = principal.count ? *principal.values : size[i] / 2;
        if (center[i] != 0.5 && fabs(center[i] * size[i] - pixel) > 1) {
            loader_warn_once(reading->loader, distortion->place,
                             "a <center> of distortion away from the principal point is not "
                             "simulated; give <cx> and <cy> in <lens><intrinsics>");
            break;
        }
    }
    return 0;
}

static int read_clip(const struct reading *reading, const char *path, double range[2])
{
    const struct xml *clip = xml_child(reading->block, path);
    if (reading_numbers(reading, clip, "near", &range[0], 1) < 0)
        return -1;
    return reading_numbers(reading, clip, "far", &range[1], 1);
}

int read_camera(struct reading *reading)
{
    const struct xml *camera = reading->block, *noise = xml_child(camera, "noise");
    const char *type = xml_attribute(reading->element, "type");
    bool only_depth = strstr(type, "depth"), has_depth = only_depth || strstr(type, "rgbd");
    double size[2] = {320, 240}, fov = 1.047, range[2] = {0.1, 100};
    struct pose offset;
    if (gazebo_read_pose(reading->loader, xml_child(camera, "pose"), &offset) < 0 ||
        reading_numbers(reading, camera, "image/width", &size[0], 1) < 0 ||
        reading_numbers(reading, camera, "image/height", &size[1], 1) < 0 ||
        reading_numbers(reading, camera, "horizontal_fov", &fov, 1) < 0 ||
        read_clip(reading, "clip", range) < 0 || read_lens(reading) < 0 ||
        read_distortion(reading, size) < 0 ||
        (!only_depth && read_noise(reading, "color", &noise, 1) < 0) ||
        (has_depth && read_noise(reading, "depth", &noise, 1) < 0))
        return -1;
    double depths[2] = {range[0], range[1]};
    if (read_clip(reading, "depth_camera/clip", depths) < 0)
        return -1;
    reading->device->pose = pose_compose(reading->device->pose, offset);
    reading_set(reading, "width", &size[0], 1);
    reading_set(reading, "height", &size[1], 1);
    reading_set(reading, "depth_range", depths, 2);
    reading_set(reading, "segmentation", &(double){strstr(type, "segmentation") != NULL}, 1);
    return set_view(reading, fov, fov > 0 && fov <= 3.14, range);
}

struct sweep {
    double count, lower, upper;
};

/* A sweep gives <samples> times <resolution> ranges. */
static int read_sweep(const struct reading *reading, const struct xml *element, struct sweep *sweep)
{
    double ends[2] = {0}, resolution = 1;
    if (reading_numbers(reading, element, "samples", &sweep->count, 1) < 0 ||
        reading_numbers(reading, element, "resolution", &resolution, 1) < 0 ||
        reading_numbers(reading, element, "min_angle", &ends[0], 1) < 0 ||
        reading_numbers(reading, element, "max_angle", &ends[1], 1) < 0)
        return -1;
    warn_of_degrees(reading->loader, element, ends, COUNT_OF(ends));
    if (resolution > 0 && resolution != 1 && sweep->count >= 1)
        sweep->count = fmax(floor(sweep->count * resolution + 1e-9), 1);
    sweep->lower = fmin(ends[0], ends[1]), sweep->upper = fmax(ends[0], ends[1]);
    return 0;
}

static int read_elevations(const struct reading *reading, const struct xml *vertical)
{
    struct sweep up = {.count = 1};
    double angles[MOST_RINGS];
    if (read_sweep(reading, vertical, &up) < 0)
        return -1;
    if (up.count < 1 || up.count > MOST_RINGS || up.count != floor(up.count))
        return report_error(reading->report, vertical->place,
                            "<samples> is '%.100s'; expected a whole number from 1 to %d",
                            xml_text(vertical, "samples", "1"), MOST_RINGS);
    size_t count = (size_t)up.count;
    for (size_t i = 0; i < count; i++)
        angles[i] = i ? up.lower + (up.upper - up.lower) * (double)i / (up.count - 1) : up.lower;
    if (reading_numbers(reading, vertical, "yoke:elevations", angles, count) < 0)
        return -1;
    reading_set(reading, "elevations", angles, count);
    return 0;
}

int read_lidar(struct reading *reading)
{
    const struct xml *lidar = reading->block, *noise = xml_child(lidar, "noise");
    struct sweep across = {.count = 640};
    double range[2] = {0}, resolution = 0;
    if (read_sweep(reading, xml_child(lidar, "scan/horizontal"), &across) < 0 ||
        read_elevations(reading, xml_child(lidar, "scan/vertical")) < 0 ||
        reading_numbers(reading, lidar, "range/min", &range[0], 1) < 0 ||
        reading_numbers(reading, lidar, "range/max", &range[1], 1) < 0 ||
        reading_numbers(reading, lidar, "range/resolution", &resolution, 1) < 0 ||
        read_noise(reading, "range", &noise, 1) < 0)
        return -1;
    reading_set(reading, "columns", &across.count, 1);
    /* Gazebo takes a scan at once, and the programs that are tuned on its planar ones count on it.
     * A saved world has the key itself. */
    if (description_get(reading->device, "elevations").count == 1 &&
        !xml_attribute(reading->element, "yoke:rank"))
        reading_set(reading, "instant", &(double){1}, 1);
    if (resolution > 0)
        reading_set(reading, "resolution.range", &resolution, 1);
    /* A whole turn is often written short by one ray. Its rays then start at the first angle. */
    double span = across.upper - across.lower;
    bool whole = across.count > 8 && span * (1 + 1.5 / across.count) >= 2 * M_PI;
    double heading = remainder(across.lower + (whole ? M_PI : span / 2), 2 * M_PI);
    reading_set(reading, "heading", &heading, 1);
    return set_view(reading, whole ? 2 * M_PI : fmin(span, 2 * M_PI), true, range);
}
