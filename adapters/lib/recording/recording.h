/* Yoke's own topics, which hold all that a replay needs. They are ROS 2 messages like the others,
 * so any ROS tool can read them. A later version may add fields at the end.
 *
 * adapters/record/ writes and replays them. */
#ifndef YOKE_LIB_RECORDING_H
#define YOKE_LIB_RECORDING_H

#include "proto/mcap/mcap.h"
#include "proto/ros/table.h"
#include "shm/base/options.h"
#include "shm/yoke.h"

#define RECORDING_METADATA "yoke"
/* It changes only if an older reader would misread the file. The scene in one of the first format
 * ran with 0.1.0's default step and gravity. */
#define RECORDING_FORMAT "2"
#define FIRST_RECORDING_FORMAT "1"

/* Of one message on /yoke/signals. Items are the signals and their elements together. */
enum { MOST_STORED_ITEMS = 1 << 22, LARGEST_STORED_SIGNALS = 128 << 20 };

enum topic {
    TOPIC_SIGNALS,
    TOPIC_FRAMES,
    TOPIC_COMMANDS,
    TOPIC_SNAPSHOTS,
    TOPIC_GAPS,
    TOPIC_CHECKPOINTS, /* this and the next are for seeking; playback_next passes over them */
    TOPIC_FAULTS,
    TOPIC_COUNT
};

extern const struct topic_info {
    const char *name;
    const struct ros_type *type;
} TOPICS[TOPIC_COUNT];

/* clang-format off */
MESSAGE(stored_signal, ("yoke_msgs", "Signal"),
    FIELD(STRING, path),
    FIELD_LIST(STRING, labels),
    FIELD_LIST(STRING, units),
    FIELD_WITH(FIELD(UINT64, first), .unwritten = true)); /* among a frame's values; set by playback */

/* Describes the frames that follow it. */
MESSAGE(stored_directory, ("yoke_msgs", "Signals"), FIELD_LIST_OF(stored_signal, signals));

MESSAGE(stored_frame, ("yoke_msgs", "Frame"),
    FIELD(UINT64, number),
    FIELD(UINT64, epoch),
    FIELD(UINT64, step),
    FIELD(FLOAT64, seconds),
    FIELD_LIST(FLOAT64, values));

/* A journal entry, or a snapshot. */
MESSAGE(stored_command, ("yoke_msgs", "Command"),
    FIELD(UINT64, after),
    FIELD(STRING, author),
    FIELD(STRING, verb),
    FIELD_LIST(UINT8, data));

/* Frames that were lost. With a count of 0, only commands were. */
MESSAGE(stored_gap, ("yoke_msgs", "Gap"), FIELD(UINT64, first), FIELD(UINT64, count));

/* All that a replay needs to start between two frames: the signals of the next, and a snapshot. */
MESSAGE(stored_checkpoint, ("yoke_msgs", "Checkpoint"),
    FIELD_LIST_OF(stored_signal, signals),
    FIELD_LIST(UINT8, data));

MESSAGE(stored_fault, ("yoke_msgs", "Fault"), FIELD(UINT64, after), FIELD(STRING, text));
/* clang-format on */

static inline const double *stored_values(const struct stored_frame *frame)
{
    return frame->values.items;
}

static inline const char *stored_label(const struct stored_signal *signal, size_t index)
{
    return ((const char *const *)signal->labels.items)[index];
}

/* ---- playback.c: reads a recording as a sequence of events, and checks each ---- */

#define EVENT_FILE TOPIC_COUNT

/* It lives until the next one is read. */
struct event {
    enum topic kind; /* or EVENT_FILE, for an attachment */
    union {
        struct {
            struct span path, content;
        } file;
        struct stored_frame frame; /* it fits the playback's signals */
        struct stored_command command;
        struct stored_gap gap;
    };
    uint64_t time_ns; /* of a message */
};

/* Members that the file lacks are "". */
struct metadata {
    const char *format, *yoke, *name, *engine, *engine_version, *mode, *step_size;
    struct words arguments;
};

struct stored_signals {
    struct stored_signal *items;
    size_t count, value_count;
};

struct playback {
    struct mcap_reader reader;
    struct metadata metadata; /* known by the first event that is not a file */
    struct stored_signals signals;
    uint64_t frames, commands, gaps, lost_frames; /* so far */
    bool has_reached_end;
    struct arena arena, signals_arena, event_arena;
    uint32_t channels[TOPIC_COUNT]; /* the id plus 1 */
};

int playback_open(struct playback *playback, const char *path, struct report *report);

/* Returns 1, 0 at the end, or -1. Warns if the file was cut short; one without frames
 * is an error. */
int playback_next(struct playback *playback, struct event *event, struct report *report);

/* Reads on from this offset of a chunk or an attachment, once the file's first message has been
 * read. The signals stay as they were. */
int playback_move(struct playback *playback, uint64_t offset, struct report *report);

/* Reads on to the checkpoint of this time, takes its signals, and gives it as a snapshot. */
int playback_checkpoint(struct playback *playback, uint64_t time_ns, struct event *event,
                        struct report *report);

/* Takes a message that was found in another way as the next event. False if it is malformed. */
bool playback_decode(struct playback *playback, enum topic topic, struct span message,
                     struct event *event);

void playback_close(struct playback *playback);

#endif
