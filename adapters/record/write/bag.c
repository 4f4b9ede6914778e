#include "adapters/record/write/write.h"

#include "adapters/lib/ros/topics/topics.h"

/* For each of the last captures. In realtime the renderer may have skipped them. */
#define LOCKSTEP_TIMEOUT_NS (60 * SECOND)
#define REALTIME_TIMEOUT_NS (2 * SECOND)

static bool advertise(void *backend, struct ros_topic *topic)
{
    struct bag *bag = backend;
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        if (!strcmp(topic->name, TOPICS[i].name)) /* a sensor of an object called "yoke" */
            return false;
    return topic->has_peers = !(topic->flags & bag->skipped);
}

/* A channel is made for its first message, so a topic that stays silent leaves no trace. */
static bool publish(void *backend, struct ros_topic *topic, const void *message,
                    struct ros_delivery delivery)
{
    struct bag *bag = backend;
    const yoke_capture *capture = delivery.capture;
    uint64_t time_ns = (uint64_t)(capture ? ros_stamp_ns(&bag->node, capture->epoch, capture->time)
                                          : bag->node.now_ns);
    if (!topic->handle && !(topic->handle = mcap_channel(&bag->file, topic->name, topic->type)))
        return false;
    mcap_begin_message(&bag->file, topic->handle, time_ns, message);
    bool intact = ros_source_intact(delivery);
    mcap_end_message(&bag->file, topic->handle, time_ns, intact);
    return intact;
}

void bag_open(struct bag *bag, yoke_client *client, int file, unsigned skipped)
{
    static const struct ros_settings settings = {.participant = "record", ROS_DEFAULT_SETTINGS};
    static const struct ros_module *const modules[] = {ROS_MODULES, NULL};
    static const struct ros_transport transport = {
        .advertise = advertise, .publish = publish, .is_recording = true};
    *bag = (struct bag){.node = {&settings, modules, &transport, bag, .client = client},
                        .skipped = skipped | TOPIC_UNRECORDED};
    mcap_open(&bag->file, file, "yoke " YOKE_VERSION);
    ros_node_open(&bag->node);
}

void bag_set_time(struct bag *bag, const yoke_frame *frame, bool is_first)
{
    struct ros_node *node = &bag->node;
    if (!is_first && frame->epoch != node->epoch) { /* it starts one step after the last frame */
        int64_t offset_ns =
            node->now_ns + nanoseconds_of(yoke_world(node->client)->step_size - frame->time);
        node->reset_shift_ns = node->offset_ns - offset_ns;
        node->offset_ns = offset_ns;
    }
    if (is_first || frame->epoch != node->epoch)
        bag->epoch_began = frame->time;
    bag->batch_lead =
        (double)yoke_batch_step(frame) * yoke_world(node->client)->step_size - frame->time;
    node->epoch = frame->epoch;
    node->now_ns = ros_stamp_ns(node, frame->epoch, frame->time);
}

/* How many captures that are complete by this time have not come. Capture n is stamped at n
 * periods, and a lidar's is complete one period later. A delay adds to that. With copies, those are
 * periods of the batch's time. */
static uint64_t count_missing(const struct bag *bag, const struct sensor_feed *feed, double time)
{
    const yoke_capture *last = &feed->capture;
    if (!feed->subscription)
        return 0;
    double period = feed->optics->period, sweep = feed->optics->elevations ? period : 0;
    double since = feed->started.epoch == bag->node.epoch ? feed->started.time : bag->epoch_began;
    /* A delayed camera is not drawn again for a copy that is reset at the step of an image. */
    double lead = bag->batch_lead, slack = fabs(lead) > 1e-9 && feed->delay > 0 ? 1e-9 : -1e-9;
    double had = last->number && last->epoch == bag->node.epoch
                     ? floor((last->time + lead) / period + 1e-9)
                     : ceil((since + lead) / period + slack) - 1;
    return (uint64_t)fmax(0, floor((time + lead - sweep - feed->delay) / period + 1e-9) - had);
}

/* Those whose renderer is alive, which is so as long as its place cannot be taken. */
static uint64_t count_coming(struct bag *bag, double time)
{
    uint64_t coming = 0;
    for (struct sensor_feed *feed = bag->node.feeds; feed; feed = feed->next) {
        yoke_renderer *renderer;
        uint64_t missing = count_missing(bag, feed, time);
        if (missing && !feed->unrendered)
            feed->unrendered =
                yoke_render_open(bag->node.client, feed->path, &renderer) != YOKE_ERROR_BUSY;
        coming += feed->unrendered ? 0 : missing;
    }
    return coming;
}

void bag_await_captures(struct bag *bag, double time)
{
    bool is_lockstep = yoke_world(bag->node.client)->mode == YOKE_LOCKSTEP;
    int signals = signals_caught();
    int64_t deadline_ns = NEVER;
    for (uint64_t coming, before = 0; (coming = count_coming(bag, time)); before = coming) {
        if (coming != before)
            deadline_ns = clock_now() + (is_lockstep ? LOCKSTEP_TIMEOUT_NS : REALTIME_TIMEOUT_NS);
        if (clock_now() >= deadline_ns || signals_caught() != signals || bag->file.error)
            break;
        clock_sleep_until(clock_now() + MILLISECOND);
        ros_node_poll(&bag->node);
    }
    ros_node_poll(&bag->node); /* what a renderer published just before it ended */
    for (const struct sensor_feed *feed = bag->node.feeds; feed; feed = feed->next)
        if (feed->capture.number) /* else it never had a renderer */
            bag->node.lost_captures += count_missing(bag, feed, time);
}
