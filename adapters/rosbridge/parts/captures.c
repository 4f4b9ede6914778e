/* Images and clouds, encoded where they lie. A sensor is rendered only while someone subscribes. */
#include <stdlib.h>
#include <string.h>

#include "adapters/rosbridge/bridge/bridge.h"
#include "adapters/rosbridge/bridge/jpeg.h"
#include "shm/base/text.h"

enum { INFO, COMPRESSED, RAW, DEPTH, POINTS, OUTPUT_COUNT };

struct feed {
    struct feed *next;
    struct captures *captures;
    char sensor[NAME_BYTES]; /* "uav/camera" */
    const char *frame_id;
    const yoke_optics_info *optics;
    struct topic *topics[OUTPUT_COUNT]; /* NULL where there is none */
    yoke_subscription *subscription;
    int descriptor;
    uint64_t last; /* the number of the last capture */
    bool refused;  /* its last attempt to subscribe */
};

struct captures {
    struct feed *feeds;
    struct jpeg_encoder jpeg;
};

static void send_info(struct bridge *bridge, struct topic *topic, double time)
{
    const struct feed *feed = topic->context;
    const yoke_optics_info *optics = feed->optics;
    struct ros_camera_info info = ros_pinhole(optics->width, optics->height, optics->fov);
    info.header = bridge_header(bridge, topic, time, feed->frame_id);
    topic_publish(&bridge->hub, topic, &info, (struct origin){0});
}

/* With images it has their stamps; by itself it needs no rendering. */
static void produce_info(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    if (bridge->hub.greeting || !((const struct feed *)topic->context)->subscription)
        send_info(bridge, topic, frame->time);
}

static void send_captured_info(struct bridge *bridge, struct topic *topic,
                               const yoke_capture *capture)
{
    send_info(bridge, topic, capture->time);
}

static void publish(struct bridge *bridge, struct topic *topic, struct ros_header *message,
                    const yoke_capture *capture)
{
    const struct feed *feed = topic->context;
    *message = bridge_header(bridge, topic, capture->time, feed->frame_id);
    topic_publish(&bridge->hub, topic, message, (struct origin){.capture = capture});
}

static void send_jpeg(struct bridge *bridge, struct topic *topic, const yoke_capture *capture)
{
    struct jpeg_encoder *jpeg = &((struct feed *)topic->context)->captures->jpeg;
    if (!jpeg_encode(jpeg, capture, (int)bridge->settings->quality)) {
        bridge->hub.drops++;
        return;
    }
    struct ros_compressed_image image = {.format = "jpeg",
                                         .data = {jpeg->out.bytes, jpeg->out.size}};
    publish(bridge, topic, &image.header, capture);
}

static void send_image(struct bridge *bridge, struct topic *topic, const yoke_capture *capture)
{
    bool depth = topic == ((const struct feed *)topic->context)->topics[DEPTH];
    size_t step = capture->width * (depth ? sizeof(float) : 3);
    struct ros_image image = {
        .height = (uint32_t)capture->height,
        .width = (uint32_t)capture->width,
        .encoding = depth ? "32FC1" : "rgb8",
        .step = (uint32_t)step,
        .data = {depth ? (const void *)capture->depth : capture->rgb, step * capture->height},
    };
    publish(bridge, topic, &image.header, capture);
}

static void send_cloud(struct bridge *bridge, struct topic *topic, const yoke_capture *capture)
{
    struct ros_point_cloud cloud = ros_velodyne_cloud(capture->points, capture->point_count);
    publish(bridge, topic, &cloud.header, capture);
}

static int subscribe(struct bridge *bridge, struct feed *feed)
{
    yoke_delivery delivery = bridge->time == TIME_FOLLOW ? YOKE_EVERY : YOKE_NEWEST;
    if (yoke_subscribe(bridge->client, feed->sensor, delivery, &feed->subscription) < 0 ||
        (feed->descriptor = yoke_capture_descriptor(feed->subscription)) < 0)
        return -1;
    network_watch(&bridge->network, feed->descriptor, true);
    /* Only this kind waits for the renderer to take note, or a step could come before that. */
    yoke_subscription *brief;
    if (delivery == YOKE_NEWEST && bridge->lockstep &&
        yoke_subscribe(bridge->client, feed->sensor, YOKE_EVERY, &brief) >= 0)
        yoke_unsubscribe(brief);
    return 0;
}

static void update_subscription(struct bridge *bridge, struct feed *feed)
{
    bool wanted = false;
    for (size_t i = COMPRESSED; i < OUTPUT_COUNT; i++)
        wanted |= feed->topics[i] && feed->topics[i]->subscribers;
    feed->refused &= wanted;
    if (feed->subscription && !wanted) {
        network_watch(&bridge->network, feed->descriptor, false);
        yoke_unsubscribe(feed->subscription);
        feed->subscription = NULL;
    }
    if (feed->subscription || !wanted || feed->refused)
        return;
    feed->last = 0;
    feed->refused = subscribe(bridge, feed) < 0;
    if (feed->refused)
        bridge_warn(bridge, yoke_error());
}

