/* Images and clouds, encoded straight from their slots. A sensor is rendered only while one of its
 * topics has a subscriber. */
#include <stdlib.h>
#include <string.h>

#include "adapters/lib/jpeg.h"
#include "adapters/lib/ros/topics/topics.h"
#include "shm/base/json.h"
#include "shm/base/text.h"

static bool needs_every_capture(const struct ros_node *node)
{
    return node->transport->is_recording || node->time == TIME_FOLLOW;
}

static int subscribe(struct ros_node *node, struct sensor_feed *feed)
{
    yoke_delivery delivery = needs_every_capture(node) ? YOKE_EVERY : YOKE_NEWEST;
    if (yoke_subscribe(node->client, feed->path, delivery, &feed->subscription) < 0)
        return -1;
    if (node->transport->is_recording)
        return yoke_latest(node->client, &feed->started);
    /* With lockstep topics, captures are taken in the turns and not as they come. */
    feed->descriptor = node->turns ? -1 : yoke_capture_descriptor(feed->subscription);
    if (feed->descriptor < 0 && !node->turns)
        return -1;
    poller_watch(node->poller, feed->descriptor, true);
    /* Only a YOKE_EVERY subscription waits until the renderer has noticed it. Without a brief one,
     * the next step could come first, and its capture would be missed. */
    yoke_subscription *brief;
    if (delivery == YOKE_NEWEST && node->lockstep &&
        yoke_subscribe(node->client, feed->path, YOKE_EVERY, &brief) >= 0)
        yoke_unsubscribe(brief);
    return 0;
}

void ros_update_subscription(struct ros_node *node, struct sensor_feed *feed)
{
    bool wanted = feed->is_answered;
    for (size_t i = CAMERA_JPEG; i < OUTPUT_COUNT; i++)
        wanted |= feed->topics[i] && ros_has_peers(feed->topics[i]);
    feed->refused &= wanted;
    if (feed->subscription && !wanted) {
        if (node->poller)
            poller_watch(node->poller, feed->descriptor, false);
        yoke_unsubscribe(feed->subscription);
        feed->subscription = NULL;
    }
    if (feed->subscription || !wanted || feed->refused)
        return;
    feed->capture.number = 0;
    if ((feed->refused = subscribe(node, feed) < 0))
        ros_warn(node, "'%s' is left out: %s", feed->path, yoke_error());
}

/* At once, so that a step which the peer asks for next is rendered. */
static void peers_changed(struct ros_node *node, struct ros_topic *topic)
{
    ros_update_subscription(node, topic->context);
}

/* The image is not rectified, so P is the pinhole that a rectified one would have. */
static struct ros_camera_info camera_info_of(const yoke_optics_info *optics)
{
    double fx = optics->fx, fy = optics->fy, cx = optics->cx, cy = optics->cy, skew = optics->skew;
    return (struct ros_camera_info){
        .height = (uint32_t)optics->height,
        .width = (uint32_t)optics->width,
        .distortion_model = "plumb_bob",
        .d = {optics->distortion, COUNT_OF(optics->distortion)},
        .k = {fx, skew, cx, 0, fy, cy, 0, 0, 1},
        .r = {1, 0, 0, 0, 1, 0, 0, 0, 1},
        .p = {fx, skew, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0},
    };
}

/* While images come, each brings its own camera_info. By itself it needs no rendering. */
static void produce_info(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    (void)frame;
    const struct sensor_feed *feed = topic->context;
    if (feed->subscription && (!node->new_only || node->turns))
        return;
    struct ros_camera_info info = camera_info_of(feed->optics);
    info.header = ros_header(node, topic, feed->optical_frame_id);
    ros_publish(node, topic, &info, NULL);
}

