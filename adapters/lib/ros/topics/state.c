/* The clock, odometry, and the sensors whose readings are in the frame. */
#include <string.h>

#include "adapters/lib/ros/node.h"
#include "shm/base/sampling.h"

enum { MAX_QUANTITIES = 3 };

struct source {
    const char *frame_id;
    yoke_signal signals[MAX_QUANTITIES];
    const char *parent_frame; /* of odometry */
    struct pose frame;        /* of that, in its link */
    /* The rest is a sensor's. */
    double step_size, period_steps;
    uint64_t delay_steps;
    void (*produce)(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame);
    double variances[MAX_QUANTITIES][3];
    double lower, upper;             /* of its first quantity */
    int64_t age_ns;                  /* of the sample in the frame that is being published */
    uint64_t sent_epoch, sent_count; /* of the last sample that was, counted from 1 */
};

static struct ros_header header_of(struct ros_node *node, const struct ros_topic *topic)
{
    const struct source *source = topic->context;
    struct ros_header header = ros_header(node, topic, source->frame_id);
    header.stamp = ros_time_of(node->now_ns > source->age_ns ? node->now_ns - source->age_ns : 0);
    return header;
}

/* The axes' noises are independent. False if there is none, which ROS reads as unknown. */
static bool fill_covariance(double covariance[9], const struct ros_topic *topic, size_t index)
{
    const double *variances = ((const struct source *)topic->context)->variances[index];
    for (size_t i = 0; i < 3; i++)
        covariance[4 * i] = variances[i];
    return variances[0] + variances[1] + variances[2] > 0;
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
    const struct source *source = topic->context;
    struct ros_odometry odometry = {.header = header_of(node, topic)};
    odometry.child_frame_id = odometry.header.frame_id;
    odometry.header.frame_id = source->parent_frame;
    struct pose pose = pose_at(quantity(topic, frame, 0));
    const double *values = quantity(topic, frame, 1);
    struct screw twist = {vec3_load(values), vec3_load(values + 3)};
    twist.linear = twist_at(twist, quat_rotate(pose.rotation, source->frame.position));
    odometry.pose.pose = pose_compose(pose, source->frame);
    odometry.twist.twist = screw_rotate(quat_inverse(odometry.pose.pose.rotation), twist);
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
    fill_covariance(imu.linear_acceleration_covariance, topic, 0);
    fill_covariance(imu.angular_velocity_covariance, topic, 1);
    fill_covariance(imu.orientation_covariance, topic, 2);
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
        .status = {isnan(place[0]) ? ROS_STATUS_NO_FIX : 0, ROS_SERVICE_GPS},
        .latitude = place[0],
        .longitude = place[1],
        .altitude = place[2],
    };
    if (!isnan(place[0]) && fill_covariance(fix.position_covariance, topic, 0))
        fix.position_covariance_type = ROS_COVARIANCE_DIAGONAL_KNOWN;
    ros_publish(node, topic, &fix, frame);
}

static void produce_velocity(struct ros_node *node, struct ros_topic *topic,
                             const yoke_frame *frame)
{
    struct ros_twist_stamped velocity = {header_of(node, topic),
                                         {.linear = vec3_load(quantity(topic, frame, 0))}};
    ros_publish(node, topic, &velocity, frame);
}

static void produce_vector(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    struct ros_vector3_stamped vector = {header_of(node, topic),
                                         vec3_load(quantity(topic, frame, 0))};
    ros_publish(node, topic, &vector, frame);
}

static void produce_pressure(struct ros_node *node, struct ros_topic *topic,
                             const yoke_frame *frame)
{
    const struct source *source = topic->context;
    struct ros_fluid_pressure pressure = {header_of(node, topic), *quantity(topic, frame, 0),
                                          source->variances[0][0]};
    ros_publish(node, topic, &pressure, frame);
}

static void produce_field(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    struct ros_magnetic_field field = {header_of(node, topic),
                                       .magnetic_field = vec3_load(quantity(topic, frame, 0))};
    fill_covariance(field.magnetic_field_covariance, topic, 0);
    ros_publish(node, topic, &field, frame);
}

static void produce_range(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    const struct source *source = topic->context;
    struct ros_range range = {
        .header = header_of(node, topic),
        .radiation_type = ROS_INFRARED,
        .min_range = (float)source->lower,
        .max_range = (float)source->upper,
        .range = (float)*quantity(topic, frame, 0),
        .variance = (float)source->variances[0][0],
    };
    ros_publish(node, topic, &range, frame);
}

/* A signal holds its sample until the next one shows. An estimator would take a repeat for a new
 * measurement, so each sample goes out once, with the time at which it was taken. */
static void produce_sample(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    struct source *source = topic->context;
    uint64_t delay = source->delay_steps;
    /* A sensor that is lost reads NaN, and falls silent. Only a fix has a way to say so. */
    bool is_lost = isnan(*quantity(topic, frame, 0));
    if (frame->step < delay || (is_lost && source->produce != produce_fix))
        return;
    uint64_t count = sampling_count(source->period_steps, frame->step - delay);
    bool is_held = source->period_steps > 1, new_only = node->new_only;
    bool was_sent = frame->epoch == source->sent_epoch && count == source->sent_count;
    if (is_held && was_sent && !new_only)
        return;
    /* If a new subscriber is the first to get it, so does everyone, or that one would get it twice.
     */
    node->new_only &= !is_held || was_sent;
    source->sent_epoch = frame->epoch;
    source->sent_count = count;
    uint64_t age = frame->step - sampling_step(source->period_steps, count - 1);
    source->age_ns = nanoseconds_of((double)age * source->step_size);
    source->produce(node, topic, frame);
    node->new_only = new_only;
}

