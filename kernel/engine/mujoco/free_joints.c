/* Floating joints that are MuJoCo's free joints. It has those in the world's frame, and Yoke in the
 * frame of the joint on its parent. */
#include "kernel/engine/mujoco/plugin.h"

static struct link_state frame_of(const struct object *object, const struct model *model,
                                  const struct joint *joint)
{
    if (model->native)
        return (struct link_state){.pose = model->pose};
    return link_state_at(read_body(object->system, object->bodies[joint->parent]),
                         joint->in_parent);
}

/* A free joint of a file that starts as the file says keeps the bits that the compiler gave it. */
static bool is_as_compiled(const struct model *model, const struct joint *joint)
{
    const struct mjcf_source *source = model->native ? model->native->source : NULL;
    for (size_t i = joint->first_axis; source && i < joint->first_axis + 6; i++)
        if (model->axes[i].position != source->axes[i].position)
            return false;
    return source;
}

void place_free_joints(const struct object *object, const struct model *model)
{
    for (size_t i = 0; i < object->free_joint_count; i++) {
        const struct joint *joint = &model->joints[object->free_joints[i]];
        size_t coordinate = object->coordinates[joint->first_axis];
        mjtNum *qpos = object->system->data->qpos + coordinate;
        mjtNum *velocity = object->system->data->qvel + object->dofs[joint->first_axis];
        if (!model->native)
            move_bodies(object->system->model, object->system->data);
        struct link_state frame = frame_of(object, model, joint);
        struct pose pose =
            pose_compose(frame.pose, (struct pose){vec3_load(qpos), quat_load(qpos + 3)});
        struct vec3 carried = twist_at(frame.twist, vec3_sub(pose.position, frame.pose.position));
        memcpy(qpos,
               is_as_compiled(model, joint) ? object->system->model->qpos0 + coordinate
                                            : (void *)&pose,
               sizeof pose);
        vec3_store(velocity,
                   vec3_add(carried, quat_rotate(frame.pose.rotation, vec3_load(velocity))));
        vec3_store(velocity + 3, vec3_add(vec3_load(velocity + 3),
                                          quat_unrotate(pose.rotation, frame.twist.angular)));
    }
}

void read_free_joints(const struct object *object, const struct model *model,
                      const struct model_state *state)
{
    for (size_t i = 0; i < object->free_joint_count; i++) {
        const struct joint *joint = &model->joints[object->free_joints[i]];
        const mjtNum *qpos = object->system->data->qpos + object->coordinates[joint->first_axis];
        double *position = state->positions + joint->first_axis;
        double *velocity = state->velocities + joint->first_axis;
        struct link_state frame = frame_of(object, model, joint);
        struct pose pose = {vec3_load(qpos), quat_load(qpos + 3)};
        struct pose relative = pose_compose(pose_inverse(frame.pose), pose);
        struct vec3 carried = twist_at(frame.twist, vec3_sub(pose.position, frame.pose.position));
        vec3_store(position, relative.position);
        vec3_store(position + 3, quat_to_turn(relative.rotation));
        vec3_store(velocity,
                   quat_unrotate(frame.pose.rotation, vec3_sub(vec3_load(velocity), carried)));
        vec3_store(velocity + 3, vec3_sub(vec3_load(velocity + 3),
                                          quat_unrotate(pose.rotation, frame.twist.angular)));
    }
}
