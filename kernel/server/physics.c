/* Decides when each command of the physics API is applied, and publishes its effects.
 *
 * In lockstep the result must not depend on which controller asks first. So controllers' commands
 * are collected until every due controller has committed or is blocked in one, and then applied as
 * a round, in order of claim name. All other commands are applied at once. */
#include <string.h>

#include "kernel/commands/request.h"
#include "kernel/server/commands.h"
#include "kernel/server/copies.h"

#define BURST_NS (20 * MILLISECOND) /* time that commands may take before a cooldown starts */
#define LONGEST_COOLDOWN_NS (250 * MILLISECOND)

static enum verb_kind kind_of(const struct participant *participant)
{
    return command_verb_kind(participant->arguments, participant->arguments_size);
}

/* True if its command has this verb, and at least this many numbers with it. */
static bool has_verb(const struct participant *participant, const char *verb, size_t count)
{
    yoke_override first;
    return item_read(participant->arguments, participant->arguments_size, &(size_t){0}, &first) &&
           !strcmp(first.path, verb) && first.count >= count;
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

/* A reset discards the commit that this controller still had in flight, so answer it now. A
 * controller that is computing gets the newest frame, which shows what its command did. */
static void finish(struct server *server, struct participant *participant, yoke_result result,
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

static void carry_out(struct server *server, struct participant *participant)
{
    struct batch *batch = server->batch;
    enum verb_kind kind = kind_of(participant);
    double factor = batch->live->scene.real_time_factor;
    uint64_t changes = batch->changes;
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
    struct stored files = participant->slot->files = store_files(server, &request);
    if (needs_keepers(server, participant))
        keepers_add_states(server, &request);
    if (request.begins_epoch)
        keepers_begin_epoch(server, participant->arguments + request.size,
                            participant->arguments_size - request.size);
    participant->arguments_size = request.size; /* so the journal is without the keepers' states */
    if (server->copy_count)
        record_copies(server, participant, &request, changes);
    else if (kind != VERB_ASKS && !request.unrecorded)
        journal_write(server, participant, files);
    if (batch->changes != changes)
        publish_change(server, request.begins_epoch);
    if (batch->live->scene.real_time_factor != factor)
        server->paced_since_ns = 0;
    if (request.answer_count)
        participant->answer = pack_items(request.answer, request.answer_count,
                                         &participant->answers, &participant->answer_size);
    arena_free(&request.arena);
    command_send_chunk(server, participant, 0);
    finish(server, participant, YOKE_OK, request.begins_epoch);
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

/* Wakes a follower whose backlog is too long. One that is blocked in a command of its own cannot
 * catch up, so it is never waited for. */
static bool follower_is_ready(struct server *server, struct participant *follower,
                              uint64_t too_long)
{
    uint64_t backlog = frames_backlog(server, follower);
    follower->must_catch_up = backlog >= too_long && (!has_physics_command(follower) ||
                                                      backlog >= backlog_for_reset(server));
    if (follower->must_catch_up && LOAD(&follower->slot->frame) != server->newest)
        frames_deliver(server, follower);
    return !follower->must_catch_up || has_physics_command(follower);
}

static bool followers_are_ready(struct server *server, const struct participant *author)
{
    bool all = needs_all_frames_read(server, author), ready = true;
    uint64_t too_long = all                            ? 1
                        : kind_of(author) == VERB_ASKS ? UINT64_MAX
                                                       : backlog_for_reset(server);
    FOR_EACH_PARTICIPANT (follower, server)
        if (server->lockstep && follower->hello.role == YOKE_FOLLOWER)
            ready &= follower_is_ready(server, follower, too_long);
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

/* False if the command has to wait for followers or keepers, and is still open. */
static bool try_command(struct server *server, struct participant *participant)
{
    if (is_outdated(server, participant))
        finish(server, participant, YOKE_RESET, true);
    else if (server->lockstep && participant->hello.role == YOKE_FOLLOWER &&
             kind_of(participant) != VERB_ASKS &&
             frames_backlog(server, participant) >= backlog_for_reset(server))
        command_refuse(server, participant, YOKE_ERROR_BUSY,
                       "the ring is full of this follower's frames; take some first");
    else if (!awaits_recorder(server, participant) && followers_are_ready(server, participant) &&
             (!needs_keepers(server, participant) || keepers_gather(server, participant)))
        carry_out(server, participant);
    return !has_physics_command(participant);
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
    return next_in_round(server) != NULL;
}

/* A round's members are fixed when it begins, so the first to be answered cannot get a second
 * command in ahead of the others. */
static bool run_round(struct server *server)
{
    if (!next_in_round(server) && barrier_round_may_begin(server))
        FOR_EACH_PARTICIPANT (participant, server)
            participant->in_round = needs_round(server, participant);
    for (struct participant *member; (member = next_in_round(server));)
        if (!try_command(server, member))
            return false;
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
        if (!has_physics_command(participant) || participant->in_round ||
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

void physics_commands_apply(struct server *server)
{
    bool done = serve_at_once(server);
    done &= run_round(server);
    server->awaiting_followers = !done;
}
