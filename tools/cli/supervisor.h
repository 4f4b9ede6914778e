/* The event loop of `yoke run`. It starts the kernel, then the adapters, and once those are ready
 * the commands. It restarts adapters that die, and ends everything in order. */
#ifndef YOKE_CLI_SUPERVISOR_H
#define YOKE_CLI_SUPERVISOR_H

#include "tools/cli/cli.h"

/* The flags of `yoke run` that each start the adapter of the same name, with their help. */
#define ADAPTER_SWITCHES(X)                                                                        \
    X(px4, "let PX4 fly the vehicles")                                                             \
    X(ardupilot, "let ArduPilot fly the vehicles")                                                 \
    X(ros2, "be a ROS 2 node, with the robot's topics and services")

#define AS_SWITCH_MEMBER(name, help) bool name;

struct run_settings {
    struct kernel_settings kernel;
    char **command; /* NULL-terminated, or NULL */
    struct words with, only_adapters;
    double grace; /* seconds */
    const char *record, *copy;
    bool overwrite, view, no_adapters, quiet, fail_fast;
    ADAPTER_SWITCHES(AS_SWITCH_MEMBER)
};

/* Returns the exit status of `yoke run`, once every process that it started has ended. */
int supervise(struct cli *cli, const struct run_settings *settings);

#endif
