/* <state>: the poses and velocities with which a world starts. It gives those of links in the
 * world, and at most the angles of joints. The other joint positions and velocities are fitted to
 * the links. */
#include "kernel/formats/common/schema.h"
#include "kernel/formats/sdf/sdf.h"
#include "shm/base/number.h"

enum { SWEEPS = 50 }; /* of the fit of a joint's velocities */

static void assign_states(struct sdf *sdf, const struct frame *scope, const struct xml *holder)
{
    for (const struct xml *child = holder->first_child; child; child = child->next) {
        const char *name = xml_attribute(child, "name");
        if (!name || !schema_lists("model link joint yoke:joint", child->name))
            continue;
        enum frame_kind kind = xml_is(child, "model")  ? FRAME_MODEL
                               : xml_is(child, "link") ? FRAME_LINK
                                                       : FRAME_JOINT;
        struct frame *frame = sdf_look_up(sdf, scope, kind, name);
        if (!frame)
            loader_warn_once(sdf->loader, child->place,
                             "<state> has a %s '%.255s' that the world lacks; ignoring it",
                             child->name, name);
        else
            frame->state = child;
        if (frame && kind == FRAME_MODEL)
            assign_states(sdf, frame, child);
    }
}

/* Changes what the link's <state> gives. */
static int read_link_state(struct sdf *sdf, const struct frame *link, struct link_state *state)
{
    const struct xml *pose = xml_child(link->state, "pose");
    const struct xml *velocity = xml_child(link->state, "velocity");
    double v[6] = {0};
    if ((pose && gazebo_read_pose(sdf->loader, pose, &state->pose) < 0) ||
        xml_numbers(velocity, NULL, v, 6, sdf->report) < 0)
        return -1;
    if (velocity)
        state->twist = (struct screw){vec3_load(v), vec3_load(v + 3)};
    return 0;
}

/* The angle about `axis` that carries `next`, the axis after it, to where `rotation` has it. */
static double angle_about(struct vec3 axis, struct vec3 next, struct quat rotation)
{
    struct vec3 from = vec3_cross(axis, next), to = vec3_cross(axis, quat_rotate(rotation, next));
    return atan2(vec3_dot(axis, vec3_cross(from, to)), vec3_dot(from, to));
}

/* Finds the positions at which the joint's axes together give `motion`, the pose of the joint's
 * frame on the child in that on the parent. It peels off one axis at a time. */
static void fit_positions(struct axis *axes, const struct joint *joint, struct pose motion)
{
    size_t count = joint->axis_count - (joint->ball ? 3 : 0);
    for (size_t i = 0; i < count; i++) {
        struct axis *axis = &axes[i];
        struct vec3 along = axis->direction;
        struct vec3 across = vec3_cross(along, fabs(along.x) < 0.7 ? (struct vec3){1, 0, 0}
                                                                   : (struct vec3){0, 1, 0});
        bool more_turns = i + 1 < count && !axes[i + 1].slides;
        axis->position =
            axis->slides
                ? vec3_dot(motion.position, along)
                : angle_about(along, more_turns ? axes[i + 1].direction : across, motion.rotation);
        if (!axis->slides && axis->position < axis->lower - 0.1)
            axis->position += 2 * M_PI;
        else if (!axis->slides && axis->position > axis->upper + 0.1)
            axis->position -= 2 * M_PI;
        motion = pose_compose(pose_inverse(axis_move(axis, axis->position, POSE_IDENTITY)), motion);
    }
    double turn[3];
    vec3_store(turn, quat_to_turn(motion.rotation));
    for (size_t i = count; i < joint->axis_count; i++)
        axes[i].position = turn[i - count];
}

/* Reads each <angle>, or given "yoke:velocity" that attribute of each. */
static int read_angles(struct sdf *sdf, struct model *model, const struct sdf_joint *joint,
                       const char *attribute)
{
    const struct xml *angle = joint ? xml_child(joint->frame->state, "angle") : NULL;
    for (; angle; angle = xml_next(angle)) {
        const char *text = xml_attribute(angle, "axis");
        uint64_t number = 0;
        if (text && !number_parse_whole(text, &number))
            return report_error(sdf->report, angle->place,
                                "<angle> axis is '%.100s'; count axes from 0", text);
        if (number >= joint->joint.axis_count)
            continue;
        struct axis *axis = &model->axes[sdf_axis_index(model, joint, number)];
        if (xml_numbers(angle, attribute, attribute ? &axis->velocity : &axis->position, 1,
                        sdf->report) < 0)
            return -1;
    }
    return 0;
}

