/* One capture of the newest frame, for a world that stands still and so completes none. It only
 * reads the segment, so the captures that controllers and recordings get stay as they are. */
#include <string.h>

#include "adapters/optics/sensor.h"
#include "shm/base/exit_status.h"
#include "shm/base/shown_copy.h"

static const yoke_sensor_info *find_sensor(const yoke_client *client, const char *name,
                                           struct arena *arena)
{
    const yoke_sensor_info *info;
    for (size_t i = 0; (info = yoke_sensor_at(client, i)); i++)
        if (info->optics && !strcmp(sensor_name(client, info, arena), name))
            break;
    return info;
}

static bool draw_and_write(struct render_context *context, const yoke_sensor_info *info,
                           struct arena *arena)
{
    yoke_client *client = context->follower;
    struct sensor sensor = sensor_new(client, info, 1, arena);
    size_t rays = info->optics->width * info->optics->height;
    yoke_canvas canvas = {0};
    if (sensor.is_lidar) {
        canvas.points = ARENA_NEW(arena, yoke_point, rays);
    } else {
        canvas.depth = ARENA_NEW(arena, float, rays);
        canvas.rgb = info->optics->depth_only ? NULL : arena_alloc(arena, rays, 3);
    }
    yoke_frame frame;
    bool is_drawn = yoke_latest(client, &frame) >= 0 &&
                    frame.generation == yoke_world(client)->generation &&
                    sensor_draw_still(&sensor, context, &frame, &canvas) && yoke_intact(&frame);
    sensor_close(&sensor);
    if (!is_drawn)
        return false;
    fwrite(canvas.pose, sizeof canvas.pose, 1, stdout);
    if (canvas.points)
        fwrite(canvas.points, sizeof *canvas.points, canvas.point_count, stdout);
    else if (canvas.rgb)
        fwrite(canvas.rgb, 3, rays, stdout);
    else
        fwrite(canvas.depth, sizeof *canvas.depth, rays, stdout);
    return fflush(stdout) == 0;
}

int write_still(const char *simulation, const char *name, uint64_t copy, struct report *report)
{
    struct arena arena = {0};
    struct render_context context = {.threads = 1};
    int status = EXIT_RUN_FAILED;
    const yoke_sensor_info *info;
    if (yoke_open(simulation, &context.follower) < 0 || show_copy(context.follower, copy) < 0) {
        report_keep(report, NOWHERE, "%s", yoke_error());
    } else if (!(info = find_sensor(context.follower, name, &arena))) {
        report_keep(report, NOWHERE, "there is no camera or lidar '%s'", name);
    } else if (render_world_start(&context.world, report) >= 0) {
        context.observer = context.follower;
        status = draw_and_write(&context, info, &arena)
                     ? 0
                     : report_exit(EXIT_RUN_FAILED, report, NOWHERE, "the world has moved on");
    }
    render_world_free(&context.world);
    yoke_detach(context.follower);
    arena_free(&arena);
    return status;
}
