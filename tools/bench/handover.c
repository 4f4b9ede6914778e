/* Two processes that do nothing but pass a turn back and forth by sched_yield. Pinned to one core,
 * this is the least that a lockstep step can add. Prints microseconds a round trip. */
#include <err.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shm/util/clock.h"

enum { TIMED_STEPS = 40000 };

int main(void)
{
    atomic_int *turn =
        mmap(NULL, sizeof *turn, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = turn == MAP_FAILED ? -1 : fork();
    if (child < 0)
        err(1, "handover");
    int64_t began_ns = clock_now();
    for (int mine = child == 0; mine < 2 * TIMED_STEPS; mine += 2) {
        while (*turn != mine)
            sched_yield();
        ++*turn;
    }
    if (child)
        printf("%.4f\n", (double)(clock_now() - began_ns) / 1e3 / TIMED_STEPS);
    return 0;
}
