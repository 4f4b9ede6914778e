/* Copies: many independent worlds of one scene, which one kernel steps together. Include yoke.h.
 *
 * A frame then holds every copy's values, and a draft has a row of `count` values for each copy.
 * A frame's step, time and epoch are those of the whole batch, and its seed is the first copy's.
 * A command that changes the world is given to every copy that is not faulted, and a query to the
 * first. A copy's fault is no error of yoke_step: that copy stands still until it is reset. */
#ifndef YOKE_COPIES_H
#define YOKE_COPIES_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

#define YOKE_ALL_COPIES ((size_t)-1)

/* How many there are; 0 in a single run. */
size_t yoke_copies(const yoke_client *client);

/* Counts doubles: copy k's values begin at yoke_values(frame, signal) + k * stride. */
size_t yoke_copy_stride(const yoke_client *client);

/* From now on the client's frames, status, journal and commands are those of one copy, as if that
 * ran alone; or again those of all. yoke_claim then gives that copy's row of the draft, though the
 * claim is of all rows. Periods count the batch's steps. For a follower or an observer, each reset
 * of that copy begins an epoch. */
int yoke_choose_copy(yoke_client *client, size_t copy);
size_t yoke_chosen_copy(const yoke_client *client);

/* One copy in a frame, with its own step, time, seed and epoch. YOKE_ERROR_NOT_FOUND if the frame
 * has been overwritten. `one` may be `frame`. */
int yoke_frame_of_copy(const yoke_frame *frame, size_t copy, yoke_frame *one);

/* Of a frame of one copy: whether it is faulted, so that its values are those of its last good
 * step; and whether the frame only repeats the one before, as when another copy was reset. Both
 * are false in a single run. Ask yoke_intact afterwards. */
bool yoke_faulted(const yoke_frame *one);
bool yoke_repeats(const yoke_frame *one);

/* The batch's step in any frame, by which periods and cameras count. In a single run, its own. */
uint64_t yoke_batch_step(const yoke_frame *frame);

/* What has stopped the copy now, or "". It lives until the client's next such call. */
const char *yoke_copy_fault(yoke_client *client, size_t copy);

/* Resets `count` copies, whose rows of the drafts go back to the initial controls. It takes no
 * step, and yoke_latest then gives a frame with the others as they were. `seeds` has one for each;
 * with NULL, copy k gets the scene's seed plus k. Each override has `count` rows of values. With
 * `copies` NULL it resets all, which `count` must then be, and begins an epoch. */
int yoke_reset_copies(yoke_client *client, const size_t *copies, size_t count,
                      const uint64_t *seeds, const yoke_override *overrides, size_t override_count);

/* Every copy becomes this one, with its state, step, seed and overrides. Every row of the drafts
 * gets the controls that it last applied. */
int yoke_spread(yoke_client *client, size_t from);

#ifdef __cplusplus
}
#endif

#endif
