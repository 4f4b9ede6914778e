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
 * Integration", VII.5). */
static inline struct quat free_turn(struct tensor inverse, struct vec3 momentum, double time)
{
    struct vec3 spin = tensor_apply(inverse, momentum);
    struct quat turn = QUAT_IDENTITY;
    for (int round = 0; round < MOST_MIDPOINT_ROUNDS; round++) {
        turn = quat_from_turn(vec3_scale(spin, time));
        struct vec3 mean = vec3_scale(vec3_add(momentum, quat_unrotate(turn, momentum)), 0.5);
        struct vec3 better = tensor_apply(inverse, mean), change = vec3_sub(better, spin);
        if (!(vec3_dot(change, change) > 1e-20 * vec3_dot(spin, spin)))
            break;
        spin = better;
    }
    return turn;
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
        struct quat turn = free_turn(inverse, momentum, time / count);
        rotation = quat_normalize(quat_multiply(rotation, turn));
        momentum = quat_unrotate(turn, momentum);
    }
    return (struct link_state){
        {vec3_add(state.pose.position, vec3_scale(state.twist.linear, time)), rotation},
        {state.twist.linear, quat_rotate(rotation, tensor_apply(inverse, momentum))}};
}

#endif
