#include "adapters/optics/sensor.h"

#include <string.h>

#include "adapters/optics/camera.h"

/* Seconds to wait for one subscriber before seeing to the other sensors. */
#define SLOT_PATIENCE 0.02

enum { PATH_SAMPLES = 1025 };

const char *sensor_name(const yoke_client *client, const yoke_sensor_info *info,
                        struct arena *arena)
{
    return arena_format(arena, "%s/%s", yoke_object_at(client, info->object)->name, info->name);
}

yoke_signal sensor_pose_signal(const yoke_client *client, const yoke_sensor_info *info)
{
    return yoke_signal_at(client, info->first_signal)->signal;
}

int sensor_open(struct sensor *sensor, yoke_client *home, const yoke_sensor_info *info,
                struct arena *arena)
{
    *sensor = (struct sensor){
        .name = sensor_name(home, info, arena),
        .optics = *info->optics,
        .is_lidar = info->optics->elevations != NULL,
        .steps = fmax(info->optics->period / yoke_world(home)->step_size, 1),
    };
    for (const char *letter = sensor->name; *letter; letter++)
        sensor->identity = scramble(sensor->identity + (unsigned char)*letter);
    if (sensor->is_lidar) {
        sensor->lidar = lidar_new(info->optics, arena);
        sensor->path = track_new(1, PATH_SAMPLES, arena);
    }
    return yoke_render_open(home, sensor->name, &sensor->renderer);
}

void sensor_close(struct sensor *sensor)
{
    view_free(&sensor->view);
    arena_free(&sensor->arena);
}

void sensor_rest(struct sensor *sensor)
{
    sensor->path.count = sensor->links.count = 0;
    sensor->has_shown = false;
}

/* Keeps the sweep under way through a change of the links. A new one counts as having been where
 * it is now since the sweep began. */
static void carry_over(const struct sensor *sensor, const struct stage *stage,
                       const yoke_frame *frame, struct track *links)
{
    const struct track *old = &sensor->links;
    for (size_t k = 0; k < old->count; k++) {
        stage_read_poses(stage, frame, track_draft(links));
        track_keep(links, old->steps[k]);
    }
    for (size_t i = 0, from = 0; i < links->width && old->count; i++) {
        for (size_t tries = 0; tries < old->width; tries++, from = (from + 1) % old->width) {
            yoke_signal before = sensor->link_poses[from], now = stage->link_poses[i];
            if (before.offset != now.offset || before.birth != now.birth)
                continue;
            for (size_t k = 0; k < old->count; k++)
                links->poses[k * links->width + i] = old->poses[k * old->width + from];
            break;
        }
    }
}

static void adopt_stage(struct sensor *sensor, const struct studio *studio, const yoke_frame *frame)
{
    const struct stage *stage = &studio->stage;
    size_t instants = sensor->is_lidar ? SWEEP_INSTANTS : 1;
    struct arena arena = {0};
    struct track links = track_new(stage->link_count, instants, &arena);
    carry_over(sensor, stage, frame, &links);
    arena_free(&sensor->arena);
    sensor->build = stage->builds;
    sensor->links = links;
    sensor->link_poses =
        arena_copy(&arena, stage->link_poses, stage->link_count, sizeof(yoke_signal));
    sensor->instants = ARENA_NEW(&arena, struct pose, instants * stage->link_count);
    sensor->carrier = YOKE_NO_LINK;
    const yoke_sensor_info *info;
    for (size_t i = 0; (info = yoke_sensor_at(studio->follower, i)); i++) {
        if (info->optics && !strcmp(sensor_name(studio->follower, info, &arena), sensor->name)) {
            sensor->carrier = info->object;
            sensor->pose = sensor_pose_signal(studio->follower, info);
        }
    }
    sensor->arena = arena;
}

/* False if the frame cannot be drawn: the sensor is gone, or in realtime the directory is newer. */
static bool prepare(struct sensor *sensor, struct studio *studio, const yoke_frame *frame)
{
    yoke_client *client = studio->follower;
    if (frame->generation != yoke_world(client)->generation && yoke_refresh(client) == 1)
        studio->is_built = false;
    if (frame->generation != yoke_world(client)->generation)
        return false;
    if (!studio->is_built)
        stage_build(&studio->stage, client, &(struct report){.warnings = stderr});
    studio->is_built = true;
    if (sensor->build != studio->stage.builds)
        adopt_stage(sensor, studio, frame);
    return sensor->carrier != YOKE_NO_LINK;
}

/* In realtime, whether the capture after this frame's is already complete. */
static bool is_overtaken(const struct sensor *sensor, const struct studio *studio,
                         const yoke_frame *frame)
{
    yoke_frame newest;
    return yoke_world(studio->home)->mode == YOKE_REALTIME &&
           yoke_latest(studio->home, &newest) >= 0 &&
           (newest.epoch != frame->epoch || (double)(newest.step - frame->step) >= sensor->steps);
}

