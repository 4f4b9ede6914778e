/* Commands can block for as long as a controller does. A worker is a thread with a client of its
 * own that carries them out, in order, while the topics flow on. An observer's is attached only
 * while there are commands to give. Any other stays, as peers may have used up the descriptors by
 * the next one. A zeroed worker is ready for use. */
#ifndef YOKE_LIB_ROS_WORKER_H
#define YOKE_LIB_ROS_WORKER_H

#include <pthread.h>

#include "adapters/lib/ros/node.h"

enum { MAX_JOB_BYTES = 40 << 10 };

/* The first member of a struct that holds a command's arguments and results. The whole of it goes
 * to the thread and comes back through a socket pair, so the two share no memory. */
struct job {
    size_t size;                                  /* of the whole */
    int (*run)(yoke_client *client, void *whole); /* in the thread; returns a yoke_result */
    /* Replies, in the main thread. With NULL the reply is a std_srvs/Trigger response. */
    void (*reply)(struct ros_node *node, const void *whole);
    struct ros_call call;
    char simulation[NAME_BYTES], participant[NAME_BYTES];
    size_t copy;
    bool detaches, success;
    char message[256];
};

struct worker {
    bool started;
    int socket;
    pthread_t thread;
    size_t waiting;
};

/* The caller gets `success` and `message` once the job is done. */
int worker_submit(struct ros_node *node, struct worker *worker, struct job *job,
                  struct report *report);

/* Sends the reply without running the job. */
void job_reply(struct ros_node *node, const struct job *job);

/* For a module whose state is a worker. */
void worker_poll(struct ros_node *node, void *state);
void worker_close(struct ros_node *node, void *state);

#endif
