/* Lockstep with nodes that know nothing of Yoke. At each period the state is published, and time
 * waits until a command on each of the `lockstep` topics has answered it. That is a turn. */
#ifndef YOKE_LIB_ROS_LOCKSTEP_H
#define YOKE_LIB_ROS_LOCKSTEP_H

#include "adapters/lib/ros/node.h"

/* Call this once the node has attached, and before it first advertises. It sets node->turns, which
 * lasts until ros_lockstep_module is closed. Returns an exit status. */
int lockstep_start(struct ros_node *node, struct report *report);

/* Publishes what is due, and steps once the answers are in. Returns a yoke_result. */
int lockstep_poll(struct ros_node *node);

#endif
