/* A private temporary folder that is removed however this process ends. */
#ifndef YOKE_BASE_SCRATCH_H
#define YOKE_BASE_SCRATCH_H

#include "shm/base/arena.h"
#include "shm/base/janitor.h"

struct scratch {
    const char *path; /* absolute; NULL while there is no folder */
    struct janitor janitor;
};

/* The folder in which they are made: $TMPDIR, or /tmp. */
const char *scratch_parent(void);

/* Makes PREFIX-RANDOM there. It starts a janitor, so call it before any thread starts. Returns 0,
 * or -1 with errno. */
int scratch_make(struct scratch *scratch, const char *prefix, struct arena *arena);

/* Does nothing to a zeroed one. */
void scratch_remove(struct scratch *scratch);

#endif
