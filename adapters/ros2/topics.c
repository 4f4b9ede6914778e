/* Publishing to subscribers, and receiving from publishers. */
#include "adapters/ros2/graph.h"

/* Each side of a match learns of it by itself. What is sent before a subscriber has done so may be
 * lost, so it is given this long before it is sent the present state. */
#define GREETING_DELAY_NS (100 * MILLISECOND)

/* A subscriber that confirms nothing for this long is no longer waited for. */
#define CONGESTION_TIMEOUT_NS (10 * SECOND)

enum { STATE_DEPTH = 100, CAPTURE_DEPTH = 10, DDS_TOPIC_BYTES = NAME_BYTES + 2 };

static const char *dds_topic_name(char name[DDS_TOPIC_BYTES], const struct channel *channel)
{
    snprintf(name, DDS_TOPIC_BYTES, "rt%s", channel->name);
    return name;
}

/* A reliable writer suits both kinds of subscriber, and costs a best-effort one nothing. */
bool output_open(struct graph *graph, struct channel *channel)
{
    const struct ros_topic *topic = channel->topic;
    bool latched = topic->flags & TOPIC_LATCHED;
    struct dds_endpoint_settings settings = {
        .topic = dds_topic_name((char[DDS_TOPIC_BYTES]){0}, channel),
        .is_writer = true,
        .durable = latched || topic->type == &ros_log_type,
        .depth = latched                        ? 1
                 : topic->flags & TOPIC_CAPTURE ? CAPTURE_DEPTH
                                                : STATE_DEPTH,
    };
    channel->needs_first =
        latched && !(topic->flags & TOPIC_UNCHANGED && channel->endpoints[WRITER].dds);
    graph->node->has_new_subscribers |= latched;
    return endpoint_open(graph, &channel->endpoints[WRITER], topic->type, settings);
}

bool input_open_reader(struct graph *graph, struct channel *channel, size_t index)
{
    struct dds_endpoint_settings settings = {
        .topic = dds_topic_name((char[DDS_TOPIC_BYTES]){0}, channel),
        .best_effort = index & BEST_EFFORT,
    };
    return endpoint_open(graph, &channel->endpoints[index],
                         index & OTHER_TYPE ? channel->topic->other_type : channel->topic->type,
                         settings);
}

bool channel_has_peers(const struct channel *channel)
{
    size_t count = 0;
    for (size_t i = 0; i < MAX_ENDPOINTS; i++)
        count += match_count(&channel->endpoints[i]);
    return count;
}

void topic_update_peers(struct graph *graph, struct channel *channel)
{
    struct ros_topic *topic = channel->topic;
    topic->has_peers = channel_has_peers(channel);
    topic->arrivals = channel->arrivals;
    if (topic->peers_changed)
        topic->peers_changed(graph->node, topic);
}

void topic_matches_changed(struct graph *graph, struct endpoint *endpoint, bool added)
{
    struct channel *channel = endpoint->channel;
    channel->arrivals += added;
    if (channel->kind == OUTPUT)
        graph->subscriber_count += added ? 1 : (size_t)-1;
    /* DDS itself sends a new subscriber the last message of a latched topic. */
    if (channel->kind == OUTPUT && added && !(channel->topic->flags & TOPIC_LATCHED)) {
        int64_t due_ns = clock_now() + GREETING_DELAY_NS;
        match_at(endpoint, match_count(endpoint) - 1)->greet_ns = due_ns;
        graph->next_greeting_ns = clock_earlier(graph->next_greeting_ns, due_ns);
    }
    topic_update_peers(graph, channel);
}

/* Marks the subscribers whose greeting has come due with a time of 0. */
void topics_greet(struct graph *graph, int64_t now_ns)
{
    graph->next_greeting_ns = NEVER;
    for (const struct channel *channel = graph->channels; channel; channel = channel->next) {
        for (size_t i = 0; i < match_count(&channel->endpoints[WRITER]); i++) {
            struct match *match = match_at(&channel->endpoints[WRITER], i);
            if (match->greet_ns > now_ns) {
                graph->next_greeting_ns = clock_earlier(graph->next_greeting_ns, match->greet_ns);
            } else {
                match->greet_ns = 0;
                graph->node->has_new_subscribers = true;
                poller_wake_at(graph->node->poller, 0);
            }
        }
    }
}

bool topic_is_wanted(void *backend, const struct ros_topic *topic, bool new_only)
{
    if (!topic)
        return ((const struct graph *)backend)->subscriber_count;
    const struct channel *channel = topic->handle;
    if (topic->flags & TOPIC_LATCHED) /* its history must be up to date before anyone comes */
        return !new_only || channel->needs_first;
    for (size_t i = 0; i < match_count(&channel->endpoints[WRITER]); i++)
        if (!new_only || !match_at(&channel->endpoints[WRITER], i)->greet_ns)
            return true;
    return false;
}

bool topic_publish(void *backend, struct ros_topic *topic, const void *message,
                   struct ros_delivery delivery)
{
    struct graph *graph = backend;
    struct channel *channel = topic->handle;
    const struct endpoint *writer = &channel->endpoints[WRITER];
    if (delivery.new_only && !topic_is_wanted(graph, topic, true))
        return true;
    graph->cdr.size = graph->readers.size = 0;
    ros_write_binary(&graph->cdr, topic->type, message, ROS_2);
    if (!ros_source_intact(delivery))
        return false;
    channel->needs_first = false;
    for (size_t i = 0; i < match_count(writer); i++) {
        struct match *match = match_at(writer, i);
        if (delivery.new_only && match->greet_ns)
            continue;
        if (delivery.new_only)
            ros_buffer_append(&graph->readers, &match->guid, sizeof match->guid);
        match->greet_ns = NEVER;
    }
    return dds_write(
        writer->dds,
        &(struct dds_sample){graph->cdr.bytes, graph->cdr.size, (const void *)graph->readers.bytes,
                             .reader_count = graph->readers.size / sizeof(struct dds_guid)});
}

/* Whether the next image or cloud would push one that a subscriber still lacks out of a history. */
bool topics_are_congested(void *backend)
{
    struct graph *graph = backend;
    bool congested = false;
    for (struct channel *channel = graph->channels; channel; channel = channel->next) {
        if (!channel->topic || !(channel->topic->flags & TOPIC_CAPTURE))
            continue;
        if (dds_unconfirmed(channel->endpoints[WRITER].dds) < CAPTURE_DEPTH / 2)
            channel->congested_since_ns = 0;
        else if (!channel->congested_since_ns)
            channel->congested_since_ns = clock_now();
        congested |= channel->congested_since_ns &&
                     clock_now() < channel->congested_since_ns + CONGESTION_TIMEOUT_NS;
    }
    return congested;
}

void topic_receive(struct graph *graph, struct endpoint *reader, const struct dds_event *sample)
{
    struct channel *channel = reader->channel;
    /* A reliable publisher is matched with a best-effort reader too, and must not count twice. */
    if ((reader - channel->endpoints) & BEST_EFFORT && !remote_is_best_effort(graph, sample->peer))
        return;
    struct arena arena = {0};
    struct report report = {0};
    const void *message = endpoint_decode(graph, reader, sample->bytes, sample->size, &arena);
    channel->topic->received_type = reader->type;
    if (message && channel->topic->receive(graph->node, channel->topic, message, &report))
        channel_refuse(graph, channel, report.error);
    arena_free(&arena);
}
