/* Decides when each command of the physics API is applied, and publishes its effects.
 *
 * In lockstep the result must not depend on which controller asks first. So controllers' commands
 * are collected until every due controller has committed or is blocked in one, and then applied as
 * a round, in order of claim name. All other commands are applied at once. */
#include <string.h>

#include "kernel/commands/request.h"
#include "kernel/server/commands.h"
#include "kernel/server/copies.h"
#include "shm/base/number.h"

#define BURST_NS (20 * MILLISECOND) /* time that commands may take before a cooldown starts */
#define LONGEST_COOLDOWN_NS (250 * MILLISECOND)

/* True if its command has this verb, and at least this many numbers with it. */
static bool has_verb(const struct participant *participant, const char *verb, size_t count)
{
    yoke_override first;
    return item_read(participant->arguments, participant->arguments_size, &(size_t){0}, &first) &&
           !strcmp(first.path, verb) && first.count >= count;
}

static bool is_seek(const struct participant *participant)
{
    return has_verb(participant, "seek", 2);
}

static enum verb_kind kind_of(const struct participant *participant)
{
    return is_seek(participant)
               ? VERB_BEGINS
               : command_verb_kind(participant->arguments, participant->arguments_size);
}

/* A snapshot for a replay has no number: the frames show what the keepers did. */
static bool needs_keepers(const struct server *server, const struct participant *participant)
{
    return has_verb(participant, "snapshot", 1) && !server->instance->faulted;
}

/* A command that was sent before its author heard of a reset is dropped. That holds only for
 * clients that control something, and not for queries. */
static bool is_outdated(const struct server *server, const struct participant *participant)
{
    return participant->command.epoch != server->epoch &&
           (participant->claim_count || participant->phase != PHASE_IDLE) &&
           kind_of(participant) != VERB_ASKS;
}

struct caller {
    const struct server *server;
    const struct participant *participant;
};

/* The name of another client that has claimed this control, or NULL. */
static const char *control_holder(void *context, const char *owner, size_t element)
{
    const struct caller *caller = context;
    const struct server *server = caller->server;
    for (const struct claim *claim = server->claims;
         claim < server->claims + server->capacity.slots; claim++) {
        if (!claim->holder || claim->holder == caller->participant || !claim->group ||
            strcmp(server->instance->owners[claim->group->owner].name, owner) != 0)
            continue;
        for (size_t i = 0; i < claim->count; i++)
            if (claim->group->elements[i] == element)
                return claim->holder->hello.name;
    }
    return NULL;
}

/* The name of a client whose period is in seconds, which fixes the step size; or NULL. */
static const char *period_holder(void *context)
{
    FOR_EACH_PARTICIPANT (participant, ((const struct caller *)context)->server)
        if (participant->hello.has_period)
            return participant->hello.name;
    return NULL;
}

static void publish_change(struct server *server, bool begins_epoch)
{
    if (begins_epoch) {
        server->epoch++;
        epoch_begin(server);
        return;
    }
    (server->copy_count ? copies_publish : frames_publish)(server);
    frames_deliver_to_readers(server);
    if (server->instance->faulted)
        epoch_halt_on_fault(server);
}

/* The listing of the files that it takes to carry the command, or its answer, out again. */
static struct stored store_files(struct server *server, const struct request *request)
{
    if (is_verb(request, "load"))
        return store_scene(server);
    if (is_verb(request, "restore") || is_verb(request, "snapshot"))
        return store_world(server);
    return request->sources.lookups.count ? store_edit(server, &request->sources)
                                          : (struct stored){0};
}

static void record_copies(struct server *server, const struct participant *author,
                          const struct request *request, uint64_t changes)
{
    directory_update(server);
    journal_write_for_copies(server, author, request);
    if (server->batch->changes != changes)
        copies_note_changes(server, request->changed, request->changed_count, request->restarted);
}

/* A command can fail at one copy when it has changed others, and those must still be shown. */
static void show_failure(struct server *server, const struct participant *author,
                         const struct request *request, uint64_t changes)
{
    store_drop_contents(server);
    directory_update(server);
    if (request->changed_count) {
        record_copies(server, author, request, changes);
        publish_change(server, false);
    }
}

