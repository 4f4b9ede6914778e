/* What a snapshot notes about its scene, to cope with one that has since been moved or edited. */
#include "kernel/commands/request.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/formats/common/file.h"
#include "kernel/formats/uri/uri.h"
#include "shm/base/hash.h"

const char *scene_folder(const struct scene *scene, struct arena *arena)
{
    return file_folder(scene->arguments.items[scene->arguments.count - 1], arena);
}

static bool is_there(struct request *request, const char *folder)
{
    struct loader loader = {.root = request->batch->flags.root};
    return file_is_folder(uri_rooted(&loader, folder, &request->arena));
}

/* The path from one absolute folder to another. */
static const char *relative_path(const char *from, const char *to, struct arena *arena)
{
    from = arena_format(arena, "%s/", strcmp(from, "/") ? from : "");
    to = arena_format(arena, "%s/", to);
    size_t shared = 0, ups = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    for (const char *letter = from + shared; *letter; letter++)
        ups += *letter == '/';
    char *relative = arena_alloc(arena, 3 * ups + strlen(to) + 1, 1), *end = relative;
    while (ups--)
        end = stpcpy(end, "../");
    stpcpy(end, to + shared);
    return relative;
}

const char *follow_folder(struct request *request, const char *folder, const char *scene_was_in)
{
    struct arena *arena = &request->arena;
    const char *scene_is_in = scene_folder(&request->batch->pristine->scene, arena);
    if (!strcmp(scene_was_in, scene_is_in) || is_there(request, folder))
        return folder;
    const char *relative = relative_path(scene_was_in, folder, arena);
    const char *moved =
        file_absolute_path(arena_format(arena, "%s/%s", scene_is_in, relative), arena);
    return is_there(request, moved) ? moved : folder;
}

/* In single precision and with tiny values as 0, since another build may round otherwise. */
static void mix(uint64_t *sum, const void *numbers, size_t size)
{
    for (size_t i = 0; i < size / sizeof(double); i++) {
        double number = ((const double *)numbers)[i];
        float rounded = fabs(number) < 1e-14 ? 0 : (float)number;
        *sum = hash_bytes(*sum, &rounded, sizeof rounded);
    }
}

#define MIX(sum, value) mix((sum), &(value), sizeof(value))

static void mix_friction(uint64_t *sum, const struct shape *shape, bool with_friction2)
{
    MIX(sum, shape->friction);
    if (with_friction2 && shape->traction.anisotropic)
        MIX(sum, shape->traction.friction2);
}

uint64_t properties_digest(const struct scene *scene, bool with_friction2)
{
    uint64_t sum = HASH_START;
    MIX(&sum, scene->world.gravity);
    mix_friction(&sum, &scene->world.ground, with_friction2);
    for (size_t object = 0; object < scene->world.model_count; object++) {
        const struct model *model = &scene->world.models[object];
        for (const struct link *link = model->links; link < model->links + model->link_count;
             link++) {
            MIX(&sum, link->mass);
            MIX(&sum, link->center);
            MIX(&sum, link->inertia);
            for (size_t i = 0; i < link->collision_count; i++)
                mix_friction(&sum, &link->collisions[i], with_friction2);
        }
        for (size_t i = 0; i < model->axis_count; i++) {
            const struct axis *axis = &model->axes[i];
            const struct motor *motor = &scene->objects[object].motors[i];
            double numbers[] = {axis->damping, axis->friction, motor->max_effort,
                                fmax(motor->kp, -1), fmax(motor->kd, -1)};
            MIX(&sum, numbers);
        }
    }
    return sum;
}
