/* Finds how many cores the process may keep busy. In a container that is often far fewer than it
 * sees, and more threads than that are throttled all together. */
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/arena.h"
#include "shm/base/thread_pool.h"

static FILE *open_in(const char *folder, const char *name, struct arena *arena)
{
    return fopen(arena_format(arena, "%s/%s", folder, name), "re");
}

/* The first line of a file, or "". */
static char *first_line(const char *folder, const char *name, struct arena *arena)
{
    char line[64] = "";
    FILE *file = open_in(folder, name, arena);
    bool has_line = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    return arena_text(arena, has_line ? line : "");
}

/* Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file. Version 1 has two, and -1 for none. */
static double quota_in(const char *folder, struct arena *arena)
{
    char *text = first_line(folder, "cpu.max", arena);
    if (!*text)
        text = arena_format(arena, "%s %s", first_line(folder, "cpu.cfs_quota_us", arena),
                            first_line(folder, "cpu.cfs_period_us", arena));
    long quota = strtol(text, &text, 10), period = strtol(text, NULL, 10);
    return quota > 0 && period > 0 ? (double)quota / (double)period : INFINITY;
}

/* A line is ID:CONTROLLERS:PATH. A container often has only its own group, as the hierarchy's top,
 * and the walk up the path then ends there. */
static double quota_of_line(const char *root, char *line, struct arena *arena)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *path = strsep(&line, "\n");
    if (!path || (*controllers && !strstr(arena_format(arena, ",%s,", controllers), ",cpu,")))
        return INFINITY;
    double least = INFINITY;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        const char *folder =
            arena_format(arena, "%s/sys/fs/cgroup/%s%s", root, *controllers ? "cpu" : "", path);
        double quota = quota_in(folder, arena);
        least = quota < least ? quota : least;
    }
    return least;
}

double cgroup_cpu_quota(const char *root)
{
    struct arena arena = {0};
    double least = INFINITY;
    FILE *groups = open_in(root, "proc/self/cgroup", &arena);
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        double quota = quota_of_line(root, line, &arena);
        least = quota < least ? quota : least;
    }
    if (groups)
        fclose(groups);
    arena_free(&arena);
    return least;
}

size_t usable_cores(void)
{
    cpu_set_t mask;
    long seen = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                              : sysconf(_SC_NPROCESSORS_ONLN);
    size_t cores = seen > MOST_THREADS ? MOST_THREADS : (size_t)seen;
    for (double quota = cgroup_cpu_quota(""); cores > 1 && (double)cores - 1 >= quota;)
        cores--;
    return cores;
}
