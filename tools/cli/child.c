#include "tools/cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 127, KILLED_BY_SIGNAL = 128 };

static int arrange_descriptors(const struct launch *launch)
{
    for (size_t i = 0; i < COUNT_OF(launch->inherited); i++)
        if (launch->inherited[i] && fcntl(launch->inherited[i], F_SETFD, 0) < 0)
            return -1;
    if (launch->output && dup2(launch->output, STDOUT_FILENO) < 0)
        return -1;
    if (launch->keeps_input)
        return 0;
    close(STDIN_FILENO);
    return open("/dev/null", O_RDONLY);
}

/* Returns only on failure, with errno set. */
static void become(const struct launch *launch, pid_t parent, struct arena *arena)
{
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent ||
        arrange_descriptors(launch) < 0)
        return;
    if (!launch->shares_job) {
        setpgid(0, 0);
        signal(SIGTTOU, SIG_IGN); /* its messages must not stop it under `stty tostop` */
    }
    if (launch->target)
        *launch->target = launch->shares_job ? getpid() : -getpid();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (size_t i = 0; i < launch->environment.count; i++)
        putenv(arena_text(arena, launch->environment.items[i]));
    char **arguments = ARENA_NEW(arena, char *, launch->arguments.count + 1);
    memcpy(arguments, launch->arguments.items, launch->arguments.count * sizeof *arguments);
    execvp(arguments[0], arguments);
}

/* The pipe closes on a successful exec, and otherwise carries errno. */
static pid_t fork_and_execute(const struct launch *launch, struct arena *arena)
{
    int errors[2], error = 0;
    if (pipe2(errors, O_CLOEXEC) < 0)
        return -1;
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        become(launch, parent, arena);
        error = errno;
        _exit(write(errors[1], &error, sizeof error) < 0 ? EXIT_RUN_FAILED : CANNOT_EXECUTE);
    }
    if (pid < 0)
        error = errno;
    close(errors[1]);
    if (pid > 0 && read(errors[0], &error, sizeof error) > 0) {
        child_wait(pid);
        pid = -1;
    }
    close(errors[0]);
    errno = error;
    return pid;
}

pid_t child_start(struct cli *cli, const struct launch *launch)
{
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, exit statuses would be lost */
    pid_t pid = fork_and_execute(launch, &cli->arena);
    if (pid < 0)
        cli_keep(cli, "cannot start %s: %s", launch->arguments.items[0], strerror(errno));
    return pid;
}

int child_wait(pid_t pid)
{
    int wait_status = W_EXITCODE(EXIT_RUN_FAILED, 0);
    while (waitpid(pid, &wait_status, 0) < 0 && errno == EINTR)
        continue;
    return wait_status;
}

int child_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? KILLED_BY_SIGNAL + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

struct fate child_fate(int wait_status)
{
    struct fate fate;
    if (WIFSIGNALED(wait_status))
        snprintf(fate.text, sizeof fate.text, "was killed by signal %d (%s)", WTERMSIG(wait_status),
                 strsignal(WTERMSIG(wait_status)));
    else
        snprintf(fate.text, sizeof fate.text, "exited with status %d", WEXITSTATUS(wait_status));
    return fate;
}

bool child_is_stopped(pid_t pid)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)pid, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           change.si_pid != 0;
}
