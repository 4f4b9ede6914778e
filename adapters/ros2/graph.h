/* A node in a ROS 2 graph, as a back end of the ROS mapping (adapters/lib/ros/). This is what ROS's
 * middleware adds to DDS: the names of topics and types, type hashes, services, and the list of
 * nodes. It runs on the main thread, and Fast DDS's threads only fill its inbox. */
#ifndef YOKE_ROS2_GRAPH_H
#define YOKE_ROS2_GRAPH_H

#include <string.h>

#include "adapters/lib/ros/refusals.h"
#include "adapters/ros2/inbox.h"

/* Another participant's endpoint that is matched with one of ours. */
struct match {
    struct dds_guid guid;
    int64_t greet_ns; /* when a subscriber is due the present state; NEVER once it has had any */
};

/* A DDS writer or reader. */
struct endpoint {
    struct channel *channel;
    struct dds_endpoint *dds; /* NULL while it is closed */
    struct dds_guid guid;
    const struct ros_type *type;
    bool is_writer;
    struct ros_buffer matches; /* of struct match */
};

enum channel_kind { OUTPUT, INPUT, SERVICE };

/* Indices of a channel's endpoints. An input has a reader for each way in which it is published to:
 * at 0, plus OTHER_TYPE, plus BEST_EFFORT. */
enum { WRITER = 0, REQUESTS = 0, REPLIES = 1, BEST_EFFORT = 1, OTHER_TYPE = 2, MAX_ENDPOINTS = 4 };

/* A topic or a service. Events and calls point to it, so it lasts for the run; when the mapping no
 * longer declares it, only its endpoints are closed. */
struct channel {
    struct channel *next;
    enum channel_kind kind;
    const char *name;
    struct ros_topic *topic; /* one of these two while it is declared */
    const struct ros_service *service;
    struct endpoint endpoints[MAX_ENDPOINTS];
    uint32_t arrivals;          /* as in struct ros_topic */
    bool needs_first;           /* a latched output has not been published since it was declared */
    int64_t congested_since_ns; /* or 0 */
};

/* Start from the members up to `node_name`, and call graph_open. */
struct graph {
    struct ros_node *node;
    const char *node_name; /* with its namespace: "/yoke" */

    struct arena arena;
    struct inbox inbox;
    bool is_listening; /* the poller watches the inbox */
    struct dds_participant *participant;
    struct dds_guid guid;
    struct channel *channels;
    struct table channels_by_key;
    struct endpoint node_list; /* the writer of ros_discovery_info */
    bool endpoints_changed;    /* since the last message on that */
    size_t subscriber_count;   /* of all outputs */
    int64_t next_greeting_ns;
    struct ros_buffer cdr, readers; /* scratch: a message, and whom it is for */
    struct refusals refusals;
    struct held_reply *held_replies;
    struct remote *remotes;
    int64_t next_survey_ns;
    struct table warned; /* by topic name */
};

/* ---- graph.c ---- */

extern const struct ros_transport graph_transport;

/* Returns 0, or -1 with the reason. Either way, close it afterwards. */
int graph_open(struct graph *graph, struct dds_settings settings, struct report *report);
void graph_close(struct graph *graph);

/* Hands what has come to the mapping. Call it whenever the poller has woken. */
void graph_receive(struct graph *graph);

/* Does what is due, and tells the node's poller when more will be. */
void graph_poll(struct graph *graph);

/* Waits until subscribers have confirmed what was sent, or until the deadline. */
void graph_flush(struct graph *graph, int64_t deadline_ns);

/* ---- endpoint.c ---- */

/* Letters, digits and '_' between single slashes, with no digit after a slash. */
bool is_ros2_name(const char *name);

/* "std_msgs::msg::dds_::Header_". Returns `name`. */
enum { DDS_TYPE_BYTES = ROS_NAME_BYTES + 16 };
char *dds_type_name(char name[DDS_TYPE_BYTES], const struct ros_type *type);

/* Fills in the type, the user data and the context. If it is open with this type, it stays so. */
bool endpoint_open(struct graph *graph, struct endpoint *endpoint, const struct ros_type *type,
                   struct dds_endpoint_settings settings);
void endpoint_close(struct graph *graph, struct endpoint *endpoint);

/* Returns whether that has changed anything. */
bool endpoint_set_matched(struct endpoint *endpoint, struct dds_guid peer, bool matched);

static inline size_t match_count(const struct endpoint *endpoint)
{
    return endpoint->matches.size / sizeof(struct match);
}

static inline struct match *match_at(const struct endpoint *endpoint, size_t index)
{
    return (struct match *)(void *)endpoint->matches.bytes + index;
}

static inline bool same_guid(struct dds_guid a, struct dds_guid b)
{
    return !memcmp(&a, &b, sizeof a);
}

/* Decodes a sample. If it is malformed, counts and logs that, and returns NULL. */
void *endpoint_decode(struct graph *graph, const struct endpoint *reader, const void *bytes,
                      size_t size, struct arena *arena);

/* Logs "NAME: REASON", unless that has just been done. */
void channel_refuse(struct graph *graph, const struct channel *channel, const char *reason);

/* ---- topics.c ---- */

bool output_open(struct graph *graph, struct channel *channel);
bool input_open_reader(struct graph *graph, struct channel *channel, size_t index);

bool channel_has_peers(const struct channel *channel);

/* Tells the mapping that a peer has come or gone. */
void topic_update_peers(struct graph *graph, struct channel *channel);

void topic_matches_changed(struct graph *graph, struct endpoint *endpoint, bool added);
void topic_receive(struct graph *graph, struct endpoint *reader, const struct dds_event *sample);
void topics_greet(struct graph *graph, int64_t now_ns);

/* For graph_transport. */
bool topic_publish(void *backend, struct ros_topic *topic, const void *message,
                   struct ros_delivery delivery);
bool topic_is_wanted(void *backend, const struct ros_topic *topic, bool new_only);
bool topics_are_congested(void *backend);

/* ---- services.c ---- */

bool service_open(struct graph *graph, struct channel *channel);
void service_receive(struct graph *graph, struct channel *channel, const struct dds_event *sample);
void service_reply(void *backend, const struct ros_call *call, const struct ros_type *type,
                   const void *response);

/* Sends the held replies that can go now. With NEVER, none is left. */
void services_release_replies(struct graph *graph, int64_t now_ns);

/* ---- remotes.c: the topics of other participants ---- */

void remotes_note(struct graph *graph, const struct dds_event *event);
void remotes_free(struct graph *graph);
bool remote_is_best_effort(const struct graph *graph, struct dds_guid writer);

/* Opens the readers that an input's present publishers need, and closes the others. */
bool remotes_fit_readers(struct graph *graph, struct channel *input);

/* Reports publishers that nobody hears, and peers that have the wrong type. */
void remotes_survey(struct graph *graph, int64_t now_ns);

/* NULL unless the mapping declares it now. */
struct channel *graph_channel(struct graph *graph, enum channel_kind kind, const char *name);

/* ---- node_list.c ---- */

bool node_list_open(struct graph *graph);

/* Tells the graph which writers and readers are this node's. */
void node_list_publish(struct graph *graph);

/* ---- parameters.c ---- */

extern const struct ros_module parameters_module, managed_module;

#endif
