#include "adapters/optics/sensor.h"

#include <string.h>

#include "shm/base/sampling.h"

/* Seconds to wait for one subscriber before turning to the other sensors. */
#define SLOT_TIMEOUT 0.02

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

struct sensor sensor_new(const yoke_client *client, const yoke_sensor_info *info, size_t rows,
                         struct arena *arena)
{
    struct sensor sensor = {
        .name = sensor_name(client, info, arena),
        .kind = sensor_kind(client, info, arena),
        .is_lidar = info->optics->elevations != NULL,
        .rows = rows,
        .steps = sampling_steps(info->optics->period, yoke_world(client)->step_size),
        .frames = ARENA_NEW(arena, yoke_frame, rows),
    };
    for (const char *letter = sensor.name; *letter; letter++)
        sensor.identity = mix_bits(sensor.identity + (unsigned char)*letter);
    sensor.path = trajectory_new(rows, sensor.is_lidar ? PATH_SAMPLES : 1, arena);
    return sensor;
}

const char *sensor_kind(const yoke_client *client, const yoke_sensor_info *info,
                        struct arena *arena)
{
    const yoke_optics_info *optics = info->optics;
    return arena_format(arena, "%s %s %zu %zu %zu %d %d", sensor_name(client, info, arena),
                        info->type, optics->width, optics->height, optics->slots,
                        optics->segmentation, optics->depth_only);
}

struct sensor *sensor_open(yoke_client *observer, const yoke_sensor_info *info)
{
    struct arena lasting = {0}, *arena = &lasting;
    struct sensor *sensor = ARENA_NEW(arena, struct sensor, 1);
    *sensor = sensor_new(observer, info, yoke_copies(observer) ? yoke_copies(observer) : 1, arena);
    sensor->lasting = lasting;
    if (yoke_render_open(observer, sensor->name, &sensor->renderer) >= 0)
        return sensor;
    sensor_close(sensor);
    return NULL;
}

static void free_views(struct sensor *sensor)
{
    for (size_t i = 0; i < sensor->workplace_count; i++)
        view_free(&sensor->workplaces[i].view);
}

void sensor_close(struct sensor *sensor)
{
    free_views(sensor);
    arena_free(&sensor->lens.arena);
    arena_free(&sensor->arena);
    yoke_render_close(sensor->renderer);
    arena_free(&(struct arena){sensor->lasting.newest});
}

void sensor_idle(struct sensor *sensor)
{
    sensor->path.count = sensor->links.count = 0;
    sensor->has_published = false;
}

static yoke_frame frame_of_row(const yoke_frame *frame, size_t row)
{
    /* One that has been overwritten is noticed when the reading is over. */
    yoke_frame one = *frame;
    if (yoke_copies(frame->client) && yoke_chosen_copy(frame->client) == YOKE_ALL_COPIES)
        yoke_frame_of_copy(frame, row, &one);
    return one;
}

static void read_links(const struct sensor *sensor, const struct render_world *world,
                       const yoke_frame *frame, struct pose *links)
{
    for (size_t row = 0; row < sensor->rows; row++) {
        yoke_frame one = frame_of_row(frame, row);
        render_world_read_poses(world, &one, links + row * world->link_count);
    }
}

static void read_viewpoints(struct sensor *sensor, const yoke_frame *frame, struct pose *poses)
{
    for (size_t row = 0; row < sensor->rows; row++) {
        sensor->frames[row] = frame_of_row(frame, row);
        poses[row] = pose_load(yoke_values(&sensor->frames[row], sensor->pose));
    }
}

/* Keeps the sweep under way through a change of the links. A new one counts as having been where
 * it is now since the sweep began. */
static void carry_over(const struct sensor *sensor, const struct render_world *world,
                       const yoke_frame *frame, struct trajectory *links)
{
    const struct trajectory *old = &sensor->links;
    for (size_t k = 0; k < old->count; k++) {
        read_links(sensor, world, frame, trajectory_next(links));
        trajectory_keep(links, old->steps[k]);
    }
    for (size_t i = 0, from = 0; i < links->width && old->count; i++) {
        for (size_t tries = 0; tries < old->width; tries++, from = (from + 1) % old->width) {
            yoke_signal before = sensor->link_poses[from % (old->width / sensor->rows)],
                        now = world->link_poses[i % world->link_count];
            if (before.offset != now.offset || before.birth != now.birth)
                continue;
            for (size_t k = 0; k < old->count; k++)
                links->poses[k * links->width + i] = old->poses[k * old->width + from];
            from = (from + 1) % old->width; /* which is then in the same copy as the next */
            break;
        }
    }
}

