/* Takes a live run to another step of its history.
 *
 * The world gets there from a keyframe, within one command. Keepers (see keepers.c) have a state
 * that only they can compute, so with them it takes longer: the new epoch begins at a keyframe that
 * has their states, and each step from there is published for them to work on. The logged controls
 * drive those steps, and the other controllers hear nothing until the last. */
#include <string.h>

#include "kernel/commands/request.h"
#include "kernel/server/commands.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

#define GATHERING_NS (100 * MILLISECOND) /* that lockstep waits for the keepers' states */
#define KEEPING_UP_NS (30 * SECOND)      /* that a rewind waits for them to work on a frame */

enum {
    GATHERING_STEPS = 8, /* for which realtime goes on asking */
    GATHERING_SHARE = 50 /* lockstep spends one part in this many of its time on it */
};

/* ---- Keyframes with the keepers' states */

int64_t rewind_gather_states(struct server *server)
{
    struct history *history = &server->history;
    struct gathering *gathering = &server->gathering;
    if (history->is_back)
        return 0;
    int64_t now = clock_now();
    if (!gathering->began_ns) {
        gathering->tick = history->tick + KEYFRAME_STEPS;
        if (now < gathering->next_ns || !keepers_can_save(server))
            return 0;
        gathering->tick = history->tick;
        gathering->began_ns = now;
    }
    if (keepers_have_answered(server)) {
        size_t size;
        const void *states = keepers_pack_states(server, &size);
        history_keep(history, states, size);
    } else if (server->lockstep ? now < gathering->began_ns + GATHERING_NS
                                : history->tick < gathering->tick + GATHERING_STEPS) {
        notify_flush(server);
        return server->lockstep ? gathering->began_ns + GATHERING_NS : 0;
    }
    int64_t rest_ns = server->lockstep ? GATHERING_SHARE * (now - gathering->began_ns) : 0;
    *gathering = (struct gathering){history->tick + KEYFRAME_STEPS - 1, .next_ns = now + rest_ns};
    return 0;
}

/* ---- Doing again what the history holds */

static const char *nobody_holds(void *context, const char *owner, size_t element)
{
    (void)context, (void)owner, (void)element;
    return NULL;
}

/* The commands of the present tick. Returns whether there were any; a failure is a fault. */
static bool repeat_changes(struct server *server)
{
    double factor = server->batch->live->scene.real_time_factor;
    bool changed = false;
    for (int result = 1; result > 0 && !server->instance->faulted; changed |= result != 0) {
        struct request request = {server->batch, server->instance, NONE,
                                  .requester.control_holder = nobody_holds};
        result =
            history_next_change(&server->history, &request.bytes, &request.size, &request.report);
        if (result < 0 || (result > 0 && request.size && command_carry_out(&request) < 0)) {
            report_keep(&server->instance->fault, NOWHERE, "the rewind cannot go on: %s",
                        request.report.error);
            server->instance->faulted = true;
        }
        server->batch->live->scene.real_time_factor = factor;
        arena_free(&request.arena);
        directory_update(server);
    }
    return changed;
}

static void repeat_step(struct server *server)
{
    history_next_controls(&server->history);
    if (step_and_handle_events(server->batch, server->instance))
        instance_prepare(server->instance);
    directory_update(server);
}

/* ---- The command */

/* The keyframe that the keepers can go on from, at or before this one; or NULL with an error. At
 * the start of an epoch they do as they did then, so even one that cannot save its state gets back.
 */
static struct keyframe *keyframe_for_keepers(struct server *server, struct keyframe *keyframe,
                                             struct report *report)
{
    bool is_dense = keyframe->has_log;
    for (; keyframe && keyframe->has_log == is_dense; keyframe = keyframe->older)
        if (keyframe->begins_epoch ||
            (keyframe->has_clients &&
             keepers_find_states(server, history_clients(&server->history, keyframe),
                                 keyframe->clients.size)))
            return keyframe;
    report_keep(report, NOWHERE,
                "the history no longer has a state of every FMU, or other client that keeps one, "
                "from before that step; go back less far, or raise limits.history");
    return NULL;
}

/* Returns the keyframe to start from, and sets server->seek; or NULL with an error. */
static struct keyframe *plan(struct server *server, double position, struct report *report)
{
    struct history *history = &server->history;
    if (history->has_unlogged_change)
        history_keep(history, NULL, 0); /* so that the run can come back to its end */
    if (*timeline_unavailable(server)) {
        report_keep(report, NOWHERE, "%s", timeline_unavailable(server));
        return NULL;
    }
    double wanted = round(position / server->instance->scene->world.step_size);
    double end = (double)history_end(history);
    uint64_t tick = (uint64_t)clamp(wanted, (double)history->oldest->tick, end);
    struct keyframe *keyframe = history_find(history, tick);
    size_t keepers = keepers_count(server);
    if (keepers && !(keyframe = keyframe_for_keepers(server, keyframe, report)))
        return NULL;
    server->seek = (struct seek){.tick = keyframe->has_log ? tick : keyframe->tick,
                                 .repeats_last_commands = wanted > end,
                                 .keeper_count = keepers};
    return keyframe;
}

