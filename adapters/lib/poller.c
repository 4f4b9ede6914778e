#include "adapters/lib/poller.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

int poller_open(struct poller *poller, struct report *report)
{
    *poller = (struct poller){.epoll = epoll_create1(EPOLL_CLOEXEC),
                              .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                              .timer_ns = NEVER};
    if (poller->epoll < 0 || poller->timer < 0)
        return report_error(report, NOWHERE, "cannot make descriptors: %s", strerror(errno));
    poller_watch(poller, poller->timer, true);
    return 0;
}

void poller_close(struct poller *poller)
{
    close(poller->timer);
    close(poller->epoll);
}

void poller_watch(struct poller *poller, int descriptor, bool watched)
{
    epoll_ctl(poller->epoll, watched ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, descriptor,
              &(struct epoll_event){.events = EPOLLIN, .data.fd = descriptor});
}

/* Setting the timer also clears its last expiry, so it is never read. A time of 0 would stop it. */
void poller_arm(struct poller *poller)
{
    struct itimerspec timer = {.it_value =
                                   clock_timespec(poller->wake_ns > 0 ? poller->wake_ns : 1)};
    if (poller->wake_ns != poller->timer_ns)
        timerfd_settime(poller->timer, TFD_TIMER_ABSTIME, &timer, NULL);
    poller->timer_ns = poller->wake_ns;
    poller->wake_ns = NEVER;
}
