/* The path of one joint through timed waypoints, as ROS 2's joint_trajectory_controller takes it.
 */
#ifndef YOKE_BASE_SPLINE_H
#define YOKE_BASE_SPLINE_H

#include <math.h>
#include <stddef.h>

/* A velocity or an acceleration that is not given is NaN. */
struct waypoint {
    double time, position, velocity, acceleration;
};

enum { WAYPOINT_NUMBERS = sizeof(struct waypoint) / sizeof(double) };

/* The polynomial of least degree that meets what both ends give: a line through their positions, a
 * cubic with their velocities, or a quintic with their accelerations too. With s running from 0 to
 * 1, it is the sum of c[k] s^k. */
static inline struct waypoint spline_between(struct waypoint from, struct waypoint to, double time)
{
    double span = to.time - from.time, s = (time - from.time) / span;
    double rise = to.position - from.position;
    double v0 = from.velocity * span, a0 = from.acceleration * span * span;
    double v1 = to.velocity * span, a1 = to.acceleration * span * span;
    double c[6] = {from.position, rise};
    if (!isnan(v0 + v1 + a0 + a1)) {
        c[1] = v0;
        c[2] = a0 / 2;
        c[3] = 10 * rise - 6 * v0 - 4 * v1 - 1.5 * a0 + a1 / 2;
        c[4] = -15 * rise + 8 * v0 + 7 * v1 + 1.5 * a0 - a1;
        c[5] = 6 * rise - 3 * v0 - 3 * v1 - a0 / 2 + a1 / 2;
    } else if (!isnan(v0 + v1)) {
        c[1] = v0;
        c[2] = 3 * rise - 2 * v0 - v1;
        c[3] = -2 * rise + v0 + v1;
    }
    double value = 0, slope = 0, half_curve = 0; /* by Horner's rule */
    for (int k = 5; k >= 0; k--) {
        half_curve = half_curve * s + slope;
        slope = slope * s + value;
        value = value * s + c[k];
    }
    return (struct waypoint){time, value, slope / span, 2 * half_curve / (span * span)};
}

/* The path leads from `start` to the first of at least one point, and rests at the last. The
 * points' times rise, and `time` is not before the start's. */
static inline struct waypoint spline_at(struct waypoint start, const struct waypoint *points,
                                        size_t count, double time)
{
    size_t next = 0; /* the first point that lies ahead */
    for (size_t end = count; next < end;) {
        size_t middle = (next + end) / 2;
        if (points[middle].time <= time)
            next = middle + 1;
        else
            end = middle;
    }
    if (next == count)
        return (struct waypoint){time, points[count - 1].position, 0, 0};
    return spline_between(next ? points[next - 1] : start, points[next], time);
}

#endif