static void reply(struct server *server)
{
    struct participant *author = server->seek.author;
    if (author && server->instance->faulted)
        command_refuse(server, author, YOKE_ERROR_FAULTED, "%s", server->instance->fault.error);
    else if (author)
        command_finish(server, author, YOKE_OK, true);
}

void rewind_begin(struct server *server, struct participant *author, double position)
{
    struct history *history = &server->history;
    struct seek *seek = &server->seek;
    struct report report = {0};
    if (is_keeper(author)) {
        command_refuse(server, author, YOKE_ERROR_UNSUPPORTED,
                       "a client that keeps a state has to work while the run rewinds, so it "
                       "cannot wait for that; ask from another client");
        return;
    }
    struct keyframe *keyframe = plan(server, position, &report);
    if (!keyframe || history_go_to(history, keyframe, &report) < 0) {
        command_refuse(server, author, YOKE_ERROR_UNSUPPORTED, "%s", report.error);
        return;
    }
    directory_update(server);
    seek->author = author;
    server->timeline.seeking = seek->keeper_count > 0;
    server->timeline.wanted = (double)seek->tick * server->instance->scene->world.step_size;
    while (!seek->keeper_count && history->tick < seek->tick && !server->instance->faulted) {
        repeat_changes(server);
        if (!server->instance->faulted)
            repeat_step(server);
    }
    if (!seek->keeper_count && seek->repeats_last_commands)
        repeat_changes(server);
    FOR_EACH_PARTICIPANT (participant, server)
        participant->is_held = seek->keeper_count && !is_keeper(participant);
    keepers_begin_epoch(server, history_clients(history, keyframe),
                        seek->keeper_count ? keyframe->clients.size : 0);
    journal_write_state(server, author->hello.name);
    commands_drop_steps(server, author);
    server->epoch++;
    epoch_begin(server);
    seek->deadline_ns = clock_now() + KEEPING_UP_NS;
    if (!seek->keeper_count)
        reply(server);
}

/* ---- Taking the keepers along */

/* The name of someone who has yet to finish the newest frame, or NULL. An FMU that has failed
 * leaves when the epoch begins, and another process takes its place. */
static const char *awaited_client(struct server *server)
{
    const char *name = keepers_count(server) < server->seek.keeper_count ? "an FMU" : NULL;
    FOR_EACH_PARTICIPANT (participant, server) {
        bool is_done =
            !is_keeper(participant) || participant->phase == PHASE_COMMITTED ||
            (participant->phase == PHASE_IDLE && keeper_has_answered(server, participant));
        if (participant->hello.role == YOKE_FOLLOWER)
            is_done &= barrier_follower_is_ready(server, participant, 1);
        name = is_done ? name : participant->hello.name;
    }
    notify_flush(server);
    return name;
}

static void arrive(struct server *server)
{
    server->timeline.seeking = false;
    server->seek.keeper_count = 0;
    server->paced_since_ns = 0;
    claims_restart(server);
    timeline_publish(server);
    FOR_EACH_PARTICIPANT (participant, server) {
        bool is_owed_a_frame = participant->is_held && participant->phase == PHASE_COMMITTED;
        participant->is_held = false;
        if (is_owed_a_frame)
            frames_deliver_pinned(server, participant);
    }
    reply(server);
    notify_flush(server);
}

bool rewind_go_on(struct server *server)
{
    struct instance *instance = server->instance;
    struct seek *seek = &server->seek;
    bool was_faulted = instance->faulted, is_there = server->history.tick == seek->tick;
    const char *awaited = was_faulted ? NULL : awaited_client(server);
    if (awaited && clock_now() < seek->deadline_ns)
        return false;
    seek->deadline_ns = clock_now() + KEEPING_UP_NS;
    if (awaited) {
        report_keep(&instance->fault, NOWHERE, "the rewind has waited %d s for %s",
                    (int)(KEEPING_UP_NS / SECOND), awaited);
        instance->faulted = true;
    } else if ((!is_there || seek->repeats_last_commands) && repeat_changes(server)) {
        journal_write_state(server, "rewind");
        frames_publish(server);
        frames_deliver_to_readers(server);
        is_there = false;
    } else if (!is_there && !instance->faulted) {
        repeat_step(server);
        frames_publish(server);
        frames_deliver_due(server, false);
    }
    if (instance->faulted && !was_faulted)
        epoch_halt_on_fault(server);
    if (is_there || instance->faulted)
        arrive(server);
    return true;
}
