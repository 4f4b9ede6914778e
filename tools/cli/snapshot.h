/* Copies of frames. Printing is slow and may block, so a tool cannot do it from the ring. */
#ifndef YOKE_CLI_SNAPSHOT_H
#define YOKE_CLI_SNAPSHOT_H

#include "shm/yoke.h"
#include "tools/cli/cli.h"

/* Some of a simulation's signals, in the directory's order. */
struct selection {
    yoke_client *client;
    const yoke_signal_info **signals;
    size_t count;
    const yoke_signal_info *lowest; /* where the part of a frame that holds them all begins */
    size_t bytes;
};

struct snapshot {
    const struct selection *selection;
    yoke_frame frame;
    double *values;
};

/* The signals that match any glob, or all without globs. Returns an exit status. */
int select_signals(struct cli *cli, yoke_client *client, struct words globs,
                   struct selection *selection);

struct snapshot snapshot_new(struct arena *arena, const struct selection *selection);

/* Copies the newest frame. Returns a yoke_result. */
int snapshot_take(struct snapshot *snapshot);

/* Copies an earlier frame; false if it is overwritten. */
bool snapshot_recall(struct snapshot *snapshot, uint64_t number);

const double *snapshot_values(const struct snapshot *snapshot, const yoke_signal_info *signal);

#endif
