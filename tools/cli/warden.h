/* Ends what `yoke run` has launched, should that be killed itself. The system signals only its own
 * children then, and only once. */
#ifndef YOKE_CLI_WARDEN_H
#define YOKE_CLI_WARDEN_H

#include "shm/base/clock.h"
#include "shm/base/janitor.h"
#include "tools/cli/job.h"

#define NOTICE_NS (500 * MILLISECOND) /* for a client to see by itself that the kernel has gone */

struct warden {
    struct janitor janitor;
    pid_t *targets; /* shared with every fork; each as kill() takes it, or 0 */
    size_t count;
    struct job job;
    double grace;
};

/* The targets start at 0. Returns 0, or -1 with errno. */
int warden_start(struct warden *warden, size_t count, struct job job, double grace);

/* A zeroed one is allowed. */
void warden_finish(struct warden *warden);

#endif
