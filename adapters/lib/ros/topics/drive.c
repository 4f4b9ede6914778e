/* A wheeled base: cmd_vel in, and the odometry of its wheels out. */
#include "adapters/lib/ros/inputs.h"

enum { VX, VY, WZ, HEARTBEAT, WIDTH }; /* the drive's controls */

struct base {
    struct stream *stream;
    yoke_signal pose, velocity, angular_velocity;
    struct pose frame; /* in its link */
    const char *odom_frame, *base_frame;
};

static int receive_twist(struct ros_node *node, struct ros_topic *topic, const void *message,
                         struct report *report)
{
    const struct base *base = topic->context;
    struct ros_twist_stamped command = {0};
    if (topic->received_type == &ros_twist_stamped_type)
        command = *(const struct ros_twist_stamped *)message;
    else
        command.twist = *(const struct screw *)message;
    double values[WIDTH] = {command.twist.linear.x, command.twist.linear.y,
                            command.twist.angular.z};
    if (!isfinite(values[VX]) || !isfinite(values[VY]) || !isfinite(values[WZ]))
        return report_error(report, NOWHERE, "a speed is not finite; expected m/s and rad/s");
    /* It must differ from that of any earlier step, and be the same in every run. */
    yoke_frame frame = {0};
    yoke_latest(node->client, &frame);
    values[HEARTBEAT] =
        node->time == TIME_FOLLOW
            ? (double)node->follow.target_ns + (double)ros_nanoseconds(command.header.stamp)
            : (double)frame.step;
    values[HEARTBEAT] = fabs(values[HEARTBEAT]) + 1;
    return stream_submit(node, base->stream, command.header.stamp, values, report);
}

/* If another client holds the claim, a command gets the error. */
static void claim_drive(struct ros_node *node, struct ros_topic *topic)
{
    const struct stream *stream = ((const struct base *)topic->context)->stream;
    if (topic->has_peers)
        controls_claim(node, stream->controls, stream->elements[VX], &(struct report){0});
}

/* Nothing here knows how far the wheels slip, and a filter takes a variance of 0 for certainty.
 * These are of x, y and yaw, and then of the motions that wheels do not measure. */
static void fill_covariance(double covariance[36])
{
    static const double variances[] = {1e-5, 1e-5, 1e6, 1e6, 1e6, 1e-3};
    for (size_t i = 0; i < COUNT_OF(variances); i++)
        covariance[7 * i] = variances[i];
}

static void produce_odometry(struct ros_node *node, struct ros_topic *topic,
                             const yoke_frame *frame)
{
    const struct base *base = topic->context;
    struct ros_odometry odometry = {ros_header(node, topic, base->odom_frame),
                                    .child_frame_id = base->base_frame};
    odometry.pose.pose = pose_compose(
        pose_compose(pose_inverse(base->frame), pose_at(yoke_values(frame, base->pose))),
        base->frame);
    struct screw twist = {vec3_load(yoke_values(frame, base->velocity)),
                          vec3_load(yoke_values(frame, base->angular_velocity))};
    twist.linear = twist_at(twist, base->frame.position);
    odometry.twist.twist = screw_rotate(quat_inverse(base->frame.rotation), twist);
    fill_covariance(odometry.pose.covariance);
    fill_covariance(odometry.twist.covariance);
    ros_publish(node, topic, &odometry, frame);
}

static void add_drive(struct ros_node *node, const yoke_object_info *object,
                      const yoke_sensor_info *drive)
{
    struct base *base = ARENA_NEW(&node->arena, struct base, 1);
    *base = (struct base){NULL,
                          yoke_signal_at(node->client, drive->first_signal)->signal,
                          yoke_signal_at(node->client, drive->first_signal + 1)->signal,
                          yoke_signal_at(node->client, drive->first_signal + 2)->signal,
                          node->names.frames[drive->link],
                          ros_odom_frame(node, object),
                          ros_drive_frame(node, drive)};
    ros_add_topic(node, ros_robot_topic_name(node, drive, "odom"),
                  (struct ros_topic){&ros_odometry_type, .produce = produce_odometry}, base);
    if (!node->transport->subscribe)
        return;
    const struct ros_topic input = {&ros_twist_type, .receive = receive_twist,
                                    .peers_changed = claim_drive,
                                    .other_type = &ros_twist_stamped_type};
    base->stream = stream_connect(
        node, object->name, DRIVE, WIDTH,
        ros_add_topic(node, ros_robot_topic_name(node, drive, "cmd_vel"), input, base));
    int first = yoke_index(node->client, ros_signal(node, object->name, "control")->signal,
                           arena_format(&node->arena, "%s:vx", drive->name));
    for (int i = 0; i < WIDTH; i++)
        base->stream->elements[i] = first + i;
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++)
        if (ros_drive_of(node, object) && !ros_base_is_managed(node, object))
            add_drive(node, object, ros_drive_of(node, object));
}

const struct ros_module ros_drive_module = {.advertise = advertise};
