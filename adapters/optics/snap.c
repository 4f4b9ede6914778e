/* yoke-snap: renders the newest frame into a file. It only reads, and does not need yoke-optics. */
#include <string.h>
#include <strings.h>

#include "adapters/optics/camera.h"
#include "adapters/optics/sensor.h"
#include "shm/base/exit_status.h"
#include "shm/base/number.h"
#include "shm/base/options.h"
#include "shm/base/shown_copy.h"
#include "shm/base/text.h"

enum { MOST_SAMPLES = 4, TRIES = 1000 };

struct settings {
    const char *name, *camera, *from, *at, *depth, *segments;
    uint64_t width, height, samples, copy;
    double fov;
    bool overwrite;
    struct vec3 eye, target;
};

#define AT(member) offsetof(struct settings, member)

static const struct usage USAGE = {
    "yoke snap [FILE] [FLAGS]",
    "Saves a picture of a simulation as it is now, or as its kernel left it.\n"
    "FILE is snap.png by default; one that ends in .jpg is a JPEG. The view is that of the\n"
    "scene's first camera, or without one of the whole scene.\n",
    (const struct flag[]){
        NAME_FLAG(AT(name)),
        COPY_FLAG(AT(copy)),
        {"camera", FLAG_TEXT, AT(camera), "OBJ/SENSOR", "look through this camera"},
        {"from", FLAG_TEXT, AT(from), "X,Y,Z", "look from this point instead of through a camera"},
        {"at", FLAG_TEXT, AT(at), "X,Y,Z", "look at this point; default the middle of the scene"},
        {"width", FLAG_WHOLE, AT(width), "PIXELS",
         "the picture's width; default the camera's, or 1280"},
        {"height", FLAG_WHOLE, AT(height), "PIXELS",
         "the picture's height; by default it keeps the camera's proportions, or 16:9"},
        {"fov", FLAG_NUMBER, AT(fov), "RADIANS",
         "the horizontal field of view; default the camera's, or 1"},
        {"samples", FLAG_WHOLE, AT(samples), "N",
         "smooth edges with N by N rays a pixel; default 1"},
        {"depth", FLAG_TEXT, AT(depth), "FILE", "also save depth, as a 16-bit PNG of millimetres"},
        {"segments", FLAG_TEXT, AT(segments), "FILE",
         "also save object and link ids as a PNG, and list their names"},
        {"overwrite", FLAG_SWITCH, AT(overwrite), NULL, "replace a file that Yoke did not write"},
        {0},
    },
};

struct snap {
    const struct settings *settings;
    yoke_client *client;
    struct arena arena;
    struct report report;
    struct render_world world;
    struct view view;
    struct lens lens;
    const yoke_sensor_info *camera; /* NULL for a free view */
    struct pose pose;
    struct output_file files[3]; /* the picture; then its depth and its segments, if wanted */
    size_t file_count;
};

static int read_point(const char *flag, const char *text, struct vec3 *point, struct report *report)
{
    double xyz[3] = {0};
    const char *next = text;
    for (int i = 0; text && i < 3; i++)
        if (!(next = number_scan(next, &xyz[i])) || *next++ != (i < 2 ? ',' : '\0') ||
            fabs(xyz[i]) > 1e9)
            return report_error(report, NOWHERE, "--%s is '%s'; expected X,Y,Z within 1e9 m", flag,
                                text);
    *point = vec3_load(xyz);
    return 0;
}

/* The name's ending chooses the format. One with no ending gets PNG. */
static int add_file(struct snap *snap, const char *name, bool may_be_jpeg)
{
    const char *dot = strrchr(basename(name), '.');
    bool is_jpeg = may_be_jpeg && dot && (!strcasecmp(dot, ".jpg") || !strcasecmp(dot, ".jpeg"));
    if (dot && !is_jpeg && strcasecmp(dot, ".png") != 0)
        return report_error(&snap->report, (struct place){name, 0},
                            "cannot write this as a '%s' file; expected .png%s", dot,
                            may_be_jpeg ? " or .jpg" : "");
    snap->files[snap->file_count++] =
        (struct output_file){name, .kind = is_jpeg ? OUTPUT_JPEG : OUTPUT_PNG};
    return 0;
}

