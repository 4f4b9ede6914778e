/* Ends the children of `yoke run` if that is killed itself. The parent-death signal is not enough:
 * it misses grandchildren, and is never followed by SIGKILL. */
#ifndef YOKE_CLI_WATCHDOG_H
#define YOKE_CLI_WATCHDOG_H

#include "shm/base/clock.h"
#include "shm/base/janitor.h"
#include "tools/cli/children.h"

#define NOTICE_NS (500 * MILLISECOND) /* for a client to see by itself that the kernel has gone */

struct watchdog {
    struct janitor janitor;
    pid_t *targets; /* in shared memory: the kernel, then the children by ticket. Each is as kill()
                       takes it, or 0 */
    size_t count;
    const struct children *children;
    double grace;
};

/* Call it before any of the children starts. Returns 0, or -1 with errno. */
int watchdog_start(struct watchdog *watchdog, pid_t kernel, struct children *children,
                   double grace);

/* Does nothing to a zeroed one. */
void watchdog_finish(struct watchdog *watchdog);

#endif
