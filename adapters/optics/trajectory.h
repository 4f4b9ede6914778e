/* The path of some poses through one sweep, kept as a bounded number of samples. */
#ifndef YOKE_OPTICS_TRAJECTORY_H
#define YOKE_OPTICS_TRAJECTORY_H

#include <stdbool.h>
#include <stdint.h>

#include "shm/base/arena.h"
#include "shm/base/spatial.h"

struct trajectory {
    size_t width; /* poses in a sample */
    size_t count, capacity;
    uint64_t *steps; /* rising */
    struct pose *poses;
};

struct trajectory trajectory_new(size_t width, size_t capacity, struct arena *arena);

/* Where to write the poses of the next sample. trajectory_keep() then adds it. */
struct pose *trajectory_next(const struct trajectory *trajectory);
void trajectory_keep(struct trajectory *trajectory, uint64_t step);

/* Whether a sample is worth keeping, in a sweep of about `length` steps. There is always room for
 * one more after those. */
bool trajectory_wants(const struct trajectory *trajectory, uint64_t step, double length);

/* `count` of the poses, from `first` on, at a fraction of the way from the first sample to the
 * last. */
void trajectory_at(const struct trajectory *trajectory, double fraction, size_t first, size_t count,
                   struct pose *poses);

#endif
