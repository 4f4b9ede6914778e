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

void ring_publish(struct server *server)
{
    const struct simulation *simulation = server->simulation;
    const struct segment *segment = &server->segment;
    uint64_t number = reference_number(server->newest) + 1;
    uint32_t index = next_slot(server);
    struct frame_slot *slot = segment_item(segment, REGION_FRAMES, index);
    seqlock_begin(&slot->number);
    slot->step = simulation->step;
    slot->time = (double)simulation->step * simulation->scene->world.step_size;
    slot->epoch = server->epoch;
    memcpy(slot->values, simulation->values, simulation->signals.value_count * sizeof(double));
    seqlock_end(&slot->number, number);
    _Atomic uint32_t *ring_index = segment_item(segment, REGION_RING_INDEX, 0);
    STORE(&ring_index[number % segment->regions[REGION_RING_INDEX].count], index);
    server->newest = frame_reference(number, index);
    STORE(&server->board->newest, server->newest);
}

static void hand(struct server *server, struct participant *participant)
{
    STORE(&participant->seat->frame, server->newest);
    STORE(&participant->seat->answered, participant->commit_taken);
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
    hand(server, controller);
}

uint64_t ring_backlog(const struct server *server, struct participant *follower)
{
    uint64_t newest = reference_number(server->newest), claimed = LOAD(&follower->record->released);
    if (claimed > follower->released && claimed <= newest)
        follower->released = claimed;
    return newest - follower->released;
}

void ring_hand_out(struct server *server)
{
    uint64_t step = server->simulation->step;
    FOR_EACH_PARTICIPANT (participant, server) {
        uint64_t period = participant->hello.period_steps;
        if (period > 1 && step % period != 0) {
            /* A follower has to release the frames between its own too. */
            if (participant->hello.role == YOKE_FOLLOWER &&
                ring_backlog(server, participant) >= BACKLOG_FOR_STEP / 2)
                hand(server, participant);
        } else if (participant->hello.role != YOKE_CONTROLLER) {
            hand(server, participant);
        } else if (participant->turn == TURN_COMMITTED) {
            ring_hand_to_controller(server, participant);
        } else if (participant->turn == TURN_HOLDS_FRAME && step > 0) {
            BUMP(&participant->seat->misses);
        }
    }
}
