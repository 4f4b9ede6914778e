/* Hands the engine the inputs of an MJCF model's own actuators, and the poses of its mocap bodies.
 */
#include "kernel/devices/actuators/native_actuators.h"

#include <string.h>

#include "kernel/model/native.h"

static void *make_inputs(const struct model *model, struct arena *arena)
{
    return ARENA_NEW(arena, double, model->native->actuator_count);
}

/* A control with no written value starts with its keyframe's, or else with its file's. */
static void start_inputs(const struct device_context *context)
{
    const struct model *model = context->model;
    for (size_t i = 0; i < context->object->control_count; i++) {
        const struct control *control = &context->object->controls[i];
        if (control->mode == YOKE_ACTUATOR && isnan(control->initial))
            context->controls[i] = model->keyframe
                                       ? model->keyframe->inputs[control->axis]
                                       : model->native->actuators[control->axis].initial;
    }
}

/* An actuator with no control is off. A file may allow a joint less effort one way than the other,
 * which a drive's limit cannot say; that holds unless the scene has given its own limit. */
static void feed_actuators(const struct device_context *context)
{
    const struct model *model = context->model;
    const struct native *native = model->native;
    const struct object *object = context->object;
    double *inputs = context->workspace;
    for (size_t i = 0; i < native->actuator_count; i++)
        inputs[i] = NAN;
    for (size_t i = 0; i < object->control_count; i++) {
        size_t index = object->controls[i].axis;
        if (object->controls[i].mode == YOKE_ACTUATOR)
            inputs[index] = context->controls[i];
        else if (object->controls[i].mode == YOKE_EFFORT && index != NONE &&
                 context->drives[index].damping == 0 &&
                 model->axes[index].max_effort == interval_reach(native->efforts[index]))
            context->drives[index].effort =
                clamp(context->drives[index].effort, native->efforts[index].lower,
                      native->efforts[index].upper);
    }
    context->exchange->guides[context->model_index].actuators = inputs;
}

const struct device_type native_actuators_device = {"native_actuators", DEVICE_IMPLIED,
                                                    .make_workspace = make_inputs,
                                                    .reset = start_inputs, .apply = feed_actuators};

enum { POSE_CONTROLS = 7 };

const struct control *mocap_controls(const struct model *model, struct arena *arena)
{
    static const char *const labels[POSE_CONTROLS] = {"x", "y", "z", "qw", "qx", "qy", "qz"};
    size_t count = POSE_CONTROLS * model->native->mocap_count;
    struct control *controls = ARENA_NEW(arena, struct control, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *body = model->links[model->native->mocap_links[i / POSE_CONTROLS]].name;
        controls[i] = (struct control){
            arena_format(arena, "%s:%s", body, labels[i % POSE_CONTROLS]), YOKE_PRESCRIBED,
            i % POSE_CONTROLS < 3 ? "m" : "", -INFINITY, .upper = INFINITY};
    }
    return controls;
}

size_t first_mocap_control(const struct object *object)
{
    for (size_t i = 0; i < object->device_count; i++)
        if (object->devices[i].type == &mocap_device)
            return object->devices[i].first_control;
    return object->control_count;
}

void mocap_hold(const struct model *model, double *controls)
{
    for (size_t i = 0; i < model->native->mocap_count; i++) {
        struct pose pose = model_mocap_pose(model, model->native->mocap_links[i]);
        memcpy(controls + POSE_CONTROLS * i, &pose, sizeof pose);
    }
}

static void start_poses(const struct device_context *context)
{
    mocap_hold(context->model, context->controls);
}

static void *make_poses(const struct model *model, struct arena *arena)
{
    return ARENA_NEW(arena, struct pose, model->native->mocap_count);
}

static void feed_poses(const struct device_context *context)
{
    double *poses = context->workspace;
    for (size_t i = 0; i < POSE_CONTROLS * context->model->native->mocap_count; i++)
        poses[i] = clamp(context->controls[i], -1e9, 1e9);
    context->exchange->guides[context->model_index].mocap_poses = context->workspace;
}

const struct device_type mocap_device = {"mocap",
                                         DEVICE_IMPLIED,
                                         .group = "mocap",
                                         .make_workspace = make_poses,
                                         .reset = start_poses,
                                         .apply = feed_poses};
