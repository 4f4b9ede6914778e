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

struct pose joint_move(const struct model *model, const struct joint *joint,
                       const double *positions, struct pose parent, struct vec3 about,
                       struct screw *motions)
{
    struct pose frame = pose_compose(parent, joint->in_parent);
    size_t first_of_ball = joint->ball ? joint->axis_count - 3 : NONE;
    for (size_t i = 0; i < joint->axis_count; i++) {
        const struct axis *axis = &model->axes[joint->first_axis + i];
        if (i == first_of_ball)
            frame.rotation =
                quat_multiply(frame.rotation, quat_from_turn(vec3_load(positions + i)));
        struct vec3 along = quat_rotate(frame.rotation, axis->direction);
        if (motions && axis->slides)
            motions[i] = (struct screw){.linear = along};
        else if (motions)
            motions[i] = (struct screw){vec3_cross(vec3_sub(frame.position, about), along), along};
        if (i < first_of_ball)
            frame = axis_move(axis, positions[i], frame);
    }
    return pose_compose(frame, pose_inverse(joint->in_child));
}

static struct link_state child_state(const struct model *model, const struct joint *joint,
                                     struct link_state parent)
{
    double positions[MOST_JOINT_AXES];
    struct screw motions[MOST_JOINT_AXES], twist = parent.twist;
    for (size_t i = 0; i < joint->axis_count; i++)
        positions[i] = model->axes[joint->first_axis + i].position;
    struct pose pose =
        joint_move(model, joint, positions, parent.pose, parent.pose.position, motions);
    for (size_t i = 0; i < joint->axis_count; i++)
        twist = screw_add(twist, motions[i], model->axes[joint->first_axis + i].velocity);
    twist.linear = twist_at(twist, vec3_sub(pose.position, parent.pose.position));
    return (struct link_state){pose, twist};
}

void model_link_poses(const struct model *model, struct pose *poses)
{
    poses[model->order[0]] = model->pose;
    for (size_t i = 1; i < model->link_count; i++) {
        const struct joint *joint = &model->joints[model->links[model->order[i]].joint];
        poses[joint->child] =
            child_state(model, joint, (struct link_state){.pose = poses[joint->parent]}).pose;
    }
}

void model_link_states(const struct model *model, struct link_state *states)
{
    states[model->order[0]] = (struct link_state){model->pose, model->twist};
    for (size_t i = 1; i < model->link_count; i++) {
        const struct joint *joint = &model->joints[model->links[model->order[i]].joint];
        states[joint->child] = child_state(model, joint, states[joint->parent]);
    }
}

void axes_fit_twist(struct axis *axes, size_t count, const struct screw *motions,
                    struct screw twist, size_t sweeps)
{
    for (size_t i = 0; i < sweeps * count; i++) {
        struct screw motion = motions[i % count];
        double change = screw_dot(twist, motion) / screw_dot(motion, motion);
        axes[i % count].velocity += change;
        twist = screw_add(twist, motion, -change);
    }
}

/* Sets the velocities of a joint that closes a loop so that its twin moves as the real link does.
 */
static void match_loop_velocity(struct model *model, const struct weld *weld,
                                const struct link_state *states)
{
    enum { SWEEPS = 16 };
    const struct joint *joint = &model->joints[model->links[weld->link].joint];
    struct axis *axes = model->axes + joint->first_axis;
    double positions[MOST_JOINT_AXES];
    for (size_t i = 0; i < joint->axis_count; i++) {
        if (axes[i].velocity != 0 || axes[i].leader != NONE)
            return;
        positions[i] = axes[i].position;
    }
    struct pose parent = states[joint->parent].pose;
    struct vec3 point = pose_apply(parent, joint->in_parent.position);
    struct link_state twin = states[weld->link], real = states[weld->other_link];
    struct screw motions[MOST_JOINT_AXES], residual = screw_add(real.twist, twin.twist, -1);
    residual.linear = vec3_sub(twist_at(real.twist, vec3_sub(point, real.pose.position)),
                               twist_at(twin.twist, vec3_sub(point, twin.pose.position)));
    joint_move(model, joint, positions, parent, point, motions);
    axes_fit_twist(axes, joint->axis_count, motions, residual, SWEEPS);
}

void model_follow_loops(struct model *model)
{
    struct arena scratch = {0};
    struct link_state *states = ARENA_NEW(&scratch, struct link_state, model->link_count);
    model_link_states(model, states);
    for (const struct weld *weld = model->welds; weld < model->welds + model->weld_count; weld++)
        if (weld->twins && !weld->other_model && model->links[weld->link].joint != NONE)
            match_loop_velocity(model, weld, states);
    arena_free(&scratch);
}

struct vec3 link_inertia_times(const struct link *link, struct quat rotation, struct vec3 vector)
{
    return quat_rotate(rotation, tensor_apply(link->inertia, quat_unrotate(rotation, vector)));
}

struct screw link_net_wrench(const struct link *link, struct link_state state,
                             struct screw acceleration)
{
    struct quat rotation = state.pose.rotation;
    struct vec3 center = quat_rotate(rotation, link->center), spin = state.twist.angular;
    struct vec3 force = vec3_scale(acceleration_at(acceleration, spin, center), link->mass);
    struct vec3 torque = vec3_add(link_inertia_times(link, rotation, acceleration.angular),
                                  vec3_cross(spin, link_inertia_times(link, rotation, spin)));
    return (struct screw){force, vec3_add(torque, vec3_cross(center, force))};
}

size_t model_shown_parent(const struct model *model, size_t link)
{
    do
        link = model_parent(model, link);
    while (link != NONE && model->links[link].hidden);
    return link;
}

size_t shown_axis_count(const struct model *model)
{
    size_t count = model->axis_count;
    while (count && model->axes[count - 1].hidden)
        count--;
    return count;
}
