/* The process in which the FMU's own code runs, as a controller of the simulation. */
#ifndef YOKE_FMI_WORKER_H
#define YOKE_FMI_WORKER_H

#include "adapters/fmi/import/connections.h"

/* In memory shared with the parent, which needs it if the worker crashes. */
struct progress {
    bool ready;              /* this worker or an earlier one has initialised the FMU */
    volatile unsigned calls; /* counts entries into the FMU's code and returns, so is odd in it */
    uint64_t epoch;
    double time;
    char failure[sizeof((struct report *)0)->error];
};

struct task {
    const struct settings *settings;
    const struct description *description; /* with the arena and the report */
    const char *folder;                    /* where the FMU is unpacked */
    struct progress *progress;
    bool resume; /* the world was paused for the last worker's failure */
};

/* Has the client keep the FMU's state in snapshots, or only stand for it if `save` is NULL. */
int task_keep_state(const struct task *task, yoke_client *client, yoke_state_saver *save,
                    void *context);

/* Returns an exit status, with the error in the report. */
int worker_run(const struct task *task);

#endif
