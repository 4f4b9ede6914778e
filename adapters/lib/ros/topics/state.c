/* The clock, odometry, and the sensors whose readings are in the frame. */
#include <string.h>

#include "adapters/lib/ros/node.h"

enum { MAX_QUANTITIES = 3 };

struct source {
    const char *frame_id;
    yoke_signal signals[MAX_QUANTITIES];
};

static struct ros_header header_of(struct ros_node *node, const struct ros_topic *topic)
{
    return ros_header(node, topic, ((const struct source *)topic->context)->frame_id);
}

static const double *quantity(const struct ros_topic *topic, const yoke_frame *frame, size_t index)
{
    return yoke_values(frame, ((const struct source *)topic->context)->signals[index]);
}

static void produce_clock(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    (void)frame;
    ros_publish(node, topic, &(struct ros_clock){ros_time_of(node->now_ns)}, NULL);
}

static void produce_odometry(struct ros_node *node, struct ros_topic *topic,
                             const yoke_frame *frame)
{
    struct ros_odometry odometry = {.header = header_of(node, topic)};
    odometry.child_frame_id = odometry.header.frame_id;
    odometry.header.frame_id = WORLD_FRAME;
    odometry.pose.pose = pose_at(quantity(topic, frame, 0));
    const double *twist = quantity(topic, frame, 1);
    odometry.twist.twist = screw_rotate(quat_inverse(odometry.pose.pose.rotation),
                                        (struct screw){vec3_load(twist), vec3_load(twist + 3)});
    ros_publish(node, topic, &odometry, frame);
}

static void produce_imu(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    struct ros_imu imu = {
        .header = header_of(node, topic),
        .linear_acceleration = vec3_load(quantity(topic, frame, 0)),
        .angular_velocity = vec3_load(quantity(topic, frame, 1)),
        .orientation = quat_from_rpy(vec3_load(quantity(topic, frame, 2))),
    };
    ros_publish(node, topic, &imu, frame);
}

static void produce_wrench(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    struct ros_wrench_stamped wrench = {
        header_of(node, topic),
        {vec3_load(quantity(topic, frame, 0)), vec3_load(quantity(topic, frame, 1))},
    };
    ros_publish(node, topic, &wrench, frame);
}

static void produce_fix(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    const double *place = quantity(topic, frame, 0);
    struct ros_nav_sat_fix fix = {
        .header = header_of(node, topic),
        .status.service = ROS_SERVICE_GPS,
        .latitude = place[0],
        .longitude = place[1],
        .altitude = place[2],
    };
    ros_publish(node, topic, &fix, frame);
}

/* For each type of sensor: its topic, and the signals that quantity() gives it, in order. */
static const struct sensor_topic {
    const char *type;
    struct ros_topic topic;
    const char *quantities[MAX_QUANTITIES];
} SENSOR_TOPICS[] = {
    {"imu", {&ros_imu_type, .produce = produce_imu}, {"acceleration", "angular_velocity", "rpy"}},
    {"force_torque", {&ros_wrench_stamped_type, .produce = produce_wrench}, {"force", "torque"}},
    {"gps", {&ros_nav_sat_fix_type, .produce = produce_fix}, {"fix"}},
};

static void add_sensor(struct ros_node *node, const yoke_sensor_info *sensor,
                       const struct sensor_topic *row)
{
    struct source *source = ARENA_NEW(&node->arena, struct source, 1);
    source->frame_id = ros_sensor_frame(node, sensor);
    for (size_t i = 0; i < sensor->signal_count; i++) {
        const yoke_signal_info *info = yoke_signal_at(node->client, sensor->first_signal + i);
        for (size_t k = 0; k < MAX_QUANTITIES && row->quantities[k]; k++)
            if (!strcmp(strrchr(info->path, '/') + 1, row->quantities[k]))
                source->signals[k] = info->signal;
    }
    const char *object = yoke_object_at(node->client, sensor->object)->name;
    ros_add_topic(node, ros_topic_name(node, object, sensor->name), row->topic, source);
}

static void add_odometry(struct ros_node *node, const yoke_object_info *object)
{
    const yoke_link_info *root = yoke_link_at(node->client, object->root_link);
    struct source *source = ARENA_NEW(&node->arena, struct source, 1);
    *source = (struct source){ros_link_frame(node, object->root_link), {root->pose, root->twist}};
    bool is_robot = object->joint_count || object == node->vehicle;
    struct ros_topic topic = {&ros_odometry_type, is_robot ? 0 : TOPIC_OPTIONAL,
                              .produce = produce_odometry};
    ros_add_topic(node, ros_topic_name(node, object->name, "odom"), topic, source);
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    /* A sender that owns time may have a /clock of its own. */
    unsigned flags = TOPIC_UNRECORDED | (node->time == TIME_SIM ? 0 : TOPIC_OPTIONAL);
    ros_add_topic(node, "/clock",
                  (struct ros_topic){&ros_clock_type, flags, .produce = produce_clock}, NULL);
    /* Foxglove and Lichtblick tell ROS 2 from ROS 1 by this topic's type. */
    if (node->settings->version != ROS_1)
        ros_add_topic(node, "/rosout",
                      (struct ros_topic){&ros_log_type, .flags = TOPIC_OPTIONAL | TOPIC_UNRECORDED},
                      NULL);
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++)
        if (strcmp(object->base, "fixed") != 0)
            add_odometry(node, object);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        for (size_t k = 0; k < COUNT_OF(SENSOR_TOPICS); k++)
            if (!strcmp(sensor->type, SENSOR_TOPICS[k].type))
                add_sensor(node, sensor, &SENSOR_TOPICS[k]);
}

const struct ros_module ros_state_module = {.advertise = advertise};
