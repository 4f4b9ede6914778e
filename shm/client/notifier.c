/* A futex cannot be polled, so a thread sleeps on it and turns its changes into an eventfd. Once
 * the eventfd is readable the thread leaves the futex until it is rearmed, which spares the other
 * process a system call at each change. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "shm/base/thread.h"
#include "shm/client/client.h"

struct notifier {
    const yoke_client *client;
    struct condition change;
    int descriptor;
    pthread_t thread;
    pthread_mutex_t mutex; /* guards `armed`, and makes signalling and draining exclusive */
    pthread_cond_t rearmed;
    bool armed;
    _Atomic bool ending;
    _Atomic uint32_t futex_seen;
};

static bool has_changed(void *context)
{
    struct notifier *notifier = context;
    return LOAD(notifier->change.futex) != LOAD(&notifier->futex_seen) || LOAD(&notifier->ending);
}

static void *watch(void *context)
{
    struct notifier *notifier = context;
    pthread_mutex_lock(&notifier->mutex);
    while (!LOAD(&notifier->ending)) {
        if (!notifier->armed) {
            pthread_cond_wait(&notifier->rearmed, &notifier->mutex);
            continue;
        }
        pthread_mutex_unlock(&notifier->mutex);
        bool dead =
            wait_asleep(NULL, &notifier->change, clock_now() + KERNEL_PROBE_NS) != WAIT_DONE &&
            !kernel_lives(notifier->client);
        pthread_mutex_lock(&notifier->mutex);
        if (dead || has_changed(notifier)) {
            eventfd_write(notifier->descriptor, 1);
            notifier->armed = false;
        }
    }
    pthread_mutex_unlock(&notifier->mutex);
    return NULL;
}

int notifier_open(struct notifier **notifier, const yoke_client *client,
                  const _Atomic uint32_t *futex, _Atomic uint32_t *sleepers)
{
    if (*notifier)
        return (*notifier)->descriptor;
    struct notifier *made = malloc(sizeof *made);
    if (!made)
        return fail_system("cannot make the descriptor");
    *made = (struct notifier){
        .client = client,
        .change = {has_changed, made, futex, sleepers},
        .descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .rearmed = PTHREAD_COND_INITIALIZER,
    };
    if (made->descriptor >= 0 && thread_start(&made->thread, watch, made) == 0)
        return (*notifier = made)->descriptor;
    int result = fail_system("cannot make the descriptor");
    if (made->descriptor >= 0)
        close(made->descriptor);
    free(made);
    return result;
}

void notifier_rearm(struct notifier *notifier, bool (*is_ready)(void *context), void *context)
{
    if (!notifier)
        return;
    pthread_mutex_lock(&notifier->mutex);
    /* Before the look, so that no change can fall between the two. */
    STORE(&notifier->futex_seen, LOAD(notifier->change.futex));
    notifier->armed = !is_ready || !is_ready(context);
    if (notifier->armed)
        eventfd_read(notifier->descriptor, &(eventfd_t){0});
    else
        eventfd_write(notifier->descriptor, 1);
    pthread_mutex_unlock(&notifier->mutex);
    pthread_cond_signal(&notifier->rearmed);
}

void notifier_free(struct notifier *notifier)
{
    if (!notifier)
        return;
    if (*notifier->client->is_parent) {
        pthread_mutex_lock(&notifier->mutex);
        STORE(&notifier->ending, true);
        pthread_cond_signal(&notifier->rearmed);
        pthread_mutex_unlock(&notifier->mutex);
        /* The futex word is read-only here, so this wake can be missed. The thread then ends at its
         * next probe of the kernel. */
        futex_wake(notifier->change.futex);
        pthread_join(notifier->thread, NULL);
    }
    close(notifier->descriptor);
    free(notifier);
}
