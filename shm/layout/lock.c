#include "shm/layout/lock.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "shm/base/text.h"

static struct flock one_byte(short type, size_t byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)byte, .l_len = 1};
}

bool lock_take(int descriptor, size_t byte)
{
    struct flock lock = one_byte(F_WRLCK, byte);
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
}

void lock_drop(int descriptor, size_t byte)
{
    struct flock lock = one_byte(F_UNLCK, byte);
    fcntl(descriptor, F_OFD_SETLK, &lock);
}

bool lock_is_held(int descriptor, size_t byte)
{
    /* Test for a read lock, which conflicts only with write locks. So a process that may only read
     * the segment cannot fake a live holder. */
    struct flock lock = one_byte(F_RDLCK, byte);
    return fcntl(descriptor, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

bool lock_geometry(int descriptor, enum lock_kind kind, size_t offset, size_t size)
{
    static const short types[] = {
        [LOCK_NOT] = F_UNLCK, [LOCK_SHARED] = F_RDLCK, [LOCK_ALONE] = F_WRLCK};
    struct flock lock = one_byte(types[kind], LOCK_FIRST_GEOMETRY + offset);
    lock.l_len = (off_t)size;
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
}

bool segment_path(char path[NAME_BYTES], const char *name)
{
    size_t length = strlen(name);
    snprintf(path, NAME_BYTES, "/" SEGMENT_PREFIX "%s", name);
    text_make_printable(path);
    return length > 0 && length <= LONGEST_SEGMENT_NAME && !strchr(name, '/') &&
           !strcmp(path + strlen("/" SEGMENT_PREFIX), name);
}

bool same_file(int descriptor, int other)
{
    struct stat a, b;
    return fstat(descriptor, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