static void record(struct server *server, const struct participant *author,
                   const struct request *request, bool rebuilds)
{
    journal_write(server, author, author->slot->files);
    timeline_note_command(server, request, rebuilds);
}

static void carry_out(struct server *server, struct participant *participant)
{
    struct batch *batch = server->batch;
    enum verb_kind kind = kind_of(participant);
    double factor = batch->live->scene.real_time_factor;
    uint64_t changes = batch->changes;
    uint64_t topology = batch->live->topology;
    double position = timeline_position(server);
    bool was_faulted = server->instance->faulted;
    struct request request = {
        .batch = batch,
        .instance = server->instance,
        .copy = participant->copy,
        .requester = {control_holder, period_holder, &(struct caller){server, participant}},
        .bytes = participant->arguments,
        .size = participant->arguments_size,
        .report.warnings = stderr,
    };
    if (kind != VERB_ASKS)
        copies_take_controls(server);
    if ((has_verb(participant, "restore", 0) && keepers_take_states(server, &request) < 0) ||
        command_carry_out(&request) < 0) {
        show_failure(server, participant, &request, changes);
        if (server->instance->faulted &&
            !was_faulted) /* as its engine caught up with new objects */
            epoch_halt_on_fault(server);
        command_refuse(server, participant, request.error, "%s", request.report.error);
        arena_free(&request.arena);
        return;
    }
    participant->slot->files = store_files(server, &request);
    if (needs_keepers(server, participant))
        keepers_add_states(server, &request);
    if (request.begins_epoch)
        keepers_begin_epoch(server, participant->arguments + request.size,
                            participant->arguments_size - request.size);
    participant->arguments_size = request.size; /* so the journal is without the keepers' states */
    if (server->copy_count)
        record_copies(server, participant, &request, changes);
    else if (kind != VERB_ASKS && !request.unrecorded)
        record(server, participant, &request, batch->live->topology != topology);
    bool plays_reset = request.begins_epoch && participant == server->player;
    if (plays_reset) /* which takes a step on the timeline, as it did in the run */
        server->timeline.offset +=
            position + batch->live->scene.world.step_size - timeline_position(server);
    if (batch->changes != changes)
        publish_change(server, request.begins_epoch);
    if (plays_reset)
        commands_count_step(server);
    else if (request.begins_epoch)
        commands_drop_steps(server, participant);
    if (batch->live->scene.real_time_factor != factor)
        server->paced_since_ns = 0;
    if (request.answer_count)
        participant->answer = pack_items(request.answer, request.answer_count,
                                         &participant->answers, &participant->answer_size);
    arena_free(&request.arena);
    command_send_chunk(server, participant, 0);
    command_finish(server, participant, YOKE_OK, request.begins_epoch);
}

/* True if the command may replace the directory or overwrite unread journal entries. Followers must
 * first finish the frames that they have not read. */
static bool needs_all_frames_read(const struct server *server, const struct participant *author)
{
    const struct batch *batch = server->batch;
    enum verb_kind kind = kind_of(author);
    uint64_t unread = server->journal_end + author->arguments_size - server->journal_read;
    bool may_show = kind == VERB_CHANGES && batch->count == 1; /* one of several copies cannot */
    return kind == VERB_SHOWS || may_show || kind == VERB_BEGINS ||
           (kind == VERB_RESETS && !drafts_look_alike(batch->live, batch->pristine)) ||
           (kind != VERB_ASKS && unread > server->segment.regions[REGION_JOURNAL].count / 2);
}

static bool followers_are_ready(struct server *server, const struct participant *author)
{
    bool all = needs_all_frames_read(server, author), ready = true;
    uint64_t too_long = all                            ? 1
                        : kind_of(author) == VERB_ASKS ? UINT64_MAX
                                                       : backlog_for_reset(server);
    FOR_EACH_PARTICIPANT (follower, server)
        if (server->lockstep && follower->hello.role == YOKE_FOLLOWER)
            ready &= barrier_follower_is_ready(server, follower, too_long);
    if (ready && all)
        server->journal_read = server->journal_end;
    return ready;
}

/* A tool may be quicker than the recorder that the run has launched, which must miss nothing. */
static bool awaits_recorder(const struct server *server, const struct participant *participant)
{
    return server->unannounced_recorders && !participant->hello.ticket &&
           kind_of(participant) != VERB_ASKS;
}

