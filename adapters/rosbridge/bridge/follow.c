/* `time: follow`: a lockstep controller that steps the world up to the stamps that have come in. */
#include "adapters/rosbridge/bridge/inputs.h"

/* A stamp this far ahead of the rest, or behind its own stream, is taken for a new clock. */
#define LEAP_AHEAD_NS (60 * SECOND)
#define LEAP_BACK_NS SECOND

/* By the wall clock: how long one stream may keep the others waiting, and the network. */
#define LAG_PATIENCE_NS SECOND
#define BURST_NS (2 * MILLISECOND)

/* Beyond this many samples in a stream, senders are not listened to until the world catches up. */
enum { MAX_SAMPLES = 1 << 16 };

#define FOR_EACH_STREAM(stream, bridge)                                                            \
    for (struct hand *hand_ = (bridge)->hands; hand_; hand_ = hand_->next)                         \
        for (struct stream * (stream) = hand_->streams; (stream) < hand_->streams + STREAM_KINDS;  \
             (stream)++)                                                                           \
            if ((stream)->topic && (stream)->heard)

/* After a reset, the next stamp is the first again. */
static bool note_reset(struct bridge *bridge, const yoke_frame *frame)
{
    struct follower *follower = &bridge->follower;
    if (frame->epoch == follower->epoch)
        return false;
    for (struct hand *hand = bridge->hands; hand; hand = hand->next)
        hand_forget(hand);
    *follower = (struct follower){.epoch = frame->epoch, .pending = follower->pending};
    return true;
}

int follow_latest(struct bridge *bridge, yoke_frame *frame)
{
    int result = yoke_latest(bridge->client, frame);
    if (result >= 0)
        note_reset(bridge, frame);
    return result;
}

/* Stamps that were once floating-point numbers fall a little short of their step. */
static int64_t tolerance_ns(const struct bridge *bridge)
{
    return nanoseconds_of(bridge->step_size / 100);
}

/* A message that is late, or no later than the last, amends that one; so a sender that does not
 * move time cannot fill the queue. */
static void add_sample(const struct bridge *bridge, struct stream *stream, int64_t time_ns,
                       int64_t now_ns, bool jump, const double *values)
{
    struct sample *last =
        stream_count(stream) ? stream_sample(stream, stream_count(stream) - 1) : NULL;
    if (last && stream->silent && last->time_ns < now_ns)
        last->time_ns = now_ns; /* the way starts from here and now */
    bool is_later = !last || time_ns >= last->time_ns + tolerance_ns(bridge);
    if (last) {
        int64_t from_ns = last->time_ns > now_ns ? last->time_ns : now_ns;
        int64_t step_ns = nanoseconds_of(bridge->step_size), interval_ns = time_ns - from_ns;
        jump |= stream_is_too_far(stream, values, interval_ns > step_ns ? interval_ns : step_ns);
    }
    if (is_later || (jump && !last->jump)) {
        stream_push(stream, is_later ? time_ns : last->time_ns, jump, values);
        return;
    }
    for (size_t i = 0; i < stream->width; i++)
        last->values[i] = isnan(values[i]) ? last->values[i] : values[i];
}

void follow_enqueue(struct bridge *bridge, struct stream *stream, int64_t stamp_ns,
                    const double *values)
{
    struct follower *follower = &bridge->follower;
    yoke_frame frame;
    if (follow_latest(bridge, &frame) < 0)
        return;
    int64_t now_ns = nanoseconds_of(frame.time);
    if (!follower->anchored) {
        follower->anchored = true;
        follower->anchor_ns = follower->target_ns = now_ns;
        follower->offset_ns = bridge->offset_ns = stamp_ns - now_ns;
    }
    int64_t time_ns = stamp_ns ? stamp_ns - follower->offset_ns : follower->target_ns;
    if (time_ns > follower->target_ns + LEAP_AHEAD_NS ||
        (stream->heard && time_ns < stream->time_ns - LEAP_BACK_NS)) {
        bridge_warn(bridge, "the stamps have leapt; the world goes on from where it is");
        time_ns = follower->leap_ns = follower->target_ns;
        follower->offset_ns = stamp_ns - time_ns;
    }
    bool jump = !stream->heard || (time_ns == follower->leap_ns && time_ns > follower->anchor_ns);
    stream->time_ns = time_ns;
    add_sample(bridge, stream, time_ns, now_ns, jump, values);
    stream->heard = true;
    stream->silent = false;
    if (time_ns > follower->target_ns)
        follower->target_ns = time_ns;
    bridge->hub.saturated |= stream_count(stream) >= MAX_SAMPLES;
}

