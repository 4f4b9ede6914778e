/* Lockstep waits until each program that `yoke run` launched has asked for a frame, even one that
 * only reads the segment. */
#ifndef YOKE_BASE_TICKET_H
#define YOKE_BASE_TICKET_H

#include <stdlib.h>

#include "shm/yoke.h"

/* Asks, if this program was so launched, and returns the observer to detach at the end, or NULL. A
 * kernel that is gone waits for nothing, so a failure does not matter. */
static inline yoke_client *ticket_redeem(const char *simulation, const char *name, double timeout)
{
    yoke_options options = yoke_default_options();
    options.name = name;
    options.role = YOKE_OBSERVER;
    options.attach_timeout = 0;
    options.timeout = timeout;
    yoke_client *observer = NULL;
    if (getenv("YOKE_TICKET") && yoke_attach(simulation, &options, &observer) == YOKE_OK)
        yoke_wait(observer, 0, &(yoke_frame){0});
    return observer;
}

#endif
