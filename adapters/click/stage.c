#include "adapters/click/stage.h"

#include <math.h>

/* A whole number of steps, reckoned as the kernel does, so that it equals simulatedTime. */
static double time_step(const struct stage *stage)
{
    double step = yoke_world(stage->sim)->step_size;
    return fmax(1, round(stage->period / step)) * step;
}

static int try_build(struct stage *stage)
{
    stage_free(stage);
    int result = yoke_refresh(stage->sim);
    if (result >= 0)
        result = stage->casting.joint_forces ? cast_watch(stage->sim, &stage->arena) : YOKE_OK;
    if (result != YOKE_OK)
        return result;
    stage->generation = yoke_world(stage->sim)->generation;
    stage->cast = cast_read(stage->sim, stage->casting, &stage->arena);
    stage->reader = request_reader_new(&stage->cast, &stage->arena);
    stage->readings = readings_new(&stage->cast, &stage->arena);
    stage->handshake = handshake_pack(&stage->cast, time_step(stage), &stage->arena);
    return cast_claim(&stage->cast, stage->sim);
}

int stage_build(struct stage *stage)
{
    bool reset = false;
    while (!*stage->signalled) {
        int result = try_build(stage);
        if (result == YOKE_RESET)
            reset = true;
        else if (result != YOKE_ERROR_TIMEOUT)
            return result == YOKE_OK && reset ? YOKE_RESET : result;
    }
    return YOKE_ERROR_INTERRUPTED;
}

int stage_follow(struct stage *stage, const yoke_frame *frame)
{
    if (frame->generation == stage->generation)
        return YOKE_OK;
    int result = stage_build(stage);
    stage->generation = frame->generation;
    return result;
}

void stage_free(struct stage *stage)
{
    arena_free(&stage->arena);
}
