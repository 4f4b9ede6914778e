/* Reading whole files, with a limit on their size, and operations on paths. */
#ifndef YOKE_FORMATS_COMMON_FILE_H
#define YOKE_FORMATS_COMMON_FILE_H

#include <stdbool.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

/* Reads a regular file into the arena, with a NUL after it. Errors are at `wanted_at`. */
int file_read(const char *path, size_t most_mebibytes, struct place wanted_at, char **bytes,
              size_t *size, struct arena *arena, struct report *report);

bool file_is_folder(const char *path);

/* By their names alone. A folder is under itself. */
bool file_is_under(const char *path, const char *folder);

/* The names in a folder that are not hidden, sorted, so that nothing depends on the file system. */
struct words file_list(const char *folder, struct arena *arena);

/* In any case; `extension` has no dot. */
bool file_has_extension(const char *path, const char *extension);

/* A hint for a path, relative to `folder`, that does not exist. If the missing name has accents, it
 * is "; " and the nearest name on disk, as Unicode can encode an accent in two ways. Else "". */
const char *file_accent_hint(const char *folder, const char *path, struct arena *arena);

/* The folder that a file is in, "." for a bare name or NULL. */
char *file_folder(const char *path, struct arena *arena);

/* The absolute path without links or dots, or `path` itself if it leads nowhere. */
char *file_real_path(const char *path, struct arena *arena);

/* The absolute path without dots. It keeps symbolic links, unless a ".." after one makes that
 * wrong. */
char *file_absolute_path(const char *path, struct arena *arena);

#endif
