/* The operations of the rosbridge v2 protocol. */
#include <string.h>

#include "adapters/lib/rosbridge/broker.h"
#include "shm/base/hash.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

static const char *const ENCODINGS[] = {"none", "png", "cbor", "cbor-raw"};

/* A message being handled. Its operation returns 0, or with a reason -1 for an error or
 * ROS_IGNORED. */
struct incoming {
    struct peer *peer;
    struct broker *broker;
    const cJSON *json;
    char id[NAME_BYTES];
    int depth;     /* of nesting in "fragment" and "png" messages */
    bool answered; /* a service's response tells the caller of the error */
    struct report report;
};

#define ROWS(table) (table), COUNT_OF(table), sizeof *(table)
#define REFUSE(incoming, ...) report_error(&(incoming)->report, NOWHERE, __VA_ARGS__)
#define IGNORE(incoming, ...) (report_keep(&(incoming)->report, NOWHERE, __VA_ARGS__), ROS_IGNORED)

static void receive(struct peer *peer, const char *text, size_t size, int depth);

/* Clients write null for what they leave out. */
static const cJSON *member(const struct incoming *incoming, const char *key)
{
    const cJSON *found = cJSON_GetObjectItemCaseSensitive(incoming->json, key);
    return cJSON_IsNull(found) ? NULL : found;
}

/* With a NULL fallback the member is required. Returns NULL on an error. */
static const char *text_member(struct incoming *incoming, const char *key, const char *fallback)
{
    const cJSON *found = member(incoming, key);
    const char *text = found ? cJSON_GetStringValue(found) : fallback;
    if (!text)
        report_keep(&incoming->report, NOWHERE, "'%s' is %s; expected a string", key,
                    found ? "of another type" : "missing");
    return text;
}

static int size_member(struct incoming *incoming, const char *key, size_t *value)
{
    const cJSON *found = member(incoming, key);
    double number = found ? cJSON_GetNumberValue(found) : 0;
    if (!(number >= 0 && number <= INT32_MAX))
        return REFUSE(incoming, "'%s' is wrong; expected a number from 0 to %d", key, INT32_MAX);
    *value = (size_t)number;
    return 0;
}

/* Returns the index of the row that the member names, or -1. A row begins with its name. */
static int choice_member(struct incoming *incoming, const char *key, const char *fallback,
                         const void *rows, size_t count, size_t stride)
{
    const char *text = text_member(incoming, key, fallback);
    if (!text)
        return -1;
    struct hint hint = {.wrong = text};
    for (size_t i = 0; i < count; i++) {
        const char *name;
        memcpy((void *)&name, (const char *)rows + i * stride, sizeof name);
        if (!strcmp(text, name))
            return (int)i;
        hint_offer(&hint, name);
    }
    return REFUSE(incoming, "unknown %s '%.80s'; %s", key, text, hint_text(&hint));
}

static struct topic *known_topic(struct incoming *incoming)
{
    const char *name = text_member(incoming, "topic", NULL);
    struct topic *topic = name ? broker_topic(incoming->broker, name) : NULL;
    if (name && !topic) {
        struct hint hint = {.wrong = name};
        for (const struct topic *each = incoming->broker->topics; each; each = each->next)
            hint_offer(&hint, each->name);
        report_keep(&incoming->report, NOWHERE, "there is no topic '%.80s'; %s", name,
                    hint_text(&hint));
    }
    return topic;
}

static int check_new_topic(struct incoming *incoming, const char *name, const char *type)
{
    if (!name_is_valid(name))
        return REFUSE(incoming, "'%.80s' cannot name a topic; " NAME_RULE, name);
    if (!ros_type_find(type))
        return REFUSE(incoming, "unknown type '%.80s'; docs/ros.md lists those that are known",
                      type);
    size_t count = 0;
    for (const struct topic *each = incoming->broker->topics; each; each = each->next)
        count += !each->local;
    if (count >= MAX_CLIENT_TOPICS)
        return REFUSE(incoming, "clients already have %zu topics; unadvertise some", count);
    return 0;
}

