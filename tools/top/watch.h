/* What `yoke top` knows of a simulation. It reads through yoke_open, unseen by the kernel. */
#ifndef YOKE_TOP_WATCH_H
#define YOKE_TOP_WATCH_H

#include "shm/base/arena.h"
#include "shm/yoke.h"

enum { MOST_SAMPLES = 120, RATE_MARKS = 10 };

/* One element of a signal. */
struct trace {
    const yoke_signal_info *signal;
    const yoke_element_info *element;
    size_t index; /* in its signal */
};

struct watch {
    yoke_client *client;
    const yoke_status_info *status;
    yoke_frame frame; /* of the newest sample */
    double steps_per_second;
    struct rate_mark {
        int64_t time_ns;
        uint64_t steps;
    } marks[RATE_MARKS];
    size_t mark_count;

    /* Each participant's misses at the end of the last round of marks, and who added most in it. */
    struct arena tally_arena;
    struct tally {
        const char *name;
        int pid;
        uint64_t misses, new_misses;
    } *tallies;
    size_t tally_count;
    const struct tally *latecomer; /* NULL if nobody missed a period */

    struct arena arena; /* holds what follows, until the directory changes */
    struct trace *traces;
    size_t trace_count;
    double *samples; /* a ring of `depth` rows of `trace_count` values; one row is being filled */
    size_t depth, newest, sample_count;
};

/* Both return a yoke_result. */
int watch_open(struct watch *watch, const char *name);

/* Takes a sample if there is a new frame. It follows the directory, and goes over to a new kernel
 * of the same name; either voids the traces. */
int watch_update(struct watch *watch);

void watch_close(struct watch *watch);

/* A trace's value `age` samples ago, or NaN. */
double watch_value(const struct watch *watch, size_t trace, size_t age);

#endif
