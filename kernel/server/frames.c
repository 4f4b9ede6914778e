/* Publishes frames in the ring, and delivers to each participant those that are due for it. */
#include <string.h>

#include "kernel/server/exchange.h"
#include "shm/layout/order.h"

/* Skips pinned slots. There are more slots than controllers, so a free one is always found. */
static uint32_t next_slot(const struct server *server)
{
    uint32_t slot = reference_slot(server->newest);
    do
        slot = slot + 1 == server->segment.regions[REGION_FRAMES].count ? 0 : slot + 1;
    while (server->pins[slot]);
    return slot;
}

/* Readers' caches still hold the start of the next slot. Take it back while the engine steps. */
void frames_prefetch(const struct server *server)
{
    enum { BYTES = 4 * CACHE_LINE };
    const char *slot = segment_item(&server->segment, REGION_FRAMES, next_slot(server));
    for (size_t at = 0; at < BYTES; at += CACHE_LINE)
        prefetch_for_writing(slot + at);
}

struct frame_slot *frames_begin(struct server *server)
{
    directory_update(server);
    struct frame_slot *slot = segment_item(&server->segment, REGION_FRAMES, next_slot(server));
    seqlock_begin(&slot->number);
    return slot;
}

void frames_fill(const struct server *server, struct frame_slot *row, const struct state *state,
                 uint64_t epoch)
{
    row->step = state->step;
    row->time = (double)state->step * server->instance->scene->world.step_size;
    row->epoch = epoch;
    row->generation = server->placement->generation;
    row->seed = state->seed;
    for (const struct copy_span *span = server->placement->spans,
                                *end = span + server->placement->span_count;
         span < end; span++)
        memcpy(row->values + span->to,
               span->from == NONE ? segment_item(&server->segment, REGION_NANS, 0)
                                  : state->numbers + span->from,
               span->count * sizeof(double));
}

void frames_end(struct server *server, struct frame_slot *slot)
{
    const struct segment *segment = &server->segment;
    uint64_t number = reference_number(server->newest) + 1;
    uint32_t index = next_slot(server);
    seqlock_end(&slot->number, number);
    _Atomic uint32_t *ring_index = segment_item(segment, REGION_RING_INDEX, 0);
    STORE(&ring_index[number % segment->regions[REGION_RING_INDEX].count], index);
    server->newest = frame_reference(number, index);
    STORE(&server->run->newest, server->newest);
}

/* The recorded signals are nearly always in the world's order, so each search starts where the last
 * one ended. */
static void show_recorded_signals(const struct server *server, struct frame_slot *slot)
{
    const struct signals *signals = server->instance->signals;
    size_t at = 0, index = 0;
    for (yoke_override item; item_read(server->recorded.items, server->recorded.size, &at, &item);)
        for (size_t tried = 0; tried < signals->signal_count; tried++) {
            const struct signal_place *place = &server->placement->signal_places[index];
            if (!strcmp(signals->signals[index].path, item.path) && place->size == item.count) {
                memcpy(slot->values + place->offset, item.values, item.count * sizeof(double));
                break;
            }
            index = (index + 1) % signals->signal_count;
        }
}

void frames_publish(struct server *server)
{
    struct frame_slot *slot = frames_begin(server);
    frames_fill(server, slot, server->instance->state, server->epoch);
    if (server->recorded.size && server->recorded.step == (double)slot->step)
        show_recorded_signals(server, slot);
    frames_end(server, slot);
}

void frames_deliver(struct server *server, struct participant *participant)
{
    STORE(&participant->slot->frame, server->newest);
    STORE(&participant->slot->acked_commit, participant->commit_taken);
    /* A client in yoke_advance is woken by the reply alone. If it were woken at each step, it would
     * seldom be asleep when a signal such as Ctrl-C came, and miss it. */
    if (participant->command.operation != OPERATION_ADVANCE)
        notify(participant);
}

void frames_unpin(struct server *server, struct participant *participant)
{
    if (participant->pinned)
        server->pins[reference_slot(participant->pinned)]--;
    participant->pinned = 0;
}

/* Pins the frame, so that the controller can read it in place for as long as it takes. */
void frames_deliver_pinned(struct server *server, struct participant *controller)
{
    if (controller->is_held)
        return;
    frames_unpin(server, controller);
    controller->pinned = server->newest;
    server->pins[reference_slot(server->newest)]++;
    controller->phase = PHASE_COMPUTING;
    frames_deliver(server, controller);
}

void frames_take_release(const struct server *server, struct participant *follower)
{
    uint64_t claimed = follower->release_seen = LOAD(&follower->record->released);
    if (claimed > follower->released && claimed <= reference_number(server->newest))
        follower->released = claimed;
}

uint64_t frames_backlog(const struct server *server, const struct participant *follower)
{
    return reference_number(server->newest) - follower->released;
}

static bool is_due(const struct server *server, const struct participant *participant)
{
    uint64_t period = participant->hello.period_steps;
    /* Copies do not stop for an observer, which gets the first frame after its due step. */
    uint64_t stride = participant->hello.role == YOKE_OBSERVER ? server->last_stride : 1;
    return period == 1 || server->instance->state->step % period < stride;
}

/* A follower must also release the frames between its due ones, so wake it before they fill the
 * ring. */
static void deliver_if_due(struct server *server, struct participant *participant)
{
    if (is_due(server, participant) ||
        (participant->hello.role == YOKE_FOLLOWER &&
         frames_backlog(server, participant) >= backlog_for_step(server) / 2))
        frames_deliver(server, participant);
}

/* For a frame that a command made. It answers no commit, so controllers and writers do not get it.
 */
void frames_deliver_to_readers(struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->hello.role > YOKE_WRITER)
            deliver_if_due(server, participant);
}

void frames_deliver_due(struct server *server, bool begins_epoch)
{
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->hello.role != YOKE_CONTROLLER && begins_epoch)
            frames_deliver(server, participant);
        else if (participant->hello.role != YOKE_CONTROLLER)
            deliver_if_due(server, participant);
        else if (participant->phase == PHASE_COMMITTED &&
                 (begins_epoch || is_due(server, participant)))
            frames_deliver_pinned(server, participant);
        else if (participant->phase == PHASE_COMPUTING && !begins_epoch &&
                 is_due(server, participant))
            BUMP(&participant->slot->misses);
    }
}
