/* The file of a recording. Until it holds a frame it is a draft, which replaces nothing and is not
 * left behind, so that a full disk or a failed start costs no earlier recording. */
#ifndef YOKE_RECORD_DRAFT_H
#define YOKE_RECORD_DRAFT_H

#include <limits.h>
#include <stdbool.h>

#include "shm/base/report.h"

struct draft {
    char path[PATH_MAX + 16]; /* "" once it is kept, or if there is nothing to remove */
    char replaced[PATH_MAX];  /* "" if it has its name already */
};

/* Returns a descriptor, or -1. */
int draft_open(struct draft *draft, const char *name, bool overwrite, struct report *report);

/* Returns 0 or an errno. */
int draft_keep(struct draft *draft);

/* Returns false if it was kept. */
bool draft_discard(struct draft *draft);

#endif
