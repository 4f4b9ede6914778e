/* Wall-clock deadlines, in nanoseconds of CLOCK_MONOTONIC. */
#ifndef YOKE_BASE_CLOCK_H
#define YOKE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* Up to a tick of the OS (10 ms at most) behind, at a fifth of the cost. */
static inline int64_t clock_roughly_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* The deadline that many seconds from now: NEVER for a negative or absurdly long wait. */
static inline int64_t clock_after(double seconds)
{
    return seconds >= 0 && seconds < 1e9 ? clock_now() + (int64_t)(seconds * 1e9) : NEVER;
}

static inline int64_t clock_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline struct timespec clock_timespec(int64_t time_ns)
{
    return (struct timespec){.tv_sec = time_ns / SECOND, .tv_nsec = time_ns % SECOND};
}

/* Returns 0, or EINTR if a signal handler ran first. */
static inline int clock_sleep_until(int64_t deadline_ns)
{
    struct timespec until = clock_timespec(deadline_ns);
    return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

#endif