/* Finds the topic and checks its type, or makes one of that type. */
static struct topic *typed_topic(struct incoming *incoming, const char *default_type)
{
    const char *name = text_member(incoming, "topic", NULL);
    const char *type = name ? text_member(incoming, "type", default_type) : NULL;
    if (!type)
        return NULL;
    if (!*type)
        return known_topic(incoming);
    struct topic *topic = broker_topic(incoming->broker, name);
    if (!topic)
        return check_new_topic(incoming, name, type) < 0
                   ? NULL
                   : broker_add_topic(incoming->broker, name, ros_type_find(type));
    if (topic->local && topic->local->other_type && ros_type_find(type) &&
        (ros_type_find(type) == topic->local->type ||
         ros_type_find(type) == topic->local->other_type))
        topic->type = ros_type_find(type);
    if (topic->type == ros_type_find(type))
        return topic;
    report_keep(&incoming->report, NOWHERE, "%s is not of type '%.80s'; it is %s", topic->name,
                type, ROS_TYPE_NAME(topic->type, incoming->broker->version));
    return NULL;
}

static int advertise(struct incoming *incoming)
{
    struct topic *topic = typed_topic(incoming, NULL);
    if (!topic)
        return -1;
    peer_set_publishing(incoming->peer, topic, true);
    latch_set(incoming->peer, topic, cJSON_IsTrue(member(incoming, "latch")));
    return 0;
}

static int unadvertise(struct incoming *incoming)
{
    struct topic *topic = known_topic(incoming);
    if (!topic)
        return cJSON_IsString(member(incoming, "topic")) ? ROS_IGNORED : -1;
    if (!peer_is_publishing(incoming->peer, topic))
        return IGNORE(incoming, "you have not advertised %s", topic->name);
    peer_set_publishing(incoming->peer, topic, false);
    broker_sweep(incoming->broker);
    return 0;
}

/* To the node, an input's stamp of 0 means "now", and unlike a real one it moves no clock. */
static void *read_published(struct incoming *incoming, const struct topic *topic, bool for_node,
                            struct arena *arena)
{
    struct ros_defaults defaults = broker_defaults(incoming->broker);
    if (for_node)
        defaults.now = (struct ros_time){0};
    return ros_read_json(member(incoming, "msg"), topic->type, defaults, arena, &incoming->report);
}

/* An input with two types has the one that was last advertised, unless a message has a field that
 * only the other knows. */
static void choose_type(struct topic *topic, const cJSON *message)
{
    struct ros_topic *local = topic->local;
    const struct ros_type *other = topic->type == local->type ? local->other_type : local->type;
    for (const struct ros_field *field = other->fields; field->name; field++)
        if (cJSON_GetObjectItemCaseSensitive(message, field->name))
            topic->type = other;
    local->received_type = topic->type;
}

static int publish(struct incoming *incoming)
{
    struct peer *peer = incoming->peer;
    if (peer->is_server && uplink_take_probe(peer, incoming->json))
        return 0;
    struct topic *topic = known_topic(incoming);
    if (!topic)
        return -1;
    if (topic->local && topic->local->other_type)
        choose_type(topic, member(incoming, "msg"));
    struct ros_node *node = incoming->broker->node;
    if (!topic->local && !topic->subscribers && node->stray_publisher)
        node->stray_publisher(node, topic->name, ROS_TYPE_NAME(topic->type, ROS_2));
    struct arena arena = {0};
    struct report *report = &incoming->report;
    bool latched =
        !peer->is_server && (cJSON_IsTrue(member(incoming, "latch")) || latch_is_set(peer, topic));
    const void *message = read_published(incoming, topic, false, &arena);
    int result = !message ? -1 : latched ? latch_admit(peer, topic, message, report) : 0;
    if (result == 0 && topic->local && topic->local->receive)
        result = topic->local->receive(node, topic->local,
                                       read_published(incoming, topic, true, &arena), report);
    if (result >= 0)
        peer_set_publishing(peer, topic, true);
    if (result >= 0 && latched)
        latch_keep(peer, topic, message);
    if (result >= 0 && !peer->is_server)
        topic_publish(incoming->broker, topic, message, (struct ros_delivery){0});
    if (result)
        report_keep(report, NOWHERE, "%s: %s", topic->name, report->error);
    arena_free(&arena);
    return result;
}

static int subscribe(struct incoming *incoming)
{
    struct request request = {.id = hash_text(HASH_START, incoming->id)};
    size_t throttle_ms;
    int encoding = choice_member(incoming, "compression", "none", ROWS(ENCODINGS));
    if (encoding < 0 || size_member(incoming, "throttle_rate", &throttle_ms) < 0 ||
        size_member(incoming, "queue_length", &request.queue_length) < 0 ||
        size_member(incoming, "fragment_size", &request.fragment_size) < 0)
        return -1;
    request.encoding = (enum encoding)encoding;
    request.throttle_ns = (int64_t)throttle_ms * MILLISECOND;
    if (request.queue_length > MAX_QUEUE_LENGTH)
        request.queue_length = MAX_QUEUE_LENGTH;
    struct topic *topic = typed_topic(incoming, "");
    if (!topic)
        return -1;
    if (!peer_subscribe(incoming->peer, topic, request))
        return REFUSE(incoming, "you already have %d subscriptions to %s; end some", MAX_REQUESTS,
                      topic->name);
    return 0;
}

