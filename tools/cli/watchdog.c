#include "tools/cli/watchdog.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>

#define POLL_NS (10 * MILLISECOND)

/* Forgets the targets that have ended, since their pids will be reused. True if any is left. */
static bool signal_all(const struct watchdog *watchdog, int number)
{
    bool any = false;
    for (const struct child *child = watchdog->children->first; child; child = child->next)
        any |= descendants_signal(child->options.mark, watchdog->targets[child->ticket], number);
    for (pid_t *target = watchdog->targets; target < watchdog->targets + watchdog->count;
         target++) {
        if (*target && kill(*target, number) < 0)
            *target = 0;
        any |= *target != 0;
    }
    return any;
}

/* Repeats the signal, which may be 0, until all have ended or the deadline has come. */
static void wait_for_all(const struct watchdog *watchdog, int number, int64_t deadline_ns)
{
    while (signal_all(watchdog, number) && clock_now() < deadline_ns)
        clock_sleep_until(clock_now() + POLL_NS);
}

static void end_all(void *context)
{
    const struct watchdog *watchdog = context;
    wait_for_all(watchdog, 0, clock_now() + NOTICE_NS);
    signal_all(watchdog, SIGTERM);
    signal_all(watchdog, SIGCONT);
    wait_for_all(watchdog, 0, clock_after(watchdog->grace + (double)NOTICE_NS / 1e9));
    wait_for_all(watchdog, SIGKILL, clock_now() + NOTICE_NS);
}

int watchdog_start(struct watchdog *watchdog, pid_t kernel, struct children *children, double grace)
{
    size_t count = 1 + (children->last ? (size_t)children->last->ticket : 0);
    pid_t *targets = mmap(NULL, count * sizeof *targets, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (targets == MAP_FAILED)
        return -1;
    *watchdog =
        (struct watchdog){.targets = targets, .count = count, .children = children, .grace = grace};
    targets[0] = kernel;
    for (struct child *child = children->first; child; child = child->next)
        child->options.kill_target = &targets[child->ticket];
    return janitor_start(&watchdog->janitor, end_all, watchdog);
}

void watchdog_finish(struct watchdog *watchdog)
{
    janitor_finish(&watchdog->janitor);
    if (watchdog->targets)
        munmap(watchdog->targets, watchdog->count * sizeof *watchdog->targets);
}
