#include "adapters/ros2/pacing.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sched.h>
#include <unistd.h>

#include "shm/base/clock.h"

#define YIELDING_NS (200 * MICROSECOND)
#define PATIENCE_NS (100 * MILLISECOND)

/* What Linux charges a socket for a datagram, beyond its bytes. */
enum { OVERHEAD_BYTES = 4096 };

void pacing_open(struct pacing *pacing)
{
    *pacing = (struct pacing){.netlink =
                                  socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
}

void pacing_close(struct pacing *pacing)
{
    close(pacing->netlink);
}

/* The free bytes of the socket's receive buffer, from sock_diag(7). If they cannot be known, or if
 * the buffer is empty and so takes any datagram, then at least `wanted`. */
static size_t ask_room(int netlink, uint16_t port, size_t wanted)
{
    uint32_t loopback = htonl(INADDR_LOOPBACK);
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {sizeof request, SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
        {AF_INET, IPPROTO_UDP, 1 << (INET_DIAG_SKMEMINFO - 1),
         .id = {.idiag_dport = htons(port),
                {loopback},
                {loopback},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
        uint32_t attributes[128];
    } reply;
    ssize_t size = send(netlink, &request, sizeof request, 0) < 0
                       ? -1
                       : recv(netlink, &reply, sizeof reply, MSG_DONTWAIT);
    long left = size - (long)(sizeof reply - sizeof reply.attributes);
    if (left < 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return wanted;
    for (struct rtattr *each = (void *)reply.attributes; RTA_OK(each, left);
         each = RTA_NEXT(each, left)) {
        if (each->rta_type != INET_DIAG_SKMEMINFO)
            continue;
        const uint32_t *memory = RTA_DATA(each);
        size_t used = memory[SK_MEMINFO_RMEM_ALLOC], limit = memory[SK_MEMINFO_RCVBUF];
        size_t room = used < limit ? limit - used : 0;
        return used || room > wanted ? room : wanted;
    }
    return wanted;
}

void pacing_await_room(struct pacing *pacing, uint16_t port, size_t size)
{
    struct paced_port *known = &pacing->ports[port / 2 % PACED_PORTS]; /* DDS uses every second */
    if (known->port != port)
        *known = (struct paced_port){.port = port};
    size += OVERHEAD_BYTES;
    int64_t began_ns = clock_now();
    while (known->room < size && (known->room = ask_room(pacing->netlink, port, size)) < size) {
        int64_t now_ns = clock_now();
        if ((known->stuck |= now_ns > began_ns + PATIENCE_NS))
            return;
        if (now_ns < began_ns + YIELDING_NS)
            sched_yield();
        else
            clock_sleep_until(now_ns + YIELDING_NS / 2);
    }
    known->stuck = false;
    known->room -= size;
}
