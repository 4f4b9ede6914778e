#include "kernel/model/native.h"

#include <string.h>

#include "shm/base/text.h"

const struct keyframe *model_find_keyframe(const struct model *model, const char *name,
                                           struct place place, struct report *report)
{
    const struct native *native = model->native;
    struct hint hint = {.wrong = name};
    for (size_t i = 0; native && i < native->keyframe_count; i++) {
        if (!strcmp(native->keyframes[i].name, name))
            return &native->keyframes[i];
        hint_offer(&hint, native->keyframes[i].name);
    }
    report_keep(report, place, "'%s' has no keyframe '%.80s'; %s", model->name, name,
                native && native->keyframe_count ? hint_text(&hint)
                                                 : "those come from an MJCF file's <keyframe>");
    return NULL;
}

void model_take_keyframe(struct model *model, const struct keyframe *keyframe)
{
    const struct native *native = model->native;
    model->keyframe = keyframe;
    model->inner_state = keyframe->inner_state;
    for (size_t i = 0; i < model->axis_count; i++) {
        model->axes[i].position = keyframe->positions[i];
        model->axes[i].velocity = keyframe->velocities[i];
    }
    for (size_t i = 0; i < native->mocap_count; i++)
        model->joints[model->links[native->mocap_links[i]].joint].in_parent =
            keyframe->mocap_poses[i];
    if (model->base == BASE_FREE && !model->mounting.parent) {
        model->pose = pose_compose(model->file_frame, keyframe->base.pose);
        model->twist = screw_rotate(model->file_frame.rotation, keyframe->base.twist);
    }
}

size_t model_loose_link(const struct model *model, size_t link)
{
    if (!model->native || link == model->order[0])
        return NONE;
    while (model_parent(model, link) != model->order[0])
        link = model_parent(model, link);
    bool is_free = model->joints[model->links[link].joint].axis_count == MOST_JOINT_AXES;
    return is_free || model->links[link].mocap ? link : NONE;
}

void model_place_base(struct model *model, size_t link, struct pose pose)
{
    if (link == NONE) {
        model->pose = pose;
        return;
    }
    struct joint *joint = &model->joints[model->links[link].joint];
    struct pose in_file = pose_compose(pose_inverse(model->pose), pose);
    in_file.rotation = quat_normalize(in_file.rotation);
    double positions[MOST_JOINT_AXES];
    vec3_store(positions, in_file.position);
    vec3_store(positions + 3, quat_to_turn(in_file.rotation));
    for (size_t i = 0; i < joint->axis_count; i++)
        model->axes[joint->first_axis + i].position = positions[i];
    if (model->links[link].mocap)
        joint->in_parent = in_file;
}

bool model_move_base(struct model *model, size_t link, struct screw twist)
{
    if (link == NONE ? model->base != BASE_FREE : model->links[link].mocap)
        return false;
    if (link == NONE) {
        model->twist = twist;
        return true;
    }
    struct axis *axes = &model->axes[model->joints[model->links[link].joint].first_axis];
    struct vec3 turn = {axes[3].position, axes[4].position, axes[5].position};
    struct screw in_file = screw_rotate(quat_inverse(model->pose.rotation), twist);
    double velocities[MOST_JOINT_AXES];
    vec3_store(velocities, in_file.linear);
    vec3_store(velocities + 3, quat_unrotate(quat_from_turn(turn), in_file.angular));
    for (size_t i = 0; i < MOST_JOINT_AXES; i++)
        axes[i].velocity = velocities[i];
    return true;
}
