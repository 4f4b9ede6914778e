/* `time: follow`: a lockstep controller that steps the world up to the stamps that have come in. */
#include "adapters/lib/ros/inputs.h"

/* A stamp this far ahead of the rest, or behind its own stream, is taken for a new clock. */
#define LEAP_AHEAD_NS (60 * SECOND)
#define LEAP_BACK_NS SECOND

/* Wall time for which one lagging stream may hold up the others, and for which steps may be taken
 * in a row before the network is served again. */
#define LAG_TIMEOUT_NS SECOND
#define BURST_NS (2 * MILLISECOND)

/* Beyond this many samples in a stream, no more input is read until the world catches up. */
enum { MAX_SAMPLES = 1 << 16 };

#define FOR_EACH_STREAM(stream, node)                                                              \
    for (struct object_controls *controls_ = (node)->controls; controls_;                          \
         controls_ = controls_->next)                                                              \
        for (struct stream * (stream) = controls_->streams;                                        \
             (stream) < controls_->streams + STREAM_KINDS; (stream)++)                             \
            if ((stream)->topic && (stream)->active)

/* After a reset, the next stamp anchors the clock again. */
static bool note_reset(struct ros_node *node, const yoke_frame *frame)
{
    struct follow_clock *clock = &node->follow;
    if (frame->epoch == clock->epoch)
        return false;
    for (struct object_controls *controls = node->controls; controls; controls = controls->next)
        controls_clear_streams(controls);
    *clock = (struct follow_clock){.epoch = frame->epoch, .stepping = clock->stepping};
    return true;
}

int follow_latest(struct ros_node *node, yoke_frame *frame)
{
    int result = yoke_latest(node->client, frame);
    if (result >= 0)
        note_reset(node, frame);
    return result;
}

/* A stamp that was rounded from a floating-point time can fall a little short of its step. */
static int64_t tolerance_ns(const struct ros_node *node)
{
    return nanoseconds_of(node->step_size / 100);
}

/* A message that is late, or no later than the last, updates the last sample, so that a sender
 * that does not advance time cannot fill the queue. */
static void add_sample(const struct ros_node *node, struct stream *stream, int64_t time_ns,
                       int64_t now_ns, bool jump, const double *values)
{
    struct sample *last =
        stream_count(stream) ? stream_sample(stream, stream_count(stream) - 1) : NULL;
    if (last && stream->left_behind && last->time_ns < now_ns)
        last->time_ns = now_ns; /* interpolate from the present, not from the past */
    bool is_later = !last || time_ns >= last->time_ns + tolerance_ns(node);
    if (last) {
        int64_t from_ns = last->time_ns > now_ns ? last->time_ns : now_ns;
        int64_t step_ns = nanoseconds_of(node->step_size), interval_ns = time_ns - from_ns;
        jump |= stream_is_too_far(stream, values, interval_ns > step_ns ? interval_ns : step_ns);
    }
    if (is_later || (jump && !last->jump)) {
        stream_push(stream, is_later ? time_ns : last->time_ns, jump, values);
        return;
    }
    for (size_t i = 0; i < stream->width; i++)
        last->values[i] = isnan(values[i]) ? last->values[i] : values[i];
}

void follow_enqueue(struct ros_node *node, struct stream *stream, int64_t stamp_ns,
                    const double *values)
{
    struct follow_clock *clock = &node->follow;
    yoke_frame frame;
    if (follow_latest(node, &frame) < 0)
        return;
    int64_t now_ns = nanoseconds_of(frame.time);
    if (!clock->anchored) {
        clock->anchored = true;
        clock->anchor_ns = clock->target_ns = now_ns;
        clock->offset_ns = node->offset_ns = stamp_ns - now_ns;
    }
    int64_t time_ns = stamp_ns ? stamp_ns - clock->offset_ns : clock->target_ns;
    if (time_ns > clock->target_ns + LEAP_AHEAD_NS ||
        (stream->active && time_ns < stream->time_ns - LEAP_BACK_NS)) {
        ros_warn(node, "the stamps have leapt; the world goes on from where it is");
        time_ns = clock->leap_ns = clock->target_ns;
        clock->offset_ns = stamp_ns - time_ns;
    }
    bool jump = !stream->active || (time_ns == clock->leap_ns && time_ns > clock->anchor_ns);
    stream->time_ns = time_ns;
    add_sample(node, stream, time_ns, now_ns, jump, values);
    stream->active = true;
    stream->left_behind = false;
    if (time_ns > clock->target_ns)
        clock->target_ns = time_ns;
    node->input_full |= stream_count(stream) >= MAX_SAMPLES;
}

static bool lags(const struct stream *stream, int64_t time_ns)
{
    return stream->kind <= GIMBAL && !stream->left_behind &&
           stream_sample(stream, stream_count(stream) - 1)->time_ns < time_ns;
}

