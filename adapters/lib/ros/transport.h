/* The table between the ROS mapping and a back end that carries its messages: DDS
 * (adapters/ros2/), rosbridge (adapters/lib/rosbridge/) or an MCAP file (adapters/record/).
 * Messages cross it as the structs of proto/ros/, and all calls in both directions are made on one
 * thread. */
#ifndef YOKE_LIB_ROS_TRANSPORT_H
#define YOKE_LIB_ROS_TRANSPORT_H

#include "proto/ros/messages.h"
#include "shm/base/report.h"
#include "shm/yoke.h"

struct ros_node;
struct ros_action_transport;

enum ros_topic_flag {
    TOPIC_LATCHED = 1,    /* published only when it changes, so late subscribers need the last */
    TOPIC_OPTIONAL = 2,   /* not worth sending unless someone is known to want it */
    TOPIC_UNRECORDED = 4, /* it would add nothing to a recording */
    TOPIC_CAPTURE = 8,    /* of a camera or a lidar */
    TOPIC_DEPTH = 16,
    TOPIC_AWAITED = 32, /* an input that time waits for, so its controls outlast its publishers */
    TOPIC_UNCHANGED =
        64, /* latched, and what was published before the last `withdraw` still holds */
    TOPIC_OF_ACTION = 128, /* the setting `topics` cannot leave it out */
};

enum { ROS_IGNORED = 1 };

/* An output, or an input if it has `receive`. It lives until the transport's `withdraw`. */
struct ros_topic {
    const struct ros_type *type;
    unsigned flags;
    /* Publishes the message for a frame. NULL for a topic that is not made from frames. */
    void (*produce)(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame);
    /* For the back end to call. Returns 0; or -1 or ROS_IGNORED with a reason, and no effect. */
    int (*receive)(struct ros_node *node, struct ros_topic *topic, const void *message,
                   struct report *report);
    /* For the back end to call when a peer has come or gone. May be NULL. */
    void (*peers_changed)(struct ros_node *node, struct ros_topic *topic);
    void *context;
    /* A second type that an input takes, as /cmd_vel does with and without a stamp; or NULL. */
    const struct ros_type *other_type;
    const char *name;
    struct ros_topic *next;
    bool was_published;      /* ros_publish sets it, for whoever has cleared it */
    struct ros_topic *alias; /* the same under another name, with no `produce`; or NULL */
    /* The back end sets these. */
    void *handle;
    const struct ros_type *received_type; /* with `other_type`: which one `receive` is given */
    bool has_peers;                       /* subscribers of an output, or publishers of an input */
    uint32_t arrivals;                    /* how many have ever come; only DDS counts them */
    uint32_t sequence;                    /* for a ROS 1 header */
};

/* The back end's record of whom to answer. The mapping only copies it. */
struct ros_call {
    uint64_t opaque[72];
};

struct ros_service {
    const char *name;
    const struct ros_service_type *type;
    /* For the back end to call. Returns 0 and replies now or later, or -1 and never replies. */
    int (*call)(struct ros_node *node, const struct ros_service *service, const void *request,
                const struct ros_call *call, struct report *report);
    const void *row; /* of its module's table */
    void *context;
};

/* A message may point into a frame or a capture, which the simulation can overwrite at any time. */
struct ros_delivery {
    const yoke_frame *frame;
    const yoke_capture *capture;
    bool new_only; /* it is only for subscribers that have had no message yet */
};

static inline bool ros_source_intact(struct ros_delivery delivery)
{
    return (!delivery.frame || yoke_intact(delivery.frame)) &&
           (!delivery.capture || yoke_capture_intact(delivery.capture));
}

struct ros_transport {
    /* These declare an output, an input and a service. False leaves the topic out. */
    bool (*advertise)(void *backend, struct ros_topic *topic);
    bool (*subscribe)(void *backend, struct ros_topic *topic);
    void (*serve)(void *backend, const struct ros_service *service);

    /* Encodes the message, and sends it only if ros_source_intact() then. Returns whether it was.
     */
    bool (*publish)(void *backend, struct ros_topic *topic, const void *message,
                    struct ros_delivery delivery);
    void (*reply)(void *backend, const struct ros_call *call, const struct ros_type *type,
                  const void *response);

    /* When the world changes, everything is declared again between these two calls. A topic that
     * comes back under the same name keeps its peers. */
    void (*withdraw)(void *backend);
    void (*sweep)(void *backend);

    /* Whether a message would reach anyone now, so that no other is made. NULL is any topic. */
    bool (*wants)(void *backend, const struct ros_topic *topic, bool new_only);

    /* True while a world in `time: follow` should wait for subscribers to read. */
    bool (*is_congested)(void *backend);

    /* A recording has only `advertise` and `publish`. It gets every capture, one /tf that also has
     * the static transforms, and no /sim names. */
    bool is_recording;

    /* NULL if an action travels as the services and topics that it is made of. */
    const struct ros_action_transport *actions;
};

#endif
