/* The drag of a body. Along each of the device's axes, for the velocity v through air of density
 * rho, the force is -(rho / 2 * coefficient * area * |v| + linear) * v. */
#include "kernel/devices/air/flow.h"

struct drag {
    double area[3], coefficient[3], linear[3];
};

/* Drag can at most stop a body within a step. Without this bound, one that is light for its size
 * would be thrown back, and faster each time. */
static double most_damping(const struct device_context *context)
{
    const struct model *model = context->model;
    return model->base == BASE_FREE && !model->mounting.parent
               ? model_mass(model) / context->step_size
               : INFINITY;
}

static void apply_drag(const struct device_context *context)
{
    const struct drag *drag = context->device->parameters;
    struct flow flow = device_flow(context);
    double flux = flow.density / 2 * vec3_norm(flow.velocity), most = most_damping(context);
    double force[3];
    for (int k = 0; k < 3; k++)
        force[k] = -fmin(flux * drag->coefficient[k] * drag->area[k] + drag->linear[k], most) *
                   vec3_at(flow.velocity, k);
    device_load_in_flow(context, &flow, (struct screw){.linear = vec3_load(force)});
}

#define AXES(member) {#member, offsetof(struct drag, member), KEY_AXES, NOT_NEGATIVE}

static const struct device_key KEYS[] = {AXES(area), AXES(coefficient), AXES(linear), {0}};

static const struct drag DEFAULTS = {.coefficient = {1, 1, 1}};

const struct device_type drag_device = {
    "drag",    DEVICE_OTHER,    MOUNT_LINK_FRAME, KEYS,
    &DEFAULTS, sizeof DEFAULTS, .in_wind = true,  .apply = apply_drag};
