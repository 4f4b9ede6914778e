/* Counts the files and folders that some paths would make, without touching a disk. */
#ifndef YOKE_BASE_PATH_SET_H
#define YOKE_BASE_PATH_SET_H

#include "shm/base/table.h"

/* A zeroed one is empty. */
struct path_set {
    struct table seen;
    struct arena arena;
};

/* Adds a path and the folders above it, and returns the count so far. Paths are compared as text,
 * so "a/b" and "a//b" count twice. */
size_t path_set_add(struct path_set *set, const char *path, size_t length);

void path_set_free(struct path_set *set);

#endif
