/* Commands of the physics API: when each may be applied, and what follows from it. */
#include <string.h>

#include "kernel/commands/request.h"
#include "kernel/server/server.h"

#define BURST_NS (20 * MILLISECOND) /* of commands, before any has to wait for steps */
#define LONGEST_REST_NS (250 * MILLISECOND)

static bool is_order(const struct participant *participant)
{
    return participant->command.operation == OPERATION_PHYSICS;
}

static enum verb_kind kind_of(const struct participant *participant)
{
    return physics_verb_kind(participant->inbox, participant->inbox_size);
}

/* Only those who act on what they saw are held to their epoch. */
static bool is_outdated(const struct server *server, const struct participant *participant)
{
    return participant->command.epoch != server->epoch &&
           (participant->claim_count || participant->turn != TURN_NONE) &&
           kind_of(participant) != VERB_ASKS;
}

/* A new epoch settles a commit that was on its way. */
static void finish(struct server *server, struct participant *participant, yoke_result result,
                   bool began_epoch)
{
    if (began_epoch && participant->hello.role == YOKE_CONTROLLER) {
        claims_take_commit(server, participant);
        ring_hand_to_controller(server, participant);
    } else if (participant->turn == TURN_HOLDS_FRAME &&
               participant->command.epoch == server->epoch) {
        ring_hand_to_controller(server, participant);
    }
    command_reply(server, participant,
                  (struct reply){.result = result,
                                 .began_epoch = began_epoch,
                                 .value = participant->answer_size});
}

struct asking {
    const struct server *server;
    const struct participant *participant;
};

static const char *control_holder(void *context, const char *owner, size_t element)
{
    const struct asking *asking = context;
    const struct server *server = asking->server;
    for (const struct claim *claim = server->claims; claim < server->claims + server->room.slots;
         claim++) {
        if (!claim->holder || claim->holder == asking->participant || !claim->group ||
            strcmp(server->simulation->now->owners[claim->group->owner].name, owner) != 0)
            continue;
        for (size_t i = 0; i < claim->count; i++)
            if (claim->group->elements[i] == element)
                return claim->holder->hello.name;
    }
    return NULL;
}

static const char *period_holder(void *context)
{
    FOR_EACH_PARTICIPANT (participant, ((const struct asking *)context)->server)
        if (participant->hello.has_period)
            return participant->hello.name;
    return NULL;
}

static void publish_change(struct server *server, bool begins_epoch)
{
    if (begins_epoch) {
        server->epoch++;
        server_begin_epoch(server);
        return;
    }
    ring_publish(server);
    ring_hand_to_watchers(server);
    if (server->simulation->faulted)
        server_halt_on_fault(server);
}

static void carry_out(struct server *server, struct participant *participant)
{
    struct simulation *simulation = server->simulation;
    enum verb_kind kind = kind_of(participant);
    double factor = simulation->now->scene.real_time_factor;
    uint64_t changes = simulation->changes;
    struct request request = {
        .simulation = simulation,
        .asker = {control_holder, period_holder, &(struct asking){server, participant}},
        .bytes = participant->inbox,
        .size = participant->inbox_size,
        .report.warnings = stderr,
    };
    if (physics_carry_out(&request) < 0) {
        directory_catch_up(server);
        command_refuse(server, participant, request.error, "%s", request.report.error);
        arena_free(&request.arena);
        return;
    }
    if (kind != VERB_ASKS && !request.unrecorded)
        journal_write(server, participant, request.files);
    if (simulation->changes != changes)
        publish_change(server, kind >= VERB_RESETS);
    if (simulation->now->scene.real_time_factor != factor)
        server->paced_since_ns = 0;
    if (request.answer_count)
        participant->answer = pack_items(request.answer, request.answer_count,
                                         &participant->answers, &participant->answer_size);
    arena_free(&request.arena);
    command_send_part(server, participant, 0);
    finish(server, participant, YOKE_OK, kind >= VERB_RESETS);
}

/* Followers must get each frame with its own directory, and each journal entry before it is
 * overwritten. */
static bool needs_all_frames_read(const struct server *server, const struct participant *author)
{
    const struct simulation *simulation = server->simulation;
    enum verb_kind kind = kind_of(author);
    uint64_t unread = server->journal_end + author->inbox_size - server->journal_read;
    return kind == VERB_SHOWS || kind == VERB_CHANGES || kind == VERB_BEGINS ||
           (kind == VERB_RESETS && !situations_look_alike(simulation->now, simulation->pristine)) ||
           (kind != VERB_ASKS && unread > server->segment.regions[REGION_JOURNAL].count / 2);
}

/* Urges on a follower whose backlog is too long. One that waits for a reply of its own cannot catch
 * up, so it is never waited for. */
