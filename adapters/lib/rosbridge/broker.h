/* The rosbridge v2 protocol, as a back end of the ROS mapping (adapters/lib/ros/). A broker holds
 * topics, services and the peers that use them. It takes and gives whole messages, and knows no
 * sockets; adapters/lib/web/ has those. */
#ifndef YOKE_LIB_BROKER_H
#define YOKE_LIB_BROKER_H

#include "adapters/lib/ros/action.h"
#include "adapters/lib/ros/refusals.h"
#include "adapters/lib/ros/settings.h"
#include "adapters/lib/rosbridge/packet.h"
#include "proto/ros/read_json.h"

enum {
    MAX_PEERS = 64,          /* the bits of topic.publishers */
    MAX_CLIENT_TOPICS = 256, /* beyond the node's own */
    MAX_REQUESTS = 32,       /* of one peer for one topic */
    MAX_QUEUE_LENGTH = 1000,
};

struct topic {
    struct topic *next;
    char name[NAME_BYTES];
    const struct ros_type *type;
    struct ros_topic *local; /* NULL if the topic is only between clients */
    struct subscription *subscribers;
    uint64_t publishers; /* a bit for each peer's slot */
    struct latch *latches;
    uint32_t sequence;
    const char *undo_op; /* the operation that retracts it from the rosbridge_server, or NULL */
};

/* Whom to answer. It can be kept for later, even if the caller leaves. */
union call {
    struct {
        uint64_t peer;
        char id[NAME_BYTES], service[NAME_BYTES];
        size_t fragment_size;
        enum encoding encoding;
        bool wants_feedback; /* of a goal, whose action is `service` */
    };
    struct ros_call opaque;
};

_Static_assert(sizeof(union call) == sizeof(struct ros_call), "the mapping must copy all of it");

/* A call that is being answered. */
struct invocation {
    struct ros_node *node;
    const struct service *service;
    union call call;
    const cJSON *arguments; /* or NULL */
    struct report *report;
    struct ros_buffer *out; /* the reply, inside its "values" object */
    struct json *json;      /* the writer of `out` */
};

enum { REPLY_LATER = 1 };

/* Returns 0 to send what it wrote, REPLY_LATER, or -1 to send the report's error. */
typedef int json_answer(const struct invocation *in);

struct service {
    struct service *next;
    const char *name, *package, *type;
    json_answer *answer;
    const void *row; /* of its module's table */
    void *context;
};

/* One `subscribe` operation. A peer may have several for a topic, which share one subscription. */
struct request {
    uint64_t id; /* a hash */
    int64_t throttle_ns;
    size_t queue_length, fragment_size;
    enum encoding encoding;
};

struct subscription {
    struct subscription *next_of_peer, *next_of_topic;
    struct peer *peer;
    struct topic *topic;
    struct request requests[MAX_REQUESTS], merged; /* the latter satisfies them all */
    size_t request_count;
    struct queue queue;
    int64_t throttled_until_ns;
    bool is_new; /* it has had no message yet */
};

static inline bool topic_has_peers(const struct topic *topic)
{
    return topic->local->receive ? topic->publishers != 0 : topic->subscribers != NULL;
}

enum level { LEVEL_NONE, LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO };
extern const char *const LEVEL_NAMES[LEVEL_INFO + 1];

/* A message that goes out in fragments. */
struct splitter {
    struct packet *packet;
    size_t size, offset, number, total;
};

/* A message that arrives in fragments. */
struct assembly {
    char id[NAME_BYTES];
    char **pieces;
    size_t total, count, bytes;
};