/* A reset, a `set` or a `load` may have changed anything but its size. */
static void take_optics(struct sensor *sensor, const yoke_client *client,
                        const yoke_optics_info *optics, struct arena *arena)
{
    sensor->optics = *optics;
    sensor->steps = sampling_steps(optics->period, yoke_world(client)->step_size);
    for (size_t i = 0; sensor->is_lidar && i < sensor->workplace_count; i++)
        sensor->workplaces[i].lidar = lidar_new(optics, arena);
    if (!sensor->is_lidar)
        lens_fit(&sensor->lens, optics);
}

static void follow_rebuild(struct sensor *sensor, const struct render_context *context,
                           const yoke_frame *frame)
{
    const struct render_world *world = &context->world;
    size_t instants = sensor->is_lidar ? SWEEP_INSTANTS : 1;
    struct arena arena = {0};
    struct trajectory links = trajectory_new(sensor->rows * world->link_count, instants, &arena);
    carry_over(sensor, world, frame, &links);
    free_views(sensor);
    arena_free(&sensor->arena);
    sensor->build = world->builds;
    sensor->links = links;
    sensor->link_poses =
        arena_copy(&arena, world->link_poses, world->link_count, sizeof(yoke_signal));
    sensor->workplace_count = sensor->rows < context->threads ? 1 : context->threads;
    sensor->workplaces = ARENA_NEW(&arena, struct workplace, sensor->workplace_count);
    for (size_t i = 0; i < sensor->workplace_count; i++)
        sensor->workplaces[i].instants =
            ARENA_NEW(&arena, struct pose, instants * world->link_count);
    sensor->parent = YOKE_NO_LINK;
    const yoke_sensor_info *info;
    for (size_t i = 0; (info = yoke_sensor_at(context->follower, i)); i++) {
        if (info->optics && !strcmp(sensor_kind(context->follower, info, &arena), sensor->kind)) {
            if (sensor->is_lidar) /* its index may have changed, but then so has the generation */
                sensor->log = sweep_log_open(context->follower, i, sensor->log.is_read);
            sensor->parent = info->object;
            sensor->pose = sensor_pose_signal(context->follower, info);
            take_optics(sensor, context->follower, info->optics, &arena);
        }
    }
    sensor->arena = arena;
}

/* The copies share one baked body, which will not do once a reset has moved a part of it in some.
 */
static bool scenery_differs(const struct render_world *world, const yoke_frame *frame)
{
    size_t copies = yoke_copies(frame->client), stride = yoke_copy_stride(frame->client);
    for (size_t i = 0; copies > 1 && i < world->static_count; i++) {
        const double *first =
            yoke_values(frame, world->link_poses[world->static_shapes[i].info->link]);
        for (size_t k = 1; k < copies; k++)
            if (!pose_equal(pose_load(first), pose_load(first + k * stride)))
                return true;
    }
    return false;
}

/* False if the frame cannot be drawn: the sensor is gone, or in realtime the directory is newer. */
static bool prepare(struct sensor *sensor, struct render_context *context, const yoke_frame *frame)
{
    yoke_client *client = context->follower;
    if (frame->generation != yoke_world(client)->generation && yoke_refresh(client) == 1)
        context->is_built = false;
    if (frame->generation != yoke_world(client)->generation)
        return false;
    if (!context->is_built)
        render_world_build(&context->world, client, &(struct report){.warnings = stderr});
    context->is_built = true;
    if (yoke_render_due(sensor->renderer, frame->step) && scenery_differs(&context->world, frame)) {
        context->world.bakes_nothing = true;
        render_world_build(&context->world, client, &(struct report){0});
    }
    if (sensor->build != context->world.builds)
        follow_rebuild(sensor, context, frame);
    return sensor->parent != YOKE_NO_LINK;
}

/* In realtime, whether the capture after this frame's is already complete. */
static bool is_overtaken(const struct sensor *sensor, const struct render_context *context,
                         const yoke_frame *frame)
{
    yoke_frame newest;
    return yoke_world(context->observer)->mode == YOKE_REALTIME &&
           yoke_latest(context->observer, &newest) >= 0 &&
           (newest.epoch != frame->epoch || (double)(newest.step - frame->step) >= sensor->steps);
}

static void publish(struct sensor *sensor, const struct render_context *context,
                    const yoke_frame *frame, const yoke_canvas *canvas)
{
    double periods = round((double)(canvas->step - sensor->published_step) / sensor->steps);
    if (sensor->has_published && sensor->published_epoch == frame->epoch && periods > 1)
        yoke_count_drops(context->observer, (uint64_t)periods - 1);
    sensor->has_published = true;
    sensor->published_epoch = frame->epoch;
    sensor->published_step = canvas->step;
    yoke_render_publish(sensor->renderer, canvas);
}

