#include "adapters/viewer/server/recording.h"

#include <stdlib.h>

#include "adapters/lib/recording/recording.h"
#include "shm/base/clock.h"
#include "shm/base/spatial.h"

struct recording {
    const char *path;
    struct playback playback;
    struct mcap_index index;
    const struct mcap_topic *frames, *signals;
    uint64_t signals_from_ns, signals_until_ns; /* the frames that playback.signals describes */
    struct table signals_by_path;
    /* The present frame. */
    struct mcap_message message;
    struct event event;
};

struct recording *view_recordings[2];

/* Playing it up to its first frame refuses whatever `yoke replay` would. */
static int open_file(struct recording *recording, const char *path, struct report *report)
{
    recording->path = path;
    int result = playback_open(&recording->playback, path, report);
    while (result >= 0 && !recording->playback.frames)
        result = playback_next(&recording->playback, &recording->event, report);
    if (result < 0 || mcap_index_open(&recording->index, path, report) < 0)
        return -1;
    recording->frames = mcap_index_topic(&recording->index, TOPICS[TOPIC_FRAMES].name);
    recording->signals = mcap_index_topic(&recording->index, TOPICS[TOPIC_SIGNALS].name);
    if (!recording->frames || !recording->signals)
        return report_error(report, recording->index.reader.place,
                            "its messages have no index; give it one with `yoke record --reindex`");
    return 0;
}

struct recording *recording_open(const char *path, struct report *report)
{
    struct recording *recording = allocate(sizeof *recording);
    if (open_file(recording, path, report) == 0)
        return recording;
    recording_close(recording);
    return NULL;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    playback_close(&recording->playback);
    mcap_index_close(&recording->index);
    free(recording);
}

const char *recording_name(const struct recording *recording)
{
    return recording ? basename(recording->path) : "";
}

struct mcap_index *recording_index(struct recording *recording)
{
    return &recording->index;
}

uint64_t recording_time_ns(double position)
{
    return (uint64_t)llround(clamp(position, 0, 1e9) * SECOND) + 2;
}

struct recorded_frame recording_frame(const struct recording *recording)
{
    const struct stored_frame *frame = &recording->event.frame;
    return (struct recorded_frame){frame->step, frame->epoch,
                                   (double)recording->message.time_ns / SECOND};
}

static int damaged(const struct recording *recording, struct report *report)
{
    return mcap_damaged(&recording->index.reader, "one of Yoke's messages is malformed", report);
}

static int read_signals(struct recording *recording, uint64_t time_ns, struct report *report)
{
    struct playback *playback = &recording->playback;
    struct mcap_message message;
    recording->signals_until_ns = 0;
    recording->signals_by_path = (struct table){0};
    int found = mcap_find(&recording->index, recording->signals, time_ns, &message, report);
    if (found <= 0 || !playback_decode(playback, TOPIC_SIGNALS, message.bytes, &recording->event))
        return found < 0 ? -1 : damaged(recording, report);
    for (size_t i = 0; i < playback->signals.count; i++)
        table_put(&recording->signals_by_path, playback->signals.items[i].path,
                  &playback->signals.items[i], &playback->signals_arena);
    recording->signals_from_ns = message.time_ns;
    if ((found = mcap_following(&recording->index, recording->signals, &message, report)) < 0)
        return -1;
    recording->signals_until_ns = found ? message.time_ns : UINT64_MAX;
    return 0;
}

/* Of the frames at the time of a change to the signals, only the last is sure to fit the new ones.
 * So when the signals change, this goes on to that frame. */
static int read_frame(struct recording *recording, struct report *report)
{
    struct mcap_message *message = &recording->message;
    uint64_t time_ns = message->time_ns;
    if ((time_ns < recording->signals_from_ns || time_ns >= recording->signals_until_ns) &&
        (read_signals(recording, time_ns, report) < 0 ||
         mcap_find(&recording->index, recording->frames, time_ns, message, report) < 0))
        return -1;
    if (!playback_decode(&recording->playback, TOPIC_FRAMES, message->bytes, &recording->event))
        return damaged(recording, report);
    return 1;
}

int recording_seek(struct recording *recording, double position, struct report *report)
{
    uint64_t time_ns = recording_time_ns(position), first_ns = recording->frames->extents->first_ns;
    int found = mcap_find(&recording->index, recording->frames,
                          time_ns < first_ns ? first_ns : time_ns, &recording->message, report);
    if (found == 0)
        return damaged(recording, report);
    return found < 0 ? -1 : read_frame(recording, report);
}

int recording_advance(struct recording *recording, struct report *report)
{
    int found = mcap_following(&recording->index, recording->frames, &recording->message, report);
    return found <= 0 ? found : read_frame(recording, report);
}

void recording_append(const struct recording *recording, const yoke_signal_info *signal,
                      struct ros_buffer *out)
{
    const struct stored_signal *stored = table_get(&recording->signals_by_path, signal->path);
    if (stored && stored->labels.count == signal->size)
        ros_buffer_append(out, stored_values(&recording->event.frame) + stored->first,
                          signal->size * sizeof(double));
    else
        for (size_t i = 0; i < signal->size; i++)
            ros_buffer_append(out, &(double){NAN}, sizeof(double));
}
