/* For LD_PRELOAD: a sleep returns at once and moves the clock on instead, so that a test need not
 * sit through a program's time-out. */
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_long skipped_seconds;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += skipped_seconds;
    return result;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *until, struct timespec *left)
{
    (void)clock, (void)flags, (void)until, (void)left;
    skipped_seconds++;
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
