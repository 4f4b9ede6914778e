/* Queues publications, replies and statuses for the peers. */
#include "adapters/lib/rosbridge/broker.h"

const char *const LEVEL_NAMES[] = {"none", "error", "warning", "info"};

void peer_send(struct peer *peer, struct packet *packet, size_t fragment_size)
{
    packet->fragment_size = fragment_size;
    if (peer->replies.count)
        packet_trim(packet);
    queue_push(&peer->replies, packet);
    packet_release(packet);
    budget_enforce(peer->broker);
}

/* In any encoding but PNG, for which it gives the JSON to be compressed. */
static struct packet *encode(struct broker *broker, const struct topic *topic, const void *message,
                             enum encoding encoding)
{
    struct publication publication = {topic->name,
                                      topic->type,
                                      message,
                                      broker->version,
                                      ros_time_of(broker->node->now_ns),
                                      .latched =
                                          topic->local && topic->local->flags & TOPIC_LATCHED};
    return packet_publish(&broker->pool, &publication, encoding == AS_PNG ? AS_JSON : encoding);
}

/* Releases the plain packet. */
static struct packet *compress_instead(struct packet *plain)
{
    struct packet *packet = packet_compress(plain);
    packet_release(plain);
    return packet;
}

void subscription_send(struct subscription *subscription, const void *message)
{
    struct broker *broker = subscription->peer->broker;
    enum encoding encoding = subscription->merged.encoding;
    struct packet *packet = encode(broker, subscription->topic, message, encoding);
    if (encoding == AS_PNG)
        packet = compress_instead(packet);
    bool is_new = subscription->is_new;
    subscription_push(subscription, packet, clock_now());
    subscription->is_new = is_new;
    packet_release(packet);
    budget_enforce(broker);
}

bool topic_publish(struct broker *broker, struct topic *topic, const void *message,
                   struct ros_delivery delivery)
{
    struct packet *packets[ENCODING_COUNT] = {0};
    int64_t now = clock_now();
    for (struct subscription *each = topic->subscribers; each; each = each->next_of_topic) {
        enum encoding plain = each->merged.encoding == AS_PNG ? AS_JSON : each->merged.encoding;
        if (!packets[plain] && subscription_takes(each, now, delivery.new_only))
            packets[plain] = encode(broker, topic, message, plain);
    }
    bool intact = ros_source_intact(delivery);
    topic->sequence += intact && !delivery.new_only;
    if (topic->local)
        topic->local->sequence = topic->sequence;
    for (struct subscription *each = topic->subscribers; each; each = each->next_of_topic) {
        if (!intact || !subscription_takes(each, now, delivery.new_only))
            continue;
        if (each->merged.encoding == AS_PNG && !packets[AS_PNG])
            packets[AS_PNG] = packet_compress(packets[AS_JSON]);
        subscription_push(each, packets[each->merged.encoding], now);
    }
    for (size_t i = 0; i < ENCODING_COUNT; i++)
        packet_release(packets[i]);
    budget_enforce(broker);
    return intact;
}

static struct packet *begin_response(struct broker *broker, const union call *call, bool result)
{
    struct packet *packet = packet_begin(&broker->pool, "service_response", call->id);
    json_text(&packet->buffer.json, "service", call->service);
    json_bool(&packet->buffer.json, "result", result);
    return packet;
}

struct peer *broker_caller(const struct broker *broker, const union call *call)
{
    FOR_EACH_PEER (peer, broker)
        if (peer->serial == call->peer)
            return peer;
    return NULL;
}

void reply_packet(struct broker *broker, const union call *call, struct packet *packet)
{
    struct peer *peer = broker_caller(broker, call);
    if (peer)
        peer_send(peer, call->encoding == AS_PNG ? compress_instead(packet) : packet,
                  call->fragment_size);
    else
        packet_release(packet);
}

struct packet *reply_begin(struct broker *broker, const union call *call)
{
    struct packet *packet = begin_response(broker, call, true);
    json_begin_object(&packet->buffer.json, "values");
    return packet;
}

void reply_send(struct broker *broker, const union call *call, struct packet *packet)
{
    json_end_object(&packet->buffer.json);
    reply_packet(broker, call, packet_end(packet));
}

void reply_message(void *broker, const struct ros_call *opaque, const struct ros_type *type,
                   const void *message)
{
    const union call *call = &(union call){.opaque = *opaque};
    struct packet *packet = begin_response(broker, call, true);
    ros_write_json(&packet->buffer, "values", type, message, ((struct broker *)broker)->version);
    reply_packet(broker, call, packet_end(packet));
}

void reply_failure(struct broker *broker, const union call *call, const char *reason)
{
    struct packet *packet = begin_response(broker, call, false);
    json_text(&packet->buffer.json, "values", reason);
    reply_packet(broker, call, packet_end(packet));
}

void peer_status(struct peer *peer, enum level level, const char *id, const char *text)
{
    enum { MAX_UNREAD = 256 };
    /* A server would not pass it on to the node at fault. */
    if (peer->is_server || level > peer->level || peer->replies.count >= MAX_UNREAD)
        return;
    struct packet *packet = packet_begin(&peer->broker->pool, "status", id);
    json_text(&packet->buffer.json, "level", LEVEL_NAMES[level]);
    json_text(&packet->buffer.json, "msg", text);
    peer_send(peer, packet_end(packet), 0);
}
