/* Moving a prescribed base smoothly between messages, when time does not wait for them. Each value
 * is reached one interval after it came, which is when the next should come. Positions and
 * attitudes have rates of their own, while the kernel takes one straight leg for both. */
#include "adapters/rosbridge/bridge/inputs.h"

/* After a longer silence the base is put in place, rather than dragged there. */
#define GAP_NS (1500 * MILLISECOND)

static int64_t end_of(const struct stream *stream)
{
    return stream_count(stream) ? stream_sample(stream, stream_count(stream) - 1)->time_ns : 0;
}

int64_t glide_plan(const struct bridge *bridge, struct stream *stream, int64_t stamp_ns,
                   int64_t now_ns, const double *values)
{
    int64_t step_ns = nanoseconds_of(bridge->step_size);
    int64_t interval_ns = now_ns - stream->time_ns, stamped_ns = stamp_ns - stream->stamp_ns;
    bool jump = !stream->heard || interval_ns > GAP_NS;
    if (!bridge->lockstep && stamped_ns > 0 && stamped_ns <= GAP_NS)
        interval_ns = stamped_ns; /* free of the network's jitter */
    interval_ns = interval_ns > step_ns ? interval_ns : step_ns;
    jump |= stream_is_too_far(stream, values, interval_ns);
    if (jump) /* in realtime, the step that is under way may miss this commit */
        stream->hand->jump_end_ns = now_ns + (bridge->lockstep ? 1 : 2) * step_ns - step_ns / 2;
    jump |= now_ns < stream->hand->jump_end_ns;
    double present[MAX_BLENDED];
    int64_t end_ns = jump ? now_ns : now_ns + interval_ns;
    if (!jump)
        stream_blend(stream, now_ns, present);
    stream->samples.size = stream->first = 0;
    if (!jump)
        stream_push(stream, now_ns, false, present);
    stream_push(stream, end_ns, false, values);
    return end_ns;
}

void glide_steer(const struct bridge *bridge, struct hand *hand, int64_t now_ns)
{
    bool jump = now_ns < hand->jump_end_ns;
    int64_t end_ns = NEVER;
    for (int kind = POSITION; kind <= ATTITUDE; kind++)
        if (end_of(&hand->streams[kind]) > now_ns)
            end_ns = clock_earlier(end_ns, end_of(&hand->streams[kind]));
    if (jump || end_ns == NEVER)
        end_ns = now_ns;
    /* What would end only a little later ends with this leg, as messages sent in pairs do. */
    int64_t near_ns = end_ns + (end_ns - now_ns) / 4 + nanoseconds_of(bridge->step_size);
    hand->gliding = false;
    hand->leg_end_ns = jump ? hand->jump_end_ns : end_ns;
    for (int kind = POSITION; kind <= ATTITUDE; kind++) {
        const struct stream *stream = &hand->streams[kind];
        double values[MAX_BLENDED];
        if (!stream_count(stream))
            continue;
        bool goes_on = end_of(stream) > near_ns;
        hand->gliding |= goes_on;
        stream_blend(stream, goes_on ? end_ns : near_ns, values);
        stream_write(stream, values);
    }
    *hand->drafts[hand->travel] = jump ? -1 : (double)(end_ns - now_ns) / 1e9;
}