/* A replay takes a plain reset as a seek to its start. */
static void seek(struct server *server, struct participant *author)
{
    yoke_override verb;
    bool has_time = is_seek(author) &&
                    item_read(author->arguments, author->arguments_size, &(size_t){0}, &verb);
    bool is_relative = has_time && verb.values[1] != 0;
    double seconds = has_time ? verb.values[0] : -INFINITY, now = timeline_position(server);
    double slack = server->instance->scene->world.step_size / 2;
    timeline_publish(server);
    double before = now - server->timeline.begin, after = server->timeline.end - now;
    if (*server->timeline.unavailable)
        command_refuse(server, author, YOKE_ERROR_UNSUPPORTED, "%s", server->timeline.unavailable);
    else if (isnan(seconds))
        command_refuse(server, author, YOKE_ERROR_INVALID, "the time is NaN; expected seconds");
    else if (is_relative && (-seconds > before + slack || seconds > after + slack))
        command_refuse(server, author, YOKE_ERROR_NOT_FOUND,
                       "cannot go %s %s s; the timeline reaches %s s back and %s s forward",
                       seconds < 0 ? "back" : "forward", NUMBER(fabs(seconds)), NUMBER(before),
                       NUMBER(fmax(after, 0)));
    else
        (server->player ? player_seek : rewind_begin)(server, author,
                                                      is_relative ? now + seconds : seconds);
}

/* Looking at a replay and setting its speed change nothing that was recorded. */
static bool suits_a_replay(const struct participant *participant)
{
    yoke_override item;
    size_t at = 0;
    bool sets_speed = has_verb(participant, "set", 0);
    item_read(participant->arguments, participant->arguments_size, &at, &item);
    while (sets_speed && item_read(participant->arguments, participant->arguments_size, &at, &item))
        sets_speed = !strcmp(item.path, "real_time_factor");
    return sets_speed || kind_of(participant) <= VERB_SHOWS || is_seek(participant) ||
           (kind_of(participant) == VERB_RESETS && !has_verb(participant, "reset", 1));
}

/* While a replay is paused, so are its recorded commands. */
static bool awaits_resume(const struct server *server, const struct participant *participant)
{
    return participant == server->player && server->paused && !server->timeline.seeking &&
           kind_of(participant) != VERB_ASKS && !first_with_command(server, OPERATION_ADVANCE);
}

static bool is_passed_to_player(const struct server *server, const struct participant *participant)
{
    return server->player && participant != server->player && kind_of(participant) >= VERB_RESETS;
}

/* False if the command has to wait for followers or keepers, and is still open. */
static bool try_command(struct server *server, struct participant *participant)
{
    bool seeks = is_seek(participant) || is_passed_to_player(server, participant);
    if (participant == server->seek.author || (seeks && server->timeline.seeking))
        return true; /* it is open too, but time must move for the seek to end */
    if (server->player && !suits_a_replay(participant) &&
        player_refuses(server, participant, "changes"))
        return true;
    if (is_outdated(server, participant))
        command_finish(server, participant, YOKE_RESET, true);
    else if (awaits_resume(server, participant))
        return false;
    else if (server->lockstep && participant->hello.role == YOKE_FOLLOWER &&
             kind_of(participant) != VERB_ASKS &&
             frames_backlog(server, participant) >= backlog_for_reset(server))
        command_refuse(server, participant, YOKE_ERROR_BUSY,
                       "the ring is full of this follower's frames; take some first");
    else if (!awaits_recorder(server, participant) && followers_are_ready(server, participant) &&
             (!needs_keepers(server, participant) || keepers_gather(server, participant)))
        (seeks ? seek : carry_out)(server, participant);
    return !has_physics_command(participant) || participant == server->seek.author;
}

/* An adapter may query the world before it announces itself. That cannot wait for a round, which
 * needs programs that are launched only after the announcement. */
static bool is_early_query(const struct participant *participant)
{
    return participant->phase == PHASE_IDLE &&
           (kind_of(participant) == VERB_ASKS || kind_of(participant) == VERB_SHOWS);
}

