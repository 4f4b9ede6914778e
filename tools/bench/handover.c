/* Two processes that do nothing but pass a turn back and forth: by sched_yield if they are given
 * one core, else by spinning. No lockstep turn can be quicker. Prints microseconds a round trip. */
#include <err.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shm/base/clock.h"

enum { WARM_UP_TURNS = 1000, TIMED_TURNS = 40000 };

/* As in the segment, each side writes a cache line of its own. */
struct count {
    _Alignas(128) atomic_int turns;
};

int main(void)
{
    cpu_set_t cores;
    struct count *counts =
        mmap(NULL, 2 * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = counts == MAP_FAILED ? -1 : fork();
    if (child < 0 || sched_getaffinity(0, sizeof cores, &cores) < 0)
        err(1, "handover");
    int side = child != 0, one_core = CPU_COUNT(&cores) == 1;
    int64_t began_ns = 0;
    for (int turn = 0; turn < WARM_UP_TURNS + TIMED_TURNS; turn++) {
        if (turn == WARM_UP_TURNS)
            began_ns = clock_now();
        while (counts[!side].turns < turn + side)
            if (one_core)
                sched_yield();
        atomic_store_explicit(&counts[side].turns, turn + 1, memory_order_release);
    }
    if (child)
        printf("%.4f\n", (double)(clock_now() - began_ns) / 1e3 / TIMED_TURNS);
    return 0;
}
