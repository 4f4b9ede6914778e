/* Keeps the bytes of the files that the kernel has read, for recorders and for exporting an FMU.
 *
 * They lie in the segment's file, past the part that is mapped. So every client can read them, even
 * after the kernel has gone, and the kernel never waits for a reader. Equal contents are kept once,
 * and their room is used again once neither the world nor an unread journal entry needs them. */
#ifndef YOKE_SERVER_STORE_H
#define YOKE_SERVER_STORE_H

#include "kernel/formats/common/sources.h"
#include "shm/layout/layout.h"

struct store {
    struct arena arena;
    struct store_item *first; /* in order of offset */
    struct table by_hash;
};

struct server;

/* Returns where the bytes are. Its offset is 0 if there is no room. */
struct stored store_put(struct server *server, const void *bytes, size_t size);

/* Each takes the contents of the files that have just been read, and returns where it has put a
 * listing of all that it takes to load the scene again, or the world with its edits, or one edit.
 */
struct stored store_scene(struct server *server);
struct stored store_world(struct server *server);
struct stored store_edit(struct server *server, const struct sources *sources);

/* Forgets those contents. */
void store_drop_contents(struct server *server);

#endif