static int read_settings(char **words, struct settings *settings, struct snap *snap)
{
    struct report *report = &snap->report;
    struct arguments found = {0};
    int result = options_parse(&USAGE, words, settings, &found, &snap->arena, report);
    if (result != 0)
        return result;
    if (found.operands.count > 1 || found.rest)
        return report_error(report, NOWHERE, "yoke snap takes one file; see its --help");
    if (add_file(snap, found.operands.count ? found.operands.items[0] : "snap.png", true) < 0 ||
        (settings->depth && add_file(snap, settings->depth, false) < 0) ||
        (settings->segments && add_file(snap, settings->segments, false) < 0))
        return -1;
    if (settings->camera && (settings->from || settings->at))
        return report_error(report, NOWHERE,
                            "--camera has its own pose; leave out --from and --at");
    if (settings->samples < 1 || settings->samples > MOST_SAMPLES)
        return report_error(report, NOWHERE, "--samples is %llu; expected 1 to %d",
                            (unsigned long long)settings->samples, MOST_SAMPLES);
    if (settings->fov >= M_PI)
        return report_error(report, NOWHERE, "--fov is %s; expected less than pi radians",
                            NUMBER(settings->fov));
    if (read_point("from", settings->from, &settings->eye, report) < 0)
        return -1;
    return read_point("at", settings->at, &settings->target, report);
}

static int find_camera(struct snap *snap)
{
    const struct settings *settings = snap->settings;
    struct hint hint = {.wrong = settings->camera ? settings->camera : ""};
    const yoke_sensor_info *info;
    snap->camera = NULL;
    for (size_t i = 0; !settings->from && !settings->at && (info = yoke_sensor_at(snap->client, i));
         i++) {
        if (!info->optics || info->optics->elevations)
            continue;
        const char *name = sensor_name(snap->client, info, &snap->arena);
        if (!settings->camera || strcmp(name, settings->camera) == 0) {
            snap->camera = info;
            return 0;
        }
        hint_offer(&hint, name);
    }
    if (!settings->camera)
        return 0;
    return report_error(&snap->report, NOWHERE, "there is no camera '%s'; %s", settings->camera,
                        hint_text(&hint));
}

/* Returns an exit status. The kernel may overwrite the frame while it is read, so this retries. */
static int take_frame(struct snap *snap)
{
    struct pose *links = NULL;
    for (int i = 0; i < TRIES; i++) {
        int changed = yoke_refresh(snap->client);
        if (changed == 1 || !links) {
            if (find_camera(snap) < 0)
                return EXIT_BAD_INPUT;
            render_world_build(&snap->world, snap->client, &snap->report);
            links = ARENA_NEW(&snap->arena, struct pose, snap->world.link_count);
        }
        yoke_frame frame;
        if (changed < 0 || yoke_latest(snap->client, &frame) < 0)
            return report_exit(EXIT_RUN_FAILED, &snap->report, NOWHERE, "%s", yoke_error());
        render_world_read_poses(&snap->world, &frame, links);
        if (snap->camera)
            snap->pose =
                pose_load(yoke_values(&frame, sensor_pose_signal(snap->client, snap->camera)));
        if (frame.generation == yoke_world(snap->client)->generation && yoke_intact(&frame)) {
            render_world_update_static(&snap->world, links);
            view_place(&snap->view, &snap->world, links, 1,
                       snap->camera ? snap->camera->object : YOKE_NO_LINK, snap->pose.position);
            return 0;
        }
    }
    return report_exit(EXIT_RUN_FAILED, &snap->report, NOWHERE,
                       "the world changes too fast to be read; pause it first");
}

