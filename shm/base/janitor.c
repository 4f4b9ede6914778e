#include "shm/base/janitor.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shm/base/process.h"

int janitor_start(struct janitor *janitor, void (*clear_up)(void *context), void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    /* Its own group and no mark let it outlive a kill of all our processes. */
    pid_t pid = process_fork(&(struct process_options){.group = PROCESS_OWN_GROUP,
                                                       .input = ends[1],
                                                       .block_signals = true,
                                                       .mark = PROCESS_UNMARKED});
    if (pid == 0) {
        prctl(PR_SET_NAME, "yoke-janitor");
        closefrom(STDOUT_FILENO);
        TEMP_FAILURE_RETRY(read(STDIN_FILENO, &(char){0}, 1));
        clear_up(context);
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return -1;
    }
    *janitor = (struct janitor){pid, ends[0]};
    return 0;
}

void janitor_finish(struct janitor *janitor)
{
    if (!janitor->pid)
        return;
    shutdown(janitor->socket, SHUT_WR); /* a forked child may have a copy */
    close(janitor->socket);
    kill(janitor->pid, SIGCONT);
    process_wait(janitor->pid);
    *janitor = (struct janitor){0};
}
