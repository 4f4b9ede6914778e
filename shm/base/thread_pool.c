/* Each thread has its own share of a loop's indices, and then helps with the others' shares. The
 * caller waits only for threads that have joined the loop, so one that sleeps or has lost its core
 * holds nothing up. */
#include "shm/base/thread_pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shm/base/arena.h"
#include "shm/base/clock.h"

/* A wait yields its core for this long before it sleeps. Waking takes tens of microseconds, which
 * is as long as a whole loop may take. */
#define AWAKE_NS (300 * MICROSECOND)

/* Processors fetch cache lines in pairs. */
enum { APART = 128 };

/* A number that threads can wait on. */
struct word {
    _Atomic uint32_t value, sleepers;
};

struct share {
    alignas(APART) _Atomic size_t next;
    size_t end;
    struct thread_pool *pool;
    pthread_t thread;
};

struct thread_pool {
    size_t thread_count;
    thread_work *work;
    void *context;
    struct word loops;  /* counts those that have begun */
    struct word joined; /* the threads that are in one, besides the caller */
    _Atomic bool open;  /* else the loop's members may be changing */
    _Atomic bool ending;
    struct share shares[];
};

static void wait_for_change(struct word *word, uint32_t seen)
{
    for (int64_t end_ns = clock_now() + AWAKE_NS; word->value == seen && clock_now() < end_ns;)
        sched_yield();
    while (word->value == seen) {
        word->sleepers++;
        syscall(SYS_futex, &word->value, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        word->sleepers--;
    }
}

static void wake(struct word *word)
{
    if (word->sleepers)
        syscall(SYS_futex, &word->value, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void take_part(struct thread_pool *pool, size_t thread)
{
    thread_work *work = pool->work;
    void *context = pool->context;
    for (size_t i = 0, count = pool->thread_count; i < count; i++) {
        struct share *share = &pool->shares[(thread + i) % count];
        for (size_t index; share->next < share->end && (index = share->next++) < share->end;)
            work(context, thread, index);
    }
}

static void *serve(void *argument)
{
    struct share *own = argument;
    struct thread_pool *pool = own->pool;
    for (uint32_t seen = 0; !pool->ending;) {
        wait_for_change(&pool->loops, seen);
        seen = pool->loops.value;
        pool->joined.value++;
        if (pool->open)
            take_part(pool, (size_t)(own - pool->shares));
        if (--pool->joined.value == 0)
            wake(&pool->joined);
    }
    return NULL;
}

void thread_pool_run(struct thread_pool *pool, thread_work *work, void *context, size_t count)
{
    pool->work = work;
    pool->context = context;
    for (size_t i = 0; i < pool->thread_count; i++) {
        atomic_store_explicit(&pool->shares[i].next, count * i / pool->thread_count,
                              memory_order_relaxed);
        pool->shares[i].end = count * (i + 1) / pool->thread_count;
    }
    pool->open = true;
    pool->loops.value++;
    wake(&pool->loops);
    take_part(pool, 0);
    pool->open = false;
    for (uint32_t joined; (joined = pool->joined.value);)
        wait_for_change(&pool->joined, joined);
}

struct thread_pool *thread_pool_start(size_t threads)
{
    size_t size = sizeof(struct thread_pool) + threads * sizeof(struct share);
    struct thread_pool *pool = aligned_alloc(APART, size);
    if (!pool)
        out_of_memory();
    memset(pool, 0, size);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pool->thread_count = 1; pool->thread_count < threads; pool->thread_count++) {
        struct share *share = &pool->shares[pool->thread_count];
        share->pool = pool;
        if (pthread_create(&share->thread, NULL, serve, share) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pool;
}

void thread_pool_stop(struct thread_pool *pool)
{
    if (!pool)
        return;
    pool->ending = true;
    pool->loops.value++;
    wake(&pool->loops);
    for (size_t i = 1; i < pool->thread_count; i++)
        pthread_join(pool->shares[i].thread, NULL);
    free(pool);
}
