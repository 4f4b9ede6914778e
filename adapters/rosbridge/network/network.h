/* WebSockets, and the one place where the adapter sleeps. */
#ifndef YOKE_ROSBRIDGE_NETWORK_H
#define YOKE_ROSBRIDGE_NETWORK_H

#include "adapters/rosbridge/hub/hub.h"
#include "adapters/rosbridge/settings.h"

/* Of any kind: a browser takes up to six for a page's files. */
enum { MAX_CONNECTIONS = 512 };

enum { TOKEN_BYTES = 1000, BEARER_BYTES = TOKEN_BYTES + 100 };

#define HTTP_REFUSAL(status) "HTTP/1.1 " status "\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"

struct url {
    bool secure;
    char host[256], authority[272], path[1024];
    int port;
};

struct network {
    struct hub *hub;
    const struct settings *settings;
    char address[320]; /* for the tools; without any secret */
    struct lws_context *context;
    struct lws_vhost *host;
    struct lws_http_mount *mount;
    /* libwebsockets polls `events`, an epoll set of everything that is not a connection. */
    int events, timer, listener;
    int64_t timer_ns, wake_ns;
    bool stirred; /* something in `events` was ready */
    /* As a server. */
    size_t connections;
    int64_t deaf_until_ns; /* for want of descriptors; or 0 */
    /* As a client. */
    struct url url;
    struct lws *uplink;
    int64_t redial_ns, backoff_ns;
    bool complained; /* in the log, of a trouble that still lasts */
};

/* Listens, or gets ready to connect. Even after a failure, call network_close. */
int network_open(struct network *network, struct hub *hub, const struct settings *settings,
                 struct report *report);
void network_close(struct network *network);

/* While it is watched, a readable descriptor ends network_serve. */
void network_watch(struct network *network, int descriptor, bool watched);

/* So does this time, for the next call only. */
void network_wake_at(struct network *network, int64_t time_ns);

/* Sleeps until there is something to do, then sends and receives. */
void network_serve(struct network *network);

/* Sends what is queued, until the deadline at most. */
void network_flush(struct network *network, int64_t deadline_ns);

/* ---- listener.c ---- */

/* "HOST:PORT" or "[IPV6]:PORT"; without a port, `port` stays as it is. */
bool split_authority(const char *text, char *host, size_t size, int *port);

int listener_open(struct network *network, struct report *report);
void listener_tend(struct network *network);
void listener_accept(struct network *network);

/* For whatever libwebsockets has closed. */
void listener_forget(struct network *network, struct lws *socket);

/* NULL, or the HTTP status with which to refuse this request for a WebSocket. */
const char *listener_judge(const struct network *network, struct lws *socket);

/* ---- dialer.c ---- */

int dialer_open(struct network *network, struct report *report);
void dialer_tend(struct network *network);
void dialer_connected(struct network *network, struct peer *server);
void dialer_lost(struct network *network, const char *reason);

#endif
