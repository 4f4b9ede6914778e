/* Reads commands, decides when each may be applied, and replies. */
#include <stdarg.h>
#include <string.h>

#include "kernel/server/server.h"
#include "shm/util/text.h"

static bool is_open(const struct participant *participant)
{
    return participant->command.operation != OPERATION_NOTHING;
}

void command_forget(struct server *server, struct participant *participant)
{
    server->open_commands -= is_open(participant);
    participant->command.operation = OPERATION_NOTHING;
}

void command_read(struct server *server, struct participant *participant)
{
    const struct record *record = participant->record;
    uint64_t number = LOAD(&record->command_count);
    struct command command = record->command;
    if (number == 0 || number == participant->command_number ||
        !seqlock_held(&record->command_count, number))
        return;
    command_forget(server, participant);
    participant->command_number = number;
    participant->command = command;
    server->open_commands += is_open(participant);
}

/* Whoever has a reply finds its effects in the status too. */
static void reply(struct server *server, struct participant *participant, yoke_result result,
                  uint64_t value)
{
    command_forget(server, participant);
    notice_post(server);
    participant->seat->result = result;
    participant->seat->reply_value = value;
    STORE(&participant->seat->replied, participant->command_number);
    seat_tell(participant);
}

__attribute__((format(printf, 4, 5))) static void refuse(struct server *server,
                                                         struct participant *participant,
                                                         yoke_result result, const char *format,
                                                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(participant->seat->message, MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    text_make_printable(participant->seat->message);
    reply(server, participant, result, 0);
}

struct arguments_read {
    yoke_override *items;
    size_t count;
};

/* Copies the arguments out of their author's reach. False, with the command ended, if it was
 * withdrawn or they make no sense. */
static bool read_arguments(struct server *server, struct participant *participant,
                           struct arena *arena, struct arguments_read *found)
{
    size_t room = server->segment.regions[REGION_RECORDS].stride - sizeof(struct record);
    size_t size = participant->command.size <= room ? participant->command.size : 0, at = 0;
    const unsigned char *bytes = arena_copy(arena, participant->record->arguments, size, 1);
    if (!seqlock_held(&participant->record->command_count, participant->command_number)) {
        command_forget(server, participant);
        return false;
    }
    while (size - at >= sizeof(struct argument)) {
        const struct argument *head = (const void *)(bytes + at);
        size_t name = at + sizeof *head + head->count * sizeof(double),
               end = name + head->name_size;
        if (end > size || end == name || end % sizeof(double) || bytes[end - 1] != '\0')
            break;
        *ARENA_APPEND(arena, found->items, found->count) =
            (yoke_override){(const char *)bytes + name, (const void *)(head + 1), head->count};
        at = end;
    }
    if (at != participant->command.size)
        refuse(server, participant, YOKE_ERROR_INVALID, "the command's arguments are damaged");
    return is_open(participant);
}

static void claim(struct server *server, struct participant *participant)
{
    if (participant->command.number >= server->simulation->signals.group_count ||
        participant->hello.role > YOKE_WRITER) {
        refuse(server, participant, YOKE_ERROR_INVALID, "only a controller or a writer can claim");
        return;
    }
    struct claim *wanted = &server->claims[participant->command.number];
    if (wanted->holder && wanted->holder != participant) {
        refuse(server, participant, YOKE_ERROR_BUSY, "'%s' is claimed by %s (pid %d)",
               wanted->group->name, wanted->holder->hello.name, wanted->holder->hello.pid);
        return;
    }
    if (!wanted->holder)
        claim_grant(server, wanted, participant);
    if (participant->hello.role == YOKE_CONTROLLER && participant->turn == TURN_NONE)
        ring_hand_to_controller(server, participant);
    reply(server, participant, YOKE_OK, wanted->generation);
}

static void announce(struct server *server, struct participant *participant)
{
    struct arena scratch = {0};
    struct arguments_read arguments = {0};
    struct seat *seat = participant->seat;
    if (read_arguments(server, participant, &scratch, &arguments)) {
        text_copy(seat->address, sizeof seat->address,
                  arguments.count ? arguments.items->path : "");
        text_make_printable(seat->address);
        STORE(&seat->announced, 1);
        reply(server, participant, YOKE_OK, 0);
    }
    arena_free(&scratch);
}

/* The reply stands for a commit's frame too, so one that was on its way is settled. */
static void finish_reset(struct server *server, struct participant *participant, yoke_result result)
{
    if (participant->hello.role == YOKE_CONTROLLER) {
        claims_take_commit(server, participant);
        ring_hand_to_controller(server, participant);
    }
    reply(server, participant, result, server->epoch);
}

static void reset(struct server *server, struct participant *participant)
{
    struct simulation *simulation = server->simulation;
    const struct command *command = &participant->command;
    if (participant->claim_count + participant->turn > 0 && command->epoch != server->epoch) {
        finish_reset(server, participant, YOKE_RESET);
        return;
    }
    struct arena scratch = {0};
    struct arguments_read overrides = {0};
    struct report report = {0};
    uint64_t seed = command->flag ? command->number : simulation->scene->seed;
    if (!read_arguments(server, participant, &scratch, &overrides)) {
        /* It has ended already. */
    } else if (simulation_reset(simulation, seed, overrides.items, overrides.count, &report) < 0) {
        refuse(server, participant, YOKE_ERROR_INVALID, "%s", report.error);
    } else {
        server->epoch++;
        server_begin_epoch(server);
        finish_reset(server, participant, YOKE_OK);
    }
    arena_free(&scratch);
}

/* The steps are counted off in the command itself. */
static void advance(struct server *server, struct participant *participant)
{
    if (server->lockstep && participant->turn != TURN_NONE)
        refuse(server, participant, YOKE_ERROR_INVALID,
               "lockstep waits for this controller, so it cannot wait for steps; use yoke_step");
    else if (participant->command.number == 0)
        reply(server, participant, YOKE_OK, 0);
    else if (server->simulation->faulted)
        refuse(server, participant, YOKE_ERROR_FAULTED, "%s", server->simulation->fault.error);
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
    if (participant && --participant->command.number == 0)
        reply(server, participant, YOKE_OK, 0);
}

static bool ring_has_room(const struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (server->lockstep && participant->hello.role == YOKE_FOLLOWER &&
            ring_backlog(server, participant) >= BACKLOG_FOR_RESET)
            return false;
    return true;
}

static bool waits_for_round(const struct server *server, const struct participant *participant)
{
    return participant->command.operation == OPERATION_RESET && server->lockstep &&
           participant->hello.role == YOKE_CONTROLLER && !server->simulation->faulted &&
           participant->command.epoch == server->epoch;
}

static void apply(struct server *server, struct participant *participant)
{
    switch (participant->command.operation) {
    case OPERATION_CLAIM:
        claim(server, participant);
        break;
    case OPERATION_ANNOUNCE:
        announce(server, participant);
        break;
    case OPERATION_PAUSE:
    case OPERATION_RESUME:
        server->paused = participant->command.operation == OPERATION_PAUSE;
        server->paced_since_ns = server->paused ? 0 : server->paced_since_ns;
        reply(server, participant, YOKE_OK, 0);
        break;
    case OPERATION_ADVANCE:
        advance(server, participant);
        break;
    case OPERATION_RESET:
        if (ring_has_room(server))
            reset(server, participant);
        break;
    case OPERATION_STOP:
        server->stopping = true;
        segment_remove(&server->segment); /* so that the name is free once this returns */
        reply(server, participant, YOKE_OK, 0);
        break;
    default:
        refuse(server, participant, YOKE_ERROR_INVALID, "the kernel knows no command %u",
               participant->command.operation);
    }
}

static const char *rank_of(const struct participant *participant)
{
    return participant->claim_count ? participant->claims[0]->group->name : participant->hello.name;
}

static struct participant *first_in_round(const struct server *server)
{
    struct participant *first = NULL;
    FOR_EACH_PARTICIPANT (participant, server)
        if (waits_for_round(server, participant) &&
            (!first || strcmp(rank_of(participant), rank_of(first)) < 0))
            first = participant;
    return first;
}

static bool any_claim_is_asked(const struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->command.operation == OPERATION_CLAIM)
            return true;
    return false;
}

static void apply_those_outside_rounds(struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (is_open(participant) && !waits_for_round(server, participant))
            apply(server, participant);
}

void commands_apply(struct server *server)
{
    if (any_claim_is_asked(server))
        seats_evict_the_dead(server); /* a successor need not wait for the next probe */
    apply_those_outside_rounds(server);
    struct participant *first = first_in_round(server);
    if (first && roster_round_is_complete(server))
        apply(server, first);
    apply_those_outside_rounds(server); /* those that a reset has just outdated */
    seats_wake_sleepers(server);
}
