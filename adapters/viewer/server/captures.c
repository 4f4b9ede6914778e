/* What a camera or a lidar sees of the world as the page shows it: the newest capture of a live
 * run, the recorded one in a replay, or a still where there is neither. A sensor stays subscribed
 * to only while a page keeps asking for it. */
#include "adapters/lib/jpeg.h"
#include "adapters/viewer/server/recording.h"
#include "adapters/viewer/server/still.h"
#include "adapters/viewer/server/view.h"
#include "proto/ros/messages.h"
#include "shm/base/text.h"

enum { MAX_LEASES = 16 };
#define LEASE_NS (2 * SECOND)
#define OWING_NS                                                                                   \
    (20 * SECOND) /* the lease while a page, however slow, has yet to fetch a capture */
#define PATIENCE_NS (150 * MILLISECOND) /* for a capture, before a still is drawn */

struct lease {
    char sensor[NAME_BYTES];
    int64_t until_ns; /* 0: the lease is free */
    yoke_subscription *subscription;
    const struct mcap_topic *topic; /* in a replay, if the sensor was recorded */
    uint64_t taken; /* the number of the last capture, or the time of the last message */
    struct still still;
    int64_t still_ns;     /* when one may next be begun */
    uint64_t still_frame; /* the number of the frame that the last was for; 0 after a capture */
    /* What pages get. */
    int64_t serial; /* 0 until there is something */
    yoke_capture shown;
    struct ros_buffer data;
    struct ros_buffer later_pose; /* of a recorded sweep: where the sensor was at `later_time` */
    double later_time;
};

/* A page's call for one sensor. */
struct look {
    struct ros_node *node;
    struct lease *lease;
    const yoke_sensor_info *sensor;
    yoke_frame frame;
    struct arena arena;
    struct report *report;
};

static void release(struct lease *lease)
{
    yoke_unsubscribe(lease->subscription);
    still_cancel(&lease->still);
    ros_buffer_free(&lease->data);
    ros_buffer_free(&lease->later_pose);
    *lease = (struct lease){0};
}

static const yoke_sensor_info *find_sensor(const yoke_client *client, const char *name,
                                           struct arena *arena)
{
    const yoke_sensor_info *info;
    for (size_t i = 0; (info = yoke_sensor_at(client, i)); i++)
        if (info->optics &&
            !strcmp(name, arena_format(arena, "%s/%s", yoke_object_at(client, info->object)->name,
                                       info->name)))
            break;
    return info;
}

static int start_lease(struct look *look, const char *name)
{
    struct lease *lease = look->lease;
    const yoke_optics_info *optics = look->sensor->optics;
    text_copy(lease->sensor, sizeof lease->sensor, name);
    lease->still_ns = clock_now() + PATIENCE_NS;
    if (view_recordings[REPLAYED]) {
        const char *kind = optics->elevations   ? "points"
                           : optics->depth_only ? "depth"
                                                : "image_raw";
        lease->topic = mcap_index_topic(recording_index(view_recordings[REPLAYED]),
                                        ros_topic_name(look->node, name, kind));
    }
    yoke_capture old;
    if (yoke_subscribe(look->node->client, name, YOKE_NEWEST, &lease->subscription) < 0)
        return report_error(look->report, NOWHERE, "%s", yoke_error());
    if (yoke_capture_latest(lease->subscription, &old) >= 0)
        lease->taken = old.number; /* it may be from long ago */
    return 0;
}

static int renew(struct look *look, struct lease *leases, const char *name)
{
    for (struct lease *lease = leases; lease < leases + MAX_LEASES; lease++)
        if (lease->until_ns ? !strcmp(lease->sensor, name) : !look->lease)
            look->lease = lease;
    if (!look->lease)
        return report_error(look->report, NOWHERE, "%d sensors are shown already", MAX_LEASES);
    if (!look->lease->until_ns && start_lease(look, name) < 0)
        return -1;
    look->lease->until_ns = clock_now() + OWING_NS;
    return 0;
}

