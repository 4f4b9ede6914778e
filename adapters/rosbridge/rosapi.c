#include "adapters/rosbridge/rosapi.h"

#include <string.h>

#define NODE "/yoke"
#define CLIENTS_NODE "/rosbridge_websocket" /* under which a rosbridge_server shows its clients */

struct query {
    struct broker *broker;
    const char *key;  /* of the answer */
    const char *text; /* the first argument, or NULL if the service takes none */
    const cJSON *arguments;
    struct ros_buffer *out;
    struct json *json;
};

#define FOR_EACH_TOPIC(topic, query)                                                               \
    for (const struct topic *(topic) = (query)->broker->topics; (topic); (topic) = (topic)->next)

static void topics(const struct query *query)
{
    json_begin_array(query->json, "topics");
    FOR_EACH_TOPIC (topic, query)
        json_text(query->json, NULL, topic->name);
    json_end_array(query->json);
    json_begin_array(query->json, "types");
    FOR_EACH_TOPIC (topic, query)
        json_text(query->json, NULL, ROS_TYPE_NAME(topic->type, query->broker->version));
    json_end_array(query->json);
}

static void topics_and_raw_types(const struct query *query)
{
    struct ros_buffer *text = &query->broker->pool.scratch;
    topics(query);
    json_begin_array(query->json, query->key);
    FOR_EACH_TOPIC (topic, query)
        json_text(query->json, NULL, ros_definition(text, topic->type, query->broker->version));
    json_end_array(query->json);
}

static void topic_type(const struct query *query)
{
    const struct topic *topic = broker_topic(query->broker, query->text);
    json_text(query->json, query->key,
              topic ? ROS_TYPE_NAME(topic->type, query->broker->version) : "");
}

static void topics_for_type(const struct query *query)
{
    const struct ros_type *type = ros_type_find(query->text);
    json_begin_array(query->json, query->key);
    FOR_EACH_TOPIC (topic, query)
        if (topic->type == type)
            json_text(query->json, NULL, topic->name);
    json_end_array(query->json);
}

static bool node_uses(const char *node, const struct topic *topic, bool publishing)
{
    if (names_match(NODE, node))
        return topic->local && publishing == !topic->local->receive;
    return names_match(CLIENTS_NODE, node) &&
           (publishing ? !!topic->publishers : !!topic->subscribers);
}

/* Both publishers and subscribers. */
static void users(const struct query *query)
{
    static const char *const nodes[] = {NODE, CLIENTS_NODE};
    const struct topic *topic = broker_topic(query->broker, query->text);
    json_begin_array(query->json, query->key);
    for (size_t i = 0; topic && i < COUNT_OF(nodes); i++)
        if (node_uses(nodes[i], topic, !strcmp(query->key, "publishers")))
            json_text(query->json, NULL, nodes[i]);
    json_end_array(query->json);
}

/* Those of a type, or all. */
static void services(const struct query *query)
{
    const char *type = query->text;
    json_begin_array(query->json, "services");
    for (const struct service *each = query->broker->services; each; each = each->next) {
        char name[ROS_NAME_BYTES];
        if (!type || !strcmp(type, service_type_name(name, each, ROS_1)) ||
            !strcmp(type, service_type_name(name, each, ROS_2)))
            json_text(query->json, NULL, each->name);
    }
    json_end_array(query->json);
}

static void service_type(const struct query *query)
{
    char name[ROS_NAME_BYTES];
    const struct service *service = broker_service(query->broker, query->text);
    json_text(query->json, query->key,
              service ? service_type_name(name, service, query->broker->version) : "");
}

static void service_node(const struct query *query)
{
    json_text(query->json, query->key, broker_service(query->broker, query->text) ? NODE : "");
}

static void action_servers(const struct query *query)
{
    json_begin_array(query->json, query->key);
    for (const struct ros_action *each = ros_actions(query->broker->node); each; each = each->next)
        json_text(query->json, NULL, each->name);
    json_end_array(query->json);
}

static void node_details(const struct query *query)
{
    for (int publishing = 0; publishing <= 1; publishing++) {
        json_begin_array(query->json, publishing ? "publishing" : "subscribing");
        FOR_EACH_TOPIC (topic, query)
            if (node_uses(query->text, topic, publishing))
                json_text(query->json, NULL, topic->name);
        json_end_array(query->json);
    }
    services(&(struct query){query->broker, .text = names_match(NODE, query->text) ? NULL : "",
                             .json = query->json});
}

