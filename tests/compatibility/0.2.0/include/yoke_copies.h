/* Copies: many independent worlds of one scene, which one kernel steps together as a batch.
 *
 * In a simulation with copies, a frame holds the values of every copy, and a claim has a row of
 * `count` values for each. A frame's step, time and epoch are those of the whole batch, and its
 * seed is that of the first copy. A command that changes the world goes to every copy that is not
 * faulted, and one that only reads goes to the first. If one copy's physics diverges, yoke_step
 * does not fail. That copy stands still until it is reset. */
#ifndef YOKE_COPIES_H
#define YOKE_COPIES_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Stands in place of a copy's number for all of them. */
#define YOKE_ALL_COPIES ((size_t)-1)

/* Returns the number of copies, or 0 in a single run. */
size_t yoke_copies(const yoke_client *client);

/* Returns the distance between two copies in a frame, counted in doubles. The values of copy k
 * begin at `yoke_values(frame, signal) + k * stride`. */
size_t yoke_copy_stride(const yoke_client *client);

/* Makes the client's frames, status, journal and commands those of one copy, as if that copy ran
 * alone. YOKE_ALL_COPIES undoes this.
 *
 * yoke_claim then gives that copy's row of the array, although the claim still covers all rows.
 * Periods still count the steps of the batch. For a follower or an observer, each reset of that
 * copy begins an epoch. */
int yoke_choose_copy(yoke_client *client, size_t copy);

/* Returns the copy that yoke_choose_copy has chosen, or YOKE_ALL_COPIES. */
size_t yoke_chosen_copy(const yoke_client *client);

/* Makes `*one` the frame of a single copy within `frame`, with that copy's own step, time, seed and
 * epoch. `one` may be `frame` itself. Returns YOKE_ERROR_NOT_FOUND if the frame has been
 * overwritten. */
int yoke_frame_of_copy(const yoke_frame *frame, size_t copy, yoke_frame *one);

/* Returns true if the copy in this frame is faulted, so that its values are those of its last good
 * step. It is false in a single run. Call yoke_intact afterwards. */
bool yoke_faulted(const yoke_frame *one);

/* Returns true if this frame of one copy only repeats the frame before, as when another copy was
 * reset. It is false in a single run. Call yoke_intact afterwards. */
bool yoke_repeats(const yoke_frame *one);

/* Returns the step of the batch at this frame, even if the frame is of one copy. Periods and
 * cameras count these steps. In a single run, it is the frame's own step. */
uint64_t yoke_batch_step(const yoke_frame *frame);

/* Returns the message of the fault that has stopped this copy, or "" if it has none. The text is
 * valid until the client's next call of this function. */
const char *yoke_copy_fault(yoke_client *client, size_t copy);

/* Resets the `count` copies whose numbers are in `copies`, and puts their rows of all claims back
 * to the initial controls. It takes no step, so yoke_latest then gives a frame in which the other
 * copies are as they were.
 *
 * `seeds` has a seed for each of these copies. If it is NULL, copy k gets the scene's seed plus k.
 * Each override has `count` rows of values. If `copies` is NULL, all are reset and a new epoch
 * begins; `count` must then be the number of copies. */
int yoke_reset_copies(yoke_client *client, const size_t *copies, size_t count,
                      const uint64_t *seeds, const yoke_override *overrides, size_t override_count);

/* Gives every copy the state, step, seed and overrides of copy `from`. Every row of each claim gets
 * the controls that this copy last applied. */
int yoke_spread(yoke_client *client, size_t from);

#ifdef __cplusplus
}
#endif

#endif
