/* Moves a rigid body on which nothing acts, for any engine. */
#ifndef YOKE_ENGINE_FREE_FLIGHT_H
#define YOKE_ENGINE_FREE_FLIGHT_H

#include "kernel/model/kinematics.h"

/* In radians. A longer turn is taken in parts, up to so many. */
#define LONGEST_FREE_TURN 0.1
enum { MOST_FREE_TURNS = 256, MOST_MIDPOINT_ROUNDS = 24 };

/* Of a tensor that has one. */
static inline struct tensor inverse_inertia(struct tensor t)
{
    double xx = t.yy * t.zz - t.yz * t.yz, xy = t.xz * t.yz - t.xy * t.zz;
    double xz = t.xy * t.yz - t.xz * t.yy, scale = 1 / (t.xx * xx + t.xy * xy + t.xz * xz);
    return (struct tensor){xx * scale,
                           (t.xx * t.zz - t.xz * t.xz) * scale,
                           (t.xx * t.yy - t.xy * t.xy) * scale,
                           xy * scale,
                           xz * scale,
                           (t.xy * t.xz - t.xx * t.yz) * scale};
}

/* Turns a body for the time h, and changes its spin, which is in its own axes. This is the midpoint
 * rule for Euler's equations, I (w - spin) = -(h / 2) w x I w, which keeps the energy and the size
 * of the angular momentum; with the Cayley transform of h w as the turn, it keeps the direction too
 * (Hairer, Lubich and Wanner, "Geometric Numerical Integration", IV.2 and VII.5). */
static inline struct quat turn_freely(struct tensor inertia, struct tensor inverse,
                                      struct vec3 *spin, double time)
{
    struct vec3 mean = *spin;
    for (int round = 0; round < MOST_MIDPOINT_ROUNDS; round++) {
        struct vec3 rate = tensor_apply(inverse, vec3_cross(tensor_apply(inertia, mean), mean));
        struct vec3 better = vec3_add(*spin, vec3_scale(rate, time / 2));
        struct vec3 change = vec3_sub(better, mean);
        mean = better;
        if (!(vec3_dot(change, change) > 1e-20 * vec3_dot(mean, mean)))
            break;
    }
    *spin = vec3_sub(vec3_scale(mean, 2), *spin);
    struct vec3 half = vec3_scale(mean, time / 2);
    return (struct quat){1, half.x, half.y, half.z};
}

/* `state` is that of the centre of mass, and `inertia` is about it in the body's axes. */
static inline struct link_state fly_freely(struct link_state state, struct tensor inertia,
                                           double time)
{
    struct tensor inverse = inverse_inertia(inertia);
    struct quat rotation = state.pose.rotation;
    struct vec3 spin = quat_unrotate(rotation, state.twist.angular);
    double angle = vec3_norm(spin) * time, parts = ceil(angle / LONGEST_FREE_TURN);
    int count = parts < MOST_FREE_TURNS ? (int)parts : MOST_FREE_TURNS;
    /* The transform turns by 2 atan(a / 2) for an angle a. This much more time makes up for it. */
    double part = count ? fmin(angle / count, LONGEST_FREE_TURN) : 0;
    double part_time = part > 0 ? 2 * tan(part / 2) / vec3_norm(spin) : 0;
    for (int i = 0; i < count; i++)
        rotation = quat_normalize(
            quat_multiply(rotation, turn_freely(inertia, inverse, &spin, part_time)));
    return (struct link_state){
        {vec3_add(state.pose.position, vec3_scale(state.twist.linear, time)), rotation},
        {state.twist.linear, quat_rotate(rotation, spin)}};
}

#endif
