/* The ZeroMQ socket. It is a ROUTER that behaves as a REP would, except that it can take the next
 * request while one is unanswered. */
#ifndef YOKE_CLICK_LISTENER_H
#define YOKE_CLICK_LISTENER_H

#include <stdbool.h>
#include <stdint.h>
#include <zmq.h>

#include "shm/base/report.h"

enum { ROUTE_PARTS = 8, ADDRESS_BYTES = 256 };

struct listener {
    void *context, *socket;
    struct limiter *limiter;
    char address[ADDRESS_BYTES]; /* as bound, with the port that was chosen */
    int64_t no_spin_until_ns;    /* till then it blocks without polling first */
};

/* A request that waits for its answer. A zeroed one is closed. */
struct call {
    size_t route_count; /* 0 when closed */
    zmq_msg_t route[ROUTE_PARTS], body;
    size_t body_count; /* parts that it came in; `body` is the first */
};

static inline bool call_is_open(const struct call *call)
{
    return call->route_count > 0;
}

/* Call listener_close afterwards, also on failure. */
int listener_open(struct listener *listener, const char *address, struct report *report);
void listener_close(struct listener *listener);

/* Opens a closed call with the next request. With `block` it waits a tenth of a second at most. */
bool listener_receive(struct listener *listener, bool block, struct call *call);

/* Closes the call; does nothing to a closed one. It never blocks: a reply to a client that has
 * gone, or does not read, is dropped. */
void listener_reply(struct listener *listener, struct call *call, const void *bytes, size_t size);

/* Closes the call unanswered. */
void call_close(struct call *call);

/* Hands an open call over to a closed one. */
void call_move(struct call *to, struct call *from);

#endif
