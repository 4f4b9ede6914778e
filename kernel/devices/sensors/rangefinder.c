/* The distance along x to the ground or to another object's collision shapes. As in ROS (REP 117),
 * it reads +infinity if nothing is within range, and -infinity if something is too near. */
#include "kernel/devices/filters/filters.h"
#include "kernel/devices/sensors/rays.h"
#include "kernel/model/mounting.h"

static int set_up_rangefinder(struct device *device, const struct device_setup *setup)
{
    const struct interval *range = device->parameters;
    if (range->lower >= range->upper)
        return report_error(setup->report, device->place,
                            "the 'range' of '%s' is empty; expected [nearest, farthest]",
                            device->name);
    struct output outputs[] = {device->outputs[0], {0}};
    outputs[0].range = *range;
    device->outputs = ARENA_COPY(setup->arena, outputs, COUNT_OF(outputs));
    return 0;
}

static void prepare_shapes(const struct world *world)
{
    for (const struct model *m = world->models; m < world->models + world->model_count; m++)
        for (const struct link *link = m->links; link < m->links + m->link_count; link++)
            for (size_t i = 0; i < link->collision_count; i++)
                ray_prepare(&link->collisions[i]);
}

/* It sees through its own vehicle: its object, and all that is mounted together with that. */
static void read_rangefinder(const struct device_context *context, double *outputs)
{
    const struct interval *range = context->device->parameters;
    const struct world *world = context->environment->world;
    if (!sample_is_due(context))
        return;
    size_t vehicle = world_vehicle_of(world, context->model_index);
    struct pose pose = device_pose(context);
    struct ray ray = {pose.position, quat_rotate(pose.rotation, (struct vec3){1, 0, 0})};
    double beyond = nextafter(range->upper, INFINITY);
    double nearest = world->has_ground ? ray_distance(ray, &world->ground, beyond) : beyond;
    for (size_t m = 0; m < world->model_count; m++) {
        const struct model *model = &world->models[m];
        if (world_is_or_bears(world, vehicle, m))
            continue;
        for (size_t i = 0; i < model->link_count; i++) {
            struct ray in_link = ray_in(context->environment->motions[m].links[i].pose, ray);
            for (size_t k = 0; k < model->links[i].collision_count; k++)
                nearest = ray_distance(in_link, &model->links[i].collisions[k], nearest);
        }
    }
    outputs[0] = nearest > range->upper ? INFINITY : nearest < range->lower ? -INFINITY : nearest;
}

const struct device_type rangefinder_device = {
    "rangefinder",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    (const struct device_key[]){{"range", 0, KEY_PAIR, NOT_NEGATIVE,
                                 .help = "The nearest and the farthest distance that it measures."},
                                {0}},
    &(const struct interval){0, 100},
    sizeof(struct interval),
    .outputs = {{"range", ELEMENTS_ONE, "m", NULL}},
    .setup = set_up_rangefinder,
    .prepare_world = prepare_shapes,
    .read = read_rangefinder,
    .help = "Reads the distance along x to the ground or to another object."};
