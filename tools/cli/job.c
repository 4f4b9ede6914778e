#include "tools/cli/job.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/clock.h"

enum { MOST_ANCESTORS = 1000 };

/* 0 after the last. */
static pid_t next_in_group(DIR *processes, pid_t group)
{
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != getpid() && getpgid(pid) == group)
            return pid;
    }
    return 0;
}

struct job job_begin(struct arena *arena)
{
    struct job job = {getpgrp(), getpid(),
                      .mark = arena_format(arena, "YOKE_JOB=%d.%" PRId64, getpid(), clock_now())};
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_in_group(processes, job.group));)
        *ARENA_APPEND(arena, job.strangers, job.stranger_count) = pid;
    if (processes)
        closedir(processes);
    return job;
}

/* The rest of the first record in /proc/PID/`name` that starts with `start`, to be freed; or NULL.
 */
static char *look_up(pid_t pid, const char *name, char separator, const char *start)
{
    char path[64], *record = NULL, *rest = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    for (size_t room = 0; !rest && getdelim(&record, &room, separator, file) > 0;)
        if (!strncmp(record, start, strlen(start)))
            rest = strdup(record + strlen(start));
    free(record);
    fclose(file);
    return rest;
}

static bool is_marked(const struct job *job, pid_t pid)
{
    char *rest = look_up(pid, "environ", '\0', job->mark);
    bool marked = rest && !*rest;
    free(rest);
    return marked;
}

static pid_t parent_of(pid_t pid)
{
    char *rest = look_up(pid, "status", '\n', "PPid:");
    pid_t parent = rest ? (pid_t)strtol(rest, NULL, 10) : 0;
    free(rest);
    return parent;
}

static bool is_descendant(const struct job *job, pid_t pid)
{
    if (!job->supervisor)
        return false;
    for (int depth = 0; pid > 0 && pid != job->supervisor && depth < MOST_ANCESTORS; depth++) {
        for (size_t i = 0; i < job->stranger_count; i++)
            if (job->strangers[i] == pid)
                return false;
        pid = parent_of(pid);
    }
    return pid == job->supervisor;
}

bool job_signal(const struct job *job, pid_t spared, int number)
{
    DIR *processes = job->group ? opendir("/proc") : NULL;
    bool any = false;
    for (pid_t pid; (pid = next_in_group(processes, job->group));)
        if (pid != spared && (is_descendant(job, pid) || is_marked(job, pid)))
            any |= kill(pid, number) == 0;
    if (processes)
        closedir(processes);
    return any;
}
