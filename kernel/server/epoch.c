/* Events that all participants must hear of: a reset, which begins an epoch; a fault; the stop. */
#include "kernel/server/copies.h"
#include "kernel/server/timing.h"

void epoch_halt(struct server *server, yoke_result reason)
{
    status_publish(server);
    STORE(&server->run->halt, reason);
    FOR_EACH_PARTICIPANT (participant, server)
        notify(participant);
    notify_flush(server);
}

void epoch_halt_on_fault(struct server *server)
{
    log_line("fault: %s", server->instance->fault.error);
    timeline_note_fault(server);
    epoch_halt(server, YOKE_ERROR_FAULTED);
}

void epoch_begin(struct server *server)
{
    server->paced_since_ns = 0;
    STORE(&server->run->halt, 0);
    directory_update(server);
    claims_restart(server);
    if (server->copy_count) {
        server->instance->state->step = 0;
        server->instance->faulted = false;
    }
    timeline_publish(server);
    (server->copy_count ? copies_publish : frames_publish)(server);
    STORE(&server->run->epoch, server->epoch);
    status_publish(server);
    frames_deliver_due(server, true);
    if (server->instance->faulted)
        epoch_halt_on_fault(server);
}
