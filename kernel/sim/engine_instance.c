#include "kernel/sim/engine_instance.h"

#include <string.h>

#include "kernel/devices/actuators/motors.h"
#include "kernel/model/mounting.h"

static struct drive drive_of(const struct draft *draft, size_t object, size_t axis)
{
    return motor_drive_constants(&draft->scene.objects[object].motors[axis],
                                 &servos_in(&draft->owners[object].devices[MOTORS_DEVICE])[axis]);
}

/* An engine that knows nothing of mounting would just let the object fall. */
static int check_mounting(const struct engine_interface *interface, const struct scene *scene,
                          struct report *report)
{
    for (size_t m = 0; m < scene->world.model_count; m++)
        if (model_rides(&scene->world.models[m]) && !strstr(interface->capabilities, "mounting"))
            return report_error(report, NOWHERE,
                                "the engine %s lacks the capability mounting, which '%s' needs",
                                scene->engine, scene->world.models[m].name);
    return 0;
}

struct engine_instance *engine_instance_new(const struct engine_interface *interface,
                                            const struct draft *draft,
                                            const struct engine_instance *like,
                                            struct report *report)
{
    if (check_mounting(interface, &draft->scene, report) < 0)
        return NULL;
    struct arena first = {0};
    struct engine_instance *made = ARENA_NEW(&first, struct engine_instance, 1);
    *made =
        (struct engine_instance){first, interface, draft->topology, .world = draft->scene.world};
    struct world *world = &made->world;
    size_t drive_count = 0;
    made->exchange.drives = ARENA_NEW(&made->arena, struct drive, 0); /* never NULL, to add to */
    made->exchange.guides = ARENA_NEW(&made->arena, struct guide, world->model_count);
    world->models = ARENA_NEW(&made->arena, struct model, world->model_count);
    for (size_t m = 0; m < world->model_count; m++) {
        world->models[m] = model_copy(&draft->scene.world.models[m], &made->arena);
        for (size_t i = 0; i < world->models[m].axis_count; i++)
            *ARENA_APPEND(&made->arena, made->exchange.drives, drive_count) = drive_of(draft, m, i);
    }
    struct engine_setup setup = {world, &made->exchange,
                                 like && like->topology == draft->topology ? like->engine : NULL};
    made->engine = interface->create(&setup, report);
    if (!made->engine) {
        engine_instance_free(made);
        return NULL;
    }
    interface->reset(made->engine, world);
    return made;
}

void engine_instance_free(struct engine_instance *engine)
{
    if (!engine)
        return;
    if (engine->engine)
        engine->interface->destroy(engine->engine);
    arena_free(&(struct arena){engine->arena.newest});
}

bool engine_instance_fits(const struct engine_instance *engine, const struct draft *draft)
{
    if (!engine || engine->topology != draft->topology)
        return false;
    const struct drive *drive = engine->exchange.drives;
    for (size_t m = 0; m < engine->world.model_count; m++) {
        for (size_t i = 0; i < engine->world.models[m].axis_count; i++, drive++) {
            const struct axis *had = &engine->world.models[m].axes[i];
            const struct axis *wanted = &draft->scene.world.models[m].axes[i];
            struct drive constants = drive_of(draft, m, i);
            if (had->damping != wanted->damping || had->friction != wanted->friction ||
                drive->damping != constants.damping || drive->limit != constants.limit)
                return false;
        }
    }
    return true;
}

bool engine_instance_reset(struct engine_instance *engine, const struct draft *draft)
{
    return engine_instance_fits(engine, draft) &&
           engine->interface->reset(engine->engine, &draft->scene.world);
}
