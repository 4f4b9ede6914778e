/* A private temporary folder, which goes with its process however that ends. */
#ifndef YOKE_BASE_SCRATCH_H
#define YOKE_BASE_SCRATCH_H

#include "shm/base/arena.h"
#include "shm/base/janitor.h"

struct scratch {
    const char *path; /* absolute; NULL while there is no folder */
    struct janitor janitor;
};

/* Where they are made: $TMPDIR, or /tmp. */
const char *scratch_parent(void);

/* Makes PREFIX-RANDOM there. It starts a janitor, so call it before any thread starts. Returns 0,
 * or -1 with errno. */
int scratch_make(struct scratch *scratch, const char *prefix, struct arena *arena);

/* A zeroed one is allowed. */
void scratch_remove(struct scratch *scratch);

#endif
