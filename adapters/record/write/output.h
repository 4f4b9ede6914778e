/* The file of a recording. Until it holds a frame it is provisional: it replaces nothing, and is
 * not left behind, so that a full disk or a failed start costs no earlier recording. */
#ifndef YOKE_RECORD_OUTPUT_H
#define YOKE_RECORD_OUTPUT_H

#include <limits.h>
#include <stdbool.h>

#include "shm/base/report.h"

struct output {
    char path[PATH_MAX + 16]; /* "" once it is kept, or if there is nothing to remove */
    char replaced[PATH_MAX];  /* "" if it has its name already */
};

/* Returns a descriptor, or -1. */
int output_open(struct output *output, const char *name, bool overwrite, struct report *report);

/* Makes it final. Returns 0 or an errno. */
int output_keep(struct output *output);

/* Removes it unless it was kept, and returns whether it did. */
bool output_discard(struct output *output);

#endif
