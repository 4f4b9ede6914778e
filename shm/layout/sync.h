/* Every memory fence that the segment's protocol uses.
 *
 * Data is shared under seqlocks, so that a writer never waits for a reader that may have hung. The
 * lock word holds the version of what it guards, or 0 while that is being written. There is one
 * writer, and versions never repeat. On x86 all but handshake_fence only restrain the compiler. */
#ifndef YOKE_LAYOUT_SYNC_H
#define YOKE_LAYOUT_SYNC_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Whoever loads a stored value also sees all that was written before the store. */
#define LOAD(word) atomic_load_explicit((word), memory_order_acquire)
#define STORE(word, value) atomic_store_explicit((word), (value), memory_order_release)

/* Adds one to a word that has a single writer, without the cost of a locked instruction. */
#define BUMP(word) STORE((word), atomic_load_explicit((word), memory_order_relaxed) + 1)

/* After clearing the lock word. A release store orders only the writes before it, so without this a
 * reader could see new data under the old version. */
static inline void writing_fence(void)
{
    atomic_thread_fence(memory_order_release);
}

/* Before checking the lock word. An acquire load orders only the reads after it, so without this
 * the data could be read after the check. */
static inline void reading_fence(void)
{
    atomic_thread_fence(memory_order_acquire);
}

static inline void seqlock_begin(_Atomic uint64_t *lock)
{
    atomic_store_explicit(lock, 0, memory_order_relaxed);
    writing_fence();
}

static inline void seqlock_end(_Atomic uint64_t *lock, uint64_t version)
{
    STORE(lock, version);
}

/* A reader LOADs the version, reads the data, and keeps it only if this is true. */
static inline bool seqlock_held(const _Atomic uint64_t *lock, uint64_t version)
{
    reading_fence();
    return atomic_load_explicit(lock, memory_order_relaxed) == version;
}

/* Starts taking a cache line from another core, so that a write to it later need not wait. */
static inline void prefetch_for_writing(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)address)); /* which compilers leave to -march */
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Prevents a lost wake-up:
 *
 *   sleeper: sleepers += 1; fence; if (no data) futex_wait
 *   waker:   store data;    fence; if (sleepers) futex_wake
 *
 * At least one side sees the other's store. Release and acquire are not enough, since they let a
 * load overtake an earlier store. tests/model_check/ checks the protocol. */
static inline void handshake_fence(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

#endif
