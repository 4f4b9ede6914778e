#include "adapters/record/write/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/text.h"

static int open_in_place_of(struct draft *draft, const char *name)
{
    struct stat old;
    if (stat(name, &old) < 0 || !S_ISREG(old.st_mode)) /* such as a pipe */
        return open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (access(name, W_OK) < 0 || !realpath(name, draft->replaced))
        return -1;
    snprintf(draft->path, sizeof draft->path, "%s.XXXXXX.part", draft->replaced);
    int file = mkostemps(draft->path, strlen(".part"), O_CLOEXEC);
    if (file >= 0)
        fchmod(file, old.st_mode & 0777);
    return file;
}

int draft_open(struct draft *draft, const char *name, bool overwrite, struct report *report)
{
    *draft = (struct draft){0};
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0)
        text_copy(draft->path, sizeof draft->path, name);
    else if (errno == EEXIST && overwrite)
        file = open_in_place_of(draft, name);
    if (file >= 0)
        return file;
    struct place place = {name, 0};
    if (errno == EEXIST)
        return report_error(report, place,
                            "it exists already; name another file, remove this one, or give "
                            "--overwrite");
    return report_error(report, place, "cannot create it: %s", strerror(errno));
}

int draft_keep(struct draft *draft)
{
    if (*draft->path && *draft->replaced && rename(draft->path, draft->replaced) < 0)
        return errno;
    *draft->path = '\0';
    return 0;
}

bool draft_discard(struct draft *draft)
{
    return *draft->path && unlink(draft->path) == 0;
}
