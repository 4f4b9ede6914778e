#include "adapters/record/write/captures.h"

#include "adapters/record/process.h"
#include "shm/base/clock.h"
#include "shm/base/text.h"

/* For each of the last captures. In realtime the renderer may have left them out. */
#define LOCKSTEP_PATIENCE_NS (60 * SECOND)
#define REALTIME_PATIENCE_NS (2 * SECOND)

static struct stream *find_stream(struct captures *captures, const char *path)
{
    struct stream *vacant = NULL;
    for (struct stream *stream = captures->streams + MOST_STREAMS; stream-- > captures->streams;)
        if (!stream->subscription)
            vacant = stream;
        else if (!strcmp(stream->path, path))
            return stream;
    return vacant;
}

static void describe_stream(struct captures *captures, struct tape *tape,
                            const yoke_sensor_info *sensor, const char *object)
{
    const char *path = arena_format(&tape->described, "%s/%s", object, sensor->name);
    struct stream *stream = find_stream(captures, path);
    if (stream && !stream->subscription) {
        yoke_frame newest = {0};
        *stream = (struct stream){0};
        yoke_subscribe(tape->client, path, YOKE_EVERY, &stream->subscription);
        if (stream->subscription && yoke_latest(tape->client, &newest) >= 0) {
            stream->since = newest.time;
            stream->since_epoch = newest.epoch;
        }
    }
    if (!stream || !stream->subscription) {
        report_warning(tape->report, NOWHERE, "'%s' is not recorded: %s", path,
                       stream ? yoke_error() : "the limit is 16 cameras and lidars");
        return;
    }
    bool is_lidar = sensor->optics->elevations != NULL;
    stream->in_world = true;
    stream->fov = sensor->optics->fov;
    stream->period = sensor->optics->period;
    stream->sweep = is_lidar ? stream->period : 0;
    text_copy(stream->path, sizeof stream->path, path);
    snprintf(stream->frame, sizeof stream->frame, "%s/sensors/%s", object, sensor->name);
    text_copy(stream->optical_frame, sizeof stream->optical_frame, stream->frame);
    text_append(stream->optical_frame, sizeof stream->optical_frame, "/optical");
    stream->tf_channel = mcap_ros_channel(&tape->file, "/tf", &ros_tf_type);
    if (is_lidar) {
        stream->data_channel = tape_channel(tape, path, "points", &ros_point_cloud_type);
        return;
    }
    stream->data_channel = tape_channel(tape, path, "image_raw", &ros_image_type);
    stream->info_channel = tape_channel(tape, path, "camera_info", &ros_camera_info_type);
    if (captures->depth)
        stream->depth_channel = tape_channel(tape, path, "depth", &ros_image_type);
}

void captures_describe(struct captures *captures, struct tape *tape)
{
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(tape->client, i)); i++)
        if (sensor->optics)
            describe_stream(captures, tape, sensor,
                            yoke_object_at(tape->client, sensor->object)->name);
    captures->count = 0;
    for (size_t i = 0; i < MOST_STREAMS; i++) {
        struct stream *stream = &captures->streams[i];
        if (stream->in_world) {
            captures->count = i + 1;
        } else {
            yoke_unsubscribe(stream->subscription);
            stream->subscription = NULL;
        }
        stream->in_world = false;
    }
}

/* False, with nothing written, if the renderer came round to the slot meanwhile. */
static bool write_whole(struct tape *tape, const struct stream *stream, uint16_t channel,
                        const struct ros_type *type, const void *message)
{
    const struct ros_header *header = message;
    tape->message.size = 0;
    ros_write_binary(&tape->message, type, message, ROS_2);
    if (!yoke_capture_intact(&stream->capture))
        return false;
    mcap_message(&tape->file, channel, (uint64_t)ros_nanoseconds(header->stamp), &tape->message);
    return true;
}

static struct ros_image image_of(const yoke_capture *capture, struct ros_header header,
                                 const char *encoding, const void *pixels, size_t pixel_bytes)
{
    size_t row = capture->width * pixel_bytes;
    return (struct ros_image){.header = header,
                              .height = (uint32_t)capture->height,
                              .width = (uint32_t)capture->width,
                              .encoding = encoding,
                              .step = (uint32_t)row,
                              .data = {pixels, row * capture->height}};
}