static const struct {
    const char *sensor_type, *name, *vehicle_name;
    const struct ros_type *type;
    unsigned flags;
} OUTPUTS[] = {
    [CAMERA_INFO] = {"camera", "camera_info", "/sim/camera/camera_info", &ros_camera_info_type, 0},
    [CAMERA_INFO_ABOVE] = {"camera", "camera_info", "/sim/camera_info", &ros_camera_info_type,
                           TOPIC_UNRECORDED},
    [CAMERA_RAW_JPEG] = {"camera", "image_raw/compressed", "/sim/camera/image_raw/compressed",
                         &ros_compressed_image_type, TOPIC_OPTIONAL | TOPIC_UNRECORDED},
    [CAMERA_JPEG] = {"camera", "compressed", "/sim/camera/compressed", &ros_compressed_image_type,
                     TOPIC_UNRECORDED},
    [CAMERA_RAW] = {"camera", "image_raw", "/sim/camera/image_raw", &ros_image_type,
                    TOPIC_OPTIONAL},
    [CAMERA_DEPTH] = {"camera", "depth", "/sim/camera/depth", &ros_image_type,
                      TOPIC_OPTIONAL | TOPIC_DEPTH},
    [CAMERA_POINTS] = {"camera", "points", "/sim/camera/points", &ros_point_cloud_type,
                       TOPIC_OPTIONAL | TOPIC_UNRECORDED},
    [CAMERA_SEGMENTS] = {"camera", "segments", "/sim/camera/segments", &ros_image_type,
                         TOPIC_OPTIONAL},
    [CAMERA_SEGMENT_NAMES] = {"camera", "segment_names", "/sim/camera/segment_names",
                              &ros_string_type, TOPIC_OPTIONAL},
    [LIDAR_POINTS] = {"lidar", "points", "/sim/velodyne_points", &ros_point_cloud_type, 0},
    [LIDAR_SCAN] = {"lidar", "scan", NULL, &ros_laser_scan_type, 0},
};

static struct ros_image image_of(const yoke_capture *capture, const char *encoding,
                                 const void *pixels, size_t pixel_bytes)
{
    size_t row = capture->width * pixel_bytes;
    return (struct ros_image){.height = (uint32_t)capture->height,
                              .width = (uint32_t)capture->width,
                              .encoding = encoding,
                              .step = (uint32_t)row,
                              .data = {pixels, row * capture->height}};
}

/* As JSON: {"1": {"object": "arm", "links": ["base", "hand"]}} */
static bool publish_segment_names(struct ros_node *node, const struct sensor_feed *feed)
{
    char *text = NULL;
    size_t size;
    struct json json = {.out = open_memstream(&text, &size)};
    if (!json.out)
        return false;
    const yoke_object_info *object;
    json_begin_object(&json, NULL);
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++) {
        char id[24];
        snprintf(id, sizeof id, "%zu", object->id);
        json_begin_object(&json, id);
        json_text(&json, "object", object->name);
        json_begin_array(&json, "links");
        for (size_t k = 0; k < object->link_count; k++)
            json_text(&json, NULL, yoke_link_at(node->client, object->first_link + k)->name);
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_object(&json);
    bool good = fclose(json.out) == 0 &&
                ros_deliver(node, feed->topics[CAMERA_SEGMENT_NAMES], &(struct ros_string){text},
                            (struct ros_delivery){NULL, &feed->capture, node->new_only});
    free(text);
    return good;
}

static bool publish_scan(struct ros_node *node, const struct sensor_feed *feed,
                         struct ros_time stamp)
{
    struct ros_topic *topic = feed->topics[LIDAR_SCAN];
    struct ros_buffer room = {0};
    double lag;
    struct ros_laser_scan scan =
        scan_of(feed->optics, &feed->capture, yoke_world(node->client)->step_size, &room, &lag);
    scan.header = (struct ros_header){
        topic->sequence, ros_time_of(ros_nanoseconds(stamp) + nanoseconds_of(lag)), feed->frame_id};
    bool good = ros_deliver(node, topic, &scan,
                            (struct ros_delivery){NULL, &feed->capture, node->new_only});
    ros_buffer_free(&room);
    return good;
}

