#include "tools/top/remote.h"

#include <stdio.h>
#include <string.h>

#include "shm/base/clock.h"
#include "shm/base/text.h"
#include "shm/base/thread.h"

#define PATIENCE_SECONDS 3
#define WORTH_SAYING_NS (300 * MILLISECOND)
#define MESSAGE_NS (8 * SECOND)

static int step(yoke_client *client)
{
    int result = yoke_pause(client);
    return result < 0 ? result : yoke_advance(client, 1);
}

static int reset(yoke_client *client)
{
    return yoke_reset(client, NULL, NULL, 0);
}

static const struct {
    const char *name;
    int (*give)(yoke_client *client);
} ORDERS[] = {
    [ORDER_PAUSE] = {"pause", yoke_pause},
    [ORDER_STEP] = {"step", step},
    [ORDER_RESET] = {"reset", reset},
    [ORDER_RESUME] = {"resume", yoke_resume},
};

static void *run_errand(void *context)
{
    struct errand *errand = context;
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    options.timeout = PATIENCE_SECONDS;
    options.attach_timeout = 0;
    options.spare_seat = true;
    yoke_client *client;
    int result = yoke_attach(errand->simulation, &options, &client);
    if (result >= 0)
        result = ORDERS[errand->order].give(client);
    text_copy(errand->error, sizeof errand->error, result < 0 ? yoke_error() : "");
    yoke_detach(client);
    atomic_store(&errand->done, true);
    return NULL;
}

static void conclude(struct remote *remote)
{
    remote->message[0] = '\0';
    if (!remote->errand.error[0])
        return;
    text_append(remote->message, sizeof remote->message, "%s failed: %s",
                ORDERS[remote->errand.order].name, remote->errand.error);
    remote->message_until_ns = clock_now() + MESSAGE_NS;
    /* Keys pressed in impatience must not take effect long afterwards. */
    remote->count = 0;
}

static void start_next(struct remote *remote, const struct watch *watch)
{
    struct errand *errand = &remote->errand;
    errand->order = remote->queue[0];
    memmove(remote->queue, remote->queue + 1, --remote->count * sizeof *remote->queue);
    if (errand->order == ORDER_PAUSE && watch->status->state == YOKE_PAUSED)
        errand->order = ORDER_RESUME;
    text_copy(errand->simulation, sizeof errand->simulation, yoke_world(watch->client)->name);
    atomic_store(&errand->done, false);
    remote->message[0] = '\0';
    remote->started_ns = clock_now();

    /* The handlers of curses must run in the thread that draws. */
    remote->busy = thread_start(&remote->thread, run_errand, errand) == 0;
    if (!remote->busy) {
        text_copy(errand->error, sizeof errand->error, strerror(errno));
        conclude(remote);
    }
}

void remote_ask(struct remote *remote, enum order order)
{
    if (remote->count < COUNT_OF(remote->queue))
        remote->queue[remote->count++] = order;
}

void remote_update(struct remote *remote, const struct watch *watch)
{
    if (remote->busy && atomic_load(&remote->errand.done)) {
        /* The next order waits for a status that was read after this one's end. */
        pthread_join(remote->thread, NULL);
        remote->busy = false;
        conclude(remote);
    } else if (remote->busy) {
        if (clock_now() - remote->started_ns > WORTH_SAYING_NS)
            snprintf(remote->message, sizeof remote->message, "%s is held up",
                     ORDERS[remote->errand.order].name);
    } else if (remote->count) {
        start_next(remote, watch);
    } else if (clock_now() > remote->message_until_ns) {
        remote->message[0] = '\0';
    }
}
