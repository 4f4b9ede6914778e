/* Pause, resume, step and reset as services. They can block for as long as a controller does, so a
 * thread with a client of its own carries them out, in order, while the topics flow on. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "adapters/rosbridge/bridge.h"
#include "shm/util/text.h"

enum { MAX_WAITING = 32, TIMEOUT_SECONDS = 60 };

enum action { PAUSE, RESUME, STEP, RESET };

static const struct command {
    const char *name;
    enum action action;
} COMMANDS[] = {
    {"/sim/pause", PAUSE}, {"/sim/resume", RESUME}, {"/sim/step", STEP}, {"/sim/reset", RESET}};

/* Goes to the thread and comes back through a socket pair, so the two share no memory. */
struct job {
    char simulation[NAME_BYTES];
    struct call call;
    enum action action;
    uint64_t steps;
    bool success;
    char message[256];
};

struct commands {
    bool started;
    int socket;
    pthread_t thread;
    size_t waiting;
};

static int carry_out(yoke_client **client, const struct job *job)
{
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    options.timeout = TIMEOUT_SECONDS;
    options.attach_timeout = 0;
    if (!*client && yoke_attach(job->simulation, &options, client) < 0)
        return -1;
    switch (job->action) {
    case PAUSE:
        return yoke_pause(*client);
    case RESUME:
        return yoke_resume(*client);
    case STEP:
        return yoke_advance(*client, job->steps);
    default:
        return yoke_reset(*client, NULL, NULL, 0);
    }
}

static void *work(void *argument)
{
    int socket = (int)(intptr_t)argument;
    yoke_client *client = NULL;
    struct job job;
    while (recv(socket, &job, sizeof job, 0) == sizeof job) {
        job.success = carry_out(&client, &job) >= 0;
        text_copy(job.message, sizeof job.message, job.success ? "" : yoke_error());
        if (send(socket, &job, sizeof job, MSG_NOSIGNAL) < 0)
            break;
    }
    yoke_detach(client);
    close(socket);
    return NULL;
}

static int start_thread(struct bridge *bridge, struct commands *commands)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    void *argument = (void *)(intptr_t)pair[1]; /* NOLINT(performance-no-int-to-ptr) */
    if ((errno = pthread_create(&commands->thread, NULL, work, argument))) {
        close(pair[0]);
        close(pair[1]);
        return -1;
    }
    commands->started = true;
    commands->socket = pair[0];
    network_watch(&bridge->network, commands->socket, true);
    return 0;
}

static void reply(struct bridge *bridge, const struct job *job)
{
    struct packet *packet = reply_begin(&bridge->hub, &job->call);
    json_bool(&packet->buffer.json, "success", job->success);
    json_text(&packet->buffer.json, "message", job->message);
    reply_send(&bridge->hub, &job->call, packet);
}

static int answer(struct bridge *bridge, const struct service *service, const struct call *call,
                  const cJSON *arguments, struct report *report)
{
    struct commands *commands = service->context;
    struct job job = {.call = *call, .action = ((const struct command *)service->row)->action};
    const cJSON *given = job.action == STEP ? call_argument(arguments, "steps", 0) : NULL;
    double steps = given ? cJSON_GetNumberValue(given) : 1;
    if (cJSON_GetArraySize(arguments) > (given != NULL) ||
        !(steps >= 0 && steps <= 1e9 && steps == floor(steps)))
        return report_error(report, NOWHERE, "the arguments are wrong; %s takes %s", service->name,
                            job.action == STEP ? "'steps', a whole number up to 1e9" : "none");
    if (job.action == STEP && bridge->time == TIME_FOLLOW) {
        text_copy(job.message, sizeof job.message, "time follows the stamps; publish a later one");
        reply(bridge, &job);
        return 0;
    }
    if (commands->waiting == MAX_WAITING)
        return report_error(report, NOWHERE, "%d calls are waiting; wait for their replies",
                            MAX_WAITING);
    job.steps = (uint64_t)steps;
    text_copy(job.simulation, sizeof job.simulation, bridge->simulation);
    if ((!commands->started && start_thread(bridge, commands) < 0) ||
        send(commands->socket, &job, sizeof job, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return report_error(report, NOWHERE, "cannot pass the call on: %s", strerror(errno));
    commands->waiting++;
    return 0;
}

static int offer_commands(struct bridge *bridge, void *state, struct report *report)
{
    (void)report;
    struct service service = {
        .package = "std_srvs", .type = "Trigger", .answer = answer, .context = state};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        service.row = &COMMANDS[i];
        bridge_offer_service(bridge, COMMANDS[i].name, service);
    }
    return 0;
}

static void tend_commands(struct bridge *bridge, void *state)
{
    struct commands *commands = state;
    struct job job;
    while (commands->waiting &&
           recv(commands->socket, &job, sizeof job, MSG_DONTWAIT) == sizeof job) {
        commands->waiting--;
        bridge_show_latest(bridge); /* so the caller has the new state by the time of the reply */
        reply(bridge, &job);
    }
}

static void close_commands(struct bridge *bridge, void *state)
{
    (void)bridge;
    const struct commands *commands = state;
    if (!commands->started)
        return;
    close(commands->socket);
    if (commands->waiting)
        pthread_detach(commands->thread);
    else
        pthread_join(commands->thread, NULL);
}

const struct part commands_part = {sizeof(struct commands), offer_commands, tend_commands,
                                   close_commands};
