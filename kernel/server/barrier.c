/* Decides whether time may move. Lockstep waits for launched programs, the claims in wait_for, due
 * controllers and slow followers; realtime only for adapters to start. */
#include "kernel/server/timing.h"

static bool program_has_physics_command(const struct server *server, size_t ticket)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->hello.ticket == ticket && has_physics_command(participant))
            return true;
    return false;
}

/* True if each required claim has a holder, or a commit that is still valid. */
static bool required_claims_are_held(const struct server *server)
{
    size_t valid_commits = 0;
    for (size_t i = 0; server->vacant_claims && i < server->capacity.slots; i++)
        valid_commits +=
            server->claims[i].group && claim_has_valid_commit(server, &server->claims[i]);
    return valid_commits >= server->vacant_claims;
}

/* Vacant required claims are waited for, unless a controller without claims is blocked in a
 * command: it may be the one that takes them next. */
bool barrier_round_may_begin(const struct server *server)
{
    for (size_t i = 0; i < server->program_count; i++)
        if (!server->programs[i].started && !program_has_physics_command(server, i + 1))
            return false;
    bool held = required_claims_are_held(server);
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->phase == PHASE_COMPUTING && !has_physics_command(participant))
            return false;
        held |= participant->hello.role == YOKE_CONTROLLER && has_physics_command(participant) &&
                participant->claim_count == 0;
    }
    return held;
}

static bool holds_required_claim(const struct participant *participant)
{
    for (size_t i = 0; i < participant->claim_count; i++)
        if (participant->claims[i]->group && participant->claims[i]->group->required)
            return true;
    return false;
}

/* The segment holds only two directories, so a follower must not fall two behind. Commands wait for
 * followers, but a joint breaks inside a step, so the step has to wait instead. It also waits
 * after a camera or a lidar was added, so that a recorder can subscribe from that frame on. A
 * follower that is itself in yoke_advance could never catch up. */
static bool may_miss_directory(const struct server *server, const struct participant *follower)
{
    uint64_t awaited = server->may_break ? server->directory_frame : server->optics_frame;
    return follower->released < awaited && frames_backlog(server, follower) > 0 &&
           follower->hello.period_steps == 1 && follower->command.operation != OPERATION_ADVANCE;
}

/* Wakes a follower whose backlog is too long. One that is blocked in a command of its own cannot
 * catch up, so it is never waited for. */
bool barrier_follower_is_ready(struct server *server, struct participant *follower,
                               uint64_t too_long)
{
    uint64_t backlog = frames_backlog(server, follower);
    follower->must_catch_up = backlog >= too_long && (!has_physics_command(follower) ||
                                                      backlog >= backlog_for_reset(server));
    if (follower->must_catch_up && LOAD(&follower->slot->frame) != server->newest)
        frames_deliver(server, follower);
    return !follower->must_catch_up || has_physics_command(follower);
}

bool barrier_waits_for(const struct server *server, struct participant *participant)
{
    if (!server->lockstep)
        return false;
    if (participant->hello.role == YOKE_FOLLOWER)
        return frames_backlog(server, participant) >= backlog_for_step(server) ||
               participant->stands_in ||
               (server->awaiting_followers && participant->must_catch_up) ||
               may_miss_directory(server, participant);
    if (participant->hello.role == YOKE_WRITER)
        return !participant->started && holds_required_claim(participant) &&
               !first_with_command(server, OPERATION_ADVANCE);
    return participant->phase == PHASE_COMPUTING;
}

/* Lockstep also needs at least one controller, or it would run away unobserved. */
static bool everyone_is_present(const struct server *server)
{
    if (server->unstarted_programs || server->vacant_claims)
        return !server->unstarted_programs && required_claims_are_held(server);
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->phase != PHASE_IDLE)
            return true;
    return false;
}

bool barrier_is_open(const struct server *server)
{
    if (server->instance->faulted || server->awaiting_followers || server->unannounced_recorders ||
        is_rerunning(server))
        return false;
    FOR_EACH_PARTICIPANT (participant, server)
        if (barrier_waits_for(server, participant))
            return false;
    if (server->player && server->player->phase == PHASE_IDLE) /* it has yet to commit */
        return false;
    if (first_with_command(server, OPERATION_ADVANCE) || is_fast_forwarding(server))
        return true;
    return !server->paused &&
           (server->lockstep ? everyone_is_present(server) : !server->unannounced_adapters);
}
