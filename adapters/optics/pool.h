/* A thread pool that runs one parallel loop at a time. */
#ifndef YOKE_OPTICS_POOL_H
#define YOKE_OPTICS_POOL_H

#include <stddef.h>

#include "shm/base/arena.h"

enum { MOST_THREADS = 256 };

struct pool;

/* `threads` counts the caller's own; 0 is one for each core that this process may use. If the
 * system gives fewer, it works with those. */
struct pool *pool_start(size_t threads, struct arena *arena);
void pool_stop(struct pool *pool);

/* Calls `work` once for each index below `count`, in any order, and returns when all are done. */
void pool_run(struct pool *pool, void (*work)(const void *context, size_t index),
              const void *context, size_t count);

#endif
