/* A pool of threads that runs one parallel loop at a time. The caller's thread works too. */
#ifndef YOKE_BASE_THREAD_POOL_H
#define YOKE_BASE_THREAD_POOL_H

#include <stddef.h>

enum { MOST_THREADS = 256 };

struct thread_pool;

/* How many threads can run at once: the cores in the affinity mask, or the processor time that the
 * cgroup allows if that is less. */
size_t usable_cores(void);

/* The least quota of the process's cgroup and those above it, in cores; infinite if none has one.
 * `root` goes before every path, and is "" for this machine's. */
double cgroup_cpu_quota(const char *root);

/* `threads` counts the caller's own, and is at least 1. If the system gives fewer, the pool works
 * with those. No signal is handled on the others. */
struct thread_pool *thread_pool_start(size_t threads);
void thread_pool_stop(struct thread_pool *pool); /* which may be NULL */

/* Calls `work` once for each index below `count`, and returns when all are done. `thread` is 0 for
 * the caller's, and below the number of threads. An index mostly goes to the same thread each time,
 * which then has its data in the cache. */
typedef void thread_work(void *context, size_t thread, size_t index);
void thread_pool_run(struct thread_pool *pool, thread_work *work, void *context, size_t count);

#endif
