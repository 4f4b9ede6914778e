/* The processes that `yoke run` launches beside the kernel: who they are, and how each is started
 * and ended. */
#ifndef YOKE_CLI_CREW_H
#define YOKE_CLI_CREW_H

#include "tools/cli/job.h"
#include "tools/cli/kernel.h"

enum duty {
    DUTY_ADAPTER,   /* restarted if it dies */
    DUTY_LEAD,      /* the run lasts as long as any of these does */
    DUTY_COMPANION, /* a --with beside a command */
};

struct member {
    struct member *next;
    enum duty duty;
    int ticket;        /* in the kernel's roster */
    const char *label; /* for the roster and for messages */
    const char *place; /* of an adapter in the scene */
    struct launch launch;
    pid_t pid;      /* 0 unless it runs */
    pid_t group;    /* 0 once all that it started has ended too, or if it leads no group */
    struct job job; /* in place of a group, if it shares ours */
    bool announced, killed;
    int64_t started_ns, back_off_ns;
    int64_t restart_ns, terminate_ns, kill_ns; /* NEVER unless planned */
};

struct crew {
    struct member *first, *last;
};

/* Each adds members without starting them. Adapters come first; a missing one is an error. */
int crew_add_adapters(struct cli *cli, struct crew *crew, const struct kernel *kernel,
                      const struct kernel_settings *settings);
void crew_add_commands(struct cli *cli, struct crew *crew, char **command, struct words with,
                       const char *simulation);

/* Adds the adapter's flags to the arguments, and their places to the environment. */
void crew_pass_settings(struct arena *arena, const struct adapter *adapter, struct launch *launch);

/* False, with the error kept, if its program cannot be started. */
bool member_start(struct cli *cli, struct member *member, int64_t now_ns);

/* Returns the delay, which doubles for as long as the member keeps dying young. */
int64_t member_plan_restart(struct member *member, int64_t now_ns);

/* Reaches all that it has started too, unless that has left its process group. */
void member_signal(const struct member *member, int number);

/* True while `member_signal` would reach anyone. */
bool member_lingers(struct member *member);

#endif
