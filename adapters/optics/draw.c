/* Makes one capture of every copy of the world. Each thread draws whole copies; a single world is
 * shared out by strips or sectors. */
#include "adapters/optics/camera.h"
#include "adapters/optics/sensor.h"

struct drawing {
    struct sensor *sensor;
    const struct render_context *context;
    struct thread_pool *pool; /* for the work within a copy */
    uint64_t steps;
    const yoke_canvas *canvas;
    yoke_capture_part *parts;
};

/* So a copy has the noise of a single run with its seed. */
static uint64_t noise_key(const struct sensor *sensor, size_t copy, uint64_t stamp)
{
    return mix_bits(mix_bits(mix_bits(sensor->frames[copy].seed) + sensor->identity) + stamp);
}

static void draw_image(void *context, size_t thread, size_t copy)
{
    const struct drawing *drawing = context;
    const struct sensor *sensor = drawing->sensor;
    const struct render_world *world = &drawing->context->world;
    const yoke_canvas *canvas = drawing->canvas;
    const yoke_frame *frame = &sensor->frames[copy];
    yoke_capture_part *part = &drawing->parts[copy];
    if (part->epoch == frame->epoch && part->step == frame->step)
        return;
    struct view *view = &sensor->workplaces[thread].view;
    struct pose pose = sensor->path.poses[copy];
    size_t first = copy * sensor->optics.width * sensor->optics.height;
    view_place(view, world, sensor->links.poses + copy * world->link_count, 1, sensor->parent,
               pose.position);
    camera_render(&(struct camera_capture){view, &sensor->optics, pose,
                                           canvas->rgb ? canvas->rgb + 3 * first : NULL,
                                           canvas->depth + first,
                                           canvas->segments ? canvas->segments + first : NULL,
                                           &sensor->lens, noise_key(sensor, copy, frame->step)},
                  drawing->pool);
    *part = (yoke_capture_part){.epoch = frame->epoch, .step = frame->step};
    pose_store(part->pose, pose);
}

/* A copy that was reset during the sweep has no points in it. */
static void draw_cloud(void *context, size_t thread, size_t copy)
{
    const struct drawing *drawing = context;
    const struct sensor *sensor = drawing->sensor;
    const struct render_world *world = &drawing->context->world;
    const yoke_frame *frame = &sensor->frames[copy];
    struct workplace *own = &sensor->workplaces[thread];
    size_t rays = sensor->optics.width * sensor->optics.height, links = world->link_count;
    yoke_point *points = drawing->canvas->points + copy * rays;
    yoke_capture_part *part = &drawing->parts[copy];
    *part = (yoke_capture_part){.epoch = frame->epoch};
    pose_store(part->pose, sensor->path.poses[copy]);
    size_t filled = 0;
    if (frame->step >= drawing->steps) {
        part->step = frame->step - drawing->steps;
        for (size_t k = 0; k < SWEEP_INSTANTS; k++)
            trajectory_at(&sensor->links, (double)k / (SWEEP_INSTANTS - 1), copy * links, links,
                          own->instants + k * links);
        view_place(&own->view, world, own->instants, SWEEP_INSTANTS, sensor->parent,
                   sensor->path.poses[copy].position);
        struct sweep sweep = {
            .lidar = &own->lidar,
            .view = &own->view,
            .path = &sensor->path,
            .duration = (double)drawing->steps * yoke_world(drawing->context->observer)->step_size,
            .noise_key = noise_key(sensor, copy, part->step),
            .points = points,
            .copy = copy,
        };
        part->point_count = lidar_sweep(&sweep, drawing->pool);
        filled = sweep.filled;
    }
    for (size_t i = filled; drawing->canvas->parts && i < rays; i++)
        points[i] = (yoke_point){.x = NAN, .y = NAN, .z = NAN};
}

void sensor_draw(struct sensor *sensor, struct render_context *context, uint64_t steps,
                 yoke_canvas *canvas)
{
    /* Copies are known to agree about the static shapes only in the last sample. */
    size_t sample = canvas->parts && sensor->is_lidar ? sensor->links.count - 1 : 0;
    render_world_update_static(&context->world, sensor->links.poses + sample * sensor->links.width);
    yoke_capture_part only = {.step = UINT64_MAX};
    bool is_shared_out = sensor->workplace_count == 1;
    struct drawing drawing = {sensor, context, is_shared_out ? context->pool : NULL,
                              steps,  canvas,  canvas->parts ? canvas->parts : &only};
    run_on(is_shared_out ? NULL : context->pool, sensor->is_lidar ? draw_cloud : draw_image,
           &drawing, canvas->parts ? sensor->rows : 1);
    canvas->point_count = drawing.parts->point_count;
    pose_store(canvas->pose, sensor->path.poses[0]);
}
