/* Finds the processes that a command has started, when it runs in our own process group and so
 * cannot be signalled as a group. Ours may also hold unrelated processes, such as the rest of a
 * pipeline. The command's are those that descend from the supervisor, which adopts orphans. If the
 * supervisor has died, they are recognised by a marker in their environment. */
#ifndef YOKE_CLI_DESCENDANTS_H
#define YOKE_CLI_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

#include "shm/base/arena.h"

struct descendants {
    pid_t group;        /* 0 if there is no such command */
    pid_t supervisor;   /* 0 once it has died */
    const char *marker; /* "NAME=value", for the command's environment */
    size_t unrelated_count;
    pid_t *unrelated; /* in the group before the command, as after `yoke run > >(tee log)` */
};

/* Call it before the command starts. */
struct descendants descendants_begin(struct arena *arena);

/* Sends the signal, as kill() does, to all of them but `except`. Returns true if there was any. One
 * that is forked meanwhile may be missed. */
bool descendants_signal(const struct descendants *descendants, pid_t except, int number);

#endif
