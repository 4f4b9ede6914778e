/* yoke-replay: runs a recording again, and checks that it gives the same bits. */
#ifndef YOKE_RECORD_REPLAY_H
#define YOKE_RECORD_REPLAY_H

#include <sys/types.h>

#include "adapters/lib/recording/recording.h"
#include "adapters/record/system.h"
#include "shm/base/path_set.h"
#include "shm/base/scratch.h"

/* ---- sandbox.c ----
 * Where a recording runs again: a temporary root folder with its files, and a simulation. */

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
    struct path_set files; /* and folders */
    struct arena scene_arena;
    struct words scene; /* the arguments in the last YOKE_SCENE_FILE; 0.1.0 stored none */
    bool is_outdated;   /* that scene has yet to be loaded */
    pid_t supervisor;
    yoke_client *client; /* a controller; NULL until it has started */
};

/* These return 0 or an exit status. */
int sandbox_open(struct sandbox *sandbox, struct report *report);
int sandbox_unpack(struct sandbox *sandbox, struct span path, struct span content,
                   struct report *report);

/* Ends any simulation, and starts one of the latest scene. */
int sandbox_start(struct sandbox *sandbox, const struct metadata *metadata, struct report *report);

/* Ends the simulation and removes the files. */
void sandbox_close(struct sandbox *sandbox);

/* ---- rerun.c ----
 * Gives a recording's controls and commands to a new simulation, and compares every frame. */

/* Prints a summary if all frames are the same. Returns the exit status. */
int rerun(struct playback *playback, struct sandbox *sandbox, struct report *report);

#endif
