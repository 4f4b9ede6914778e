/* Holds libzmq to limits that it lacks. By itself it accepts connections until it spins or aborts
 * for want of descriptors, and gathers any number of parts of one message. It does both in a thread
 * of its own, whatever the adapter is waiting for, so the guard is a thread too. */
#ifndef YOKE_CLICK_GUARD_H
#define YOKE_CLICK_GUARD_H

#include <zmq.h>

struct guard;

/* Before the socket is bound. Returns NULL with errno set. */
struct guard *guard_start(void *context, void *socket);

/* Before the socket is closed. NULL is ignored. */
void guard_stop(struct guard *guard, void *socket);

/* For each part that has been received, so that its sender is not suspected of piling them up. */
void guard_credit(struct guard *guard, const zmq_msg_t *part);

#endif
