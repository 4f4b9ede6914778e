#include "shm/layout/wait.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/layout/sync.h"

#define SPIN_NS (20 * MICROSECOND)
#define AWAKE_NS (200 * MICROSECOND)
#define UNTHROTTLED_AWAKE_NS (2 * MILLISECOND)
#define SLOW_YIELD_NS (500 * MICROSECOND)

/* A wait that slept includes both sides' time to wake up. Without this allowance, two quick
 * processes on a virtual machine could each judge the other slow, and sleep at every step. */
#define WAKING_NS (400 * MICROSECOND)

enum { LARGEST_SPIN_PENALTY = 255, YIELD_BAN_FACTOR = 30, POLLS_PER_CLOCK_READ = 16 };

static void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static int64_t awake_ns(const struct waiter *waiter)
{
    return waiter->unthrottled ? UNTHROTTLED_AWAKE_NS : AWAKE_NS;
}

/* Fails if the peer is slow, or needs this very core. Failures in a row back off exponentially: 0,
 * 1, 3, ... up to 255 waits then skip this stage. */
static bool spin(struct waiter *waiter, const struct condition *condition)
{
    if (waiter->spins_to_skip) {
        waiter->spins_to_skip--;
        return false;
    }
    /* While yielding is off, spin for long enough that a sleeping peer can wake up. */
    int64_t longest_ns = waiter->started_ns < waiter->yield_again_ns ? AWAKE_NS : SPIN_NS;
    do {
        for (int i = 0; i < POLLS_PER_CLOCK_READ; i++) {
            if (condition->holds(condition->context)) {
                waiter->spin_penalty = 0;
                return true;
            }
            cpu_relax();
        }
    } while (clock_now() - waiter->started_ns < longest_ns);
    waiter->spins_to_skip = waiter->spin_penalty;
    if (waiter->spin_penalty < LARGEST_SPIN_PENALTY)
        waiter->spin_penalty = 2 * waiter->spin_penalty + 1;
    return false;
}

/* The cheapest way to pass the core to the peer; but an unrelated busy process may take it for a
 * whole time slice. A yield that long turns yielding off for 30 times its length (at most a
 * second), so such losses stay near 3% of the time. */
static bool yield(struct waiter *waiter, const struct condition *condition)
{
    int64_t now = waiter->started_ns;
    while (now >= waiter->yield_again_ns && now - waiter->started_ns < awake_ns(waiter)) {
        int64_t before = now;
        sched_yield();
        now = clock_now();
        if (now - before > SLOW_YIELD_NS)
            waiter->yield_again_ns = now + clock_earlier(YIELD_BAN_FACTOR * (now - before), SECOND);
        if (condition->holds(condition->context))
            return true;
    }
    return false;
}

bool wait_awake(struct waiter *waiter, const struct condition *condition)
{
    if (condition->holds(condition->context))
        return true;
    waiter->started_ns = clock_now();
    return !waiter->slow && (spin(waiter, condition) || yield(waiter, condition));
}

static enum wait_result sleep_until(const struct condition *condition, int64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);
    for (;;) {
        /* Read first, so that a change after the look makes the futex call return at once. */
        uint32_t seen = LOAD(condition->futex);
        if (condition->holds(condition->context))
            return WAIT_DONE;
        long result = syscall(SYS_futex, condition->futex, FUTEX_WAIT_BITSET, seen, &deadline, NULL,
                              FUTEX_BITSET_MATCH_ANY);
        if (result < 0 && errno == EINTR)
            return WAIT_INTERRUPTED;
        /* By the clock, since a futex that keeps changing never times out. */
        if (clock_now() >= deadline_ns)
            return condition->holds(condition->context) ? WAIT_DONE : WAIT_TIMED_OUT;
    }
}

enum wait_result wait_asleep(struct waiter *waiter, const struct condition *condition,
                             int64_t deadline_ns)
{
    if (condition->sleepers)
        atomic_fetch_add(condition->sleepers, 1);
    handshake_fence();
    enum wait_result result = sleep_until(condition, deadline_ns);
    if (condition->sleepers)
        atomic_fetch_sub(condition->sleepers, 1);
    if (waiter)
        waiter->slow = clock_now() - waiter->started_ns > awake_ns(waiter) + WAKING_NS;
    return result;
}

void futex_wake(const _Atomic uint32_t *futex)
{
    syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
