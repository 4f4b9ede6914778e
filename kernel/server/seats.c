/* Participants coming, being told of news, and going. */
#include <stdlib.h>
#include <string.h>

#include "kernel/server/server.h"
#include "shm/base/text.h"
#include "shm/layout/lock.h"

void seats_init(struct server *server)
{
    size_t count = server->segment.regions[REGION_SEATS].count;
    server->seats = ARENA_NEW(server->arena, struct participant, count);
    server->participants = ARENA_NEW(server->arena, struct participant *, count + 1);
    for (size_t i = 0; i < count; i++)
        server->seats[i] = (struct participant){
            .seat = segment_item(&server->segment, REGION_SEATS, i),
            .record = segment_item(&server->segment, REGION_RECORDS, i),
            .claims = ARENA_NEW(server->arena, struct claim *, server->room.slots),
        };
}

/* Looking for a sleeper without a fence may miss one, but costs nothing while the participant is
 * spinning. seats_wake_sleepers makes sure later, when the fence has no stores left to wait for. */
void seat_tell(struct participant *participant)
{
    BUMP(&participant->seat->news);
    participant->may_sleep = !LOAD(&participant->record->sleepers);
    if (!participant->may_sleep)
        futex_wake(&participant->seat->news);
}

void seats_wake_sleepers(struct server *server)
{
    handshake_fence();
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->may_sleep && LOAD(&participant->record->sleepers))
            futex_wake(&participant->seat->news);
        participant->may_sleep = false;
    }
}

/* Whether its author still lives is left to the next probe: clearing a record whose seat is free
 * could wipe out the hello of the next to come. */
static void admit_if_greeted(struct server *server, struct participant *participant)
{
    uint64_t nonce = LOAD(&participant->record->nonce);
    struct hello hello = participant->record->hello;
    if (!nonce || !seqlock_held(&participant->record->nonce, nonce))
        return;
    hello.name[NAME_BYTES - 1] = '\0';
    text_make_printable(hello.name);
    hello.role = hello.role < YOKE_OBSERVER ? hello.role : YOKE_OBSERVER;
    hello.period_steps = hello.period_steps ? hello.period_steps : 1;
    participant->present = true;
    participant->hello = participant->seat->hello = hello;
    participant->seat->first_frame = reference_number(server->newest);
    participant->seat->first_journal = server->journal_end;
    participant->released = reference_number(server->newest) - 1;
    server->participants[server->participant_count++] = participant;
    STORE(&participant->seat->frame, server->newest);
    seqlock_end(&participant->seat->nonce, nonce);
    seat_tell(participant);
}

static void take_asking(struct server *server, struct participant *participant)
{
    if (!participant->asked && LOAD(&participant->record->asked)) {
        participant->asked = true;
        roster_redeem(server, participant->hello.ticket);
    }
}

static void evict(struct server *server, size_t position)
{
    struct participant *participant = server->participants[position];
    take_asking(server, participant);
    claims_take_commit(server, participant);
    claims_vacate(server, participant);
    command_forget(server, participant);
    ring_unpin(server, participant);
    memmove(&server->participants[position], &server->participants[position + 1],
            (server->participant_count-- - position) * sizeof *server->participants);
    struct seat *seat = participant->seat;
    free(participant->inbox);
    arena_free(&participant->answers);
    memset(participant->record, 0, sizeof *participant->record);
    *participant = (struct participant){
        .seat = seat, .record = participant->record, .claims = participant->claims};
    /* A hello that comes at once is read only after this, so the nonce can go first. */
    seqlock_begin(&seat->nonce);
    memset(seat, 0, sizeof *seat);
}

static void evict_if_gone(struct server *server, bool suspect_all)
{
    for (size_t i = server->participant_count; i-- > 0;) {
        const struct participant *participant = server->participants[i];
        size_t lock = LOCK_FIRST_SEAT + (size_t)(participant - server->seats);
        if ((suspect_all || LOAD(&participant->record->leaving)) &&
            !lock_is_held(server->segment.descriptor, lock))
            evict(server, i);
    }
}

void seats_close(struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server) {
        free(participant->inbox);
        arena_free(&participant->answers);
    }
}

void seats_evict_the_dead(struct server *server)
{
    evict_if_gone(server, true);
}

void seats_read_mail(struct server *server)
{
    server->mail_seen = LOAD(&server->bell->mail);
    for (size_t i = 0; i < server->segment.regions[REGION_SEATS].count; i++)
        if (!server->seats[i].present)
            admit_if_greeted(server, &server->seats[i]);
    FOR_EACH_PARTICIPANT (participant, server) {
        take_asking(server, participant);
        command_read(server, participant);
    }
    evict_if_gone(server, false);
    seats_wake_sleepers(server);
}
