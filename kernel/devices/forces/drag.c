/* The drag of a body. Along each of the device's axes, for the velocity v through air of density
 * rho, the force is -(rho / 2 * coefficient * area * |v| + linear) * v. */
#include "kernel/devices/air/flow.h"
#include "kernel/model/inertia.h"
#include "kernel/model/mounting.h"

struct drag {
    double area[3], coefficient[3], linear[3];
};

/* Adds a link as it now stands, in the world's axes. The solid's volume stands for its mass. */
static struct solid add_link(struct solid whole, const struct link *link, struct pose pose)
{
    struct solid part = {link->mass, pose_apply(pose, link->center),
                         tensor_rotate(link->inertia, pose.rotation)};
    return solid_add(whole, part, 1);
}

/* The device's object, with all that is mounted together with it. Empty if that is not free. */
static struct solid whole_vehicle(const struct device_context *context)
{
    const struct world *world = context->environment->world;
    size_t vehicle = world_vehicle_of(world, context->model_index);
    struct solid whole = {0};
    for (size_t m = 0; world->models[vehicle].base == BASE_FREE && m < world->model_count; m++)
        for (size_t i = 0; i < world->models[m].link_count && world_is_or_bears(world, vehicle, m);
             i++)
            whole = add_link(whole, &world->models[m].links[i],
                             context->environment->motions[m].links[i].pose);
    return whole;
}

/* Drag can at most stop its point of a body within a step. A greater force would throw back one
 * that is light for its size, and faster each time. Along the lever from its centre of mass, a body
 * resists with its mass; across it with less, since it also turns. `rate` is the damping times the
 * step, in kg. Returns whether the force had to be lowered. */
static bool lower_to_stop(struct vec3 *force, struct vec3 point, double rate, struct solid body)
{
    if (body.volume < LEAST_MATTER)
        return false;
    struct vec3 lever = vec3_sub(point, body.center), none = {0};
    struct vec3 across = vec3_flatten(*force, vec3_unit_or(lever, none));
    struct vec3 arm = vec3_cross(lever, vec3_unit_or(across, none));
    double overshoot = rate / body.volume;
    double turning = rate * vec3_dot(arm, tensor_apply(tensor_inverse(body.inertia), arm));
    if (!(overshoot + turning > 1))
        return false;
    *force = vec3_along(vec3_scale(vec3_sub(*force, across), 1 / fmax(overshoot, 1)), across,
                        1 / (overshoot + turning));
    return true;
}

static void apply_drag(const struct device_context *context)
{
    const struct drag *drag = context->device->parameters;
    struct flow flow = device_flow(context);
    double flux = flow.density / 2 * vec3_norm(flow.velocity), own_axes[3], rate = 0;
    for (int k = 0; k < 3; k++) {
        double damping = flux * drag->coefficient[k] * drag->area[k] + drag->linear[k];
        own_axes[k] = -damping * vec3_at(flow.velocity, k);
        rate = fmax(rate, damping * context->step_size);
    }
    /* What is safe for the link alone is safe for its vehicle, which takes longer to add up. */
    size_t link = context->device->link;
    struct solid alone = add_link((struct solid){0}, &context->model->links[link],
                                  context->motion->links[link].pose);
    struct vec3 force = quat_rotate(flow.pose.rotation, vec3_load(own_axes)), trial = force;
    if (alone.volume < LEAST_MATTER || lower_to_stop(&trial, flow.pose.position, rate, alone))
        lower_to_stop(&force, flow.pose.position, rate, whole_vehicle(context));
    device_load_in_flow(context, &flow,
                        (struct screw){.linear = quat_unrotate(flow.pose.rotation, force)});
}

#define AXES(member) #member, offsetof(struct drag, member), KEY_AXES, NOT_NEGATIVE

static const struct device_key KEYS[] = {
    {AXES(area), .help = "The area in m² that faces each of its axes."},
    {AXES(coefficient), .help = "The drag coefficient of that area."},
    {AXES(linear), .help = "A further force, in N for each m/s."},
    {0},
};

static const struct drag DEFAULTS = {.coefficient = {1, 1, 1}};

const struct device_type drag_device = {
    "drag",
    DEVICE_OTHER,
    MOUNT_LINK_FRAME,
    KEYS,
    &DEFAULTS,
    sizeof DEFAULTS,
    .in_wind = true,
    .apply = apply_drag,
    .help = "The drag of a body that has no lift, such as a fuselage or a parachute."};
