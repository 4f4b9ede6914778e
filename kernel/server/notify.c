/* The kernel's half of the wake-up handshake that shm/layout/sync.h describes. */
#include "kernel/server/exchange.h"

/* The handshake needs a full fence between the store and the look at `sleepers`, but a fence here
 * would stall the step until the frame's stores have drained. So look without one, which may miss a
 * client that is just falling asleep, and have notify_flush look again behind a fence. */
void notify(struct participant *participant)
{
    BUMP(&participant->slot->futex);
    participant->may_sleep = !LOAD(&participant->record->sleepers);
    if (!participant->may_sleep)
        futex_wake(&participant->slot->futex);
}

void notify_flush(struct server *server)
{
    handshake_fence();
    FOR_EACH_PARTICIPANT (participant, server) {
        if (participant->may_sleep && LOAD(&participant->record->sleepers))
            futex_wake(&participant->slot->futex);
        participant->may_sleep = false;
    }
}
