/* The mapping from a simulation to ROS topics and services, for any back end (transport.h). A node
 * is a client of the simulation with a list of modules; those in topics/ define what it publishes
 * and accepts. This folder knows no network and no encoding. */
#ifndef YOKE_LIB_ROS_NODE_H
#define YOKE_LIB_ROS_NODE_H

#include "adapters/lib/poller.h"
#include "adapters/lib/ros/names.h"
#include "adapters/lib/ros/transport.h"
#include "shm/base/options.h"
#include "shm/base/table.h"

enum { NAME_BYTES = 256 }; /* of a topic, a service, an object or a simulation */

/* A live node looks at a world that is slow or stands still this often. */
#define CHECK_PERIOD_NS (100 * MILLISECOND)

/* docs/ros.md explains those that users set. */
struct ros_settings {
    const char *simulation;  /* or NULL */
    const char *participant; /* this process's name in the tools and the log */
    bool observer;           /* no module writes controls */
    bool skip_optional;      /* leave out TOPIC_OPTIONAL topics unless `topics` names them */
    const char *time, *vehicle;
    const char *names, *robot, *odom_parent; /* or NULL; docs/ros-topics.md explains these */
    bool no_odom_tf;
    bool stamped; /* of an input's two types, ask a rosbridge_server for the second */
    uint64_t version, quality, copy;
    double rate, period; /* the latter is 0 unless it is set */
    struct words lockstep, answers;
    struct words actuators, controllers, rename, topics;
};

#define ROS_DEFAULT_SETTINGS                                                                       \
    .time = "sim", .version = 2, .quality = 85, .rate = 50, .copy = YOKE_ALL_COPIES

/* A group of related topics or services. Any of its functions may be NULL. */
struct ros_module {
    size_t size; /* of its state, which starts zeroed and lasts for the run */
    /* Called at the start and whenever the directory has changed. Errors go to node->report. */
    void (*advertise)(struct ros_node *node, void *state);
    void (*poll)(struct ros_node *node, void *state); /* whenever the program has woken */
    void (*close)(struct ros_node *node, void *state);
};

enum time_owner { TIME_SIM, TIME_SOURCE, TIME_FOLLOW };

/* How `time: follow` relates the sender's stamps to simulated time. */
struct follow_clock {
    uint64_t epoch;
    bool anchored;            /* a first stamp has come */
    bool stepping;            /* a commit is waiting for its frame */
    int64_t anchor_ns;        /* simulated time at the first stamp */
    int64_t target_ns;        /* simulated time at the latest stamp */
    int64_t offset_ns;        /* stamp minus simulated time, for inputs */
    int64_t leap_ns;          /* when the sender's clock last leapt; outputs follow from then on */
    int64_t blocked_since_ns; /* wall time since which a lagging input has held up the world */
};

/* Start from the members up to `poller`, and call ros_node_open. */
struct ros_node {
    const struct ros_settings *settings;
    const struct ros_module *const *modules; /* up to a NULL */
    const struct ros_transport *transport;
    void *backend;
    yoke_client *client;
    struct poller *poller; /* NULL for a recording */

    struct arena lasting;
    struct ros_names names;
    struct table strays; /* the topics that `stray_publisher` has warned of */
    void **states;
    bool *renamed; /* for each of settings->rename, whether it has matched */
    struct sensor_feed *feeds;
    struct object_controls *controls;
    uint64_t lost_captures;

    /* Made anew for each generation of the directory. */
    uint64_t generation;
    struct arena arena;
    struct ros_topic *topics, **last_topic;
    struct table topics_by_name, signals_by_path;
    const yoke_object_info *vehicle; /* or NULL */
    struct report report;

    /* A stamp is simulated time plus offset_ns, and in an earlier epoch plus reset_shift_ns too. */
    int64_t offset_ns, reset_shift_ns;
    uint64_t epoch, published; /* of the last frame seen; the number of the last one published */
    int64_t now_ns;            /* the stamp of the last frame seen */
    bool new_only;             /* as in struct ros_delivery, for what is being published */

