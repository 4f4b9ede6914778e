/* The clock, odometry, and the sensors whose readings are in the frame. */
#include <string.h>

#include "adapters/rosbridge/bridge/bridge.h"

enum { MAX_QUANTITIES = 3 };

struct source {
    const char *frame_id;
    yoke_signal signals[MAX_QUANTITIES];
};

static void publish(struct bridge *bridge, struct topic *topic, const void *message,
                    const yoke_frame *frame)
{
    topic_publish(&bridge->hub, topic, message, (struct origin){.frame = frame});
}

static struct ros_header header_of(struct bridge *bridge, const struct topic *topic,
                                   const yoke_frame *frame)
{
    const struct source *source = topic->context;
    return bridge_header(bridge, topic, frame->time, source->frame_id);
}

static const double *quantity(const struct topic *topic, const yoke_frame *frame, size_t index)
{
    return yoke_values(frame, ((const struct source *)topic->context)->signals[index]);
}

static void produce_clock(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    struct ros_clock clock = {bridge_header(bridge, topic, frame->time, "").stamp};
    topic_publish(&bridge->hub, topic, &clock, (struct origin){0});
}

static void produce_odometry(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    struct ros_odometry odometry = {.header = header_of(bridge, topic, frame)};
    odometry.child_frame_id = odometry.header.frame_id;
    odometry.header.frame_id = WORLD_FRAME;
    odometry.pose.pose = pose_at(quantity(topic, frame, 0));
    const double *twist = quantity(topic, frame, 1);
    odometry.twist.twist = screw_rotate(quat_inverse(odometry.pose.pose.rotation),
                                        (struct screw){vec3_load(twist), vec3_load(twist + 3)});
    publish(bridge, topic, &odometry, frame);
}

static void produce_imu(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    struct ros_imu imu = {
        .header = header_of(bridge, topic, frame),
        .linear_acceleration = vec3_load(quantity(topic, frame, 0)),
        .angular_velocity = vec3_load(quantity(topic, frame, 1)),
        .orientation = quat_from_rpy(vec3_load(quantity(topic, frame, 2))),
    };
    publish(bridge, topic, &imu, frame);
}

static void produce_wrench(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    struct ros_wrench_stamped wrench = {
        header_of(bridge, topic, frame),
        {vec3_load(quantity(topic, frame, 0)), vec3_load(quantity(topic, frame, 1))},
    };
    publish(bridge, topic, &wrench, frame);
}

static void produce_fix(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    const double *place = quantity(topic, frame, 0);
    struct ros_nav_sat_fix fix = {
        .header = header_of(bridge, topic, frame),
        .status.service = ROS_SERVICE_GPS,
        .latitude = place[0],
        .longitude = place[1],
        .altitude = place[2],
    };
    publish(bridge, topic, &fix, frame);
}

static const struct sensor_topic {
    const char *type;
    struct offer offer;
    const char *quantities[MAX_QUANTITIES];
} SENSOR_TOPICS[] = {
    {"imu", {&ros_imu_type, .produce = produce_imu}, {"acceleration", "angular_velocity", "rpy"}},
    {"force_torque", {&ros_wrench_stamped_type, .produce = produce_wrench}, {"force", "torque"}},
    {"gps", {&ros_nav_sat_fix_type, .produce = produce_fix}, {"fix"}},
};

static void offer_sensor(struct bridge *bridge, const yoke_sensor_info *sensor,
                         const struct sensor_topic *row)
{
    struct source *source = ARENA_NEW(&bridge->offered, struct source, 1);
    source->frame_id = bridge_sensor_frame(bridge, sensor);
    for (size_t i = 0; i < sensor->signal_count; i++) {
        const yoke_signal_info *info = yoke_signal_at(bridge->client, sensor->first_signal + i);
        for (size_t k = 0; k < MAX_QUANTITIES && row->quantities[k]; k++)
            if (!strcmp(strrchr(info->path, '/') + 1, row->quantities[k]))
                source->signals[k] = info->signal;
    }
    const char *object = yoke_object_at(bridge->client, sensor->object)->name;
    bridge_offer(bridge, bridge_topic_name(bridge, object, sensor->name), &row->offer, source);
}

static void offer_odometry(struct bridge *bridge, const yoke_object_info *object)
{
    const yoke_link_info *root = yoke_link_at(bridge->client, object->root_link);
    struct source *source = ARENA_NEW(&bridge->offered, struct source, 1);
    *source =
        (struct source){bridge_link_frame(bridge, object->root_link), {root->pose, root->twist}};
    struct offer offer = {&ros_odometry_type, .produce = produce_odometry,
                          .on_request = !object->joint_count && object != bridge->vehicle};
    bridge_offer(bridge, bridge_topic_name(bridge, object->name, "odom"), &offer, source);
}

static int offer_state(struct bridge *bridge, void *state, struct report *report)
{
    (void)state, (void)report;
    /* A sender that owns time may have a /clock of its own. */
    struct offer clock = {&ros_clock_type, .produce = produce_clock,
                          .on_request = bridge->time != TIME_SIM};
    bridge_offer(bridge, "/clock", &clock, NULL);
    /* By its type, Foxglove and Lichtblick tell ROS 2 from ROS 1. */
    if (bridge->hub.version == ROS_2)
        bridge_offer(bridge, "/rosout", &(struct offer){&ros_log_type, .on_request = true}, NULL);
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(bridge->client, i)); i++)
        if (strcmp(object->base, "fixed") != 0)
            offer_odometry(bridge, object);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(bridge->client, i)); i++)
        for (size_t k = 0; k < COUNT_OF(SENSOR_TOPICS); k++)
            if (!strcmp(sensor->type, SENSOR_TOPICS[k].type))
                offer_sensor(bridge, sensor, &SENSOR_TOPICS[k]);
    return 0;
}

const struct part state_part = {.offer = offer_state};
