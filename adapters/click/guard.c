#include "adapters/click/guard.h"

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

#define MONITOR "inproc://guard"
#define LOOK_NS (20 * MILLISECOND)

enum {
    MAX_CLIENTS = 64,
    BUDGET_BYTES = 256 << 20,
    /* An empty part grows 32-fold in libzmq, so all clients below this fill half the budget. */
    SUSPECT_BYTES = BUDGET_BYTES / 2 / 32 / MAX_CLIENTS,
    /* libzmq waits once it is a thousand events ahead of the guard, so it opens no more. */
    DESCRIPTORS = 2048,
};

struct guard {
    pthread_t thread;
    void *monitor;
    int statm;
    int clients[MAX_CLIENTS];
    size_t count, limit;
    size_t least_bytes; /* that the adapter has held since it last cut anyone off */
    int64_t look_ns, trim_until_ns, quiet_until_ns;
    _Atomic uint64_t credit[DESCRIPTORS]; /* bytes from each that have reached the adapter */
};

void guard_credit(struct guard *guard, const zmq_msg_t *part)
{
    int client = zmq_msg_get(part, ZMQ_SRCFD);
    size_t size = zmq_msg_size(part), head_size = size > UINT8_MAX ? 9 : 2;
    if (client >= 0)
        guard->credit[client % DESCRIPTORS] += head_size + size;
}

/* libzmq sees the connection end, and closes the descriptor itself. Without a reset, a sender would
 * be left waiting for room. */
static void cut_off(int client)
{
    setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    shutdown(client, SHUT_RDWR);
}

static void admit(struct guard *guard, int client)
{
    if (guard->count < guard->limit) {
        guard->clients[guard->count++] = client;
        return;
    }
    if (clock_now() >= guard->quiet_until_ns) { /* it will try again ten times a second */
        log_line("click: a client is refused, since %zu are connected; close some", guard->count);
        guard->quiet_until_ns = clock_now() + 10 * SECOND;
    }
    cut_off(client);
}

static void forget(struct guard *guard, int client)
{
    guard->credit[client % DESCRIPTORS] = 0;
    for (size_t i = 0; i < guard->count; i++)
        if (guard->clients[i] == client)
            guard->clients[i] = guard->clients[--guard->count];
}

/* Resident, and in no file or segment. */
static size_t private_bytes(const struct guard *guard)
{
    char text[128] = "", *at;
    if (pread(guard->statm, text, sizeof text - 1, 0) <= 0)
        return 0;
    strtoul(text, &at, 10);
    size_t resident = strtoul(at, &at, 10), shared = strtoul(at, NULL, 10);
    return (resident - shared) * (size_t)getpagesize();
}

/* Only TCP counts what a connection has brought. */
static bool is_suspect(const struct guard *guard, int client)
{
    struct tcp_info info = {0};
    int unread = 0;
    getsockopt(client, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    ioctl(client, SIOCOUTQ, &unread);
    return info.tcpi_bytes_received > guard->credit[client % DESCRIPTORS] + SUSPECT_BYTES ||
           unread > SUSPECT_BYTES;
}

static void cut_off_suspects(const struct guard *guard)
{
    bool suspect[MAX_CLIENTS];
    size_t suspects = 0;
    for (size_t i = 0; i < guard->count; i++)
        suspects += suspect[i] = is_suspect(guard, guard->clients[i]);
    log_line(
        "click: unfinished requests and unread replies take over %d MiB, so %zu of %zu clients "
        "are cut off; send each request as one part, and read its reply",
        BUDGET_BYTES >> 20, suspects ? suspects : guard->count, guard->count);
    for (size_t i = 0; i < guard->count; i++)
        if (suspect[i] || !suspects)
            cut_off(guard->clients[i]);
}

static void watch_memory(struct guard *guard)
{
    int64_t now = clock_now();
    if (now < guard->look_ns)
        return;
    guard->look_ns = now + LOOK_NS;
    if (now < guard->trim_until_ns) /* libzmq frees in its own time */
        malloc_trim(0);
    size_t bytes = private_bytes(guard);
    if (bytes < guard->least_bytes)
        guard->least_bytes = bytes;
    if (bytes - guard->least_bytes > BUDGET_BYTES) {
        cut_off_suspects(guard);
        guard->least_bytes = bytes;
        guard->trim_until_ns = now + 5 * SECOND;
    }
}

/* An event is two parts: its kind with a descriptor, and the address. */
static void *keep_watch(void *argument)
{
    struct guard *guard = argument;
    struct __attribute__((packed)) {
        uint16_t kind;
        int32_t client;
    } event = {0};
    while (event.kind != ZMQ_EVENT_MONITOR_STOPPED) {
        if (zmq_recv(guard->monitor, &event, sizeof event, 0) >= 0) {
            while (zmq_recv(guard->monitor, NULL, 0, 0) < 0 && errno == EINTR)
                continue;
            if (event.kind == ZMQ_EVENT_ACCEPTED)
                admit(guard, event.client);
            else if (event.kind == ZMQ_EVENT_DISCONNECTED)
                forget(guard, event.client);
        }
        watch_memory(guard);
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

static void release(struct guard *guard)
{
    int error = errno;
    zmq_close(guard->monitor);
    close(guard->statm);
    free(guard);
    errno = error;
}

struct guard *guard_start(void *context, void *socket)
{
    enum { EVENTS = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_MONITOR_STOPPED };
    struct guard *guard = calloc(1, sizeof *guard);
    if (!guard)
        return NULL;
    guard->statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    guard->least_bytes = SIZE_MAX;
    guard->limit = client_limit(guard->statm);
    if (guard->statm >= 0 && (guard->monitor = zmq_socket(context, ZMQ_PAIR)) &&
        !zmq_setsockopt(guard->monitor, ZMQ_RCVTIMEO, &(int){LOOK_NS / MILLISECOND}, sizeof(int)) &&
        !zmq_setsockopt(guard->monitor, ZMQ_RCVHWM, &(int){1}, sizeof(int)) &&
        !zmq_socket_monitor(socket, MONITOR, EVENTS) && !zmq_connect(guard->monitor, MONITOR) &&
        thread_start(&guard->thread, keep_watch, guard) == 0)
        return guard;
    zmq_socket_monitor(socket, NULL, 0);
    release(guard);
    return NULL;
}

void guard_stop(struct guard *guard, void *socket)
{
    if (!guard)
        return;
    zmq_socket_monitor(socket, NULL, 0);
    pthread_join(guard->thread, NULL);
    release(guard);
}
