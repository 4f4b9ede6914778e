/* Admits participants, reads their mail, and cleans up after those that leave or die. */
#include <stdlib.h>
#include <string.h>

#include "kernel/server/commands.h"
#include "shm/base/text.h"
#include "shm/layout/lock.h"

/* At the end of a run: for a new renderer to attach, and for one that was killed to be gone. */
#define SUCCESSOR_WAIT_NS (4 * SECOND)
#define DYING_WAIT_NS (200 * MILLISECOND)

void participants_init(struct server *server)
{
    size_t count = server->segment.regions[REGION_PARTICIPANTS].count;
    server->by_slot = ARENA_NEW(server->arena, struct participant, count);
    server->participants = ARENA_NEW(server->arena, struct participant *, count + 1);
    for (size_t i = 0; i < count; i++)
        server->by_slot[i] = (struct participant){
            .slot = segment_item(&server->segment, REGION_PARTICIPANTS, i),
            .record = segment_item(&server->segment, REGION_RECORDS, i),
            .claims = ARENA_NEW(server->arena, struct claim *, server->capacity.slots),
        };
}

static bool is_lockstep_renderer(const struct server *server, const struct participant *participant)
{
    uint32_t ticket = participant->hello.ticket;
    return server->lockstep && ticket > 0 && ticket <= server->program_count &&
           server->programs[ticket - 1].is_renderer;
}

/* The dead renderer whose place this participant takes, or NULL. */
static struct participant *predecessor_of(const struct server *server,
                                          const struct participant *participant)
{
    FOR_EACH_PARTICIPANT (other, server)
        if (other->stands_in && other->hello.ticket == participant->hello.ticket)
            return other;
    return NULL;
}

/* Keeps a renderer that has died as a follower, so that time stands and the frames that it had not
 * finished stay in the ring for its successor. One that followed none is due the newest. Returns
 * false if the participant is to be evicted instead. */
static bool keep_as_stand_in(struct server *server, struct participant *dead)
{
    if (!is_lockstep_renderer(server, dead) || LOAD(&dead->record->leaving) ||
        predecessor_of(server, dead))
        return false;
    if (dead->hello.role == YOKE_FOLLOWER)
        frames_take_release(server, dead);
    else
        dead->released = reference_number(server->newest) - 1;
    command_forget(server, dead);
    dead->hello.role = YOKE_FOLLOWER;
    return dead->stands_in = true;
}

/* Admits a client whose hello is complete. If it has died already, the next poll evicts it:
 * clearing the record now could wipe out the hello of the next client to take the slot. */
static void admit_if_hello(struct server *server, struct participant *participant)
{
    uint64_t nonce = LOAD(&participant->record->nonce);
    struct hello hello = participant->record->hello;
    if (!nonce || !seqlock_held(&participant->record->nonce, nonce))
        return;
    hello.name[NAME_BYTES - 1] = '\0';
    text_make_printable(hello.name);
    hello.role = hello.role < YOKE_OBSERVER ? hello.role : YOKE_OBSERVER;
    if (server->copy_count && hello.role == YOKE_CONTROLLER &&
        participant - server->by_slot >= CONTROLLERS_OF_COPIES)
        hello.role = YOKE_OBSERVER; /* the ring has no slot to pin for it */
    hello.period_steps = hello.period_steps ? hello.period_steps : 1;
    participant->present = server->has_served = true;
    participant->hello = participant->slot->hello = hello;
    const struct participant *predecessor = predecessor_of(server, participant);
    participant->released = predecessor && hello.role == YOKE_FOLLOWER
                                ? predecessor->released
                                : reference_number(server->newest) - 1;
    participant->slot->first_frame = participant->released + 1;
    participant->slot->first_journal = server->journal_end;
    server->participants[server->participant_count++] = participant;
    STORE(&participant->slot->frame, server->newest);
    seqlock_end(&participant->slot->nonce, nonce);
    notify(participant);
}

