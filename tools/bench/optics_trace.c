/* optics_trace SENSOR: times one capture of a camera or a lidar of the running simulation, of every
 * copy if it has copies. It prints, in milliseconds of one thread: Yoke's time, with the JPEG of a
 * colour image; that of bare Embree packets for the same rays in the same scene; and theirs for the
 * scenery alone, with no ground and nothing that moves. Then come how many rays hit on the first
 * two sides, and the wall time of Yoke's capture on every core and on one. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "adapters/lib/jpeg.h"
#include "adapters/optics/camera.h"
#include "adapters/optics/sensor.h"

enum { ROUNDS = 15, JPEG_QUALITY = 85, WIDTH = 8 };

struct bench {
    struct arena arena;
    struct render_world world;
    struct view view;
    struct thread_pool *pool;
    const yoke_sensor_info *sensor;
    size_t copies, instants, rays, hits;
    struct pose *poses, *links; /* of each copy; `links` at each instant too */
    uint8_t *rgb;
    float *depth;
    struct lidar lidar;
    struct sweep sweep;
    RTCScene scene;
    RTCGeometry *instances;
    float (*directions)[3][WIDTH]; /* of each packet, in the sensor's frame */
};

static struct pose *links_of(const struct bench *b, size_t copy)
{
    return b->links + copy * b->instants * b->world.link_count;
}

static void render(struct bench *b)
{
    const yoke_optics_info *optics = b->sensor->optics;
    for (size_t k = 0; k < b->copies; k++) {
        render_world_update_static(&b->world, links_of(b, k));
        view_place(&b->view, &b->world, links_of(b, k), b->instants, b->sensor->object,
                   b->poses[k].position);
        if (optics->elevations)
            b->hits = lidar_sweep(&b->sweep, b->pool);
        else
            camera_render(&(struct camera_capture){&b->view, optics, b->poses[k], b->rgb,
                                                   .depth = b->depth + k * b->rays},
                          b->pool);
    }
}

static void capture(struct bench *b)
{
    render(b);
    struct ros_buffer jpeg = {0};
    yoke_capture image = {
        .width = b->sensor->optics->width, .height = b->sensor->optics->height, .rgb = b->rgb};
    if (b->rgb && !jpeg_encode(&jpeg, &image, JPEG_QUALITY))
        errx(1, "the image cannot be encoded");
    ros_buffer_free(&jpeg);
}

/* ---- The baseline ---------------------------------------------------------------------------- */

/* A packet is 4 by 2 pixels, or 8 columns of a ring. Its lengths are in depth or in range. */
static void lay_out_packets(struct bench *b)
{
    const yoke_optics_info *optics = b->sensor->optics;
    if (optics->width % WIDTH || optics->height % 2)
        errx(2, "expected a multiple of %d columns, and of 2 rows", WIDTH);
    b->directions = arena_alloc(&b->arena, b->rays / WIDTH, sizeof *b->directions);
    for (size_t i = 0; i < b->rays; i++) {
        size_t packet = i / WIDTH, lane = i % WIDTH, across = optics->width / 4;
        size_t x = packet % across * 4 + lane % 4, y = packet / across * 2 + lane / 4;
        struct vec3 way = {1, (optics->cx - (double)x) / optics->fx,
                           (optics->cy - (double)y) / optics->fy};
        if (optics->elevations) {
            struct cos_sin a = b->lidar.azimuths[packet / optics->height * WIDTH + lane];
            struct cos_sin e = b->lidar.elevations[packet % optics->height];
            way = (struct vec3){a.cosine * e.cosine, a.sine * e.cosine, e.sine};
        }
        float narrow[3];
        vec3_narrow(narrow, way);
        for (int k = 0; k < 3; k++)
            b->directions[packet][k][lane] = narrow[k];
    }
}

static RTCGeometry new_ground(RTCDevice device, float reach)
{
    RTCGeometry ground = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    float (*corners)[3] = rtcSetNewGeometryBuffer(ground, RTC_BUFFER_TYPE_VERTEX, 0,
                                                  RTC_FORMAT_FLOAT3, sizeof *corners, 3);
    uint32_t *order = rtcSetNewGeometryBuffer(ground, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                              3 * sizeof *order, 1);
    for (uint32_t i = 0; i < 3; i++) {
        corners[i][0] = i == 1 ? 3 * reach : -reach, corners[i][1] = i == 2 ? 3 * reach : -reach;
        corners[i][2] = 0, order[i] = i;
    }
    rtcCommitGeometry(ground);
    return ground;
}

