/* Going back in time, in a live run or in a replay. Include yoke.h.
 *
 * The timeline is all of a run that can be reached. A position on it is in simulated seconds, like
 * a frame's time, but runs on through resets and restores, each of which takes one step. So the two
 * are equal until the first reset. */
#ifndef YOKE_TIMELINE_H
#define YOKE_TIMELINE_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum yoke_mark_kind {
    YOKE_MARK_RESET,   /* the first frame after a reset or a restore */
    YOKE_MARK_COMMAND, /* a command changed the world after this frame */
    YOKE_MARK_FAULT    /* the last good frame before a fault */
} yoke_mark_kind;

typedef struct yoke_mark {
    yoke_mark_kind kind;
    double position, time; /* of its frame */
    const char *text;      /* the command's verb and what it was for, or the fault's first words */
} yoke_mark;

#define YOKE_MOST_MARKS 256

typedef struct yoke_timeline_info {
    const char *unavailable; /* why this run has no timeline, or "" */
    double begin, end;       /* positions */
    double dense_from;       /* every step from here on can be reached; before it, only some */
    double position;         /* of the newest frame */
    uint64_t epoch;          /* a frame of this epoch is at its time plus `offset` */
    double offset;
    bool seeking;  /* the frames are on their way to `wanted`, and not worth showing */
    double wanted; /* a position */
    size_t mark_count;
    const yoke_mark *const *marks; /* in order. A burst of commands has one */

    /* A replay refuses claims and changes to the world, and takes a reset as a seek to `begin`. */
    bool is_replay;
    bool at_end;        /* it has played its last frame, and is paused until a seek */
    bool awaits_viewer; /* it has been paused from the start: a viewer resumes it for its page */
} yoke_timeline_info;

/* The timeline as it is now. Never NULL, and never blocks. The result lives until the client's next
 * call of a function in this header. */
const yoke_timeline_info *yoke_timeline(yoke_client *client);

/* These commands begin an epoch, as a restore does, at the frame that an earlier step made: with
 * its bits, and before any command that followed it. They clear a fault, and neither pause nor
 * resume. The later part of a live run can be reached again until the next step or change of the
 * world, which replaces it. Each goes to the nearest step, or before `dense_from` to the last kept
 * one. YOKE_ERROR_NOT_FOUND is for a moment outside the timeline, and _UNSUPPORTED for a run that
 * cannot go there. */

/* Goes back by this many seconds along the timeline, or forward if they are negative. */
int yoke_rewind(yoke_client *client, double seconds);

/* Goes to the frame with this time. If resets have made several, it is the one between the same two
 * resets as the present frame; or else the latest before that, or the first after it. */
int yoke_seek(yoke_client *client, double time);

/* Goes to a position, or to the nearer end if that is outside the timeline. Anything past the end,
 * such as INFINITY, gives the world as it was left, with the commands after its last step. */
int yoke_seek_position(yoke_client *client, double position);

/* For a controller that plays a recording, as `yoke replay` does. From this command until it
 * detaches, the run is a replay with this `begin`, `end`, `position`, `seeking` and
 * `at_end`. The first call also gives the marks and `awaits_viewer`.
 *
 * When someone seeks, the player's step or command returns YOKE_RESET, and yoke_timeline has
 * `seeking` and `wanted`. Neither a pause nor the real-time factor holds it back then, until it has
 * got there and calls this without `seeking`. */
int yoke_play(yoke_client *client, const yoke_timeline_info *timeline);

/* For that player, where the physics does not repeat the recording. Until the next call, frames of
 * this step show these values in place of the world's own. If the run is at that step, a new frame
 * does so at once. A signal that the world lacks, or has in another size, is left out. */
int yoke_play_signals(yoke_client *client, uint64_t step, const yoke_override *signals,
                      size_t count);

#ifdef __cplusplus
}
#endif

#endif
