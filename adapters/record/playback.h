/* Reads a recording as a sequence of events, and checks each. */
#ifndef YOKE_RECORD_PLAYBACK_H
#define YOKE_RECORD_PLAYBACK_H

#include "adapters/record/messages.h"
#include "proto/mcap/reader.h"
#include "shm/base/options.h"
#include "shm/yoke.h"

/* It lives until the next one is read. */
struct event {
    /* The first five are in the order of enum topic. */
    enum event_kind {
        EVENT_SIGNALS,
        EVENT_FRAME,
        EVENT_COMMAND,
        EVENT_SNAPSHOT,
        EVENT_GAP,
        EVENT_FILE
    } kind;
    union {
        struct {
            struct span path, content;
        } file;
        struct stored_frame frame; /* it fits the playback's signals */
        struct stored_command command;
        struct stored_gap gap;
    };
};

/* Members that the file lacks are "". */
struct metadata {
    const char *format, *yoke, *name, *engine, *engine_version, *mode;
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
    struct arena arena, signals_arena, event_arena;
    uint32_t channels[TOPIC_COUNT]; /* the id plus 1 */
};

int playback_open(struct playback *playback, const char *path, struct report *report);

/* Returns 1, 0 at the end, or -1. Warns if the file was cut short; one without frames
 * is an error. */
int playback_next(struct playback *playback, struct event *event, struct report *report);

void playback_close(struct playback *playback);

#endif
