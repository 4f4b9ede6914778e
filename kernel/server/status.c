/* Publishes the status of the run, with the names of those that time is waiting for. */
#include <string.h>

#include "kernel/server/timing.h"
#include "shm/base/text.h"

struct status_update {
    struct run_status status;
    size_t used; /* of waiting_for */
};

/* Names for which there is no room are left out. */
static void add_name(struct status_update *update, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size > 1 && update->used + size < sizeof update->status.waiting_for - 1) {
        memcpy(update->status.waiting_for + update->used, text, size);
        update->used += size;
    }
}

static bool program_is_controlling(const struct server *server, size_t ticket)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->hello.ticket == ticket && participant->phase != PHASE_IDLE)
            return true;
    return false;
}

/* Required claims that nobody holds, and launched programs that have not come yet. */
static void list_absent(const struct server *server, struct status_update *update)
{
    for (size_t i = 0; i < server->capacity.slots; i++)
        if (server->claims[i].group && server->claims[i].group->required &&
            !server->claims[i].holder && !claim_has_valid_commit(server, &server->claims[i]))
            add_name(update, server->claims[i].name);
    for (size_t i = 0; i < server->program_count; i++)
        if (!server->programs[i].started && !program_is_controlling(server, i + 1))
            add_name(update, server->programs[i].label);
}

static void list_awaited(const struct server *server, struct status_update *update)
{
    FOR_EACH_PARTICIPANT (participant, server) {
        if (!barrier_waits_for(server, participant))
            continue;
        for (size_t i = 0; i < participant->claim_count; i++)
            add_name(update, participant->claims[i]->name);
        if (participant->claim_count == 0)
            add_name(update, participant->hello.name);
    }
    for (size_t i = 0; !server->lockstep && i < server->program_count; i++)
        if (server->programs[i].unannounced)
            add_name(update, server->programs[i].label);
    if (server->lockstep && !first_with_command(server, OPERATION_ADVANCE))
        list_absent(server, update);
    if (update->used == 0)
        add_name(update, "any controller");
}

static yoke_state state_of(const struct server *server)
{
    if (server->stopping)
        return YOKE_DEAD;
    if (server->instance->faulted)
        return YOKE_FAULTED;
    if (server->paused && !first_with_command(server, OPERATION_ADVANCE))
        return YOKE_PAUSED;
    return barrier_is_open(server) ? YOKE_RUNNING : YOKE_WAITING;
}

static void publish(struct server *server, yoke_state state)
{
    const struct instance *instance = server->instance;
    struct status_update update = {
        .status = {.state = state,
                   .pid = server->status.pid,
                   .seed = instance->state->seed,
                   .real_time_factor = instance->scene->real_time_factor}};
    if (instance->faulted)
        text_copy(update.status.fault, sizeof update.status.fault, instance->fault.error);
    if (state == YOKE_WAITING)
        list_awaited(server, &update);
    uint64_t pending = 0;
    FOR_EACH_PARTICIPANT (participant, server) {
        STORE(&participant->slot->awaited,
              state == YOKE_WAITING && barrier_waits_for(server, participant));
        if (participant->command.operation == OPERATION_ADVANCE)
            pending += participant->command.number;
    }
    STORE(&server->run->pending_steps, pending);
    server->waiter.unthrottled = update.status.real_time_factor == 0;
    STORE(&server->run->unthrottled, server->waiter.unthrottled);
    server->status = update.status;
    uint64_t count = ++server->statuses_published;
    seqlock_begin(&server->run->status_locks[count % 2]);
    server->run->statuses[count % 2] = update.status;
    seqlock_end(&server->run->status_locks[count % 2], count);
    STORE(&server->run->status_count, count);
}

void status_publish(struct server *server)
{
    publish(server, state_of(server));
}

void status_publish_running(struct server *server)
{
    if (server->status.state != YOKE_RUNNING)
        publish(server, YOKE_RUNNING);
}
