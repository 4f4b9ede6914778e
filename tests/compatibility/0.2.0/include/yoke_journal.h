/* The journal: every command that changed the world, in a form that can be stored and given again.
 *
 * A run depends only on its scene, on these commands and on the controls, which are in the frames.
 * So this is what a recorder needs, as `yoke record` does, to repeat a run exactly. */
#ifndef YOKE_JOURNAL_H
#define YOKE_JOURNAL_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A file as the kernel read it, whatever has happened to it on disk since. yoke_journal_read_file
 * gives its bytes. If you write an entry's files below one folder, each at its own path, then `yoke
 * run --root FOLDER` can load the same world from them. */
typedef struct yoke_file {
    const char *path; /* absolute */
    uint64_t hash;    /* of its bytes; 0 if the kernel only named it, as it does an FMU */
    uint64_t size, offset;
} yoke_file;

/* The files in this folder are not on any disk. They hold the kernel's own notes, such as the file
 * that each URI led to. */
#define YOKE_OWN_FILES "/.yoke/"

/* The note that identifies the scene. It is a series of texts that each end in NUL: a digest of the
 * scene's files, and then the arguments that load it. */
#define YOKE_SCENE_FILE YOKE_OWN_FILES "scene"

/* One command in the journal. */
typedef struct yoke_journal_entry {
    uint64_t after;     /* the number of the frame that was newest when it was applied */
    const char *author; /* the name of the client that gave it */
    const char *verb;   /* "reset", "set", "add_wrench" and so on */
    const void *bytes;  /* the command, for yoke_journal_apply of this or a later version */
    size_t size;
    size_t file_count;
    const char *const *files; /* that the kernel read for it, by absolute path */
    size_t stored_count;
    const yoke_file *stored; /* those files, and the kernel's notes */
} yoke_journal_entry;

/* Gets the next unread entry that was applied before `frame`. Reading starts from when the client
 * attached. The entry is valid until the next call.
 *
 * Returns 1, or 0 if there is no such entry. If unread entries have been overwritten, it returns
 * YOKE_ERROR_NOT_FOUND once. A lockstep follower that reads all entries at each frame loses
 * none. */
int yoke_journal_next(yoke_client *client, const yoke_frame *frame,
                      const yoke_journal_entry **entry);

/* Gives a stored command again, from the `bytes` of its entry. The command adds as many frames as
 * it did the first time, which is one or none. */
int yoke_journal_apply(yoke_client *client, const void *bytes, size_t size);

/* Gets the world as it is now, as an entry that yoke_journal_apply can restore in the same scene.
 * Its bytes are what yoke_snapshot writes. It holds the state of frame `after` and the effect of
 * all entries up to then, but of no later ones. Its files are those of the scene and of everything
 * that was added to it. */
int yoke_journal_snapshot(yoke_client *client, const yoke_journal_entry **entry);

/* The verb of an entry that yoke_journal_checkpoint has made. */
#define YOKE_CHECKPOINT "checkpoint"

/* Takes a snapshot like yoke_journal_snapshot, but delivers it through yoke_journal_next, in its
 * place among the other entries and with the verb YOKE_CHECKPOINT. It replaces any earlier
 * checkpoint that is still unread. A checkpoint is a place to start a replay from, so do not apply
 * one that a replay merely passes. */
int yoke_journal_checkpoint(yoke_client *client);

/* Gets an entry that has no command, and lists the files of the scene. A client of any role can ask
 * for it. */
int yoke_journal_scene(yoke_client *client, const yoke_journal_entry **entry);

/* Copies the `size` bytes of a file into `to`. The file's `hash` must not be 0. A follower can read
 * a file until it has finished the frame after that file's entry, even if the kernel has ended. */
int yoke_journal_read_file(const yoke_client *client, const yoke_file *file, void *to);

#ifdef __cplusplus
}
#endif

#endif
