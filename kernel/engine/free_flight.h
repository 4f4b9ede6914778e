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

/* The turn of a body in the time h, given its angular momentum L in its own axes. This is the
 * midpoint rule for Euler's equations: the body turns about w = I^-1 (L + L') / 2, where L' is L
 * seen from the turned body. Then L' - L is at right angles to w, so the energy L.I^-1 L / 2 is
 * kept, and L stays the same in the world (Hairer, Lubich and Wanner, "Geometric Numerical
 * Integration", VII.5). For a turn by the angle a = |w| h, L' - L = (2 tan(a / 2) / |w|) (I w) x w.
 * Iterating on that form converges however slender the body is. */
static inline struct quat free_turn(struct tensor inertia, struct tensor inverse,
                                    struct vec3 momentum, double time)
{
    struct vec3 start = tensor_apply(inverse, momentum), spin = start;
    for (int round = 0; round < MOST_MIDPOINT_ROUNDS; round++) {
        double speed = vec3_norm(spin), half = fmin(speed * time / 2, 1);
        struct vec3 rate = tensor_apply(inverse, vec3_cross(tensor_apply(inertia, spin), spin));
        struct vec3 better = vec3_add(start, vec3_scale(rate, speed > 0 ? tan(half) / speed : 0));
        struct vec3 change = vec3_sub(better, spin);
        spin = better;
        if (!(vec3_dot(change, change) > 1e-20 * speed * speed))
            break;
    }
    return quat_from_turn(vec3_scale(spin, time));
}

/* `state` is that of the centre of mass, and `inertia` is about it in the body's axes. */
static inline struct link_state fly_freely(struct link_state state, struct tensor inertia,
                                           double time)
{
    struct tensor inverse = inverse_inertia(inertia);
    struct quat rotation = state.pose.rotation;
    struct vec3 spin = quat_unrotate(rotation, state.twist.angular);
    struct vec3 momentum = tensor_apply(inertia, spin);
    double parts = ceil(vec3_norm(spin) * time / LONGEST_FREE_TURN);
    int count = parts < MOST_FREE_TURNS ? (int)parts : MOST_FREE_TURNS;
    for (int i = 0; i < count; i++) {
        struct quat turn = free_turn(inertia, inverse, momentum, time / count);
        rotation = quat_normalize(quat_multiply(rotation, turn));
        momentum = quat_unrotate(turn, momentum);
    }
    return (struct link_state){
        {vec3_add(state.pose.position, vec3_scale(state.twist.linear, time)), rotation},
        {state.twist.linear, quat_rotate(rotation, tensor_apply(inverse, momentum))}};
}

#endif
