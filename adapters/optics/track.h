/* The path of some poses through one sweep, kept as a bounded number of samples. */
#ifndef YOKE_OPTICS_TRACK_H
#define YOKE_OPTICS_TRACK_H

#include <stdbool.h>
#include <stdint.h>

#include "shm/base/arena.h"
#include "shm/base/spatial.h"

struct track {
    size_t width; /* poses in a sample */
    size_t count, capacity;
    uint64_t *steps; /* rising */
    struct pose *poses;
};

struct track track_new(size_t width, size_t capacity, struct arena *arena);

/* Where to write the poses of this step, which comes after all before; they count once they are
 * kept. */
struct pose *track_draft(const struct track *track);
void track_keep(struct track *track, uint64_t step);

/* Whether a sample is worth keeping, in a sweep of about `length` steps. There is always room for
 * one more after those. */
bool track_wants(const struct track *track, uint64_t step, double length);

/* All poses at a fraction of the way from the first sample to the last. */
void track_at(const struct track *track, double fraction, struct pose *poses);

#endif