struct peer {
    struct broker *broker;
    size_t slot;
    uint64_t serial;
    bool is_server; /* a rosbridge_server whose client we are */
    enum level level;
    struct subscription *subscriptions;
    struct queue replies; /* never dropped: while there are many, the peer is not read from */
    size_t queued_bytes;  /* in its subscriptions */
    int64_t progress_ns;  /* when it last took a message, or had none to take */
    struct refusals logged;
    int64_t probe_until_ns; /* how long a server's ROS version is waited for; 0 once it is not */
    struct splitter splitter;
    struct assembly assembly;
    struct ros_buffer inbox; /* what has come of its next message */
    bool overflowed;         /* that message has been refused */
    bool evicted;            /* its connection is to be closed */
    /* For adapters/lib/web/. */
    struct lws *socket;
    struct packet *sending;
    size_t sent;
    bool muted;
};

struct broker {
    struct ros_node *node;
    enum ros_version version;
    struct pool pool;
    struct topic *topics;
    struct service *services;
    struct peer *peers[MAX_PEERS];
    uint64_t peers_ever, drops;
    size_t latched_bytes;
    struct table offered; /* the services and actions that a rosbridge_server has been told of */
    struct arena offered_names;
};

#define FOR_EACH_PEER(peer, broker)                                                                \
    for (struct peer *const *slot_ = (broker)->peers, *(peer);                                     \
         slot_ < (broker)->peers + MAX_PEERS; slot_++)                                             \
        if (((peer) = *slot_))

static inline struct ros_defaults broker_defaults(const struct broker *broker)
{
    return (struct ros_defaults){broker->version, ros_time_of(broker->node->now_ns)};
}

/* ---- broker.c ---- */

/* A name without its leading slash means the same. */
bool names_match(const char *full, const char *given);
struct topic *broker_topic(const struct broker *broker, const char *name);
struct service *broker_service(const struct broker *broker, const char *name);
struct topic *broker_add_topic(struct broker *broker, const char *name,
                               const struct ros_type *type);

/* Adds a copy of the service, until the node next advertises. A module calls this itself for a
 * service that only makes sense in JSON. */
void broker_add_service(struct broker *broker, struct service service);

/* Frees the topics that nobody uses. */
void broker_sweep(struct broker *broker);

/* "std_srvs/Trigger" in ROS 1 and "std_srvs/srv/Trigger" in ROS 2. Returns `name`. */
char *service_type_name(char name[ROS_NAME_BYTES], const struct service *service,
                        enum ros_version version);

/* An argument by its name, or by its rank in a list; NULL if it was left out. */
const cJSON *call_argument(const cJSON *arguments, const char *name, int rank);

/* ---- peer.c ---- */

/* NULL if there are too many. */
struct peer *peer_open(struct broker *broker);
void peer_close(struct peer *peer);

/* Replaces the peer's request of the same id. False if it has too many. */
bool peer_subscribe(struct peer *peer, struct topic *topic, struct request request);

/* With a NULL id, all its requests. False if there was none. */
bool peer_unsubscribe(struct peer *peer, struct topic *topic, const uint64_t *id);

void peer_set_publishing(struct peer *peer, struct topic *topic, bool publishing);
bool peer_is_publishing(const struct peer *peer, const struct topic *topic);

bool subscription_takes(const struct subscription *subscription, int64_t now_ns, bool new_only);
void subscription_push(struct subscription *subscription, struct packet *packet, int64_t now_ns);

/* Returns the bytes in the peer's queues that the world is not waiting for; `drop` frees them. */
size_t peer_drop_queues(struct peer *peer, bool drop);

/* Frees its replies and the message that is being sent. */
void peer_drop_output(struct peer *peer);

/* When the peer next has something to be sent, or NEVER. */
int64_t peer_due(const struct peer *peer);

/* The next WebSocket message, for the caller to release; or NULL. */
struct packet *peer_next(struct peer *peer, int64_t now_ns);

bool peer_may_send(const struct peer *peer);

/* True while a world in `time: follow` should wait for someone to read. */
bool broker_is_congested(void *broker);

/* ---- budget.c: what all peers together may make the broker hold ---- */

/* Whether a message that has grown to this size can be kept until its end comes. */
int budget_admit(const struct broker *broker, size_t size, struct report *report);

/* After output has been queued: frees some if there is too much. Peers and subscriptions stay. */
void budget_enforce(struct broker *broker);

