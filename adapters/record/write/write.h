/* yoke-record: `yoke record`, and `yoke dump --file`. */
#ifndef YOKE_RECORD_WRITE_H
#define YOKE_RECORD_WRITE_H

#include <limits.h>
#include <stdbool.h>

#include "adapters/lib/recording/recording.h"
#include "adapters/lib/ros/node.h"
#include "adapters/record/system.h"

/* ---- recorder.c ----
 * Follows a simulation and writes all that happens in it. */

struct recorder_settings {
    const char *name, *file;
    bool overwrite, no_captures, depth, reindex;
    double ros_rate;
    uint64_t copy;
};

/* Records until the simulation ends or a signal comes. Returns the exit status. */
int record(const struct recorder_settings *settings, struct report *report);

/* ---- bag.c ----
 * The standard ROS 2 topics of a recording: an MCAP file as a back end of the ROS mapping. */

struct bag {
    struct mcap_writer file;
    struct ros_node node; /* its now_ns is the clock of the file */
    unsigned skipped;     /* topics with any of these flags are left out */
    double epoch_began;   /* the time of the epoch's first frame, which is not 0 after a restore */
    double batch_lead;    /* the time of a batch of copies less that of the recorded one; else 0 */
};

void bag_open(struct bag *bag, yoke_client *client, int file, unsigned skipped);

/* Moves the clock to a frame. It is simulated time, except that it runs on through a reset. */
void bag_set_time(struct bag *bag, const yoke_frame *frame, bool is_first);

/* Waits until the renderer has made all captures up to this time, or for a signal. */
void bag_await_captures(struct bag *bag, double time);

/* ---- sources.c ----
 * What the world was made from: its files, as attachments, and how they were loaded. */

/* The files stored so far: by path, the hash of the latest. */
struct sources {
    struct table hashes;
    struct arena arena;
};

void sources_write_metadata(struct mcap_writer *writer, const yoke_world_info *world);

/* Stores those of the entry's files that are new, or have changed. Returns a yoke_result. */
int sources_attach(struct sources *sources, struct mcap_writer *writer, const yoke_client *client,
                   const yoke_journal_entry *entry);

/* ---- reindex.c ----
 * `yoke record --reindex`: gives a file that was cut short its index. Returns the exit status. */
int reindex(const char *name, struct report *report);

/* ---- export.c ----
 * `yoke dump --file RECORDING`: its signals as CSV or JSON, or a summary. */

/* Takes the arguments of `yoke dump`, and returns the exit status. */
int export_recording(char **words, struct arena *arena, struct report *report);

#endif
