/* Times one capture of the running simulation's first camera and first lidar, on one thread,
 * against the same primary rays in bare Embree packets and in mj_multiRay; then on every core that
 * it may use against one. */
#include <err.h>
#include <mujoco/mujoco.h>
#include <stdlib.h>
#include <turbojpeg.h>

#include "adapters/optics/camera.h"
#include "adapters/optics/sensor.h"
#include "shm/base/clock.h"

enum { ROUNDS = 21, JPEG_QUALITY = 85 };

struct bench {
    struct arena arena;
    struct render_world world;
    struct view view;
    struct pool *pool, *all_cores;
    struct pose *links; /* at each instant */
    const yoke_sensor_info *sensor;
    struct pose pose;
    struct camera_capture capture;
    tjhandle encoder;
    unsigned char *jpeg;
    struct sweep sweep;
    mjModel *model;
    mjData *data;
    mjtNum *directions, *distances;
    int *geoms;
    size_t hits;
};

static void render(struct bench *b)
{
    view_place(&b->view, &b->world, b->links, 1, b->sensor->object, b->pose.position);
    camera_render(&b->capture, b->pool);
}

static void image(struct bench *b)
{
    render(b);
    unsigned long size;
    if (tjCompress2(b->encoder, b->capture.rgb, (int)b->capture.optics->width, 0,
                    (int)b->capture.optics->height, TJPF_RGB, &b->jpeg, &size, TJSAMP_420,
                    JPEG_QUALITY, TJFLAG_NOREALLOC) < 0)
        errx(1, "%s", tjGetErrorStr2(b->encoder));
}

/* Only the scenery, and nothing is done with the hits. */
VECTORISED static void bare_packets(struct bench *b)
{
    const yoke_optics_info *optics = b->sensor->optics;
    double pixel = 2 * tan(optics->fov / 2) / (double)optics->width;
    float eye[3], ahead[3], right[3], down[3];
    vec3_narrow(eye, b->pose.position);
    vec3_narrow(ahead,
                quat_rotate(b->pose.rotation, (struct vec3){1, pixel * (double)optics->width / 2,
                                                            pixel * (double)optics->height / 2}));
    vec3_narrow(right, quat_rotate(b->pose.rotation, (struct vec3){0, -pixel, 0}));
    vec3_narrow(down, quat_rotate(b->pose.rotation, (struct vec3){0, 0, -pixel}));
    for (int row = 0; row < (int)optics->height; row += 4) {
        for (int column = 0; column < (int)optics->width; column += 4) {
            struct RTCRayHit16 rays;
            _Alignas(64) int valid[LANES];
            FOR_LANES (i) {
                float x = (float)(column + (i & 3)), y = (float)(row + (i >> 2));
                rays.ray.org_x[i] = eye[0], rays.ray.org_y[i] = eye[1], rays.ray.org_z[i] = eye[2];
                rays.ray.dir_x[i] = ahead[0] + x * right[0] + y * down[0];
                rays.ray.dir_y[i] = ahead[1] + x * right[1] + y * down[1];
                rays.ray.dir_z[i] = ahead[2] + x * right[2] + y * down[2];
                rays.ray.tnear[i] = rays.ray.time[i] = 0;
                rays.ray.tfar[i] = INFINITY;
                rays.ray.flags[i] = 0;
                rays.ray.mask[i] = rays.hit.geomID[i] = UINT32_MAX;
                valid[i] = -1;
            }
            packet_intersect(b->world.static_body.scene, b->world.packet_width, valid, &rays);
        }
    }
}

static void scan(struct bench *b)
{
    view_place(&b->view, &b->world, b->links, SWEEP_INSTANTS, b->sensor->object, b->pose.position);
    b->hits = lidar_sweep(&b->sweep, b->pool);
}

static void multi_ray(struct bench *b)
{
    const yoke_optics_info *optics = b->sensor->optics;
    mjtNum origin[3];
    vec3_store(origin, b->pose.position);
    mj_multiRay(b->model, b->data, origin, b->directions, NULL, true, -1, b->geoms, b->distances,
                NULL, (int)(optics->width * optics->height), optics->max_range);
}

static int64_t busy_ns(void)
{
    struct timespec busy;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &busy);
    return busy.tv_sec * SECOND + busy.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* In milliseconds. */
static void print_medians(int64_t times[2][ROUNDS])
{
    for (int side = 0; side < 2; side++) {
        qsort(times[side], ROUNDS, sizeof(int64_t), compare);
        int64_t median = times[side][ROUNDS / 2];
        printf("%f ", (double)median / 1e6);
    }
}

