/* What a scene says of a camera or a lidar, besides where it is. */
#include <string.h>

#include "kernel/scene/parts.h"

enum { MOST_PIXELS_ACROSS = 8192, MOST_RINGS = 256, MOST_COLUMNS = 16384 };
enum { MOST_PIXELS = 4096 * 4096, MOST_RAYS = 1 << 20, MOST_PERIOD_STEPS = 1 << 30 };

#define DEGREE (M_PI / 180)
#define FARTHEST 1e6

static const double VLP16_ELEVATIONS[] = {
    -15 * DEGREE, -13 * DEGREE, -11 * DEGREE, -9 * DEGREE, -7 * DEGREE, -5 * DEGREE,
    -3 * DEGREE,  -1 * DEGREE,  1 * DEGREE,   3 * DEGREE,  5 * DEGREE,  7 * DEGREE,
    9 * DEGREE,   11 * DEGREE,  13 * DEGREE,  15 * DEGREE,
};

static const yoke_optics_info VLP16 = {.period = 0.1,
                                       .width = 1800,
                                       .height = COUNT_OF(VLP16_ELEVATIONS),
                                       .fov = 2 * M_PI,
                                       .min_range = 0.4,
                                       .max_range = 100,
                                       .elevations = VLP16_ELEVATIONS};

static const yoke_optics_info CAMERA = {.period = 1.0 / 30,
                                        .width = 640,
                                        .height = 480,
                                        .fov = M_PI / 3,
                                        .min_range = 0.05,
                                        .max_range = 1000};

bool has_optics(const struct sensor *sensor)
{
    return !strcmp(sensor->type->name, "camera") || !strcmp(sensor->type->name, "lidar");
}

static int read_pixels(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, 1, MOST_PIXELS_ACROSS, to);
}

static int read_columns(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, 1, MOST_COLUMNS, to);
}

static int read_camera_fov(struct loader *loader, const struct entry *entry, void *to)
{
    return read_between(loader, entry, 1e-4, 3.1, "radians from 0.0001 to 3.1", to);
}

static int read_lidar_fov(struct loader *loader, const struct entry *entry, void *to)
{
    double *fov = to;
    if (read_between(loader, entry, 1e-4, 6.3, "radians from 0.0001 to a full turn", fov) < 0)
        return -1;
    *fov = *fov >= 6.28 ? 2 * M_PI : *fov;
    return 0;
}

static int read_rate(struct loader *loader, const struct entry *entry, void *to)
{
    double rate;
    if (read_between(loader, entry, 1e-3, 1e6, "hertz from 0.001 to 1e6", &rate) < 0)
        return -1;
    *(double *)to = 1 / rate;
    return 0;
}

static int read_range(struct loader *loader, const struct entry *entry, void *to)
{
    yoke_optics_info *optics = to;
    double range[2];
    if (read_numbers(loader, entry, read_not_negative, 2, "[nearest, farthest]", range) < 0)
        return -1;
    if (range[0] >= range[1] || range[1] > FARTHEST)
        return wrong_value(loader, entry, "[nearest, farthest] in that order, within 1e6 m");
    optics->min_range = range[0];
    optics->max_range = range[1];
    return 0;
}

/* The only one is also what a lidar is unless its keys say otherwise. */
static int read_preset(struct loader *loader, const struct entry *entry, void *to)
{
    size_t index;
    *(yoke_optics_info *)to = VLP16;
    return read_choice(loader, entry, (const char *const[]){"vlp16"}, 1, &index);
}

static int read_elevations(struct loader *loader, const struct entry *entry, void *to)
{
    yoke_optics_info *optics = to;
    if (expect_list(loader, entry, &optics->height) < 0)
        return -1;
    if (optics->height < 1 || optics->height > MOST_RINGS)
        return wrong_value(loader, entry, "a list of 1 to 256 angles");
    double *angles = ARENA_NEW(loader->arena, double, optics->height);
    optics->elevations = angles;
    for (size_t i = 0; i < optics->height; i++) {
        struct entry item = list_item(entry, i);
        if (read_between(loader, &item, -M_PI_2, M_PI_2, "radians from -pi/2 to pi/2", &angles[i]) <
            0)
            return -1;
        if (i > 0 && angles[i] <= angles[i - 1])
            return wrong_value(loader, &item, "angles that rise from one ring to the next");
    }
    return 0;
}

#define AT(member) .offset = offsetof(yoke_optics_info, member)

static const struct key CAMERA_KEYS[] = {
    {"width", read_pixels, AT(width)},
    {"height", read_pixels, AT(height)},
    {"fov", read_camera_fov, AT(fov)},
    {"rate", read_rate, AT(period)},
    {"range", read_range, .offset = 0},
    {"gimbal", read_switch, AT(gimbal)},
    {0},
};

static const struct key LIDAR_KEYS[] = {
    {"preset", read_preset, .offset = 0},    {"elevations", read_elevations, .offset = 0},
    {"columns", read_columns, AT(width)},    {"fov", read_lidar_fov, AT(fov)},
    {"rate", read_rate, AT(period)},         {"range", read_range, .offset = 0},
    {"noise", read_not_negative, AT(noise)}, {0},
};

int read_optics(struct loader *loader, const struct entry *entry, const struct key *others,
                struct sensor *sensor)
{
    bool camera = !strcmp(sensor->type->name, "camera");
    const struct key *keys = camera ? CAMERA_KEYS : LIDAR_KEYS;
    sensor->optics = camera ? CAMERA : VLP16;
    if (check_keys(loader, entry, join_keys(others, keys, loader->arena)) < 0)
        return -1;
    return read_known_keys(loader, entry, keys, &sensor->optics);
}

int settle_optics(struct loader *loader, struct place place, double step_size,
                  struct sensor *sensor)
{
    yoke_optics_info *optics = &sensor->optics;
    int most = optics->elevations ? MOST_RAYS : MOST_PIXELS;
    if ((double)optics->width * (double)optics->height > most)
        return report_error(loader->report, place, "the %s '%s' has %zu by %zu rays; keep to %d",
                            sensor->type->name, sensor->name, optics->width, optics->height, most);
    optics->period = fmin(fmax(optics->period, step_size), MOST_PERIOD_STEPS * step_size);
    return 0;
}
