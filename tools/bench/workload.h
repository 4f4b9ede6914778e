/* What both sides of a step benchmark do besides the physics: one control law, and the timing. */
#ifndef YOKE_BENCH_WORKLOAD_H
#define YOKE_BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>

#include "shm/base/options.h"

struct workload {
    const char *robot; /* "arm" or "quadruped"; anything else has no controls */
    uint64_t warm_up, steps;
    uint64_t think_ns; /* that the controller computes for in each step */
    bool each;         /* time every step, and report the 99th percentile */
    struct words operands;

    size_t joint_count; /* of one robot */
    void (*control)(uint64_t step, const double *position, const double *velocity, double *torque);
    int64_t began_ns, *durations_ns;
    struct arena arena;
};

/* From the command line. Exits on a bad one. */
void workload_open(struct workload *workload, const char *synopsis, char **words);

/* Call it before the controls of each step. False once all steps are taken. */
bool workload_goes_on(struct workload *workload, uint64_t step);

/* Prints the microseconds that a step took. */
void workload_close(struct workload *workload);

#endif
