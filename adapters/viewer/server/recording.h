/* The recordings that the page shows beside the simulation, read at any position of their timeline:
 * the one that is being replayed, for its images, clouds and plots; and the ghost. */
#ifndef YOKE_VIEWER_RECORDING_H
#define YOKE_VIEWER_RECORDING_H

#include "proto/mcap/index.h"
#include "shm/yoke.h"

struct recording;

/* Each is NULL if there is none. */
enum { REPLAYED, GHOST };
extern struct recording *view_recordings[2];

/* NULL on an error. */
struct recording *recording_open(const char *path, struct report *report);

/* This and the next take NULL too. */
void recording_close(struct recording *recording);

/* The file's name without its folder, or "". */
const char *recording_name(const struct recording *recording);

/* Goes to the last frame at or before the position, or else to the first. Returns 1 or -1. */
int recording_seek(struct recording *recording, double position, struct report *report);

/* Goes on by a frame. Returns 1, 0 at the end, or -1. */
int recording_advance(struct recording *recording, struct report *report);

struct recorded_frame {
    uint64_t step, epoch;
    double position;
};

struct recorded_frame recording_frame(const struct recording *recording);

/* Appends what the present frame has for a signal of the simulation: NaN, unless the recording has
 * one of the same path and size. */
void recording_append(const struct recording *recording, const yoke_signal_info *signal,
                      struct ros_buffer *out);

/* A position as a time in the file, late enough that rounding cannot lose the message there. */
uint64_t recording_time_ns(double position);

/* For its other topics. */
struct mcap_index *recording_index(struct recording *recording);

#endif
