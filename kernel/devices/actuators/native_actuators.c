/* Hands the engine the inputs of an MJCF model's own actuators. One with no control keeps the value
 * that its file gives. */
#include "kernel/devices/actuators/motors.h"

static void *make_inputs(const struct model *model, struct arena *arena)
{
    return ARENA_NEW(arena, double, model->native->actuator_count);
}

static void feed_actuators(const struct device_context *context)
{
    const struct native *native = context->model->native;
    const struct object *object = context->object;
    double *inputs = context->workspace;
    for (size_t i = 0; i < native->actuator_count; i++)
        inputs[i] = native->actuators[i].initial;
    for (size_t i = 0; i < object->control_count; i++)
        if (object->controls[i].mode == YOKE_ACTUATOR)
            inputs[object->controls[i].axis] = context->controls[i];
    context->exchange->guides[context->model_index].actuators = inputs;
}

const struct device_type native_actuators_device = {
    "native_actuators", DEVICE_IMPLIED, .make_workspace = make_inputs, .apply = feed_actuators};
