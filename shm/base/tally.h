/* Counts the files and folders that some paths would make, without touching a disk. */
#ifndef YOKE_BASE_TALLY_H
#define YOKE_BASE_TALLY_H

#include "shm/base/table.h"

/* A zeroed one is empty. */
struct tally {
    struct table seen;
    struct arena arena;
};

/* Adds a path and the folders above it, and returns the count so far. Paths are compared as text,
 * so "a/b" and "a//b" count twice. */
size_t tally_add(struct tally *tally, const char *path, size_t length);

void tally_free(struct tally *tally);

#endif
