/* The scene around a model or world file that is run by itself. */
#include <string.h>

#include "kernel/model/kinematics.h"
#include "kernel/scene/readers.h"
#include "shm/base/text.h"

/* Between a freed model and the ground, in metres. */
#define CLEARANCE 0.001

/* How far a shape reaches from its origin along a unit vector in its own axes. */
static double reach(const struct shape *shape, struct vec3 direction)
{
    struct vec3 half = vec3_scale(shape->size, 0.5);
    struct vec3 along = {half.x * direction.x, half.y * direction.y, half.z * direction.z};
    double farthest = -INFINITY;
    switch (shape->type) {
    case YOKE_BOX:
        return fabs(along.x) + fabs(along.y) + fabs(along.z);
    case YOKE_SPHERE:
    case YOKE_ELLIPSOID:
        return vec3_norm(along);
    case YOKE_CYLINDER:
        return hypot(along.x, along.y) + fabs(along.z);
    case YOKE_CAPSULE:
        return half.x + (half.z - half.x) * fabs(direction.z);
    case YOKE_MESH:
        for (size_t i = 0; i < shape->mesh->vertex_count; i++) {
            const float *at = &shape->mesh->vertices[3 * i];
            farthest = fmax(farthest, vec3_dot((struct vec3){at[0], at[1], at[2]}, direction));
        }
        break;
    case YOKE_PLANE:
        break;
    }
    return farthest;
}

static void stand_on_ground(struct model *model, struct arena *arena)
{
    struct pose *poses = ARENA_NEW(arena, struct pose, model->link_count);
    double lowest = INFINITY;
    model_link_poses(model, poses);
    for (size_t i = 0; i < model->link_count; i++) {
        for (size_t s = 0; s < model->links[i].collision_count; s++) {
            const struct shape *shape = &model->links[i].collisions[s];
            struct pose pose = pose_compose(poses[i], shape->pose);
            struct vec3 down = quat_unrotate(pose.rotation, (struct vec3){0, 0, -1});
            lowest = fmin(lowest, pose.position.z - reach(shape, down));
        }
    }
    if (isfinite(lowest))
        model->pose.position.z += CLEARANCE - lowest;
}

struct entry bare_flags(const struct scene_flags *flags, struct arena *arena)
{
    const struct {
        const char *key, *text;
    } rows[] = {
        {"base", flags->base}, {"controls", flags->controls}, {"keyframe", flags->keyframe}};
    struct node *map = ARENA_NEW(arena, struct node, 1);
    *map = (struct node){NODE_MAP, .text = ""};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct node value = {NODE_SCALAR, .text = rows[i].text};
        if (value.text)
            *ARENA_APPEND(arena, map->entries, map->count) =
                (struct entry){rows[i].key, NOWHERE, ARENA_COPY(arena, &value, 1)};
    }
    return (struct entry){.value = map};
}

/* Reads the objects as if a scene gave each of the file's models the flags as its keys. */
static int read_flagged_objects(struct loader *loader, const struct scene_flags *flags,
                                struct scene *scene)
{
    struct entry keys = bare_flags(flags, loader->arena);
    struct node map = {NODE_MAP, .text = ""};
    for (size_t i = 0; keys.value->count && i < scene->world.model_count; i++)
        *ARENA_APPEND(loader->arena, map.entries, map.count) =
            (struct entry){scene->world.models[i].name, scene->world.models[i].place, keys.value};
    return read_objects(loader, &(struct entry){"objects", NOWHERE, &map}, scene);
}

int wrap_bare_file(struct loader *loader, const struct scene_flags *flags, struct scene *scene)
{
    const char *base = flags->base;
    struct world *world = &scene->world;
    struct place place = {scene->file, 0};
    struct model_file file;
    if (model_file_load(loader, scene->file, NOWHERE, &file) < 0)
        return -1;
    if (base && (file.kind == FILE_SDF_WORLD || file.kind == FILE_NATIVE))
        return report_error(loader->report, place,
                            "--base is for a bare URDF or SDF model; leave it out for this file");
    if (file.kind == FILE_URDF)
        file.models->name = text_cut_extension(arena_text(loader->arena, basename(scene->file)));
    if (read_flag(loader, "--base", base, read_base, file.models) < 0)
        return -1;
    bool lifted = file.kind == FILE_URDF && file.models->base == BASE_FREE;
    world->has_ground = lifted || file.kind == FILE_SDF_MODEL;
    if (world->has_ground && !strcmp(file.models->name, "ground"))
        file.models->name = "model";
    if (take_models(loader, &file, place, scene) < 0 ||
        read_flagged_objects(loader, flags, scene) < 0)
        return -1;
    if (lifted)
        stand_on_ground(world->models, loader->arena);
    return read_adapters(loader, NULL, scene);
}
