/* A ROS node behind a rosbridge broker on the network: the main loop that `yoke rosbridge` and
 * `yoke view` share. This folder uses adapters/lib/ros/, adapters/lib/rosbridge/ and libwebsockets.
 */
#ifndef YOKE_LIB_BRIDGE_H
#define YOKE_LIB_BRIDGE_H

#include "adapters/lib/ros/topics/topics.h"
#include "adapters/lib/web/network.h"

struct bridge_settings {
    struct ros_settings ros;
    struct network_settings network;
    bool unlisted; /* announce no address */
    bool outlasts; /* when the simulation ends, go on listening, and serve the next of its name */
};

struct bridge {
    struct ros_node node; /* first, so that a module can cast its node to the bridge */
    struct poller poller;
    struct broker broker;
    struct network network;
};

/* Serves until the simulation ends or a signal comes. Returns an exit status, and has printed any
 * error. */
int bridge_run(const struct bridge_settings *given, const struct ros_module *const *modules);

/* The first step of bridge_run. Returns an exit status. */
int bridge_open(struct bridge *bridge, const struct bridge_settings *settings,
                const struct ros_module *const *modules, struct report *report);

#endif