/* By default from the south-south-east and above, far enough away to see all. */
static struct pose free_pose(const struct snap *snap, const yoke_optics_info *optics)
{
    const struct settings *settings = snap->settings;
    struct RTCBounds a, b = snap->view.others.bounds;
    rtcGetSceneBounds(snap->world.static_body.scene, &a);
    struct vec3 low = {smaller(a.lower_x, b.lower_x), smaller(a.lower_y, b.lower_y),
                       smaller(a.lower_z, b.lower_z)};
    struct vec3 high = {larger(a.upper_x, b.upper_x), larger(a.upper_y, b.upper_y),
                        larger(a.upper_z, b.upper_z)};
    if (!(low.x <= high.x))
        low = (struct vec3){-1, -1, 0}, high = (struct vec3){1, 1, 1};
    struct vec3 target = settings->at ? settings->target : vec3_scale(vec3_add(low, high), 0.5);
    double slope = tan(optics->fov / 2) * fmin((double)optics->height / (double)optics->width, 1);
    double distance = vec3_norm(vec3_sub(high, low)) / 2 / sin(atan(slope));
    struct vec3 eye = settings->from
                          ? settings->eye
                          : vec3_add(target, vec3_scale((struct vec3){0.4, -0.8, 0.447}, distance));
    struct vec3 way = vec3_sub(target, eye);
    double level = hypot(way.x, way.y), yaw = level > 0 ? atan2(way.y, way.x) : M_PI / 2;
    return (struct pose){eye, quat_from_rpy((struct vec3){0, atan2(-way.z, level), yaw})};
}

/* It sees as much across as before. Another proportion adds or takes rows at both edges. */
static void resize_camera(yoke_optics_info *optics, size_t width, size_t height)
{
    double scale = (double)width / (double)optics->width;
    optics->fx *= scale, optics->fy *= scale, optics->skew *= scale;
    optics->cx = (optics->cx + 0.5) * scale - 0.5;
    optics->cy = (optics->cy - ((double)optics->height - 1) / 2) * scale + ((double)height - 1) / 2;
    optics->width = width;
    optics->height = height;
}

static void make_pinhole(yoke_optics_info *optics, double fov)
{
    optics->fov = fov;
    optics->fx = optics->fy = (double)optics->width / 2 / tan(fov / 2);
    optics->cx = ((double)optics->width - 1) / 2;
    optics->cy = ((double)optics->height - 1) / 2;
    optics->skew = 0;
    memset(optics->distortion, 0, sizeof optics->distortion);
}

static int choose_optics(struct snap *snap, yoke_optics_info *optics)
{
    const struct settings *settings = snap->settings;
    *optics = (yoke_optics_info){
        .width = 1280, .height = 720, .fov = 1, .max_range = INFINITY, .max_depth = INFINITY};
    if (snap->camera)
        *optics = *snap->camera->optics;
    uint64_t width = settings->width ? settings->width : optics->width;
    uint64_t height =
        settings->height ? settings->height : (width * optics->height - 1) / optics->width + 1;
    if (width > LARGEST_PICTURE / settings->samples || height > LARGEST_PICTURE / settings->samples)
        return report_error(&snap->report, NOWHERE,
                            "the picture is too large; expected at most %d samples a side",
                            LARGEST_PICTURE);
    resize_camera(optics, width * settings->samples, height * settings->samples);
    if (settings->fov > 0 || !snap->camera)
        make_pinhole(optics, settings->fov > 0 ? settings->fov : optics->fov);
    optics->noise = optics->bias = optics->resolution = 0;
    optics->color_noise = optics->color_bias = optics->color_resolution = 0;
    return 0;
}

/* In place, from n by n samples to each pixel: their mean colour, and the depth and the segment of
 * the nearest. */
static void shrink(struct picture *picture, float *depth, yoke_segment *segments, size_t n)
{
    size_t stride = picture->width, count = n * n;
    if (count < 2)
        return;
    picture->width /= n;
    picture->height /= n;
    for (size_t i = 0; i < picture->width * picture->height; i++) {
        size_t first = i / picture->width * n * stride + i % picture->width * n, sums[3] = {0};
        size_t nearest = first;
        for (size_t k = 0; k < count; k++) {
            size_t at = first + k / n * stride + k % n;
            nearest = depth[at] < depth[nearest] ? at : nearest;
            for (size_t c = 0; c < 3; c++)
                sums[c] += picture->rgb[3 * at + c];
        }
        depth[i] = depth[nearest];
        segments[i] = segments[nearest];
        for (size_t c = 0; c < 3; c++)
            picture->rgb[3 * i + c] = (uint8_t)((sums[c] + count / 2) / count);
    }
}