static void note_if_started(struct server *server, struct participant *participant)
{
    if (!participant->started && LOAD(&participant->record->started)) {
        participant->started = true;
        program_started(server, participant->hello.ticket);
        struct participant *predecessor = predecessor_of(server, participant);
        if (predecessor && predecessor != participant)
            STORE(&predecessor->record->leaving, 1);
    }
}

static void evict(struct server *server, size_t position)
{
    struct participant *participant = server->participants[position];
    note_if_started(server, participant);
    commit_take(server, participant);
    claims_vacate(server, participant);
    command_forget(server, participant);
    if (participant == server->player)
        player_leave(server);
    frames_unpin(server, participant);
    memmove(&server->participants[position], &server->participants[position + 1],
            (server->participant_count-- - position) * sizeof *server->participants);
    struct participant_slot *slot = participant->slot;
    free(participant->arguments);
    arena_free(&participant->answers);
    arena_free(&participant->keeper.arena);
    memset(participant->record, 0, sizeof *participant->record);
    *participant = (struct participant){
        .slot = slot, .record = participant->record, .claims = participant->claims};
    /* The slot can be marked free before it is cleared, since no hello is read until this returns.
     */
    seqlock_begin(&slot->nonce);
    memset(slot, 0, sizeof *slot);
}

static void evict_if_gone(struct server *server, bool check_all)
{
    for (size_t i = server->participant_count; i-- > 0;) {
        struct participant *participant = server->participants[i];
        size_t lock = LOCK_FIRST_PARTICIPANT + (size_t)(participant - server->by_slot);
        /* A renderer is always checked, since the mail may be from a new subscriber. */
        bool is_suspect =
            LOAD(&participant->record->leaving) ||
            (!participant->stands_in && (check_all || is_lockstep_renderer(server, participant)));
        if (is_suspect && !lock_is_held(server->segment.descriptor, lock) &&
            !keep_as_stand_in(server, participant))
            evict(server, i);
    }
}

void participants_close(struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server) {
        free(participant->arguments);
        arena_free(&participant->answers);
        arena_free(&participant->keeper.arena);
    }
    arena_free(&server->restored.arena);
    arena_free(&server->keeper_states.arena);
    arena_free(&server->recorded.arena);
}

void participants_evict_dead(struct server *server)
{
    evict_if_gone(server, true);
}

void participants_read_mail(struct server *server)
{
    server->mail_seen = LOAD(&server->doorbell->mail);
    for (size_t i = 0; i < server->segment.regions[REGION_PARTICIPANTS].count; i++)
        if (!server->by_slot[i].present)
            admit_if_hello(server, &server->by_slot[i]);
    FOR_EACH_PARTICIPANT (participant, server) {
        note_if_started(server, participant);
        command_read(server, participant);
    }
    evict_if_gone(server, false);
    notify_flush(server);
}

/* How long the end of the run may be put off for the renderer; 0 if nobody needs its captures. */
static int64_t patience_for_renderer(struct server *server)
{
    bool is_recorded = false, is_dead = false, is_behind = false;
    FOR_EACH_PARTICIPANT (follower, server) {
        if (follower->hello.role != YOKE_FOLLOWER)
            continue;
        if (!follower->stands_in)
            frames_take_release(server, follower);
        bool renders = is_lockstep_renderer(server, follower);
        is_recorded |= !renders;
        is_dead |= follower->stands_in;
        is_behind |= renders && frames_backlog(server, follower) > 0;
    }
    return !is_recorded ? 0 : is_dead ? SUCCESSOR_WAIT_NS : is_behind ? DYING_WAIT_NS : 0;
}

void participants_await_renderer(struct server *server)
{
    for (int64_t began_ns = clock_now();;) {
        participants_evict_dead(server);
        if (clock_now() - began_ns >= patience_for_renderer(server))
            return;
        clock_sleep_until(clock_now() + MILLISECOND);
        participants_read_mail(server);
        commands_apply(server);
    }
}