/* At once, so that whatever the peer does next is seen. */
static void attend(struct bridge *bridge, struct topic *topic)
{
    update_subscription(bridge, topic->context);
}

static const struct output {
    const char *sensor_type, *name, *vehicle_name;
    struct offer offer;
    void (*send)(struct bridge *bridge, struct topic *topic, const yoke_capture *capture);
} OUTPUTS[] = {
    [INFO] = {"camera",
              "camera_info",
              "/sim/camera/camera_info",
              {&ros_camera_info_type, .produce = produce_info},
              send_captured_info},
    [COMPRESSED] = {"camera",
                    "compressed",
                    "/sim/camera/compressed",
                    {&ros_compressed_image_type, .attend = attend},
                    send_jpeg},
    [RAW] = {"camera",
             "image_raw",
             "/sim/camera/image_raw",
             {&ros_image_type, .attend = attend, .on_request = true},
             send_image},
    [DEPTH] = {"camera",
               "depth",
               "/sim/camera/depth",
               {&ros_image_type, .attend = attend, .on_request = true},
               send_image},
    [POINTS] = {"lidar",
                "points",
                "/sim/velodyne_points",
                {&ros_point_cloud_type, .attend = attend},
                send_cloud},
};

/* In `follow`, the world until the first stamp is not the sender's, and has no time on its clock.
 */
static bool is_too_early(const struct bridge *bridge, const yoke_capture *capture)
{
    const struct follower *follower = &bridge->follower;
    return bridge->time == TIME_FOLLOW &&
           (!follower->anchored || capture->epoch < bridge->epoch ||
            nanoseconds_of(capture->time) < follower->anchor_ns + (capture->rgb != NULL));
}

static void drain(struct bridge *bridge, struct feed *feed)
{
    yoke_capture capture;
    int most = bridge->time == TIME_FOLLOW ? YOKE_CAPTURE_SLOTS : 1;
    for (int taken = 0; taken < most && yoke_capture_next(feed->subscription, 0, &capture) >= 0;
         taken++) {
        bridge->hub.drops +=
            feed->last && capture.number > feed->last ? capture.number - feed->last - 1 : 0;
        feed->last = capture.number;
        for (size_t i = 0; i < OUTPUT_COUNT && !is_too_early(bridge, &capture); i++)
            if (feed->topics[i] && topic_is_wanted(feed->topics[i]))
                OUTPUTS[i].send(bridge, feed->topics[i], &capture);
    }
}

static void tend_captures(struct bridge *bridge, void *state)
{
    for (struct feed **link = &((struct captures *)state)->feeds, *feed; (feed = *link);) {
        update_subscription(bridge, feed);
        if (feed->subscription)
            drain(bridge, feed);
        if (feed->optics) {
            link = &feed->next;
        } else { /* its sensor has gone */
            *link = feed->next;
            free(feed);
        }
    }
}

static void offer_feed(struct bridge *bridge, struct captures *captures,
                       const yoke_sensor_info *sensor)
{
    const char *object = yoke_object_at(bridge->client, sensor->object)->name;
    const char *path = arena_format(&bridge->offered, "%s/%s", object, sensor->name);
    struct feed *feed = captures->feeds;
    while (feed && strcmp(feed->sensor, path) != 0)
        feed = feed->next;
    if (!feed) {
        feed = allocate(sizeof *feed);
        *feed = (struct feed){.next = captures->feeds, .captures = captures};
        text_copy(feed->sensor, sizeof feed->sensor, path);
        captures->feeds = feed;
    }
    feed->optics = sensor->optics;
    feed->frame_id = sensor->optics->elevations ? bridge_sensor_frame(bridge, sensor)
                                                : bridge_optical_frame(bridge, sensor);
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        const struct output *output = &OUTPUTS[i];
        if (strcmp(sensor->type, output->sensor_type) != 0)
            continue;
        const char *rest = arena_format(&bridge->offered, "%s/%s", sensor->name, output->name);
        const char *name = sensor == bridge_vehicle_sensor(bridge, sensor->type)
                               ? output->vehicle_name
                               : bridge_topic_name(bridge, object, rest);
        feed->topics[i] = bridge_offer(bridge, name, &output->offer, feed);
    }
}

static void forget_topics(struct captures *captures)
{
    for (struct feed *feed = captures->feeds; feed; feed = feed->next) {
        memset(feed->topics, 0, sizeof feed->topics);
        feed->optics = NULL;
    }
}

static int offer_captures(struct bridge *bridge, void *state, struct report *report)
{
    (void)report;
    forget_topics(state);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(bridge->client, i)); i++)
        if (sensor->optics)
            offer_feed(bridge, state, sensor);
    return 0;
}

static void close_captures(struct bridge *bridge, void *state)
{
    struct captures *captures = state;
    forget_topics(captures);
    tend_captures(bridge, captures);
    jpeg_encoder_free(&captures->jpeg);
}

const struct part captures_part = {sizeof(struct captures), offer_captures, tend_captures,
                                   close_captures};
