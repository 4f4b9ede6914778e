/* As the client of a rosbridge_server. It cannot say who listens, so it subscribes to everything.
 */
#include "adapters/rosbridge/hub/hub.h"

static struct packet *begin_about(struct peer *server, const char *op, const struct topic *topic)
{
    struct packet *packet = packet_begin(&server->hub->pool, op, "");
    json_text(&packet->buffer.json, "topic", topic->name);
    return packet;
}

static void introduce(struct peer *server, struct topic *topic)
{
    bool input = topic->offer.consume;
    struct packet *packet = begin_about(server, input ? "subscribe" : "advertise", topic);
    json_text(&packet->buffer.json, "type", ROS_TYPE_NAME(topic->type, server->hub->version));
    if (topic->offer.latched)
        json_bool(&packet->buffer.json, "latch", true);
    peer_send(server, packet_end(packet), 0);
    topic->told = input ? "unsubscribe" : "unadvertise";
    if (!input)
        peer_subscribe(server, topic, (struct request){0});
}

static void retract(struct peer *server, struct topic *topic)
{
    peer_send(server, packet_end(begin_about(server, topic->told, topic)), 0);
    topic->told = NULL;
    peer_unsubscribe(server, topic, NULL);
    peer_set_publishing(server, topic, false);
}

void uplink_update(struct peer *server)
{
    for (struct topic *topic = server->hub->topics; topic; topic = topic->next) {
        if (topic->offer.type && !topic->told)
            introduce(server, topic);
        else if (!topic->offer.type && topic->told)
            retract(server, topic);
    }
}

void uplink_greet(struct peer *server)
{
    struct hub *hub = server->hub;
    server->is_server = true;
    for (struct topic *topic = hub->topics; topic; topic = topic->next)
        topic->told = NULL;
    uplink_update(server);
    for (const struct service *service = hub->services; service; service = service->next) {
        char type[ROS_NAME_BYTES];
        struct packet *packet = packet_begin(&hub->pool, "advertise_service", "");
        json_text(&packet->buffer.json, "service", service->name);
        json_text(&packet->buffer.json, "type", service_type_name(type, service, hub->version));
        peer_send(server, packet_end(packet), 0);
    }
}
