/* Everything but connections that can wake an adapter, behind one descriptor for its network
 * library to poll. adapters/lib/ holds what adapters share; like them it uses only libyoke's public
 * headers, proto/ and shm/base/. */
#ifndef YOKE_LIB_POLLER_H
#define YOKE_LIB_POLLER_H

#include "shm/base/clock.h"
#include "shm/base/report.h"
#include "shm/yoke.h"

struct poller {
    int epoll, timer;
    int64_t wake_ns, timer_ns; /* the time asked for, and the one that the timer is set to */
};

int poller_open(struct poller *poller, struct report *report);
void poller_close(struct poller *poller);

/* While a watched descriptor is readable, so is `epoll`, and epoll_wait names it in data.fd. */
void poller_watch(struct poller *poller, int descriptor, bool watched);

/* Ends the next sleep at this time at the latest. */
static inline void poller_wake_at(struct poller *poller, int64_t time_ns)
{
    poller->wake_ns = clock_earlier(poller->wake_ns, time_ns);
}

/* Call this just before each sleep. */
void poller_arm(struct poller *poller);

#endif
