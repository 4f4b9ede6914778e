/* Writes the history, and thins it out to fit its budget. */
#include "kernel/sim/history.h"

#include <string.h>

#include "kernel/sim/copies.h"

enum {
    MERGED_STEPS = 16 * KEYFRAME_STEPS,
    MOST_SPARSE = 32, /* keyframes without a log */
    SCRATCH_NUMBERS = 1 << 15,
};

_Static_assert(sizeof(struct keyframe) <= BLOCK_ROOM, "a keyframe lies in one block");

void history_open(struct history *history, struct batch *batch, size_t budget_bytes)
{
    *history = (struct history){batch, .world_budget = budget_bytes / 4};
    size_t count = (budget_bytes - history->world_budget) / sizeof(struct block);
    history->pool = (struct pool){ARENA_NEW(&history->arena, struct block, count), .count = count,
                                  .available = count};
    /* An engine's state grows with its contacts, and that must not allocate in a steady step. */
    device_state_resize(&history->scratch.block,
                        SCRATCH_NUMBERS + 4 * batch->instance->state_bytes / sizeof(double),
                        &history->scratch.arena);
}

/* ---- Forgetting */

static void release_world(struct history *history, struct kept_world *world)
{
    if (--world->keyframe_count)
        return;
    history->world_bytes -= world->bytes;
    draft_free(world->draft);
    arena_free(&(struct arena){world->arena.newest});
}

static void drop(struct history *history, struct keyframe *keyframe)
{
    *(keyframe->older ? &keyframe->older->newer : &history->oldest) = keyframe->newer;
    *(keyframe->newer ? &keyframe->newer->older : &history->newest) = keyframe->older;
    release_world(history, keyframe->world);
    chain_free(&keyframe->state, &history->pool);
    chain_free(&keyframe->clients, &history->pool);
    chain_free(&keyframe->log, &history->pool);
    chain_free(&keyframe->own, &history->pool);
}

static void drop_all(struct history *history)
{
    while (history->newest)
        drop(history, history->newest);
    history->dense = history->merging = NULL;
    history->has_new_span = true;
    history->is_back = history->has_unlogged_change = false;
}

void history_clear(struct history *history)
{
    drop_all(history);
    history->tick = history->batch->instance->state->step;
}

void history_close(struct history *history)
{
    drop_all(history);
    arena_free(&history->scratch.arena);
    arena_free(&history->arena);
}

void history_forget_future(struct history *history)
{
    struct keyframe *last = history->keyframe;
    while (history->newest != last)
        drop(history, history->newest);
    chain_cut(&last->log, &history->pool, history->place);
    history->world_bytes -= last->world->bytes;
    last->world->bytes = 0;
    history->dense = history->merging = last->has_log ? history->dense : last;
    last->has_log = true;
    history->is_back = false;
    history->next_keyframe_tick = last->tick + KEYFRAME_STEPS;
}

/* Drops the keyframes without a log that leave the smallest gaps for their age, and the oldest one
 * last, until they take at most a quarter of each part of the budget. */
static void trim_sparse(struct history *history)
{
    for (;;) {
        struct keyframe *least = history->oldest;
        double least_gap = INFINITY;
        size_t count = 0, blocks = 0, world_bytes = 0;
        for (struct keyframe *one = history->oldest; one != history->dense; one = one->newer) {
            count++;
            blocks += 1 + one->state.block_count + one->clients.block_count;
            world_bytes += one->world == one->newer->world ? 0 : one->world->bytes;
            double gap = one->older ? (double)(one->newer->tick - one->older->tick) /
                                          (double)(history->dense->tick - one->older->tick + 1)
                                    : INFINITY;
            if (gap < least_gap)
                least = one, least_gap = gap;
        }
        if (count <= MOST_SPARSE && blocks <= history->pool.count / 4 &&
            world_bytes <= history->world_budget / 4)
            return;
        drop(history, least);
    }
}

/* Merges two keyframes in the older half of the dense part, where states take a share of the room
 * that is worth saving. False if there are no such two. */
static bool merge(struct history *history)
{
    uint64_t middle = (history->dense->tick + history->tick) / 2;
    for (struct keyframe *next; (next = history->merging->newer) && next->newer;
         history->merging = next) {
        struct keyframe *first = history->merging;
        if (next->tick > middle)
            return false;
        if (!next->is_needed && next->newer->tick - first->tick <= MERGED_STEPS &&
            first->log.size < 8 * next->state.size && (first->has_clients || !next->has_clients)) {
            chain_join(&first->log, &next->log);
            drop(history, next);
            return true;
        }
    }
    return false;
}

/* False if only the newest keyframe has a log. */
static bool drop_oldest_log(struct history *history)
{
    struct keyframe *keyframe = history->dense;
    if (!keyframe->newer)
        return false;
    chain_free(&keyframe->log, &history->pool);
    keyframe->has_log = false;
    history->has_new_span = true;
    history->dense = keyframe->newer;
    history->merging = history->merging == keyframe ? history->dense : history->merging;
    trim_sparse(history);
    return true;
}

/* If thinning out does not free that many blocks, the history is left empty. */
static void make_room(struct history *history, size_t blocks)
{
    while (history->newest && history->pool.available < blocks)
        if (!merge(history) && !drop_oldest_log(history))
            drop_all(history);
}

