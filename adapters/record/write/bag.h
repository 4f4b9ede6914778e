/* The standard ROS 2 topics of a recording: an MCAP file as a back end of the ROS mapping. */
#ifndef YOKE_RECORD_BAG_H
#define YOKE_RECORD_BAG_H

#include "adapters/lib/ros/node.h"
#include "proto/mcap/writer.h"

struct bag {
    struct mcap_writer file;
    struct ros_node node; /* its now_ns is the clock of the file */
    unsigned skipped;     /* topics with any of these flags are left out */
    double epoch_began;   /* the time of the epoch's first frame, which is not 0 after a restore */
};

void bag_open(struct bag *bag, yoke_client *client, int file, unsigned skipped);

/* Moves the clock to a frame. It is simulated time, except that it runs on through a reset. */
void bag_set_time(struct bag *bag, const yoke_frame *frame, bool is_first);

/* Waits until the renderer has made all captures up to this time, or for a signal. */
void bag_await_captures(struct bag *bag, double time);

#endif
