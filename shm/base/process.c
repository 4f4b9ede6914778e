#include "shm/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 127, KILLED_BY_SIGNAL = 128 };

static void reset_signals(const struct process_options *options)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        bool is_ignored = sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
        if (!is_ignored || options->group == PROCESS_OWN_SESSION || number == SIGINT ||
            number == SIGTERM || number == SIGPIPE || number == SIGALRM || number == SIGCHLD)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    /* Under `stty tostop`, a background group would be stopped by its first message. */
    if (options->group == PROCESS_OWN_GROUP)
        sigaction(SIGTTOU, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigset_t none;
    sigemptyset(&none);
    if (!options->block_signals)
        sigprocmask(SIG_SETMASK, &none, NULL);
}

static int redirect(int source, int target)
{
    if (source == 0)
        return 0;
    if (source == PROCESS_DEV_NULL && (source = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        return -1;
    return source == target ? fcntl(target, F_SETFD, 0) : dup2(source, target);
}

/* It may run in the parent's memory, so it makes only system calls. Returns -1 with errno. */
static int set_up_child(const struct process_options *options, pid_t parent)
{
    if (options->parent_death_signal &&
        (prctl(PR_SET_PDEATHSIG, options->parent_death_signal) < 0 || getppid() != parent))
        return -1;
    if (redirect(options->input, STDIN_FILENO) < 0 ||
        redirect(options->output, STDOUT_FILENO) < 0 ||
        redirect(options->errors, STDERR_FILENO) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(options->inherited); i++)
        if (options->inherited[i] && fcntl(options->inherited[i], F_SETFD, 0) < 0)
            return -1;
    if (options->group == PROCESS_OWN_GROUP)
        setpgid(0, 0);
    if (options->group == PROCESS_OWN_SESSION)
        setsid();
    struct rlimit limit;
    if (options->mark && getrlimit(RLIMIT_LOCKS, &limit) == 0) {
        limit.rlim_cur = options->mark < limit.rlim_max ? options->mark : limit.rlim_max;
        setrlimit(RLIMIT_LOCKS, &limit);
    }
    if (options->kill_target)
        *options->kill_target = options->group == PROCESS_SAME_GROUP ? getpid() : -getpid();
    reset_signals(options);
    return 0;
}

/* Keeps our handlers from running in the child before it has reset them. Returns the old mask. On
 * Linux this affects only the calling thread; pthread_sigmask() would make exported FMUs need a
 * newer glibc. */
static sigset_t block_all_signals(void)
{
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &old);
    return old;
}

/* Our environment with the changes made, as a list to free(); or NULL. */
static const char **changed_environment(struct words changes)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    const char **list = calloc(count + changes.count + 1, sizeof *list);
    if (!list)
        return NULL;
    for (size_t i = 0; i < count; i++)
        list[i] = environ[i];
    for (size_t c = 0; c < changes.count; c++) {
        const char *change = changes.items[c];
        size_t length = strcspn(change, "="), kept = 0;
        for (size_t i = 0; i < count; i++)
            if (strncmp(list[i], change, length) != 0 || list[i][length] != '=')
                list[kept++] = list[i];
        if (change[length])
            list[kept++] = change;
        list[count = kept] = NULL;
    }
    return list;
}

/* An exported FMU calls this inside someone else's program, where fork() would copy a large address
 * space and run that program's fork handlers. posix_spawn() cannot set a parent-death signal. So
 * the child borrows our memory until it executes the program, and leaves its errno there. */
static pid_t vfork_and_execute(const char *const *arguments, const char *const *environment,
                               const struct process_options *options, volatile int *error)
{
    // NOLINTBEGIN(clang-analyzer-*fork,bugprone-unsafe-functions)
    pid_t parent = getpid();
    pid_t pid = vfork();
    if (pid == 0) {
        if (set_up_child(options, parent) == 0)
            execvpe(arguments[0], (char *const *)arguments, (char *const *)environment);
        *error = errno;
        _exit(CANNOT_EXECUTE);
    }
    // NOLINTEND(clang-analyzer-*fork,bugprone-unsafe-functions)
    if (pid < 0)
        *error = errno;
    return pid;
}

pid_t process_spawn(const char *const *arguments, const struct process_options *options)
{
    const char **environment = changed_environment(options->environment);
    if (!environment)
        return -1;
    volatile int error = 0;
    sigset_t mask = block_all_signals();
    pid_t pid = vfork_and_execute(arguments, environment, options, &error);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    free(environment);
    if (error && pid > 0)
        process_wait(pid);
    errno = error;
    return error ? -1 : pid;
}

pid_t process_fork(const struct process_options *options)
{
    sigset_t mask = block_all_signals();
    pid_t parent = getpid(), pid = fork();
    if (pid == 0 && set_up_child(options, parent) < 0)
        _exit(CANNOT_EXECUTE);
    if (pid > 0 && options->group == PROCESS_OWN_GROUP)
        setpgid(pid, pid); /* the child may not have run yet */
    if (pid != 0)
        sigprocmask(SIG_SETMASK, &mask, NULL);
    return pid;
}

int process_capture(const char *const *arguments, char *output, size_t size)
{
    int ends[2];
    *output = '\0';
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    struct process_options options = {
        .parent_death_signal = SIGTERM, .input = PROCESS_DEV_NULL, .output = ends[1]};
    pid_t pid = process_spawn(arguments, &options);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t count = 1; count > 0 && length < size - 1; length += count > 0 ? (size_t)count : 0)
        count = TEMP_FAILURE_RETRY(read(ends[0], output + length, size - 1 - length));
    output[length] = '\0';
    close(ends[0]);
    return pid < 0 ? -1 : process_wait(pid);
}

int process_wait(pid_t pid)
{
    int wait_status = W_EXITCODE(EXIT_FAILURE, 0);
    TEMP_FAILURE_RETRY(waitpid(pid, &wait_status, 0));
    return wait_status;
}

int process_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? KILLED_BY_SIGNAL + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

const char *process_ending(char text[PROCESS_ENDING_BYTES], int wait_status)
{
    if (WIFSIGNALED(wait_status))
        snprintf(text, PROCESS_ENDING_BYTES, "was killed by signal %d (%s)", WTERMSIG(wait_status),
                 strsignal(WTERMSIG(wait_status)));
    else
        snprintf(text, PROCESS_ENDING_BYTES, "exited with status %d", WEXITSTATUS(wait_status));
    return text;
}

bool process_is_stopped(pid_t pid)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)pid, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           change.si_pid != 0;
}
