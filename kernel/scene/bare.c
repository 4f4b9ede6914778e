/* The scene around a model or world file that is run by itself. */
#include <string.h>

#include "kernel/model/kinematics.h"
#include "kernel/scene/readers.h"
#include "shm/base/text.h"

/* Between a freed model and the ground, in metres. */
#define CLEARANCE 0.001

/* That of Gazebo's ground plane. A contact has the smaller friction of its two surfaces, so on this
 * ground a robot's own counts, and robots for Gazebo rely on that to keep their wheels from
 * slipping. */
#define GAZEBO_GROUND_FRICTION 100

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

/* The height by which the model must rise to stand on the ground; 0 if nothing of it collides. */
static double rise_to_ground(const struct model *model, struct arena *arena)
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
    return isfinite(lowest) ? CLEARANCE - lowest : 0;
}

/* Whether an MJCF file has a free robot, and nothing fixed for it to stand on. */
static bool lacks_floor(const struct model *model)
{
    return model_main_link(model) != model->order[0] &&
           !model->links[model->order[0]].collision_count;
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

/* Reads the objects as if a scene gave each of the file's models the flags as its keys. In a whole
 * world, --robot is for the models that have drives, and not for its doors and drawers. */
static int read_flagged_objects(struct loader *loader, const struct scene_flags *flags,
                                bool is_world, struct scene *scene)
{
    static const struct node yes = {NODE_SCALAR, .text = "true"};
    struct node map = {NODE_MAP, .text = ""};
    for (size_t i = 0; i < scene->world.model_count; i++) {
        const struct model *model = &scene->world.models[i];
        struct node *keys = (struct node *)bare_flags(flags, loader->arena).value;
        if (flags->robot && (!is_world || file_drives_joints(model) || file_moves_base(model)))
            *ARENA_APPEND(loader->arena, keys->entries, keys->count) =
                (struct entry){"robot", NOWHERE, &yes};
        if (keys->count)
            *ARENA_APPEND(loader->arena, map.entries, map.count) =
                (struct entry){model->name, model->place, keys};
    }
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
    if (flags->autopilot && file.kind == FILE_URDF)
        file.models->base = BASE_FREE;
    if (read_flag(loader, "--base", base, read_base, file.models) < 0)
        return -1;
    bool must_stand = flags->robot || flags->autopilot;
    bool may_be_lifted = file.kind == FILE_URDF && (flags->robot || file.models->base == BASE_FREE);
    world->has_ground = may_be_lifted || file.kind == FILE_SDF_MODEL ||
                        (must_stand && file.kind == FILE_NATIVE && lacks_floor(file.models));
    if (world->has_ground && !strcmp(file.models->name, "ground"))
        file.models->name = "model";
    if (take_models(loader, &file, place, scene) < 0 ||
        choose_autopilots(loader, flags->autopilot, NULL, scene) < 0)
        return -1;
    if (flags->autopilot && isnan(file.step_size))
        world->step_size = autopilot_step_size(scene);
    if (read_flagged_objects(loader, flags, file.kind == FILE_SDF_WORLD, scene) < 0)
        return -1;
    if (may_be_lifted)
        world->has_ground = world->models->base == BASE_FREE;
    if (may_be_lifted && world->has_ground)
        world->models->pose.position.z += rise_to_ground(world->models, loader->arena);
    if (must_stand && file.kind == FILE_SDF_MODEL && world->models->base == BASE_FREE)
        world->models->pose.position.z += fmax(rise_to_ground(world->models, loader->arena), 0);
    if (flags->robot && !flags->autopilot) {
        scene->mode = YOKE_REALTIME;
        if (file.kind != FILE_NATIVE)
            world->ground.friction = GAZEBO_GROUND_FRICTION;
    }
    return read_adapters(loader, NULL, scene);
}
