#include "tools/cli/descendants.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/clock.h"

enum { MOST_ANCESTORS = 1000 };

/* The next process in /proc that is in the group, other than this one; 0 after the last. */
static pid_t next_in_group(DIR *processes, pid_t group)
{
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != getpid() && getpgid(pid) == group)
            return pid;
    }
    return 0;
}

struct descendants descendants_begin(struct arena *arena)
{
    struct descendants descendants = {
        getpgrp(), getpid(),
        .marker = arena_format(arena, "YOKE_JOB=%d.%" PRId64, getpid(), clock_now())};
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_in_group(processes, descendants.group));)
        *ARENA_APPEND(arena, descendants.unrelated, descendants.unrelated_count) = pid;
    if (processes)
        closedir(processes);
    return descendants;
}

/* Finds the first record of /proc/PID/`name` that begins with `start`. Returns the rest of it, for
 * free(), or NULL. */
static char *read_proc_record(pid_t pid, const char *name, char separator, const char *start)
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

static bool is_marked(const struct descendants *descendants, pid_t pid)
{
    char *rest = read_proc_record(pid, "environ", '\0', descendants->marker);
    bool marked = rest && !*rest;
    free(rest);
    return marked;
}

static pid_t parent_of(pid_t pid)
{
    char *rest = read_proc_record(pid, "status", '\n', "PPid:");
    pid_t parent = rest ? (pid_t)strtol(rest, NULL, 10) : 0;
    free(rest);
    return parent;
}

static bool is_descendant(const struct descendants *descendants, pid_t pid)
{
    if (!descendants->supervisor)
        return false;
    for (int depth = 0; pid > 0 && pid != descendants->supervisor && depth < MOST_ANCESTORS;
         depth++) {
        for (size_t i = 0; i < descendants->unrelated_count; i++)
            if (descendants->unrelated[i] == pid)
                return false;
        pid = parent_of(pid);
    }
    return pid == descendants->supervisor;
}

bool descendants_signal(const struct descendants *descendants, pid_t except, int number)
{
    DIR *processes = descendants->group ? opendir("/proc") : NULL;
    bool any = false;
    for (pid_t pid; (pid = next_in_group(processes, descendants->group));)
        if (pid != except && (is_descendant(descendants, pid) || is_marked(descendants, pid)))
            any |= kill(pid, number) == 0;
    if (processes)
        closedir(processes);
    return any;
}
