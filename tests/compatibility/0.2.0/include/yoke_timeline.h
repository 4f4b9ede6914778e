/* Going back in time, in a live run or in a replay.
 *
 * The timeline is the part of a run that you can go to. A position on it is in simulated seconds,
 * like a frame's time, but it does not start again at a reset or a restore. Each of those takes up
 * one step of the timeline. So position and time are equal until the first reset. */
#ifndef YOKE_TIMELINE_H
#define YOKE_TIMELINE_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What happened at a mark. */
typedef enum yoke_mark_kind {
    YOKE_MARK_RESET,   /* the first frame after a reset or a restore */
    YOKE_MARK_COMMAND, /* a command changed the world after this frame */
    YOKE_MARK_FAULT    /* the last good frame before a fault */
} yoke_mark_kind;

/* An event on the timeline, such as the viewer shows on its slider. */
typedef struct yoke_mark {
    yoke_mark_kind kind;
    double position, time; /* of its frame */
    const char *text;      /* the command's verb and subject, or the start of the fault's message */
} yoke_mark;

/* A timeline has at most this many marks. */
#define YOKE_MOST_MARKS 256

/* How far the timeline reaches and what is on it, from yoke_timeline. */
typedef struct yoke_timeline_info {
    const char *unavailable; /* why this run has no timeline, or "" */
    double begin, end;       /* its first and last positions */
    double dense_from;       /* every step from here on can be reached; before it, only some */
    double position;         /* of the newest frame */
    uint64_t epoch;          /* a frame of this epoch is at its time plus `offset` */
    double offset;
    bool seeking;  /* the frames are on their way to `wanted`, and not worth showing */
    double wanted; /* a position */
    size_t mark_count;
    const yoke_mark *const *marks; /* in order; a burst of commands has only one */

    /* A replay refuses claims and changes to the world, and takes a reset as a seek to `begin`. */
    bool is_replay;
    bool at_end;        /* it has played its last frame, and is paused until a seek */
    bool awaits_viewer; /* it has been paused from the start: a viewer resumes it for its page */
} yoke_timeline_info;

/* Returns the timeline as it is now, without blocking. It is never NULL. The result is valid until
 * the client's next call of a function in this header. */
const yoke_timeline_info *yoke_timeline(yoke_client *client);

/* ---- Seeking ---------------------------------------------------------------------------------
 * These three commands begin an epoch, as a restore does. It starts at the frame that an earlier
 * step made, with the same bits, and before any command that followed that step. They clear a
 * fault, and neither pause nor resume. In a live run, you can go forward again until the next step
 * or change of the world, which replaces the later part of the timeline.
 *
 * Each goes to the nearest step or, before `dense_from`, to the last step that was kept. The result
 * is YOKE_ERROR_NOT_FOUND for a moment outside the timeline, and YOKE_ERROR_UNSUPPORTED for a run
 * that cannot go there. */

/* Goes back along the timeline by this many seconds, or forward if they are negative. */
int yoke_rewind(yoke_client *client, double seconds);

/* Goes to the frame that has this time. If resets have made several such frames, it is the one
 * between the same two resets as the present frame. Failing that, it is the latest one before
 * those, or else the first one after them. */
int yoke_seek(yoke_client *client, double time);

/* Goes to a position on the timeline, or to the nearer end if the position is outside it. Any
 * position past the end, such as INFINITY, gives the world as it was left, including the commands
 * after its last step. */
int yoke_seek_position(yoke_client *client, double position);

/* ---- Playing a recording --------------------------------------------------------------------- */

/* Makes the run a replay, from now until this client detaches. It is for a controller that plays a
 * recording, as `yoke replay` does. Each call sets the timeline's `begin`, `end`, `position`,
 * `seeking` and `at_end`, and the first also sets the marks and `awaits_viewer`. This is a command.
 *
 * When someone seeks, the player's step or command returns YOKE_RESET, and yoke_timeline has
 * `seeking` and `wanted` set. Neither a pause nor the real-time factor then holds the player back,
 * until it has got there and calls this function without `seeking`. */
int yoke_play(yoke_client *client, const yoke_timeline_info *timeline);

/* Lets a player show recorded values where the physics does not repeat the recording. Until the
 * next call, the frames of this step have these values in place of the world's own. If the run is
 * at that step, a new frame shows them at once. A signal that the world lacks, or has in another
 * size, is left out. */
int yoke_play_signals(yoke_client *client, uint64_t step, const yoke_override *signals,
                      size_t count);

#ifdef __cplusplus
}
#endif

#endif