static bool write_capture(struct tape *tape, const struct stream *stream)
{
    const yoke_capture *capture = &stream->capture;
    uint64_t time_ns = tape_time(tape, capture->epoch, capture->time);
    struct ros_transform_stamped transforms[] = {
        {header_of(time_ns, WORLD_FRAME), stream->frame, pose_of(capture->pose)},
        {header_of(time_ns, stream->frame),
         stream->optical_frame,
         {.rotation = ROS_OPTICAL_ROTATION}},
    };
    tape_write(tape, stream->tf_channel, time_ns, &ros_tf_type,
               &(struct ros_tf){{transforms, capture->rgb ? 2 : 1}});
    if (!capture->rgb) {
        struct ros_point_cloud cloud = ros_velodyne_cloud(capture->points, capture->point_count);
        cloud.header = header_of(time_ns, stream->frame);
        return write_whole(tape, stream, stream->data_channel, &ros_point_cloud_type, &cloud);
    }
    struct ros_camera_info info = ros_pinhole(capture->width, capture->height, stream->fov);
    info.header = header_of(time_ns, stream->optical_frame);
    tape_write(tape, stream->info_channel, time_ns, &ros_camera_info_type, &info);
    struct ros_image color = image_of(capture, info.header, "rgb8", capture->rgb, 3);
    struct ros_image depth = image_of(capture, info.header, "32FC1", capture->depth, sizeof(float));
    return write_whole(tape, stream, stream->data_channel, &ros_image_type, &color) &&
           (!stream->depth_channel ||
            write_whole(tape, stream, stream->depth_channel, &ros_image_type, &depth));
}

static void count_lost(struct captures *captures, struct tape *tape, uint64_t count)
{
    captures->lost += count;
    yoke_count_drops(tape->client, count);
}

/* A capture from an epoch that the tape has not reached has no time yet, so it is kept back. */
static void write_stream(struct captures *captures, struct tape *tape, struct stream *stream)
{
    for (size_t i = 0; i < YOKE_CAPTURE_SLOTS; i++) {
        if (!stream->unwritten) {
            yoke_capture next;
            if (yoke_capture_next(stream->subscription, 0, &next) < 0)
                return;
            if (stream->capture.number && next.number > stream->capture.number)
                count_lost(captures, tape, next.number - stream->capture.number - 1);
            stream->capture = next;
        }
        if ((stream->unwritten = stream->capture.epoch > tape->epoch))
            return;
        if (!write_capture(tape, stream))
            count_lost(captures, tape, 1);
    }
}

void captures_write(struct captures *captures, struct tape *tape)
{
    for (size_t i = 0; i < captures->count; i++)
        if (captures->streams[i].subscription)
            write_stream(captures, tape, &captures->streams[i]);
}

/* How many more captures are complete by this time. */
static uint64_t count_owed(const struct stream *stream, const struct tape *tape, double time)
{
    const yoke_capture *last = &stream->capture;
    if (!stream->subscription)
        return 0;
    bool has_begun = last->number && last->epoch == tape->epoch;
    double since = stream->since_epoch == tape->epoch ? stream->since : tape->epoch_began;
    double had = has_begun ? floor(last->time / stream->period + 1e-9)
                           : ceil(since / stream->period - 1e-9) - 1;
    return (uint64_t)fmax(0, floor((time - stream->sweep) / stream->period + 1e-9) - had);
}

/* The place of a sensor's renderer can only be had when it has none. */
static bool has_renderer(struct stream *stream, struct tape *tape)
{
    yoke_renderer *renderer;
    stream->orphaned = stream->orphaned ||
                       yoke_render_open(tape->client, stream->path, &renderer) != YOKE_ERROR_BUSY;
    return !stream->orphaned;
}

static uint64_t count_coming(struct captures *captures, struct tape *tape, double time)
{
    uint64_t coming = 0;
    for (struct stream *stream = captures->streams; stream < captures->streams + captures->count;
         stream++) {
        uint64_t owed = count_owed(stream, tape, time);
        coming += owed && has_renderer(stream, tape) ? owed : 0;
    }
    return coming;
}

void captures_finish(struct captures *captures, struct tape *tape, double last_time)
{
    bool is_lockstep = yoke_world(tape->client)->mode == YOKE_LOCKSTEP;
    int signals = process_signal_count();
    int64_t deadline_ns = NEVER;
    uint64_t before = 0;
    for (uint64_t coming; (coming = count_coming(captures, tape, last_time)); before = coming) {
        if (coming != before)
            deadline_ns = clock_now() + (is_lockstep ? LOCKSTEP_PATIENCE_NS : REALTIME_PATIENCE_NS);
        if (clock_now() >= deadline_ns || process_signal_count() != signals || tape->file.error)
            break;
        clock_sleep_until(clock_now() + MILLISECOND);
        captures_write(captures, tape);
    }
    captures_write(captures, tape); /* what a renderer left as it went */
    for (size_t i = 0; i < captures->count; i++)
        if (captures->streams[i].capture.number) /* else it has no renderer */
            captures->lost += count_owed(&captures->streams[i], tape, last_time);
}
