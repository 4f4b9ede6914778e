#include "shm/base/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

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

const char *scratch_parent(void)
{
    const char *given = getenv("TMPDIR");
    return given && *given ? given : "/tmp";
}

/* Not mkdtemp: the janitor must know the name before there is anything to leave behind. */
int scratch_make(struct scratch *scratch, const char *prefix, struct arena *arena)
{
    char parent[PATH_MAX];
    uint64_t mark;
    *scratch = (struct scratch){0};
    if (!realpath(scratch_parent(), parent) || getentropy(&mark, sizeof mark) < 0)
        return -1;
    char *path = arena_format(arena, "%s/%s-%016" PRIx64, parent, prefix, mark);
    if (janitor_start(&scratch->janitor, remove_folder, path) < 0 || mkdir(path, S_IRWXU) < 0) {
        int error = errno;
        janitor_finish(&scratch->janitor);
        errno = error;
        return -1;
    }
    scratch->path = path;
    return 0;
}

/* Removes the folder itself, since the janitor may have been killed. */
void scratch_remove(struct scratch *scratch)
{
    if (scratch->path)
        remove_folder((void *)scratch->path);
    janitor_finish(&scratch->janitor);
    scratch->path = NULL;
}
