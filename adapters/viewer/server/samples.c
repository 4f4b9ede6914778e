/* The samples of the plots. A row is a frame's number, epoch and position, and then the values of
 * one signal; so the page can tell where frames are missing.
 *
 * The segment keeps a frame for only some 60 steps, and a slow page asks less often than that. So
 * while a page plots a signal of a live run, this process collects its rows. */
#include "adapters/viewer/server/recording.h"
#include "adapters/viewer/server/view.h"
#include "shm/base/text.h"

enum { MAX_PLOTS = 16, MAX_TRACES = 64, HEAD = 3, TRACE_BYTES = 8 << 20, REPLY_BYTES = 1 << 20 };
#define LEASE_NS (10 * SECOND)
#define READING_NS (30 * MILLISECOND) /* of a recording, for one reply */

struct trace {
    char path[3 * NAME_BYTES];
    yoke_signal signal;
    size_t size;
    struct ros_buffer rows;
    uint64_t number;  /* of the last frame that was looked at */
    int64_t until_ns; /* 0: the trace is free */
};

static size_t row_bytes(const struct trace *trace)
{
    return (HEAD + trace->size) * sizeof(double);
}

static void append_head(struct ros_buffer *rows, uint64_t number, uint64_t epoch, double position)
{
    ros_buffer_append(rows, (double[]){(double)number, (double)epoch, position},
                      HEAD * sizeof(double));
}

static void collect(yoke_client *client, struct trace *trace)
{
    yoke_frame newest, frame;
    if (yoke_latest(client, &newest) < 0)
        return;
    const yoke_timeline_info *timeline = yoke_timeline(client);
    if (isnan(view_position(timeline, &newest)))
        return;
    struct ros_buffer *rows = &trace->rows;
    uint64_t history = yoke_world(client)->history;
    if (newest.number - trace->number > history)
        trace->number = newest.number - history;
    while (trace->number < newest.number) {
        if (yoke_recall(client, ++trace->number, &frame) < 0 || frame.epoch != newest.epoch)
            continue;
        append_head(rows, frame.number, frame.epoch, view_position(timeline, &frame));
        ros_buffer_append(rows, yoke_values(&frame, trace->signal), trace->size * sizeof(double));
        if (!yoke_intact(&frame))
            rows->size -= row_bytes(trace);
    }
    if (rows->size > TRACE_BYTES) {
        size_t older_half = rows->size / row_bytes(trace) / 2 * row_bytes(trace);
        memmove(rows->bytes, rows->bytes + older_half, rows->size -= older_half);
    }
}

static void release(struct trace *trace)
{
    ros_buffer_free(&trace->rows);
    *trace = (struct trace){0};
}

/* NULL if all are taken. */
static struct trace *renew(struct trace *traces, const yoke_signal_info *info)
{
    struct trace *found = NULL;
    for (struct trace *trace = traces; trace < traces + MAX_TRACES; trace++)
        if (trace->until_ns ? !strcmp(trace->path, info->path) && trace->size == info->size
                            : !found)
            found = trace;
    if (!found)
        return NULL;
    text_copy(found->path, sizeof found->path, info->path);
    found->signal = info->signal;
    found->size = info->size;
    found->until_ns = clock_now() + LEASE_NS;
    return found;
}

/* Returns how many there are, or -1. */
static int read_signals(const struct invocation *in, const yoke_signal_info *signals[MAX_PLOTS])
{
    int count = 0;
    const cJSON *index;
    cJSON_ArrayForEach(index, view_argument(in, "signals"))
    {
        if (count == MAX_PLOTS ||
            !(signals[count++] = yoke_signal_at(in->node->client, view_whole(index))))
            return report_error(in->report, NOWHERE, "signals is wrong; expected up to %d indices",
                                MAX_PLOTS);
    }
    return count;
}

