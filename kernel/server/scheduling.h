/* What the kernel asks of the system's scheduler and memory, for steps that begin on time. None of
 * it passes to a child process, and none of it changes a result. */
#ifndef YOKE_SERVER_SCHEDULING_H
#define YOKE_SERVER_SCHEDULING_H

#include <stdbool.h>
#include <stdint.h>

#include "shm/base/report.h"

#define SCHEDULING_UNSET UINT64_MAX

struct scheduling {
    uint64_t cpu, priority; /* or SCHEDULING_UNSET; the priority is one of SCHED_FIFO */
    bool lock_memory;
    bool demoted; /* it has given up its priority for now */
    long sleeps_seen;
};

/* Once in a process. The error says which limit or capability is lacking. */
int scheduling_apply(struct scheduling *scheduling, struct report *report);

/* Under SCHED_FIFO, a kernel that never sleeps would starve everything else on its core. So if it
 * has not slept since the last call, it drops to SCHED_OTHER until it has. */
void scheduling_review(struct scheduling *scheduling);

#endif
