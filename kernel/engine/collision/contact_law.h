/* What every engine asks of a contact or a joint limit, so that they agree.
 *
 * A step has two solves. The first finds the velocities, under which no gap closes further than to
 * 0. The second is needed only where something overlaps: with no friction and no other forces, it
 * finds the least motion that undoes part of the overlap, and that motion changes the poses alone.
 * So an overlap gives no speed (the split impulse of Catto, "Modeling and Solving Constraints",
 * 2009). An axis that a servo, a spring or friction holds is made very heavy in that solve. If it
 * bent, it would spring back and throw its robot, so it yields only where nothing else can. */
#ifndef YOKE_ENGINE_CONTACT_LAW_H
#define YOKE_ENGINE_CONTACT_LAW_H

#include "kernel/engine/collision/collision.h"

/* In m or rad. An overlap up to this needs no second solve, and such a gap counts as touching. */
#define CONTACT_SLOP 1e-5

/* The share of an overlap that one step undoes, and the greatest speed of that in m/s or rad/s. */
#define RECOVERY_SHARE 0.2
#define FASTEST_RECOVERY 2.0

/* A gap this small, either way, counts as none, so that rounding decides no contact's load. */
#define NO_GAP 1e-6

/* In m/s or rad/s. The first solve closes a joint that is open, or past its limit, this fast. */
#define FASTEST_SETTLING 1e-5

/* Slower than this, in m/s, or than three steps of free fall, nothing bounces. */
#define SLOWEST_BOUNCE 0.05

/* A spring k on an inertia m is too stiff for the step h, and is damped, if k h^2 / m is above
 * this. Its period is then under 4 pi steps. */
#define STIFFEST_SPRING 0.25

/* The least speed at which a gap must open, in the first solve. */
static inline double least_opening_speed(double gap, double step)
{
    if (gap > NO_GAP)
        return -gap / step;
    return clamp((-gap - NO_GAP) * RECOVERY_SHARE / step, 0, FASTEST_SETTLING);
}

/* Likewise for a contact whose gap opens at `speed` as the step starts. It bounces, by Newton's
 * law, in the step in which it would close. */
static inline double least_contact_speed(const struct contact_point *point, double speed,
                                         const struct world *world)
{
    double step = world->step_size;
    bool bounces = point->restitution > 0 && point->gap + step * speed < 0 &&
                   -speed > fmax(SLOWEST_BOUNCE, 3 * step * vec3_norm(world->gravity));
    return bounces ? -point->restitution * speed : least_opening_speed(fmax(point->gap, 0), step);
}

/* Likewise in the second solve, if the first opens the gap at `speed`. */
static inline double least_recovery_speed(double gap, double speed, double step)
{
    double left = gap + step * speed;
    return left >= 0 ? -left / step : fmin(-left * RECOVERY_SHARE / step, FASTEST_RECOVERY);
}

/* How far from the surface a step of uneven rolling may end, either way, since the curvature of the
 * surfaces is not known. `roll` is the step's turn about axes in the contact plane, and `lever` the
 * distance to the centre of mass. A surface of radius R gives about R |roll|^2 / 2, so this covers
 * radii of up to 8 levers. Closing just that gap in the next step keeps the body's energy. */
static inline double most_rolling_gap(struct vec3 roll, double lever)
{
    return fmin(4.0 * vec3_dot(roll, roll) * lever, CONTACT_SLOP);
}

static inline bool has_isotropic_friction(const struct contact_point *point)
{
    return point->friction[0] == point->friction[1] && point->slip[0] == point->slip[1];
}

#endif
