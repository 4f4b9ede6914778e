/* Where a recording runs again: a temporary root folder with its files, and a simulation. */
#ifndef YOKE_RECORD_SANDBOX_H
#define YOKE_RECORD_SANDBOX_H

#include <sys/types.h>

#include "adapters/record/playback.h"
#include "shm/base/scratch.h"
#include "shm/base/tally.h"

struct sandbox_settings {
    const char *name;
    double real_time_factor;
    bool view;
};

struct sandbox {
    struct sandbox_settings settings;
    struct place place; /* the recording */
    struct arena arena;
    struct scratch folder;
    struct tally files; /* and folders */
    pid_t supervisor;
    yoke_client *client; /* a controller; NULL until it has started */
};

/* These return 0 or an exit status. */
int sandbox_open(struct sandbox *sandbox, struct report *report);
int sandbox_unpack(struct sandbox *sandbox, struct span path, struct span content,
                   struct report *report);
int sandbox_start(struct sandbox *sandbox, const struct metadata *metadata, struct report *report);

/* Ends the simulation and removes the files. */
void sandbox_close(struct sandbox *sandbox);

#endif
