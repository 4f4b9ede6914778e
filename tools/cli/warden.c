#include "tools/cli/warden.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>

#define LOOK_NS (10 * MILLISECOND)

/* Forgets those that are gone, since their numbers will be used again. True if any is left. */
static bool signal_all(const struct warden *warden, int number)
{
    bool any = job_signal(&warden->job, 0, number);
    for (pid_t *target = warden->targets; target < warden->targets + warden->count; target++) {
        if (*target && kill(*target, number) < 0)
            *target = 0;
        any |= *target != 0;
    }
    return any;
}

/* Sends the signal, which may be 0, again and again. */
static void wait_for_all(const struct warden *warden, int number, int64_t deadline_ns)
{
    while (signal_all(warden, number) && clock_now() < deadline_ns)
        clock_sleep_until(clock_now() + LOOK_NS);
}

static void end_all(void *context)
{
    const struct warden *warden = context;
    wait_for_all(warden, 0, clock_now() + NOTICE_NS);
    signal_all(warden, SIGTERM);
    signal_all(warden, SIGCONT);
    wait_for_all(warden, 0, clock_after(warden->grace + (double)NOTICE_NS / 1e9));
    wait_for_all(warden, SIGKILL, clock_now() + NOTICE_NS);
}

int warden_start(struct warden *warden, size_t count, struct job job, double grace)
{
    pid_t *targets = mmap(NULL, count * sizeof *targets, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (targets == MAP_FAILED)
        return -1;
    job.supervisor = 0;
    *warden = (struct warden){.targets = targets, .count = count, .job = job, .grace = grace};
    return janitor_start(&warden->janitor, end_all, warden);
}

void warden_finish(struct warden *warden)
{
    janitor_finish(&warden->janitor);
    if (warden->targets)
        munmap(warden->targets, warden->count * sizeof *warden->targets);
}
