/* The conversation with clients: which request gets which reply, and when. */
#ifndef YOKE_CLICK_SESSION_H
#define YOKE_CLICK_SESSION_H

#include <signal.h>

#include "adapters/click/listener.h"
#include "adapters/click/replies.h"
#include "adapters/click/request.h"

/* How many seconds a call to the simulation may block before the socket is polled again. `sim` must
 * have been attached with this time-out. */
#define SESSION_TIMEOUT 0.05

struct session {
    /* Set by the caller. */
    yoke_client *sim;
    struct listener *listener;
    struct mapping_options options;
    double period;
    const volatile sig_atomic_t *signalled;

    /* Derived from the directory, and built again whenever that changes. */
    struct arena arena; /* the caller frees it */
    uint64_t generation;
    struct mapping mapping;
    struct request_reader *reader;
    struct readings *readings;
    struct bytes handshake;

    struct report refusal;

    struct call stepping;  /* a Control whose frame has not come yet */
    struct call queued;    /* a Control that came meanwhile, say from a restarted client */
    struct call resetting; /* a Reset that waits for the other controllers */
    bool committed;        /* controls are committed, and their frame has not come yet */
    bool reset_pending;    /* someone else has reset, and no client has been told */
    bool stopping;         /* a client has asked for the end */
};

/* Reads the directory and claims the controls. Returns a yoke_result, which is YOKE_RESET if
 * someone else reset the world meanwhile. */
int session_build(struct session *session);

/* Does the next piece of work, and blocks only briefly. Returns YOKE_OK, or the yoke_result that
 * ends the adapter: YOKE_ERROR_STOPPED if that is in good order. */
int session_turn(struct session *session);

/* Tells the clients that still wait, or ask within a moment, why they will get nothing else. */
void session_end(struct session *session, const char *reason);

#endif
