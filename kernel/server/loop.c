/* The step loop. */
#include <unistd.h>

#include "kernel/commands/request.h"
#include "kernel/server/commands.h"
#include "kernel/server/copies.h"
#include "kernel/server/server.h"
#include "shm/base/thread_pool.h"

#define POLL_NS (50 * MILLISECOND)
#define LINGER_NS (20 * MILLISECOND)
#define POLL_CLEARANCE_NS (2 * MILLISECOND)

static bool step_single(struct server *server)
{
    frames_prefetch(server);
    if (server->history.is_back)
        timeline_forget_future(server);
    if (server->keeps_history)
        history_log_controls(&server->history);
    if (server->instance->faulted || !step_and_handle_events(server->batch, server->instance)) {
        directory_update(server); /* a joint may have broken first */
        epoch_halt_on_fault(server);
        return false;
    }
    frames_publish(server);
    return true;
}

void server_step(struct server *server)
{
    if (server->copy_count)
        server->last_stride = copies_step(server);
    else if (!step_single(server))
        return;
    STORE(&server->run->steps, server->steps += server->last_stride);
    frames_deliver_due(server, false);
    if (!server->copy_count)
        instance_prepare(server->instance); /* while the controllers think */
    if (server->keeps_history && history_count_step(&server->history))
        timeline_publish(server);
    commands_count_step(server);
    notify_flush(server);
    server->steps_left -= server->steps_left == UINT64_MAX ? 0 : server->last_stride;
}

static bool has_mail(void *context)
{
    const struct server *server = context;
    return LOAD(&server->doorbell->mail) != server->mail_seen || *server->signalled;
}

static bool has_client_input(void *context)
{
    const struct server *server = context;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->hello.role == YOKE_CONTROLLER &&
            LOAD(&participant->record->commits) != participant->commit_seen)
            return true;
        if (participant->hello.role == YOKE_FOLLOWER &&
            LOAD(&participant->record->released) != participant->release_seen)
            return true;
    }
    return has_mail(context);
}

static void sleep_until(struct server *server, struct waiter *waiter,
                        const struct condition *condition, int64_t deadline_ns)
{
    deadline_ns = clock_earlier(deadline_ns, server->next_poll_ns);
    if (wait_asleep(waiter, condition, deadline_ns) == WAIT_TIMED_OUT &&
        deadline_ns == server->next_poll_ns)
        server->next_poll_ns = 0; /* poll now: the coarse clock may still be behind */
}

/* Sleeps towards a paced step. Commits need not wake the kernel, since they are taken at the
 * deadline. A poll makes system calls, so one that would fall near the deadline is brought forward.
 */
static void sleep_until_step(struct server *server, int64_t deadline_ns)
{
    if (server->next_poll_ns < deadline_ns + POLL_CLEARANCE_NS)
        server->next_poll_ns = clock_earlier(server->next_poll_ns, deadline_ns - POLL_CLEARANCE_NS);
    struct condition mail = {has_mail, server, &server->doorbell->futex, NULL};
    sleep_until(server, NULL, &mail, deadline_ns);
}

/* Time is blocked. Publishing the status is slow, so it is left out of waits that end while
 * spinning. */
static void wait_for_clients(struct server *server)
{
    struct condition input = {has_client_input, server, &server->doorbell->futex,
                              &server->run->sleepers};
    if (wait_awake(&server->waiter, &input))
        return;
    status_publish(server);
    sleep_until(server, &server->waiter, &input, NEVER);
}

/* What needs system calls is done only every POLL_NS. Mail is read here too, in case a stray write
 * to the doorbell has hidden it. */
static void poll_slow_events(struct server *server)
{
    server->next_poll_ns = clock_now() + POLL_NS;
    participants_read_mail(server);
    participants_evict_dead(server);
    supervisor_listen(server, false);
    scheduling_review(&server->scheduling);
}

static bool is_over(const struct server *server)
{
    return server->stopping || *server->signalled || server->steps_left == 0 ||
           first_with_command(server, OPERATION_STOP) ||
           (server->instance->faulted && server->steps_left != UINT64_MAX);
}

/* A tool needs several exchanges to attach and give a command, and one for each chunk of a long
 * answer. So that each does not cost it a slow step, tools get as much time as that step took,
 * for as long as they keep asking. A paced run that keeps up leaves them time anyway. */
