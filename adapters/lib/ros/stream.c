/* A stream's queue of timed values, and interpolation between two of them. */
#include <string.h>

#include "adapters/lib/ros/inputs.h"

static size_t stride_of(const struct stream *stream)
{
    return sizeof(struct sample) + stream->width * sizeof(double);
}

size_t stream_count(const struct stream *stream)
{
    return stream->samples.size / stride_of(stream) - stream->first;
}

struct sample *stream_sample(const struct stream *stream, size_t index)
{
    return (void *)(stream->samples.bytes + (stream->first + index) * stride_of(stream));
}

void stream_push(struct stream *stream, int64_t time_ns, bool jump, const double *values)
{
    size_t count = stream_count(stream), stride = stride_of(stream);
    if (stream->first > count) { /* so moving costs O(1) a sample */
        memmove(stream->samples.bytes, stream_sample(stream, 0), count * stride);
        stream->samples.size = count * stride;
        stream->first = 0;
    }
    struct sample *sample = (void *)ros_buffer_extend(&stream->samples, stride);
    sample->time_ns = time_ns;
    sample->jump = jump;
    memcpy(sample->values, values, stream->width * sizeof(double));
}

void stream_write(const struct stream *stream, const double *values)
{
    for (size_t i = 0; i < stream->width; i++) {
        int element = stream->elements[i];
        if (element != NO_ELEMENT && !isnan(values[i]) && stream->controls->drafts[element])
            *stream->controls->drafts[element] = values[i];
    }
}

void controls_clear_streams(struct object_controls *controls)
{
    for (struct stream *stream = controls->streams; stream < controls->streams + STREAM_KINDS;
         stream++) {
        stream->samples.size = stream->first = 0;
        stream->active = stream->left_behind = false;
    }
    controls->has_next_move = false;
    controls->jump_end_ns = 0;
}

void stream_interpolate(const struct stream *stream, int64_t time_ns,
                        double values[MAX_INTERPOLATED])
{
    const struct sample *from = stream_sample(stream, 0);
    const struct sample *to = stream_sample(stream, stream_count(stream) > 1);
    if (time_ns >= to->time_ns || time_ns <= from->time_ns || to->jump) {
        const struct sample *end = time_ns >= to->time_ns ? to : from;
        memcpy(values, end->values, stream->width * sizeof(double));
        return;
    }
    double fraction = (double)(time_ns - from->time_ns) / (double)(to->time_ns - from->time_ns);
    if (stream->kind == ATTITUDE) {
        struct quat start = quat_load(from->values);
        struct vec3 turn = quat_to_turn(quat_multiply(quat_inverse(start), quat_load(to->values)));
        quat_store(values, quat_multiply(start, quat_from_turn(vec3_scale(turn, fraction))));
        return;
    }
    for (size_t i = 0; i < stream->width; i++) {
        double change = to->values[i] - from->values[i];
        values[i] = from->values[i] +
                    fraction * (stream->kind == GIMBAL ? remainder(change, 2 * M_PI) : change);
    }
}

bool stream_is_too_far(const struct stream *stream, const double *values, int64_t interval_ns)
{
    enum { TOP_SPEED = 1000, TOP_SPIN = 200 }; /* m/s, rad/s */
    if (stream->kind > ATTITUDE || !stream_count(stream))
        return false;
    const double *last = stream_sample(stream, stream_count(stream) - 1)->values;
    double seconds = (double)interval_ns / 1e9;
    if (stream->kind == POSITION)
        return vec3_norm(vec3_sub(vec3_load(values), vec3_load(last))) > TOP_SPEED * seconds;
    struct quat turn = quat_multiply(quat_inverse(quat_load(last)), quat_load(values));
    return vec3_norm(quat_to_turn(turn)) > TOP_SPIN * seconds;
}
