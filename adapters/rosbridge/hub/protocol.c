/* The operations of the rosbridge v2 protocol. */
#include <string.h>

#include "adapters/rosbridge/hub/hub.h"
#include "shm/base/hash.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

static const char *const LEVELS[] = {"none", "error", "warning", "info", NULL};
static const char *const ENCODINGS[] = {"none", "png", "cbor", "cbor-raw", NULL};

/* One message. Its operation returns 0, or with a reason -1 for an error or IGNORED. */
struct exchange {
    struct peer *peer;
    struct hub *hub;
    const cJSON *json;
    char id[NAME_BYTES];
    int depth; /* in fragments and images */
    struct report report;
};

#define REFUSE(exchange, ...) report_error(&(exchange)->report, NOWHERE, __VA_ARGS__)
#define IGNORE(exchange, ...) (report_keep(&(exchange)->report, NOWHERE, __VA_ARGS__), IGNORED)

static void receive(struct peer *peer, const char *text, size_t size, int depth);

static void protocol_status(struct peer *peer, enum level level, const char *id, const char *text)
{
    enum { MAX_UNREAD = 256 };
    if (level > peer->level || peer->replies.count >= MAX_UNREAD)
        return;
    if (peer->is_server) { /* which would not pass it on to the node at fault */
        if (clock_now() >= peer->quiet_until_ns) {
            log_line("rosbridge: %s", text);
            peer->quiet_until_ns = clock_now() + SECOND;
        }
        return;
    }
    struct packet *packet = packet_begin(&peer->hub->pool, "status", id);
    json_text(&packet->buffer.json, "level", LEVELS[level]);
    json_text(&packet->buffer.json, "msg", text);
    peer_send(peer, packet_end(packet), 0);
}

/* Clients write null for what they leave out. */
static const cJSON *member(const struct exchange *exchange, const char *key)
{
    const cJSON *found = cJSON_GetObjectItemCaseSensitive(exchange->json, key);
    return cJSON_IsNull(found) ? NULL : found;
}

/* With a NULL fallback the member is required. Returns NULL on an error. */
static const char *text_member(struct exchange *exchange, const char *key, const char *fallback)
{
    const cJSON *found = member(exchange, key);
    const char *text = found ? cJSON_GetStringValue(found) : fallback;
    if (!text)
        report_keep(&exchange->report, NOWHERE, "'%s' is %s; expected a string", key,
                    found ? "of another type" : "missing");
    return text;
}

static int size_member(struct exchange *exchange, const char *key, size_t *value)
{
    const cJSON *found = member(exchange, key);
    double number = found ? cJSON_GetNumberValue(found) : 0;
    if (!(number >= 0 && number <= INT32_MAX))
        return REFUSE(exchange, "'%s' is wrong; expected a number from 0 to %d", key, INT32_MAX);
    *value = (size_t)number;
    return 0;
}

/* Returns an index into the choices, or -1. */
static int choice_member(struct exchange *exchange, const char *key, const char *fallback,
                         const char *const *choices)
{
    const char *text = text_member(exchange, key, fallback);
    if (!text)
        return -1;
    struct hint hint = {.wrong = text};
    for (int i = 0; choices[i]; i++) {
        if (!strcmp(text, choices[i]))
            return i;
        hint_offer(&hint, choices[i]);
    }
    return REFUSE(exchange, "unknown %s '%.80s'; %s", key, text, hint_text(&hint));
}

static struct topic *known_topic(struct exchange *exchange)
{
    const char *name = text_member(exchange, "topic", NULL);
    struct topic *topic = name ? hub_topic(exchange->hub, name) : NULL;
    if (name && !topic) {
        struct hint hint = {.wrong = name};
        for (const struct topic *each = exchange->hub->topics; each; each = each->next)
            hint_offer(&hint, each->name);
        report_keep(&exchange->report, NOWHERE, "there is no topic '%.80s'; %s", name,
                    hint_text(&hint));
    }
    return topic;
}

