/* The socket of one vehicle, and the autopilot at its other end. Nothing here blocks. */
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "adapters/lib/autopilot/vehicle.h"
#include "shm/base/number.h"

static void begin_session(struct vehicle *vehicle)
{
    struct session *session = &vehicle->session;
    memset(session->state, 0, vehicle->protocol->state_size);
    *session = (struct session){session->state, session->period, .patience_ns = NEVER};
    for (size_t i = 0; i < MOST_OUTPUTS; i++)
        session->outputs[i] = NAN;
    vehicle->readings.time = vehicle->time_offset = 0;
    vehicle->is_connected = vehicle->was_called_silent = false;
    vehicle->peer_size = 0;
}

/* Returns the descriptor, or -1 with errno. */
static int bind_to(const struct addrinfo *address)
{
    bool is_stream = address->ai_socktype == SOCK_STREAM;
    int bound = socket(address->ai_family, address->ai_socktype | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bound < 0)
        return -1;
    if (is_stream) /* the last run's connection may linger */
        setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(bound, address->ai_addr, address->ai_addrlen) == 0 &&
        (!is_stream || listen(bound, 4) == 0))
        return bound;
    int error = errno;
    close(bound);
    errno = error;
    return -1;
}

/* With port 0, only the socket knows which it has. */
static void name_address(struct vehicle *vehicle, int bound, struct arena *arena)
{
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    char host[NI_MAXHOST] = "", service[NI_MAXSERV] = "";
    uint64_t port = 0;
    getsockname(bound, (struct sockaddr *)&own, &size);
    getnameinfo((struct sockaddr *)&own, size, host, sizeof host, service, sizeof service,
                NI_NUMERICHOST | NI_NUMERICSERV);
    number_parse_whole(service, &port);
    vehicle->port = (unsigned)port;
    vehicle->address = arena_format(
        arena, "%s://%s:%u", vehicle->protocol->is_stream ? "tcp" : "udp", host, vehicle->port);
}

int connection_open(struct fleet *fleet, struct vehicle *vehicle, unsigned port)
{
    const struct protocol *protocol = fleet->protocol;
    const char *host = fleet->settings.host;
    /* Both autopilots know only IPv4. */
    struct addrinfo *address,
        wanted = {.ai_family = AF_INET,
                  .ai_socktype = protocol->is_stream ? SOCK_STREAM : SOCK_DGRAM};
    int error = getaddrinfo(host, arena_format(&fleet->arena, "%u", port), &wanted, &address);
    if (error)
        return report_error(&fleet->report, options_place("host", NULL),
                            "'%.100s' is no host: %s; expected an IPv4 address of this machine, "
                            "such as 127.0.0.1",
                            host, gai_strerror(error));
    int bound = bind_to(address);
    error = errno;
    freeaddrinfo(address);
    if (bound < 0)
        return report_error(&fleet->report, options_place("port", NULL),
                            "cannot listen on %.100s:%u for the %s of '%s': %s%s", host, port,
                            protocol->title, vehicle->name, strerror(error),
                            error == EADDRINUSE
                                ? "; end the simulator that has it, or choose another 'instance'"
                                : "");
    *(protocol->is_stream ? &vehicle->listener : &vehicle->descriptor) = bound;
    name_address(vehicle, bound, &fleet->arena);
    vehicle->session.state = arena_alloc(&fleet->arena, 1, protocol->state_size);
    vehicle->session.period = fleet->settings.period;
    begin_session(vehicle);
    return 0;
}

void connection_close(struct vehicle *vehicle)
{
    if (vehicle->listener >= 0)
        close(vehicle->listener);
    if (vehicle->descriptor >= 0)
        close(vehicle->descriptor);
}

static void hang_up(struct vehicle *vehicle)
{
    if (vehicle->descriptor >= 0)
        close(vehicle->descriptor);
    vehicle->descriptor = -1;
    begin_session(vehicle);
}