static void publish(struct sensor *sensor, const struct studio *studio, const yoke_frame *frame,
                    const yoke_canvas *canvas)
{
    double periods = round((double)(canvas->step - sensor->shown) / sensor->steps);
    if (sensor->has_shown && sensor->shown_epoch == frame->epoch && periods > 1)
        yoke_count_drops(studio->home, (uint64_t)periods - 1);
    sensor->has_shown = true;
    sensor->shown_epoch = frame->epoch;
    sensor->shown = canvas->step;
    yoke_render_publish(sensor->renderer, canvas);
}

static int see_as_camera(struct sensor *sensor, struct studio *studio, const yoke_frame *frame)
{
    if (!yoke_render_due(sensor->renderer, frame->step) || is_overtaken(sensor, studio, frame))
        return YOKE_OK;
    yoke_canvas canvas;
    int result = yoke_render_begin(sensor->renderer, frame, SLOT_PATIENCE, &canvas);
    if (result < 0 || !prepare(sensor, studio, frame))
        return result;
    struct pose pose = pose_load(yoke_values(frame, sensor->pose));
    stage_read_poses(&studio->stage, frame, sensor->instants);
    if (!yoke_intact(frame))
        return YOKE_OK;
    view_place(&sensor->view, &studio->stage, sensor->instants, 1, sensor->carrier, pose.position);
    camera_render(&(struct shot){&sensor->view, &sensor->optics, pose, canvas.rgb, canvas.depth},
                  studio->pool);
    pose_store(canvas.pose, pose);
    publish(sensor, studio, frame, &canvas);
    return YOKE_OK;
}

/* Adds the frame to the sweep under way. Its two ends are always taken. */
static bool sample(struct sensor *sensor, struct studio *studio, const yoke_frame *frame,
                   bool is_end)
{
    if (!prepare(sensor, studio, frame))
        return false;
    bool for_path = is_end || track_wants(&sensor->path, frame->step, sensor->steps);
    bool for_links = is_end || track_wants(&sensor->links, frame->step, sensor->steps);
    if (for_path)
        *track_draft(&sensor->path) = pose_load(yoke_values(frame, sensor->pose));
    if (for_links)
        stage_read_poses(&studio->stage, frame, track_draft(&sensor->links));
    if (!yoke_intact(frame))
        return false;
    if (for_path)
        track_keep(&sensor->path, frame->step);
    if (for_links)
        track_keep(&sensor->links, frame->step);
    return true;
}

static int finish_sweep(struct sensor *sensor, struct studio *studio, const yoke_frame *frame)
{
    yoke_canvas canvas;
    int result = yoke_render_begin(sensor->renderer, frame, SLOT_PATIENCE, &canvas);
    if (result < 0 || canvas.step != sensor->path.steps[0] || !sample(sensor, studio, frame, true))
        return result;
    for (size_t k = 0; k < SWEEP_INSTANTS; k++)
        track_at(&sensor->links, (double)k / (SWEEP_INSTANTS - 1),
                 sensor->instants + k * sensor->links.width);
    view_place(&sensor->view, &studio->stage, sensor->instants, SWEEP_INSTANTS, sensor->carrier,
               sensor->path.poses[0].position);
    struct sweep sweep = {
        .lidar = &sensor->lidar,
        .view = &sensor->view,
        .path = &sensor->path,
        .duration = (double)(frame->step - canvas.step) * yoke_world(studio->home)->step_size,
        .noise_key = scramble(scramble(scramble(frame->seed) + sensor->identity) + canvas.step),
        .points = canvas.points,
    };
    canvas.point_count = lidar_sweep(&sweep, studio->pool);
    pose_store(canvas.pose, sensor->path.poses[0]);
    publish(sensor, studio, frame, &canvas);
    return YOKE_OK;
}

static int see_as_lidar(struct sensor *sensor, struct studio *studio, const yoke_frame *frame)
{
    if (sensor->epoch != frame->epoch)
        sensor_rest(sensor);
    bool under_way = sensor->path.count > 0;
    if (under_way && frame->step == sensor->path.steps[0])
        return YOKE_OK;
    if (!yoke_render_due(sensor->renderer, frame->step)) {
        if (under_way)
            sample(sensor, studio, frame, false);
        return YOKE_OK;
    }
    if (under_way && !is_overtaken(sensor, studio, frame) &&
        finish_sweep(sensor, studio, frame) == YOKE_ERROR_TIMEOUT)
        return YOKE_ERROR_TIMEOUT;
    sensor->epoch = frame->epoch;
    sensor->path.count = sensor->links.count = 0;
    sample(sensor, studio, frame, true);
    return YOKE_OK;
}

int sensor_see(struct sensor *sensor, struct studio *studio, const yoke_frame *frame)
{
    if ((sensor->is_lidar ? see_as_lidar : see_as_camera)(sensor, studio, frame) ==
        YOKE_ERROR_TIMEOUT)
        return YOKE_ERROR_TIMEOUT;
    yoke_render_pass(sensor->renderer, frame);
    return YOKE_OK;
}