static void step_and_give_turn(struct server *server)
{
    int64_t began_ns = clock_roughly_now();
    server_step(server);
    int64_t took_ns = clock_roughly_now() - began_ns;
    const struct scene *scene = &server->batch->live->scene;
    bool is_slow = took_ns > LINGER_NS &&
                   (scene->real_time_factor == 0 ||
                    (double)took_ns * scene->real_time_factor > scene->world.step_size * 1e9);
    server->turn_ns = is_slow ? clock_now() + took_ns : 0;
    server->linger_ns = 0;
}

static bool lingers(struct server *server)
{
    if (server->has_served && server->turn_ns)
        server->linger_ns = clock_earlier(clock_now() + LINGER_NS, server->turn_ns);
    server->has_served = false;
    return server->linger_ns && clock_now() < server->linger_ns;
}

/* Writers come last, so that a step has whatever they committed before its controllers did. */
static void take_input(struct server *server)
{
    bool has_writers = false;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->hello.role == YOKE_FOLLOWER)
            frames_take_release(server, participant);
        else if (participant->hello.role == YOKE_WRITER)
            has_writers = true;
        else
            commit_take(server, participant);
    }
    if (has_writers)
        FOR_EACH_PARTICIPANT (participant, server)
            if (participant->hello.role == YOKE_WRITER)
                commit_take(server, participant);
}

/* Until when the next step waits, or 0. */
static int64_t next_step_deadline(struct server *server)
{
    bool is_due = server->keeps_history && server->history.tick >= server->gathering.tick;
    int64_t deadline_ns = is_due ? rewind_gather_states(server) : 0;
    return deadline_ns       ? deadline_ns
           : lingers(server) ? server->linger_ns
                             : pacing_deadline(server);
}

void server_run(struct server *server)
{
    for (;;) {
        if (clock_roughly_now() >= server->next_poll_ns)
            poll_slow_events(server);
        if (has_mail(server))
            participants_read_mail(server);
        take_input(server);
        if (server->open_commands)
            commands_apply(server);
        if (is_over(server))
            return;
        if (!barrier_is_open(server)) {
            if (!is_rerunning(server) || !rewind_go_on(server))
                wait_for_clients(server);
            continue;
        }
        status_publish_running(server);
        int64_t deadline_ns = next_step_deadline(server);
        if (deadline_ns)
            sleep_until_step(server, deadline_ns);
        else
            step_and_give_turn(server);
    }
}

int server_open(struct server *server, struct batch *batch, const struct segment_request *request,
                struct arena *arena, struct report *report)
{
    const struct segment *segment = &server->segment;
    server->batch = batch;
    server->instance = batch->instance;
    server->arena = arena;
    server->name = request->name;
    server->last_stride = 1;
    if ((server->copy_count = batch->live->scene.copies))
        copies_init(server);
    if (directory_open(server, request, report) < 0) {
        directory_close(server);
        return -1;
    }
    server->run = segment_item(segment, REGION_RUN_INFO, 0);
    server->run->needs_all_cores = server->copy_count > 1 && batch->thread_count >= usable_cores();
    server->doorbell = segment_item(segment, REGION_DOORBELL, 0);
    server->lockstep = batch->live->scene.mode == YOKE_LOCKSTEP;
    server->pins = ARENA_NEW(arena, uint32_t, segment->regions[REGION_FRAMES].count);
    server->status.pid = getpid();
    participants_init(server);
    claims_init(server);
    if (!server->copy_count && batch->live->scene.history_bytes)
        history_open(&server->history, batch, batch->live->scene.history_bytes);
    timeline_restart(server);
    epoch_begin(server);
    store_scene(server);
    STORE(&((struct header *)segment->base)->ready, 1);
    return 0;
}

void server_stop(struct server *server)
{
    participants_await_renderer(server);
    server->stopping = true;
    segment_remove(&server->segment); /* first, so that the name is free once yoke_stop returns */
    for (struct participant *asker; (asker = first_with_command(server, OPERATION_STOP));)
        command_reply(server, asker, (struct reply){.result = YOKE_OK});
    notify_flush(server);
    epoch_halt(server, YOKE_ERROR_STOPPED);
}

void server_close(struct server *server)
{
    arena_free(&server->store.arena);
    history_close(&server->history);
    participants_close(server);
    directory_close(server);
}
