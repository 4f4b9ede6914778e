/* Integrates a rigid body on which nothing acts, for any engine. */
#ifndef YOKE_ENGINE_FREE_BODY_H
#define YOKE_ENGINE_FREE_BODY_H

#include "kernel/model/kinematics.h"

/* In radians. A longer turn is split into substeps, up to so many. */
#define LONGEST_FREE_TURN 0.1
enum { MOST_FREE_TURNS = 256, MOST_MIDPOINT_ROUNDS = 24 };

/* Turns a body for the time h, and updates its spin w0, which is in its own axes. With its inertia
 * I, the implicit midpoint rule for Euler's equations is
 *     I (w - w0) = -(h / 2) w x I w
 * and is solved for the mean spin w by fixed-point iteration. It keeps the energy and the size of
 * the angular momentum. With the Cayley transform of h w as the turn, it keeps the direction too
 * (Hairer, Lubich and Wanner, "Geometric Numerical Integration", IV.2 and VII.5). The result is not
 * normalized. */
static inline struct quat rotate_free_body(struct tensor inertia, struct tensor inverse,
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
static inline struct link_state integrate_free_body(struct link_state state, struct tensor inertia,
                                                    double time)
{
    struct tensor inverse = tensor_inverse(inertia);
    struct quat rotation = state.pose.rotation;
    struct vec3 spin = quat_unrotate(rotation, state.twist.angular);
    double angle = vec3_norm(spin) * time, substeps = ceil(angle / LONGEST_FREE_TURN);
    int count = substeps < MOST_FREE_TURNS ? (int)substeps : MOST_FREE_TURNS;
    /* The transform turns by 2 atan(a / 2) for an angle a. This much more time makes up for it. */
    double substep_angle = count ? fmin(angle / count, LONGEST_FREE_TURN) : 0;
    double substep = substep_angle > 0 ? 2 * tan(substep_angle / 2) / vec3_norm(spin) : 0;
    for (int i = 0; i < count; i++)
        rotation = quat_normalize(
            quat_multiply(rotation, rotate_free_body(inertia, inverse, &spin, substep)));
    return (struct link_state){
        {vec3_add(state.pose.position, vec3_scale(state.twist.linear, time)), rotation},
        {state.twist.linear, quat_rotate(rotation, spin)}};
}

#endif
