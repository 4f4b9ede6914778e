#include "kernel/devices/actuators/prescribed_base.h"

#include <string.h>

/* A base that would have to go faster than this, in m/s, is put at its goal instead. */
#define FASTEST_TRAVEL 1000

static void hold_pose(const struct device_context *context)
{
    struct base_move *move = (struct base_move *)context->state->numbers;
    memcpy(context->controls, &context->model->pose, sizeof context->model->pose);
    memcpy(move->controls, context->controls, sizeof move->controls);
}

/* Each step covers an equal share of the way that is left. A change of any control starts a move.
 */
static void steer(const struct device_context *context)
{
    const double *controls = context->controls;
    struct pose now = context->motion->links[context->model->order[0]].pose;
    struct base_move *kept = (struct base_move *)context->state->numbers, move = *kept;
    bool changed = false;
    for (size_t i = 0; i < BASE_CONTROLS; i++)
        changed |= controls[i] != move.controls[i];
    if (changed) {
        memcpy(move.controls, controls, sizeof move.controls);
        move.steps_left = round(fmin(controls[BASE_CONTROLS - 1] / context->step_size, 1e15));
    }
    struct quat rotation = quat_load(controls + 3);
    double norm = quat_norm(rotation);
    struct pose goal = {{clamp(controls[0], -1e9, 1e9), clamp(controls[1], -1e9, 1e9),
                         clamp(controls[2], -1e9, 1e9)},
                        norm > 1e-6 && isfinite(norm) ? quat_normalize(rotation) : now.rotation};
    double rate = 1 / (fmax(move.steps_left, 1) * context->step_size);
    struct screw twist = {
        vec3_scale(vec3_sub(goal.position, now.position), rate),
        vec3_scale(quat_to_turn(quat_multiply(goal.rotation, quat_inverse(now.rotation))), rate)};
    bool jumps =
        (changed && controls[BASE_CONTROLS - 1] < 0) || vec3_norm(twist.linear) > FASTEST_TRAVEL;
    struct guide *guide = &context->exchange->guides[context->model_index];
    guide->twist = jumps ? (struct screw){0} : twist;
    guide->jumps = jumps && context->advance;
    guide->pose = goal;
    move.steps_left = jumps ? 0 : fmax(move.steps_left - 1, 0);
    if (context->advance)
        *kept = move;
}

#define CONTROL(label, unit) {label, YOKE_PRESCRIBED, unit, -INFINITY, .upper = INFINITY}

static const struct control CONTROLS[BASE_CONTROLS + 1] = {
    CONTROL("x", "m"), CONTROL("y", "m"), CONTROL("z", "m"), CONTROL("qw", ""),
    CONTROL("qx", ""), CONTROL("qy", ""), CONTROL("qz", ""), CONTROL("travel", "s")};

const struct device_type prescribed_base_device = {
    "prescribed_base",    DEVICE_IMPLIED,
    .controls = CONTROLS, .state_size = sizeof(struct base_move) / sizeof(double),
    .reset = hold_pose,   .apply = steer};
