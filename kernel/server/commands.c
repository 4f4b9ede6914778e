/* Reads commands and replies to them. Those of the physics API go on to orders.c. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/server/server.h"
#include "shm/base/text.h"
#include "shm/layout/order.h"

static bool is_open(const struct participant *participant)
{
    return participant->command.operation != OPERATION_NOTHING;
}

void command_forget(struct server *server, struct participant *participant)
{
    server->open_commands -= is_open(participant);
    server->catching_up &= server->open_commands > 0;
    participant->command.operation = OPERATION_NOTHING;
    participant->in_round = false;
}

/* Whoever has a reply finds its effects in the status too. */
void command_reply(struct server *server, struct participant *participant, struct reply reply)
{
    command_forget(server, participant);
    notice_post(server);
    reply.epoch = server->epoch;
    reply.frame = reference_number(server->newest);
    reply.journal_end = server->journal_end;
    participant->seat->reply = reply;
    STORE(&participant->seat->replied, participant->command_number);
    seat_tell(participant);
}

static void agree(struct server *server, struct participant *participant)
{
    command_reply(server, participant, (struct reply){.result = YOKE_OK});
}

void command_refuse(struct server *server, struct participant *participant, yoke_result result,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(participant->seat->message, MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    text_make_printable(participant->seat->message);
    command_reply(server, participant, (struct reply){.result = result});
}

static size_t record_room(const struct server *server)
{
    return record_half(server->segment.regions[REGION_RECORDS].stride);
}

void command_send_part(struct server *server, struct participant *participant, size_t offset)
{
    size_t left = offset < participant->answer_size ? participant->answer_size - offset : 0;
    if (left)
        memcpy(participant->record->arguments + record_room(server), participant->answer + offset,
               left < record_room(server) ? left : record_room(server));
}

/* Copies them out of their author's reach, after the parts before. A NUL follows. */
static bool take_arguments(const struct server *server, struct participant *participant,
                           const struct command *command)
{
    bool continues =
        command->operation == OPERATION_PHYSICS || command->operation == OPERATION_SEND_PART;
    uint64_t offset = continues ? command->number : 0, size = offset + command->size;
    if ((offset && offset != participant->inbox_size) || command->size > record_room(server) ||
        size > LARGEST_ORDER)
        return false;
    if (size >= participant->inbox_room) {
        unsigned char *larger = realloc(participant->inbox, size + 1);
        if (!larger)
            return false;
        participant->inbox = larger;
        participant->inbox_room = size + 1;
    }
    memcpy(participant->inbox + offset, participant->record->arguments, command->size);
    participant->inbox[size] = '\0';
    participant->inbox_size = size;
    return true;
}

void command_read(struct server *server, struct participant *participant)
{
    const struct record *record = participant->record;
    uint64_t number = LOAD(&record->command_count);
    if (number == 0 || number == participant->command_number)
        return;
    struct command command = record->command;
    command_forget(server, participant);
    bool whole = command.seal == command_seal(command.operation, number) &&
                 take_arguments(server, participant, &command);
    if (!seqlock_held(&record->command_count, number))
        return;
    participant->command_number = number;
    participant->command = command;
    server->open_commands += is_open(participant);
    if (command.operation != OPERATION_FETCH_PART) {
        arena_free(&participant->answers);
        participant->answer_size = 0;
    }
    if (!whole && is_open(participant))
        command_refuse(server, participant, YOKE_ERROR_INVALID, "the command is damaged");
}

static void claim(struct server *server, struct participant *participant)
{
    uint64_t slot = participant->command.number >> 32,
             count = participant->command.number & UINT32_MAX;
    struct claim *wanted = slot < server->room.slots ? &server->claims[slot] : NULL;
    const char *name = (const char *)participant->inbox;
    if (participant->hello.role > YOKE_WRITER) {
        command_refuse(server, participant, YOKE_ERROR_INVALID,
                       "only a controller or a writer can claim");
    } else if (!wanted || !wanted->group || wanted->count != count ||
               strcmp(wanted->name, name) != 0) {
        command_refuse(server, participant, YOKE_ERROR_NOT_FOUND, "'%s' is no longer in the world",
                       name);
    } else if (wanted->holder && wanted->holder != participant) {
        command_refuse(server, participant, YOKE_ERROR_BUSY, "'%s' is claimed by %s (pid %d)", name,
                       wanted->holder->hello.name, wanted->holder->hello.pid);
    } else if (!claim_is_covered(server, wanted) || server->paused ||
               clock_now() > wanted->cover_ends_ns) {
        if (!wanted->holder)
            claim_grant(server, wanted, participant);
        if (participant->hello.role == YOKE_CONTROLLER && participant->turn == TURN_NONE)
            ring_hand_to_controller(server, participant);
        command_reply(server, participant,
                      (struct reply){.result = YOKE_OK, .value = wanted->generation});
    }
}

static void announce(struct server *server, struct participant *participant)
{
    struct seat *seat = participant->seat;
    text_copy(seat->address, sizeof seat->address, (const char *)participant->inbox);
    text_make_printable(seat->address);
    STORE(&seat->announced, 1);
    roster_note_started(server, participant->hello.ticket);
    agree(server, participant);
}

/* The steps are counted off in the command itself. */
static void advance(struct server *server, struct participant *participant)
{
    if (server->lockstep && participant->turn != TURN_NONE)
        command_refuse(
            server, participant, YOKE_ERROR_INVALID,
            "lockstep waits for this controller, so it cannot wait for steps; use yoke_step");
    else if (server->lockstep && participant->hello.role == YOKE_FOLLOWER &&
             (participant->command.number > BACKLOG_FOR_STEP ||
              participant->command.number + ring_backlog(server, participant) > BACKLOG_FOR_STEP))
        command_refuse(server, participant, YOKE_ERROR_INVALID,
                       "lockstep would wait for this follower after %d frames; ask for fewer steps",
                       BACKLOG_FOR_STEP);
    else if (participant->command.number == 0)
        agree(server, participant);
    else if (server->simulation->faulted)
        command_refuse(server, participant, YOKE_ERROR_FAULTED, "%s",
                       server->simulation->fault.error);
}

struct participant *commands_first_advance(const struct server *server)
{
    if (server->open_commands)
        FOR_EACH_PARTICIPANT (participant, server)
            if (participant->command.operation == OPERATION_ADVANCE)
                return participant;
    return NULL;
}

void commands_count_step(struct server *server)
{
    struct participant *participant = commands_first_advance(server);
    if (!participant)
        return;
    server->rest.steps = server->steps;
    if (--participant->command.number == 0)
        agree(server, participant);
}

static void apply(struct server *server, struct participant *participant)
{
    switch (participant->command.operation) {
    case OPERATION_NOTHING:
    case OPERATION_PHYSICS:
        break;
    case OPERATION_CLAIM:
        if (!orders_round_is_on(server)) /* or its frame would depend on how far the round is */
            claim(server, participant);
        break;
    case OPERATION_ANNOUNCE:
        announce(server, participant);
        break;
    case OPERATION_PAUSE:
    case OPERATION_RESUME:
        server->paused = participant->command.operation == OPERATION_PAUSE;
        server->paced_since_ns = server->paused ? 0 : server->paced_since_ns;
        agree(server, participant);
        break;
    case OPERATION_ADVANCE:
        advance(server, participant);
        break;
    case OPERATION_STOP:
        server->stopping = true;
        segment_remove(&server->segment); /* so that the name is free once this returns */
        agree(server, participant);
        break;
    case OPERATION_FETCH_PART:
        command_send_part(server, participant, participant->command.number);
        /* fall through */
    case OPERATION_SEND_PART:
        agree(server, participant);
        break;
    default:
        command_refuse(server, participant, YOKE_ERROR_INVALID, "the kernel knows no command %u",
                       participant->command.operation);
    }
}

static bool any_claim_is_asked(const struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->command.operation == OPERATION_CLAIM)
            return true;
    return false;
}

void commands_apply(struct server *server)
{
    if (any_claim_is_asked(server))
        seats_evict_the_dead(server); /* a successor need not wait for the next probe */
    FOR_EACH_PARTICIPANT (participant, server)
        apply(server, participant);
    bool round_was_on = orders_round_is_on(server);
    orders_apply(server);
    if (round_was_on)
        FOR_EACH_PARTICIPANT (participant, server)
            apply(server, participant);
    seats_wake_sleepers(server);
}
