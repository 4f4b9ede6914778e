/* Both sides of the realtime benchmark, at 1 kHz. As `bare` it is a loop that only sleeps; else it
 * drives the running simulation's arm. Prints the median and the 99th percentile of lateness, and
 * for a simulation its drift, in microseconds. */
#include <err.h>
#include <string.h>
#include <sys/prctl.h>

#include "shm/base/clock.h"
#include "shm/layout/lateness.h"
#include "shm/yoke.h"
#include "tools/bench/workload.h"

#define PERIOD_NS MILLISECOND

static void tick_bare(uint64_t steps)
{
    static struct lateness lateness;
    prctl(PR_SET_TIMERSLACK, 1ul);
    int64_t deadline_ns = clock_now();
    for (uint64_t i = 0; i < steps; i++) {
        clock_sleep_until(deadline_ns += PERIOD_NS);
        lateness_count(&lateness, (uint64_t)(clock_now() - deadline_ns));
    }
    printf("%f %f\n", 1e6 * lateness_quantile(&lateness, 0.5),
           1e6 * lateness_quantile(&lateness, 0.99));
}

/* Drift is by this process's clock, not the kernel's word: how much further behind it the promptest
 * frame of the last tenth of the run is than that of the first. */
static void drive(const struct workload *workload)
{
    yoke_client *sim;
    yoke_signal position, velocity;
    yoke_frame frame;
    double *torque;
    if (yoke_attach(NULL, NULL, &sim) < 0 || yoke_find(sim, "arm/joints/position", &position) < 0 ||
        yoke_find(sim, "arm/joints/velocity", &velocity) < 0 ||
        yoke_claim(sim, "arm", &torque, NULL) < 0 || yoke_latest(sim, &frame) < 0)
        errx(1, "%s", yoke_error());
    int64_t first_ns = NEVER, last_ns = NEVER;
    uint64_t began = frame.step, tenth = workload->steps / 10;
    while (frame.step - began < workload->steps) {
        workload->control(frame.step, yoke_values(&frame, position), yoke_values(&frame, velocity),
                          torque);
        if (yoke_step(sim, &frame) < 0)
            errx(1, "%s", yoke_error());
        int64_t behind_ns = clock_now() - (int64_t)frame.step * PERIOD_NS;
        if (first_ns == NEVER || frame.step - began <= tenth)
            first_ns = clock_earlier(first_ns, behind_ns);
        if (frame.step - began >= workload->steps - tenth)
            last_ns = clock_earlier(last_ns, behind_ns);
    }
    const yoke_status_info *status = yoke_status(sim);
    printf("%f %f %f\n", 1e6 * status->lateness_median, 1e6 * status->lateness_p99,
           (double)(last_ns - first_ns) / 1e3);
    yoke_detach(sim);
}

int main(int count, char **words)
{
    (void)count;
    struct workload workload;
    workload_open(&workload, "realtime_ticks [--steps K] [bare]", words);
    if (workload.operands.count && strcmp(workload.operands.items[0], "bare") == 0)
        tick_bare(workload.steps);
    else
        drive(&workload);
    arena_free(&workload.arena);
    return 0;
}
