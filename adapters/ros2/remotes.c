/* What discovery tells of other participants' publishers and subscribers, matched or not. An input
 * fits its readers to them, and those that can reach nobody are reported. */
#include <stdlib.h>

#include "adapters/ros2/graph.h"
#include "shm/base/text.h"

/* By then the rest of a node that has just started is known too. */
#define SURVEY_DELAY_NS SECOND

struct remote {
    struct remote *next;
    struct dds_guid guid;
    bool is_writer, reliable;
    int64_t survey_ns; /* NEVER once that is done */
    char topic[NAME_BYTES];
    char type[DDS_TYPE_BYTES];
};

static bool has_type(const struct remote *remote, const struct ros_type *type)
{
    return type && !strcmp(remote->type, dds_type_name((char[DDS_TYPE_BYTES]){0}, type));
}

/* One reader cannot suit all. A reliable one would miss a best-effort publisher, a best-effort one
 * would lose commands, and tools refuse a topic that is listed with two types. */
bool remotes_fit_readers(struct graph *graph, struct channel *input)
{
    unsigned needed = 0;
    for (const struct remote *remote = graph->remotes; remote; remote = remote->next) {
        if (!remote->is_writer || strcmp(remote->topic, input->name) != 0)
            continue;
        bool is_other = has_type(remote, input->topic->other_type);
        if (is_other || has_type(remote, input->topic->type))
            needed |= 1U << ((is_other ? OTHER_TYPE : 0) + (remote->reliable ? 0 : BEST_EFFORT));
    }
    bool good = true;
    for (size_t i = 0; i < MAX_ENDPOINTS; i++) {
        if (needed ? needed >> i & 1 : i == 0)
            good &= input_open_reader(graph, input, i);
        else
            endpoint_close(graph, &input->endpoints[i]);
    }
    return good;
}

bool remote_is_best_effort(const struct graph *graph, struct dds_guid writer)
{
    const struct remote *remote = graph->remotes;
    while (remote && !same_guid(remote->guid, writer))
        remote = remote->next;
    return remote && !remote->reliable;
}

void remotes_note(struct graph *graph, const struct dds_event *event)
{
    const char *dds_topic = event->bytes, *type = dds_topic + strlen(dds_topic) + 1;
    if (strncmp(dds_topic, "rt/", 3) != 0)
        return;
    const char *topic = dds_topic + 2;
    struct remote **link = &graph->remotes;
    while (*link && !same_guid((*link)->guid, event->peer))
        link = &(*link)->next;
    struct remote *remote = *link;
    if (remote && event->kind == DDS_LOST) {
        *link = remote->next;
        free(remote);
    } else if (!remote && event->kind == DDS_FOUND) {
        remote = *link = allocate(sizeof *remote);
        *remote = (struct remote){NULL, event->peer, event->is_writer, event->reliable,
                                  .survey_ns = clock_now() + SURVEY_DELAY_NS};
        text_copy(remote->topic, sizeof remote->topic, topic);
        text_copy(remote->type, sizeof remote->type, type);
        graph->next_survey_ns = clock_earlier(graph->next_survey_ns, remote->survey_ns);
    }
    struct channel *input = event->is_writer ? graph_channel(graph, INPUT, topic) : NULL;
    if (input) {
        remotes_fit_readers(graph, input);
        topic_update_peers(graph, input);
    }
}

/* "std_msgs/msg/Header" for "std_msgs::msg::dds_::Header_". */
static const char *ros_spelling(char name[DDS_TYPE_BYTES], const char *dds_name)
{
    char package[32], folder[16], type[48];
    if (sscanf(dds_name, "%31[^:]::%15[^:]::dds_::%47s", package, folder, type) != 3)
        return dds_name;
    snprintf(name, DDS_TYPE_BYTES, "%s/%s/%.*s", package, folder, (int)strlen(type) - 1, type);
    return name;
}

static bool has_counterpart(const struct graph *graph, const struct remote *remote)
{
    const struct remote *other = graph->remotes;
    while (other &&
           (other->is_writer == remote->is_writer || strcmp(other->topic, remote->topic) != 0))
        other = other->next;
    return other;
}

static void survey(struct graph *graph, const struct remote *remote)
{
    struct ros_node *node = graph->node;
    const struct channel *channel =
        graph_channel(graph, remote->is_writer ? INPUT : OUTPUT, remote->topic);
    const struct ros_topic *own = channel ? channel->topic : NULL;
    bool is_mistyped = own && !has_type(remote, own->type) && !has_type(remote, own->other_type);
    bool is_stray = !own && remote->is_writer && !has_counterpart(graph, remote);
    if ((!is_mistyped && !is_stray) || table_get(&graph->warned, remote->topic))
        return;
    table_put(&graph->warned, remote->topic, graph, &graph->arena);
    const char *type = ros_spelling((char[DDS_TYPE_BYTES]){0}, remote->type);
    if (is_mistyped)
        ros_warn(node, "a %s %s has the type %s, so no message passes; expected %s",
                 remote->is_writer ? "publisher on" : "subscriber to", remote->topic, type,
                 ROS_TYPE_NAME(own->type, ROS_2));
    else if (node->stray_publisher)
        node->stray_publisher(node, remote->topic, type);
}

void remotes_survey(struct graph *graph, int64_t now_ns)
{
    graph->next_survey_ns = NEVER;
    for (struct remote *remote = graph->remotes; remote; remote = remote->next) {
        if (remote->survey_ns <= now_ns) {
            remote->survey_ns = NEVER;
            survey(graph, remote);
        }
        graph->next_survey_ns = clock_earlier(graph->next_survey_ns, remote->survey_ns);
    }
}

void remotes_free(struct graph *graph)
{
    for (struct remote *remote; (remote = graph->remotes); free(remote))
        graph->remotes = remote->next;
}
