/* When a sensor takes its samples: sample n at the first step at or after n periods. */
#ifndef YOKE_BASE_SAMPLING_H
#define YOKE_BASE_SAMPLING_H

#include <stdbool.h>
#include <stdint.h>

/* A period in steps: at least 1, and not always whole. */
static inline double sampling_steps(double period, double step_size)
{
    double steps = period / step_size;
    return steps > 1 ? (steps < 1e11 ? steps : 1e11) : 1;
}

/* The step of sample n. The slack keeps a period such as 0.1 / 0.001 from being rounded up to the
 * step after. */
static inline uint64_t sampling_step(double steps, uint64_t n)
{
    const double slack = 1e-4;
    return (uint64_t)((double)n * steps + (1 - slack));
}

/* How many samples are taken up to and including a step. */
static inline uint64_t sampling_count(double steps, uint64_t step)
{
    uint64_t count = (uint64_t)((double)step / steps);
    while (sampling_step(steps, count) <= step)
        count++;
    return count;
}

static inline bool sampling_is_due(double steps, uint64_t step)
{
    return sampling_step(steps, sampling_count(steps, step) - 1) == step;
}

#endif
