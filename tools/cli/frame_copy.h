/* Copies of frames. Printing is slow and may block, and the kernel would overwrite a frame in the
 * ring meanwhile. */
#ifndef YOKE_CLI_FRAME_COPY_H
#define YOKE_CLI_FRAME_COPY_H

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

struct frame_copy {
    struct selection *selection;
    struct arena *arena;
    yoke_frame frame;
    double *values;
    size_t capacity; /* in bytes */
};

/* The signals that match any glob, or all without globs. Returns an exit status. */
int select_signals(struct cli *cli, yoke_client *client, struct words globs,
                   struct selection *selection);

struct frame_copy frame_copy_new(struct arena *arena, struct selection *selection);

/* Copies the newest frame, and returns a yoke_result. If the directory has changed, it repeats the
 * selection, which invalidates other copies and all pointers into the directory. */
int frame_copy_latest(struct frame_copy *copy);

/* Copies an earlier frame; false if it is overwritten, or of another directory. */
bool frame_copy_recall(struct frame_copy *copy, uint64_t number);

const double *frame_copy_values(const struct frame_copy *copy, const yoke_signal_info *signal);

#endif
