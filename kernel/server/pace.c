/* Holds steps to the wall clock. */
#include "kernel/server/server.h"

/* A paced run that falls further behind than this gives the time up, rather than race after it. */
#define LOCKSTEP_CATCH_UP_NS (20 * MILLISECOND)
#define REALTIME_CATCH_UP_NS SECOND

#define PROBE_CLEARANCE_NS (2 * MILLISECOND)

/* Deadlines are absolute, so no error adds up. */
static int64_t step_deadline(const struct server *server, double period_ns)
{
    double elapsed_ns = fmin((double)(server->paced_steps + 1) * period_ns, 1e18);
    return server->paced_since_ns + (int64_t)elapsed_ns;
}

/* A probe makes system calls, so one that would fall near the deadline is brought forward. */
static void doze(struct server *server, int64_t deadline_ns)
{
    if (server->next_probe_ns < deadline_ns + PROBE_CLEARANCE_NS)
        server->next_probe_ns =
            clock_earlier(server->next_probe_ns, deadline_ns - PROBE_CLEARANCE_NS);
    server_doze(server, deadline_ns);
}

static void start_afresh(struct server *server, int64_t now)
{
    server->paced_since_ns = now;
    server->paced_steps = 0;
}

bool pace_keep(struct server *server)
{
    const struct scene *scene = &server->simulation->now->scene;
    if (scene->real_time_factor == 0 ||
        ((server->paused || server->lockstep) && commands_first_advance(server)))
        return true;
    int64_t now = clock_now();
    if (!server->paced_since_ns)
        start_afresh(server, now);
    double period_ns = scene->world.step_size / scene->real_time_factor * 1e9;
    int64_t deadline_ns = step_deadline(server, period_ns), late_ns = now - deadline_ns;
    if (late_ns < 0) {
        doze(server, deadline_ns);
        return false;
    }
    server->paced_steps++;
    if (!server->lockstep) {
        lateness_count(&server->board->lateness, (uint64_t)late_ns);
        if ((double)late_ns > period_ns)
            BUMP(&server->board->overruns);
    }
    if (late_ns > (server->lockstep ? LOCKSTEP_CATCH_UP_NS : REALTIME_CATCH_UP_NS))
        start_afresh(server, now);
    return true;
}
