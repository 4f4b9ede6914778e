#include "adapters/optics/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

struct pool {
    pthread_mutex_t mutex; /* guards all below */
    pthread_cond_t has_work, finished;
    void (*work)(const void *context, size_t index);
    const void *context;
    size_t count, taken, done;
    bool ending;
    size_t worker_count;
    pthread_t workers[MOST_THREADS];
};

/* With the mutex held. */
static void run_tasks(struct pool *pool)
{
    while (pool->taken < pool->count) {
        size_t index = pool->taken++;
        pthread_mutex_unlock(&pool->mutex);
        pool->work(pool->context, index);
        pthread_mutex_lock(&pool->mutex);
        if (++pool->done == pool->count)
            pthread_cond_signal(&pool->finished);
    }
}

static void *run_worker(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->mutex);
    while (run_tasks(pool), !pool->ending)
        pthread_cond_wait(&pool->has_work, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

struct pool *pool_start(size_t threads, struct arena *arena)
{
    cpu_set_t cores;
    if (threads == 0 && sched_getaffinity(0, sizeof cores, &cores) == 0)
        threads = (size_t)CPU_COUNT(&cores);
    struct pool *pool = ARENA_NEW(arena, struct pool, 1);
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->finished, NULL);
    while (pool->worker_count + 1 < threads && pool->worker_count + 1 < MOST_THREADS &&
           pthread_create(&pool->workers[pool->worker_count], NULL, run_worker, pool) == 0)
        pool->worker_count++;
    return pool;
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->ending = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
}

void pool_run(struct pool *pool, void (*work)(const void *context, size_t index),
              const void *context, size_t count)
{
    pthread_mutex_lock(&pool->mutex);
    pool->work = work;
    pool->context = context;
    pool->count = count;
    pool->taken = pool->done = 0;
    pthread_cond_broadcast(&pool->has_work);
    run_tasks(pool);
    while (pool->done < pool->count)
        pthread_cond_wait(&pool->finished, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}