/* Returns false if the message is lost. */
static bool publish_output(struct ros_node *node, struct sensor_feed *feed,
                           enum sensor_output output, struct ros_time stamp)
{
    if (output == CAMERA_SEGMENT_NAMES)
        return publish_segment_names(node, feed);
    if (output == LIDAR_SCAN)
        return publish_scan(node, feed, stamp);
    const yoke_capture *capture = &feed->capture;
    union {
        struct ros_header header;
        struct ros_camera_info info;
        struct ros_compressed_image jpeg;
        struct ros_image image;
        struct ros_point_cloud cloud;
    } message;
    struct ros_buffer room = {0};
    bool good = true;
    if (output <= CAMERA_INFO_ABOVE)
        message.info = camera_info_of(feed->optics);
    else if (output == CAMERA_RAW)
        message.image = image_of(capture, "rgb8", capture->rgb, 3);
    else if (output == CAMERA_DEPTH)
        message.image = image_of(capture, "32FC1", capture->depth, sizeof(float));
    else if (output == CAMERA_POINTS)
        message.cloud = depth_cloud_of(feed, &room);
    else if (output == CAMERA_SEGMENTS)
        message.image = image_of(capture, "16UC2", capture->segments, sizeof(yoke_segment));
    else if (output == LIDAR_POINTS)
        message.cloud = ros_velodyne_cloud(capture->points, capture->point_count);
    else if ((good = jpeg_encode(&room, capture, (int)node->settings->quality)))
        message.jpeg =
            (struct ros_compressed_image){.format = "jpeg", .data = {room.bytes, room.size}};
    struct ros_topic *topic = feed->topics[output];
    message.header = (struct ros_header){topic->sequence, stamp,
                                         capture->depth ? feed->optical_frame_id : feed->frame_id};
    good = good &&
           ros_deliver(node, topic, &message, (struct ros_delivery){NULL, capture, node->new_only});
    ros_buffer_free(&room);
    return good;
}

static void publish_pose(struct ros_node *node, const struct sensor_feed *feed,
                         struct ros_time stamp)
{
    struct ros_topic *topic = table_get(&node->topics_by_name, "/tf");
    struct ros_transform_stamped transforms[] = {
        {{0, stamp, WORLD_FRAME}, feed->frame_id, pose_at(feed->capture.pose)},
        {{0, stamp, feed->frame_id}, feed->optical_frame_id, {.rotation = ROS_OPTICAL_ROTATION}},
    };
    node->transport->publish(node->backend, topic,
                             &(struct ros_tf){{transforms, feed->capture.depth ? 2 : 1}},
                             (struct ros_delivery){.capture = &feed->capture});
}

/* In `follow`, a capture from before the first stamp has no time on the sender's clock. */
static bool is_too_early(const struct ros_node *node, const yoke_capture *capture)
{
    return node->time == TIME_FOLLOW &&
           (!node->follow.anchored || capture->epoch < node->epoch ||
            nanoseconds_of(capture->time) < node->follow.anchor_ns + (capture->depth != NULL));
}

bool ros_publish_capture(struct ros_node *node, struct sensor_feed *feed)
{
    struct ros_time stamp =
        ros_time_of(ros_stamp_ns(node, feed->capture.epoch, feed->capture.time));
    if (node->transport->is_recording)
        publish_pose(node, feed, stamp);
    for (enum sensor_output i = 0; i < OUTPUT_COUNT; i++)
        if (feed->topics[i] && ros_is_wanted(node, feed->topics[i]) &&
            !publish_output(node, feed, i, stamp))
            return false;
    return true;
}

static void drain(struct ros_node *node, struct sensor_feed *feed)
{
    yoke_capture *capture = &feed->capture;
    uint64_t lost = 0;
    for (size_t left = needs_every_capture(node) ? feed->optics->slots : 1; left > 0; left--) {
        yoke_capture next = *capture;
        if (!feed->held && yoke_capture_next(feed->subscription, 0, &next) < 0)
            break;
        if (capture->number && next.number > capture->number)
            lost += next.number - capture->number - 1;
        /* When one copy is reset, the others' images come again. */
        bool repeats = capture->number && next.number > capture->number &&
                       next.epoch == capture->epoch && next.step == capture->step;
        *capture = next;
        /* A recording's clock runs on through a reset, so it cannot yet stamp a later epoch. */
        if ((feed->held = node->transport->is_recording && capture->epoch > node->epoch))
            break;
        lost += !repeats && !is_too_early(node, capture) && !ros_publish_capture(node, feed);
    }
    node->lost_captures += lost;
    yoke_count_drops(node->client, lost);
}

static void poll_feeds(struct ros_node *node, void *state)
{
    (void)state;
    for (struct sensor_feed *feed = node->feeds; feed; feed = feed->next)
        if (feed->subscription && !node->turns)
            drain(node, feed);
}

/* A planar lidar has a scan, as has one whose file names it. A robot's only one is just "scan". */
static const char *scan_name(struct ros_node *node, const yoke_sensor_info *sensor,
                             const char *path)
{
    if (sensor->optics->height > 1 && !ros_given_name(node, sensor, "scan"))
        return NULL;
    const yoke_sensor_info *other;
    for (size_t i = 0; (other = yoke_sensor_at(node->client, i)); i++)
        if (other != sensor && other->object == sensor->object && other->optics &&
            other->optics->elevations &&
            (other->optics->height == 1 || ros_given_name(node, other, "scan")))
            return ros_topic_name(node, path, "scan");
    return ros_robot_topic_name(node, sensor, "scan");
}