/* A cloud is x y z time for each point, from which the page puts it where it was measured. */
static void show(const struct look *look, const yoke_capture *capture, bool is_in_slot)
{
    struct ros_buffer data = {0};
    for (size_t i = 0; i < capture->point_count; i++) {
        const yoke_point *point = &capture->points[i];
        float values[] = {point->x, point->y, point->z, point->time};
        ros_buffer_append(&data, values, sizeof values);
    }
    if ((!capture->points && !jpeg_encode(&data, capture, (int)look->node->settings->quality)) ||
        (is_in_slot && !yoke_capture_intact(capture))) {
        ros_buffer_free(&data);
        return;
    }
    struct lease *lease = look->lease;
    ros_buffer_free(&lease->data);
    lease->data = data;
    lease->shown = *capture;
    lease->later_pose.size = 0;
    lease->serial = clock_now() / MICROSECOND;
}

/* A frame that a command added has the step of the one before it. */
static bool is_by_command(yoke_client *client, const yoke_frame *frame)
{
    yoke_frame before;
    return yoke_recall(client, frame->number - 1, &before) >= 0 && before.step == frame->step;
}

/* This and the next return 1 if what is shown fits the frame, else 0; or -1. */
static int take_live(const struct look *look)
{
    struct lease *lease = look->lease;
    yoke_capture capture;
    if (yoke_capture_latest(lease->subscription, &capture) >= 0 && capture.number != lease->taken &&
        capture.epoch >= look->frame.epoch) {
        lease->taken = capture.number;
        lease->still_frame = 0;
        show(look, &capture, true);
    }
    return lease->serial && !lease->still_frame && lease->shown.epoch >= look->frame.epoch &&
           !is_by_command(look->node->client, &look->frame);
}

static bool decode_capture(struct look *look, struct span message, yoke_capture *capture)
{
    const yoke_optics_info *optics = look->sensor->optics;
    const void *decoded = ros_read_cdr(message.bytes, message.size,
                                       optics->elevations ? &ros_point_cloud_type : &ros_image_type,
                                       4096, &look->arena);
    if (!decoded)
        return false;
    struct ros_array data = optics->elevations ? ((const struct ros_point_cloud *)decoded)->data
                                               : ((const struct ros_image *)decoded)->data;
    return data.items && capture_fill(capture, optics, data.items, data.count, &look->arena);
}

/* A recorded sweep has its points in the sensor's frame, so it needs the sensor's path. */
static int find_path(const struct look *look, double began)
{
    struct recording *recording = view_recordings[REPLAYED];
    struct lease *lease = look->lease;
    char path[2 * NAME_BYTES];
    snprintf(path, sizeof path, "%.*s/sensors/%s/pose", (int)strcspn(lease->sensor, "/"),
             lease->sensor, look->sensor->name);
    const yoke_signal_info *pose = &(yoke_signal_info){path, .size = 7};
    if (recording_seek(recording, began, look->report) < 0)
        return -1;
    recording_append(recording, pose, &lease->later_pose);
    memcpy(lease->shown.pose, lease->later_pose.bytes, sizeof lease->shown.pose);
    lease->later_pose.size = 0;
    if (recording_seek(recording, began + look->sensor->optics->period, look->report) < 0)
        return -1;
    recording_append(recording, pose, &lease->later_pose);
    lease->later_time = recording_frame(recording).position;
    return 1;
}

/* The last one that was complete at this position, unless a reset has come since. */
static int take_recorded(struct look *look, double position)
{
    struct lease *lease = look->lease;
    const yoke_optics_info *optics = look->sensor->optics;
    double stamp = position - look->sensor->delay - (optics->elevations ? optics->period : 0);
    uint64_t time_ns = recording_time_ns(stamp),
             reset_ns = recording_time_ns(position - look->frame.time);
    if (stamp < -1e-9)
        return 0;
    if (!lease->still_frame && lease->serial && time_ns >= lease->taken &&
        (double)(time_ns - lease->taken) / SECOND < optics->period - look->node->step_size &&
        lease->taken + 4 >= reset_ns)
        return 1; /* no other can be there, so spare unpacking it again */
    struct mcap_message message;
    int found = mcap_find(recording_index(view_recordings[REPLAYED]), lease->topic, time_ns,
                          &message, look->report);
    if (found <= 0 || message.time_ns + 4 < reset_ns)
        return found < 0 ? -1 : 0;
    if (!lease->still_frame && lease->serial && message.time_ns == lease->taken)
        return 1;
    yoke_capture capture = {.time = (double)message.time_ns / SECOND};
    if (!decode_capture(look, message.bytes, &capture))
        return 0;
    lease->taken = message.time_ns;
    lease->still_frame = 0;
    show(look, &capture, false);
    return capture.points ? find_path(look, capture.time) : 1;
}

