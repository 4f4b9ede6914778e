/* A futex cannot join poll, so a thread sleeps on the seat and turns its news into an eventfd.
 * The thread sleeps on the seat only while the descriptor is quiet: once it has signalled, the
 * kernel makes no system call for this client until yoke_wait has run. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "shm/base/thread.h"
#include "shm/client/client.h"
#include "shm/layout/sync.h"

struct notifier {
    const yoke_client *client;
    int descriptor;
    pthread_t thread;
    pthread_mutex_t mutex; /* guards `armed`, and makes signalling and draining exclusive */
    pthread_cond_t changed;
    bool armed;
    _Atomic bool ending;
    _Atomic uint32_t news_seen;
};

static bool has_news(void *context)
{
    struct notifier *notifier = context;
    return LOAD(&notifier->client->slot->futex) != LOAD(&notifier->news_seen) ||
           LOAD(&notifier->ending);
}

static void *watch(void *context)
{
    struct notifier *notifier = context;
    const yoke_client *client = notifier->client;
    struct condition news = {has_news, notifier, &client->slot->futex, &client->record->sleepers};
    pthread_mutex_lock(&notifier->mutex);
    while (!LOAD(&notifier->ending)) {
        if (!notifier->armed) {
            pthread_cond_wait(&notifier->changed, &notifier->mutex);
            continue;
        }
        pthread_mutex_unlock(&notifier->mutex);
        bool dead = wait_asleep(NULL, &news, clock_now() + KERNEL_PROBE_NS) != WAIT_DONE &&
                    !kernel_lives(client);
        pthread_mutex_lock(&notifier->mutex);
        if (dead || has_news(notifier)) {
            eventfd_write(notifier->descriptor, 1);
            notifier->armed = false;
        }
    }
    pthread_mutex_unlock(&notifier->mutex);
    return NULL;
}

void notifier_rearm(yoke_client *client)
{
    struct notifier *notifier = client->notifier;
    if (!notifier)
        return;
    pthread_mutex_lock(&notifier->mutex);
    STORE(&notifier->news_seen, LOAD(&client->slot->futex));
    /* A follower lets go of a frame only in its next wait, and the kernel may need that. */
    bool holds_frame =
        client->options.role == YOKE_FOLLOWER && LOAD(&client->record->released) != client->seen;
    notifier->armed = !holds_frame && !frame_is_ready(client) && !client->kernel_dead &&
                      LOAD(&client->run->halt) != YOKE_ERROR_STOPPED;
    if (notifier->armed)
        eventfd_read(notifier->descriptor, &(eventfd_t){0});
    else
        eventfd_write(notifier->descriptor, 1);
    pthread_mutex_unlock(&notifier->mutex);
    pthread_cond_signal(&notifier->changed);
}

int yoke_descriptor(yoke_client *client)
{
    int result = participant_check(client);
    if (result < 0)
        return result;
    if (client->notifier)
        return client->notifier->descriptor;
    struct notifier *notifier = malloc(sizeof *notifier);
    if (!notifier)
        return fail_system("cannot make the descriptor");
    *notifier = (struct notifier){
        .client = client,
        .descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (notifier->descriptor < 0 || thread_start(&notifier->thread, watch, notifier) < 0) {
        result = fail_system("cannot make the descriptor");
        if (notifier->descriptor >= 0)
            close(notifier->descriptor);
        free(notifier);
        return result;
    }
    client->notifier = notifier;
    if (client->options.role != YOKE_CONTROLLER)
        ask_for_first_step(client);
    notifier_rearm(client);
    return notifier->descriptor;
}

void notifier_free(yoke_client *client)
{
    struct notifier *notifier = client->notifier;
    if (!notifier)
        return;
    if (*client->is_parent) {
        pthread_mutex_lock(&notifier->mutex);
        STORE(&notifier->ending, true);
        pthread_cond_signal(&notifier->changed);
        pthread_mutex_unlock(&notifier->mutex);
        /* The futex is not ours to change; if this wake comes too early, the next probe ends it. */
        futex_wake(&client->slot->futex);
        pthread_join(notifier->thread, NULL);
    }
    close(notifier->descriptor);
    free(notifier);
}
