/* As a client: connecting, and connecting again. */
#include <libwebsockets.h>
#include <string.h>
#include <unistd.h>

#include "adapters/lib/web/network.h"
#include "shm/base/text.h"

#define FIRST_BACKOFF_NS (100 * MILLISECOND)
#define LAST_BACKOFF_NS (2 * SECOND)

static bool parse_url(const char *text, struct url *url)
{
    url->secure = !strncmp(text, "wss://", 6);
    if (!url->secure && strncmp(text, "ws://", 5) != 0)
        return false;
    text += url->secure ? 6 : 5;
    size_t length = strcspn(text, "/?");
    if (length >= sizeof url->authority || strlen(text) >= sizeof url->path - 1 ||
        strpbrk(text, " \r\n") || memchr(text, '@', length))
        return false;
    text_copy(url->authority, length + 1, text);
    text_append(url->path, sizeof url->path, "/%s", text + length + (text[length] == '/'));
    url->port = url->secure ? 443 : 80;
    return split_authority(url->authority, url->host, sizeof url->host, &url->port) && url->port;
}

int client_open(struct network *network, struct report *report)
{
    const struct network_settings *settings = network->settings;
    if (!parse_url(settings->connect, &network->url))
        return report_error(report, options_place("connect", NULL),
                            "connect is '%.*s'; expected ws://HOST:PORT or wss://HOST:PORT",
                            (int)strcspn(settings->connect, "?"), settings->connect);
    if (settings->ca && access(settings->ca, R_OK) < 0)
        return report_error(report, options_place("ca", NULL),
                            "ca is '%s'; expected a PEM file that can be read", settings->ca);
    text_append(network->address, sizeof network->address, "%s://%s",
                network->url.secure ? "wss" : "ws", network->url.authority);
    network->backoff_ns = FIRST_BACKOFF_NS;
    return 0;
}

void client_poll(struct network *network)
{
    static const lws_retry_bo_t pings = {.secs_since_valid_ping = 10,
                                         .secs_since_valid_hangup = 60};
    FOR_EACH_PEER (peer, network->broker)
        uplink_poll(peer);
    if (!network->uplink && clock_now() >= network->reconnect_ns) {
        const struct url *url = &network->url;
        network->reconnect_ns = clock_now() + network->backoff_ns;
        network->backoff_ns = clock_earlier(2 * network->backoff_ns, LAST_BACKOFF_NS);
        lws_client_connect_via_info(&(struct lws_client_connect_info){
            .context = network->context,
            .vhost = network->host,
            .address = url->host,
            .port = url->port,
            .host = url->authority,
            .path = url->path,
            .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT | (url->secure ? LCCSCF_USE_SSL : 0),
            .alpn = "http/1.1",
            .local_protocol_name = "rosbridge",
            .retry_and_idle_policy = &pings,
            .pwsi = &network->uplink,
        });
    }
    if (!network->uplink)
        poller_wake_at(network->poller, network->reconnect_ns);
}

void client_connected(struct network *network, struct peer *server)
{
    log_line("rosbridge: connected to %s", network->address);
    network->trouble_logged = false;
    network->backoff_ns = FIRST_BACKOFF_NS;
    uplink_start(server);
}

void client_lost(struct network *network, const char *reason)
{
    if (!network->trouble_logged)
        log_line("rosbridge: no connection to %s (%s); trying again", network->address, reason);
    network->trouble_logged = true;
    network->uplink = NULL;
}
