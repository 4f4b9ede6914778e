/* Topics, services and the peers that use them. The hub knows neither sockets nor the simulation.
 */
#ifndef YOKE_ROSBRIDGE_HUB_H
#define YOKE_ROSBRIDGE_HUB_H

#include "adapters/rosbridge/hub/packet.h"
#include "proto/ros/read.h"
#include "shm/base/clock.h"
#include "shm/yoke.h"

enum {
    MAX_PEERS = 64,          /* the bits of topic.publishers */
    MAX_CLIENT_TOPICS = 256, /* beyond those that are offered */
    MAX_REQUESTS = 32,       /* of one peer for one topic */
    MAX_QUEUE_LENGTH = 1000,
    NAME_BYTES = 256, /* of a topic or a service, and of an id as JSON */
};

struct bridge;
struct topic;

enum { IGNORED = 1 };

/* What the adapter itself does with a topic. */
struct offer {
    const struct ros_type *type;
    /* Publishes what a frame shows: at each due one, and at once for a new subscriber. */
    void (*produce)(struct bridge *bridge, struct topic *topic, const yoke_frame *frame);
    /* Makes it an input. Returns 0, or with a reason -1 or IGNORED, and then changes nothing. */
    int (*consume)(struct bridge *bridge, struct topic *topic, const void *message,
                   struct report *report);
    /* Called once a subscriber or a publisher has come or gone. */
    void (*attend)(struct bridge *bridge, struct topic *topic);
    bool latched;
    bool on_request; /* not sent to a rosbridge_server unless `topics` names it */
};

struct topic {
    struct topic *next;
    char name[NAME_BYTES];
    const struct ros_type *type;
    struct offer offer; /* its type is NULL if the topic is only between clients */
    void *context;
    struct subscription *subscribers;
    uint64_t publishers; /* a bit for each peer's slot */
    uint32_t sequence;
    bool has_newcomers;
    const char *told; /* the op that undoes what the rosbridge_server was told of it, or NULL */
};

/* Whom to answer. It can be kept for later, even if the caller leaves. */
struct call {
    uint64_t peer;
    char id[NAME_BYTES], service[NAME_BYTES];
    size_t fragment_size;
    enum encoding encoding;
};

struct service {
    struct service *next;
    char name[NAME_BYTES];
    const char *package, *type;
    /* Replies now or later; or returns -1, and the caller is told why. `arguments` may be NULL. */
    int (*answer)(struct bridge *bridge, const struct service *service, const struct call *call,
                  const cJSON *arguments, struct report *report);
    const void *row; /* of its part's table */
    void *context;
};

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
    struct request requests[MAX_REQUESTS], terms; /* the terms satisfy all the requests */
    size_t request_count;
    struct queue queue;
    int64_t throttled_until_ns;
    bool is_new;
};

enum level { LEVEL_NONE, LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO };

/* A message that goes out in fragments. */
struct cutting {
    struct packet *packet;
    size_t size, offset, number, total;
};

/* One that comes in so. */
struct assembly {
    char id[NAME_BYTES];
    char **pieces;
    size_t total, count, bytes;
};

struct peer {
    struct hub *hub;
    size_t slot;
    uint64_t serial;
    bool is_server; /* a rosbridge_server whose client we are */
    enum level level;
    struct subscription *subscriptions;
    struct queue replies; /* never dropped: the peer is not listened to while there are many */
    size_t queued_bytes;  /* in its subscriptions */
    int64_t progress_ns;  /* when it last took a message, or had none to take */
    int64_t quiet_until_ns;
    struct cutting cutting;
    struct assembly assembly;
    struct ros_buffer inbox; /* what has come of its next message */
    bool overflowed;         /* that message has been refused */
    bool evicted;            /* for the network to cut off */
    /* The network's. */
    struct lws *socket;
    struct packet *sending;
    size_t sent;
    bool muted;
};

struct hub {
    struct bridge *bridge;
    enum ros_version version;
    struct ros_time now;
    struct pool pool;
    struct topic *topics;
    struct service *services;
    struct peer *peers[MAX_PEERS];
    uint64_t peers_ever, drops;
    bool patient;       /* the world can wait for subscribers, rather than drop its messages */
    bool saturated;     /* no more input can be taken for now */
    bool has_newcomers; /* some topic has */
    bool greeting;      /* what is published now is only for them */
};

