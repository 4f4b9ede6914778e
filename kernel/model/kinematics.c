#include "kernel/model/kinematics.h"

struct pose axis_move(const struct axis *axis, double position, struct pose frame)
{
    struct pose motion = POSE_IDENTITY;
    if (axis->slides)
        motion.position = vec3_scale(axis->direction, position);
    else
        motion.rotation = quat_about(axis->direction, position);
    return pose_compose(frame, motion);
}

void model_link_poses(const struct model *model, struct pose *poses)
{
    poses[model->order[0]] = model->pose;
    for (size_t i = 1; i < model->link_count; i++) {
        const struct joint *joint = &model->joints[model->links[model->order[i]].joint];
        struct pose frame = pose_compose(poses[joint->parent], joint->in_parent);
        for (size_t a = joint->first_axis; a < joint->first_axis + joint->axis_count; a++)
            frame = axis_move(&model->axes[a], model->axes[a].position, frame);
        poses[joint->child] = pose_compose(frame, pose_inverse(joint->in_child));
    }
}

struct vec3 link_inertia_times(const struct link *link, struct quat rotation, struct vec3 vector)
{
    return quat_rotate(rotation, tensor_apply(link->inertia, quat_unrotate(rotation, vector)));
}
