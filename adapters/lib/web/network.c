#include "adapters/lib/web/network.h"

#include <libwebsockets.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/text.h"

_Static_assert(PACKET_HEADROOM >= LWS_PRE, "libwebsockets writes before the payload");

static void update_flow_control(struct peer *peer)
{
    if (peer->muted != !peer_may_send(peer)) {
        peer->muted = !peer->muted;
        lws_rx_flow_control(peer->socket, !peer->muted);
    }
}

static void receive(struct peer *peer, const void *bytes, size_t size)
{
    bool last = lws_is_final_fragment(peer->socket);
    protocol_receive(peer, bytes, size, last);
    if (last)
        update_flow_control(peer);
}

/* libwebsockets copies what the socket does not take, for each peer, so a large message goes in
 * several frames. It writes a frame's header over the bytes before it, which others still need. */
static int write_frame(struct peer *peer)
{
    enum { FRAME_BYTES = 1 << 20 };
    struct packet *packet = peer->sending;
    size_t left = packet_size(packet) - peer->sent, size = left < FRAME_BYTES ? left : FRAME_BYTES;
    unsigned char *start = packet_bytes(packet) + peer->sent, before[LWS_PRE];
    int kind = lws_write_ws_flags(packet->binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT, !peer->sent,
                                  size == left);
    memcpy(before, start - LWS_PRE, LWS_PRE);
    int written = lws_write(peer->socket, start, size, (enum lws_write_protocol)kind);
    memcpy(start - LWS_PRE, before, LWS_PRE);
    peer->sent += size;
    peer->progress_ns = clock_now();
    if (size == left) {
        packet_release(packet);
        peer->sending = NULL;
        peer->sent = 0;
    }
    return written;
}

static int transmit(struct peer *peer)
{
    enum { FRAMES_A_TURN = 32 };
    for (int i = 0; i < FRAMES_A_TURN && !peer->evicted && !lws_partial_buffered(peer->socket);
         i++) {
        if (!peer->sending && !(peer->sending = peer_next(peer, clock_now())))
            break;
        if (write_frame(peer) < 0)
            return -1;
    }
    return 0;
}

/* libwebsockets hangs up on a client that offers only subprotocols that it has not been given,
 * where RFC 6455 has the server choose none. So a second protocol takes a name from the client's
 * list while the library looks it up, and has none by the time of the response, which then names
 * none. */
static char borrowed_name[64];

/* False if the list, or its last name, is longer than the library reads. */
static bool borrow_subprotocol(struct lws *socket)
{
    char list[127];
    if (lws_hdr_copy(socket, list, sizeof list, WSI_TOKEN_PROTOCOL) < 0)
        return false;
    const char *last = strrchr(list, ',') ? strrchr(list, ',') + 1 : list;
    last += strspn(last, " \t");
    return !last[text_copy(borrowed_name, sizeof borrowed_name, last)];
}

/* The library would refuse in HTTP/1.0 here, which WebSocket clients cannot read. */
static int refuse_or_allow(const struct network *network, struct lws *socket, const char *upgrade)
{
    const char *status = strcasecmp(upgrade, "websocket") != 0 || !borrow_subprotocol(socket)
                             ? "400 Bad Request"
                             : server_check_upgrade(network, socket);
    if (!status)
        return 0;
    char response[LWS_PRE + 128], *text = response + LWS_PRE;
    int size = snprintf(text, sizeof response - LWS_PRE, HTTP_REFUSAL("%s"), status);
    lws_write(socket, (unsigned char *)text, (size_t)size, LWS_WRITE_HTTP_HEADERS);
    return -1;
}

static bool asks_for_admission(struct lws *socket)
{
    char path[16];
    return lws_hdr_copy(socket, path, sizeof path, WSI_TOKEN_GET_URI) > 0 &&
           !strcmp(path, "/admission");
}

/* A browser does not tell a page why its WebSocket was refused. So a page can ask for /admission,
 * whose text is the status that would refuse it now, or is empty. */
static int tell_admission(const struct network *network, struct lws *socket)
{
    const char *status = server_check_upgrade(network, socket);
    char response[LWS_PRE + 192], *text = response + LWS_PRE;
    int size = snprintf(text, sizeof response - LWS_PRE,
                        "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                        status ? strlen(status) : 0, status ? status : "");
    lws_write(socket, (unsigned char *)text, (size_t)size, LWS_WRITE_HTTP_HEADERS);
    return -1;
}

static int add_token(const char *token, struct lws *socket, unsigned char **at, size_t room)
{
    char value[BEARER_BYTES];
    if (!token)
        return 0;
    int length = snprintf(value, sizeof value, "Bearer %s", token);
    return lws_add_http_header_by_token(socket, WSI_TOKEN_HTTP_AUTHORIZATION,
                                        (unsigned char *)value, length, at, *at + room);
}

static int open_peer(struct network *network, struct lws *socket, struct peer **peer)
{
    if (!(*peer = peer_open(network->broker)))
        return -1;
    (*peer)->socket = socket;
    if (network->settings->connect)
        client_connected(network, *peer);
    return 0;
}

static int on_socket(struct lws *socket, enum lws_callback_reasons reason, void *user, void *in,
                     size_t size)
{
    struct network *network = socket ? lws_context_user(lws_get_context(socket)) : NULL;
    struct peer **peer = user;
    if (!network)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return refuse_or_allow(network, socket, in);
    case LWS_CALLBACK_HTTP: /* for a path that is no file */
        return network->settings->pages && asks_for_admission(socket)
                   ? tell_admission(network, socket)
                   : lws_callback_http_dummy(socket, reason, user, in, size);
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION:
        *borrowed_name = '\0';
        return 0;
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return add_token(network->settings->token, socket, in, size);
    case LWS_CALLBACK_ESTABLISHED:
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        return open_peer(network, socket, peer);
    case LWS_CALLBACK_CLIENT_RECEIVE:
        lws_validity_confirmed(socket); /* a pong may be far back in the queue */
        /* fall through */
    case LWS_CALLBACK_RECEIVE:
        if (*peer)
            receive(*peer, in, size);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return *peer ? transmit(*peer) : 0;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        client_lost(network, in ? in : "no reason is known");
        return 0;
    case LWS_CALLBACK_CLIENT_CLOSED:
        client_lost(network, "the connection was closed");
        /* fall through */
    case LWS_CALLBACK_CLOSED:
        if (peer && *peer) {
            peer_close(*peer);
            *peer = NULL;
        }
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        server_forget(network, socket);
        return 0;
    case LWS_CALLBACK_RAW_RX_FILE:
        network->poller_ready = true;
        return 0;
    default:
        return lws_callback_http_dummy(socket, reason, user, in, size);
    }
}

