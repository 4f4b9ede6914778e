#include "tools/cli/job.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/util/clock.h"

struct job job_begin(struct arena *arena)
{
    return (struct job){getpgrp(),
                        arena_format(arena, "YOKE_JOB=%d.%" PRId64, getpid(), clock_now())};
}

static bool is_marked(const struct job *job, pid_t pid)
{
    char path[64], *variable = NULL;
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *environment = fopen(path, "re");
    if (!environment)
        return false;
    bool marked = false;
    for (size_t room = 0; !marked && getdelim(&variable, &room, '\0', environment) > 0;)
        marked = !strcmp(variable, job->mark);
    free(variable);
    fclose(environment);
    return marked;
}

bool job_signal(const struct job *job, pid_t spared, int number)
{
    DIR *processes = job->group ? opendir("/proc") : NULL;
    if (!processes)
        return false;
    bool any = false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != spared && getpgid(pid) == job->group && is_marked(job, pid))
            any |= kill(pid, number) == 0;
    }
    closedir(processes);
    return any;
}
