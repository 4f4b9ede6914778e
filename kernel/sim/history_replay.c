/* Reads the history: loads a keyframe, and hands out what followed it. */
#include "kernel/sim/history.h"

#include <string.h>

#include "kernel/sim/copies.h"

struct keyframe *history_find(const struct history *history, uint64_t tick)
{
    struct keyframe *keyframe = history->newest;
    while (keyframe->older && keyframe->tick + keyframe->follows_commands > tick)
        keyframe = keyframe->older;
    return keyframe;
}

static const void *read_into_scratch(struct history *history, struct chain_place *place,
                                     size_t size)
{
    struct saved_state *scratch = &history->scratch;
    scratch->block.count = 0;
    device_state_resize(&scratch->block, (size + sizeof(double) - 1) / sizeof(double),
                        &scratch->arena);
    chain_read(place, scratch->block.numbers, size);
    return scratch->block.numbers;
}

const void *history_clients(struct history *history, const struct keyframe *keyframe)
{
    return read_into_scratch(history, &(struct chain_place){keyframe->clients.first, 0},
                             keyframe->clients.size);
}

static void restore_initial_poses(struct draft *pristine, const struct pose *poses)
{
    for (size_t i = 0; i < pristine->scene.world.model_count; i++) {
        struct model *model = &pristine->scene.world.models[i];
        if (!same_bits(&model->pose, &poses[i], sizeof *poses)) {
            model->pose = poses[i];
            draft_start_object(pristine, i);
        }
    }
}

static int load(struct history *history, const struct keyframe *keyframe, struct report *report)
{
    struct batch *batch = history->batch;
    struct draft *draft = keyframe->world->draft;
    draft->scene.real_time_factor = batch->live->scene.real_time_factor;
    if (batch_replace_world(batch, draft_hold(draft), NULL, report) < 0)
        return -1;
    restore_initial_poses(batch->pristine, keyframe->world->initial_poses);
    read_into_scratch(history, &(struct chain_place){keyframe->state.first, 0},
                      keyframe->state.size);
    instance_load(batch->instance, &history->scratch);
    return 0;
}

static void enter(struct history *history, struct keyframe *keyframe)
{
    history->keyframe = keyframe;
    history->place = (struct chain_place){keyframe->log.first, 0};
    history->tick = keyframe->tick;
}

int history_go_to(struct history *history, struct keyframe *keyframe, struct report *report)
{
    if (load(history, keyframe, report) < 0)
        return -1;
    history->end = history_end(history);
    history->is_back = true;
    history->has_unlogged_change = false;
    enter(history, keyframe);
    return 0;
}

/* Takes the head of the log's next entry, if that is of the present tick and of this kind. */
static bool take_head(struct history *history, uint32_t kind, size_t *what)
{
    struct chain_place place = history->place;
    struct log_head head;
    if (chain_read(&place, &head, sizeof head) < sizeof head ||
        head.tick != (uint32_t)history->tick || (head.what & LOG_COMMAND) != kind)
        return false;
    history->place = place;
    *what = head.what & ~LOG_COMMAND;
    return true;
}

int history_next_change(struct history *history, const void **command, size_t *size,
                        struct report *report)
{
    while (!take_head(history, LOG_COMMAND, size)) {
        struct keyframe *next = history->keyframe->newer;
        if (!next || next->tick != history->tick)
            return 0;
        if (next->is_needed && load(history, next, report) < 0)
            return -1;
        enter(history, next);
        *size = 0;
        if (next->is_needed)
            return 1;
    }
    *command = read_into_scratch(history, &history->place, *size);
    return 1;
}

void history_next_controls(struct history *history)
{
    const struct instance *instance = history->batch->instance;
    const struct owner *owners = instance->owners;
    for (size_t i = 0; i < owner_count(instance->scene); i++)
        memcpy(owners[i].controls, owners[i].applied, owners[i].control_count * sizeof(double));
    for (size_t i; take_head(history, 0, &i);)
        chain_read(&history->place, owners[i].controls, owners[i].control_count * sizeof(double));
    history->tick++;
}