static bool needs_round(const struct server *server, const struct participant *participant)
{
    return has_physics_command(participant) && server->lockstep &&
           participant->hello.role == YOKE_CONTROLLER && !server->instance->faulted &&
           !is_outdated(server, participant) && !is_early_query(participant);
}

static const char *rank_of(const struct participant *participant)
{
    return participant->claim_count ? participant->claims[0]->name : participant->hello.name;
}

/* Controllers without claims may have the same name, so the order of launching breaks ties. */
static bool comes_before(const struct participant *one, const struct participant *other)
{
    int order = strcmp(rank_of(one), rank_of(other));
    return order ? order < 0 : one->hello.ticket < other->hello.ticket;
}

static struct participant *next_in_round(const struct server *server)
{
    struct participant *first = NULL;
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->in_round && (!first || comes_before(participant, first)))
            first = participant;
    return first;
}

bool physics_round_is_running(const struct server *server)
{
    return next_in_round(server) && !is_rerunning(server);
}

/* A round's members are fixed when it begins, so the first to be answered cannot get a second
 * command in ahead of the others. */
static bool run_round(struct server *server)
{
    if (!next_in_round(server) && barrier_round_may_begin(server))
        FOR_EACH_PARTICIPANT (participant, server)
            participant->in_round = needs_round(server, participant);
    for (struct participant *member; (member = next_in_round(server));) {
        if (!try_command(server, member))
            return false;
        member->in_round = false; /* a seek may still be open */
        if (is_rerunning(server))
            break;
    }
    return true;
}

/* True if delaying this command cannot change the order of events in lockstep. */
static bool can_be_delayed(const struct server *server, const struct participant *participant)
{
    return !server->lockstep || participant->phase == PHASE_IDLE;
}

/* After commands have taken a time t, further ones wait for another t, so that a flood of them
 * leaves half of the kernel's time to the steps. This is pointless while time is not moving by
 * itself. */
static bool is_cooling_down(struct server *server, int64_t now_ns)
{
    if (now_ns >= server->cooldown.until_ns || server->steps == server->cooldown.steps ||
        server->paused || server->awaiting_followers)
        return false;
    server->next_poll_ns = clock_earlier(server->next_poll_ns, server->cooldown.until_ns);
    return true;
}

static void start_cooldown(struct server *server, int64_t began_ns)
{
    int64_t now_ns = clock_now(), from_ns = server->cooldown.until_ns;
    if (from_ns < began_ns - BURST_NS)
        from_ns = began_ns - BURST_NS;
    server->cooldown.until_ns =
        clock_earlier(from_ns + 2 * (now_ns - began_ns), now_ns + LONGEST_COOLDOWN_NS);
    server->cooldown.steps = server->steps;
}

/* Applies the commands that need no round. All that wait are served together, so none can starve.
 */
static bool serve_at_once(struct server *server)
{
    bool done = true, cooling_down = false;
    int64_t began_ns = 0;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (!has_physics_command(participant) || participant->in_round || is_rerunning(server) ||
            needs_round(server, participant))
            continue;
        if (!began_ns && can_be_delayed(server, participant))
            cooling_down = is_cooling_down(server, began_ns = clock_now());
        if (!cooling_down || !can_be_delayed(server, participant))
            done &= try_command(server, participant);
    }
    if (began_ns && !cooling_down)
        start_cooldown(server, began_ns);
    return done;
}

/* What the keepers did to the world is in the history, and is done again from there. Everyone
 * else's commands wait, but for the questions of followers and of those who have come since. */
static void serve_during_rerun(struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server) {
        if (!has_physics_command(participant) || needs_keepers(server, participant) ||
            (participant->is_held && participant->hello.role != YOKE_FOLLOWER))
            continue;
        if (is_keeper(participant) && is_outdated(server, participant))
            command_finish(server, participant, YOKE_RESET, true);
        else if (kind_of(participant) == VERB_ASKS)
            carry_out(server, participant);
        else if (is_keeper(participant))
            command_finish(server, participant, YOKE_OK, false);
    }
}

void physics_commands_apply(struct server *server)
{
    if (is_rerunning(server)) {
        serve_during_rerun(server);
        return;
    }
    bool done = serve_at_once(server);
    done &= is_rerunning(server) || run_round(server);
    server->awaiting_followers = !done;
}
