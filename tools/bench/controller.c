/* Yoke's side of the step benchmark. With an argument it takes one step, and prints the clock. */
#include <err.h>

#include "shm/yoke.h"
#include "tools/bench/workload.h"

int main(int count, char **words)
{
    (void)words;
    yoke_client *sim;
    yoke_signal position, velocity;
    yoke_frame frame;
    double *torque;
    if (yoke_attach(NULL, NULL, &sim) < 0 || yoke_find(sim, "arm/joints/position", &position) < 0 ||
        yoke_find(sim, "arm/joints/velocity", &velocity) < 0 ||
        yoke_claim(sim, "arm", &torque, NULL) < 0 || yoke_latest(sim, &frame) < 0)
        errx(1, "%s", yoke_error());
    int64_t began_ns = 0;
    while (frame.step < (count > 1 ? 1 : WARM_UP_STEPS + TIMED_STEPS)) {
        if (frame.step == WARM_UP_STEPS)
            began_ns = clock_now();
        workload_control(frame.step, yoke_values(&frame, position), yoke_values(&frame, velocity),
                         torque);
        if (yoke_step(sim, &frame) < 0)
            errx(1, "%s", yoke_error());
    }
    if (count > 1)
        printf("%.6f\n", (double)clock_now() / 1e9);
    else
        workload_report(began_ns, yoke_values(&frame, position));
    yoke_detach(sim);
    return 0;
}
