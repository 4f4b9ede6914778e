/* What `yoke run` prints about progress: a status line on a terminal, otherwise a log line whenever
 * time has stood still for a while, and a closing summary. */
#ifndef YOKE_CLI_PROGRESS_H
#define YOKE_CLI_PROGRESS_H

#include "shm/yoke.h"
#include "tools/cli/terminal.h"

/* How many steps had been taken at a moment, over all epochs. */
struct step_sample {
    int64_t time_ns;
    uint64_t steps;
};

struct progress {
    yoke_client *client;
    bool quiet, on_terminal;
    yoke_frame frame;
    struct step_sample latest;
    struct step_sample first_step, last_step; /* the summary's rate is taken between these */
    struct step_sample window;                /* the start of the status line's next rate */
    double steps_per_second;
    int64_t next_draw_ns;
    struct footer footer;
    char logged[512]; /* why time stands, as last logged; "" while it moves */
};

struct progress progress_begin(yoke_client *client, bool quiet, int64_t now_ns);
void progress_update(struct progress *progress, int64_t now_ns);

/* Reads the final step count, and removes the status line. */
void progress_end(struct progress *progress, int64_t now_ns);

void progress_summarise(const struct progress *progress);

#endif