/* One scene of all that the sensor sees: the static triangles, the ground, and the instances. */
static void build_scene(struct bench *b)
{
    const struct render_world *world = &b->world;
    b->scene = rtcNewScene(world->device);
    rtcSetSceneFlags(b->scene, RTC_SCENE_FLAG_ROBUST);
    if (world->static_body.facet_count)
        rtcAttachGeometry(b->scene, rtcGetGeometry(world->static_body.scene, BODY_FACETS));
    if (world->static_body.quadric_count)
        rtcAttachGeometry(b->scene, rtcGetGeometry(world->static_body.scene, BODY_QUADRICS));
    rtcAttachGeometry(b->scene, new_ground(world->device, 2 * (float)b->sensor->optics->max_range));
    b->instances = ARENA_NEW(&b->arena, RTCGeometry, world->instance_count);
    for (size_t i = 0; i < world->instance_count; i++) {
        if (!b->view.instances[i].is_shown)
            continue;
        b->instances[i] = rtcNewGeometry(world->device, RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(b->instances[i], world->instances[i].body->scene);
        rtcAttachGeometry(b->scene, b->instances[i]);
    }
}

static void place_instances(struct bench *b, size_t copy)
{
    for (size_t i = 0; i < b->world.instance_count; i++) {
        if (!b->instances[i])
            continue;
        const struct instance *instance = &b->world.instances[i];
        float matrix[3][4];
        matrix_store(matrix, pose_compose(links_of(b, copy)[instance->link], instance->pose));
        rtcSetGeometryTransform(b->instances[i], 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, matrix);
        rtcCommitGeometry(b->instances[i]);
    }
    rtcCommitScene(b->scene);
}

/* Nothing is done with the hits but to count them. */
VECTORISED static size_t trace_packets(const struct bench *b, RTCScene scene, struct pose pose)
{
    float m[3][4], near = (float)b->sensor->optics->min_range;
    float far = (float)b->sensor->optics->max_range;
    matrix_store(m, pose);
    unsigned hits = 0;
    for (size_t packet = 0; packet < b->rays / WIDTH; packet++) {
        float (*way)[WIDTH] = b->directions[packet];
        struct RTCRayHit8 rays;
        _Alignas(32) int valid[WIDTH];
#pragma GCC unroll 1
        for (int i = 0; i < WIDTH; i++) {
            float x = way[0][i], y = way[1][i], z = way[2][i];
            rays.ray.org_x[i] = m[0][3], rays.ray.org_y[i] = m[1][3], rays.ray.org_z[i] = m[2][3];
            rays.ray.dir_x[i] = m[0][0] * x + m[0][1] * y + m[0][2] * z;
            rays.ray.dir_y[i] = m[1][0] * x + m[1][1] * y + m[1][2] * z;
            rays.ray.dir_z[i] = m[2][0] * x + m[2][1] * y + m[2][2] * z;
            rays.ray.tnear[i] = near, rays.ray.tfar[i] = far, rays.ray.time[i] = 0;
            rays.ray.flags[i] = 0;
            rays.ray.mask[i] = rays.hit.geomID[i] = rays.hit.instID[0][i] = UINT32_MAX;
            valid[i] = -1;
        }
        INTERSECT(8, valid, scene, &rays);
        for (int i = 0; i < WIDTH; i++)
            hits += rays.hit.geomID[i] != RTC_INVALID_GEOMETRY_ID;
    }
    return hits;
}

/* A single world's scene is built once, outside the timing. */
static void bare_packets(struct bench *b)
{
    b->hits = 0;
    for (size_t k = 0; k < b->copies; k++) {
        if (b->copies > 1)
            place_instances(b, k);
        b->hits += trace_packets(b, b->scene, b->poses[k]);
    }
}

static void bare_scenery(struct bench *b)
{
    for (size_t k = 0; k < b->copies; k++)
        trace_packets(b, b->world.static_body.scene, b->poses[k]);
}

/* ---- Timing ---------------------------------------------------------------------------------- */

static void render_on_all_cores(struct bench *b)
{
    static struct thread_pool *all;
    b->pool = all = all ? all : thread_pool_start(usable_cores());
    render(b);
    b->pool = NULL;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return 1e3 * (double)now.tv_sec + (double)now.tv_nsec / 1e6;
}

/* Prints the median of each. They run in turns, so that all meet the same drift. */
static void time_sides(struct bench *b, clockid_t clock, void (*const *sides)(struct bench *),
                       size_t count)
{
    double (*times)[ROUNDS] = arena_alloc(&b->arena, count, sizeof *times);
    for (size_t i = 0; i < count * ROUNDS; i++) {
        double began = milliseconds(clock);
        sides[i % count](b);
        times[i % count][i / count] = milliseconds(clock) - began;
    }
    for (size_t side = 0; side < count; side++) {
        qsort(times[side], ROUNDS, sizeof **times, compare);
        printf("%f ", times[side][ROUNDS / 2]);
    }
}

static void take_frame(struct bench *b, yoke_client *client)
{
    const yoke_optics_info *optics = b->sensor->optics;
    b->copies = yoke_copies(client) ? yoke_copies(client) : 1;
    b->instants = optics->elevations ? SWEEP_INSTANTS : 1;
    b->rays = optics->width * optics->height;
    b->poses = ARENA_NEW(&b->arena, struct pose, b->copies);
    b->links = ARENA_NEW(&b->arena, struct pose, b->copies * b->instants * b->world.link_count);
    for (size_t k = 0; k < b->copies; k++) {
        yoke_frame frame;
        if (yoke_latest(client, &frame) < 0 ||
            (yoke_copies(client) && yoke_frame_of_copy(&frame, k, &frame) < 0))
            errx(1, "%s", yoke_error());
        b->poses[k] = pose_load(yoke_values(&frame, sensor_pose_signal(client, b->sensor)));
        for (size_t i = 0; i < b->instants; i++)
            render_world_read_poses(&b->world, &frame, links_of(b, k) + i * b->world.link_count);
    }
    if (!optics->elevations) {
        b->rgb = optics->depth_only ? NULL : arena_alloc(&b->arena, b->rays, 3);
        b->depth = ARENA_NEW(&b->arena, float, b->copies * b->rays);
        return;
    }
    static struct trajectory path;
    path = trajectory_new(1, 101, &b->arena);
    for (uint64_t step = 0; step < path.capacity; trajectory_keep(&path, step++))
        *trajectory_next(&path) = b->poses[0];
    b->lidar = lidar_new(optics, &b->arena);
    b->sweep = (struct sweep){&b->lidar, &b->view, &path, optics->period,
                              .points = ARENA_NEW(&b->arena, yoke_point, b->rays)};
}

int main(int count, char **words)
{
    static struct bench b;
    yoke_client *client;
    struct report report = {0};
    if (yoke_open(NULL, &client) < 0)
        errx(1, "%s", yoke_error());
    for (size_t i = 0; count == 2 && (b.sensor = yoke_sensor_at(client, i)); i++)
        if (b.sensor->optics && strcmp(b.sensor->name, words[1]) == 0)
            break;
    if (!b.sensor || render_world_start(&b.world, &report) < 0)
        errx(2, "expected the name of a camera or a lidar");
    render_world_build(&b.world, client, &report);
    take_frame(&b, client);
    render(&b);
    size_t hits = b.hits;
    for (size_t i = 0; b.depth && i < b.copies * b.rays; i++)
        hits += b.depth[i] != INFINITY;
    lay_out_packets(&b);
    build_scene(&b);
    place_instances(&b, 0);
    time_sides(&b, CLOCK_THREAD_CPUTIME_ID,
               (void (*const[])(struct bench *)){capture, bare_packets, bare_scenery}, 3);
    printf("%zu %zu ", hits, b.hits);
    time_sides(&b, CLOCK_MONOTONIC, (void (*const[])(struct bench *)){render_on_all_cores, render},
               b.copies == 1 ? 2 : 0);
    yoke_detach(client);
}
