/* Waiting for another process: spin, then yield, then sleep on a futex, leaving out whichever of
 * the first two has not been paying. The kernel and its clients wait alike. */
#ifndef YOKE_LAYOUT_WAIT_H
#define YOKE_LAYOUT_WAIT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* What recent waits have taught. Starts zeroed. */
struct waiter {
    uint32_t spins_to_skip, spin_penalty;
    int64_t yield_again_ns;
    int64_t started_ns; /* the current wait */
    bool unthrottled;   /* set by the owner: in unthrottled lockstep, every sleep is time lost */
    bool slow;          /* the last wait was longer than is worth staying awake for */
};

struct condition {
    bool (*holds)(void *context);
    void *context;
    const _Atomic uint32_t *futex; /* changes whenever the condition may have come true */
    _Atomic uint32_t *sleepers; /* tells the waker to make the system call; NULL: it always does */
};

enum wait_result { WAIT_DONE, WAIT_TIMED_OUT, WAIT_INTERRUPTED };

/* The part of a wait that stays awake: 200 microseconds at most, or 2 milliseconds if unthrottled.
 * True if the condition came to hold; if not, go on with wait_asleep. */
bool wait_awake(struct waiter *waiter, const struct condition *condition);

/* `waiter` may be NULL for a sleep that did not follow wait_awake. */
enum wait_result wait_asleep(struct waiter *waiter, const struct condition *condition,
                             int64_t deadline_ns);

void futex_wake(const _Atomic uint32_t *futex);

#endif