static int process_camera(struct sensor *sensor, struct render_context *context,
                          const yoke_frame *frame)
{
    if (!yoke_render_due(sensor->renderer, frame->step) || is_overtaken(sensor, context, frame))
        return YOKE_OK;
    yoke_canvas canvas;
    int result = yoke_render_begin(sensor->renderer, frame, SLOT_TIMEOUT, &canvas);
    if (result < 0 || !prepare(sensor, context, frame))
        return result;
    read_viewpoints(sensor, frame, sensor->path.poses);
    read_links(sensor, &context->world, frame, sensor->links.poses);
    if (!yoke_intact(frame))
        return YOKE_OK;
    sensor_draw(sensor, context, 0, &canvas);
    publish(sensor, context, frame, &canvas);
    return YOKE_OK;
}

/* Adds the frame to the sweep under way. Its two ends are always taken. */
static bool sample(struct sensor *sensor, struct render_context *context, const yoke_frame *frame,
                   bool is_end)
{
    if (!prepare(sensor, context, frame))
        return false;
    bool for_path = is_end || trajectory_wants(&sensor->path, frame->step, sensor->steps);
    bool for_links = is_end || trajectory_wants(&sensor->links, frame->step, sensor->steps);
    if (for_path)
        read_viewpoints(sensor, frame, trajectory_next(&sensor->path));
    if (for_links)
        read_links(sensor, &context->world, frame, trajectory_next(&sensor->links));
    if (!yoke_intact(frame))
        return false;
    if (for_path)
        trajectory_keep(&sensor->path, frame->step);
    if (for_links)
        trajectory_keep(&sensor->links, frame->step);
    return true;
}

static int finish_sweep(struct sensor *sensor, struct render_context *context,
                        const yoke_frame *frame)
{
    yoke_canvas canvas;
    int result = yoke_render_begin(sensor->renderer, frame, SLOT_TIMEOUT, &canvas);
    if (result < 0 || canvas.step != sensor->path.steps[0] || !sample(sensor, context, frame, true))
        return result;
    sensor_draw(sensor, context, frame->step - canvas.step, &canvas);
    publish(sensor, context, frame, &canvas);
    return YOKE_OK;
}

static int process_lidar(struct sensor *sensor, struct render_context *context,
                         const yoke_frame *frame)
{
    if (sensor->epoch != frame->epoch)
        sensor_idle(sensor);
    if (!sensor->log.is_read && prepare(sensor, context, frame)) {
        sweep_log_read(&sensor->log, &sensor->path, &sensor->links, frame, sensor->steps);
        sensor->epoch = frame->epoch;
    }
    bool under_way = sensor->path.count > 0;
    if (under_way && frame->step == sensor->path.steps[0]) {
        if (!yoke_copies(frame->client))
            return YOKE_OK;
        under_way = false; /* a copy may have been reset, so the sweep begins again */
    }
    if (!yoke_render_due(sensor->renderer, frame->step)) {
        if (under_way)
            sample(sensor, context, frame, false);
        return YOKE_OK;
    }
    if (under_way && !is_overtaken(sensor, context, frame) &&
        finish_sweep(sensor, context, frame) == YOKE_ERROR_TIMEOUT)
        return YOKE_ERROR_TIMEOUT;
    sensor->epoch = frame->epoch;
    sensor->path.count = sensor->links.count = 0;
    sample(sensor, context, frame, true);
    return YOKE_OK;
}

int sensor_process(struct sensor *sensor, struct render_context *context, const yoke_frame *frame)
{
    if ((sensor->is_lidar ? process_lidar : process_camera)(sensor, context, frame) ==
        YOKE_ERROR_TIMEOUT)
        return YOKE_ERROR_TIMEOUT;
    sweep_log_write(&sensor->log, &sensor->path, &sensor->links, frame);
    yoke_render_pass(sensor->renderer, frame);
    return YOKE_OK;
}

bool sensor_draw_still(struct sensor *sensor, struct render_context *context,
                       const yoke_frame *frame, yoke_canvas *canvas)
{
    render_world_build(&context->world, context->follower, &(struct report){0});
    follow_rebuild(sensor, context, frame);
    if (sensor->parent == YOKE_NO_LINK)
        return false;
    read_viewpoints(sensor, frame, sensor->path.poses);
    read_links(sensor, &context->world, frame, sensor->links.poses);
    trajectory_keep(&sensor->path, frame->step);
    trajectory_keep(&sensor->links, frame->step);
    sensor_draw(sensor, context, 0, canvas);
    return true;
}