static void lose_stream(struct vehicle *vehicle)
{
    hang_up(vehicle);
    log_line("yoke %s: the %s of '%s' has gone; waiting for another on %s", vehicle->protocol->name,
             vehicle->protocol->title, vehicle->name, vehicle->address);
}

void connection_forget(struct vehicle *vehicle)
{
    if (vehicle->protocol->is_stream) {
        hang_up(vehicle);
        for (int waiting; (waiting = accept4(vehicle->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
            close(waiting);
        return;
    }
    while (recv(vehicle->descriptor, NULL, 0, 0) >= 0)
        continue;
    begin_session(vehicle);
}

void connection_accept(struct vehicle *vehicle)
{
    int stream = accept4(vehicle->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (stream < 0)
        return;
    hang_up(vehicle);
    setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    vehicle->descriptor = stream;
    vehicle->is_connected = vehicle->has_ever_connected = true;
    vehicle->session.has_answered = true; /* its first readings are those of the next step */
    vehicle->session.has_restarted = true;
    vehicle->sent_ns = clock_now();
}

/* A stream that has no room left has not been read for a long time, and is given up. A datagram
 * that is lost is asked for again. */
static void send_message(struct vehicle *vehicle)
{
    const struct sockaddr *peer = vehicle->peer_size ? (struct sockaddr *)&vehicle->peer : NULL;
    ssize_t sent = sendto(vehicle->descriptor, vehicle->message, vehicle->message_size,
                          MSG_NOSIGNAL, peer, vehicle->peer_size);
    if (vehicle->protocol->is_stream && sent != (ssize_t)vehicle->message_size)
        lose_stream(vehicle);
}

void connection_send(struct vehicle *vehicle)
{
    vehicle->message_size =
        vehicle->protocol->compose(&vehicle->session, &vehicle->readings, vehicle->message);
    vehicle->sent_ns = clock_now();
    vehicle->session.has_answered = vehicle->was_called_silent = false;
    send_message(vehicle);
}

static void receive_stream(struct vehicle *vehicle)
{
    uint8_t bytes[4096];
    ssize_t size = recv(vehicle->descriptor, bytes, sizeof bytes, 0);
    if (size > 0)
        vehicle->protocol->receive(&vehicle->session, bytes, (size_t)size, false);
    else if (size == 0 || (errno != EAGAIN && errno != EINTR))
        lose_stream(vehicle);
}

/* Takes all that are waiting in one call, so that an autopilot which has run ahead is caught up. */
static void receive_datagrams(struct vehicle *vehicle)
{
    enum { BATCH = 4, LONGEST = 256 }; /* which is more than any good one has */
    uint8_t bytes[BATCH][LONGEST];
    struct sockaddr_storage senders[BATCH];
    struct iovec buffers[BATCH];
    struct mmsghdr datagrams[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        buffers[i] = (struct iovec){bytes[i], LONGEST};
        datagrams[i].msg_hdr = (struct msghdr){&senders[i], sizeof senders[i],
                                               .msg_iov = &buffers[i], .msg_iovlen = 1};
    }
    int count = recvmmsg(vehicle->descriptor, datagrams, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        socklen_t size = datagrams[i].msg_hdr.msg_namelen;
        bool is_new = size != vehicle->peer_size || memcmp(&senders[i], &vehicle->peer, size) != 0;
        if (!vehicle->protocol->receive(&vehicle->session, bytes[i], datagrams[i].msg_len, is_new))
            continue;
        memcpy(&vehicle->peer, &senders[i], vehicle->peer_size = size);
        vehicle->is_connected = vehicle->has_ever_connected = true;
    }
}

void connection_receive(struct vehicle *vehicle)
{
    struct session *session = &vehicle->session;
    if (!vehicle->protocol->is_stream)
        receive_datagrams(vehicle);
    else if (vehicle->is_connected)
        receive_stream(vehicle);
    if (session->drops)
        yoke_count_drops(vehicle->client, session->drops);
    if (session->wants_repeat)
        send_message(vehicle);
    session->drops = 0;
    session->wants_repeat = false;
}
