/* What a command has started while it shares our process group. That group may hold strangers too,
 * such as the rest of a pipeline. Ours descend from the supervisor, which adopts orphans; once that
 * is dead, only a mark in their environment tells. */
#ifndef YOKE_CLI_JOB_H
#define YOKE_CLI_JOB_H

#include <stdbool.h>
#include <sys/types.h>

#include "shm/base/arena.h"

struct job {
    pid_t group;      /* 0 if there is no such command */
    pid_t supervisor; /* 0: go by the mark */
    const char *mark; /* "NAME=value", for the command's environment */
    size_t stranger_count;
    pid_t *strangers; /* in the group before the command, as after `yoke run > >(tee log)` */
};

/* Call it before the command starts. */
struct job job_begin(struct arena *arena);

/* Signals, as kill() does, all of ours in the group but `spared`. True if there is any. One that is
 * forked meanwhile may be missed. */
bool job_signal(const struct job *job, pid_t spared, int number);

#endif
