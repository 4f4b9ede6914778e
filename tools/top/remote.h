/* Pause, step and reset, each given from a thread so that the screen lives on while a stopped
 * controller or kernel holds it up. Start from zero. */
#ifndef YOKE_TOP_REMOTE_H
#define YOKE_TOP_REMOTE_H

#include <pthread.h>
#include <stdatomic.h>

#include "tools/top/watch.h"

enum order { ORDER_PAUSE, ORDER_STEP, ORDER_RESET, ORDER_RESUME };

struct remote {
    enum order queue[32];
    size_t count;
    char message[400]; /* of an order that is held up or has failed, or "" */
    int64_t message_until_ns, started_ns;
    bool busy;
    pthread_t thread;
    struct errand { /* the thread's, until it sets `done` */
        enum order order;
        char simulation[256], error[320];
        atomic_bool done;
    } errand;
};

/* ORDER_PAUSE resumes a simulation that is paused when its turn comes. */
void remote_ask(struct remote *remote, enum order order);

/* Collects the order that has ended and starts the next. Never blocks. */
void remote_update(struct remote *remote, const struct watch *watch);

#endif
