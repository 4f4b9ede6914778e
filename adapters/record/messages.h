/* Yoke's own topics, which hold all that a replay needs. They are ROS 2 messages like the others,
 * so any ROS tool can read them. A later version may add fields at the end.
 *
 * write/ is `yoke record` and `yoke dump --file`, and replay/ is `yoke replay`. They use libyoke's
 * public headers, proto/, and adapters/lib/ros/ for the standard topics. */
#ifndef YOKE_RECORD_MESSAGES_H
#define YOKE_RECORD_MESSAGES_H

#include "proto/ros/table.h"

#define RECORDING_METADATA "yoke"
#define RECORDING_FORMAT "1" /* changes only if an older reader would misread the file */

/* Of one message on /yoke/signals. Items are the signals and their elements together. */
enum { MOST_STORED_ITEMS = 1 << 22, LARGEST_STORED_SIGNALS = 128 << 20 };

enum topic {
    TOPIC_SIGNALS,
    TOPIC_FRAMES,
    TOPIC_COMMANDS,
    TOPIC_SNAPSHOTS,
    TOPIC_GAPS,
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
/* clang-format on */

static inline const double *stored_values(const struct stored_frame *frame)
{
    return frame->values.items;
}

static inline const char *stored_label(const struct stored_signal *signal, size_t index)
{
    return ((const char *const *)signal->labels.items)[index];
}

#endif