/* ---- Keyframes */

/* Edits keep their order from one draft to the next, so one pass finds those that have gone. */
static size_t bytes_left_behind(const struct draft *old, const struct draft *live)
{
    size_t bytes = arena_size(&old->arena);
    for (size_t i = 0, kept = 0; i < old->edit_count; i++) {
        const struct edit_record *edit = old->edits[i];
        if (kept < live->edit_count && live->edits[kept] == edit) {
            kept++;
            continue;
        }
        bytes += arena_size(&edit->arena);
        for (size_t k = 0; k < edit->sources.file_count; k++)
            bytes += edit->sources.files[k].size; /* which the server keeps for recorders */
    }
    return bytes;
}

static struct kept_world *hold_world(struct history *history)
{
    const struct batch *batch = history->batch;
    struct kept_world *world = history->newest ? history->newest->world : NULL;
    if (!world || world->draft != batch->live) {
        if (world)
            history->world_bytes += world->bytes =
                arena_size(&world->arena) + bytes_left_behind(world->draft, batch->live);
        struct arena first = {0};
        const struct world *initial = &batch->pristine->scene.world;
        world = ARENA_NEW(&first, struct kept_world, 1);
        world->initial_poses = ARENA_NEW(&first, struct pose, initial->model_count);
        for (size_t i = 0; i < initial->model_count; i++)
            world->initial_poses[i] = initial->models[i].pose;
        world->arena = first;
        world->draft = draft_hold(batch->live);
    }
    world->keyframe_count++;
    return world;
}

static void add_keyframe(struct history *history, struct keyframe made, const void *clients,
                         size_t size)
{
    struct pool *pool = &history->pool;
    history->next_keyframe_tick = history->tick + KEYFRAME_STEPS;
    batch_catch_up(history->batch);
    if (history->batch->instance->faulted)
        return;
    instance_save(history->batch->instance, &history->scratch);
    size_t state_size = history->scratch.block.count * sizeof(double);
    size_t blocks = 1 + blocks_for(state_size) + blocks_for(size);
    make_room(history, blocks);
    if (pool->available < blocks)
        return;
    made.tick = history->tick;
    made.is_needed = made.begins_epoch || history->has_unlogged_change;
    made.has_log = true;
    made.world = hold_world(history);
    made.older = history->newest;
    chain_append(&made.state, pool, history->scratch.block.numbers, state_size);
    chain_append(&made.clients, pool, clients, size);
    chain_append(&made.own, pool, &(struct keyframe){0}, sizeof made);
    history->newest = memcpy(made.own.first->bytes, &made, sizeof made);
    if (made.older)
        made.older->newer = history->newest;
    else
        history->oldest = history->dense = history->merging = history->newest;
    history->has_new_span |= !made.older;
    history->has_unlogged_change = false;
    while (history->world_bytes > history->world_budget && drop_oldest_log(history))
        continue;
}

void history_begin_epoch(struct history *history, const void *clients, size_t size)
{
    history->has_unlogged_change = true;
    history->tick += history->newest && !history->batch->instance->faulted;
    add_keyframe(history, (struct keyframe){.begins_epoch = true, .has_clients = true}, clients,
                 size);
}

void history_keep(struct history *history, const void *clients, size_t size)
{
    add_keyframe(history, (struct keyframe){.follows_commands = true, .has_clients = clients},
                 clients, size);
}

bool history_count_step(struct history *history)
{
    if (++history->tick >= history->next_keyframe_tick)
        add_keyframe(history, (struct keyframe){0}, NULL, 0);
    bool has_new_span = history->has_new_span;
    history->has_new_span = false;
    return has_new_span;
}

/* ---- The log */

static void log_slowly(struct history *history, struct log_head head, const void *bytes,
                       size_t size)
{
    make_room(history, blocks_for(sizeof head + size));
    if (!history->newest)
        return;
    chain_append(&history->newest->log, &history->pool, &head, sizeof head);
    chain_append(&history->newest->log, &history->pool, bytes, size);
}

static inline void log_entry(struct history *history, size_t what, const void *bytes, size_t size)
{
    struct log_head head = {(uint32_t)history->tick, (uint32_t)what};
    struct block *block = history->newest ? history->newest->log.last : NULL;
    if (!block || block->used + sizeof head + size > BLOCK_ROOM) {
        log_slowly(history, head, bytes, size);
        return;
    }
    unsigned char *to = block->bytes + block->used;
    block->used += sizeof head + size;
    history->newest->log.size += sizeof head + size;
    memcpy(mempcpy(to, &head, sizeof head), bytes, size);
}

void history_log_command(struct history *history, const void *bytes, size_t size)
{
    if (!history->has_unlogged_change)
        log_entry(history, LOG_COMMAND | size, bytes, size);
}

void history_log_controls(struct history *history)
{
    if (history->has_unlogged_change)
        history_keep(history, NULL, 0);
    const struct instance *instance = history->batch->instance;
    for (size_t i = 0, count = owner_count(instance->scene); i < count; i++) {
        const struct owner *owner = &instance->owners[i];
        size_t size = owner->control_count * sizeof(double);
        if (size && !same_bits(owner->controls, owner->applied, size))
            log_entry(history, i, owner->controls, size);
    }
}
