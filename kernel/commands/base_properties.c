/* The properties that place a whole object: its pose, its twist and its keyframe. */
#include "kernel/commands/properties.h"
#include "kernel/model/native.h"
#include "shm/base/number.h"

/* The pose or the twist of the link that the object's name stands for. */
int get_base(const struct target *target, double *values)
{
    const struct model *model = target->model;
    struct link_state *links =
        ARENA_NEW(&target->request->arena, struct link_state, model->link_count);
    model_link_states(model, links);
    memcpy(values, (char *)&links[model_main_link(model)] + target->property->offset,
           target->count * sizeof(double));
    return 0;
}

int set_base_pose(const struct target *target, const double *values)
{
    struct model *model = target->model;
    struct pose pose;
    if (check_not_mounted(target->request, model) < 0 ||
        pose_load(target->request, target->path, values, &pose) < 0)
        return -1;
    model_place_base(model, model_loose_link(model, model_main_link(model)), pose);
    object_moved(target->draft, target->object);
    return 0;
}

int set_base_twist(const struct target *target, const double *values)
{
    struct model *model = target->model;
    if (check_not_mounted(target->request, model) < 0)
        return -1;
    if (!model_move_base(model, model_loose_link(model, model_main_link(model)),
                         (struct screw){vec3_load(values), vec3_load(values + 3)}))
        return refuse(target->request, "'%s' needs a free base, which '%s' has not", target->path,
                      target->model->name);
    object_moved(target->draft, target->object);
    return 0;
}

int get_keyframe(const struct target *target, double *values)
{
    const struct model *model = target->model;
    values[0] = model->keyframe ? (double)(model->keyframe - model->native->keyframes) : -1;
    return 0;
}

/* By the path's label, or else by its number. */
int set_keyframe(const struct target *target, const double *values)
{
    struct model *model = target->model;
    const struct native *native = model->native;
    size_t index = 0;
    if (!target->at_reset)
        return refuse(target->request, "'%s' is for a reset", target->path);
    const struct keyframe *keyframe = NULL;
    if (target->label || !native || !native->keyframe_count)
        keyframe = model_find_keyframe(model, target->label ? target->label : NUMBER(values[0]),
                                       NOWHERE, &target->request->report);
    else if (read_whole_number(target->request, target->path, values[0],
                               (double)native->keyframe_count, &index) == 0)
        keyframe = &native->keyframes[index];
    if (keyframe)
        model_take_keyframe(model, keyframe);
    return keyframe ? 0 : -1;
}
