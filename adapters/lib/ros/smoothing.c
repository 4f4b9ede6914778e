/* Moving a prescribed base smoothly between messages, when time does not wait for them. Each value
 * is reached one interval after it came, which is when the next should come. Positions and
 * attitudes have rates of their own, while the kernel takes one straight move for both. */
#include "adapters/lib/ros/inputs.h"

/* After a longer silence the base is put in place, rather than moved there. */
#define GAP_NS (1500 * MILLISECOND)

static int64_t end_of(const struct stream *stream)
{
    return stream_count(stream) ? stream_sample(stream, stream_count(stream) - 1)->time_ns : 0;
}

int64_t smoothing_add_sample(const struct ros_node *node, struct stream *stream, int64_t stamp_ns,
                             int64_t now_ns, const double *values)
{
    int64_t step_ns = nanoseconds_of(node->step_size);
    int64_t interval_ns = now_ns - stream->time_ns, stamped_ns = stamp_ns - stream->stamp_ns;
    bool jump = !stream->active || interval_ns > GAP_NS;
    if (!node->lockstep && stamped_ns > 0 && stamped_ns <= GAP_NS)
        interval_ns = stamped_ns; /* free of the network's jitter */
    interval_ns = interval_ns > step_ns ? interval_ns : step_ns;
    jump |= stream_is_too_far(stream, values, interval_ns);
    if (jump) /* in realtime, the step that is under way may miss this commit */
        stream->controls->jump_end_ns = now_ns + (node->lockstep ? 1 : 2) * step_ns - step_ns / 2;
    jump |= now_ns < stream->controls->jump_end_ns;
    double present[MAX_INTERPOLATED];
    int64_t end_ns = jump ? now_ns : now_ns + interval_ns;
    if (!jump)
        stream_interpolate(stream, now_ns, present);
    stream->samples.size = stream->first = 0;
    if (!jump)
        stream_push(stream, now_ns, false, present);
    stream_push(stream, end_ns, false, values);
    return end_ns;
}

void smoothing_write_move(const struct ros_node *node, struct object_controls *controls,
                          int64_t now_ns)
{
    bool jump = now_ns < controls->jump_end_ns;
    int64_t end_ns = NEVER;
    for (int kind = POSITION; kind <= ATTITUDE; kind++)
        if (end_of(&controls->streams[kind]) > now_ns)
            end_ns = clock_earlier(end_ns, end_of(&controls->streams[kind]));
    if (jump || end_ns == NEVER)
        end_ns = now_ns;
    /* A position and an attitude sent as a pair end a little apart; make them one move. */
    int64_t near_ns = end_ns + (end_ns - now_ns) / 4 + nanoseconds_of(node->step_size);
    controls->has_next_move = false;
    controls->move_end_ns = jump ? controls->jump_end_ns : end_ns;
    for (int kind = POSITION; kind <= ATTITUDE; kind++) {
        const struct stream *stream = &controls->streams[kind];
        double values[MAX_INTERPOLATED];
        if (!stream_count(stream))
            continue;
        bool goes_on = end_of(stream) > near_ns;
        controls->has_next_move |= goes_on;
        stream_interpolate(stream, goes_on ? end_ns : near_ns, values);
        stream_write(stream, values);
    }
    *controls->drafts[controls->travel] = jump ? -1 : (double)(end_ns - now_ns) / 1e9;
}
