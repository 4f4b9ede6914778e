/* The process `yoke-janitor`, which cleans up after this one however it ends, even by SIGKILL. It
 * waits on a socket, which the system closes when we die. */
#ifndef YOKE_BASE_JANITOR_H
#define YOKE_BASE_JANITOR_H

#include <sys/types.h>

/* A zeroed one has not been started. */
struct janitor {
    pid_t pid;
    int socket;
};

/* Forks, so call it before any thread starts. The child leads a process group, holds none of our
 * descriptors, and sees memory as it is now unless that is shared. Returns 0, or -1 with errno. */
int janitor_start(struct janitor *janitor, void (*clear_up)(void *context), void *context);

/* Makes it call `clear_up` now, and waits until it has. */
void janitor_finish(struct janitor *janitor);

#endif
