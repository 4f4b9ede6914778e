/* A node whose peers come and go while the simulation runs. Its program calls ros_live_poll, then
 * sleeps on node->poller and its own connections, and so on in turn. */
#ifndef YOKE_LIB_ROS_LIVE_H
#define YOKE_LIB_ROS_LIVE_H

#include "adapters/lib/ros/node.h"

/* Attaches an open node, advertises, and announces `address`. Returns an exit status. The caller
 * detaches node->client after closing the node. */
int ros_live_start(struct ros_node *node, const char *address, struct report *report);

/* Publishes what is new and polls the modules. Returns 0, or the yoke_result that ends the run. */
int ros_live_poll(struct ros_node *node);

void ros_live_publish_latest(struct ros_node *node);

#endif
