#include "tests/fuzz/fence.h"

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/janitor.h"

#define YARD "yard"

static char yard[PATH_MAX], input_path[64];
static int input;
static bool raised, scratch_is_next;

const char *fence_raise(const uint8_t *data, size_t size)
{
    input = memfd_create("input", 0);
    if (write(input, data, size) != (ssize_t)size || mkdir(YARD, 0700) < 0 || !realpath(YARD, yard))
        err(1, "cannot raise the fence");
    setenv("TMPDIR", yard, 1);
    snprintf(input_path, sizeof input_path, "/proc/self/fd/%d", input);
    raised = true;
    return input_path;
}

void fence_lower(void)
{
    raised = false;
    close(input);
    if (rmdir(yard) < 0)
        abort();
}

/* What is there already is not made, and what has no folder cannot be. */
static void check(int folder, const char *path, bool only_if_new)
{
    char whole[2 * PATH_MAX], parent[PATH_MAX];
    if (!raised || (only_if_new && faccessat(folder, path, F_OK, 0) == 0))
        return;
    if (folder == AT_FDCWD || path[0] == '/')
        snprintf(whole, sizeof whole, "%s", path);
    else
        snprintf(whole, sizeof whole, "/proc/self/fd/%d/%s", folder, path);
    size_t length = strlen(yard);
    if (realpath(dirname(whole), parent) &&
        (strncmp(parent, yard, length) != 0 || parent[length] != '/'))
        abort();
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    if (!scratch_is_next)
        check(AT_FDCWD, path, true);
    scratch_is_next = false;
    return __real_mkdir(path, mode);
}

WRAP(int, mkdirat, int folder, const char *path, mode_t mode)
{
    check(folder, path, true);
    return __real_mkdirat(folder, path, mode);
}

WRAP(int, openat, int folder, const char *path, int flags, mode_t mode)
{
    check(folder, path, false);
    return __real_openat(folder, path, flags, mode);
}

WRAP(FILE *, fopen, const char *path, const char *mode)
{
    if (strchr(mode, 'e') && mode[0] != 'r') /* libFuzzer saves a finding without the 'e' */
        check(AT_FDCWD, path, false);
    return __real_fopen(path, mode);
}

/* A fork for each input would be slow, and fence_lower sees to what is left. */
WRAP(int, janitor_start, struct janitor *janitor, void (*clear_up)(void *), void *context)
{
    (void)janitor, (void)clear_up, (void)context;
    scratch_is_next = true;
    return 0;
}
