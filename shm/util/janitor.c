#include "shm/util/janitor.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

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
    TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
    *janitor = (struct janitor){0};
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* Not mkdtemp: the janitor must know the name before there is anything to leave behind. */
int janitor_make_folder(struct janitor *janitor, const char *prefix, const char **path,
                        struct arena *arena)
{
    const char *given = getenv("TMPDIR");
    char parent[PATH_MAX];
    uint64_t mark;
    *path = given && *given ? given : "/tmp";
    if (!realpath(*path, parent) || getentropy(&mark, sizeof mark) < 0)
        return -1;
    char *folder = arena_format(arena, "%s/%s-%016" PRIx64, parent, prefix, mark);
    *path = folder;
    return janitor_start(janitor, remove_folder, folder) < 0 ? -1 : mkdir(folder, S_IRWXU);
}
