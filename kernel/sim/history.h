/* What a single run remembers of its past, so that it can go back to any step.
 *
 * A keyframe holds the whole state, and is followed by a log of the controls and commands up to the
 * next one. Any step is reached by loading a keyframe and doing the same again. Time is counted in
 * ticks, which run on through resets: each step is one, and so is each reset or restore.
 *
 * It all fits in a budget of memory. When that is full, older keyframes are merged, which only
 * makes their steps slower to reach. Then the oldest lose their logs, and a few of those stay as
 * single moments, the further apart the older they are:
 *
 *     oldest             dense                                        newest
 *     K      K    K  K   K--------K--------K--------K--K--K--K--K--K--K- */
#ifndef YOKE_SIM_HISTORY_H
#define YOKE_SIM_HISTORY_H

#include "kernel/sim/batch.h"
#include "kernel/sim/chain.h"

enum { KEYFRAME_STEPS = 256 };

/* What the keyframes of one draft share. */
struct kept_world {
    struct arena arena;
    struct draft *draft;
    struct pose *initial_poses; /* that a reset went to */
    size_t keyframe_count;
    size_t bytes; /* that only the history keeps in use; 0 for the newest */
};

struct keyframe {
    struct keyframe *older, *newer;
    struct kept_world *world;
    uint64_t tick;
    bool follows_commands; /* those of its tick; else it is as the step or the reset left it */
    bool begins_epoch;
    bool is_needed;   /* the log before it does not lead to it */
    bool has_clients; /* `clients` holds the states that they had, which may be none */
    bool has_log;
    struct chain own; /* the block that this struct lies in */
    struct chain state, clients, log;
};

/* Starts each entry of a log. */
struct log_head {
    uint32_t tick; /* its low half */
    uint32_t what; /* the index of an owner, whose controls follow; or LOG_COMMAND plus a size */
};

#define LOG_COMMAND (UINT32_C(1) << 31)

struct history {
    struct batch *batch;
    struct arena arena;
    struct pool pool;
    size_t world_bytes, world_budget;
    struct keyframe *oldest, *dense, *newest; /* all NULL if it holds nothing */
    struct keyframe *merging;                 /* those before it are as far apart as they may be */
    uint64_t tick;                            /* the present one */
    uint64_t next_keyframe_tick;
    bool has_unlogged_change; /* so a keyframe must come before the next step */
    bool has_new_span;        /* since the last step */
    struct saved_state scratch;

    /* Between going back and the next step or change, the run is at this place in the history. */
    bool is_back;
    uint64_t end; /* the tick that it went back from */
    struct keyframe *keyframe;
    struct chain_place place; /* in its log */
};

/* ---- history.c: remembering. Call history_forget_future first if the run `is_back`. */

/* It holds nothing until history_begin_epoch. */
void history_open(struct history *history, struct batch *batch, size_t budget_bytes);
void history_close(struct history *history);

/* Forgets everything, and counts ticks from the present step. */
void history_clear(struct history *history);

/* After a reset or a restore, or at the start. `clients` are the bytes of their states. */
void history_begin_epoch(struct history *history, const void *clients, size_t size);

/* Makes a keyframe after the present tick's commands. `clients` is NULL if they were not asked. */
void history_keep(struct history *history, const void *clients, size_t size);

/* After a command that gives the same result if it is given again. Any other sets
 * `has_unlogged_change`. */
void history_log_command(struct history *history, const void *bytes, size_t size);

/* Before each step; and after each good one, where it returns true if `oldest` or `dense` has
 * moved. */
void history_log_controls(struct history *history);
bool history_count_step(struct history *history);

void history_forget_future(struct history *history);

/* ---- history_replay.c: going back. What returns an int fails with -1 and an error. */

static inline uint64_t history_end(const struct history *history)
{
    return history->is_back ? history->end : history->tick;
}

/* The newest keyframe that leads to this tick's first frame or lies before it; or the oldest. */
struct keyframe *history_find(const struct history *history, uint64_t tick);

/* Valid until the next call for this history. */
const void *history_clients(struct history *history, const struct keyframe *keyframe);

/* Puts the run at a keyframe. Nothing changes if that fails. */
int history_go_to(struct history *history, struct keyframe *keyframe, struct report *report);

/* Goes on to the next change at the present tick, and returns 1; or 0 if there is none. It is a
 * command for the caller to carry out, or with a `size` of 0 it has been made. */
int history_next_change(struct history *history, const void **command, size_t *size,
                        struct report *report);

/* After those changes: sets the controls of the step that followed, and counts that step. */
void history_next_controls(struct history *history);

#endif