/* For each type of sensor: its topics, and the signals that quantity() gives each, in order. The
 * first topic has the sensor's name, and any other is SENSOR/QUANTITY. */
static const struct sensor_topic {
    const char *type;
    struct ros_topic topic;
    const char *quantities[MAX_QUANTITIES];
} SENSOR_TOPICS[] = {
    {"imu", {&ros_imu_type, .produce = produce_imu}, {"acceleration", "angular_velocity", "rpy"}},
    {"force_torque", {&ros_wrench_stamped_type, .produce = produce_wrench}, {"force", "torque"}},
    {"gps", {&ros_nav_sat_fix_type, .produce = produce_fix}, {"fix"}},
    {"gps", {&ros_twist_stamped_type, .produce = produce_velocity}, {"velocity"}},
    {"barometer", {&ros_fluid_pressure_type, .produce = produce_pressure}, {"pressure"}},
    {"airspeed", {&ros_fluid_pressure_type, .produce = produce_pressure}, {"pressure"}},
    {"anemometer", {&ros_vector3_stamped_type, .produce = produce_vector}, {"velocity"}},
    {"magnetometer", {&ros_magnetic_field_type, .produce = produce_field}, {"field"}},
    {"rangefinder", {&ros_range_type, .produce = produce_range}, {"range"}},
};

static void set_quantity(const struct ros_node *node, struct source *source, size_t index,
                         const yoke_signal_info *info)
{
    source->signals[index] = info->signal;
    for (size_t i = 0; i < info->size && i < 3; i++)
        source->variances[index][i] = yoke_element_at(node->client, info->signal, i)->variance;
    if (index == 0) {
        source->lower = yoke_element_at(node->client, info->signal, 0)->lower;
        source->upper = yoke_element_at(node->client, info->signal, 0)->upper;
    }
}

static void add_sensor(struct ros_node *node, const yoke_sensor_info *sensor,
                       const struct sensor_topic *row)
{
    struct source *source = ARENA_NEW(&node->arena, struct source, 1);
    source->frame_id = ros_sensor_frame(node, sensor);
    source->step_size = yoke_world(node->client)->step_size;
    source->period_steps = sampling_steps(sensor->period, source->step_size);
    source->delay_steps = (uint64_t)llround(sensor->delay / source->step_size);
    source->produce = row->topic.produce;
    bool is_measured = false;
    for (size_t i = 0; i < sensor->signal_count; i++) {
        const yoke_signal_info *info = yoke_signal_at(node->client, sensor->first_signal + i);
        for (size_t k = 0; k < MAX_QUANTITIES && row->quantities[k]; k++)
            if (!strcmp(strrchr(info->path, '/') + 1, row->quantities[k])) {
                set_quantity(node, source, k, info);
                is_measured = true;
            }
    }
    if (!is_measured)
        return;
    struct ros_topic topic = row->topic;
    topic.produce = produce_sample;
    const char *object = yoke_object_at(node->client, sensor->object)->name;
    const char *path = arena_format(&node->arena, "%s/%s", object, sensor->name);
    bool is_first = row == SENSOR_TOPICS || strcmp(row[-1].type, row->type) != 0;
    const char *name = is_first ? ros_sensor_topic_name(node, object, sensor->name)
                                : ros_topic_name(node, path, row->quantities[0]);
    ros_add_topic(node, name, topic, source);
}

/* The true motion of a base. Where a drive's estimate has the name odom, it is ground_truth. */
static void add_odometry(struct ros_node *node, const yoke_object_info *object)
{
    const yoke_sensor_info *drive = ros_drive_of(node, object);
    size_t link = drive ? drive->link : object->root_link;
    const yoke_link_info *root = yoke_link_at(node->client, link);
    struct source *source = ARENA_NEW(&node->arena, struct source, 1);
    *source = (struct source){ros_link_frame(node, link),
                              {root->pose, root->twist},
                              drive ? WORLD_FRAME : ros_odom_frame(node, object),
                              .frame = node->names.frames[link]};
    bool is_robot = object->joint_count || object == node->vehicle;
    struct ros_topic topic = {&ros_odometry_type, is_robot ? 0 : TOPIC_OPTIONAL,
                              .produce = produce_odometry};
    ros_add_topic(node, ros_topic_name(node, object->name, drive ? "ground_truth" : "odom"), topic,
                  source);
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
        if (strcmp(object->base, "fixed") != 0 || ros_drive_of(node, object))
            add_odometry(node, object);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        for (size_t k = 0; k < COUNT_OF(SENSOR_TOPICS); k++)
            if (!strcmp(sensor->type, SENSOR_TOPICS[k].type))
                add_sensor(node, sensor, &SENSOR_TOPICS[k]);
}

const struct ros_module ros_state_module = {.advertise = advertise};
