/* The journal: every command that changed the world, in a form that can be stored and given again.
 * With the controls, which are in the frames, it is all that a run depends on. Include yoke.h. */
#ifndef YOKE_JOURNAL_H
#define YOKE_JOURNAL_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct yoke_journal_entry {
    uint64_t after;     /* the number of the frame that was newest when it was applied */
    const char *author; /* the participant's name */
    const char *verb;   /* "reset", "set", "add_wrench" and so on */
    const void *bytes;  /* for yoke_journal_apply, of this or any later version */
    size_t size;
    size_t file_count;
    const char *const *files; /* that the kernel read for it, by absolute path */
} yoke_journal_entry;

/* Gives the next unread entry that was applied before `frame`, starting from when the client
 * attached. It lives until the next call. Returns 1, or 0 if there is none; or
 * YOKE_ERROR_NOT_FOUND, once, if unread ones were overwritten. A lockstep follower that takes them
 * all at each frame loses none. */
int yoke_journal_next(yoke_client *client, const yoke_frame *frame,
                      const yoke_journal_entry **entry);

/* Applies a stored command again. It adds as many frames as it did before: one or none. */
int yoke_journal_apply(yoke_client *client, const void *bytes, size_t size);

/* The world as it is now, as a command for yoke_journal_apply on the same scene: what yoke_snapshot
 * writes. It is the state of frame `after`, and holds all entries up to then, but no later ones. */
int yoke_journal_snapshot(yoke_client *client, const yoke_journal_entry **entry);

#ifdef __cplusplus
}
#endif

#endif
