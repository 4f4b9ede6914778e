/* The variables with which ROS 2 is told where its peers are. */
#ifndef YOKE_ROS2_ENVIRONMENT_H
#define YOKE_ROS2_ENVIRONMENT_H

#include "adapters/ros2/dds.h"
#include "shm/base/arena.h"
#include "shm/base/report.h"

/* Sets the domain, the range and the static peers. Returns 0, or -1 for a wrong value. */
int environment_read(struct dds_settings *settings, struct arena *arena, struct report *report);

/* "domain 0 on this machine" */
const char *environment_summary(const struct dds_settings *settings, struct arena *arena);

#endif
