#include "adapters/record/write/write.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/text.h"

static int open_in_place_of(struct output *output, const char *name)
{
    struct stat old;
    if (stat(name, &old) < 0 || !S_ISREG(old.st_mode)) /* such as a pipe */
        return open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (access(name, W_OK) < 0 || !realpath(name, output->replaced))
        return -1;
    snprintf(output->path, sizeof output->path, "%s.XXXXXX.part", output->replaced);
    int file = mkostemps(output->path, strlen(".part"), O_CLOEXEC);
    if (file >= 0)
        fchmod(file, old.st_mode & 0777);
    return file;
}

int output_open(struct output *output, const char *name, bool overwrite, struct report *report)
{
    *output = (struct output){0};
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0)
        text_copy(output->path, sizeof output->path, name);
    else if (errno == EEXIST && overwrite)
        file = open_in_place_of(output, name);
    if (file >= 0)
        return file;
    struct place place = {name, 0};
    if (errno == EEXIST)
        return report_error(report, place,
                            "it exists already; name another file, remove this one, or give "
                            "--overwrite");
    return report_error(report, place, "cannot create it: %s", strerror(errno));
}

int output_keep(struct output *output)
{
    if (*output->path && *output->replaced && rename(output->path, output->replaced) < 0)
        return errno;
    *output->path = '\0';
    return 0;
}

bool output_discard(struct output *output)
{
    return *output->path && unlink(output->path) == 0;
}
