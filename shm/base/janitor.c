#include "shm/base/janitor.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void await_end(int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "yoke-janitor");
    dup2(socket, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    while (read(STDIN_FILENO, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
}

int janitor_start(struct janitor *janitor, void (*clear_up)(void *context), void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        await_end(ends[1]);
        clear_up(context);
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return -1;
    }
    setpgid(pid, pid); /* so that it outlives a kill of our whole group */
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
    TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
    *janitor = (struct janitor){0};
}