static int check_new_topic(struct exchange *exchange, const char *name, const char *type)
{
    if (!name_is_valid(name))
        return REFUSE(exchange, "'%.80s' cannot name a topic; " NAME_RULE, name);
    if (!ros_type_find(type))
        return REFUSE(exchange, "unknown type '%.80s'; docs/ros.md lists those that are known",
                      type);
    size_t count = 0;
    for (const struct topic *each = exchange->hub->topics; each; each = each->next)
        count += !each->offer.type;
    if (count >= MAX_CLIENT_TOPICS)
        return REFUSE(exchange, "clients already have %zu topics; unadvertise some", count);
    return 0;
}

/* Finds the topic and checks its type, or makes one of that type. */
static struct topic *typed_topic(struct exchange *exchange, const char *default_type)
{
    const char *name = text_member(exchange, "topic", NULL);
    const char *type = name ? text_member(exchange, "type", default_type) : NULL;
    if (!type)
        return NULL;
    if (!*type)
        return known_topic(exchange);
    struct topic *topic = hub_topic(exchange->hub, name);
    if (!topic)
        return check_new_topic(exchange, name, type) < 0
                   ? NULL
                   : hub_add_topic(exchange->hub, name, ros_type_find(type));
    if (topic->type == ros_type_find(type))
        return topic;
    report_keep(&exchange->report, NOWHERE, "%s is not of type '%.80s'; it is %s", topic->name,
                type, ROS_TYPE_NAME(topic->type, exchange->hub->version));
    return NULL;
}

static int advertise(struct exchange *exchange)
{
    struct topic *topic = typed_topic(exchange, NULL);
    if (!topic)
        return -1;
    peer_set_publishing(exchange->peer, topic, true);
    return 0;
}

static int unadvertise(struct exchange *exchange)
{
    struct topic *topic = known_topic(exchange);
    if (!topic)
        return cJSON_IsString(member(exchange, "topic")) ? IGNORED : -1;
    if (!peer_is_publishing(exchange->peer, topic))
        return IGNORE(exchange, "you have not advertised %s", topic->name);
    peer_set_publishing(exchange->peer, topic, false);
    hub_sweep(exchange->hub);
    return 0;
}

static void pass_on(struct exchange *exchange, struct topic *topic, const cJSON *json,
                    void *message)
{
    const cJSON *header = cJSON_GetObjectItemCaseSensitive(json, "header");
    if (topic->type->fields->type == &ros_header_type &&
        !cJSON_GetObjectItemCaseSensitive(header, "stamp"))
        ((struct ros_header *)message)->stamp = exchange->hub->now;
    if (!exchange->peer->is_server)
        topic_publish(exchange->hub, topic, message, (struct origin){0});
}

static int publish(struct exchange *exchange)
{
    struct topic *topic = known_topic(exchange);
    if (!topic)
        return -1;
    struct arena arena = {0};
    struct report *report = &exchange->report;
    const cJSON *json = member(exchange, "msg");
    void *message = ros_read_json(json, topic->type, &arena, report);
    int result = message ? 0 : -1;
    if (message && topic->offer.consume)
        result = topic->offer.consume(exchange->hub->bridge, topic, message, report);
    if (result >= 0) {
        peer_set_publishing(exchange->peer, topic, true);
        pass_on(exchange, topic, json, message);
    }
    if (result)
        report_keep(report, NOWHERE, "%s: %s", topic->name, report->error);
    arena_free(&arena);
    return result;
}

static uint64_t hash_of(const char *text)
{
    return hash_bytes(HASH_START, text, strlen(text));
}

