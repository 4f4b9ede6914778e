/* The channels that the mapping declares, and the events that come for them. */
#include "adapters/ros2/graph.h"

#include <errno.h>

enum { KEY_BYTES = NAME_BYTES + 2 };

static const char *key_of(char key[KEY_BYTES], enum channel_kind kind, const char *name)
{
    snprintf(key, KEY_BYTES, "%d%s", kind, name);
    return key;
}

struct channel *graph_channel(struct graph *graph, enum channel_kind kind, const char *name)
{
    struct channel *channel =
        table_get(&graph->channels_by_key, key_of((char[KEY_BYTES]){0}, kind, name));
    return channel && (channel->topic || channel->service) ? channel : NULL;
}

static struct channel *find_or_add(struct graph *graph, enum channel_kind kind, const char *name)
{
    char key[KEY_BYTES];
    struct channel *channel = table_get(&graph->channels_by_key, key_of(key, kind, name));
    if (!channel) {
        channel = ARENA_NEW(&graph->arena, struct channel, 1);
        *channel = (struct channel){graph->channels, kind, .name = arena_text(&graph->arena, name)};
        for (size_t i = 0; i < MAX_ENDPOINTS; i++)
            channel->endpoints[i].channel = channel;
        table_put(&graph->channels_by_key, key, channel, &graph->arena);
        graph->channels = channel;
        if (!is_ros2_name(name))
            log_line(
                "ros2: %s is left out, as ROS 2 allows no such name; give it another with `rename`",
                name);
    }
    return is_ros2_name(name) ? channel : NULL;
}

static bool declare_topic(void *backend, struct ros_topic *topic)
{
    struct graph *graph = backend;
    /* Whoever owns time may publish a /clock, and two would make every node's time jump. */
    if (topic->type == &ros_clock_type && topic->flags & TOPIC_OPTIONAL &&
        !graph->node->settings->topics.count)
        return false;
    struct channel *channel = find_or_add(graph, topic->receive ? INPUT : OUTPUT, topic->name);
    if (!channel)
        return false;
    channel->topic = topic;
    if (!(topic->receive ? remotes_fit_readers(graph, channel) : output_open(graph, channel))) {
        channel->topic = NULL;
        return false;
    }
    topic->handle = channel;
    topic->has_peers = channel_has_peers(channel);
    topic->arrivals = channel->arrivals;
    return true;
}

static void declare_service(void *backend, const struct ros_service *service)
{
    struct channel *channel = find_or_add(backend, SERVICE, service->name);
    if (channel) {
        channel->service = service;
        if (!service_open(backend, channel))
            channel->service = NULL;
    }
}

static void withdraw(void *backend)
{
    for (struct channel *each = ((struct graph *)backend)->channels; each; each = each->next) {
        each->topic = NULL;
        each->service = NULL;
    }
}

static void sweep(void *backend)
{
    struct graph *graph = backend;
    for (struct channel *channel = graph->channels; channel; channel = channel->next)
        for (size_t i = 0; !channel->topic && !channel->service && i < MAX_ENDPOINTS; i++)
            endpoint_close(graph, &channel->endpoints[i]);
}

const struct ros_transport graph_transport = {
    .advertise = declare_topic,
    .subscribe = declare_topic,
    .serve = declare_service,
    .publish = topic_publish,
    .reply = service_reply,
    .withdraw = withdraw,
    .sweep = sweep,
    .wants = topic_is_wanted,
    .is_congested = topics_are_congested,
};

static void handle(void *context, struct dds_event *event)
{
    struct graph *graph = context;
    if (event->kind == DDS_FOUND || event->kind == DDS_LOST) {
        remotes_note(graph, event);
        return;
    }
    struct endpoint *endpoint = event->context;
    struct channel *channel = endpoint->channel;
    if (!channel || !endpoint->dds || !same_guid(endpoint->guid, event->local))
        return; /* it is the node list's, or was for an endpoint that has since been closed */
    /* Another thread reports a match, so a writer's first sample can come before that. */
    bool matched = event->kind != DDS_UNMATCHED;
    if (endpoint_set_matched(endpoint, event->peer, matched) && channel->topic)
        topic_matches_changed(graph, endpoint, matched);
    if (event->kind == DDS_SAMPLE && channel->topic)
        topic_receive(graph, endpoint, event);
    else if (event->kind == DDS_SAMPLE)
        service_receive(graph, channel, event);
}

void graph_receive(struct graph *graph)
{
    if (graph->node->input_full) { /* confirmations still count, and samples wait in the inbox */
        dds_receive(graph->participant);
        return;
    }
    inbox_expect(&graph->inbox);
    dds_receive(graph->participant);
    yoke_count_drops(graph->node->client, inbox_empty(&graph->inbox, handle, graph));
}

void graph_poll(struct graph *graph)
{
    int64_t now_ns = clock_now();
    services_release_replies(graph, now_ns);
    if (now_ns >= graph->next_greeting_ns)
        topics_greet(graph, now_ns);
    if (now_ns >= graph->next_survey_ns)
        remotes_survey(graph, now_ns);
    if (graph->is_listening == graph->node->input_full) {
        graph->is_listening = !graph->is_listening;
        poller_watch(graph->node->poller, graph->inbox.descriptor, graph->is_listening);
    }
    if (graph->endpoints_changed)
        node_list_publish(graph);
    poller_wake_at(graph->node->poller, graph->next_greeting_ns);
}

void graph_flush(struct graph *graph, int64_t deadline_ns)
{
    for (const struct channel *channel = graph->channels; channel; channel = channel->next) {
        const struct endpoint *writer =
            &channel->endpoints[channel->kind == SERVICE ? REPLIES : WRITER];
        while (writer->dds && writer->is_writer && dds_unconfirmed(writer->dds) &&
               clock_now() < deadline_ns) {
            clock_sleep_until(clock_now() + MILLISECOND);
            dds_receive(graph->participant);
        }
    }
}

int graph_open(struct graph *graph, struct dds_settings settings, struct report *report)
{
    graph->next_greeting_ns = graph->next_survey_ns = NEVER;
    if (inbox_open(&graph->inbox) < 0)
        return report_error(report, NOWHERE, "cannot make descriptors: %s", strerror(errno));
    settings.user_data = "enclave=/;";
    settings.polled = true;
    settings.notify = inbox_add;
    settings.listener = &graph->inbox;
    if (!(graph->participant = dds_open(&settings, &graph->guid)) || !node_list_open(graph))
        return report_error(report, NOWHERE,
                            "cannot join ROS domain %u; check that the loopback interface is up "
                            "and that the domain has a free port",
                            settings.domain);
    return 0;
}

void graph_close(struct graph *graph)
{
    withdraw(graph);
    sweep(graph);
    services_release_replies(graph, NEVER);
    endpoint_close(graph, &graph->node_list);
    if (graph->participant)
        dds_close(graph->participant);
    inbox_close(&graph->inbox);
    remotes_free(graph);
    ros_buffer_free(&graph->cdr);
    ros_buffer_free(&graph->readers);
    arena_free(&graph->arena);
}
