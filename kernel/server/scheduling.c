#include "kernel/server/scheduling.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

static cpu_set_t cpus_at_start; /* a fork handler takes no argument */

static void unpin(void)
{
    sched_setaffinity(0, sizeof cpus_at_start, &cpus_at_start);
}

/* The CPU may be outside the process's initial affinity mask, as an isolated core is. */
static int pin(uint64_t cpu, struct report *report)
{
    uint64_t count = (uint64_t)get_nprocs_conf();
    if (cpu >= count)
        return report_error(report, NOWHERE,
                            "--cpu is %" PRIu64 "; expected 0 to %" PRIu64 " on this machine", cpu,
                            count - 1);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (sched_getaffinity(0, sizeof cpus_at_start, &cpus_at_start) < 0 ||
        sched_setaffinity(0, sizeof one, &one) < 0)
        return report_error(report, NOWHERE, "cannot run on CPU %" PRIu64 ": %s", cpu,
                            errno == EINVAL ? "it is offline, or outside this cgroup's cpuset"
                                            : strerror(errno));
    pthread_atfork(NULL, NULL, unpin);
    return 0;
}

/* The default timer slack makes each paced step 50 microseconds late. A change of scheduling policy
 * restores that default. */
static void minimize_timer_slack(void)
{
    prctl(PR_SET_TIMERSLACK, 1ul);
}

static int set_policy(int policy, uint64_t priority)
{
    return sched_setscheduler(0, policy | SCHED_RESET_ON_FORK,
                              &(struct sched_param){.sched_priority = (int)priority});
}

/* Returns the hard limit, which is now the soft one too. */
static rlim_t raise_limit(int resource)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
    return limit.rlim_max;
}

static int take_priority(uint64_t priority, struct report *report)
{
    int most = sched_get_priority_max(SCHED_FIFO);
    if (priority < 1 || priority > (uint64_t)most)
        return report_error(report, NOWHERE, "--priority is %" PRIu64 "; expected 1 to %d",
                            priority, most);
    uint64_t limit = raise_limit(RLIMIT_RTPRIO);
    if (set_policy(SCHED_FIFO, priority) == 0)
        return 0;
    if (limit >= priority)
        return report_error(report, NOWHERE,
                            "--priority %" PRIu64 " was refused: %s; RLIMIT_RTPRIO allows it, so "
                            "see whether this cgroup's cpu.rt_runtime_us is 0",
                            priority, strerror(errno));
    return report_error(report, NOWHERE,
                        "--priority %" PRIu64
                        " was refused: RLIMIT_RTPRIO (`ulimit -r`) is %" PRIu64
                        "; raise it to %" PRIu64 ", or grant CAP_SYS_NICE",
                        priority, limit, priority);
}

/* Under a finite RLIMIT_MEMLOCK, a growing world could be refused memory in mid-run. Setting the
 * limit to 0 makes mlockall fail now instead, unless CAP_IPC_LOCK lifts the limit altogether. */
static int lock_memory(struct report *report)
{
    uint64_t limit = raise_limit(RLIMIT_MEMLOCK);
    if (limit != RLIM_INFINITY)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, limit});
    if (mlockall(MCL_CURRENT | MCL_FUTURE) == 0)
        return 0;
    if (limit == RLIM_INFINITY || errno != EPERM)
        return report_error(report, NOWHERE, "cannot lock memory: %s", strerror(errno));
    return report_error(report, NOWHERE,
                        "--lock-memory was refused: RLIMIT_MEMLOCK (`ulimit -l`) is %" PRIu64
                        " KiB; make it unlimited, or grant CAP_IPC_LOCK",
                        limit / 1024);
}

int scheduling_apply(struct scheduling *scheduling, struct report *report)
{
    scheduling->sleeps_seen = -1;
    minimize_timer_slack();
    if (scheduling->cpu != SCHEDULING_UNSET && pin(scheduling->cpu, report) < 0)
        return -1;
    if (scheduling->lock_memory && lock_memory(report) < 0)
        return -1;
    if (scheduling->priority != SCHEDULING_UNSET)
        return take_priority(scheduling->priority, report);
    return 0;
}

void scheduling_review(struct scheduling *scheduling)
{
    struct rusage usage;
    if (scheduling->priority == SCHEDULING_UNSET || getrusage(RUSAGE_THREAD, &usage) < 0)
        return;
    bool never_slept = usage.ru_nvcsw == scheduling->sleeps_seen;
    scheduling->sleeps_seen = usage.ru_nvcsw;
    if (never_slept == scheduling->demoted)
        return;
    scheduling->demoted = never_slept;
    set_policy(never_slept ? SCHED_OTHER : SCHED_FIFO, never_slept ? 0 : scheduling->priority);
    minimize_timer_slack();
}
