/* Reads commands out of participants' records, and writes the replies. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/server/commands.h"
#include "shm/base/text.h"
#include "shm/layout/order.h"

static bool is_open(const struct participant *participant)
{
    return participant->command.operation != OPERATION_NOTHING;
}

void command_forget(struct server *server, struct participant *participant)
{
    server->open_commands -= is_open(participant);
    server->awaiting_followers &= server->open_commands > 0;
    participant->command.operation = OPERATION_NOTHING;
    participant->in_round = participant->is_counted = false;
    participant->gather_deadline_ns = 0;
    if (server->seek.author == participant)
        server->seek.author = NULL;
}

/* The status is published first, so that a client that has its reply sees the command's effects. */
void command_reply(struct server *server, struct participant *participant, struct reply reply)
{
    command_forget(server, participant);
    server->has_served |= participant->phase == PHASE_IDLE || !server->lockstep;
    status_publish(server);
    reply.epoch = server->epoch;
    reply.frame = reference_number(server->newest);
    reply.journal_end = server->journal_end;
    participant->slot->reply = reply;
    STORE(&participant->slot->replied, participant->command_number);
    notify(participant);
}

void command_refuse(struct server *server, struct participant *participant, yoke_result result,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(participant->slot->message, MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    text_make_printable(participant->slot->message);
    command_reply(server, participant, (struct reply){.result = result});
}

/* A reset discards the commit that this controller still had in flight, so answer it now. A
 * controller that is computing gets the newest frame, which shows what its command did. */
void command_finish(struct server *server, struct participant *participant, yoke_result result,
                    bool began_epoch)
{
    if (began_epoch && participant->hello.role == YOKE_CONTROLLER) {
        commit_take(server, participant);
        frames_deliver_pinned(server, participant);
    } else if (participant->phase == PHASE_COMPUTING &&
               participant->command.epoch == server->epoch) {
        frames_deliver_pinned(server, participant);
    }
    command_reply(server, participant,
                  (struct reply){.result = result,
                                 .began_epoch = began_epoch,
                                 .value = participant->answer_size});
}

/* A controller that steps may reset between its episodes, while a tool counts the steps. */
void commands_drop_steps(struct server *server, const struct participant *author)
{
    struct participant *asker;
    while (author->phase == PHASE_IDLE && (asker = first_with_command(server, OPERATION_ADVANCE)))
        command_reply(server, asker, (struct reply){.result = YOKE_RESET});
}

static size_t chunk_capacity(const struct server *server)
{
    return record_half(server->segment.regions[REGION_RECORDS].stride);
}

void command_send_chunk(struct server *server, struct participant *participant, size_t offset)
{
    size_t left = offset < participant->answer_size ? participant->answer_size - offset : 0;
    if (left)
        memcpy(participant->record->arguments + chunk_capacity(server),
               participant->answer + offset,
               left < chunk_capacity(server) ? left : chunk_capacity(server));
}

/* Copies the arguments to where their author cannot change them, after any earlier chunks, and adds
 * a NUL. */
static bool take_arguments(const struct server *server, struct participant *participant,
                           const struct command *command)
{
    bool continues =
        command->operation == OPERATION_PHYSICS || command->operation == OPERATION_SEND_CHUNK;
    uint64_t offset = continues ? command->number : 0, size = offset + command->size;
    if ((offset && offset != participant->arguments_size) ||
        command->size > chunk_capacity(server) || size > LARGEST_ORDER)
        return false;
    if (size >= participant->arguments_capacity) {
        unsigned char *larger = realloc(participant->arguments, size + 1);
        if (!larger)
            return false;
        participant->arguments = larger;
        participant->arguments_capacity = size + 1;
    }
    memcpy(participant->arguments + offset, participant->record->arguments, command->size);
    participant->arguments[size] = '\0';
    participant->arguments_size = size;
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
    bool whole = command.checksum == command_checksum(command.operation, number) &&
                 take_arguments(server, participant, &command);
    if (!seqlock_held(&record->command_count, number))
        return;
    participant->command_number = number;
    participant->command = command;
    participant->copy = chosen_copy(server, participant);
    server->open_commands += is_open(participant);
    if (command.operation != OPERATION_FETCH_CHUNK) {
        arena_free(&participant->answers);
        participant->answer_size = 0;
    }
    if (!whole && is_open(participant))
        command_refuse(server, participant, YOKE_ERROR_INVALID, "the command is damaged");
}
