#include "adapters/rosbridge/hub/hub.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/text.h"

bool name_is_valid(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] == '/')
        length++;
    return !name[length] && length > (*name == '/') && length <= 250;
}

bool names_match(const char *full, const char *given)
{
    return !strcmp(full + 1, given + (*given == '/'));
}

struct topic *hub_topic(const struct hub *hub, const char *name)
{
    struct topic *topic = hub->topics;
    while (topic && !names_match(topic->name, name))
        topic = topic->next;
    return topic;
}

struct service *hub_service(const struct hub *hub, const char *name)
{
    struct service *service = hub->services;
    while (service && !names_match(service->name, name))
        service = service->next;
    return service;
}

struct topic *hub_add_topic(struct hub *hub, const char *name, const struct ros_type *type)
{
    struct topic *topic = allocate(sizeof *topic), **end = &hub->topics;
    text_append(topic->name, sizeof topic->name, "/%s", name + (*name == '/'));
    topic->type = type;
    while (*end)
        end = &(*end)->next;
    return *end = topic;
}

void hub_add_service(struct hub *hub, const struct service *service)
{
    struct service **end = &hub->services;
    while (*end)
        end = &(*end)->next;
    *end = allocate(sizeof **end);
    **end = *service;
}

void hub_withdraw(struct hub *hub)
{
    for (struct topic *topic = hub->topics; topic; topic = topic->next)
        topic->offer = (struct offer){0};
    for (struct service *service; (service = hub->services); free(service))
        hub->services = service->next;
}

void hub_sweep(struct hub *hub)
{
    for (struct topic **link = &hub->topics, *topic; (topic = *link);) {
        if (topic->offer.type || topic->subscribers || topic->publishers) {
            link = &topic->next;
        } else {
            *link = topic->next;
            free(topic);
        }
    }
}

void hub_free(struct hub *hub)
{
    hub_withdraw(hub);
    FOR_EACH_PEER (peer, hub)
        peer_close(peer);
    hub_sweep(hub);
    pool_free(&hub->pool);
}

bool topic_is_wanted(const struct topic *topic)
{
    for (const struct subscription *each = topic->subscribers; each; each = each->next_of_topic)
        if (subscription_takes(each, clock_now()))
            return true;
    return false;
}

static void encode(struct hub *hub, const struct publication *publication, enum encoding encoding,
                   struct packet *packets[ENCODING_COUNT])
{
    enum encoding plain = encoding == AS_PNG ? AS_JSON : encoding;
    if (!packets[plain])
        packets[plain] = packet_publish(&hub->pool, publication, plain);
}

void topic_publish(struct hub *hub, struct topic *topic, const void *message, struct origin origin)
{
    struct publication publication = {topic->name, topic->type, message, hub->version, hub->now};
    struct packet *packets[ENCODING_COUNT] = {0};
    int64_t now = clock_now();
    for (struct subscription *each = topic->subscribers; each; each = each->next_of_topic)
        if (subscription_takes(each, now))
            encode(hub, &publication, each->terms.encoding, packets);
    bool intact = (!origin.frame || yoke_intact(origin.frame)) &&
                  (!origin.capture || yoke_capture_intact(origin.capture));
    hub->drops += !intact;
    topic->sequence += intact && !hub->greeting;
    for (struct subscription *each = topic->subscribers; each; each = each->next_of_topic) {
        if (!intact || !subscription_takes(each, now))
            continue;
        if (each->terms.encoding == AS_PNG && !packets[AS_PNG])
            packets[AS_PNG] = packet_compress(packets[AS_JSON]);
        subscription_push(each, packets[each->terms.encoding], now);
    }
    for (size_t i = 0; i < ENCODING_COUNT; i++)
        packet_release(packets[i]);
    budget_enforce(hub);
}

static struct packet *begin_response(struct hub *hub, const struct call *call, bool result)
{
    struct packet *packet = packet_begin(&hub->pool, "service_response", call->id);
    json_text(&packet->buffer.json, "service", call->service);
    json_bool(&packet->buffer.json, "result", result);
    return packet;
}

static void send_response(struct hub *hub, const struct call *call, struct packet *packet)
{
    if (call->encoding == AS_PNG) {
        struct packet *plain = packet;
        packet = packet_compress(plain);
        packet_release(plain);
    }
    FOR_EACH_PEER (peer, hub) {
        if (peer->serial == call->peer) {
            peer_send(peer, packet, call->fragment_size);
            return;
        }
    }
    packet_release(packet);
}

struct packet *reply_begin(struct hub *hub, const struct call *call)
{
    struct packet *packet = begin_response(hub, call, true);
    json_begin_object(&packet->buffer.json, "values");
    return packet;
}

void reply_send(struct hub *hub, const struct call *call, struct packet *packet)
{
    json_end_object(&packet->buffer.json);
    send_response(hub, call, packet_end(packet));
}

void reply_failure(struct hub *hub, const struct call *call, const char *reason)
{
    struct packet *packet = begin_response(hub, call, false);
    json_text(&packet->buffer.json, "values", reason);
    send_response(hub, call, packet_end(packet));
}

char *service_type_name(char name[ROS_NAME_BYTES], const struct service *service,
                        enum ros_version version)
{
    snprintf(name, ROS_NAME_BYTES, "%s/%s%s", service->package, version == ROS_2 ? "srv/" : "",
             service->type);
    return name;
}

const cJSON *call_argument(const cJSON *arguments, const char *name, int rank)
{
    return cJSON_IsArray(arguments) ? cJSON_GetArrayItem(arguments, rank)
                                    : cJSON_GetObjectItemCaseSensitive(arguments, name);
}