#define FOR_EACH_PEER(peer, hub)                                                                   \
    for (struct peer *const *slot_ = (hub)->peers, *(peer); slot_ < (hub)->peers + MAX_PEERS;      \
         slot_++)                                                                                  \
        if (((peer) = *slot_))

/* ---- hub.c ---- */

#define NAME_RULE "expected up to 250 letters, digits, '_' and '/'"
bool name_is_valid(const char *name);

/* A name without its leading slash means the same. */
bool names_match(const char *full, const char *given);
struct topic *hub_topic(const struct hub *hub, const char *name);
struct service *hub_service(const struct hub *hub, const char *name);
struct topic *hub_add_topic(struct hub *hub, const char *name, const struct ros_type *type);
void hub_add_service(struct hub *hub, const struct service *service);

/* Takes back every offer and service, before they are made anew. Subscriptions stay. */
void hub_withdraw(struct hub *hub);

/* Frees the topics that nobody offers or uses. */
void hub_sweep(struct hub *hub);
void hub_free(struct hub *hub);

/* Where a message points into the segment; it is sent only if that is intact once encoded. */
struct origin {
    const yoke_frame *frame;
    const yoke_capture *capture;
};

/* True if a message published now would be queued for someone. */
bool topic_is_wanted(const struct topic *topic);

/* Encodes the message once for each encoding in use, and queues it. */
void topic_publish(struct hub *hub, struct topic *topic, const void *message, struct origin origin);

/* Between these two, write the members of the reply's values to packet->buffer.json. */
struct packet *reply_begin(struct hub *hub, const struct call *call);
void reply_send(struct hub *hub, const struct call *call, struct packet *packet);
void reply_failure(struct hub *hub, const struct call *call, const char *reason);

/* "std_srvs/Trigger" in ROS 1 and "std_srvs/srv/Trigger" in ROS 2. Returns `name`. */
char *service_type_name(char name[ROS_NAME_BYTES], const struct service *service,
                        enum ros_version version);

/* An argument by its name, or by its rank in a list; NULL if it was left out. */
const cJSON *call_argument(const cJSON *arguments, const char *name, int rank);

/* ---- peer.c ---- */

/* NULL if there are too many. */
struct peer *peer_open(struct hub *hub);
void peer_close(struct peer *peer);

/* Replaces the peer's request of the same id. False if it has too many. */
bool peer_subscribe(struct peer *peer, struct topic *topic, struct request request);

/* With a NULL id, all its requests. False if there was none. */
bool peer_unsubscribe(struct peer *peer, struct topic *topic, const uint64_t *id);

void peer_set_publishing(struct peer *peer, struct topic *topic, bool publishing);
bool peer_is_publishing(const struct peer *peer, const struct topic *topic);

/* Queues a reply, in fragments unless their size is 0, and releases the packet. */
void peer_send(struct peer *peer, struct packet *packet, size_t fragment_size);

bool subscription_takes(const struct subscription *subscription, int64_t now_ns);
void subscription_push(struct subscription *subscription, struct packet *packet, int64_t now_ns);

/* These two free memory. The first spares what a patient hub waits for, and with `drop` false only
 * says how much that would be. */
size_t peer_shed(struct peer *peer, bool drop);
void peer_drop_output(struct peer *peer);

/* When the peer next has something to be sent, or NEVER. */
int64_t peer_due(const struct peer *peer);

/* The next WebSocket message, for the caller to release; or NULL. */
struct packet *peer_next(struct peer *peer, int64_t now_ns);

bool peer_may_speak(const struct peer *peer);

/* True while a patient hub's world should wait for someone to read. */
bool hub_is_congested(const struct hub *hub, int64_t now_ns);

/* ---- budget.c: what all peers together may make the hub hold ---- */

/* Whether a message that has grown to this size can be kept until its end comes. */
int budget_admit(const struct hub *hub, size_t size, struct report *report);

/* After output has been queued: frees some if there is too much. Peers and subscriptions stay. */
void budget_enforce(struct hub *hub);

/* ---- fragments.c ---- */

/* Takes over the caller's use of the packet. */
void cutting_begin(struct cutting *cutting, struct packet *packet, size_t size);

/* The last fragment leaves cutting->packet NULL. */
struct packet *cutting_next(struct cutting *cutting);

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
void uplink_greet(struct peer *server);

#endif
