/* As the client of a rosbridge_server. The server cannot say who listens, so it counts as a
 * subscriber of every output, and as a publisher of those inputs that time waits for.
 *
 * Nor does the protocol tell its ROS version, and a real server sends no status for what it
 * refuses. So unless the version is set, all is written as ROS_EITHER at first, and an empty header
 * goes round through the server on PROBE_TOPIC: it comes back with a `seq` only from ROS 1. */
#include <string.h>

#include "adapters/lib/rosbridge/broker.h"

#define PROBE_TOPIC "/yoke/version_probe"
#define PROBE_TIMEOUT_NS (3 * SECOND)

static struct packet *begin_about(struct peer *server, const char *op, const char *topic)
{
    struct packet *packet = packet_begin(&server->broker->pool, op, "");
    json_text(&packet->buffer.json, "topic", topic);
    return packet;
}

static void send_typed(struct peer *server, const char *op, const char *topic,
                       const struct ros_type *type, bool latched)
{
    struct packet *packet = begin_about(server, op, topic);
    json_text(&packet->buffer.json, "type", ROS_TYPE_NAME(type, server->broker->version));
    if (latched)
        json_bool(&packet->buffer.json, "latch", true);
    peer_send(server, packet_end(packet), 0);
}

static void declare(struct peer *server, struct topic *topic)
{
    bool input = topic->local->receive;
    if (topic->local->other_type && server->broker->node->settings->stamped)
        topic->type = topic->local->other_type;
    send_typed(server, input ? "subscribe" : "advertise", topic->name, topic->type,
               topic->local->flags & TOPIC_LATCHED);
    topic->undo_op = input ? "unsubscribe" : "unadvertise";
    if (!input)
        peer_subscribe(server, topic, (struct request){0});
    else if (topic->local->flags & TOPIC_AWAITED)
        peer_set_publishing(server, topic, true);
}

static void retract(struct peer *server, struct topic *topic)
{
    peer_send(server, packet_end(begin_about(server, topic->undo_op, topic->name)), 0);
    topic->undo_op = NULL;
    peer_unsubscribe(server, topic, NULL);
    peer_set_publishing(server, topic, false);
}

/* CameraInfo has other fields in each version, and ROS 1 has no rcl_interfaces/Log. */
static bool server_takes(const struct peer *server, const struct ros_type *type)
{
    if (type == &ros_log_type && server->broker->version == ROS_1)
        return false;
    return !server->probe_until_ns || (type != &ros_camera_info_type && type != &ros_log_type);
}

/* `key` is "service" or "action". One that leaves the world stays offered, and refuses its callers.
 */
static void offer(struct peer *server, const char *op, const char *key, const char *name,
                  const char *type)
{
    struct broker *broker = server->broker;
    if (table_get(&broker->offered, name))
        return;
    table_put(&broker->offered, name, broker, &broker->offered_names);
    struct packet *packet = packet_begin(&broker->pool, op, "");
    json_text(&packet->buffer.json, key, name);
    json_text(&packet->buffer.json, "type", type);
    peer_send(server, packet_end(packet), 0);
}

/* ROS 1 has neither simulation_interfaces nor the protocol's actions. */
static void offer_services_and_actions(struct peer *server)
{
    struct broker *broker = server->broker;
    char type[ROS_NAME_BYTES];
    for (const struct service *each = broker->services; each; each = each->next)
        if (broker->version == ROS_2 || strcmp(each->package, "simulation_interfaces") != 0)
            offer(server, "advertise_service", "service", each->name,
                  service_type_name(type, each, broker->version));
    for (const struct ros_action *each = ros_actions(broker->node); each; each = each->next)
        if (broker->version == ROS_2)
            offer(server, "advertise_action", "action", each->name, action_type_name(type, each));
}

void uplink_update(struct peer *server)
{
    for (struct topic *topic = server->broker->topics; topic; topic = topic->next) {
        bool offered = topic->local && server_takes(server, topic->type);
        if (offered && !topic->undo_op)
            declare(server, topic);
        else if (!offered && topic->undo_op)
            retract(server, topic);
    }
    offer_services_and_actions(server);
}

/* It is latched, as the server's subscriber may connect after the message has gone. */
static void send_probe(struct peer *server)
{
    server->probe_until_ns = clock_now() + PROBE_TIMEOUT_NS;
    send_typed(server, "advertise", PROBE_TOPIC, &ros_header_type, true);
    send_typed(server, "subscribe", PROBE_TOPIC, &ros_header_type, false);
    struct packet *packet = begin_about(server, "publish", PROBE_TOPIC);
    json_bool(&packet->buffer.json, "latch", true);
    ros_write_json(&packet->buffer, "msg", &ros_header_type, &(struct ros_header){0}, ROS_EITHER);
    peer_send(server, packet_end(packet), 0);
}

bool uplink_take_probe(struct peer *server, const cJSON *publish)
{
    const char *topic = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(publish, "topic"));
    if (!topic || strcmp(topic, PROBE_TOPIC) != 0)
        return false;
    if (server->broker->version != ROS_EITHER)
        return true;
    const cJSON *header = cJSON_GetObjectItemCaseSensitive(publish, "msg");
    server->broker->version = cJSON_GetObjectItemCaseSensitive(header, "seq") ? ROS_1 : ROS_2;
    server->probe_until_ns = 0;
    log_line("rosbridge: the server is in ROS %d", server->broker->version);
    peer_send(server, packet_end(begin_about(server, "unsubscribe", PROBE_TOPIC)), 0);
    peer_send(server, packet_end(begin_about(server, "unadvertise", PROBE_TOPIC)), 0);
    uplink_update(server);
    return true;
}

void uplink_poll(struct peer *server)
{
    if (!server->probe_until_ns || clock_now() < server->probe_until_ns)
        return;
    server->probe_until_ns = 0;
    log_line("rosbridge: the server has not sent " PROBE_TOPIC " back, so camera_info is written "
             "for ROS 2 until it does; allow that topic, or set `ros`");
    uplink_update(server);
}

void uplink_start(struct peer *server)
{
    struct broker *broker = server->broker;
    server->is_server = true;
    broker->version = (enum ros_version)broker->node->settings->version;
    if (broker->version == ROS_EITHER)
        send_probe(server);
    for (struct topic *topic = broker->topics; topic; topic = topic->next)
        topic->undo_op = NULL;
    arena_free(&broker->offered_names);
    broker->offered = (struct table){0};
    uplink_update(server);
}
