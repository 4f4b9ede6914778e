/* As the client of a rosbridge_server. The server cannot say who listens, so it counts as a
 * subscriber of every output. */
#include "adapters/lib/rosbridge/broker.h"

static struct packet *begin_about(struct peer *server, const char *op, const struct topic *topic)
{
    struct packet *packet = packet_begin(&server->broker->pool, op, "");
    json_text(&packet->buffer.json, "topic", topic->name);
    return packet;
}

static void declare(struct peer *server, struct topic *topic)
{
    bool input = topic->local->receive;
    struct packet *packet = begin_about(server, input ? "subscribe" : "advertise", topic);
    json_text(&packet->buffer.json, "type", ROS_TYPE_NAME(topic->type, server->broker->version));
    if (topic->local->flags & TOPIC_LATCHED)
        json_bool(&packet->buffer.json, "latch", true);
    peer_send(server, packet_end(packet), 0);
    topic->undo_op = input ? "unsubscribe" : "unadvertise";
    if (!input)
        peer_subscribe(server, topic, (struct request){0});
}

static void retract(struct peer *server, struct topic *topic)
{
    peer_send(server, packet_end(begin_about(server, topic->undo_op, topic)), 0);
    topic->undo_op = NULL;
    peer_unsubscribe(server, topic, NULL);
    peer_set_publishing(server, topic, false);
}

void uplink_update(struct peer *server)
{
    for (struct topic *topic = server->broker->topics; topic; topic = topic->next) {
        if (topic->local && !topic->undo_op)
            declare(server, topic);
        else if (!topic->local && topic->undo_op)
            retract(server, topic);
    }
}

void uplink_start(struct peer *server)
{
    struct broker *broker = server->broker;
    server->is_server = true;
    for (struct topic *topic = broker->topics; topic; topic = topic->next)
        topic->undo_op = NULL;
    uplink_update(server);
    for (const struct service *service = broker->services; service; service = service->next) {
        char type[ROS_NAME_BYTES];
        struct packet *packet = packet_begin(&broker->pool, "advertise_service", "");
        json_text(&packet->buffer.json, "service", service->name);
        json_text(&packet->buffer.json, "type", service_type_name(type, service, broker->version));
        peer_send(server, packet_end(packet), 0);
    }
}