/* In turns, so that both meet the same drift. */
static void time_both(struct bench *b, void (*ours)(struct bench *), void (*theirs)(struct bench *))
{
    int64_t times[2][ROUNDS];
    for (int i = 0; i < 2 * ROUNDS; i++) {
        int64_t began = busy_ns();
        (i % 2 ? theirs : ours)(b);
        times[i % 2][i / 2] = busy_ns() - began;
    }
    print_medians(times);
}

static void time_cores(struct bench *b, void (*capture)(struct bench *))
{
    struct pool *pools[2] = {b->all_cores, b->pool};
    int64_t times[2][ROUNDS];
    for (int i = 0; i < 2 * ROUNDS; i++) {
        b->pool = pools[i % 2];
        int64_t began = clock_now();
        capture(b);
        times[i % 2][i / 2] = clock_now() - began;
    }
    print_medians(times);
}

static void time_camera(struct bench *b)
{
    const yoke_optics_info *optics = b->sensor->optics;
    size_t pixels = optics->width * optics->height;
    b->capture =
        (struct camera_capture){&b->view, optics, b->pose, arena_alloc(&b->arena, pixels, 3),
                                .depth = ARENA_NEW(&b->arena, float, pixels)};
    b->encoder = tjInitCompress();
    b->jpeg =
        arena_alloc(&b->arena, tjBufSize((int)optics->width, (int)optics->height, TJSAMP_420), 1);
    time_both(b, image, bare_packets);
    time_cores(b, render);
    tjDestroy(b->encoder);
}

/* Also prints how many rays hit on each side. */
static void time_lidar(struct bench *b, const char *model)
{
    const yoke_optics_info *optics = b->sensor->optics;
    size_t rays = optics->width * optics->height, their_hits = 0;
    struct lidar lidar = lidar_new(optics, &b->arena);
    struct trajectory path = trajectory_new(1, 101, &b->arena);
    for (uint64_t step = 0; step < path.capacity; trajectory_keep(&path, step++))
        *trajectory_next(&path) = b->pose;
    b->sweep = (struct sweep){&lidar,         &b->view, &path,
                              optics->period, 0,        ARENA_NEW(&b->arena, yoke_point, rays)};
    if (!(b->model = mj_loadModel(model, NULL)))
        errx(2, "cannot load %s", model);
    b->data = mj_makeData(b->model);
    mj_forward(b->model, b->data);
    b->directions = ARENA_NEW(&b->arena, mjtNum, 3 * rays);
    b->distances = ARENA_NEW(&b->arena, mjtNum, rays);
    b->geoms = ARENA_NEW(&b->arena, int, rays);
    for (size_t i = 0; i < rays; i++) {
        struct cos_sin a = lidar.azimuths[i / optics->height],
                       e = lidar.elevations[i % optics->height];
        vec3_store(b->directions + 3 * i,
                   quat_rotate(b->pose.rotation,
                               (struct vec3){a.cosine * e.cosine, a.sine * e.cosine, e.sine}));
    }
    time_both(b, scan, multi_ray);
    time_cores(b, scan);
    for (size_t i = 0; i < rays; i++)
        their_hits += b->distances[i] >= 0 && b->distances[i] < optics->max_range;
    printf("%zu %zu", b->hits, their_hits);
    mj_deleteData(b->data);
    mj_deleteModel(b->model);
}

int main(int count, char **words)
{
    static struct bench b;
    yoke_client *client;
    yoke_frame frame;
    struct report report = {0};
    if (yoke_open(NULL, &client) < 0 || yoke_latest(client, &frame) < 0)
        errx(1, "%s", yoke_error());
    bool wants_lidar = count == 2;
    for (size_t i = 0; (b.sensor = yoke_sensor_at(client, i)); i++)
        if (b.sensor->optics && (b.sensor->optics->elevations != NULL) == wants_lidar)
            break;
    if (!b.sensor || render_world_start(&b.world, &report) < 0)
        errx(2, "usage: optics_trace, for a camera; optics_trace MODEL.mjb, for a lidar");
    render_world_build(&b.world, client, &report);
    b.pose = pose_load(yoke_values(&frame, sensor_pose_signal(client, b.sensor)));
    b.links = ARENA_NEW(&b.arena, struct pose, SWEEP_INSTANTS * b.world.link_count);
    for (size_t k = 0; k < SWEEP_INSTANTS; k++)
        render_world_read_poses(&b.world, &frame, b.links + k * b.world.link_count);
    b.pool = pool_start(1, &b.arena);
    b.all_cores = pool_start(0, &b.arena);
    if (wants_lidar)
        time_lidar(&b, words[1]);
    else
        time_camera(&b);
    pool_stop(b.all_cores);
    view_free(&b.view);
    render_world_free(&b.world);
    yoke_detach(client);
    arena_free(&b.arena);
}
