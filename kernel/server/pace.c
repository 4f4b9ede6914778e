/* Holds steps to the wall clock. */
#include "kernel/server/server.h"

/* A paced run that falls further behind than this gives the time up, rather than race after it. */
#define LOCKSTEP_CATCH_UP_NS (20 * MILLISECOND)
#define REALTIME_CATCH_UP_NS SECOND

/* Deadlines are absolute, so no error adds up. */
static int64_t step_deadline(struct server *server, int64_t now)
{
    const struct scene *scene = &server->simulation->now->scene;
    if (!server->paced_since_ns) {
        server->paced_since_ns = now;
        server->paced_steps = 0;
    }
    double period_ns = scene->world.step_size / scene->real_time_factor * 1e9;
    double elapsed_ns = fmin((double)(server->paced_steps + 1) * period_ns, 1e18);
    int64_t deadline = server->paced_since_ns + (int64_t)elapsed_ns;
    server->paced_steps += now >= deadline;
    if (!server->lockstep && (double)(now - deadline) > period_ns)
        BUMP(&server->board->overruns);
    if (now - deadline > (server->lockstep ? LOCKSTEP_CATCH_UP_NS : REALTIME_CATCH_UP_NS)) {
        server->paced_since_ns = now;
        server->paced_steps = 0;
    }
    return deadline;
}

bool pace_keep(struct server *server)
{
    if (server->simulation->now->scene.real_time_factor == 0 ||
        ((server->paused || server->lockstep) && commands_first_advance(server)))
        return true;
    int64_t now = clock_now(), deadline = step_deadline(server, now);
    if (now < deadline)
        server_doze(server, deadline);
    return now >= deadline;
}
