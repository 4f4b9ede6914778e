/* Reads a recording as the things that happened, in order, each checked. */
#ifndef YOKE_RECORD_PLAYBACK_H
#define YOKE_RECORD_PLAYBACK_H

#include "adapters/record/mcap_reader.h"
#include "adapters/record/messages.h"
#include "shm/base/options.h"

/* It lives until the next one is read. */
struct event {
    enum { EVENT_FILE, EVENT_SIGNALS, EVENT_FRAME, EVENT_COMMAND, EVENT_SNAPSHOT, EVENT_GAP } kind;
    union {
        struct {
            struct span path, content;
        } file;
        struct stored_frame frame; /* it fits the playback's signals */
        struct stored_command command;
        struct stored_gap gap;
    };
};

/* From the metadata; "" for what it lacks. */
struct provenance {
    const char *format, *yoke, *name, *engine, *engine_version, *mode;
    struct words arguments;
};

struct playback {
    struct mcap_reader reader;
    struct provenance provenance; /* known by the first event that is not a file */
    struct stored_signals signals;
    uint64_t frames, commands, gaps, lost_frames; /* so far */
    struct arena arena, signals_arena;
    uint32_t channels[TOPIC_COUNT]; /* the id plus 1 */
};

int playback_open(struct playback *playback, const char *path, struct report *report);

/* Returns 1, 0 at the end, or -1. Warns if the file was cut short; without frames it is an error.
 */
int playback_next(struct playback *playback, struct event *event, struct report *report);

void playback_close(struct playback *playback);

#endif
