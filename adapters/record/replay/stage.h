/* The place where a recording runs again: a temporary root with its files, and a simulation. */
#ifndef YOKE_RECORD_STAGE_H
#define YOKE_RECORD_STAGE_H

#include <sys/types.h>

#include "adapters/record/playback.h"
#include "shm/base/scratch.h"
#include "shm/base/tally.h"

struct stage_settings {
    const char *name;
    double real_time_factor;
    bool view;
};

struct stage {
    struct stage_settings settings;
    struct place place; /* the recording */
    struct arena arena;
    struct scratch folder;
    struct tally files; /* and folders */
    pid_t supervisor;
    yoke_client *client; /* a controller; NULL until it has started */
};

/* These return 0 or an exit status. */
int stage_open(struct stage *stage, struct report *report);
int stage_unpack(struct stage *stage, struct span path, struct span content, struct report *report);
int stage_start(struct stage *stage, const struct provenance *provenance, struct report *report);

/* Ends the simulation and removes the files. */
void stage_close(struct stage *stage);

#endif
