/* Floating joints that are MuJoCo's free joints. It has those in the world's frame, and Yoke in the
 * frame of the joint on its parent. */
#include "kernel/engine/mujoco/plugin.h"

static struct link_state frame_of(const struct mapping *mapping, const struct model *model,
                                  const struct joint *joint)
{
    if (model->native)
        return (struct link_state){.pose = model->pose};
    struct link_state parent = read_body(mapping->system, mapping->bodies[joint->parent]);
    struct pose pose = pose_compose(parent.pose, joint->in_parent);
    parent.twist.linear = twist_at(parent.twist, vec3_sub(pose.position, parent.pose.position));
    return (struct link_state){pose, parent.twist};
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

void place_floats(const struct mapping *mapping, const struct model *model)
{
    for (size_t i = 0; i < mapping->float_count; i++) {
        const struct joint *joint = &model->joints[mapping->floats[i]];
        size_t coordinate = mapping->coordinates[joint->first_axis];
        mjtNum *place = mapping->system->data->qpos + coordinate;
        mjtNum *velocity = mapping->system->data->qvel + mapping->freedoms[joint->first_axis];
        if (!model->native)
            move_bodies(mapping->system->model, mapping->system->data);
        struct link_state frame = frame_of(mapping, model, joint);
        struct pose pose =
            pose_compose(frame.pose, (struct pose){vec3_load(place), quat_load(place + 3)});
        struct vec3 carried = twist_at(frame.twist, vec3_sub(pose.position, frame.pose.position));
        memcpy(place,
               is_as_compiled(model, joint) ? mapping->system->model->qpos0 + coordinate
                                            : (void *)&pose,
               sizeof pose);
        vec3_store(velocity,
                   vec3_add(carried, quat_rotate(frame.pose.rotation, vec3_load(velocity))));
        vec3_store(velocity + 3, vec3_add(vec3_load(velocity + 3),
                                          quat_unrotate(pose.rotation, frame.twist.angular)));
    }
}

void read_floats(const struct mapping *mapping, const struct model *model,
                 const struct model_state *state)
{
    for (size_t i = 0; i < mapping->float_count; i++) {
        const struct joint *joint = &model->joints[mapping->floats[i]];
        const mjtNum *place = mapping->system->data->qpos + mapping->coordinates[joint->first_axis];
        double *position = state->positions + joint->first_axis;
        double *velocity = state->velocities + joint->first_axis;
        struct link_state frame = frame_of(mapping, model, joint);
        struct pose pose = {vec3_load(place), quat_load(place + 3)};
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
