/* The control law that both sides of the step benchmark run, so that they do the same physics. */
#ifndef YOKE_BENCH_WORKLOAD_H
#define YOKE_BENCH_WORKLOAD_H

#include <stdio.h>

#include "shm/util/clock.h"

enum { JOINTS = 7, WARM_UP_STEPS = 5000, TIMED_STEPS = 40000 };

/* Each joint chases a triangle wave, gently enough that no effort is ever cut. */
static inline void workload_control(uint64_t step, const double *position, const double *velocity,
                                    double *torque)
{
    static const double stiffness[JOINTS] = {200, 300, 100, 150, 20, 20, 3};
    static const double damping[JOINTS] = {3, 20, 2, 8, 0.5, 0.5, 0.02};
    uint64_t phase = step % 4000;
    double target = 2e-4 * (double)(phase < 2000 ? phase : 4000 - phase);
    for (size_t i = 0; i < JOINTS; i++)
        torque[i] = stiffness[i] * (target - position[i]) - damping[i] * velocity[i];
}

/* Microseconds a step, then the final positions to the last bit. */
static inline void workload_report(int64_t began_ns, const double *position)
{
    printf("%.4f", (double)(clock_now() - began_ns) / 1e3 / TIMED_STEPS);
    for (size_t i = 0; i < JOINTS; i++)
        printf(" %a", position[i]);
    putchar('\n');
}

#endif
