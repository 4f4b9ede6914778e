/* The step loop. */
#include <unistd.h>

#include "kernel/server/server.h"

#define PROBE_NS (50 * MILLISECOND)

static void halt(struct server *server, yoke_result reason)
{
    notice_post(server);
    STORE(&server->board->halt, reason);
    FOR_EACH_PARTICIPANT (participant, server)
        seat_tell(participant);
    seats_wake_sleepers(server);
}

void server_halt_on_fault(struct server *server)
{
    log_line("fault: %s", server->simulation->fault.error);
    halt(server, YOKE_ERROR_FAULTED);
}

void server_step(struct server *server)
{
    ring_expect_frame(server);
    if (!simulation_step(server->simulation)) {
        directory_catch_up(server); /* a joint may have broken first */
        server_halt_on_fault(server);
        return;
    }
    ring_publish(server);
    STORE(&server->board->steps, ++server->steps);
    ring_hand_out(server, false);
    simulation_prepare(server->simulation); /* while the controllers think */
    commands_count_step(server);
    seats_wake_sleepers(server);
    server->steps_left -= server->steps_left != UINT64_MAX;
}

void server_begin_epoch(struct server *server)
{
    server->paced_since_ns = 0;
    STORE(&server->board->halt, 0);
    directory_catch_up(server);
    claims_restart(server);
    ring_publish(server);
    STORE(&server->board->epoch, server->epoch);
    notice_post(server);
    ring_hand_out(server, true);
    if (server->simulation->faulted)
        server_halt_on_fault(server);
}

bool server_may_step(const struct server *server)
{
    if (server->simulation->faulted || server->catching_up)
        return false;
    FOR_EACH_PARTICIPANT (participant, server)
        if (roster_holds_up_time(server, participant))
            return false;
    if (commands_first_advance(server))
        return true;
    return !server->paused &&
           (server->lockstep ? roster_is_complete(server) : !server->starting_adapters);
}

static bool has_mail(void *context)
{
    const struct server *server = context;
    return LOAD(&server->bell->mail) != server->mail_seen || *server->signalled;
}

static bool has_news(void *context)
{
    const struct server *server = context;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->hello.role == YOKE_CONTROLLER &&
            LOAD(&participant->record->commits) != participant->commit_looked_at)
            return true;
        if (participant->hello.role == YOKE_FOLLOWER &&
            LOAD(&participant->record->released) != participant->release_looked_at)
            return true;
    }
    return has_mail(context);
}

static void sleep_until(struct server *server, struct habits *habits,
                        const struct condition *condition, int64_t deadline_ns)
{
    deadline_ns = clock_earlier(deadline_ns, server->next_probe_ns);
    if (wait_asleep(habits, condition, deadline_ns) == WAIT_TIMED_OUT &&
        deadline_ns == server->next_probe_ns)
        server->next_probe_ns = 0; /* the rough clock may not have got there yet */
}

/* Commits need not wake it: they are taken when the time has come. */
void server_doze(struct server *server, int64_t deadline_ns)
{
    struct condition mail = {has_mail, server, &server->bell->rings, NULL};
    sleep_until(server, NULL, &mail, deadline_ns);
}

static void stand(struct server *server)
{
    struct condition news = {has_news, server, &server->bell->rings, &server->board->sleepers};
    if (wait_awake(&server->habits, &news))
        return;
    notice_post(server);
    sleep_until(server, &server->habits, &news, NEVER);
}

/* The mail is read unasked too, since a stray write may have silenced the bell. */
static void probe(struct server *server)
{
    server->next_probe_ns = clock_now() + PROBE_NS;
    seats_read_mail(server);
    seats_evict_the_dead(server);
    roster_poll_supervisor(server);
    scheduling_review(&server->scheduling);
}

static bool is_over(const struct server *server)
{
    return server->stopping || *server->signalled || server->steps_left == 0 ||
           (server->simulation->faulted && server->steps_left != UINT64_MAX);
}

void server_run(struct server *server)
{
    for (;;) {
        if (clock_roughly_now() >= server->next_probe_ns)
            probe(server);
        if (has_mail(server))
            seats_read_mail(server);
        FOR_EACH_PARTICIPANT (participant, server) {
            if (participant->hello.role == YOKE_FOLLOWER)
                ring_take_release(server, participant);
            else
                claims_take_commit(server, participant);
        }
        if (server->open_commands)
            commands_apply(server);
        if (is_over(server))
            return;
        if (!server_may_step(server)) {
            stand(server);
            continue;
        }
        notice_post_running(server);
        if (pace_keep(server))
            server_step(server);
    }
}

int server_open(struct server *server, struct simulation *simulation,
                const struct segment_request *request, struct arena *arena, struct report *report)
{
    struct segment *segment = &server->segment;
    server->simulation = simulation;
    server->arena = arena;
    server->name = request->name;
    if (directory_plan_first(server, report) < 0 ||
        segment_create(segment, request, &simulation->now->scene, &server->room, report) < 0) {
        directory_close(server);
        return -1;
    }
    server->board = segment_item(segment, REGION_BOARD, 0);
    server->bell = segment_item(segment, REGION_BELL, 0);
    server->lockstep = simulation->now->scene.mode == YOKE_LOCKSTEP;
    server->pins = ARENA_NEW(arena, uint32_t, segment->regions[REGION_FRAMES].count);
    server->notice.pid = getpid();
    seats_init(server);
    claims_init(server);
    server_begin_epoch(server);
    STORE(&((struct header *)segment->base)->ready, 1);
    return 0;
}

void server_stop(struct server *server)
{
    server->stopping = true;
    segment_remove(&server->segment);
    halt(server, YOKE_ERROR_STOPPED);
}

void server_close(struct server *server)
{
    seats_close(server);
    directory_close(server);
}
