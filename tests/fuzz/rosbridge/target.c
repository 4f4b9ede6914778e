/* The rosbridge adapter and the viewer's server, but for their sockets, on the simulations that
 * seeds.py starts. An input's first byte chooses the settings. Each line after it is a byte that
 * says who speaks and how, and then a message. */
#include "tests/fuzz/target.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/lib/ros/node.h"
#include "adapters/rosbridge/rosapi.h"
#include "adapters/viewer/server/view.h"
#include "shm/base/text.h"

enum { SPEAKER = 1, UNFINISHED = 2, DEAF = 4, LEAVES = 8 }; /* bits of a line's first byte */
enum { SERVER, SOURCE, FOLLOW, UPLINK, VIEW, MODES };

static const struct ros_module *const FOR_ROS[] = {ROS_MODULES, &rosapi_module, NULL};
static const struct ros_module *const FOR_VIEW[] = {VIEW_MODULES, NULL};

int network_open(struct network *network, struct broker *broker,
                 const struct network_settings *settings, struct report *report)
{
    (void)broker, (void)report;
    network->settings = settings;
    return 0;
}

void network_close(struct network *network)
{
    (void)network;
}

void network_serve(struct network *network)
{
    (void)network;
}

void network_flush(struct network *network, int64_t deadline_ns)
{
    (void)network, (void)deadline_ns;
}

/* A client may ask for a billion steps, which would be the last thing that the kernel does here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_yoke_advance(yoke_client *client, uint64_t steps);
int __wrap_yoke_advance(yoke_client *client, uint64_t steps);
int __wrap_yoke_advance(yoke_client *client, uint64_t steps)
{
    return __real_yoke_advance(client, steps % 4);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Attaching takes long, so each bridge lasts for the run. One that follows needs its own world. */
static struct bridge *bridge_for(size_t mode)
{
    static struct bridge bridges[MODES];
    static struct bridge_settings settings[MODES];
    static char followed[NAME_BYTES];
    if (bridges[mode].node.client)
        return &bridges[mode];
    snprintf(followed, sizeof followed, "%s-follow", getenv("YOKE_NAME"));
    settings[mode].ros = (struct ros_settings){.participant = "fuzz", ROS_DEFAULT_SETTINGS};
    settings[mode].ros.simulation = mode == FOLLOW ? followed : NULL;
    settings[mode].ros.time = mode == FOLLOW ? "follow" : mode == SOURCE ? "source" : "sim";
    settings[mode].ros.version = mode == SOURCE ? 1 : 2;
    settings[mode].ros.skip_optional = mode == UPLINK;
    settings[mode].ros.observer = mode == VIEW;
    settings[mode].network.connect = mode == UPLINK ? "never dialled" : NULL;
    struct report report = {0};
    if (bridge_open(&bridges[mode], &settings[mode], mode == VIEW ? FOR_VIEW : FOR_ROS, &report))
        errx(1, "%s", report.error);
    return &bridges[mode];
}

/* A text frame that is not UTF-8 would cost the client its connection. */
static void check_text(const struct packet *packet)
{
    char *text =
        memcpy(allocate(packet_size(packet) + 1), packet_bytes(packet), packet_size(packet));
    for (size_t at = 0, size; at < packet_size(packet); at += size)
        if (!text[at] || !(size = text_character_size(text + at)))
            abort();
    cJSON *json = cJSON_ParseWithOpts(text, NULL, true);
    if (!cJSON_IsString(cJSON_GetObjectItemCaseSensitive(json, "op")))
        abort();
    cJSON_Delete(json);
    free(text);
}

static void hear(struct peer *peer)
{
    struct packet *packet;
    for (int i = 0; i < 64 && (packet = peer_next(peer, clock_now())); i++) {
        if (!packet->binary)
            check_text(packet);
        packet_release(packet);
    }
}

static void poll_node(struct bridge *bridge)
{
    if (ros_live_poll(&bridge->node) < 0) {
        warnx("a client has ended the adapter: %s", yoke_error());
        abort();
    }
}

static void speak(struct bridge *bridge, uint8_t how, const uint8_t *message, size_t size,
                  struct peer *peers[2])
{
    struct peer **peer = &peers[bridge->network.settings->connect ? 0 : how & SPEAKER];
    if (!*peer) {
        *peer = peer_open(&bridge->broker);
        if (bridge->network.settings->connect)
            uplink_start(*peer);
    }
    protocol_receive(*peer, message, size, !(how & UNFINISHED));
    poll_node(bridge);
    if (!(how & DEAF))
        hear(*peer);
    if (how & LEAVES) {
        peer_close(*peer);
        *peer = NULL;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct bridge *bridge = bridge_for(data[0] % MODES);
    struct peer *peers[2] = {0};
    for (size_t at = 1, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end ? (size_t)(end - data) - at : size - at;
        if (length)
            speak(bridge, data[at], data + at + 1, length - 1, peers);
    }
    FOR_EACH_PEER (peer, &bridge->broker) {
        hear(peer);
        peer_close(peer);
    }
    poll_node(bridge);
    if (bridge->broker.pool.used_bytes)
        abort();
    return 0;
}
