/* The journal: every command that changed the world, in a form that can be stored and given again.
 * With the controls, which are in the frames, it is all that a run depends on. Include yoke.h. */
#ifndef YOKE_JOURNAL_H
#define YOKE_JOURNAL_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A file as the kernel read it, whatever has since become of it on disk. Written below one folder,
 * by their paths, an entry's files let `yoke run --root FOLDER` do the same again. */
typedef struct yoke_file {
    const char *path; /* absolute */
    uint64_t hash;    /* of its bytes; 0 if the kernel only named it, as it does an FMU */
    uint64_t size, offset;
} yoke_file;

/* Paths in this folder are on no disk. They hold the kernel's own notes, such as where each URI
 * led. */
#define YOKE_OWN_FILES "/.yoke/"

/* Texts that each end in NUL: a digest of the scene's files, then the arguments that load it. */
#define YOKE_SCENE_FILE YOKE_OWN_FILES "scene"

typedef struct yoke_journal_entry {
    uint64_t after;     /* the number of the frame that was newest when it was applied */
    const char *author; /* the participant's name */
    const char *verb;   /* "reset", "set", "add_wrench" and so on */
    const void *bytes;  /* for yoke_journal_apply, of this or any later version */
    size_t size;
    size_t file_count;
    const char *const *files; /* that the kernel read for it, by absolute path */
    size_t stored_count;
    const yoke_file *stored; /* those files, and the kernel's notes */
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
 * writes. It is the state of frame `after`, and holds all entries up to then, but no later ones.
 * Its files are those of the scene and of all that was added to it. */
int yoke_journal_snapshot(yoke_client *client, const yoke_journal_entry **entry);

/* Takes such a snapshot, but loses no entry: yoke_journal_next gives it in its place among them,
 * with the verb YOKE_CHECKPOINT. Do not apply it in passing; it is for starting from there. It
 * replaces any earlier one that is still unread. */
#define YOKE_CHECKPOINT "checkpoint"
int yoke_journal_checkpoint(yoke_client *client);

/* An entry with no command, and with the files of the scene. Any client can ask for it. */
int yoke_journal_scene(yoke_client *client, const yoke_journal_entry **entry);

/* Copies the `size` bytes of a file that has a hash. A follower can do so until it has finished the
 * frame after the file's entry, even if the kernel has ended. */
int yoke_journal_read_file(const yoke_client *client, const yoke_file *file, void *to);

#ifdef __cplusplus
}
#endif

#endif
