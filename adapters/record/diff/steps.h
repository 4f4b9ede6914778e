/* A recording as a table, with a row for each step and a column for each element of a signal. It is
 * what `yoke diff` compares, and what Python's `yoke.load` gets. */
#ifndef YOKE_RECORD_DIFF_STEPS_H
#define YOKE_RECORD_DIFF_STEPS_H

#include "adapters/lib/recording/recording.h"

struct column {
    const char *path, *label, *unit;
    size_t index;     /* among the chosen columns, or SIZE_MAX */
    unsigned holders; /* the `bit` of each recording that has had it */
    uint64_t listing; /* the last list of signals that named it */
};

/* Recordings that are read side by side share one of these, so that a column has the same index in
 * each. Columns are only ever added. Start from {.only}. */
struct columns {
    struct words only;     /* the patterns that choose columns; without any, all are chosen */
    struct column **items; /* the chosen ones */
    size_t count;
    struct table by_name; /* these, and those that were not chosen */
    struct words paths;   /* of all signals, for hints */
    uint64_t listings;
    struct arena arena;
};

/* A pattern is a glob for a signal's path or for a folder of it, and may end with "[LABEL]". */
bool column_matches(const struct column *column, const char *pattern);

/* An error that names `flag` unless some column matches. A signal may come into the world late, so
 * this can only be asked at the end. */
int columns_check_pattern(const struct columns *columns, const char *flag, const char *pattern,
                          struct report *report);

/* A command adds a frame to its step. The row is the last frame: the one that time went on from.
 * Someone who only looks around on the timeline adds no rows: a seek, which is stored as a restore,
 * has one only if time goes on from there, and not from where it had stopped. */
struct steps {
    uint64_t epoch, step;
    double time;
    uint64_t run;   /* how often time has gone back before this row, as at a reset or a rewind */
    bool after_gap; /* the recorder lost frames just before it */
    double *values; /* of the first `width` columns; NaN for one that the world lacks now */
    size_t width;

    struct playback playback;
    struct columns *columns;
    unsigned bit;
    struct event ahead; /* the first frame of the next row */
    bool has_ahead, ahead_is_restored, has_new_signals;
    uint64_t rows, lost_frames;
    size_t *targets; /* for each value of a frame, its column's index */
    struct arena arena;
};

int steps_open(struct steps *steps, const char *path, struct columns *columns, unsigned bit,
               struct report *report);

/* Moves to the next row. Returns 1, 0 at the end, or -1. */
int steps_next(struct steps *steps, struct report *report);

void steps_close(struct steps *steps);

#endif