static void describe_type(struct json *json, const struct ros_type *type, enum ros_version version)
{
    enum { NAMES, TYPES, LENGTHS, EXAMPLES };
    static const char *const columns[] = {"fieldnames", "fieldtypes", "fieldarraylen", "examples"};
    char name[ROS_NAME_BYTES];
    json_begin_object(json, NULL);
    json_text(json, "type", ros_type_name(name, type, ROS_1));
    for (size_t column = 0; column < COUNT_OF(columns); column++) {
        json_begin_array(json, columns[column]);
        for (const struct ros_field *field = type->fields; field->name; field++) {
            const char *texts[] = {
                [NAMES] = ros_field_name(field, version),
                [TYPES] = ros_field_type(name, field, version),
                [EXAMPLES] = field->length               ? "[]"
                             : field->type               ? "{}"
                             : field->kind == ROS_STRING ? ""
                                                         : "0",
            };
            if (texts[NAMES] && column == LENGTHS) /* rosapi has 0 and -1 the other way round */
                json_number(json, NULL, field->length > 0 ? field->length : -1 - field->length);
            else if (texts[NAMES])
                json_text(json, NULL, texts[column]);
        }
        json_end_array(json);
    }
    json_texts(json, "constnames", NULL, 0);
    json_texts(json, "constvalues", NULL, 0);
    json_end_object(json);
}

static void message_details(const struct query *query)
{
    const struct ros_type *type = ros_type_find(query->text), *types[ROS_MAX_CLOSURE];
    size_t count = type ? ros_type_closure(type, query->broker->version, types) : 0;
    json_begin_array(query->json, query->key);
    for (size_t i = 0; i < count; i++)
        describe_type(query->json, types[i], query->broker->version);
    json_end_array(query->json);
}

/* For an answer that never changes, `key` is the whole of it. */
static void constant(const struct query *query)
{
    fputs(query->key, query->json->out);
}

static void get_param(const struct query *query)
{
    const char *name = query->broker->version == ROS_1 ? "default" : "default_value";
    const char *fallback = cJSON_GetStringValue(call_argument(query->arguments, name, 1));
    json_text(query->json, query->key, fallback && *fallback ? fallback : "null");
}

static void get_time(const struct query *query)
{
    struct ros_time now = ros_time_of(query->broker->node->now_ns);
    ros_write_json(query->out, query->key, &ros_time_type, &now, query->broker->version);
}

static void get_ros_version(const struct query *query)
{
    json_whole(query->json, query->key, query->broker->version);
    json_text(query->json, "distro", query->broker->version == ROS_1 ? "noetic" : "jazzy");
}

static const struct row {
    const char *name, *type, *argument, *key;
    void (*write)(const struct query *query);
} ROWS[] = {
    {"topics", "Topics", NULL, "topics", topics},
    {"topics_and_raw_types", "TopicsAndRawTypes", NULL, "typedefs_full_text", topics_and_raw_types},
    {"topic_type", "TopicType", "topic", "type", topic_type},
    {"topics_for_type", "TopicsForType", "type", "topics", topics_for_type},
    {"publishers", "Publishers", "topic", "publishers", users},
    {"subscribers", "Subscribers", "topic", "subscribers", users},
    {"message_details", "MessageDetails", "type", "typedefs", message_details},
    {"services", "Services", NULL, "services", services},
    {"services_for_type", "ServicesForType", "type", "services", services},
    {"service_type", "ServiceType", "service", "type", service_type},
    {"service_node", "ServiceNode", "service", "node", service_node},
    {"nodes", "Nodes", NULL, "\"nodes\":[\"" NODE "\",\"" CLIENTS_NODE "\"]", constant},
    {"node_details", "NodeDetails", "node", "services", node_details},
    {"action_servers", "GetActionServers", NULL, "action_servers", action_servers},
    {"get_param_names", "GetParamNames", NULL, "\"names\":[]", constant},
    {"has_param", "HasParam", "name", "\"exists\":false", constant},
    {"get_param", "GetParam", "name", "value", get_param},
    {"get_time", "GetTime", NULL, "time", get_time},
    {"get_ros_version", "GetROSVersion", NULL, "version", get_ros_version},
};

static int answer(const struct invocation *in)
{
    const struct row *row = in->service->row;
    const char *text =
        row->argument ? cJSON_GetStringValue(call_argument(in->arguments, row->argument, 0)) : NULL;
    if (row->argument && !text)
        return report_error(in->report, NOWHERE, "the arguments are wrong; %s takes '%s', a string",
                            in->service->name, row->argument);
    row->write(
        &(struct query){in->node->backend, row->key, text, in->arguments, in->out, in->json});
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    const char *package = node->settings->version == ROS_1 ? "rosapi" : "rosapi_msgs";
    /* A rosbridge_server has its own. */
    for (size_t i = 0; !((struct bridge *)node)->network.settings->connect && i < COUNT_OF(ROWS);
         i++) {
        const char *name =
            ros_renamed(node, arena_format(&node->arena, "/rosapi/%s", ROWS[i].name));
        broker_add_service(node->backend, (struct service){.name = name,
                                                           .package = package,
                                                           .type = ROWS[i].type,
                                                           .answer = answer,
                                                           .row = &ROWS[i]});
    }
}

const struct ros_module rosapi_module = {.advertise = advertise};
