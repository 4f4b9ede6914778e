#include "adapters/click/limiter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <malloc.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/report.h"
#include "shm/base/thread.h"

#define MONITOR "inproc://limiter"
#define CHECK_NS (20 * MILLISECOND)

enum {
    MAX_CLIENTS = 64,
    BUDGET_BYTES = 256 << 20,
    /* An empty part takes 32 times its size in libzmq. Clients that each have less than this
     * buffered therefore fill at most half of the budget. */
    SUSPECT_BYTES = BUDGET_BYTES / 2 / 32 / MAX_CLIENTS,
    /* libzmq blocks once it is a thousand events ahead of this thread, which bounds the
     * descriptors. */
    DESCRIPTORS = 2048,
};

struct limiter {
    pthread_t thread;
    void *monitor;
    int statm;
    int clients[MAX_CLIENTS];
    size_t count, limit;
    size_t least_bytes; /* the least memory in use since the last disconnection */
    int64_t check_ns, trim_until_ns, quiet_until_ns;
    _Atomic uint64_t received[DESCRIPTORS]; /* bytes that the adapter has taken, by descriptor */
};

void limiter_count_received(struct limiter *limiter, const zmq_msg_t *part)
{
    int client = zmq_msg_get(part, ZMQ_SRCFD);
    size_t size = zmq_msg_size(part), head_size = size > UINT8_MAX ? 9 : 2;
    if (client >= 0)
        limiter->received[client % DESCRIPTORS] += head_size + size;
}

/* libzmq sees the connection end, and closes the descriptor itself. A linger of 0 sends a TCP
 * reset, without which a blocked sender would keep waiting. */
static void disconnect(int client)
{
    setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    shutdown(client, SHUT_RDWR);
}

static void admit(struct limiter *limiter, int client)
{
    if (limiter->count < limiter->limit) {
        limiter->clients[limiter->count++] = client;
        return;
    }
    if (clock_now() >= limiter->quiet_until_ns) { /* it will try again ten times a second */
        log_line("click: a client is refused, since %zu are connected; close some", limiter->count);
        limiter->quiet_until_ns = clock_now() + 10 * SECOND;
    }
    disconnect(client);
}

static void forget(struct limiter *limiter, int client)
{
    limiter->received[client % DESCRIPTORS] = 0;
    for (size_t i = 0; i < limiter->count; i++)
        if (limiter->clients[i] == client)
            limiter->clients[i] = limiter->clients[--limiter->count];
}

/* This process's resident memory, without mapped files and the segment. */
static size_t private_bytes(const struct limiter *limiter)
{
    char text[128] = "", *at;
    if (pread(limiter->statm, text, sizeof text - 1, 0) <= 0)
        return 0;
    strtoul(text, &at, 10);
    size_t resident = strtoul(at, &at, 10), shared = strtoul(at, NULL, 10);
    return (resident - shared) * (size_t)getpagesize();
}

/* Whether much of a client's data is buffered, in either direction. Only TCP has the counts. */
static bool is_suspect(const struct limiter *limiter, int client)
{
    struct tcp_info info = {0};
    int unread = 0;
    getsockopt(client, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    ioctl(client, SIOCOUTQ, &unread);
    return info.tcpi_bytes_received > limiter->received[client % DESCRIPTORS] + SUSPECT_BYTES ||
           unread > SUSPECT_BYTES;
}

static void disconnect_suspects(const struct limiter *limiter)
{
    bool suspect[MAX_CLIENTS];
    size_t suspects = 0;
    for (size_t i = 0; i < limiter->count; i++)
        suspects += suspect[i] = is_suspect(limiter, limiter->clients[i]);
    log_line(
        "click: unfinished requests and unread replies take over %d MiB, so %zu of %zu clients "
        "are cut off; send each request as one part, and read its reply",
        BUDGET_BYTES >> 20, suspects ? suspects : limiter->count, limiter->count);
    for (size_t i = 0; i < limiter->count; i++)
        if (suspect[i] || !suspects)
            disconnect(limiter->clients[i]);
}

static void watch_memory(struct limiter *limiter)
{
    int64_t now = clock_now();
    if (now < limiter->check_ns)
        return;
    limiter->check_ns = now + CHECK_NS;
    if (now < limiter->trim_until_ns) /* libzmq frees in its own time */
        malloc_trim(0);
    size_t bytes = private_bytes(limiter);
    if (bytes < limiter->least_bytes)
        limiter->least_bytes = bytes;
    if (bytes - limiter->least_bytes > BUDGET_BYTES) {
        disconnect_suspects(limiter);
        limiter->least_bytes = bytes;
        limiter->trim_until_ns = now + 5 * SECOND;
    }
}

/* An event is two parts: its kind with a descriptor, and the address. */
static void *monitor_clients(void *argument)
{
    struct limiter *limiter = argument;
    struct __attribute__((packed)) {
        uint16_t kind;
        int32_t client;
    } event = {0};
    while (event.kind != ZMQ_EVENT_MONITOR_STOPPED) {
        if (zmq_recv(limiter->monitor, &event, sizeof event, 0) >= 0) {
            while (zmq_recv(limiter->monitor, NULL, 0, 0) < 0 && errno == EINTR)
                continue;
            if (event.kind == ZMQ_EVENT_ACCEPTED)
                admit(limiter, event.client);
            else if (event.kind == ZMQ_EVENT_DISCONNECTED)
                forget(limiter, event.client);
        }
        watch_memory(limiter);
    }
    return NULL;
}

/* Half of the free descriptors are kept for connections that are being refused. */
static size_t client_limit(int newest_descriptor)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur < DESCRIPTORS) {
        files.rlim_cur = files.rlim_max < DESCRIPTORS ? files.rlim_max : DESCRIPTORS;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    rlim_t half = (files.rlim_cur - (rlim_t)newest_descriptor) / 2;
    return half < MAX_CLIENTS ? half : MAX_CLIENTS;
}

static void release(struct limiter *limiter)
{
    int error = errno;
    zmq_close(limiter->monitor);
    close(limiter->statm);
    free(limiter);
    errno = error;
}

struct limiter *limiter_start(void *context, void *socket)
{
    enum { EVENTS = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_MONITOR_STOPPED };
    struct limiter *limiter = calloc(1, sizeof *limiter);
    if (!limiter)
        return NULL;
    limiter->statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    limiter->least_bytes = SIZE_MAX;
    limiter->limit = client_limit(limiter->statm);
    if (limiter->statm >= 0 && (limiter->monitor = zmq_socket(context, ZMQ_PAIR)) &&
        !zmq_setsockopt(limiter->monitor, ZMQ_RCVTIMEO, &(int){CHECK_NS / MILLISECOND},
                        sizeof(int)) &&
        !zmq_setsockopt(limiter->monitor, ZMQ_RCVHWM, &(int){1}, sizeof(int)) &&
        !zmq_socket_monitor(socket, MONITOR, EVENTS) && !zmq_connect(limiter->monitor, MONITOR) &&
        thread_start(&limiter->thread, monitor_clients, limiter) == 0)
        return limiter;
    zmq_socket_monitor(socket, NULL, 0);
    release(limiter);
    return NULL;
}

void limiter_stop(struct limiter *limiter, void *socket)
{
    if (!limiter)
        return;
    zmq_socket_monitor(socket, NULL, 0);
    pthread_join(limiter->thread, NULL);
    release(limiter);
}
