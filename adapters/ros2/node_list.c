/* DDS knows no nodes. Each ROS 2 process lists its own, with their writers and readers, on the
 * topic ros_discovery_info; `ros2 node list` and `ros2 node info` read that. */
#include <stdlib.h>

#include "adapters/ros2/graph.h"

/* A GUID, which Humble pads to 24 bytes. */
struct gid {
    struct dds_guid guid;
    uint8_t padding[8];
};

struct node_entities {
    const char *node_namespace, *node_name;
    struct ros_array reader_gid_seq, writer_gid_seq;
};

struct participant_entities {
    struct gid gid;
    struct ros_array node_entities_info_seq;
};

/* clang-format off */
#define ROW(tag, member, ...) {#member, offsetof(struct tag, member), __VA_ARGS__}
static struct ros_field gid_fields[] = {{"data", 0, ROS_UINT8, .length = sizeof(struct dds_guid)}, {0}};
static const struct ros_type
    GID = {"rmw_dds_common", "Gid", sizeof(struct gid), .fields = gid_fields},
    NODE = {"rmw_dds_common", "NodeEntitiesInfo", sizeof(struct node_entities),
        .fields = (const struct ros_field[]){
            ROW(node_entities, node_namespace, ROS_STRING, .bound = 256),
            ROW(node_entities, node_name, ROS_STRING, .bound = 256),
            ROW(node_entities, reader_gid_seq, ROS_MESSAGE, &GID, .length = ROS_SEQUENCE),
            ROW(node_entities, writer_gid_seq, ROS_MESSAGE, &GID, .length = ROS_SEQUENCE), {0}}},
    PARTICIPANT = {"rmw_dds_common", "ParticipantEntitiesInfo", sizeof(struct participant_entities),
        .fields = (const struct ros_field[]){
            ROW(participant_entities, gid, ROS_MESSAGE, .type = &GID),
            ROW(participant_entities, node_entities_info_seq, ROS_MESSAGE, &NODE, .length = ROS_SEQUENCE), {0}}};
/* clang-format on */

bool node_list_open(struct graph *graph)
{
    const char *release = getenv("ROS_DISTRO");
    if (release && !strcmp(release, "humble"))
        gid_fields->length = sizeof(struct gid);
    struct dds_endpoint_settings settings = {"ros_discovery_info", .is_writer = true,
                                             .durable = true, .depth = 1};
    return endpoint_open(graph, &graph->node_list, &PARTICIPANT, settings);
}

static struct ros_array list_gids(const struct graph *graph, bool of_writers, struct arena *arena)
{
    struct gid *gids = NULL;
    size_t count = 0;
    for (const struct channel *channel = graph->channels; channel; channel = channel->next)
        for (size_t i = 0; i < MAX_ENDPOINTS; i++)
            if (channel->endpoints[i].dds && channel->endpoints[i].is_writer == of_writers)
                ARENA_APPEND(arena, gids, count)->guid = channel->endpoints[i].guid;
    return (struct ros_array){gids, count};
}

void node_list_publish(struct graph *graph)
{
    struct arena arena = {0};
    const char *full = graph->node_name, *slash = strrchr(full, '/');
    struct node_entities node = {
        .node_namespace =
            slash == full ? "/" : arena_format(&arena, "%.*s", (int)(slash - full), full),
        .node_name = slash + 1,
        .reader_gid_seq = list_gids(graph, false, &arena),
        .writer_gid_seq = list_gids(graph, true, &arena),
    };
    graph->cdr.size = 0;
    ros_write_binary(&graph->cdr, &PARTICIPANT,
                     &(struct participant_entities){{.guid = graph->guid}, {&node, 1}}, ROS_2);
    dds_write(graph->node_list.dds,
              &(struct dds_sample){graph->cdr.bytes, .size = graph->cdr.size});
    graph->endpoints_changed = false;
    arena_free(&arena);
}