/* For each signal, the rows that are newer than its frame in `after`. */
static int answer_samples(const struct invocation *in)
{
    const yoke_signal_info *signals[MAX_PLOTS];
    double after[MAX_PLOTS] = {0}, number;
    int count = view_is_current(in) ? read_signals(in, signals) : 0;
    view_numbers(view_argument(in, "after"), after, MAX_PLOTS);
    json_begin_array(in->json, "rows");
    for (int i = 0; i < count; i++) {
        struct trace *trace = renew(in->service->context, signals[i]);
        if (!trace)
            return report_error(in->report, NOWHERE, "the pages plot %d signals already",
                                MAX_TRACES);
        collect(in->node->client, trace);
        const struct ros_buffer *rows = &trace->rows;
        size_t from = rows->size;
        for (; from; from -= row_bytes(trace)) {
            memcpy(&number, rows->bytes + from - row_bytes(trace), sizeof number);
            if (number <= after[i])
                break;
        }
        ros_buffer_base64(in->out, NULL, from ? rows->bytes + from : rows->bytes,
                          rows->size - from);
    }
    json_end_array(in->json);
    return count < 0 ? -1 : 0;
}

/* For each signal, a recording's rows from the position `from` towards `to`. The reply says how far
 * it got, or has no `until` if that is the end. These rows are numbered by their steps, since
 * frames that commands add within one step may be passed over. */
static int answer_recorded(const struct invocation *in)
{
    struct recording *recording = view_recordings[cJSON_IsTrue(view_argument(in, "ghost"))];
    const yoke_signal_info *signals[MAX_PLOTS];
    double from = view_number(in, "from"), to = view_number(in, "to");
    if (!recording || !view_is_current(in) || !(from <= to))
        return report_error(in->report, NOWHERE, "there is no such part of a recording");
    int count = read_signals(in, signals);
    int found = count < 0 ? -1 : recording_seek(recording, from, in->report);
    struct ros_buffer rows[MAX_PLOTS] = {0};
    for (int64_t deadline_ns = clock_now() + READING_NS; found > 0;) {
        struct recorded_frame frame = recording_frame(recording);
        double position = frame.position;
        size_t bytes = 0;
        for (int i = 0; i < count; bytes += rows[i++].size) {
            append_head(&rows[i], frame.step, frame.epoch, position);
            recording_append(recording, signals[i], &rows[i]);
        }
        if (position > from && (position >= to || bytes > REPLY_BYTES || clock_now() > deadline_ns))
            break;
        found = recording_advance(recording, in->report);
    }
    if (found > 0)
        json_number(in->json, "until", recording_frame(recording).position);
    json_begin_array(in->json, "rows");
    for (int i = 0; i < count; i++) {
        ros_buffer_base64(in->out, NULL, rows[i].bytes, rows[i].size);
        ros_buffer_free(&rows[i]);
    }
    json_end_array(in->json);
    return found < 0 ? -1 : 0;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/samples", answer_samples, state);
    view_serve(node, "/view/recorded", answer_recorded, state);
}

/* At the wall clock's pace, it wakes when a quarter of the frames in the segment are new. */
static void collect_all(struct ros_node *node, void *state)
{
    int64_t now_ns = clock_now();
    double wait =
        clamp(node->step_size * (double)yoke_world(node->client)->history / 4, 2e-3, 0.02);
    for (struct trace *traces = state, *trace = traces; trace < traces + MAX_TRACES; trace++) {
        if (trace->until_ns > now_ns) {
            collect(node->client, trace);
            poller_wake_at(node->poller, now_ns + nanoseconds_of(wait));
        } else if (trace->until_ns) {
            release(trace);
        }
    }
}

static void release_all(struct ros_node *node, void *state)
{
    (void)node;
    for (struct trace *traces = state, *trace = traces; trace < traces + MAX_TRACES; trace++)
        release(trace);
}

const struct ros_module view_samples_module = {MAX_TRACES * sizeof(struct trace), advertise,
                                               collect_all, release_all};