#define PROTOCOL(text)                                                                             \
    {.name = (text),                                                                               \
     .callback = on_socket,                                                                        \
     .per_session_data_size = sizeof(struct peer *),                                               \
     .rx_buffer_size = 1 << 16,                                                                    \
     .tx_packet_size = 1 << 26}

static const struct lws_protocols PROTOCOLS[] = {
    PROTOCOL("rosbridge"), PROTOCOL(borrowed_name), {0}};

static int start_library(struct network *network, struct report *report)
{
    /* No pings, since a client that has stopped reading is no trouble; TCP finds dead ones. */
    static const lws_retry_bo_t no_pings;
    enum { OWN_DESCRIPTORS = 8, HANDSHAKE_SECONDS = 10 };
    static const struct lws_protocol_vhost_options others = {.name = "*",
                                                             .value = "application/octet-stream"};
    /* The library keeps the pointer; a process has one network at a time. */
    static struct lws_http_mount pages = {.mountpoint = "/",
                                          .mountpoint_len = 1,
                                          .origin_protocol = LWSMPRO_FILE,
                                          .def = "index.html",
                                          .extra_mimetypes = &others};
    pages.origin = network->settings->pages;
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   (network->url.secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = PROTOCOLS,
        .mounts = pages.origin ? &pages : NULL,
        .client_ssl_ca_filepath = network->settings->ca,
        .retry_and_idle_policy = &no_pings,
        .pt_serv_buf_size = 1 << 16,
        .max_http_header_data = 16384,
        .fd_limit_per_thread = MAX_CONNECTIONS + OWN_DESCRIPTORS,
        .max_http_header_pool = MAX_CONNECTIONS,
        .timeout_secs = HANDSHAKE_SECONDS,
        .ka_time = 30,
        .ka_probes = 3,
        .ka_interval = 10,
        .uid = (__typeof__(info.uid))-1, /* signed in older versions of the library */
        .gid = (__typeof__(info.gid))-1,
        .user = network,
    };
    lws_set_log_level(0, NULL);
    unsetenv("http_proxy"); /* the library would send even a loopback connection there */
    if (!(network->context = lws_create_context(&info)) ||
        !(network->host = lws_create_vhost(network->context, &info)))
        return report_error(report, NOWHERE, "libwebsockets cannot start");
    lws_sock_file_fd_type events = {.filefd =
                                        dup(network->poller->epoll)}; /* which it will close */
    if (!lws_adopt_descriptor_vhost(network->host, LWS_ADOPT_RAW_FILE_DESC, events, "rosbridge",
                                    NULL))
        return report_error(report, NOWHERE, "libwebsockets cannot watch a descriptor");
    return 0;
}

int network_open(struct network *network, struct broker *broker,
                 const struct network_settings *settings, struct report *report)
{
    *network = (struct network){
        .broker = broker,
        .settings = settings,
        .poller = broker->node->poller,
        .listener = -1,
    };
    const char *token = settings->token;
    if (token && (!*token || strlen(token) > TOKEN_BYTES || strpbrk(token, " \t\r\n")))
        return report_error(report, options_place("token", NULL),
                            "token cannot be used; expected 1 to %d bytes without spaces",
                            TOKEN_BYTES);
    if ((settings->connect ? client_open(network, report) : server_open(network, report)) < 0)
        return -1;
    return start_library(network, report);
}

void network_close(struct network *network)
{
    network->trouble_logged = true;
    if (network->context)
        lws_context_destroy(network->context);
    close(network->listener);
}

void network_serve(struct network *network)
{
    if (network->settings->connect)
        client_poll(network);
    else
        server_poll(network);
    int64_t now = clock_now();
    FOR_EACH_PEER (peer, network->broker) {
        int64_t due = peer_due(peer);
        if (peer->evicted)
            lws_set_timeout(peer->socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
        else if (due <= now)
            lws_callback_on_writable(peer->socket);
        else
            poller_wake_at(network->poller, due);
        update_flow_control(peer);
    }
    poller_arm(network->poller); /* lws_service ignores its own time-out */
    network->poller_ready = false;
    lws_service(network->context, 0);
    if (network->poller_ready && network->listener >= 0)
        server_accept(network);
}

static bool has_unsent(const struct network *network)
{
    FOR_EACH_PEER (peer, network->broker)
        if (peer_due(peer) == 0 || lws_partial_buffered(peer->socket))
            return true;
    return false;
}

void network_flush(struct network *network, int64_t deadline_ns)
{
    while (has_unsent(network) && clock_now() < deadline_ns) {
        poller_wake_at(network->poller, deadline_ns);
        network_serve(network);
    }
}