/* A line for each link that is seen: its two ids and its name. */
static void list_segments(struct snap *snap, const yoke_segment *segments, size_t count)
{
    bool *seen = ARENA_NEW(&snap->arena, bool, snap->world.link_count), ground = false;
    for (size_t i = 0; i < count; i++) {
        if (i && !memcmp(&segments[i], &segments[i - 1], sizeof *segments))
            continue;
        size_t link = yoke_segment_link(snap->client, segments[i]);
        ground |= segments[i].object == YOKE_SEGMENT_GROUND;
        if (link != YOKE_NO_LINK)
            seen[link] = true;
    }
    for (size_t i = 0; i < snap->world.link_count; i++) {
        const yoke_link_info *link = yoke_link_at(snap->client, i);
        yoke_segment ids = yoke_segment_of(snap->client, i);
        if (seen[i])
            printf("%u %u %s/%s\n", ids.object, ids.link,
                   yoke_object_at(snap->client, link->object)->name, link->name);
    }
    if (ground)
        printf("%u 0 ground\n", YOKE_SEGMENT_GROUND);
}

static int run(struct snap *snap)
{
    const struct settings *settings = snap->settings;
    int result = yoke_open(settings->name, &snap->client);
    if (result < 0 || (result = show_copy(snap->client, settings->copy)) < 0)
        return report_exit(exit_status_of(result), &snap->report, NOWHERE, "%s", yoke_error());
    if (render_world_start(&snap->world, &snap->report) < 0)
        return EXIT_RUN_FAILED;
    yoke_optics_info optics;
    int status = take_frame(snap);
    if (status || choose_optics(snap, &optics) < 0)
        return status ? status : EXIT_BAD_INPUT;
    size_t samples = optics.width * optics.height;
    struct picture picture = {optics.width, optics.height, arena_alloc(&snap->arena, samples, 3)};
    float *depth = ARENA_NEW(&snap->arena, float, samples);
    struct pose pose = snap->camera ? snap->pose : free_pose(snap, &optics);
    yoke_segment *segments = ARENA_NEW(&snap->arena, yoke_segment, samples);
    struct thread_pool *pool = thread_pool_start(usable_cores());
    lens_fit(&snap->lens, &optics);
    camera_render(&(struct camera_capture){&snap->view, &optics, pose, picture.rgb, depth, segments,
                                           .lens = &snap->lens},
                  pool);
    thread_pool_stop(pool);
    shrink(&picture, depth, segments, settings->samples);
    picture_encode(&snap->files[0], &picture, &snap->arena);
    if (settings->depth)
        picture_encode_depth(&snap->files[1], &picture, depth, &snap->arena);
    if (settings->segments)
        picture_encode_segments(&snap->files[snap->file_count - 1], &picture, segments,
                                &snap->arena);
    result = output_save(
        snap->files, snap->file_count,
        (struct output_rules){yoke_world(snap->client), settings->overwrite, &snap->report});
    if (result >= 0 && settings->segments)
        list_segments(snap, segments, picture.width * picture.height);
    return result < 0 ? exit_status_of(result) : 0;
}

int main(int argc, char **argv)
{
    (void)argc;
    struct settings settings = {.copy = YOKE_ALL_COPIES, .samples = 1};
    struct snap snap = {.settings = &settings, .report.warnings = stderr};
    int parsed = read_settings(argv + 1, &settings, &snap);
    int status = parsed < 0 ? EXIT_BAD_INPUT : parsed ? 0 : run(&snap);
    if (status)
        log_line("%s", snap.report.error);
    view_free(&snap.view);
    arena_free(&snap.lens.arena);
    render_world_free(&snap.world);
    yoke_detach(snap.client);
    arena_free(&snap.arena);
    return status;
}
