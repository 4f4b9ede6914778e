/* The log of incoming messages that were refused. A fault tends to come with every message of a
 * stream, so repeats are left out, and after a burst of lines there is one a second at most. */
#ifndef YOKE_LIB_ROS_REFUSALS_H
#define YOKE_LIB_ROS_REFUSALS_H

#include "adapters/lib/ros/node.h"

enum { REMEMBERED_REFUSALS = 16 };

/* What has been said about one sender, or about all. It starts zeroed. */
struct refusals {
    uint64_t hashes[REMEMBERED_REFUSALS]; /* of the last reasons, as a ring */
    size_t count;
};

void ros_log_refusal(struct ros_node *node, struct refusals *logged, const char *reason);

#endif
