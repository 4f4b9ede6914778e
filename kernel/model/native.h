/* The state of a native model that is not in its axes: keyframes, and bodies that move by
 * themselves in its world. */
#ifndef YOKE_MODEL_NATIVE_H
#define YOKE_MODEL_NATIVE_H

#include "kernel/model/kinematics.h"

/* A state that a file stores under a name. Poses and twists are in the file's frame. */
struct keyframe {
    const char *name;
    struct link_state base;               /* if that is free */
    const double *positions, *velocities; /* of each axis */
    const double *inputs;                 /* of each actuator */
    const double *inner_state;
    const struct pose *mocap_poses;
};

/* The keyframe of that name, or NULL with an error at `place` that offers the nearest one. */
const struct keyframe *model_find_keyframe(const struct model *model, const char *name,
                                           struct place place, struct report *report);

/* Makes that the model's starting state. */
void model_take_keyframe(struct model *model, const struct keyframe *keyframe);

/* The free or mocap body of a native model that carries this link, or NONE. Such a link hangs from
 * the file's world, and is called loose. */
size_t model_loose_link(const struct model *model, size_t link);

/* Give a loose link, or for NONE the root, a pose or a twist in the world. The second returns false
 * if that link is not free. */
void model_place_base(struct model *model, size_t link, struct pose pose);
bool model_move_base(struct model *model, size_t link, struct screw twist);

static inline struct gains actuator_gains(const struct model *model, size_t actuator)
{
    return model->gains ? model->gains[actuator] : model->native->actuators[actuator].gains;
}

static inline bool model_has_same_gains(const struct model *a, const struct model *b)
{
    for (size_t i = 0; (a->gains || b->gains) && i < a->native->actuator_count; i++)
        if (actuator_gains(a, i).kp != actuator_gains(b, i).kp ||
            actuator_gains(a, i).kd != actuator_gains(b, i).kd)
            return false;
    return true;
}

/* Where a mocap body starts, in the world. */
static inline struct pose model_mocap_pose(const struct model *model, size_t link)
{
    return pose_compose(model->pose, model->joints[model->links[link].joint].in_parent);
}

#endif
