/* Limits the connections and the memory that clients can take. libzmq accepts connections until it
 * runs out of descriptors, and buffers any number of parts of one message. It does so in its own
 * thread, even while the adapter is blocked, so the limiter is a thread too. */
#ifndef YOKE_CLICK_LIMITER_H
#define YOKE_CLICK_LIMITER_H

#include <zmq.h>

struct limiter;

/* Before the socket is bound. Returns NULL with errno set. */
struct limiter *limiter_start(void *context, void *socket);

/* Before the socket is closed. NULL is ignored. */
void limiter_stop(struct limiter *limiter, void *socket);

/* Call it for each part that is received, so that the part no longer counts as buffered. */
void limiter_count_received(struct limiter *limiter, const zmq_msg_t *part);

#endif
