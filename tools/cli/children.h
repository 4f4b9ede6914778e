/* The adapters and commands that `yoke run` starts beside the kernel: a list of them, and how each
 * is started and signalled. supervisor.c decides when. */
#ifndef YOKE_CLI_CHILDREN_H
#define YOKE_CLI_CHILDREN_H

#include "tools/cli/descendants.h"
#include "tools/cli/supervisor.h"

/* Takes the adapter's program twice, and install_libexec(). */
#define NO_SUCH_ADAPTER "there is no adapter '%s'; expected a program yoke-%s in %s or on PATH"

enum child_kind {
    CHILD_ADAPTER,    /* restarted if it dies */
    CHILD_MAIN,       /* the run lasts as long as any of these does */
    CHILD_BACKGROUND, /* a --with, when there is also a command after "--" */
};

struct child {
    struct child *next;
    enum child_kind kind;
    int ticket;        /* the number by which the kernel knows it, counted from 1 */
    const char *label; /* for messages */
    const char *place; /* of an adapter in the scene */
    struct words arguments;
    struct process_options options;
    pid_t pid;            /* 0 unless it runs */
    pid_t group;          /* 0 once its whole process group has ended, or if it leads none */
    bool has_descendants; /* false once none of the processes that it started is left */
    bool announced, killed;
    bool stands_by; /* a renderer that is started once an object with a camera or a lidar comes */
    int64_t started_ns, back_off_ns;
    int64_t restart_ns, terminate_ns, kill_ns; /* NEVER unless planned */
};

struct children {
    struct child *first, *last;
};

/* Lists the adapters that the scene and the flags ask for, and then the commands. Starts none.
 * Returns -1 if an adapter's program is missing. */
int children_list(struct cli *cli, struct children *children, const struct kernel_process *kernel,
                  const struct run_settings *settings);

bool is_adapter(const struct child *child, const char *label);

/* One of its flags as it goes on a command line: for a secret, the name of a variable. */
const char *shown_flag(const struct scene_adapter *adapter, size_t index, struct arena *arena);

/* Adds the adapter's settings to the arguments, and their places to the environment. */
void child_pass_settings(struct child *child, const struct scene_adapter *adapter,
                         struct arena *arena);

/* Returns false, with an error, if its program cannot be started. */
bool child_start(struct cli *cli, struct child *child, int64_t now_ns);

/* Returns the delay, which doubles each time that the child dies soon after its start. */
int64_t child_plan_restart(struct child *child, int64_t now_ns);

/* Also reaches the processes that it has started, wherever they have gone. */
void child_signal(const struct child *child, int number);

/* True while child_signal() would reach any process. */
bool child_is_alive(struct child *child);

#endif
