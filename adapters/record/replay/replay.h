/* yoke-replay: runs a recording again, and checks that it gives the same bits. */
#ifndef YOKE_RECORD_REPLAY_H
#define YOKE_RECORD_REPLAY_H

#include <sys/types.h>

#include "adapters/lib/recording/recording.h"
#include "adapters/record/system.h"
#include "proto/mcap/index.h"
#include "shm/base/path_set.h"
#include "shm/base/scratch.h"

/* ---- sandbox.c ----
 * Where a recording runs again: a temporary root folder with its files, and a simulation. */

struct sandbox_settings {
    const char *name, *ghost;
    double real_time_factor, from;
    bool view, stay, live;
};

struct sandbox {
    struct sandbox_settings settings;
    struct place place; /* the recording */
    struct arena arena;
    struct scratch folder;
    struct path_set files; /* and folders */
    struct arena scene_arena;
    struct words scene; /* the arguments in the last YOKE_SCENE_FILE; 0.1.0 stored none */
    uint64_t scene_hash, loaded_hash; /* of that file, and of the one that the simulation runs */
    const char *name;
    pid_t supervisor, viewer;
    yoke_client *client; /* a controller; NULL until it has started */
};

/* These return 0 or an exit status. */
int sandbox_open(struct sandbox *sandbox, struct report *report);
int sandbox_count_path(struct sandbox *sandbox, struct span path, struct report *report);
int sandbox_unpack(struct sandbox *sandbox, struct span path, struct span content,
                   struct report *report);

/* Ends any simulation, and starts one of the latest scene. */
int sandbox_start(struct sandbox *sandbox, const struct metadata *metadata, struct report *report);

/* Makes sure that the simulation runs the latest scene. False if only a new one can. */
bool sandbox_load_scene(struct sandbox *sandbox);

/* Ends the simulation and removes the files. */
void sandbox_close(struct sandbox *sandbox);

/* ---- contents.c ----
 * Where things are in a recording, found without reading its frames. Nothing of a pipe is. */

struct contents {
    struct arena arena;
    struct mcap_index index;
    const struct mcap_topic *frames, *checkpoints; /* or NULL */
    double begin, end;                             /* the log times of its first and last frames */
    size_t file_count;
    uint64_t *file_offsets; /* of its attachments */
    size_t mark_count;
    const yoke_mark **marks;
};

/* Returns 0 or an exit status. Whatever is damaged is left for the replay to report. */
int contents_read(struct contents *contents, struct sandbox *sandbox, struct report *report);
void contents_find_marks(struct contents *contents, double step_size);
void contents_free(struct contents *contents);

/* The last checkpoint at or before a log time; false if there is none. */
bool contents_find_checkpoint(struct contents *contents, double position,
                              struct mcap_message *checkpoint);

/* ---- rerun.c ----
 * Gives a recording's controls and commands to a new simulation, and compares every frame. */

struct rerun {
    struct playback *playback;
    struct sandbox *sandbox;
    struct report *report;
    yoke_frame live;
    struct stored_frame last; /* recorded; its values are gone */
    double position;          /* its log time */
    bool needs_snapshot;      /* from a gap until the next snapshot */
    bool is_interrupted;      /* by a seek */
    bool tolerates;           /* a frame that differs is only a warning */
    bool has_differed;        /* so the world is made to follow the recording */
    bool is_passing;          /* nobody looks at this frame, which is on the way to another */
    uint64_t compared;
    /* How the recorded signals and the live ones belong together. */
    uint64_t generation; /* 0 until they are matched */
    struct arena arena;
    const yoke_signal_info **live_signals; /* for each recorded one; NULL if the world lacks it */
    struct control_copy *copies;
    size_t copy_count;
};

/* These return 0 or an exit status. The first starts a simulation of the latest scene. The second
 * sets *is_done unless a seek came first, so that the event has yet to be played. */
int rerun_start(struct rerun *run);
int rerun_event(struct rerun *run, const struct event *event, bool *is_done);
int rerun_fail(const struct rerun *run, const char *what);

/* ---- follow.c ----
 * Another version or processor does not repeat a recording's bits, and with the recorded controls
 * alone its world drifts ever further from what happened. These return a yoke_result. */

/* Makes the frames of that step show the recorded values. */
int follow_signals(struct rerun *run, const struct stored_frame *frame);

/* Puts the world itself at the recorded positions and velocities. */
int follow_state(struct rerun *run, const struct stored_frame *frame);

/* ---- player.c ----
 * Plays a recording from wherever the flags, and then the simulation's other clients, say. */

/* Prints a summary if all frames are the same. Returns the exit status. With `live` it returns at
 * `from`, and leaves the simulation running. */
int play(struct playback *playback, struct sandbox *sandbox, struct report *report);

#endif
