/* Starts a thread that takes no signals, so that they go to the one that expects them. */
#ifndef YOKE_BASE_THREAD_H
#define YOKE_BASE_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>

/* Returns 0, or -1 with errno. */
static inline int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return error ? -1 : 0;
}

#endif
