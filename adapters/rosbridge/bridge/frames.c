/* From the kernel's frames to messages. */
#include "adapters/rosbridge/bridge/inputs.h"

/* A world that is slow or stands still is looked at this often. */
#define TICK_NS (100 * MILLISECOND)

/* One that is unthrottled has more due frames than anyone could read. */
#define LOOK_NS MILLISECOND

static struct ros_time stamp_of(const struct bridge *bridge, double time)
{
    int64_t stamp_ns = nanoseconds_of(time) + bridge->offset_ns;
    return ros_time_of(stamp_ns > 0 ? stamp_ns : 0);
}

struct ros_header bridge_header(const struct bridge *bridge, const struct topic *topic, double time,
                                const char *frame_id)
{
    return (struct ros_header){topic->sequence, stamp_of(bridge, time), frame_id};
}

void bridge_warn(struct bridge *bridge, const char *text)
{
    enum { WARN = 30 };
    log_line("rosbridge: %s", text);
    struct ros_log log = {.stamp = bridge->hub.now, .level = WARN, .name = "yoke", .msg = text};
    for (struct topic *topic = bridge->hub.topics; topic; topic = topic->next)
        if (topic->offer.type == &ros_log_type)
            topic_publish(&bridge->hub, topic, &log, (struct origin){0});
}

/* False if the frame is of another world than the offers are. */
static bool take_in(struct bridge *bridge, const yoke_frame *frame)
{
    struct report report = {0};
    if (frame->generation != bridge->generation && bridge_make_offers(bridge, &report) < 0)
        bridge_warn(bridge, report.error);
    if (frame->epoch != bridge->epoch)
        bridge->faulted = false;
    bridge->epoch = frame->epoch;
    bridge->hub.now = stamp_of(bridge, frame->time);
    return frame->generation == bridge->generation;
}

void bridge_show(struct bridge *bridge, const yoke_frame *frame)
{
    bridge->tick_ns = clock_now() + TICK_NS;
    if (frame->number <= bridge->shown || !take_in(bridge, frame))
        return;
    bridge->shown = frame->number;
    for (struct topic *topic = bridge->hub.topics; topic; topic = topic->next)
        if (topic->offer.produce && topic_is_wanted(topic))
            topic->offer.produce(bridge, topic, frame);
}

static int latest(struct bridge *bridge, yoke_frame *frame)
{
    return bridge->time == TIME_FOLLOW ? follow_latest(bridge, frame)
                                       : yoke_latest(bridge->client, frame);
}

void bridge_show_latest(struct bridge *bridge)
{
    yoke_frame frame;
    if (latest(bridge, &frame) >= 0)
        bridge_show(bridge, &frame);
}

/* A world that has come to a stand between two due frames is shown where it stands. */
static void tick(struct bridge *bridge)
{
    yoke_frame frame;
    if (latest(bridge, &frame) < 0 || !take_in(bridge, &frame))
        return;
    if (frame.number == bridge->ticked || frame.step % bridge->period_steps == 0)
        bridge_show(bridge, &frame);
    bridge->ticked = frame.number;
}

/* A new subscriber gets the present state at once, as the world may be standing still. */
static void greet_newcomers(struct bridge *bridge)
{
    struct hub *hub = &bridge->hub;
    yoke_frame frame;
    if (latest(bridge, &frame) < 0 || !take_in(bridge, &frame))
        return;
    if (frame.step % bridge->period_steps == 0 || bridge->shown == 0)
        bridge_show(bridge, &frame); /* or it would come a second time */
    hub->greeting = true;
    hub->has_newcomers = false;
    for (struct topic *topic = hub->topics; topic; topic = topic->next) {
        if (topic->has_newcomers && topic->offer.produce && topic_is_wanted(topic))
            topic->offer.produce(bridge, topic, &frame);
        topic->has_newcomers =
            topic->has_newcomers && topic->offer.produce && topic_is_wanted(topic);
        hub->has_newcomers |= topic->has_newcomers; /* the frame was overwritten meanwhile */
    }
    hub->greeting = false;
}

static bool needs_frames(const struct bridge *bridge)
{
    FOR_EACH_PEER (peer, &bridge->hub)
        if (peer->subscriptions)
            return true;
    return hands_are_gliding(bridge);
}

/* While the descriptor is not watched, the kernel makes no system call for this client. */
static void watch_frames(struct bridge *bridge, bool watched)
{
    if (watched != bridge->watching)
        network_watch(&bridge->network, bridge->frames, watched);
    bridge->watching = watched;
}

static int stream_tend(struct bridge *bridge, int64_t now)
{
    bool needed = needs_frames(bridge);
    int result = YOKE_ERROR_TIMEOUT;
    if (now >= bridge->look_ns && (needed || now >= bridge->tick_ns)) {
        yoke_frame frame;
        if ((result = yoke_wait(bridge->client, 0, &frame)) >= 0) {
            bridge_show(bridge, &frame);
            bridge->look_ns = now + LOOK_NS;
        }
    }
    watch_frames(bridge, needed && now >= bridge->look_ns);
    if (now < bridge->look_ns)
        network_wake_at(&bridge->network, bridge->look_ns);
    hands_tend(bridge);
    return result;
}

int frames_tend(struct bridge *bridge)
{
    int64_t now = clock_now();
    if (bridge->time == TIME_FOLLOW)
        watch_frames(bridge, true);
    int result = bridge->time == TIME_FOLLOW ? follow_tend(bridge) : stream_tend(bridge, now);
    if (result == YOKE_ERROR_FAULTED && !bridge->faulted) {
        bridge->faulted = true;
        bridge_warn(bridge, yoke_error());
    }
    if (result < 0 && result != YOKE_ERROR_TIMEOUT && result != YOKE_ERROR_FAULTED)
        return result;
    if (now >= bridge->tick_ns) {
        bridge->tick_ns = now + TICK_NS;
        tick(bridge);
    }
    if (bridge->hub.has_newcomers)
        greet_newcomers(bridge);
    network_wake_at(&bridge->network, bridge->tick_ns);
    return 0;
}
