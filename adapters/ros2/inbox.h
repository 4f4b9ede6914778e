/* Keeps Fast DDS's events until the main thread is ready for them, in the order in which they came.
 * They come from its threads, and from within calls to it. */
#ifndef YOKE_ROS2_INBOX_H
#define YOKE_ROS2_INBOX_H

#include <pthread.h>

#include "adapters/ros2/dds.h"
#include "proto/ros/buffer.h"

struct inbox {
    int descriptor; /* readable while events wait */
    pthread_mutex_t mutex;
    bool signalled, expected; /* the descriptor has been written to; that is not needed */
    struct ros_buffer waiting, taken;
    uint64_t overflows; /* samples for which there was no room */
};

/* Returns 0, or -1 with errno. */
int inbox_open(struct inbox *inbox);
void inbox_close(struct inbox *inbox);

/* For dds_settings.notify, with the inbox as the listener. */
void inbox_add(void *listener, const struct dds_event *event);

/* Promises that inbox_empty is about to be called, which saves waking the main thread. */
void inbox_expect(struct inbox *inbox);

/* Hands over every waiting event; `handle` may change its bytes. Returns how many samples have been
 * lost since the last call. */
uint64_t inbox_empty(struct inbox *inbox, void (*handle)(void *context, struct dds_event *event),
                     void *context);

#endif