static bool lags(const struct stream *stream, int64_t time_ns)
{
    return stream->kind <= GIMBAL && !stream->silent &&
           stream_sample(stream, stream_count(stream) - 1)->time_ns < time_ns;
}

/* A position's attitude comes in another message, so each interpolated stream is waited for. */
static bool may_reach(struct bridge *bridge, int64_t time_ns)
{
    struct follower *follower = &bridge->follower;
    time_ns -= tolerance_ns(bridge);
    if (!follower->anchored || time_ns > follower->target_ns)
        return false;
    int64_t now = clock_now();
    bool gives_up =
        follower->blocked_since_ns && now - follower->blocked_since_ns > LAG_PATIENCE_NS;
    bool blocked = false;
    FOR_EACH_STREAM (stream, bridge) {
        stream->silent |= gives_up && lags(stream, time_ns);
        blocked |= lags(stream, time_ns);
    }
    if (!blocked || !follower->blocked_since_ns)
        follower->blocked_since_ns = blocked ? now : 0;
    return !blocked && !hub_is_congested(&bridge->hub, now);
}

/* A command acts on the steps that start at its stamp or later. */
static void write_held(struct stream *stream, int64_t start_ns)
{
    for (; stream_count(stream) && stream_sample(stream, 0)->time_ns <= start_ns;
         stream_pop(stream))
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
static bool write_blended(struct stream *stream, int64_t end_ns, int64_t slack_ns)
{
    struct sample *first = stream_sample(stream, 0);
    if (first->time_ns > end_ns + slack_ns)
        return false;
    bool jump = first->jump;
    while (next_is_reached(stream, end_ns, slack_ns)) {
        stream_pop(stream);
        jump |= stream_sample(stream, 0)->jump;
    }
    first = stream_sample(stream, 0);
    first->jump = false;
    double values[MAX_BLENDED];
    stream_blend(stream, first->time_ns > end_ns - slack_ns ? first->time_ns - 1 : end_ns, values);
    stream_write(stream, values);
    return jump;
}

static void write_step(struct bridge *bridge, int64_t start_ns, int64_t end_ns)
{
    if (start_ns >= bridge->follower.leap_ns - tolerance_ns(bridge))
        bridge->offset_ns = bridge->follower.offset_ns;
    for (struct hand *hand = bridge->hands; hand; hand = hand->next) {
        bool jump = false, moves = false;
        for (struct stream *stream = hand->streams; stream < hand->streams + STREAM_KINDS;
             stream++) {
            if (!stream->topic || !stream->heard)
                continue;
            moves |= stream->kind <= ATTITUDE;
            if (stream->kind > GIMBAL)
                write_held(stream, start_ns + tolerance_ns(bridge));
            else if (write_blended(stream, end_ns, tolerance_ns(bridge)))
                jump |= stream->kind <= ATTITUDE;
        }
        if (moves)
            *hand->drafts[hand->travel] = jump ? -1 : 0;
    }
}

/* Returns YOKE_ERROR_TIMEOUT if there is no step to take yet. */
static int begin_step(struct bridge *bridge)
{
    yoke_frame frame;
    int result = follow_latest(bridge, &frame);
    if (result < 0)
        return result;
    int64_t end_ns = nanoseconds_of((double)(frame.step + 1) * bridge->step_size);
    if (!may_reach(bridge, end_ns)) {
        if (end_ns - tolerance_ns(bridge) > bridge->follower.target_ns)
            bridge_show(bridge, &frame); /* the sender may be waiting to see its last stamp */
        return yoke_wait(bridge->client, 0, &frame); /* quietens the descriptor; finds an end */
    }
    write_step(bridge, nanoseconds_of(frame.time), end_ns);
    result = yoke_commit(bridge->client);
    bridge->follower.pending = result >= 0;
    return result;
}

int follow_tend(struct bridge *bridge)
{
    bridge->hub.saturated = false;
    FOR_EACH_STREAM (stream, bridge)
        bridge->hub.saturated |= stream_count(stream) >= MAX_SAMPLES;
    for (int64_t until = clock_now() + BURST_NS; clock_now() < until;) {
        /* A step that was under way before has been slow, so the descriptor will tell of it. */
        double timeout = bridge->follower.pending ? 0 : (double)BURST_NS / 1e9;
        int result = bridge->follower.pending ? YOKE_OK : begin_step(bridge);
        yoke_frame frame;
        if (result < 0 || (result = yoke_wait(bridge->client, timeout, &frame)) < 0)
            return result;
        bridge->follower.pending = false;
        if (note_reset(bridge, &frame) || frame.step % bridge->period_steps == 0)
            bridge_show(bridge, &frame);
    }
    network_wake_at(&bridge->network, 0);
    return YOKE_OK;
}
