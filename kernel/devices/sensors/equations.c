/* The terms of the equations of motion, and a frame's Jacobian, for model-based controllers. */
#include "kernel/devices/device.h"
#include "kernel/model/dynamics.h"

static void *make_dynamics(const struct model *model, struct arena *arena)
{
    struct dynamics *dynamics = dynamics_new(model, arena);
    dynamics_hide_axes(dynamics, model);
    return dynamics;
}

static void carry_mounted(const struct device_context *context)
{
    const struct world *world = context->environment->world;
    for (size_t m = 0; m < world->model_count; m++) {
        size_t link = world_carrying_link(world, m, context->model_index);
        for (size_t i = 0; link != NONE && i < world->models[m].link_count; i++)
            dynamics_carry(context->workspace, link, &world->models[m].links[i],
                           context->environment->motions[m].links[i].pose);
    }
}

static void read_dynamics(const struct device_context *context, double *outputs)
{
    struct dynamics *dynamics = context->workspace;
    struct vec3 gravity = context->environment->gravity;
    size_t count = dynamics_shown_dofs(context->model);
    dynamics_set(dynamics, context->model, context->motion);
    carry_mounted(context);
    dynamics_mass_matrix(dynamics, outputs);
    dynamics_bias(dynamics, gravity, true, outputs + count * count);
    dynamics_bias(dynamics, gravity, false, outputs + count * count + count);
}

const struct device_type dynamics_device = {
    "dynamics",
    DEVICE_SENSOR,
    MOUNT_NONE,
    .outputs = {{"mass_matrix", ELEMENTS_MASS_MATRIX, NULL, NULL},
                {"bias", ELEMENTS_PER_DOF, "Nm", "N"},
                {"gravity", ELEMENTS_PER_DOF, "Nm", "N"}},
    .make_workspace = make_dynamics,
    .read = read_dynamics,
    .help = "Gives the terms of the whole object's equations of motion."};

static void read_jacobian(const struct device_context *context, double *outputs)
{
    dynamics_set(context->workspace, context->model, context->motion);
    dynamics_jacobian(context->workspace, context->device->link, device_pose(context).position,
                      outputs);
}

const struct device_type jacobian_device = {
    "jacobian",
    DEVICE_SENSOR,
    MOUNT_LINK_FRAME,
    .outputs = {{"jacobian", ELEMENTS_JACOBIAN, NULL, NULL}},
    .make_workspace = make_dynamics,
    .read = read_jacobian,
    .help = "Gives the Jacobian of a point on a link."};
