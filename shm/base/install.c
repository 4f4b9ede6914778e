#include "shm/base/install.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *install_libexec(struct arena *arena)
{
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return ".";
    *strrchr(folder, '/') = '\0';
    char *last = strrchr(folder, '/');
    if (!last || strcmp(last, "/bin") != 0)
        return arena_text(arena, folder);
    *last = '\0';
    return arena_format(arena, "%s/libexec/yoke", folder);
}

const char *install_command(struct arena *arena)
{
    const char *libexec = install_libexec(arena);
    size_t length = strlen(libexec), tail = strlen("/libexec/yoke");
    return arena_format(arena, "%.*s/bin/yoke", (int)(length > tail ? length - tail : 0), libexec);
}

const char *install_kernel(struct arena *arena)
{
    return arena_format(arena, "%s/yoke-kernel", install_libexec(arena));
}

const char *install_find_program(struct arena *arena, const char *name)
{
    const char *path = getenv("PATH");
    char *folders = arena_format(arena, "%s:%s", install_libexec(arena), path ? path : "");
    for (char *folder; !strchr(name, '/') && (folder = strsep(&folders, ":"));) {
        const char *program = arena_format(arena, "%s/yoke-%s", folder, name);
        if (*folder && access(program, X_OK) == 0)
            return program;
    }
    return NULL;
}