/* A position's attitude comes in another message, so each interpolated stream is waited for. */
static bool may_reach(struct ros_node *node, int64_t time_ns)
{
    struct follow_clock *clock = &node->follow;
    time_ns -= tolerance_ns(node);
    if (!clock->anchored || time_ns > clock->target_ns)
        return false;
    int64_t now = clock_now();
    bool gives_up = clock->blocked_since_ns && now - clock->blocked_since_ns > LAG_TIMEOUT_NS;
    bool blocked = false;
    FOR_EACH_STREAM (stream, node) {
        stream->left_behind |= gives_up && lags(stream, time_ns);
        blocked |= lags(stream, time_ns);
    }
    if (!blocked || !clock->blocked_since_ns)
        clock->blocked_since_ns = blocked ? now : 0;
    return !blocked && !node->transport->is_congested(node->backend);
}

/* A command acts on the steps that start at its stamp or later. */
static void write_held(struct stream *stream, int64_t start_ns)
{
    for (; stream_count(stream) && stream_sample(stream, 0)->time_ns <= start_ns; stream->first++)
        stream_write(stream, stream_sample(stream, 0)->values);
}

/* Where a new clock starts, two samples share an instant: the first ends a step, and the second
 * starts the next. */
static bool next_is_reached(const struct stream *stream, int64_t end_ns, int64_t slack_ns)
{
    return stream_count(stream) > 1 && stream_sample(stream, 1)->time_ns <= end_ns + slack_ns &&
           stream_sample(stream, 0)->time_ns < end_ns - slack_ns;
}

/* A pose is that of the step's end. Returns whether it is jumped to. */
static bool write_interpolated(struct stream *stream, int64_t end_ns, int64_t slack_ns)
{
    struct sample *first = stream_sample(stream, 0);
    if (first->time_ns > end_ns + slack_ns)
        return false;
    bool jump = first->jump;
    while (next_is_reached(stream, end_ns, slack_ns)) {
        stream->first++;
        jump |= stream_sample(stream, 0)->jump;
    }
    first = stream_sample(stream, 0);
    first->jump = false;
    double values[MAX_INTERPOLATED];
    stream_interpolate(stream, first->time_ns > end_ns - slack_ns ? first->time_ns - 1 : end_ns,
                       values);
    stream_write(stream, values);
    return jump;
}

static void write_step(struct ros_node *node, int64_t start_ns, int64_t end_ns)
{
    if (start_ns >= node->follow.leap_ns - tolerance_ns(node))
        node->offset_ns = node->follow.offset_ns;
    for (struct object_controls *controls = node->controls; controls; controls = controls->next) {
        bool jump = false, moves = false;
        for (struct stream *stream = controls->streams; stream < controls->streams + STREAM_KINDS;
             stream++) {
            if (!stream->topic || !stream->active)
                continue;
            moves |= stream->kind <= ATTITUDE;
            if (stream->kind > GIMBAL)
                write_held(stream, start_ns + tolerance_ns(node));
            else if (write_interpolated(stream, end_ns, tolerance_ns(node)))
                jump |= stream->kind <= ATTITUDE;
        }
        if (moves)
            *controls->drafts[controls->travel] = jump ? -1 : 0;
    }
}

/* Returns YOKE_ERROR_TIMEOUT if there is no step to take yet. */
static int begin_step(struct ros_node *node)
{
    yoke_frame frame;
    int result = follow_latest(node, &frame);
    if (result < 0)
        return result;
    int64_t end_ns = nanoseconds_of((double)(frame.step + 1) * node->step_size);
    if (!may_reach(node, end_ns)) {
        if (end_ns - tolerance_ns(node) > node->follow.target_ns)
            ros_node_publish_frame(node, &frame);  /* the sender may be waiting for it */
        return yoke_wait(node->client, 0, &frame); /* clears the descriptor; notices a stop */
    }
    write_step(node, nanoseconds_of(frame.time), end_ns);
    result = yoke_commit(node->client);
    node->follow.stepping = result >= 0;
    return result;
}

int follow_poll(struct ros_node *node)
{
    node->input_full = false;
    FOR_EACH_STREAM (stream, node)
        node->input_full |= stream_count(stream) >= MAX_SAMPLES;
    for (int64_t until = clock_now() + BURST_NS; clock_now() < until;) {
        /* A step left from an earlier call is slow: wait on the descriptor, not here. */
        double timeout = node->follow.stepping ? 0 : (double)BURST_NS / 1e9;
        int result = node->follow.stepping ? YOKE_OK : begin_step(node);
        yoke_frame frame;
        if (result < 0 || (result = yoke_wait(node->client, timeout, &frame)) < 0)
            return result;
        node->follow.stepping = false;
        if (note_reset(node, &frame) || frame.step % node->period_steps == 0)
            ros_node_publish_frame(node, &frame);
    }
    poller_wake_at(node->poller, 0);
    return YOKE_OK;
}
