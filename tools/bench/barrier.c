/* The least that waiting for N controllers can cost by futex: one process releases N others and
 * waits until all have answered, with one system call to wake them and one to be woken. Prints
 * microseconds a round. */
#include <err.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/clock.h"

enum { ROUNDS = 5000 };

struct barrier {
    _Alignas(64) atomic_int round;
    _Alignas(64) atomic_int missing;
};

static void futex(atomic_int *word, int operation, int value)
{
    syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

static void run_worker(struct barrier *barrier)
{
    for (int round = 0; round < ROUNDS; round++) {
        while (barrier->round == round)
            futex(&barrier->round, FUTEX_WAIT, round);
        if (--barrier->missing == 0)
            futex(&barrier->missing, FUTEX_WAKE, 1);
    }
}

static void run_leader(struct barrier *barrier, int workers)
{
    for (int round = 0; round < ROUNDS; round++) {
        barrier->missing = workers;
        barrier->round++;
        futex(&barrier->round, FUTEX_WAKE, INT_MAX);
        for (int missing; (missing = barrier->missing) != 0;)
            futex(&barrier->missing, FUTEX_WAIT, missing);
    }
}

int main(int count, char **words)
{
    int workers = count == 2 ? (int)strtol(words[1], NULL, 10) : 0;
    struct barrier *barrier =
        mmap(NULL, sizeof *barrier, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (workers < 1 || barrier == MAP_FAILED)
        errx(2, "usage: barrier WORKERS");
    for (int i = 0; i < workers; i++) {
        pid_t child = fork();
        if (child < 0)
            err(1, "fork");
        if (child == 0) {
            run_worker(barrier);
            return 0;
        }
    }
    int64_t began_ns = clock_now();
    run_leader(barrier, workers);
    printf("%.4f\n", (double)(clock_now() - began_ns) / 1e3 / ROUNDS);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
