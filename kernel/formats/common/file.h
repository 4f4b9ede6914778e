/* Whole files, read with a limit on their size. */
#ifndef YOKE_FORMATS_COMMON_FILE_H
#define YOKE_FORMATS_COMMON_FILE_H

#include <stdbool.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

/* Reads a regular file into the arena, with a NUL after it. Errors are at `wanted_at`. */
int file_read(const char *path, size_t most_mebibytes, struct place wanted_at, char **bytes,
              size_t *size, struct arena *arena, struct report *report);

bool file_is_folder(const char *path);

/* In any case; `extension` has no dot. */
bool file_has_extension(const char *path, const char *extension);

/* For a missing path from `folder` on: "; " and the nearest name on disk if the missing one has
 * accents, since two that look alike may differ in their bytes. Else "". */
const char *file_accent_hint(const char *folder, const char *path, struct arena *arena);

/* The folder that a file is in, "." for a bare name or NULL. */
char *file_folder(const char *path, struct arena *arena);

/* The absolute path without links or dots, or `path` itself if it leads nowhere. */
char *file_real_path(const char *path, struct arena *arena);

/* The same, but through the same links wherever dropping the dots allows. */
char *file_absolute_path(const char *path, struct arena *arena);

#endif
