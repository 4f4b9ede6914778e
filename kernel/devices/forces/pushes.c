#include "kernel/devices/forces/pushes.h"

struct quat reference_axes(const struct model *model, const struct link_state *links, size_t link,
                           yoke_reference reference)
{
    size_t parent = model_shown_parent(model, link);
    if (reference == YOKE_IN_LINK)
        return links[link].pose.rotation;
    return reference == YOKE_IN_PARENT && parent != NONE ? links[parent].pose.rotation
                                                         : QUAT_IDENTITY;
}

static void push_link(const struct device_context *context, const struct push *push)
{
    const struct link_state *links = context->motion->links;
    size_t link = (size_t)push->link;
    struct screw wrench = screw_rotate(
        reference_axes(context->model, links, link, (yoke_reference)push->reference), push->wrench);
    struct vec3 lever = quat_rotate(links[link].pose.rotation, push->point);
    wrench.angular = vec3_add(wrench.angular, vec3_cross(lever, wrench.linear));
    device_load(context, link, wrench);
}

static void apply_pushes(const struct device_context *context)
{
    struct push *pushes = pushes_in(context->state);
    size_t kept = 0;
    for (size_t i = 0; i < context->state->count / PUSH_NUMBERS; i++) {
        struct push push = pushes[i];
        if (push.link < 0)
            context->drives[(size_t)push.axis].effort += push.wrench.linear.x;
        else
            push_link(context, &push);
        push.steps_left -= context->advance;
        if (push.steps_left > 0)
            pushes[kept++] = push;
    }
    context->state->count = kept * PUSH_NUMBERS;
}

static bool is_whole(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

static bool pushes_are_valid(const struct device_context *context)
{
    const struct model *model = context->model;
    const struct push *push = pushes_in(context->state);
    bool valid = context->state->count % PUSH_NUMBERS == 0;
    for (size_t i = 0; valid && i < context->state->count / PUSH_NUMBERS; i++, push++)
        valid = is_whole(push->link, -1, (double)model->link_count - 1) &&
                is_whole(push->axis, -1, (double)model->axis_count - 1) &&
                (push->link < 0) != (push->axis < 0) &&
                is_whole(push->reference, 0, YOKE_IN_CENTER) &&
                is_whole(push->steps_left, 1, INFINITY) &&
                isfinite(vec3_norm(push->point) + vec3_norm(push->wrench.linear) +
                         vec3_norm(push->wrench.angular));
    return valid;
}

const struct device_type pushes_device = {"pushes", DEVICE_IMPLIED, .grows = true,
                                          .is_valid = pushes_are_valid, .apply = apply_pushes};