    /* Only for a live node (live.c). */
    enum time_owner time;
    struct follow_clock follow;
    struct turns *turns; /* NULL unless there are `lockstep` topics */
    char simulation[NAME_BYTES];
    bool lockstep, watching, faulted;
    int descriptor; /* of the client */
    double step_size;
    uint64_t period_steps, checked; /* the latter is the number of the frame at the last check */
    int64_t next_wait_ns, next_check_ns;
    int64_t log_busy_until_ns; /* each refusal in the log adds a second */
    bool has_new_subscribers;  /* the back end sets it, to have the present state published */
    bool input_full;           /* the back end should stop reading from its peers */
    /* For the back end to call, once for each topic that a peer publishes and nobody subscribes to.
     * The type is spelt as in "geometry_msgs/msg/Twist". May be NULL. */
    void (*stray_publisher)(struct ros_node *node, const char *name, const char *type_name);
};

void ros_node_open(struct ros_node *node);
void ros_node_poll(struct ros_node *node);
void ros_node_close(struct ros_node *node); /* leaves the client attached */

/* Refreshes the directory and has the modules advertise. Returns 0, or -1 with node->report. */
int ros_node_advertise(struct ros_node *node);

/* Takes a frame's time as the present. If the frame is of another directory, advertises again
 * first; returns false if it still is. */
bool ros_node_note_frame(struct ros_node *node, const yoke_frame *frame);

/* Notes the frame and publishes every topic that is made from it, unless that has been done. */
void ros_node_publish_frame(struct ros_node *node, const yoke_frame *frame);

/* ---- live.c: a program calls ros_live_poll and sleeps on node->poller, in turn ---- */

/* Attaches an open node, advertises, and announces `address`. Returns an exit status. The caller
 * detaches node->client after closing the node. */
int ros_live_start(struct ros_node *node, const char *address, struct report *report);

/* Publishes what is new and polls the modules. Returns 0, or the yoke_result that ends the run. */
int ros_live_poll(struct ros_node *node);

void ros_live_publish_latest(struct ros_node *node);

/* ---- For modules ---- */

/* NULL if the node lacks that module. */
void *ros_module_state(const struct ros_node *node, const struct ros_module *module);

/* Declares a copy of `topic`. Returns NULL if the settings or the back end leave it out. */
struct ros_topic *ros_add_topic(struct ros_node *node, const char *name, struct ros_topic topic,
                                void *context);
void ros_add_service(struct ros_node *node, struct ros_service service);

/* The name after the `rename` setting, with a leading slash. */
const char *ros_renamed(struct ros_node *node, const char *name);

bool ros_is_wanted(const struct ros_node *node, const struct ros_topic *topic);

static inline bool ros_has_peers(const struct ros_topic *topic)
{
    return topic->has_peers || (topic->alias && topic->alias->has_peers);
}

/* Publishes under both of the topic's names. Returns whether the message's source was intact. */
bool ros_deliver(struct ros_node *node, struct ros_topic *topic, const void *message,
                 struct ros_delivery delivery);

/* The same, and counts a loss. `frame` is the one that the message was read from, or NULL. */
void ros_publish(struct ros_node *node, struct ros_topic *topic, const void *message,
                 const yoke_frame *frame);

/* Writes to standard error and /rosout. */
void ros_warn(struct ros_node *node, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The signal "OBJECT/REST", or NULL. Unlike yoke_find, it never refreshes the directory. */
const yoke_signal_info *ros_signal(struct ros_node *node, const char *object, const char *rest);

/* The index of a gimbal's roll, pitch and yaw among its object's controls, or -1. */
int ros_gimbal(struct ros_node *node, const yoke_sensor_info *sensor);

/* The vehicle's first sensor of this type, or NULL. */
const yoke_sensor_info *ros_vehicle_sensor(const struct ros_node *node, const char *type);

static inline int64_t nanoseconds_of(double seconds)
{
    return llround(seconds * 1e9);
}

static inline int64_t ros_stamp_ns(const struct ros_node *node, uint64_t epoch, double time)
{
    int64_t stamp_ns =
        nanoseconds_of(time) + node->offset_ns + (epoch < node->epoch ? node->reset_shift_ns : 0);
    return stamp_ns > 0 ? stamp_ns : 0;
}

/* For the topic's message about the frame that is being published. */
static inline struct ros_header ros_header(const struct ros_node *node,
                                           const struct ros_topic *topic, const char *frame_id)
{
    return (struct ros_header){topic->sequence, ros_time_of(node->now_ns), frame_id};
}

static inline struct pose pose_at(const double *from)
{
    return (struct pose){vec3_load(from), quat_load(from + 3)};
}

#endif
