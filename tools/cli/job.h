/* What a command has started while it shares our process group. That group may hold strangers too,
 * such as the rest of a pipeline, so a mark in the environment tells ours apart. */
#ifndef YOKE_CLI_JOB_H
#define YOKE_CLI_JOB_H

#include <stdbool.h>
#include <sys/types.h>

#include "shm/util/arena.h"

struct job {
    pid_t group;      /* 0 if there is no such command */
    const char *mark; /* "NAME=value", for the command's environment */
};

struct job job_begin(struct arena *arena);

/* Signals, as kill() does, each marked process of the group but `spared`. True if there is any. */
bool job_signal(const struct job *job, pid_t spared, int number);

#endif
