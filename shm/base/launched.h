/* In lockstep, time does not start until each program that `yoke run` launched has attached and
 * asked for a frame. A tool that otherwise only reads the segment must therefore do that too. */
#ifndef YOKE_BASE_LAUNCHED_H
#define YOKE_BASE_LAUNCHED_H

#include <stdlib.h>

#include "shm/yoke.h"

/* Returns an observer to detach at the end, or NULL if `yoke run` did not launch this program.
 * Failure is ignored, since a kernel that is gone waits for nothing. */
static inline yoke_client *attach_if_launched(const char *simulation, const char *name,
                                              double timeout)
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

/* As yoke_attach, for a tool or an adapter. It waits for a simulation to appear, but says at once
 * that a kernel is suspended. */
static inline int attach_tool(const char *simulation, const yoke_options *options,
                              yoke_client **client)
{
    yoke_options own = *options;
    if (yoke_open(simulation, client) == YOKE_OK && yoke_status(*client)->state == YOKE_SUSPENDED)
        own.attach_timeout = 0;
    yoke_detach(*client);
    return yoke_attach(simulation, &own, client);
}

#endif
