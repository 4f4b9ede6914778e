/* An FMU's zip archive, which is trusted neither in its names nor in its sizes. */
#ifndef YOKE_FMI_ARCHIVE_H
#define YOKE_FMI_ARCHIVE_H

#include "shm/util/arena.h"
#include "shm/util/report.h"

/* Errors in these have no place: the caller knows who asked for the file. */

/* Reads modelDescription.xml, with a NUL after it. */
int archive_read_description(const char *file, char **bytes, size_t *size, struct arena *arena,
                             struct report *report);

/* Unpacks into a new private folder under $TMPDIR, and returns its absolute path. On an error it
 * returns NULL and leaves nothing behind. */
const char *archive_unpack(const char *file, struct arena *arena, struct report *report);

void archive_remove_folder(const char *folder);

#endif