/* NULL if it has none. /OBJECT/camera_info could not say which of several cameras it is for. */
static const char *output_name(struct ros_node *node, const yoke_sensor_info *sensor,
                               const char *path, enum sensor_output output)
{
    if (output == LIDAR_SCAN)
        return scan_name(node, sensor, path);
    const yoke_sensor_info *of_vehicle = ros_vehicle_sensor(node, sensor->type), *other;
    if (sensor == of_vehicle)
        return OUTPUTS[output].vehicle_name;
    if (output != CAMERA_INFO_ABOVE)
        return ros_topic_name(node, path, OUTPUTS[output].name);
    if (node->names.as_launched && !node->names.has_aliases &&
        ros_given_name(node, sensor, "camera_info"))
        return NULL;
    for (size_t i = 0; (other = yoke_sensor_at(node->client, i)); i++)
        if (other != sensor && other != of_vehicle && other->object == sensor->object &&
            !strcmp(other->type, sensor->type))
            return NULL;
    return ros_topic_name(node, yoke_object_at(node->client, sensor->object)->name,
                          OUTPUTS[output].name);
}

static void add_feed(struct ros_node *node, const yoke_sensor_info *sensor)
{
    const char *object = yoke_object_at(node->client, sensor->object)->name;
    const char *path = arena_format(&node->arena, "%s/%s", object, sensor->name);
    struct sensor_feed **link = &node->feeds;
    while (*link && strcmp((*link)->path, path) != 0)
        link = &(*link)->next;
    struct sensor_feed *feed = *link ? *link : (*link = allocate(sizeof **link));
    text_copy(feed->path, sizeof feed->path, path);
    feed->optics = sensor->optics;
    feed->delay = sensor->delay;
    feed->frame_id = ros_sensor_frame(node, sensor);
    feed->optical_frame_id = ros_optical_frame(node, sensor);
    for (enum sensor_output i = 0; i < OUTPUT_COUNT; i++) {
        bool of_segments = i == CAMERA_SEGMENTS || i == CAMERA_SEGMENT_NAMES;
        if (strcmp(sensor->type, OUTPUTS[i].sensor_type) != 0 ||
            (of_segments && !sensor->optics->segmentation) ||
            (i >= CAMERA_JPEG && i <= CAMERA_RAW && sensor->optics->depth_only))
            continue;
        const char *name = output_name(node, sensor, path, i);
        /* Depth is recorded only on request, unless it is all that the camera has. */
        unsigned flags = OUTPUTS[i].flags & ~(sensor->optics->depth_only ? TOPIC_DEPTH : 0U);
        struct ros_topic topic = {OUTPUTS[i].type, flags | TOPIC_CAPTURE,
                                  i <= CAMERA_INFO_ABOVE ? produce_info : NULL,
                                  .peers_changed = peers_changed};
        feed->topics[i] = name ? ros_add_topic(node, name, topic, feed) : NULL;
    }
}

/* The feed of a sensor that stays keeps its subscription. */
static void rebuild_feeds(struct ros_node *node, bool closing)
{
    for (struct sensor_feed *feed = node->feeds; feed; feed = feed->next) {
        memset(feed->topics, 0, sizeof feed->topics);
        feed->optics = NULL;
        feed->refused = false;
    }
    const yoke_sensor_info *sensor;
    for (size_t i = 0; !closing && (sensor = yoke_sensor_at(node->client, i)); i++)
        if (sensor->optics && !(sensor->optics->on_demand && node->transport->is_recording))
            add_feed(node, sensor);
    for (struct sensor_feed **link = &node->feeds, *feed; (feed = *link);) {
        if (feed->subscription)
            ros_update_subscription(node, feed);
        if (feed->optics) {
            link = &feed->next;
        } else {
            *link = feed->next;
            arena_free(&feed->lens.arena);
            free(feed);
        }
    }
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    rebuild_feeds(node, false);
}

static void close_feeds(struct ros_node *node, void *state)
{
    (void)state;
    rebuild_feeds(node, true);
}

const struct ros_module ros_captures_module = {0, advertise, poll_feeds, close_feeds};
