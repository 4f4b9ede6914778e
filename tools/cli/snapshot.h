/* Copies of frames. Printing is slow and may block, so a tool cannot do it from the ring. */
#ifndef YOKE_CLI_SNAPSHOT_H
#define YOKE_CLI_SNAPSHOT_H

#include "shm/yoke.h"
#include "tools/cli/cli.h"

/* Some of a simulation's signals, in the directory's order. */
struct selection {
    yoke_client *client;
    struct words globs;
    uint64_t generation; /* of the directory that the signals are from */
    struct arena arena;  /* holds the list; the owner frees it */
    const yoke_signal_info **signals;
    size_t count;
    size_t bytes; /* of a frame's values, up to the end of the last of them */
};

struct snapshot {
    struct selection *selection;
    struct arena *arena;
    yoke_frame frame;
    double *values;
    size_t room; /* in bytes */
};

/* The signals that match any glob, or all without globs. Returns an exit status. */
int select_signals(struct cli *cli, yoke_client *client, struct words globs,
                   struct selection *selection);

struct snapshot snapshot_new(struct arena *arena, struct selection *selection);

/* Copies the newest frame. If the directory has changed, it selects anew, which voids other
 * snapshots and all pointers from the directory. Returns a yoke_result. */
int snapshot_take(struct snapshot *snapshot);

/* Copies an earlier frame; false if it is overwritten, or of another directory. */
bool snapshot_recall(struct snapshot *snapshot, uint64_t number);

const double *snapshot_values(const struct snapshot *snapshot, const yoke_signal_info *signal);

#endif