static int subscribe(struct exchange *exchange)
{
    struct request request = {.id = hash_of(exchange->id)};
    size_t throttle_ms;
    int encoding = choice_member(exchange, "compression", "none", ENCODINGS);
    if (encoding < 0 || size_member(exchange, "throttle_rate", &throttle_ms) < 0 ||
        size_member(exchange, "queue_length", &request.queue_length) < 0 ||
        size_member(exchange, "fragment_size", &request.fragment_size) < 0)
        return -1;
    request.encoding = (enum encoding)encoding;
    request.throttle_ns = (int64_t)throttle_ms * MILLISECOND;
    if (request.queue_length > MAX_QUEUE_LENGTH)
        request.queue_length = MAX_QUEUE_LENGTH;
    struct topic *topic = typed_topic(exchange, "");
    if (!topic)
        return -1;
    if (!peer_subscribe(exchange->peer, topic, request))
        return REFUSE(exchange, "you already have %d subscriptions to %s; end some", MAX_REQUESTS,
                      topic->name);
    return 0;
}

static int unsubscribe(struct exchange *exchange)
{
    struct topic *topic = known_topic(exchange);
    uint64_t id = hash_of(exchange->id);
    if (!topic)
        return cJSON_IsString(member(exchange, "topic")) ? IGNORED : -1;
    if (!peer_unsubscribe(exchange->peer, topic, *exchange->id ? &id : NULL))
        return IGNORE(exchange, "you have no such subscription to %s", topic->name);
    hub_sweep(exchange->hub);
    return 0;
}

static int answer(struct exchange *exchange, const char *name, struct call *call)
{
    static const char *const text_encodings[] = {"none", "png", NULL};
    int encoding = choice_member(exchange, "compression", "none", text_encodings);
    if (encoding < 0 || size_member(exchange, "fragment_size", &call->fragment_size) < 0)
        return -1;
    call->encoding = (enum encoding)encoding;
    const cJSON *arguments = member(exchange, "args");
    if (arguments && !cJSON_IsObject(arguments) && !cJSON_IsArray(arguments))
        return REFUSE(exchange, "'args' is wrong; expected an object or a list");
    const struct service *service = hub_service(exchange->hub, name);
    if (service)
        return service->answer(exchange->hub->bridge, service, call, arguments, &exchange->report);
    struct hint hint = {.wrong = name};
    for (service = exchange->hub->services; service; service = service->next)
        hint_offer(&hint, service->name);
    return REFUSE(exchange, "there is no service '%.80s'; %s", name, hint_text(&hint));
}

static int call_service(struct exchange *exchange)
{
    const char *name = text_member(exchange, "service", NULL);
    if (!name)
        return -1;
    struct call call = {.peer = exchange->peer->serial};
    text_copy(call.id, sizeof call.id, exchange->id);
    text_copy(call.service, sizeof call.service, name);
    int result = answer(exchange, name, &call);
    if (result < 0)
        reply_failure(exchange->hub, &call, exchange->report.error);
    return result;
}

static int set_level(struct exchange *exchange)
{
    int level = choice_member(exchange, "level", NULL, LEVELS);
    if (level < 0)
        return -1;
    exchange->peer->level = (enum level)level;
    return 0;
}

static int status(struct exchange *exchange)
{
    const char *text = text_member(exchange, "msg", "");
    return exchange->peer->is_server && text ? REFUSE(exchange, "the server says: %s", text) : 0;
}

