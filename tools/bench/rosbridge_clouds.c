/* Serves VLP-16 clouds as JSON to one client, as fast as it reads, until it leaves.
 *
 *     rosbridge_clouds yoke   each is encoded anew, queued and sent by the adapter's own code
 *     rosbridge_clouds bare   libwebsockets alone sends the same bytes, made once
 *
 * It prints its port and the size of a message. */
#include <libwebsockets.h>
#include <signal.h>
#include <string.h>

#include "adapters/lib/web/network.h"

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

static int serve_by_broker(struct broker *broker, const struct publication *cloud, size_t size)
{
    struct network_settings settings = {.listen = "127.0.0.1:0"};
    struct network network;
    struct report report;
    if (poller_open(broker->node->poller, &report) < 0 ||
        network_open(&network, broker, &settings, &report) < 0)
        return 1;
    printf("%s %zu\n", strrchr(network.address, ':') + 1, size);
    fflush(stdout);
    struct topic *topic = broker_add_topic(broker, cloud->topic, cloud->type);
    topic->local = &(struct ros_topic){.type = cloud->type};
    while (!broker->peers[0])
        network_serve(&network);
    peer_subscribe(broker->peers[0], topic, (struct request){0});
    while (topic->subscribers) {
        if (!topic->subscribers->queue.count)
            topic_publish(broker, topic, cloud->message, (struct ros_delivery){0});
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
    struct publication publication = {"/sim/velodyne_points", &ros_point_cloud_type, &cloud, ROS_2,
                                      .latched = false};
    struct ros_node node = {.poller = &(struct poller){0}};
    struct broker broker = {&node, .version = ROS_2};
    struct packet *ready = packet_publish(&broker.pool, &publication, AS_JSON);
    signal(SIGPIPE, SIG_IGN);
    int status = count > 1 && !strcmp(words[1], "bare")
                     ? serve_bare(ready)
                     : serve_by_broker(&broker, &publication, packet_size(ready));
    packet_release(ready);
    broker_free(&broker);
    return status;
}
