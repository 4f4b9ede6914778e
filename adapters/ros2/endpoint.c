/* A DDS writer or reader as ROS 2 names and describes it, and the peers that it is matched with. */
#include <ctype.h>
#include <openssl/sha.h>

#include "adapters/ros2/graph.h"

/* What the lists in one incoming message may take in memory. */
enum { DECODING_BUDGET = 16 << 20 };

bool is_ros2_name(const char *name)
{
    enum { LONGEST = 246 }; /* DDS takes 255 bytes, with "rq" before it and "Request" after */
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at == '/' ? !isalpha(at[1]) && at[1] != '_' : !isalnum(*at) && *at != '_')
            return false;
    return *name == '/' && strlen(name) <= LONGEST;
}

char *dds_type_name(char name[DDS_TYPE_BYTES], const struct ros_type *type)
{
    snprintf(name, DDS_TYPE_BYTES, "%s::%s::dds_::%s_", type->package,
             type->folder ? type->folder : "msg", type->name);
    return name;
}

static const char *type_hash(const struct ros_type *type, struct arena *arena)
{
    struct ros_buffer text = {0};
    const char *description = ros_type_description(&text, type);
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)description, strlen(description), hash);
    ros_buffer_free(&text);
    char digits[2 * sizeof hash + 1];
    for (size_t i = 0; i < sizeof hash; i++)
        snprintf(digits + 2 * i, 3, "%02x", hash[i]);
    return arena_format(arena, "RIHS01_%s", digits);
}

bool endpoint_open(struct graph *graph, struct endpoint *endpoint, const struct ros_type *type,
                   struct dds_endpoint_settings settings)
{
    if (endpoint->dds && endpoint->type == type)
        return true;
    endpoint_close(graph, endpoint);
    struct arena arena = {0};
    char type_name[DDS_TYPE_BYTES];
    settings.type = dds_type_name(type_name, type);
    settings.user_data = arena_format(&arena, "typehash=%s;", type_hash(type, &arena));
    settings.context = endpoint;
    endpoint->type = type;
    endpoint->is_writer = settings.is_writer;
    if (!(endpoint->dds = dds_endpoint_open(graph->participant, &settings, &endpoint->guid)))
        log_line("ros2: Fast DDS refuses the topic %s, so it is left out", settings.topic);
    graph->endpoints_changed = true;
    arena_free(&arena);
    return endpoint->dds;
}

void endpoint_close(struct graph *graph, struct endpoint *endpoint)
{
    if (!endpoint->dds)
        return;
    dds_endpoint_close(endpoint->dds);
    endpoint->dds = NULL;
    if (endpoint->channel && endpoint->channel->kind == OUTPUT)
        graph->subscriber_count -= match_count(endpoint);
    ros_buffer_free(&endpoint->matches);
    graph->endpoints_changed = true;
}

bool endpoint_set_matched(struct endpoint *endpoint, struct dds_guid peer, bool matched)
{
    size_t count = match_count(endpoint), index = 0;
    while (index < count && !same_guid(match_at(endpoint, index)->guid, peer))
        index++;
    if (matched == (index < count))
        return false;
    if (matched) {
        ros_buffer_append(&endpoint->matches, &(struct match){peer, NEVER}, sizeof(struct match));
    } else {
        *match_at(endpoint, index) = *match_at(endpoint, count - 1);
        endpoint->matches.size -= sizeof(struct match);
    }
    return true;
}

void channel_refuse(struct graph *graph, const struct channel *channel, const char *reason)
{
    struct report line;
    report_keep(&line, NOWHERE, "%s: %s", channel->name, reason);
    ros_log_refusal(graph->node, &graph->refusals, line.error);
}

void *endpoint_decode(struct graph *graph, const struct endpoint *reader, const void *bytes,
                      size_t size, struct arena *arena)
{
    void *message = ros_read_cdr(bytes, size, reader->type, DECODING_BUDGET, arena);
    if (!message) {
        yoke_count_drops(graph->node->client, 1);
        channel_refuse(
            graph, reader->channel,
            arena_format(arena, "it is not the CDR of a %s", ROS_TYPE_NAME(reader->type, ROS_2)));
    }
    return message;
}