/* Both "fragment" and "png", which may come in fragments of its own. */
static int unwrap(struct exchange *exchange, bool compressed)
{
    enum { MAX_DEPTH = 2 };
    struct peer *peer = exchange->peer;
    size_t number, total;
    const char *data = text_member(exchange, "data", NULL);
    if (!data || size_member(exchange, "num", &number) < 0 ||
        size_member(exchange, "total", &total) < 0)
        return -1;
    if (exchange->depth == MAX_DEPTH)
        return REFUSE(exchange, "the message is wrapped too often; %d times will do", MAX_DEPTH);
    struct ros_buffer joined = {0}, expanded = {0}, *inner = &joined;
    int result = 1;
    if (compressed && !total)
        ros_buffer_append(&joined, data, strlen(data));
    else
        result = assembly_add(&peer->assembly, exchange->id, number, total, data, &joined,
                              &exchange->report);
    if (result == 0 && budget_admit(peer->hub, peer->assembly.bytes, &exchange->report) < 0) {
        assembly_clear(&peer->assembly);
        result = -1;
    }
    if (result == 1 && compressed) {
        *ros_buffer_extend(&joined, 1) = '\0';
        inner = &expanded;
        if (png_expand((const char *)joined.bytes, inner, &exchange->report) < 0)
            result = -1;
    }
    if (result == 1)
        receive(peer, (const char *)inner->bytes, inner->size, exchange->depth + 1);
    ros_buffer_free(&joined);
    ros_buffer_free(&expanded);
    return result < 0 ? -1 : 0;
}

static int fragment(struct exchange *exchange)
{
    return unwrap(exchange, false);
}

static int png(struct exchange *exchange)
{
    return unwrap(exchange, true);
}

static const struct operation {
    const char *name;
    int (*perform)(struct exchange *exchange);
    bool confirmed; /* at the level "info" */
} OPERATIONS[] = {
    {"publish", publish, false},        {"advertise", advertise, true},
    {"unadvertise", unadvertise, true}, {"subscribe", subscribe, true},
    {"unsubscribe", unsubscribe, true}, {"call_service", call_service, false},
    {"set_level", set_level, false},    {"status", status, false},
    {"fragment", fragment, false},      {"png", png, false},
};

static int read_id(struct exchange *exchange)
{
    cJSON *id = (cJSON *)member(exchange, "id");
    if (!id)
        return 0;
    bool good = (cJSON_IsString(id) || cJSON_IsNumber(id)) &&
                cJSON_PrintPreallocated(id, exchange->id, sizeof exchange->id, false);
    text_make_printable(exchange->id);
    if (good)
        return 0;
    *exchange->id = '\0';
    return REFUSE(exchange, "'id' is wrong; expected a number or a string of up to 240 bytes");
}

static int perform(struct exchange *exchange)
{
    if (!cJSON_IsObject(exchange->json))
        return REFUSE(exchange, "the message is not an object; expected {\"op\": ...}");
    const char *name = read_id(exchange) < 0 ? NULL : text_member(exchange, "op", NULL);
    if (!name)
        return -1;
    for (const struct operation *each = OPERATIONS; each < OPERATIONS + COUNT_OF(OPERATIONS);
         each++) {
        if (strcmp(name, each->name) != 0)
            continue;
        int result = each->perform(exchange);
        if (result == 0 && each->confirmed)
            protocol_status(exchange->peer, LEVEL_INFO, exchange->id, name);
        return result;
    }
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < COUNT_OF(OPERATIONS); i++)
        hint_offer(&hint, OPERATIONS[i].name);
    return REFUSE(exchange, "unknown op '%.80s'; %s", name, hint_text(&hint));
}

static void receive(struct peer *peer, const char *text, size_t size, int depth)
{
    struct exchange exchange = {.peer = peer, .hub = peer->hub, .depth = depth};
    cJSON *json = ros_parse(text, size, &exchange.report);
    exchange.json = json;
    int result = json ? perform(&exchange) : -1;
    if (result)
        protocol_status(peer, result < 0 ? LEVEL_ERROR : LEVEL_WARNING, exchange.id,
                        exchange.report.error);
    cJSON_Delete(json);
}

void protocol_receive(struct peer *peer, const void *bytes, size_t size, bool last)
{
    enum { KEPT_BYTES = 256 << 10 };
    struct report report;
    if (!peer->overflowed && budget_admit(peer->hub, peer->inbox.size + size, &report) < 0) {
        protocol_status(peer, LEVEL_ERROR, "", report.error);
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
    if (peer->inbox.room > KEPT_BYTES)
        ros_buffer_free(&peer->inbox);
}
