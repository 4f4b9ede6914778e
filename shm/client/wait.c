/* Waking the kernel, and waits that also end when the kernel does. */
#include <string.h>

#include "shm/base/number.h"
#include "shm/client/client.h"

/* In seconds. An unthrottled wait may stay awake for 2 ms, which would overrun a short time-out. */
#define SHORTEST_UNTHROTTLED_TIMEOUT 0.02

int participant_check(const yoke_client *client)
{
    if (!client->slot)
        return fail(YOKE_ERROR_INVALID, "this client is read-only; use yoke_attach");
    if (!*client->is_parent)
        return fail(YOKE_ERROR_INVALID, "this client belongs to the parent process; attach anew");
    return YOKE_OK;
}

/* Has the kernel read this client's record. It is rare, so it always makes the system call. */
void send_mail(yoke_client *client)
{
    atomic_fetch_add(&client->doorbell->mail, 1);
    atomic_fetch_add(&client->doorbell->futex, 1);
    futex_wake(&client->doorbell->futex);
}

int check_kernel(yoke_client *client, int64_t now_ns)
{
    if (now_ns >= client->next_probe_ns) {
        client->kernel_dead = !kernel_lives(client);
        client->next_probe_ns = now_ns + KERNEL_PROBE_NS;
    }
    const char *name = client->directory->world.name;
    if (LOAD(&client->run->halt) == YOKE_ERROR_STOPPED)
        return fail(YOKE_ERROR_STOPPED, "simulation '%s' has stopped", name);
    if (client->kernel_dead)
        return fail(YOKE_ERROR_DEAD, "the kernel of simulation '%s' has died", name);
    return YOKE_OK;
}

struct stoppable {
    const yoke_client *client;
    struct condition condition;
};

static bool holds_or_stopped(void *context)
{
    const struct stoppable *wait = context;
    return wait->condition.holds(wait->condition.context) ||
           LOAD(&wait->client->run->halt) == YOKE_ERROR_STOPPED;
}

int sleep_until(yoke_client *client, struct waiter *waiter, struct condition condition,
                double timeout, const char *what, const char *name)
{
    if (condition.holds(condition.context))
        return YOKE_OK;
    const yoke_options *options = &client->options;
    struct condition wake = {holds_or_stopped, &(struct stoppable){client, condition},
                             condition.futex, condition.sleepers};
    for (int64_t deadline_ns = clock_after(timeout);;) {
        int64_t now = clock_now();
        int gone = check_kernel(client, now);
        /* After that check, so that what the kernel wrote just before it ended is not lost. */
        if (condition.holds(condition.context))
            return YOKE_OK;
        if (gone)
            return gone;
        int pid = now >= deadline_ns && timeout > 0 ? suspended_kernel(client) : 0;
        if (pid)
            return fail(YOKE_ERROR_TIMEOUT, SUSPENDED, client->directory->world.name, pid);
        if (now >= deadline_ns)
            return fail(YOKE_ERROR_TIMEOUT, "no %s '%s' within %s s", what, name, NUMBER(timeout));
        enum wait_result woken =
            wait_asleep(waiter, &wake, clock_earlier(deadline_ns, client->next_probe_ns));
        if (woken == WAIT_INTERRUPTED && options->interruptible)
            return fail(YOKE_ERROR_INTERRUPTED, "interrupted by a signal");
        if (woken != WAIT_DONE && options->cancelled && options->cancelled(options->cancel_context))
            return fail(YOKE_ERROR_INTERRUPTED, "the wait was cancelled");
    }
}

static void add_who_is_awaited(const yoke_client *client)
{
    struct run_status status;
    read_run_status(client, &status);
    if ((status.state != YOKE_WAITING && status.state != YOKE_PAUSED) || suspended_kernel(client))
        return;
    char text[MESSAGE_BYTES];
    text_copy(text, sizeof text, yoke_error());
    const char *lead = "; time waits for";
    for (const char *name = status.waiting_for; status.state == YOKE_WAITING && *name;
         name += strlen(name) + 1, lead = ",")
        text_append(text, sizeof text, "%s %s", lead, name);
    error_keep("%s%s", text, status.state == YOKE_PAUSED ? "; it is paused" : "");
}

int wait_for_kernel(yoke_client *client, bool (*holds)(void *client), double timeout)
{
    struct condition condition = {holds, client, &client->slot->futex, &client->record->sleepers};
    if (timeout > 0 && timeout < SHORTEST_UNTHROTTLED_TIMEOUT)
        client->waiter.unthrottled = false;
    if (timeout != 0 && wait_awake(&client->waiter, &condition))
        return YOKE_OK;
    int result = sleep_until(client, &client->waiter, condition, timeout, "answer from simulation",
                             client->directory->world.name);
    if (result == YOKE_ERROR_TIMEOUT && timeout > 0)
        add_who_is_awaited(client);
    return result;
}