/* ---- output.c ---- */

/* Encodes the message once for each encoding in use, and queues it. False if it is not intact. */
bool topic_publish(struct broker *broker, struct topic *topic, const void *message,
                   struct ros_delivery delivery);

/* For one subscriber, which still counts as new if it did. */
void subscription_send(struct subscription *subscription, const void *message);

/* Queues a reply, in fragments unless their size is 0, and releases the packet. */
void peer_send(struct peer *peer, struct packet *packet, size_t fragment_size);

/* NULL if it has left. */
struct peer *broker_caller(const struct broker *broker, const union call *call);

/* Queues a whole message as the caller asked for it, and releases the packet. */
void reply_packet(struct broker *broker, const union call *call, struct packet *packet);

/* Between these two, write the members of the reply's values to packet->buffer.json. */
struct packet *reply_begin(struct broker *broker, const union call *call);
void reply_send(struct broker *broker, const union call *call, struct packet *packet);

void reply_message(void *broker, const struct ros_call *opaque, const struct ros_type *type,
                   const void *message);
void reply_failure(struct broker *broker, const union call *call, const char *reason);

/* Sends a status, if the peer's level asks for it. */
void peer_status(struct peer *peer, enum level level, const char *id, const char *text);

/* Logs why a peer's message was refused, since many clients show no status. */

/* ---- actions.c ---- */

extern const struct ros_action_transport rosbridge_actions;

/* "control_msgs/action/GripperCommand". Returns `name`. */
char *action_type_name(char name[ROS_NAME_BYTES], const struct ros_action *action);

/* Returns 0, after which the caller gets a result; or -1, which is for goal_refuse. */
int goal_send(struct broker *broker, const union call *call, const cJSON *arguments,
              struct report *report);
void goal_refuse(struct broker *broker, const union call *call, const char *reason);

/* False if the caller has no such goal under way. */
bool goal_cancel(struct broker *broker, const union call *call);

/* ---- latch.c: a publisher's last message, kept for later subscribers until it unadvertises ----
 */

/* From now on the peer's messages on the topic are kept, or no longer. */
void latch_set(struct peer *peer, struct topic *topic, bool latched);
bool latch_is_set(const struct peer *peer, struct topic *topic);

/* Whether there is room to keep the message in place of the peer's last one. */
int latch_admit(struct peer *peer, struct topic *topic, const void *message, struct report *report);
void latch_keep(struct peer *peer, struct topic *topic, const void *message);
void latch_deliver(struct subscription *subscription);

/* ---- fragments.c ---- */

/* Takes over the caller's use of the packet. */
void splitter_begin(struct splitter *splitter, struct packet *packet, size_t size);

/* The last fragment leaves splitter->packet NULL. */
struct packet *splitter_next(struct splitter *splitter);

/* Returns 1 once the last piece has come and the whole is appended to `out`; else 0 or -1. */
int assembly_add(struct assembly *assembly, const char *id, size_t number, size_t total,
                 const char *data, struct ros_buffer *out, struct report *report);
void assembly_clear(struct assembly *assembly);
size_t assembly_weight(const struct assembly *assembly);

/* ---- protocol.c ---- */

/* Takes the next bytes of a message of the rosbridge protocol. After the last, does what it says,
 * or tells the peer what is wrong with it. */
void protocol_receive(struct peer *peer, const void *bytes, size_t size, bool last);

/* ---- uplink.c ---- */

/* Tells a rosbridge_server of the topics that have come and gone; on a new connection, of all. */
void uplink_update(struct peer *server);
void uplink_start(struct peer *server);

/* Call this often: it gives up on a server that does not show its ROS version. */
void uplink_poll(struct peer *server);

/* Takes a server's `publish` if it is the answer to the probe for its version. */
bool uplink_take_probe(struct peer *server, const cJSON *publish);

/* ---- transport.c ---- */

/* Its `backend` is a broker. */
extern const struct ros_transport rosbridge_transport;

void broker_free(struct broker *broker);

#endif