static int unsubscribe(struct incoming *incoming)
{
    struct topic *topic = known_topic(incoming);
    uint64_t id = hash_text(HASH_START, incoming->id);
    if (!topic)
        return cJSON_IsString(member(incoming, "topic")) ? ROS_IGNORED : -1;
    if (!peer_unsubscribe(incoming->peer, topic, *incoming->id ? &id : NULL))
        return IGNORE(incoming, "you have no such subscription to %s", topic->name);
    broker_sweep(incoming->broker);
    return 0;
}

static int invoke(struct incoming *incoming, const struct service *service, const union call *call,
                  const cJSON *arguments)
{
    struct packet *reply = reply_begin(incoming->broker, call);
    int result = service->answer(&(struct invocation){incoming->broker->node, service, *call,
                                                      arguments, &incoming->report, &reply->buffer,
                                                      &reply->buffer.json});
    if (result == 0) {
        reply_send(incoming->broker, call, reply);
    } else {
        ros_buffer_flush(&reply->buffer); /* or its text would turn up in the packet's next use */
        packet_release(reply);
    }
    return result < 0 ? -1 : 0;
}

/* Reads whom to answer and how, from an operation that names its service or action by `key`. */
static int read_call(struct incoming *incoming, const char *key, union call *call)
{
    *call = (union call){.peer = incoming->peer->serial};
    const char *name = text_member(incoming, key, NULL);
    if (!name)
        return -1;
    text_copy(call->id, sizeof call->id, incoming->id);
    text_copy(call->service, sizeof call->service, name);
    call->wants_feedback = cJSON_IsTrue(member(incoming, "feedback"));
    incoming->answered = true;
    int encoding =
        choice_member(incoming, "compression", "none", ENCODINGS, AS_PNG + 1, sizeof *ENCODINGS);
    if (encoding < 0 || size_member(incoming, "fragment_size", &call->fragment_size) < 0)
        return -1;
    call->encoding = (enum encoding)encoding;
    const cJSON *arguments = member(incoming, "args");
    if (arguments && !cJSON_IsObject(arguments) && !cJSON_IsArray(arguments))
        return REFUSE(incoming, "'args' is wrong; expected an object or a list");
    return 0;
}

static int answer(struct incoming *incoming, const union call *call)
{
    const char *name = call->service;
    const struct service *service = broker_service(incoming->broker, name);
    if (service)
        return invoke(incoming, service, call, member(incoming, "args"));
    struct hint hint = {.wrong = name};
    for (service = incoming->broker->services; service; service = service->next)
        hint_offer(&hint, service->name);
    return REFUSE(incoming, "there is no service '%.80s'; %s", name, hint_text(&hint));
}

static int call_service(struct incoming *incoming)
{
    union call call;
    int result = read_call(incoming, "service", &call) < 0 ? -1 : answer(incoming, &call);
    if (result < 0 && incoming->answered)
        reply_failure(incoming->broker, &call, incoming->report.error);
    return result;
}

static int send_action_goal(struct incoming *incoming)
{
    union call call;
    int result = read_call(incoming, "action", &call);
    if (result == 0)
        result = goal_send(incoming->broker, &call, member(incoming, "args"), &incoming->report);
    if (result < 0 && incoming->answered)
        goal_refuse(incoming->broker, &call, incoming->report.error);
    return result;
}

static int cancel_action_goal(struct incoming *incoming)
{
    union call call;
    if (read_call(incoming, "action", &call) < 0)
        return -1;
    return goal_cancel(incoming->broker, &call)
               ? 0
               : IGNORE(incoming, "you have no such goal under way");
}

static int set_level(struct incoming *incoming)
{
    int level = choice_member(incoming, "level", NULL, ROWS(LEVEL_NAMES));
    if (level < 0)
        return -1;
    incoming->peer->level = (enum level)level;
    return 0;
}

static int status(struct incoming *incoming)
{
    const char *text = text_member(incoming, "msg", "");
    return incoming->peer->is_server && text ? REFUSE(incoming, "the server says: %s", text) : 0;
}

