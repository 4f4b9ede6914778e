/* The conversation with clients: which request gets which reply, and when. */
#ifndef YOKE_CLICK_SESSION_H
#define YOKE_CLICK_SESSION_H

#include "adapters/click/listener.h"
#include "adapters/click/stage.h"

/* Seconds for which the simulation may block the adapter, before it looks at its socket again.
 * `sim` must have been attached with this time-out. */
#define SESSION_PATIENCE 0.05

struct session {
    yoke_client *sim;
    struct listener *listener;
    struct stage *stage;
    struct report refusal;

    struct call stepping; /* a Control whose frame has not come yet */
    struct call queued;   /* a Control that came meanwhile, as from a vanished client's successor */
    struct call resetting; /* a Reset that waits for the other controllers */
    bool committed;        /* libyoke owes a frame; after a fault, nobody may be waiting for it */
    bool reset_untold;     /* someone else has reset, and no client has heard of it */
    bool stopping;         /* a client has asked for the end */
};

/* Does the next piece of work, and blocks only briefly. Returns YOKE_OK, or the yoke_result that
 * ends the adapter: YOKE_ERROR_STOPPED if that is in good order. */
int session_turn(struct session *session);

/* Tells the clients that still wait, or ask within a moment, why they will get nothing else. */
void session_end(struct session *session, const char *reason);

#endif
