/* At 1 kHz, sets the motor's voltage so that the follower reaches the planner's goal. */
#include <err.h>
#include <math.h>
#include <yoke.h>

#define STIFFNESS 200 /* V/rad */
#define DAMPING 20    /* V s/rad */
#define SUPPLY 24     /* V */

int main(void)
{
    yoke_client *sim;
    yoke_signal goal, angle, speed;
    yoke_frame frame;
    double *voltage;
    if (yoke_attach(NULL, NULL, &sim) < 0 || yoke_find(sim, "goal/control", &goal) < 0 ||
        yoke_find(sim, "follower/joints/position", &angle) < 0 ||
        yoke_find(sim, "follower/joints/velocity", &speed) < 0 ||
        yoke_claim(sim, "drive", &voltage, NULL) < 0 || yoke_latest(sim, &frame) < 0)
        errx(1, "%s", yoke_error());
    int result;
    do {
        const double *wanted = yoke_values(&frame, goal);
        double demand = STIFFNESS * (wanted[0] - *yoke_values(&frame, angle)) +
                        DAMPING * (wanted[1] - *yoke_values(&frame, speed));
        *voltage = fmax(-SUPPLY, fmin(demand, SUPPLY));
    } while ((result = yoke_step(sim, &frame)) >= 0);
    if (result != YOKE_ERROR_STOPPED)
        errx(1, "%s", yoke_error());
    yoke_detach(sim);
    return 0;
}
