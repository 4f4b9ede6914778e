/* What `yoke run` says about time: a status line on a terminal, elsewhere a line whenever time has
 * stood for a while, and a closing summary. */
#ifndef YOKE_CLI_PROGRESS_H
#define YOKE_CLI_PROGRESS_H

#include "shm/yoke.h"
#include "tools/cli/terminal.h"

/* How many steps had been taken at a moment, over all epochs. */
struct mark {
    int64_t time_ns;
    uint64_t steps;
};

struct progress {
    yoke_client *client;
    bool quiet, on_terminal;
    yoke_frame frame;
    struct mark latest;
    struct mark set_off, last_move; /* between these the summary's rate is taken */
    struct mark window;             /* since this the next rate on the status line is */
    double steps_per_second;
    int64_t next_draw_ns;
    struct footer footer;
    char logged[512]; /* why time stands, as last logged; "" while it moves */
};

struct progress progress_begin(yoke_client *client, bool quiet, int64_t now_ns);
void progress_update(struct progress *progress, int64_t now_ns);

/* Takes the last count, and gives the terminal its row back. */
void progress_end(struct progress *progress, int64_t now_ns);

void progress_summarise(const struct progress *progress);

#endif
