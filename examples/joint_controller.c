/* Makes every joint of an arm follow a sine, by computed torque.
 *
 *     yoke run fixtures/arm.yaml -- build/examples/joint_controller [OBJECT [SECONDS]]
 *
 * It works on any fixed-base arm with effort controls and a `dynamics` sensor named `model`. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <yoke.h>

#define AMPLITUDE 0.2 /* rad */
#define BANDWIDTH 60  /* rad/s, at which errors die away */

enum { MOST_CONTROLS = 64 };

struct arm {
    yoke_signal position, velocity, mass_matrix, bias;
    size_t axis_count, count;
    double *torque; /* in the segment */
    struct joint {
        size_t control, axis;
        double start, swing, error_sum, acceleration;
    } joints[MOST_CONTROLS];
};

static int check(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
    return result;
}

static yoke_signal find(yoke_client *sim, const char *object, const char *name)
{
    char path[256];
    yoke_signal signal;
    snprintf(path, sizeof path, "%s/%s", object, name);
    check(yoke_find(sim, path, &signal));
    return signal;
}

/* Takes the effort controls, and leaves others, such as a gripper's event, as they are. */
static void take_over(yoke_client *sim, const char *object, struct arm *arm, yoke_frame *frame)
{
    size_t count;
    yoke_signal control = find(sim, object, "control");
    arm->position = find(sim, object, "joints/position");
    arm->velocity = find(sim, object, "joints/velocity");
    arm->mass_matrix = find(sim, object, "sensors/model/mass_matrix");
    arm->bias = find(sim, object, "sensors/model/bias");
    arm->axis_count = yoke_size(sim, arm->position);
    check(yoke_claim(sim, object, &arm->torque, &count));
    check(yoke_latest(sim, frame));
    for (size_t i = 0; i < count && arm->count < MOST_CONTROLS; i++) {
        if (yoke_element_at(sim, control, i)->mode != YOKE_EFFORT)
            continue;
        size_t axis = (size_t)check(yoke_index(sim, arm->position, yoke_label(sim, control, i)));
        const yoke_element_info *range = yoke_element_at(sim, arm->position, axis);
        double start = yoke_values(frame, arm->position)[axis];
        /* Away from the nearer limit; with two alike, backwards, which lifts most arms. */
        double swing = range->upper - start > start - range->lower ? AMPLITUDE : -AMPLITUDE;
        arm->joints[arm->count++] = (struct joint){i, axis, start, swing, 0, 0};
    }
}

/* Returns the largest error of position. */
static double control(struct arm *arm, const yoke_frame *frame, double time, double step_size)
{
    const double *position = yoke_values(frame, arm->position);
    const double *velocity = yoke_values(frame, arm->velocity);
    const double *mass = yoke_values(frame, arm->mass_matrix);
    const double *bias = yoke_values(frame, arm->bias);
    double worst = 0;
    for (size_t i = 0; i < arm->count; i++) {
        struct joint *joint = &arm->joints[i];
        double rate = 1.5 + 0.25 * (double)i, phase = rate * time;
        double error = joint->start + joint->swing * (1 - cos(phase)) - position[joint->axis];
        double speed_error = joint->swing * rate * sin(phase) - velocity[joint->axis];
        joint->error_sum += error * step_size; /* for the friction that the model leaves out */
        joint->acceleration =
            joint->swing * rate * rate * cos(phase) +
            BANDWIDTH * (3 * speed_error + BANDWIDTH * (3 * error + BANDWIDTH * joint->error_sum));
        worst = fmax(worst, fabs(error));
    }
    for (const struct joint *row = arm->joints; row < arm->joints + arm->count; row++) {
        double torque = bias[row->axis];
        for (const struct joint *column = arm->joints; column < arm->joints + arm->count; column++)
            torque += mass[row->axis * arm->axis_count + column->axis] * column->acceleration;
        arm->torque[row->control] = torque;
    }
    return worst;
}

int main(int count, char **words)
{
    const char *object = count > 1 ? words[1] : "arm";
    double seconds = count > 2 ? strtod(words[2], NULL) : 10;
    yoke_client *sim;
    yoke_frame frame;
    struct arm arm = {0};
    check(yoke_attach(NULL, NULL, &sim));
    take_over(sim, object, &arm, &frame);
    double began = frame.time, worst = 0;
    while (frame.time - began < seconds) {
        worst = fmax(worst, control(&arm, &frame, frame.time - began, yoke_world(sim)->step_size));
        int result = yoke_step(sim, &frame);
        if (result == YOKE_ERROR_STOPPED)
            break;
        if (check(result) == YOKE_RESET)
            began = frame.time;
    }
    printf("%zu joints followed their sines for %g s; largest error %.5f rad\n", arm.count,
           frame.time - began, worst);
    yoke_detach(sim);
    return 0;
}
