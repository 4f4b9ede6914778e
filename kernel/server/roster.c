/* Who time waits for: launched programs, the claims in wait_for, due controllers, slow followers.
 */
#include <string.h>

#include "kernel/server/server.h"
#include "shm/base/number.h"
#include "shm/base/tether.h"

void roster_note_started(struct server *server, uint64_t ticket)
{
    if (ticket == 0 || ticket > server->ticket_count)
        return;
    server->starting_adapters -= server->tickets[ticket - 1].starting;
    server->tickets[ticket - 1].starting = false;
}

void roster_redeem(struct server *server, uint64_t ticket)
{
    roster_note_started(server, ticket);
    if (ticket == 0 || ticket > server->ticket_count || server->tickets[ticket - 1].redeemed)
        return;
    server->tickets[ticket - 1].redeemed = true;
    server->open_tickets--;
}

/* Returns false when there is no more to hear for now. */
static bool hear(struct server *server, bool block)
{
    struct tether_message message;
    int result = tether_receive(server->tether, block, &message);
    server->stopping |= result < 0;
    if (result <= 0)
        return block && result == 0 && !*server->signalled;
    uint64_t ticket;
    if (!strcmp(message.words[0], "expect")) {
        bool is_adapter = !strcmp(message.words[2], "adapter");
        *ARENA_APPEND(server->arena, server->tickets, server->ticket_count) = (struct ticket){
            .label = arena_text(server->arena, message.words[1]), .starting = is_adapter};
        server->starting_adapters += is_adapter;
        server->open_tickets++;
    } else if (!strcmp(message.words[0], "ended") &&
               number_parse_whole(message.words[1], &ticket)) {
        roster_redeem(server, ticket);
    }
    return strcmp(message.words[0], "go") != 0;
}

void roster_hear_supervisor(struct server *server)
{
    while (server->tether >= 0 && !*server->signalled && hear(server, true))
        continue;
}

void roster_poll_supervisor(struct server *server)
{
    while (server->tether >= 0 && hear(server, false))
        continue;
}

static bool is_blocked_in_round(const struct participant *participant)
{
    return participant->command.operation == OPERATION_PHYSICS;
}

static bool ticket_is_in_round(const struct server *server, size_t ticket)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->hello.ticket == ticket && is_blocked_in_round(participant))
            return true;
    return false;
}

static bool claims_are_manned(const struct server *server)
{
    size_t covered = 0;
    for (size_t i = 0; server->unmanned_claims && i < server->room.slots; i++)
        covered += server->claims[i].group && claim_is_covered(server, &server->claims[i]);
    return covered >= server->unmanned_claims;
}

/* Claims that nobody holds are waited for, unless an asker that has none may be about to take them.
 */
bool roster_round_is_complete(const struct server *server)
{
    for (size_t i = 0; i < server->ticket_count; i++)
        if (!server->tickets[i].redeemed && !ticket_is_in_round(server, i + 1))
            return false;
    bool manned = claims_are_manned(server);
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->turn == TURN_HOLDS_FRAME && !is_blocked_in_round(participant))
            return false;
        manned |= participant->hello.role == YOKE_CONTROLLER && is_blocked_in_round(participant) &&
                  participant->claim_count == 0;
    }
    return manned;
}

static bool holds_required_claim(const struct participant *participant)
{
    for (size_t i = 0; i < participant->claim_count; i++)
        if (participant->claims[i]->group && participant->claims[i]->group->required)
            return true;
    return false;
}

/* A command waits for followers before it replaces the directory, but a joint that breaks cannot.
 * One that is asking for steps itself could never catch up. */
static bool may_miss_directory(const struct server *server, const struct participant *follower)
{
    return server->may_break && follower->released < server->directory_frame &&
           ring_backlog(server, follower) > 0 && follower->hello.period_steps == 1 &&
           follower->command.operation != OPERATION_ADVANCE;
}

bool roster_holds_up_time(const struct server *server, struct participant *participant)
{
    if (!server->lockstep)
        return false;
    if (participant->hello.role == YOKE_FOLLOWER)
        return ring_backlog(server, participant) >= BACKLOG_FOR_STEP ||
               (server->catching_up && participant->must_catch_up) ||
               may_miss_directory(server, participant);
    if (participant->hello.role == YOKE_WRITER)
        return !participant->asked && holds_required_claim(participant) &&
               !commands_first_advance(server);
    return participant->turn == TURN_HOLDS_FRAME;
}

bool roster_is_complete(const struct server *server)
{
    if (server->open_tickets || server->unmanned_claims)
        return !server->open_tickets && claims_are_manned(server);
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->turn != TURN_NONE)
            return true;
    return false;
}
