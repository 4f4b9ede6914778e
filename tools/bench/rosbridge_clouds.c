/* Serves VLP-16 clouds as JSON to one client, as fast as it reads, until it leaves.
 *
 *     rosbridge_clouds yoke   each is encoded anew, queued and sent by the adapter's own code
 *     rosbridge_clouds bare   libwebsockets alone sends the same bytes, made once
 *
 * It prints its port and the size of a message. */
#include <libwebsockets.h>
#include <signal.h>
#include <string.h>

#include "adapters/rosbridge/network/network.h"

enum { POINTS = 16 * 1800 };

struct bare {
    struct packet *packet;
    bool done;
};

static int on_socket(struct lws *socket, enum lws_callback_reasons reason, void *user, void *in,
                     size_t size)
{
    (void)user, (void)in, (void)size;
    struct bare *bare = lws_context_user(lws_get_context(socket));
    bare->done |= reason == LWS_CALLBACK_CLOSED;
    if (reason == LWS_CALLBACK_SERVER_WRITEABLE &&
        lws_write(socket, packet_bytes(bare->packet), packet_size(bare->packet), LWS_WRITE_TEXT) <
            0)
        return -1;
    if (reason == LWS_CALLBACK_ESTABLISHED || reason == LWS_CALLBACK_SERVER_WRITEABLE)
        lws_callback_on_writable(socket);
    return 0;
}

static int serve_bare(struct packet *packet)
{
    static const struct lws_protocols protocols[] = {
        {.name = "bare", .callback = on_socket, .tx_packet_size = 1 << 26}, {0}};
    struct bare bare = {packet, false};
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_DISABLE_IPV6,
        .iface = "127.0.0.1",
        .protocols = protocols,
        .uid = -1,
        .gid = -1,
        .user = &bare,
    };
    lws_set_log_level(0, NULL);
    struct lws_context *context = lws_create_context(&info);
    struct lws_vhost *host = context ? lws_create_vhost(context, &info) : NULL;
    if (!host)
        return 1;
    printf("%d %zu\n", lws_get_vhost_listen_port(host), packet_size(packet));
    fflush(stdout);
    while (!bare.done && lws_service(context, 0) >= 0)
        continue;
    lws_context_destroy(context);
    return 0;
}

static int serve_by_hub(struct hub *hub, const struct publication *cloud, size_t size)
{
    struct settings settings = DEFAULT_SETTINGS;
    settings.listen = "127.0.0.1:0";
    struct network network;
    if (network_open(&network, hub, &settings, &(struct report){0}) < 0)
        return 1;
    printf("%s %zu\n", strrchr(network.address, ':') + 1, size);
    fflush(stdout);
    struct topic *topic = hub_add_topic(hub, cloud->topic, cloud->type);
    topic->offer.type = cloud->type;
    while (!hub->peers[0])
        network_serve(&network);
    peer_subscribe(hub->peers[0], topic, (struct request){0});
    while (topic->subscribers) {
        if (!topic->subscribers->queue.count)
            topic_publish(hub, topic, cloud->message, (struct origin){0});
        network_serve(&network);
    }
    network_close(&network);
    return 0;
}

int main(int count, char **words)
{
    static yoke_point points[POINTS];
    for (int i = 0; i < POINTS; i++)
        points[i] = (yoke_point){sinf((float)i), cosf((float)i), 1, 100, (uint16_t)(i % 16), 0};
    struct ros_point_cloud cloud = ros_velodyne_cloud(points, POINTS);
    struct publication publication = {
        "/sim/velodyne_points", &ros_point_cloud_type, &cloud, ROS_2, {0}};
    struct hub hub = {.version = ROS_2};
    struct packet *ready = packet_publish(&hub.pool, &publication, AS_JSON);
    signal(SIGPIPE, SIG_IGN);
    int status = count > 1 && !strcmp(words[1], "bare")
                     ? serve_bare(ready)
                     : serve_by_hub(&hub, &publication, packet_size(ready));
    packet_release(ready);
    hub_free(&hub);
    return status;
}