static bool follower_is_ready(struct server *server, struct participant *follower,
                              uint64_t too_long)
{
    uint64_t backlog = ring_backlog(server, follower);
    follower->must_catch_up =
        backlog >= too_long && (!is_order(follower) || backlog >= BACKLOG_FOR_RESET);
    if (follower->must_catch_up && LOAD(&follower->seat->frame) != server->newest)
        ring_hand(server, follower);
    return !follower->must_catch_up || is_order(follower);
}

static bool followers_are_ready(struct server *server, const struct participant *author)
{
    bool all = needs_all_frames_read(server, author), ready = true;
    uint64_t too_long = all ? 1 : kind_of(author) == VERB_ASKS ? UINT64_MAX : BACKLOG_FOR_RESET;
    FOR_EACH_PARTICIPANT (follower, server)
        if (server->lockstep && follower->hello.role == YOKE_FOLLOWER)
            ready &= follower_is_ready(server, follower, too_long);
    if (ready && all)
        server->journal_read = server->journal_end;
    return ready;
}

static bool try_order(struct server *server, struct participant *participant)
{
    if (is_outdated(server, participant))
        finish(server, participant, YOKE_RESET, true);
    else if (server->lockstep && participant->hello.role == YOKE_FOLLOWER &&
             kind_of(participant) != VERB_ASKS &&
             ring_backlog(server, participant) >= BACKLOG_FOR_RESET)
        command_refuse(server, participant, YOKE_ERROR_BUSY,
                       "the ring is full of this follower's frames; take some first");
    else if (followers_are_ready(server, participant))
        carry_out(server, participant);
    return !is_order(participant);
}

/* An adapter may look around before it announces itself, and so before the rest of the roster has
 * been launched. */
static bool is_looking_around(const struct participant *participant)
{
    return participant->turn == TURN_NONE &&
           (kind_of(participant) == VERB_ASKS || kind_of(participant) == VERB_SHOWS);
}

static bool needs_round(const struct server *server, const struct participant *participant)
{
    return is_order(participant) && server->lockstep &&
           participant->hello.role == YOKE_CONTROLLER && !server->simulation->faulted &&
           !is_outdated(server, participant) && !is_looking_around(participant);
}

static const char *rank_of(const struct participant *participant)
{
    return participant->claim_count ? participant->claims[0]->name : participant->hello.name;
}

/* Those without a claim may be one program, launched twice. */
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

bool orders_round_is_on(const struct server *server)
{
    return next_in_round(server) != NULL;
}

/* Its members are fixed when it begins, so whoever is answered first cannot get in again. */
static bool run_round(struct server *server)
{
    if (!next_in_round(server) && roster_round_is_complete(server))
        FOR_EACH_PARTICIPANT (participant, server)
            participant->in_round = needs_round(server, participant);
    for (struct participant *member; (member = next_in_round(server));)
        if (!try_order(server, member))
            return false;
    return true;
}

/* Lockstep's order of events does not depend on when these are answered. */
static bool can_be_put_off(const struct server *server, const struct participant *participant)
{
    return !server->lockstep || participant->turn == TURN_NONE;
}

/* So that a flood of costly commands leaves half of the kernel's time to the steps. Where time
 * stands, or moves only as asked, nobody gains by a rest. */
static bool is_resting(struct server *server, int64_t now_ns)
{
    if (now_ns >= server->rest.until_ns || server->steps == server->rest.steps || server->paused ||
        server->catching_up)
        return false;
    server->next_probe_ns = clock_earlier(server->next_probe_ns, server->rest.until_ns);
    return true;
}

static void earn_rest(struct server *server, int64_t began_ns)
{
    int64_t now_ns = clock_now(), rested_ns = server->rest.until_ns;
    if (rested_ns < began_ns - BURST_NS)
        rested_ns = began_ns - BURST_NS;
    server->rest.until_ns =
        clock_earlier(rested_ns + 2 * (now_ns - began_ns), now_ns + LONGEST_REST_NS);
    server->rest.steps = server->steps;
}

/* Those outside the rounds. All that wait are served together, so that none can starve another. */
static bool serve_at_once(struct server *server)
{
    bool done = true, resting = false;
    int64_t began_ns = 0;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (!is_order(participant) || participant->in_round || needs_round(server, participant))
            continue;
        if (!began_ns && can_be_put_off(server, participant))
            resting = is_resting(server, began_ns = clock_now());
        if (!resting || !can_be_put_off(server, participant))
            done &= try_order(server, participant);
    }
    if (began_ns && !resting)
        earn_rest(server, began_ns);
    return done;
}

void orders_apply(struct server *server)
{
    bool done = serve_at_once(server);
    done &= run_round(server);
    server->catching_up = !done;
}
