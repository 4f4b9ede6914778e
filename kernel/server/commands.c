/* Applies commands: claim, announce, pause, advance, fault and stop. physics.c has the physics API.
 */
#include <string.h>

#include "kernel/server/commands.h"
#include "shm/base/text.h"
#include "shm/layout/order.h"

static void reply_ok(struct server *server, struct participant *participant)
{
    command_reply(server, participant, (struct reply){.result = YOKE_OK});
}

/* While the last holder's commit is still valid, this gives no reply, and is called again later. */
static void claim(struct server *server, struct participant *participant)
{
    uint64_t slot = participant->command.number >> 32,
             count = participant->command.number & UINT32_MAX;
    struct claim *wanted = slot < server->capacity.slots ? &server->claims[slot] : NULL;
    const char *name = (const char *)participant->arguments;
    if (participant->is_held || player_refuses(server, participant, "controls"))
        return;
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
    } else if (!claim_has_valid_commit(server, wanted) || server->paused ||
               clock_now() > wanted->handover_deadline_ns) {
        if (!wanted->holder)
            claim_grant(server, wanted, participant);
        if (participant->hello.role == YOKE_CONTROLLER && participant->phase == PHASE_IDLE)
            frames_deliver_pinned(server, participant);
        command_reply(server, participant,
                      (struct reply){.result = YOKE_OK, .value = wanted->generation});
    }
}

static void claim_time(struct server *server, struct participant *participant)
{
    if (participant->hello.role != YOKE_CONTROLLER) {
        command_refuse(server, participant, YOKE_ERROR_INVALID, "only a controller can claim time");
        return;
    }
    for (size_t i = 0; i < server->program_count; i++)
        if (server->programs[i].is_command)
            program_started(server, i + 1);
    if (participant->phase == PHASE_IDLE)
        frames_deliver_pinned(server, participant);
    reply_ok(server, participant);
}

static void announce(struct server *server, struct participant *participant)
{
    struct participant_slot *slot = participant->slot;
    text_copy(slot->address, sizeof slot->address, (const char *)participant->arguments);
    text_make_printable(slot->address);
    STORE(&slot->announced, 1);
    program_announced(server, participant->hello.ticket);
    reply_ok(server, participant);
}

/* Unless it is refused, the command stays open while commands_count_step counts its steps down. */
static void advance(struct server *server, struct participant *participant)
{
    if (player_refuses_to_go_on(server, participant))
        return;
    if (server->lockstep && participant->phase != PHASE_IDLE)
        command_refuse(
            server, participant, YOKE_ERROR_INVALID,
            "lockstep waits for this controller, so it cannot wait for steps; use yoke_step");
    else if (server->lockstep && participant->hello.role == YOKE_FOLLOWER &&
             (participant->command.number > backlog_for_step(server) ||
              participant->command.number + frames_backlog(server, participant) >
                  backlog_for_step(server)))
        command_refuse(server, participant, YOKE_ERROR_INVALID,
                       "lockstep would wait for this follower after %d frames; ask for fewer steps",
                       (int)backlog_for_step(server));
    else if (participant->command.number == 0)
        reply_ok(server, participant);
    else if (server->instance->faulted)
        command_refuse(server, participant, YOKE_ERROR_FAULTED, "%s",
                       server->instance->fault.error);
    else if (!participant->is_counted)
        status_publish(server); /* with the pending steps */
    participant->is_counted = participant->command.operation == OPERATION_ADVANCE;
}

void commands_count_step(struct server *server)
{
    struct participant *participant = first_with_command(server, OPERATION_ADVANCE);
    if (!participant || is_fast_forwarding(server))
        return;
    STORE(&server->run->pending_steps, LOAD(&server->run->pending_steps) - server->last_stride);
    server->cooldown.steps = server->steps;
    if ((participant->command.number -= server->last_stride) == 0)
        reply_ok(server, participant);
}

/* A fault of an epoch that is over is dropped, and an earlier fault keeps its message. */
static void fault(struct server *server, struct participant *participant, const char *message)
{
    struct instance *instance = server->instance;
    bool is_outdated = participant->command.epoch != server->epoch;
    if (!is_outdated && !instance->faulted) {
        text_copy(instance->fault.error, sizeof instance->fault.error,
                  *message ? message : participant->hello.name);
        text_make_printable(instance->fault.error);
        instance->faulted = true;
        epoch_halt_on_fault(server);
    }
    command_reply(server, participant,
                  (struct reply){.result = is_outdated ? YOKE_RESET : YOKE_OK});
}

/* These are lists of items, as physics commands are, but they leave the world as it is. So they
 * wait for no round, and are not in the journal. */
static void serve_if_not_physics(struct server *server, struct participant *participant)
{
    yoke_override verb, item;
    size_t at = 0;
    if (!item_read(participant->arguments, participant->arguments_size, &at, &verb))
        return;
    if (!strcmp(verb.path, "play"))
        player_report(server, participant);
    else if (!strcmp(verb.path, "play_signals"))
        player_take_signals(server, participant);
    else if (item_read(participant->arguments, participant->arguments_size, &at, &item) &&
             !keepers_serve(server, participant, &verb, &item) && !strcmp(verb.path, "fault") &&
             !player_refuses(server, participant, "faults"))
        fault(server, participant, item.path);
}

static void apply(struct server *server, struct participant *participant)
{
    switch (participant->command.operation) {
    case OPERATION_NOTHING:
    case OPERATION_STOP: /* server_stop replies */
        break;
    case OPERATION_PHYSICS:
        serve_if_not_physics(server, participant);
        break;
    case OPERATION_CLAIM:
        /* In the middle of a round, the first frame would depend on how far the round has got. */
        if (!physics_round_is_running(server))
            claim(server, participant);
        break;
    case OPERATION_CLAIM_TIME:
        claim_time(server, participant);
        break;
    case OPERATION_ANNOUNCE:
        announce(server, participant);
        break;
    case OPERATION_PAUSE:
    case OPERATION_RESUME:
        if (participant->command.operation == OPERATION_RESUME &&
            player_refuses_to_go_on(server, participant))
            break;
        server->paused = participant->command.operation == OPERATION_PAUSE;
        server->paced_since_ns = server->paused ? 0 : server->paced_since_ns;
        reply_ok(server, participant);
        break;
    case OPERATION_ADVANCE:
        advance(server, participant);
        break;
    case OPERATION_FETCH_CHUNK:
        command_send_chunk(server, participant, participant->command.number);
        /* fall through */
    case OPERATION_SEND_CHUNK:
        reply_ok(server, participant);
        break;
    default:
        command_refuse(server, participant, YOKE_ERROR_INVALID, "the kernel knows no command %u",
                       participant->command.operation);
    }
}

void commands_apply(struct server *server)
{
    if (first_with_command(server, OPERATION_CLAIM))
        participants_evict_dead(server); /* so that a successor need not wait for the next poll */
    FOR_EACH_PARTICIPANT (participant, server)
        apply(server, participant);
    bool round_was_running = physics_round_is_running(server);
    physics_commands_apply(server);
    if (round_was_running) /* claims that waited for its end */
        FOR_EACH_PARTICIPANT (participant, server)
            apply(server, participant);
    notify_flush(server);
}
