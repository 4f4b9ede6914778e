#include "tools/cli/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* 61 random bits, in a range that nobody would choose as a limit. */
uint64_t descendants_new_mark(void)
{
    uint64_t random;
    struct rlimit limit;
    if (getentropy(&random, sizeof random) < 0 || getrlimit(RLIMIT_LOCKS, &limit) < 0)
        return 0;
    uint64_t mark = random >> 3 | UINT64_C(1) << 61;
    return mark <= limit.rlim_max ? mark : 0;
}

bool descendants_signal(uint64_t mark, pid_t except, int number)
{
    DIR *processes = mark ? opendir("/proc") : NULL;
    if (!processes)
        return false;
    bool any = false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct rlimit limit;
        if (pid > 0 && prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_cur == mark &&
            pid != except && (except >= 0 || getpgid(pid) != -except))
            any |= kill(pid, number) == 0;
    }
    closedir(processes);
    return any;
}
