/* Yoke's own topics, which hold all that a replay needs. They are CDR with a definition, like the
 * others, so that any ROS 2 tool can read them. A later version may add fields at the end. */
#ifndef YOKE_RECORD_MESSAGES_H
#define YOKE_RECORD_MESSAGES_H

#include "adapters/record/bytes.h"
#include "shm/base/arena.h"
#include "shm/yoke.h"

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
    const char *name, *type, *definition;
} TOPICS[TOPIC_COUNT];

struct stored_signal {
    const char *path;
    size_t first, size; /* among a frame's values */
    const char **labels, **units;
};

/* It describes the frames that follow it. */
struct stored_signals {
    struct stored_signal *items;
    size_t count, value_count;
};

struct stored_frame {
    uint64_t number, epoch, step;
    double time;
    struct span values; /* not aligned */
};

/* A journal entry, or a snapshot. */
struct stored_command {
    uint64_t after;
    const char *verb;
    struct span bytes;
};

/* Frames that were lost. With a count of 0, only commands were. */
struct stored_gap {
    uint64_t first, count;
};

/* Where a frame's values lie. Signals that follow one another are copied as one. */
struct frame_plan {
    struct value_run {
        yoke_signal first;
        size_t count;
    } *runs;
    size_t run_count, value_count;
};

struct frame_plan plan_frames(const yoke_client *client, struct arena *arena);

/* Each replaces what `out` holds. */
void encode_signals(struct ros_buffer *out, const yoke_client *client);
void encode_frame(struct ros_buffer *out, const struct frame_plan *plan, const yoke_frame *frame);
void encode_command(struct ros_buffer *out, const yoke_journal_entry *entry);
void encode_gap(struct ros_buffer *out, struct stored_gap gap);

/* False if the message is malformed. Signals lie in the arena, the others in the message. */
bool decode_signals(struct span message, struct arena *arena, struct stored_signals *signals);
bool decode_frame(struct span message, struct stored_frame *frame);
bool decode_command(struct span message, struct stored_command *command);
bool decode_gap(struct span message, struct stored_gap *gap);

static inline double stored_value(const struct stored_frame *frame, size_t index)
{
    double value;
    memcpy(&value, frame->values.bytes + index * sizeof value, sizeof value);
    return value;
}

#endif