static struct screw twist_about(struct link_state state, struct vec3 point)
{
    return (struct screw){twist_at(state.twist, vec3_sub(point, state.pose.position)),
                          state.twist.angular};
}

/* Sets the joint's axes, and works out from them the state of its child. */
static int set_joint_state(struct sdf *sdf, struct model *model, const struct joint *joint,
                           const struct sdf_joint *given, const struct frame *child,
                           struct link_state *states)
{
    struct axis *axes = &model->axes[joint->first_axis];
    struct link_state parent = states[joint->parent], wanted = {.pose = POSE_IDENTITY};
    if (read_link_state(sdf, child, &wanted) < 0)
        return -1;
    if (xml_child(child->state, "pose"))
        fit_positions(axes, joint,
                      pose_compose(pose_inverse(pose_compose(parent.pose, joint->in_parent)),
                                   pose_compose(wanted.pose, joint->in_child)));
    if (read_angles(sdf, model, given, NULL) < 0)
        return -1;

    double positions[MOST_JOINT_AXES];
    struct screw motions[MOST_JOINT_AXES];
    for (size_t i = 0; i < joint->axis_count; i++)
        positions[i] = axes[i].position;
    wanted.pose = joint_move(model, joint, positions, parent.pose, parent.pose.position, NULL);
    struct vec3 pivot = pose_apply(wanted.pose, joint->in_child.position);
    joint_move(model, joint, positions, parent.pose, pivot, motions);
    struct screw twist = twist_about(parent, pivot);
    if (xml_child(child->state, "velocity") && !model->held)
        axes_fit_twist(axes, joint->axis_count, motions,
                       screw_add(twist_about(wanted, pivot), twist, -1), SWEEPS);
    if (read_angles(sdf, model, given, "yoke:velocity") < 0)
        return -1;
    for (size_t i = 0; i < joint->axis_count; i++)
        twist = screw_add(twist, motions[i], axes[i].velocity);
    twist.linear = twist_at(twist, vec3_sub(wanted.pose.position, pivot));
    states[joint->child] = (struct link_state){wanted.pose, twist};
    return 0;
}

static int set_root_state(struct sdf *sdf, struct frame *outermost, struct model *model)
{
    const struct xml *pose = xml_child(outermost->state, "pose");
    struct pose before, after;
    if (sdf_frame_in(sdf, outermost, sdf->world, &before) < 0 ||
        gazebo_read_pose(sdf->loader, pose, &after) < 0)
        return -1;
    struct link_state root = {.pose = model->pose};
    if (pose)
        root.pose = pose_compose(after, pose_compose(pose_inverse(before), model->pose));
    if (outermost->frames_by_link &&
        read_link_state(sdf, outermost->frames_by_link[model->order[0]], &root) < 0)
        return -1;
    model->pose = root.pose;
    if (model->base != BASE_FIXED)
        model->twist = root.twist;
    return 0;
}

static int set_model_state(struct sdf *sdf, struct frame *outermost)
{
    struct model *model = &sdf->models[outermost->index];
    struct link_state *states = ARENA_NEW(&sdf->scratch, struct link_state, model->link_count);
    struct sdf_joint **given = ARENA_NEW(&sdf->scratch, struct sdf_joint *, model->joint_count);
    for (size_t i = 0; i < outermost->joint_count; i++)
        if (outermost->joints[i]->frame->index != NONE)
            given[outermost->joints[i]->frame->index] = outermost->joints[i];
    if (set_root_state(sdf, outermost, model) < 0)
        return -1;
    states[model->order[0]] = (struct link_state){model->pose, model->twist};
    for (size_t i = 1; outermost->frames_by_link && i < model->link_count; i++) {
        size_t link = model->order[i], joint = model->links[link].joint;
        if (set_joint_state(sdf, model, &model->joints[joint], given[joint],
                            outermost->frames_by_link[link], states) < 0)
            return -1;
    }
    return 0;
}

int sdf_read_state(struct sdf *sdf, const struct xml *state)
{
    if (!state)
        return 0;
    assign_states(sdf, sdf->world, state);
    for (size_t i = 0; i < sdf->frame_count; i++) {
        struct frame *frame = sdf->frames[i];
        if (frame->outermost == frame && frame->state && frame->index != NONE &&
            set_model_state(sdf, frame) < 0)
            return -1;
    }
    return 0;
}
