/* Publishes frames, and tells each participant of those that are due for it. */
#include <string.h>

#include "kernel/server/server.h"

/* There are more slots than controllers, so a free one is always found. */
static uint32_t next_slot(const struct server *server)
{
    uint32_t slot = reference_slot(server->newest);
    do
        slot = slot + 1 == server->segment.regions[REGION_FRAMES].count ? 0 : slot + 1;
    while (server->pins[slot]);
    return slot;
}

/* Readers' cores still have the start of the next slot. It comes back while the engine steps. */
void ring_expect_frame(const struct server *server)
{
    enum { BYTES = 4 * CACHE_LINE };
    const char *slot = segment_item(&server->segment, REGION_FRAMES, next_slot(server));
    for (size_t at = 0; at < BYTES; at += CACHE_LINE)
        prefetch_for_writing(slot + at);
}

void ring_publish(struct server *server)
{
    const struct simulation *simulation = server->simulation;
    directory_catch_up(server);
    const struct segment *segment = &server->segment;
    uint64_t number = reference_number(server->newest) + 1;
    uint32_t index = next_slot(server);
    struct frame_slot *slot = segment_item(segment, REGION_FRAMES, index);
    seqlock_begin(&slot->number);
    slot->step = simulation->now->step;
    slot->time = (double)simulation->now->step * simulation->now->scene.world.step_size;
    slot->epoch = server->epoch;
    slot->generation = server->plan->generation;
    slot->seed = simulation->now->scene.seed;
    for (const struct run *run = server->plan->runs, *end = run + server->plan->run_count;
         run < end; run++)
        memcpy(slot->values + run->to,
               run->from == NONE ? segment_item(segment, REGION_VOID, 0)
                                 : simulation->wiring->values + run->from,
               run->count * sizeof(double));
    seqlock_end(&slot->number, number);
    _Atomic uint32_t *ring_index = segment_item(segment, REGION_RING_INDEX, 0);
    STORE(&ring_index[number % segment->regions[REGION_RING_INDEX].count], index);
    server->newest = frame_reference(number, index);
    STORE(&server->board->newest, server->newest);
}

void ring_hand(struct server *server, struct participant *participant)
{
    STORE(&participant->seat->frame, server->newest);
    STORE(&participant->seat->answered, participant->commit_taken);
    /* One who waits for many steps is told by the reply. Woken at each, it would miss signals. */
    if (participant->command.operation != OPERATION_ADVANCE)
        seat_tell(participant);
}

void ring_unpin(struct server *server, struct participant *participant)
{
    if (participant->pinned)
        server->pins[reference_slot(participant->pinned)]--;
    participant->pinned = 0;
}

void ring_hand_to_controller(struct server *server, struct participant *controller)
{
    ring_unpin(server, controller);
    controller->pinned = server->newest;
    server->pins[reference_slot(server->newest)]++;
    controller->turn = TURN_HOLDS_FRAME;
    ring_hand(server, controller);
}

void ring_take_release(const struct server *server, struct participant *follower)
{
    uint64_t claimed = follower->release_looked_at = LOAD(&follower->record->released);
    if (claimed > follower->released && claimed <= reference_number(server->newest))
        follower->released = claimed;
}

uint64_t ring_backlog(const struct server *server, const struct participant *follower)
{
    return reference_number(server->newest) - follower->released;
}

static bool is_due(const struct server *server, const struct participant *participant)
{
    uint64_t period = participant->hello.period_steps;
    return period == 1 || server->simulation->now->step % period == 0;
}

/* A follower has to release the frames between its own too. */
static void hand_to_watcher(struct server *server, struct participant *participant)
{
    if (is_due(server, participant) || (participant->hello.role == YOKE_FOLLOWER &&
                                        ring_backlog(server, participant) >= BACKLOG_FOR_STEP / 2))
        ring_hand(server, participant);
}

/* For a frame that no step led to. It answers no commit, so a writer's wait goes on. */
void ring_hand_to_watchers(struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->hello.role > YOKE_WRITER)
            hand_to_watcher(server, participant);
}

void ring_hand_out(struct server *server, bool begins_epoch)
{
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->hello.role != YOKE_CONTROLLER && begins_epoch)
            ring_hand(server, participant);
        else if (participant->hello.role != YOKE_CONTROLLER)
            hand_to_watcher(server, participant);
        else if (participant->turn == TURN_COMMITTED &&
                 (begins_epoch || is_due(server, participant)))
            ring_hand_to_controller(server, participant);
        else if (participant->turn == TURN_HOLDS_FRAME && !begins_epoch &&
                 is_due(server, participant))
            BUMP(&participant->seat->misses);
    }
}
