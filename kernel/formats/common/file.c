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
static const char *read_all(FILE *file, size_t most_mebibytes, char **bytes, size_t *size,
                            struct arena *arena)
{
    struct stat status;
    if (fstat(fileno(file), &status) < 0)
        return strerror(errno);
    if (S_ISDIR(status.st_mode))
        return "it is a folder; name a file";
    if (!S_ISREG(status.st_mode))
        return "it is a pipe or device; name a regular file";
    size_t wanted = (size_t)status.st_size;
    if (wanted > most_mebibytes << 20)
        return arena_format(arena, "it is too large; the limit is %zu MiB", most_mebibytes);
    *bytes = arena_alloc(arena, wanted + 1, 1);
    *size = fread(*bytes, 1, wanted, file);
    return ferror(file) ? strerror(errno) : NULL;
}

int file_read(const char *path, size_t most_mebibytes, struct place wanted_at, char **bytes,
              size_t *size, struct arena *arena, struct report *report)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file)
        return report_error(report, wanted_at, "cannot read '%s': %s", path, strerror(errno));
    const char *problem = read_all(file, most_mebibytes, bytes, size, arena);
    fclose(file);
    return problem ? report_error(report, wanted_at, "cannot read '%s': %s", path, problem) : 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && (path[length] == '/' || path[length] == '\0');
}

bool file_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && !strcasecmp(dot + 1, extension);
}

struct words file_list(const char *folder, struct arena *arena)
{
    struct dirent **entries = NULL;
    struct words names = {0};
    for (int i = 0, count = scandir(folder, &entries, NULL, versionsort); i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            words_add(arena, &names, arena_text(arena, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return names;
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
        struct hint hint = {.wrong = name};
        while (*name && isascii(*name))
            name++;
        struct words present = *name ? file_list(folder, arena) : (struct words){0};
        for (size_t i = 0; i < present.count; i++)
            hint_offer(&hint, present.items[i]);
        return present.count ? arena_format(arena, "; %s", hint_text(&hint)) : "";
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
    for (char *name; (name = strsep(&rest, "/"));) {
        if (!strcmp(name, "..") && end > plain)
            *(end = strrchr(plain, '/')) = '\0';
        else if (*name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            end = stpcpy(stpcpy(end, "/"), name);
    }
    if (end == plain)
        *end = '/';
    char real[PATH_MAX];
    bool elsewhere = realpath(path, real) && strcmp(real, file_real_path(plain, arena)) != 0;
    return elsewhere ? arena_text(arena, real) : plain;
}
