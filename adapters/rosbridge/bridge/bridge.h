/* A simulation behind a hub. What it offers comes from parts, each in a file of its own, so a
 * program is some settings, a list of parts and a call of bridge_run. */
#ifndef YOKE_ROSBRIDGE_BRIDGE_H
#define YOKE_ROSBRIDGE_BRIDGE_H

#include "adapters/rosbridge/network/network.h"

struct part {
    size_t size; /* of its state, which starts zeroed and lasts for the run */
    /* Offers its topics and services: at the start, and again whenever objects have come or gone.
     * An error ends the run at the start; later it is logged. */
    int (*offer)(struct bridge *bridge, void *state, struct report *report);
    void (*tend)(struct bridge *bridge, void *state);  /* after every wake; may be NULL */
    void (*close)(struct bridge *bridge, void *state); /* may be NULL */
};

extern const struct part tf_part, state_part, captures_part, joints_part, vehicle_part,
    commands_part, rosapi_part;

/* The parts end with NULL. Serves until the simulation ends or a signal comes. Returns an exit
 * status, and has printed any error. */
int bridge_run(const struct settings *settings, const struct part *const *parts);

/* What bridge_run is made of, beside network_serve. bridge_open returns an exit status, and needs
 * bridge_close even after a failure; bridge_tend returns 0, or the yoke_result that ends the run.
 */
int bridge_open(struct bridge *bridge, const struct settings *settings,
                const struct part *const *parts, struct report *report);
int bridge_tend(struct bridge *bridge);
void bridge_close(struct bridge *bridge);

enum time_owner { TIME_SIM, TIME_SOURCE, TIME_FOLLOW };

/* How `follow` ties the sender's stamps to the world's time. */
struct follower {
    uint64_t epoch;
    bool anchored, pending;
    int64_t anchor_ns; /* the world's time at the first stamp */
    int64_t target_ns; /* and at the latest one */
    int64_t offset_ns; /* for what comes in; for what goes out once the world is past leap_ns */
    int64_t leap_ns;
    int64_t blocked_since_ns; /* by the wall clock, while a stream lags */
};

struct bridge {
    const struct settings *settings;
    enum time_owner time;
    struct hub hub;
    struct network network;
    yoke_client *client; /* a writer that claims nothing; in `follow`, the controller */
    int frames;          /* its descriptor */
    char simulation[NAME_BYTES];
    bool lockstep;
    double step_size;
    uint64_t period_steps;
    int64_t offset_ns; /* from the world's time to stamps */

    struct arena lasting;
    struct arena offered; /* freed before the parts offer again, like the directory's pointers */
    const yoke_object_info *vehicle; /* or NULL */
    const struct part *const *parts;
    void **states;
    bool *renamed; /* for each of settings->rename, whether it has been used */

    struct hand *hands;
    struct follower follower;

    uint64_t generation, epoch; /* of the offers; of the last frame seen */
    uint64_t shown, ticked;     /* the numbers of the last frames published, and seen at a tick */
    int64_t look_ns, tick_ns;
    bool watching, faulted;
    bool interrupted; /* a signal ended the run */
};

/* ---- offers.c: for parts ---- */

/* Returns NULL if the settings leave the topic out. The context must last as the offer does. */
struct topic *bridge_offer(struct bridge *bridge, const char *name, const struct offer *offer,
                           void *context);
void bridge_offer_service(struct bridge *bridge, const char *name, struct service service);

/* "/OBJECT/REST", with '_' for what a ROS name cannot hold. */
const char *bridge_topic_name(struct bridge *bridge, const char *object, const char *rest);

/* The names of tf frames. */
#define WORLD_FRAME "world"
const char *bridge_link_frame(struct bridge *bridge, size_t link);
const char *bridge_sensor_frame(struct bridge *bridge, const yoke_sensor_info *sensor);
const char *bridge_optical_frame(struct bridge *bridge, const yoke_sensor_info *sensor);

/* "OBJECT/REST", or NULL. Unlike yoke_find it leaves the directory's indices as they are. */
const yoke_signal_info *bridge_signal(struct bridge *bridge, const char *object, const char *rest);

/* The first of a gimbal camera's roll, pitch and yaw in its object's controls, or -1. */
int bridge_gimbal(struct bridge *bridge, const yoke_sensor_info *sensor);

/* The vehicle's first sensor of this type, or NULL. */
const yoke_sensor_info *bridge_vehicle_sensor(const struct bridge *bridge, const char *type);

int bridge_make_offers(struct bridge *bridge, struct report *report);

/* ---- frames.c ---- */

static inline int64_t nanoseconds_of(double seconds)
{
    return llround(seconds * 1e9);
}

static inline struct pose pose_at(const double *from)
{
    return (struct pose){vec3_load(from), quat_load(from + 3)};
}

/* For the topic's next message, about this time of the world. */
struct ros_header bridge_header(const struct bridge *bridge, const struct topic *topic, double time,
                                const char *frame_id);

/* Publishes what the frame shows, unless that has been done. */
void bridge_show(struct bridge *bridge, const yoke_frame *frame);
void bridge_show_latest(struct bridge *bridge);

/* To standard error and /rosout. */
void bridge_warn(struct bridge *bridge, const char *text);

/* Takes in what the kernel has done. Returns 0, or the yoke_result that ends the run. */
int frames_tend(struct bridge *bridge);

#endif
