#include "adapters/click/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "adapters/click/limiter.h"
#include "adapters/click/request.h"
#include "adapters/click/waiting.h"
#include "shm/base/text.h"

#define TCP "tcp://"
#define IPC "ipc://"
#define LOCALHOST TCP "localhost:"

enum {
    RECEIVE_MS = 100,
    LINGER_MS = 200, /* for the last reply */
    HANDSHAKE_MS = 10000,
    SOCKET_BYTES = 64 << 10, /* libzmq still reads these from a client that is cut off */
    REQUESTS_PER_CLIENT = 16,
    /* A ROUTER drops replies beyond this, and learns that earlier ones have left only every hundred
     * requests or so. A small number would lose replies to a client that is merely quick. */
    REPLIES_PER_CLIENT = 1000,
};

static const char *after(const char *prefix, const char *text)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* libzmq would take port 70000 as 4464, and "55x5" as 55. */
static bool has_port(const char *host)
{
    const char *colon = strrchr(host, ':');
    if (!colon || colon == host || !colon[1])
        return false;
    const char *port = colon + 1;
    return !strcmp(port, "*") ||
           (!port[strspn(port, "0123456789")] && strtoul(port, NULL, 10) <= UINT16_MAX);
}

/* libzmq deletes whatever is at the path. Only a socket that nobody listens on may go. */
static bool is_free_path(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    text_copy(address.sun_path, sizeof address.sun_path, path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool stale = probe >= 0 && S_ISSOCK(status.st_mode) &&
                 connect(probe, (struct sockaddr *)&address, sizeof address) < 0 &&
                 errno == ECONNREFUSED;
    if (probe >= 0)
        close(probe);
    return stale;
}

static int check_address(const char *address, struct report *report)
{
    const char *host = after(TCP, address), *path = after(IPC, address);
    struct place place = options_place("addr", address);
    if (strlen(address) >= ADDRESS_BYTES || !((host && has_port(host)) || (path && *path)))
        return report_error(report, place,
                            "'%.80s' is not an address; expected tcp://HOST:PORT or ipc://PATH",
                            address);
    if (path && !is_free_path(path))
        return report_error(report, place,
                            "cannot listen at %s: the path is in use; give another addr", address);
    return 0;
}

static int configure(void *socket, bool ipv6)
{
    const int options[][2] = {
        {ZMQ_RCVTIMEO, RECEIVE_MS},
        {ZMQ_LINGER, LINGER_MS},
        {ZMQ_IPV6, ipv6},
        {ZMQ_RCVHWM, REQUESTS_PER_CLIENT},
        {ZMQ_SNDHWM, REPLIES_PER_CLIENT},
        {ZMQ_HANDSHAKE_IVL, HANDSHAKE_MS},
        {ZMQ_RCVBUF, SOCKET_BYTES},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (zmq_setsockopt(socket, options[i][0], &options[i][1], sizeof(int)) < 0)
            return -1;
    return zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){REQUEST_BYTES}, sizeof(int64_t));
}

int listener_open(struct listener *listener, const char *address, struct report *report)
{
    if (check_address(address, report) < 0)
        return -1;
    /* Clients connect to "localhost", but libzmq resolves no names when it binds. */
    char endpoint[ADDRESS_BYTES];
    const char *port = after(LOCALHOST, address);
    snprintf(endpoint, sizeof endpoint, "%s%s", port ? TCP "127.0.0.1:" : "",
             port ? port : address);
    size_t size = sizeof listener->address;
    if (!(listener->context = zmq_ctx_new()) ||
        !(listener->socket = zmq_socket(listener->context, ZMQ_ROUTER)) ||
        configure(listener->socket, after(TCP "[", address)) < 0 ||
        !(listener->limiter = limiter_start(listener->context, listener->socket)) ||
        zmq_bind(listener->socket, endpoint) < 0 ||
        zmq_getsockopt(listener->socket, ZMQ_LAST_ENDPOINT, listener->address, &size) < 0)
        return report_error(report, options_place("addr", address),
                            "cannot listen at %s: %s; give another addr", address,
                            zmq_strerror(errno));
    return 0;
}

void listener_close(struct listener *listener)
{
    const char *path = after(IPC, listener->address);
    limiter_stop(listener->limiter, listener->socket);
    if (listener->socket)
        zmq_close(listener->socket);
    while (listener->context && zmq_ctx_term(listener->context) < 0 && errno == EINTR)
        continue;
    if (path && *path != '@' && is_free_path(path))
        unlink(path);
}

/* The parts of a message arrive together, so only a signal can come between them. */
static bool receive_part(struct listener *listener, zmq_msg_t *part)
{
    zmq_msg_init(part);
    while (zmq_msg_recv(part, listener->socket, ZMQ_DONTWAIT) < 0 && errno == EINTR)
        continue;
    limiter_count_received(listener->limiter, part);
    return zmq_msg_more(part);
}

/* A request is the client's identity, any parts that proxies added, an empty part, and the body.
 * Anything else has no way back, and is dropped as a REP socket would drop it. */
bool listener_receive(struct listener *listener, bool block, struct call *call)
{
    if (!receive_soon(listener->socket, block, &listener->no_spin_until_ns, &call->route[0]))
        return false;
    call->route_count = 1;
    bool more = true, routed = false;
    while (more && !routed && call->route_count < ROUTE_PARTS) {
        zmq_msg_t *part = &call->route[call->route_count++];
        more = receive_part(listener, part);
        routed = more && zmq_msg_size(part) == 0;
    }
    zmq_msg_init(&call->body);
    more = more && receive_part(listener, &call->body);
    for (call->body_count = 1; more; call->body_count++) {
        zmq_msg_t extra;
        more = receive_part(listener, &extra);
        zmq_msg_close(&extra);
    }
    if (!routed)
        call_close(call);
    return routed;
}

void listener_reply(struct listener *listener, struct call *call, const void *bytes, size_t size)
{
    if (!call_is_open(call))
        return;
    for (size_t i = 0; i < call->route_count; i++)
        while (zmq_msg_send(&call->route[i], listener->socket, ZMQ_SNDMORE) < 0 && errno == EINTR)
            continue;
    while (zmq_send(listener->socket, bytes, size, 0) < 0 && errno == EINTR)
        continue;
    call_close(call);
}

void call_close(struct call *call)
{
    if (call_is_open(call))
        zmq_msg_close(&call->body);
    while (call_is_open(call))
        zmq_msg_close(&call->route[--call->route_count]);
}

static void move_part(zmq_msg_t *to, zmq_msg_t *from)
{
    zmq_msg_init(to);
    zmq_msg_move(to, from);
}

void call_move(struct call *to, struct call *from)
{
    for (size_t i = 0; i < from->route_count; i++)
        move_part(&to->route[i], &from->route[i]);
    move_part(&to->body, &from->body);
    to->route_count = from->route_count;
    to->body_count = from->body_count;
    call_close(from);
}
