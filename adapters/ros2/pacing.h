/* An image goes out as a burst of 64 kB datagrams, and a socket holds only three of those by
 * default. A best-effort subscriber loses the whole image with any one of them, and a reliable one
 * asks for them again. For a socket on this machine, Linux tells how full it is, so the sender can
 * wait for room. */
#ifndef YOKE_ROS2_PACING_H
#define YOKE_ROS2_PACING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PACED_PORTS = 32 };

struct pacing {
    int netlink;
    struct paced_port {
        uint16_t port;
        size_t room; /* in bytes, when last asked, less what has been sent since */
        bool stuck;  /* its reader has stopped, and is not waited for until it reads again */
    } ports[PACED_PORTS];
};

void pacing_open(struct pacing *pacing);
void pacing_close(struct pacing *pacing);

/* Returns once the UDP socket at this port of 127.0.0.1 has room for a datagram of `size` bytes,
 * or after a short while, or at once if that cannot be known. */
void pacing_await_room(struct pacing *pacing, uint16_t port, size_t size);

#ifdef __cplusplus
}
#endif

#endif
