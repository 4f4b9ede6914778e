/* The scene around a model file that is run by itself. */
#include <string.h>

#include "kernel/model/kinematics.h"
#include "kernel/scene/parts.h"
#include "shm/util/text.h"

/* Between a freed model and the ground, in metres. */
#define CLEARANCE 0.001

/* The file's stem, changed just enough for check_name to accept it. */
static const char *name_after(const char *file, bool has_ground, struct arena *arena)
{
    const char *slash = strrchr(file, '/');
    char *name = arena_text(arena, slash ? slash + 1 : file), *dot = strrchr(name, '.');
    if (dot)
        *dot = '\0';
    name[strnlen(name, LONGEST_NAME)] = '\0';
    text_make_printable(name);
    for (char *at = name; (at = strpbrk(at, NOT_IN_NAMES));)
        *at = '_';
    return !*name || (has_ground && !strcmp(name, "ground")) ? "model" : name;
}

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

int wrap_bare_model(struct loader *loader, const char *base, struct scene *scene)
{
    struct world *world = &scene->world;
    struct model *model = ARENA_NEW(loader->arena, struct model, 1);
    world->model_count = 1;
    world->models = model;
    scene->objects = ARENA_NEW(loader->arena, struct object, 1);
    if (model_load(loader, scene->file, NOWHERE, model) < 0 ||
        read_flag(loader, "--base", base, read_base, model) < 0)
        return -1;
    world->has_ground = model->base == BASE_FREE;
    model->name = name_after(scene->file, world->has_ground, loader->arena);
    model_mend_inertia(model, loader->report);
    model_follow_leaders(model);
    if (world->has_ground)
        stand_on_ground(model, loader->arena);
    return read_controls(loader, NULL, model, scene->objects);
}