static void take_still(struct look *look)
{
    struct lease *lease = look->lease;
    yoke_capture capture = {.epoch = UINT64_MAX};
    if (still_take(&lease->still, look->sensor->optics, &capture, &look->arena))
        show(look, &capture, false);
    if (lease->still.pid || lease->still_frame == look->frame.number ||
        clock_now() < lease->still_ns)
        return;
    lease->still_frame = look->frame.number;
    lease->still_ns = clock_now() + PATIENCE_NS;
    still_begin(&lease->still, look->node, lease->sensor);
}

static int bring_up_to_date(struct look *look)
{
    struct lease *lease = look->lease;
    yoke_client *client = look->node->client;
    if (yoke_latest(client, &look->frame) < 0)
        return 0;
    const yoke_timeline_info *timeline = yoke_timeline(client);
    double position = view_position(timeline, &look->frame);
    if (isnan(position))
        return 0;
    int fits =
        lease->topic && timeline->is_replay ? take_recorded(look, position) : take_live(look);
    if (fits == 0) {
        take_still(look);
    } else {
        still_cancel(&lease->still);
        lease->still_ns = clock_now() + PATIENCE_NS;
    }
    return fits < 0 ? -1 : 0;
}

static void write_capture(const struct invocation *in, const struct lease *lease)
{
    json_number(in->json, "serial", (double)lease->serial);
    json_whole(in->json, "epoch", lease->shown.epoch);
    json_number(in->json, "time", lease->shown.time);
    json_numbers(in->json, "pose", lease->shown.pose, 7);
    if (lease->later_pose.size) {
        json_begin_object(in->json, "later");
        json_number(in->json, "time", lease->later_time);
        json_numbers(in->json, "pose", (const double *)(const void *)lease->later_pose.bytes, 7);
        json_end_object(in->json);
    }
    ros_buffer_base64(in->out, "data", lease->data.bytes, lease->data.size);
}

static int answer_capture(const struct invocation *in)
{
    const char *name = cJSON_GetStringValue(view_argument(in, "sensor"));
    if (!name)
        return report_error(in->report, NOWHERE, "sensor is missing; expected OBJECT/SENSOR");
    struct look look = {in->node, .report = in->report};
    look.sensor = find_sensor(in->node->client, name, &look.arena);
    int result = look.sensor ? renew(&look, in->service->context, name)
                             : report_error(in->report, NOWHERE,
                                            "there is no camera or lidar '%.200s'", name);
    if (result == 0)
        result = bring_up_to_date(&look);
    if (result == 0 && look.lease->serial && !look.lease->still.pid)
        look.lease->until_ns = clock_now() + LEASE_NS;
    if (result == 0 && look.lease->serial && (double)look.lease->serial != view_number(in, "after"))
        write_capture(in, look.lease);
    arena_free(&look.arena);
    return result;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/capture", answer_capture, state);
}

static void release_before(struct lease *leases, int64_t time_ns)
{
    for (struct lease *lease = leases; lease < leases + MAX_LEASES; lease++)
        if (lease->until_ns && lease->until_ns < time_ns)
            release(lease);
}

static void release_old(struct ros_node *node, void *state)
{
    (void)node;
    release_before(state, clock_now());
}

static void release_all(struct ros_node *node, void *state)
{
    (void)node;
    release_before(state, NEVER);
}

const struct ros_module view_captures_module = {MAX_LEASES * sizeof(struct lease), advertise,
                                                release_old, release_all};
