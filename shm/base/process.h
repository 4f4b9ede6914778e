/* Starting child processes, and reading how they ended.
 *
 * A child starts with no signal blocked and none of our handlers. A signal that we ignore stays
 * ignored, so that nohup works, except SIGINT, SIGTERM, SIGPIPE, SIGALRM and SIGCHLD. A child in
 * its own session ignores none. */
#ifndef YOKE_BASE_PROCESS_H
#define YOKE_BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "shm/base/arena.h"

enum process_group {
    PROCESS_SAME_GROUP,
    PROCESS_OWN_GROUP,   /* Ctrl-C misses it, and kill(-pid) reaches all that it starts */
    PROCESS_OWN_SESSION, /* the same, and it has no terminal */
};

enum { PROCESS_DEV_NULL = -1 };

/* Zero is the default of every member. */
struct process_options {
    enum process_group group;
    int parent_death_signal;   /* sent to the child when the thread that started it ends */
    int input, output, errors; /* a descriptor or PROCESS_DEV_NULL; 0 shares ours */
    int inherited[2];          /* close-on-exec descriptors that the program gets nonetheless */
    struct words environment;  /* for process_spawn: "NAME=value" sets, "NAME" unsets */
    bool block_signals;        /* start with all signals blocked instead of none */
    pid_t *kill_target;        /* before it runs, the child stores here its pid, or -pid if it
                                * leads a group: a watchdog finds it even if we die meanwhile */
    /* A number that the child and all its descendants carry, for others to find them by; 0 passes
     * on ours. It is their soft RLIMIT_LOCKS, which is inherited and which Linux does not use. */
    uint64_t mark;
};

#define PROCESS_UNMARKED UINT64_MAX /* for a child that is to outlive the run */

/* Runs the program arguments[0], looked up in PATH. The list ends with NULL. Returns the pid, or -1
 * with errno, also if the program cannot be executed. It is safe in a process with threads. */
pid_t process_spawn(const char *const *arguments, const struct process_options *options);

/* Like fork(), it returns 0 in the child, which must end with _exit(). If other threads are
 * running, the child may find their locks held for ever. */
pid_t process_fork(const struct process_options *options);

/* Runs a program to its end, and stores its standard output, cut to fit and with a closing NUL.
 * Returns its wait status, or -1 with errno. */
int process_capture(const char *const *arguments, char *output, size_t size);

/* Blocks until the child ends, and returns its wait status: that of exit(1) if it is unknown. */
int process_wait(pid_t pid);

/* Whether a child needs SIGCONT before it can act on a signal. Sending that to one that runs would
 * cancel the stop that a debugger or a leak checker is waiting for. */
bool process_is_stopped(pid_t pid);

/* The exit status as a shell gives it: 128 plus the signal's number if it was killed. */
int process_exit_status(int wait_status);

/* "exited with status 3" or "was killed by signal 9 (Killed)", valid until the block ends. */
enum { PROCESS_ENDING_BYTES = 96 };
#define PROCESS_ENDING(wait_status) process_ending((char[PROCESS_ENDING_BYTES]){0}, (wait_status))
const char *process_ending(char text[PROCESS_ENDING_BYTES], int wait_status);

#endif