/* Both "fragment" and "png", which may come in fragments of its own. */
static int unwrap(struct incoming *incoming)
{
    enum { MAX_DEPTH = 2 };
    bool compressed = !strcmp(member(incoming, "op")->valuestring, "png");
    struct peer *peer = incoming->peer;
    size_t number, total;
    const char *data = text_member(incoming, "data", NULL);
    if (!data || size_member(incoming, "num", &number) < 0 ||
        size_member(incoming, "total", &total) < 0)
        return -1;
    if (incoming->depth == MAX_DEPTH)
        return REFUSE(incoming, "the message is wrapped too often; %d times will do", MAX_DEPTH);
    struct ros_buffer joined = {0}, expanded = {0}, *inner = &joined;
    int result = 1;
    if (compressed && !total)
        ros_buffer_append(&joined, data, strlen(data));
    else
        result = assembly_add(&peer->assembly, incoming->id, number, total, data, &joined,
                              &incoming->report);
    if (result == 0 && budget_admit(peer->broker, peer->assembly.bytes, &incoming->report) < 0) {
        assembly_clear(&peer->assembly);
        result = -1;
    }
    if (result == 1 && compressed) {
        inner = &expanded;
        if (png_expand(ros_buffer_text(&joined), inner, &incoming->report) < 0)
            result = -1;
    }
    if (result == 1)
        receive(peer, (const char *)inner->bytes, inner->size, incoming->depth + 1);
    ros_buffer_free(&joined);
    ros_buffer_free(&expanded);
    return result < 0 ? -1 : 0;
}

static const struct {
    const char *name;
    int (*perform)(struct incoming *incoming);
    bool confirmed; /* at the level "info" */
} OPERATIONS[] = {
    {"publish", publish, false},
    {"advertise", advertise, true},
    {"unadvertise", unadvertise, true},
    {"subscribe", subscribe, true},
    {"unsubscribe", unsubscribe, true},
    {"call_service", call_service, false},
    {"set_level", set_level, false},
    {"status", status, false},
    {"fragment", unwrap, false},
    {"png", unwrap, false},
    {"send_action_goal", send_action_goal, false},
    {"cancel_action_goal", cancel_action_goal, false},
};

static int read_id(struct incoming *incoming)
{
    cJSON *id = (cJSON *)member(incoming, "id");
    if (!id)
        return 0;
    if ((ros_is_text(id) || cJSON_IsNumber(id) || cJSON_IsRaw(id)) &&
        cJSON_PrintPreallocated(id, incoming->id, sizeof incoming->id, false))
        return 0;
    *incoming->id = '\0';
    return REFUSE(incoming, "'id' is wrong; expected a number or a string of up to 240 bytes");
}

static int perform(struct incoming *incoming)
{
    if (!cJSON_IsObject(incoming->json))
        return REFUSE(incoming, "the message is not an object; expected {\"op\": ...}");
    int index = read_id(incoming) < 0 ? -1 : choice_member(incoming, "op", NULL, ROWS(OPERATIONS));
    int result = index < 0 ? -1 : OPERATIONS[index].perform(incoming);
    if (result == 0 && OPERATIONS[index].confirmed)
        peer_status(incoming->peer, LEVEL_INFO, incoming->id, OPERATIONS[index].name);
    return result;
}

static void receive(struct peer *peer, const char *text, size_t size, int depth)
{
    struct incoming incoming = {.peer = peer, .broker = peer->broker, .depth = depth};
    cJSON *json = ros_parse(text, size, &incoming.report);
    incoming.json = json;
    int result = json ? perform(&incoming) : -1;
    if (result)
        peer_status(peer, result < 0 ? LEVEL_ERROR : LEVEL_WARNING, incoming.id,
                    incoming.report.error);
    if (result && !incoming.answered)
        ros_log_refusal(peer->broker->node, &peer->logged, incoming.report.error);
    cJSON_Delete(json);
}

void protocol_receive(struct peer *peer, const void *bytes, size_t size, bool last)
{
    enum { KEPT_BYTES = 256 << 10 };
    struct report report;
    if (!peer->overflowed && budget_admit(peer->broker, peer->inbox.size + size, &report) < 0) {
        peer_status(peer, LEVEL_ERROR, "", report.error);
        ros_log_refusal(peer->broker->node, &peer->logged, report.error);
        peer->overflowed = true;
        ros_buffer_free(&peer->inbox);
    }
    if (!peer->overflowed)
        ros_buffer_append(&peer->inbox, bytes, size);
    if (!last)
        return;
    if (!peer->overflowed)
        receive(peer, (const char *)peer->inbox.bytes, peer->inbox.size, 0);
    peer->overflowed = false;
    peer->inbox.size = 0;
    if (peer->inbox.capacity > KEPT_BYTES)
        ros_buffer_free(&peer->inbox);
}
