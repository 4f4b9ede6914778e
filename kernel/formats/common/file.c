#include "kernel/formats/common/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/text.h"

/* Returns NULL, or why not. */
static const char *read_all(int file, size_t most_mebibytes, char **bytes, size_t *size,
                            struct arena *arena)
{
    struct stat status;
    if (fstat(file, &status) < 0)
        return strerror(errno);
    if (S_ISDIR(status.st_mode))
        return "it is a folder; name a file";
    if (!S_ISREG(status.st_mode))
        return "it is a pipe or device; name a regular file";
    size_t wanted = (size_t)status.st_size;
    if (wanted > most_mebibytes << 20)
        return arena_format(arena, "it is too large; the limit is %zu MiB", most_mebibytes);
    *bytes = arena_alloc(arena, wanted + 1, 1);
    for (*size = 0; *size < wanted;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(file, *bytes + *size, wanted - *size));
        if (got < 0)
            return strerror(errno);
        if (got == 0)
            break;
        *size += (size_t)got;
    }
    return NULL;
}

int file_read(const char *path, size_t most_mebibytes, struct place wanted_at, char **bytes,
              size_t *size, struct arena *arena, struct report *report)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return report_error(report, wanted_at, "cannot read '%s': %s", path, strerror(errno));
    const char *problem = read_all(file, most_mebibytes, bytes, size, arena);
    close(file);
    return problem ? report_error(report, wanted_at, "cannot read '%s': %s", path, problem) : 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && !strcasecmp(dot + 1, extension);
}

static const char *offer_entries(const char *folder, const char *name, struct arena *arena)
{
    struct hint hint = {.wrong = name};
    DIR *listing = opendir(folder);
    if (!listing)
        return "";
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            hint_offer(&hint, arena_text(arena, entry->d_name));
    closedir(listing);
    return arena_format(arena, "; %s", hint_text(&hint));
}

const char *file_accent_hint(const char *folder, const char *path, struct arena *arena)
{
    folder = *path == '/' ? "/" : folder;
    for (char *rest = arena_text(arena, path), *name; (name = strsep(&rest, "/"));) {
        const char *next = arena_format(arena, "%s/%s", folder, name);
        if (access(next, F_OK) == 0) {
            folder = next;
            continue;
        }
        for (const char *c = name; *c; c++)
            if (!isascii(*c))
                return offer_entries(folder, name, arena);
        break;
    }
    return "";
}

char *file_folder(const char *path, struct arena *arena)
{
    return arena_text(arena, path ? dirname(arena_text(arena, path)) : ".");
}

char *file_real_path(const char *path, struct arena *arena)
{
    char real[PATH_MAX];
    return arena_text(arena, realpath(path, real) ? real : path);
}

char *file_absolute_path(const char *path, struct arena *arena)
{
    char *rest =
        arena_format(arena, "%s/%s", path[0] == '/' ? "" : file_real_path(".", arena), path);
    char *plain = arena_alloc(arena, strlen(rest) + 1, 1), *end = plain;
    for (char *part; (part = strsep(&rest, "/"));) {
        if (!strcmp(part, "..") && end > plain)
            *(end = strrchr(plain, '/')) = '\0';
        else if (*part && strcmp(part, ".") != 0 && strcmp(part, "..") != 0)
            end = stpcpy(stpcpy(end, "/"), part);
    }
    if (end == plain)
        *end = '/';
    char real[PATH_MAX];
    bool elsewhere = realpath(path, real) && strcmp(real, file_real_path(plain, arena)) != 0;
    return elsewhere ? arena_text(arena, real) : plain;
}
