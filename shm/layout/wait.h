/* How the kernel and its clients wait for each other. A small robot's step takes about 4 us,
 * less than it takes to wake a sleeping process, so a wait has three stages:
 *
 *   spin    until 20 us    a peer on another core hands over in 0.06 to 0.6 us
 *   yield   until 200 us   a peer on the same core, in about 4.4 us there and back
 *   sleep   on a futex     costs no processor time, but both sides a system call
 *
 * In unthrottled lockstep the time to wake up is lost to the run, so yielding lasts until 2 ms. A
 * waiter skips a stage that has lately failed; wait.c says when. */
#ifndef YOKE_LAYOUT_WAIT_H
#define YOKE_LAYOUT_WAIT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* What recent waits have shown. Starts zeroed. */
struct waiter {
    uint32_t spins_to_skip, spin_penalty;
    int64_t yield_again_ns; /* no yielding before this time */
    int64_t started_ns;     /* of the current wait */
    bool unthrottled;       /* set by the owner */
    bool slow;              /* the last wait outlasted both stages, so the next sleeps at once */
};

struct condition {
    bool (*holds)(void *context);
    void *context;
    const _Atomic uint32_t *futex; /* changes whenever the condition may have come true */
    _Atomic uint32_t *sleepers; /* tells the waker to make the system call; NULL: it always does */
};

enum wait_result { WAIT_DONE, WAIT_TIMED_OUT, WAIT_INTERRUPTED };

/* Spins and yields. True if the condition came to hold; if not, go on with wait_asleep. */
bool wait_awake(struct waiter *waiter, const struct condition *condition);

/* `waiter` may be NULL for a sleep that did not follow wait_awake. */
enum wait_result wait_asleep(struct waiter *waiter, const struct condition *condition,
                             int64_t deadline_ns);

void futex_wake(const _Atomic uint32_t *futex);

#endif
