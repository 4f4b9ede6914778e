/* As a server: where it listens, and who may connect. The socket is our own, since libwebsockets
 * 4.1 binds every interface when it is given one. */
#include <arpa/inet.h>
#include <errno.h>
#include <libwebsockets.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/lib/web/network.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

bool split_authority(const char *text, char *host, size_t size, int *port)
{
    bool bracketed = *text == '[';
    const char *start = text + bracketed, *end = start + strcspn(start, bracketed ? "]" : ":");
    size_t length = (size_t)(end - start);
    if (!length || length >= size || (bracketed && !*end++))
        return false;
    text_copy(host, length + 1, start);
    uint64_t number;
    if (!*end)
        return true;
    if (*end != ':' || !number_parse_whole(end + 1, &number) || number > UINT16_MAX)
        return false;
    *port = (int)number;
    return true;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
}

static int bind_to(struct network *network, const struct addrinfo *address)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    network->listener = listener;
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, address->ai_addr, address->ai_addrlen) ||
        listen(listener, MAX_CONNECTIONS) ||
        getsockname(listener, (struct sockaddr *)&bound, &size) ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return -1;
    text_append(network->address, sizeof network->address,
                address->ai_family == AF_INET6 ? "ws://[%s]:%s" : "ws://%s:%s", host, port);
    poller_watch(network->poller, listener, true);
    return 0;
}

static int bind_to_any_port(struct network *network, struct addrinfo *address)
{
    close(network->listener);
    ((struct sockaddr_in *)address->ai_addr)->sin_port = 0; /* IPv6 has it in the same place */
    return bind_to(network, address);
}

int server_open(struct network *network, struct report *report)
{
    const struct network_settings *settings = network->settings;
    const char *wanted = settings->listen ? settings->listen : "127.0.0.1:9090";
    struct place place = options_place("listen", NULL);
    struct stat pages;
    if (settings->pages && (stat(settings->pages, &pages) < 0 || !S_ISDIR(pages.st_mode)))
        return report_error(report, options_place("pages", NULL),
                            "pages is '%s'; expected a folder", settings->pages);
    char host[256], service[16];
    int port = -1;
    if (!split_authority(wanted, host, sizeof host, &port) || port < 0)
        return report_error(report, place,
                            "listen is '%s'; expected HOST:PORT, as in 127.0.0.1:9090", wanted);
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *found;
    int result = getaddrinfo(strcmp(host, "localhost") ? host : "127.0.0.1", service,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result)
        return report_error(report, place, "cannot listen at %s: %s", wanted, gai_strerror(result));
    if (!is_loopback(found->ai_addr) && !settings->token)
        result = report_error(report, place,
                              "%s can be reached from other machines; set YOKE_ROS_TOKEN or give a "
                              "token, or listen at 127.0.0.1",
                              wanted);
    else if (bind_to(network, found) < 0 &&
             (!settings->any_port || bind_to_any_port(network, found) < 0))
        result = report_error(report, place, "cannot listen at %s: %s; port 0 takes a free one",
                              wanted, strerror(errno));
    freeaddrinfo(found);
    return result;
}

void server_poll(struct network *network)
{
    if (network->paused_until_ns && clock_now() >= network->paused_until_ns) {
        network->paused_until_ns = 0;
        poller_watch(network->poller, network->listener, true);
    }
    if (network->paused_until_ns)
        poller_wake_at(network->poller, network->paused_until_ns);
}

/* Out of descriptors, the listener stays readable, so watching it would be a busy loop. */
static void stop_listening(struct network *network)
{
    if (!network->trouble_logged)
        log_line("rosbridge: new clients must wait: %s", strerror(errno));
    network->trouble_logged = true;
    network->paused_until_ns = clock_now() + 100 * MILLISECOND;
    poller_watch(network->poller, network->listener, false);
}

void server_accept(struct network *network)
{
    static const char full[] = HTTP_REFUSAL("503 Service Unavailable");
    if (network->paused_until_ns)
        return;
    int connection = accept4(network->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
            stop_listening(network);
        return;
    }
    network->trouble_logged = false;
    if (network->connections == MAX_CONNECTIONS) {
        send(connection, full, sizeof full - 1, MSG_NOSIGNAL);
        close(connection);
        return;
    }
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(connection, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(connection, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    struct lws *socket = lws_adopt_socket_vhost(network->host, connection); /* or closes it */
    if (socket) {
        lws_set_opaque_user_data(socket, &network->connections);
        network->connections++;
    }
}

void server_forget(struct network *network, struct lws *socket)
{
    network->connections -= lws_get_opaque_user_data(socket) == &network->connections;
}

static bool is_token(const char *token, const char *given)
{
    size_t length = strlen(token);
    return strlen(given) == length && !lws_timingsafe_bcmp(token, given, (uint32_t)length);
}

static bool has_token(struct lws *socket, const char *token)
{
    char text[BEARER_BYTES];
    if (lws_hdr_copy(socket, text, sizeof text, WSI_TOKEN_HTTP_AUTHORIZATION) > 0 &&
        !strncasecmp(text, "Bearer ", 7) && is_token(token, text + 7))
        return true;
    for (int i = 0;
         lws_hdr_copy_fragment(socket, text, sizeof text, WSI_TOKEN_HTTP_URI_ARGS, i) > 0; i++)
        if (!strncmp(text, "token=", 6) && is_token(token, text + 6))
            return true;
    return false;
}

/* Against DNS rebinding: any site can point its own name at 127.0.0.1, so without a token only
 * these host names are trusted. */
static bool names_loopback(const char *authority)
{
    char host[256];
    struct in_addr address;
    if (!split_authority(authority, host, sizeof host, &(int){0}))
        return false;
    return !strcasecmp(host, "localhost") || !strcmp(host, "::1") ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool origin_is_allowed(const struct network_settings *settings, struct lws *socket)
{
    char origin[512], host[512];
    if (!lws_hdr_total_length(socket, WSI_TOKEN_ORIGIN))
        return true; /* not a browser */
    if (lws_hdr_copy(socket, origin, sizeof origin, WSI_TOKEN_ORIGIN) <= 0)
        return false;
    for (size_t i = 0; i < settings->allow_origin.count; i++)
        if (!strcmp(settings->allow_origin.items[i], "*") ||
            !strcasecmp(settings->allow_origin.items[i], origin))
            return true;
    const char *authority = strstr(origin, "://");
    if (authority && lws_hdr_copy(socket, host, sizeof host, WSI_TOKEN_HOST) > 0 &&
        !strcasecmp(authority + 3, host) && (settings->token || names_loopback(host)))
        return true;
    log_line("rosbridge: refused a page from %s; allow_origin would let it in", origin);
    return false;
}

const char *server_check_upgrade(const struct network *network, struct lws *socket)
{
    const struct network_settings *settings = network->settings;
    if (settings->token && !has_token(socket, settings->token))
        return "401 Unauthorized";
    if (!origin_is_allowed(settings, socket))
        return "403 Forbidden";
    if (settings->pages && !network->broker->node->client) /* the viewer, between two runs */
        return "502 Bad Gateway";
    for (size_t slot = 0; slot < MAX_PEERS; slot++)
        if (!network->broker->peers[slot])
            return NULL;
    return "503 Service Unavailable";
}
