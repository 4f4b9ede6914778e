/* Commands can block for as long as a controller does. A worker is a thread with a client of its
 * own that carries them out, in order, while the topics flow on. A zeroed one is ready for use. */
#ifndef YOKE_ROSBRIDGE_WORKER_H
#define YOKE_ROSBRIDGE_WORKER_H

#include <pthread.h>

#include "adapters/rosbridge/bridge/bridge.h"

enum { MAX_JOB_BYTES = 40 << 10 };

/* The first member of a struct that holds a command's arguments and results. The whole of it goes
 * to the thread and comes back through a socket pair, so the two share no memory. */
struct job {
    size_t size;                                        /* of the whole */
    int (*run)(yoke_client *client, void *whole);       /* in the thread; returns a yoke_result */
    void (*tell)(struct json *json, const void *whole); /* adds to the reply; may be NULL */
    struct call call;
    char simulation[NAME_BYTES];
    bool success;
    char message[256];
};

struct worker {
    bool started;
    int socket;
    pthread_t thread;
    size_t waiting;
};

/* The caller gets `success` and `message` once the job is done. */
int worker_give(struct bridge *bridge, struct worker *worker, struct job *job,
                struct report *report);

/* Sends that reply now. */
void job_reply(struct bridge *bridge, const struct job *job);

/* For a part whose state is a worker. */
void worker_tend(struct bridge *bridge, void *state);
void worker_close(struct bridge *bridge, void *state);

#endif
