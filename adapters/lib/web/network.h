/* Carries a broker's messages over WebSockets, as a server or a client, and serves files over HTTP.
 * This is the one place where the program sleeps. */
#ifndef YOKE_LIB_NETWORK_H
#define YOKE_LIB_NETWORK_H

#include "adapters/lib/rosbridge/broker.h"

/* Of any kind: a browser takes up to six for a page's files. */
enum { MAX_CONNECTIONS = 512 };

enum { TOKEN_BYTES = 1000, BEARER_BYTES = TOKEN_BYTES + 100 };

#define HTTP_REFUSAL(status) "HTTP/1.1 " status "\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"

/* docs/ros.md explains those that users set. */
struct network_settings {
    const char *listen, *connect, *token, *ca;
    const char *pages; /* a folder to serve over HTTP, or NULL */
    bool any_port;     /* if the port of `listen` is taken, a free one will do */
    struct words allow_origin;
};

struct url {
    bool secure;
    char host[256], authority[272], path[1024];
    int port;
};

struct network {
    struct broker *broker;
    const struct network_settings *settings;
    char address[320]; /* for the tools; without any secret */
    struct lws_context *context;
    struct lws_vhost *host;
    struct poller *poller;
    bool poller_ready; /* it ended the last sleep */
    /* As a server. */
    int listener;
    size_t connections;
    int64_t paused_until_ns; /* accepting waits for free descriptors; or 0 */
    /* As a client. */
    struct url url;
    struct lws *uplink;
    int64_t reconnect_ns, backoff_ns;
    bool trouble_logged; /* so a lasting trouble is logged once */
};

/* Listens, or gets ready to connect. Even after a failure, call network_close. */
int network_open(struct network *network, struct broker *broker,
                 const struct network_settings *settings, struct report *report);
void network_close(struct network *network);

/* Sleeps until there is something to do, then sends and receives. */
void network_serve(struct network *network);

/* Sends what is queued, until the deadline at most. */
void network_flush(struct network *network, int64_t deadline_ns);

/* ---- server.c ---- */

/* "HOST:PORT" or "[IPV6]:PORT"; without a port, `port` stays as it is. */
bool split_authority(const char *text, char *host, size_t size, int *port);

int server_open(struct network *network, struct report *report);
void server_poll(struct network *network);
void server_accept(struct network *network);

/* Call this for every connection that libwebsockets has closed. */
void server_forget(struct network *network, struct lws *socket);

/* NULL, or the HTTP status with which to refuse this request for a WebSocket. */
const char *server_check_upgrade(const struct network *network, struct lws *socket);

/* ---- client.c ---- */

int client_open(struct network *network, struct report *report);
void client_poll(struct network *network);
void client_connected(struct network *network, struct peer *server);
void client_lost(struct network *network, const char *reason);

#endif
