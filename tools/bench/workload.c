#include "tools/bench/workload.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/clock.h"

enum { ARM_JOINTS = 7, LEGS = 4, LEG_JOINTS = 3 };

/* From 0 up to 1 and back. */
static double triangle(uint64_t step, uint64_t period)
{
    uint64_t phase = step % period;
    return 2 * (double)(2 * phase < period ? phase : period - phase) / (double)period;
}

/* Each joint chases a triangle wave, gently enough that no effort is ever cut. */
static void wave(uint64_t step, const double *position, const double *velocity, double *torque)
{
    static const double stiffness[ARM_JOINTS] = {200, 300, 100, 150, 20, 20, 3};
    static const double damping[ARM_JOINTS] = {3, 20, 2, 8, 0.5, 0.5, 0.02};
    double target = 0.4 * triangle(step, 4000);
    for (size_t i = 0; i < ARM_JOINTS; i++)
        torque[i] = stiffness[i] * (target - position[i]) - damping[i] * velocity[i];
}

/* Knee bends, with all four feet on the ground. */
static void squat(uint64_t step, const double *position, const double *velocity, double *torque)
{
    double bend = 0.3 * triangle(step, 2000);
    const double targets[LEG_JOINTS] = {0, bend, -2 * bend};
    for (size_t i = 0; i < (size_t)LEGS * LEG_JOINTS; i++)
        torque[i] = 80 * (targets[i % LEG_JOINTS] - position[i]) - 1.5 * velocity[i];
}

void workload_open(struct workload *workload, const char *synopsis, char **words)
{
    static const struct flag flags[] = {
        {"robot", FLAG_TEXT, offsetof(struct workload, robot), "KIND", "arm, quadruped or none"},
        {"warm-up", FLAG_WHOLE, offsetof(struct workload, warm_up), "K", "steps before the timing"},
        {"steps", FLAG_WHOLE, offsetof(struct workload, steps), "K", "steps to time"},
        {"think-ns", FLAG_WHOLE, offsetof(struct workload, think_ns), "NS", "work in each step"},
        {"each", FLAG_SWITCH, offsetof(struct workload, each), NULL, "report the 99th percentile"},
        {0},
    };
    *workload = (struct workload){.robot = "arm", .warm_up = 5000, .steps = 40000};
    struct usage usage = {synopsis, "One side of a step benchmark.\n", flags};
    struct arguments found;
    struct report report = {0};
    int result = options_parse(&usage, words + 1, workload, &found, &workload->arena, &report);
    if (result != 0)
        errx(result < 0 ? 2 : 0, "%s", report.error);
    workload->operands = found.operands;
    if (strcmp(workload->robot, "arm") == 0)
        workload->control = wave, workload->joint_count = ARM_JOINTS;
    if (strcmp(workload->robot, "quadruped") == 0)
        workload->control = squat, workload->joint_count = (size_t)LEGS * LEG_JOINTS;
    workload->durations_ns = ARENA_NEW(&workload->arena, int64_t, workload->steps + 1);
}

bool workload_goes_on(struct workload *workload, uint64_t step)
{
    bool is_last = step == workload->warm_up + workload->steps;
    if (step == workload->warm_up) {
        workload->began_ns = clock_now();
    } else if (is_last || (workload->each && step > workload->warm_up)) {
        int64_t now = clock_now();
        workload->durations_ns[step - workload->warm_up - 1] = now - workload->began_ns;
        workload->began_ns = now;
    }
    if (workload->think_ns)
        for (int64_t end = clock_now() + (int64_t)workload->think_ns; clock_now() < end;)
            continue;
    return !is_last;
}

static int compare(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

void workload_close(struct workload *workload)
{
    int64_t *durations = workload->durations_ns;
    size_t count = workload->steps;
    if (workload->each)
        qsort(durations, count, sizeof *durations, compare);
    size_t percentile = count * 99 / 100;
    printf("%.4f\n", workload->each ? (double)durations[percentile] / 1e3
                                    : (double)durations[count - 1] / 1e3 / (double)count);
    arena_free(&workload->arena);
}
