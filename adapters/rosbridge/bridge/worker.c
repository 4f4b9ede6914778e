#include "adapters/rosbridge/bridge/worker.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shm/base/text.h"

enum { MAX_WAITING = 32, TIMEOUT_SECONDS = 60 };

union room {
    struct job job;
    unsigned char bytes[MAX_JOB_BYTES];
};

static int carry_out(yoke_client **client, struct job *job)
{
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    options.timeout = TIMEOUT_SECONDS;
    options.attach_timeout = 0;
    if (!*client && yoke_attach(job->simulation, &options, client) < 0)
        return -1;
    return job->run(*client, job);
}

static void *work(void *argument)
{
    int socket = (int)(intptr_t)argument;
    yoke_client *client = NULL;
    union room room;
    struct job *job = &room.job;
    while (recv(socket, &room, sizeof room, 0) > 0) {
        job->success = carry_out(&client, job) >= 0;
        text_copy(job->message, sizeof job->message, job->success ? "" : yoke_error());
        if (send(socket, &room, job->size, MSG_NOSIGNAL) < 0)
            break;
    }
    yoke_detach(client);
    close(socket);
    return NULL;
}

static int start_thread(struct bridge *bridge, struct worker *worker)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    void *argument = (void *)(intptr_t)pair[1]; /* NOLINT(performance-no-int-to-ptr) */
    if ((errno = pthread_create(&worker->thread, NULL, work, argument))) {
        close(pair[0]);
        close(pair[1]);
        return -1;
    }
    worker->started = true;
    worker->socket = pair[0];
    network_watch(&bridge->network, worker->socket, true);
    return 0;
}

int worker_give(struct bridge *bridge, struct worker *worker, struct job *job,
                struct report *report)
{
    if (worker->waiting == MAX_WAITING)
        return report_error(report, NOWHERE, "%d calls are waiting; wait for their replies",
                            MAX_WAITING);
    text_copy(job->simulation, sizeof job->simulation, bridge->simulation);
    if ((!worker->started && start_thread(bridge, worker) < 0) ||
        send(worker->socket, job, job->size, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return report_error(report, NOWHERE, "cannot pass the call on: %s", strerror(errno));
    worker->waiting++;
    return 0;
}

void job_reply(struct bridge *bridge, const struct job *job)
{
    struct packet *packet = reply_begin(&bridge->hub, &job->call);
    json_bool(&packet->buffer.json, "success", job->success);
    json_text(&packet->buffer.json, "message", job->message);
    if (job->tell)
        job->tell(&packet->buffer.json, job);
    reply_send(&bridge->hub, &job->call, packet);
}

void worker_tend(struct bridge *bridge, void *state)
{
    struct worker *worker = state;
    union room room;
    while (worker->waiting && recv(worker->socket, &room, sizeof room, MSG_DONTWAIT) > 0) {
        worker->waiting--;
        bridge_show_latest(bridge); /* so the caller has the new state by the time of the reply */
        job_reply(bridge, &room.job);
    }
}

void worker_close(struct bridge *bridge, void *state)
{
    (void)bridge;
    const struct worker *worker = state;
    if (!worker->started)
        return;
    close(worker->socket);
    if (worker->waiting)
        pthread_detach(worker->thread);
    else
        pthread_join(worker->thread, NULL);
}
