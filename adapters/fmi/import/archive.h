/* An FMU's zip archive, which is trusted neither in its names nor in its sizes. */
#ifndef YOKE_FMI_ARCHIVE_H
#define YOKE_FMI_ARCHIVE_H

#include "shm/base/arena.h"
#include "shm/base/report.h"
#include "shm/base/scratch.h"

/* Errors in these have no place: the caller knows who asked for the file. */

/* Reads modelDescription.xml, with a NUL after it. */
int archive_read_description(const char *file, char **bytes, size_t *size, struct arena *arena,
                             struct report *report);

/* Unpacks into a new folder, which is the caller's to remove. An error leaves nothing behind. */
int archive_unpack(const char *file, struct scratch *folder, struct arena *arena,
                   struct report *report);

#endif
