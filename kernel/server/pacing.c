/* Holds steps to the wall clock. */
#include "kernel/server/timing.h"

/* A run that falls further behind than this drops the lost time instead of racing after it. */
#define LOCKSTEP_CATCH_UP_NS (20 * MILLISECOND)
#define REALTIME_CATCH_UP_NS SECOND

/* Deadlines are absolute, so no error adds up. */
static int64_t step_deadline(const struct server *server, double period_ns)
{
    double elapsed_ns = fmin((double)(server->paced_steps + 1) * period_ns, 1e18);
    return server->paced_since_ns + (int64_t)elapsed_ns;
}

static void restart_clock(struct server *server, int64_t now)
{
    server->paced_since_ns = now;
    server->paced_steps = 0;
}

int64_t pacing_deadline(struct server *server)
{
    const struct scene *scene = &server->batch->live->scene;
    if (scene->real_time_factor == 0 || is_fast_forwarding(server) ||
        ((server->paused || server->lockstep) && first_with_command(server, OPERATION_ADVANCE)))
        return 0;
    int64_t now = clock_now();
    if (!server->paced_since_ns)
        restart_clock(server, now);
    double period_ns = scene->world.step_size / scene->real_time_factor * 1e9;
    int64_t deadline_ns = step_deadline(server, period_ns), late_ns = now - deadline_ns;
    if (late_ns < 0)
        return deadline_ns;
    server->paced_steps++;
    if (!server->lockstep) {
        lateness_count(&server->run->lateness, (uint64_t)late_ns);
        if ((double)late_ns > period_ns)
            BUMP(&server->run->overruns);
    }
    if (late_ns > (server->lockstep ? LOCKSTEP_CATCH_UP_NS : REALTIME_CATCH_UP_NS))
        restart_clock(server, now);
    return 0;
}
