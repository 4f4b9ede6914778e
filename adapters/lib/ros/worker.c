#include "adapters/lib/ros/worker.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shm/base/text.h"

enum { MAX_WAITING = 32, TIMEOUT_SECONDS = 60, IDLE_MS = 300 };

union job_buffer {
    struct job job;
    unsigned char bytes[MAX_JOB_BYTES];
};

static void *work(void *argument)
{
    int socket = (int)(intptr_t)argument;
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    options.timeout = TIMEOUT_SECONDS;
    options.attach_timeout = 0;
    yoke_client *client = NULL;
    union job_buffer buffer;
    struct job *job = &buffer.job;
    while (recv(socket, &buffer, sizeof buffer, 0) > 0) {
        options.name = job->participant;
        job->success = (client || yoke_attach(job->simulation, &options, &client) >= 0) &&
                       yoke_choose_copy(client, job->copy) >= 0 && job->run(client, job) >= 0;
        text_copy(job->message, sizeof job->message, job->success ? "" : yoke_error());
        if (send(socket, &buffer, job->size, MSG_NOSIGNAL) < 0)
            break;
        if (job->detaches && poll(&(struct pollfd){socket, .events = POLLIN}, 1, IDLE_MS) == 0) {
            yoke_detach(client);
            client = NULL;
        }
    }
    yoke_detach(client);
    close(socket);
    return NULL;
}

static int start_thread(struct ros_node *node, struct worker *worker)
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
    poller_watch(node->poller, worker->socket, true);
    return 0;
}

int worker_submit(struct ros_node *node, struct worker *worker, struct job *job,
                  struct report *report)
{
    if (worker->waiting == MAX_WAITING)
        return report_error(report, NOWHERE, "%d calls are waiting; wait for their replies",
                            MAX_WAITING);
    text_copy(job->simulation, sizeof job->simulation, node->simulation);
    snprintf(job->participant, sizeof job->participant, "%s/commands", node->settings->participant);
    job->detaches = node->settings->observer;
    job->copy = yoke_chosen_copy(node->client);
    if ((!worker->started && start_thread(node, worker) < 0) ||
        send(worker->socket, job, job->size, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return report_error(report, NOWHERE, "cannot pass the call on: %s", strerror(errno));
    worker->waiting++;
    return 0;
}

void job_reply(struct ros_node *node, const struct job *job)
{
    if (job->reply)
        job->reply(node, job);
    else
        node->transport->reply(node->backend, &job->call, ros_trigger_service.response,
                               &(struct ros_trigger_response){job->success, job->message});
}

void worker_poll(struct ros_node *node, void *state)
{
    struct worker *worker = state;
    union job_buffer buffer;
    while (worker->waiting && recv(worker->socket, &buffer, sizeof buffer, MSG_DONTWAIT) > 0) {
        worker->waiting--;
        ros_live_publish_latest(node); /* the new state goes out before the reply */
        job_reply(node, &buffer.job);
    }
}

void worker_close(struct ros_node *node, void *state)
{
    (void)node;
    const struct worker *worker = state;
    if (!worker->started)
        return;
    close(worker->socket);
    if (worker->waiting)
        pthread_detach(worker->thread);
    else
        pthread_join(worker->thread, NULL);
}
