/* Yoke's own topics, which hold all that a replay needs. They are ROS 2 messages like the others,
 * so any ROS tool can read them. A later version may add fields at the end.
 *
 * write/ is `yoke record` and `yoke dump --file`, and replay/ is `yoke replay`. They use libyoke's
 * public headers, proto/, and adapters/lib/ros/ for the standard topics. */
#ifndef YOKE_RECORD_MESSAGES_H
#define YOKE_RECORD_MESSAGES_H

#include "proto/ros/ros.h"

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

/* A message on /yoke/signals is a ros_array of these, and describes the frames that follow it. */
struct stored_signal {
    const char *path;
    struct ros_array labels, units; /* const char * */
    size_t first;                   /* among a frame's values; not stored, but set by playback */
};

struct stored_frame {
    uint64_t number, epoch, step;
    double time;
    struct ros_array values; /* double */
};

/* A journal entry, or a snapshot. */
struct stored_command {
    uint64_t after;
    const char *author, *verb;
    struct ros_array data; /* bytes */
};

/* Frames that were lost. With a count of 0, only commands were. */
struct stored_gap {
    uint64_t first, count;
};

static inline const double *stored_values(const struct stored_frame *frame)
{
    return frame->values.items;
}

static inline const char *stored_label(const struct stored_signal *signal, size_t index)
{
    return ((const char *const *)signal->labels.items)[index];
}

#endif
