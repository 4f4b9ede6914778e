/* Finding the simulation's signals and control groups, for both import/ and export/. */
#ifndef YOKE_FMI_SIGNALS_H
#define YOKE_FMI_SIGNALS_H

#include "shm/base/arena.h"
#include "shm/yoke.h"

/* Consecutive elements of a signal. */
struct span {
    yoke_signal signal;
    size_t first, count;
};

/* "PATH[LABEL]" is one element, and "PATH" all of them. Returns a yoke_result. */
int find_span(yoke_client *client, const char *name, struct span *span, struct arena *arena);

/* The control group that holds an element, and in *index its place in that group; or NULL. */
const yoke_group_info *find_group(const yoke_client *client, yoke_signal signal, size_t element,
                                  size_t *index);

/* The kernel puts the controls that an FMU sets into the groups "FMU" and "FMU/OWNER". */
bool is_group_of_fmu(const yoke_group_info *group, const char *fmu);

#endif
