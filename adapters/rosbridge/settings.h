/* What the adapter is told, by flags or by a scene; docs/ros.md explains each. */
#ifndef YOKE_ROSBRIDGE_SETTINGS_H
#define YOKE_ROSBRIDGE_SETTINGS_H

#include <stdint.h>

#include "shm/base/options.h"

struct settings {
    const char *name;        /* of the simulation, or NULL */
    const char *participant; /* what the tools call this process */
    const char *listen, *connect, *token, *ca;
    const char *pages; /* a folder to serve over HTTP, or NULL */
    bool any_port;     /* if the port of `listen` is taken, a free one will do */
    bool observer;     /* attach as one, since no part writes controls */
    bool unlisted;     /* announce no address */
    const char *time, *vehicle;
    uint64_t ros, quality;
    double rate;
    struct words allow_origin, actuators, rename, topics;
};

#define DEFAULT_SETTINGS                                                                           \
    ((struct settings){                                                                            \
        .participant = "rosbridge", .time = "sim", .ros = 2, .quality = 85, .rate = 50})

#endif
