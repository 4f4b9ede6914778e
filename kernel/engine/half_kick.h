/* Decides when a mechanism's velocities are reported for the same instant as its poses.
 *
 * A step of length h is the semi-implicit Euler method: it adds the impulse of its forces (the
 * kick), and then moves. So the velocities after it are half a step older than the poses, and the
 * energy that the two give together wavers by the share w h / 2 in an oscillation of w rad/s. A
 * mechanism is passive if only weight and springs act on it. Then half of the next kick is already
 * known, and is added to the velocities that are reported. The first step from a state that was set
 * has only the other half. That is the velocity Verlet method, whose error is (w h / 2)^2 (Hairer,
 * Lubich and Wanner, "Geometric Numerical Integration", I.1.4). */
#ifndef YOKE_ENGINE_HALF_KICK_H
#define YOKE_ENGINE_HALF_KICK_H

#include "kernel/engine/collision/contact_law.h"

/* Whether weight or springs can make it swing. Weight alone does not, with a free base. */
static inline bool can_oscillate(const struct model *model)
{
    bool hangs = false;
    for (size_t i = 0; i < model->axis_count; i++)
        if (model->axes[i].stiffness > 0)
            return true;
    for (size_t i = 0; i < model->joint_count && !hangs && model->base == BASE_FIXED; i++)
        hangs = model->joints[i].axis_count > 0 && model->joints[i].axis_count < MOST_JOINT_AXES;
    return hangs;
}

/* No motor, damper, friction or limit acts along it in this step. */
static inline bool is_passive_axis(const struct axis *axis, const struct drive *drive,
                                   double position, double velocity, double step)
{
    double reach = 2 * step * fabs(velocity) + CONTACT_SLOP;
    return drive->damping == 0 && drive->effort == 0 && axis->damping == 0 && axis->friction == 0 &&
           position - reach > axis->lower && position + reach < axis->upper;
}

/* Nothing moves it from outside in this step, and nothing touches it. */
static inline bool is_undisturbed(const struct world *world, const struct exchange *exchange,
                                  const struct collider *collider, size_t model)
{
    if (world->models[model].base == BASE_PRESCRIBED || world->models[model].held)
        return false;
    FOR_EACH (load, exchange->loads, exchange->load_count)
        if (load->model == model)
            return false;
    FOR_EACH (point, collider->points, collider->point_count)
        if (point->gap < CONTACT_SLOP && (point->models[0] == model || point->models[1] == model))
            return false;
    return true;
}

#endif
