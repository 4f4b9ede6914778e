/* How the adapter waits for a request. The echo that it is measured against waits in the same way.
 */
#ifndef YOKE_CLICK_WAITING_H
#define YOKE_CLICK_WAITING_H

#include <sched.h>
#include <stdbool.h>
#include <zmq.h>

#include "shm/base/clock.h"

#define SPIN_NS (200 * MICROSECOND)
enum { SPIN_BACK_OFF = 30 };

/* Waking an idle core can cost more than a step, so this first polls for SPIN_NS. If that was in
 * vain, because the client is slow or the core is shared, it does not poll again for SPIN_BACK_OFF
 * times as long as it lost. */
static inline bool receive_soon(void *socket, bool block, int64_t *no_spin_until_ns,
                                zmq_msg_t *part)
{
    int64_t began_ns = clock_now(), spent_ns = 0;
    bool spins = block && began_ns >= *no_spin_until_ns, received = false;
    zmq_msg_init(part);
    while (spins && !received && spent_ns < SPIN_NS) {
        sched_yield();
        received = zmq_msg_recv(part, socket, ZMQ_DONTWAIT) >= 0;
        spent_ns = clock_now() - began_ns;
    }
    if (spent_ns >= SPIN_NS)
        *no_spin_until_ns = began_ns + clock_earlier(SPIN_BACK_OFF * spent_ns, SECOND);
    return received || zmq_msg_recv(part, socket, block ? 0 : ZMQ_DONTWAIT) >= 0;
}

#endif
