/* Starting programs so that none outlives `yoke`, and reading how they ended. */
#ifndef YOKE_CLI_CHILD_H
#define YOKE_CLI_CHILD_H

#include <sys/types.h>

#include "tools/cli/cli.h"

/* Descriptors that are 0 are not used. */
struct launch {
    struct words arguments;   /* the first is the program, looked up in PATH */
    struct words environment; /* "NAME=value" sets and "NAME" unsets */
    int inherited[2];
    int output;       /* to become its standard output */
    bool keeps_input; /* else it reads /dev/null */
    bool shares_job;  /* it stays in our process group; else it leads one that Ctrl-C misses */
    pid_t *target;    /* shared memory, or NULL: before it runs, it puts there how to signal it */
};

/* Returns the child's pid, or -1 with the error kept. It gets SIGTERM if we are killed. */
pid_t child_start(struct cli *cli, const struct launch *launch);

/* Blocks until it ends. Returns its wait status. */
int child_wait(pid_t pid);

/* As a shell would give it: 128 and the signal's number for one that was killed. */
int child_exit_status(int wait_status);

/* "exited with status 3" or "was killed by signal 9 (Killed)". */
struct fate {
    char text[96];
};
struct fate child_fate(int wait_status);

/* A stopped process acts on no signal until it gets SIGCONT. One that runs must not get that: it
 * would cancel the stop that a debugger or a leak checker is waiting for. */
bool child_is_stopped(pid_t pid);

#endif
