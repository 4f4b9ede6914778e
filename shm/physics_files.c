/* Snapshots and saved worlds. The caller's process opens the files, with its own rights, so that
 * the kernel never waits for a disk. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/client.h"

enum { SNAPSHOT_VERSION = 1 };

/* A snapshot file is this, then the order "restore". */
struct snapshot_head {
    char magic[8];
    uint64_t version, size, checksum;
};

static const char snapshot_magic[8] = {'Y', 'O', 'K', 'E', 'S', 'N', 'A', 'P'};

/* FNV-1a. */
static uint64_t checksum(const struct buffer *buffer)
{
    uint64_t sum = 0xcbf29ce484222325;
    for (size_t i = 0; i < buffer->size; i++)
        sum = (sum ^ buffer->bytes[i]) * 0x100000001b3;
    return sum;
}

static bool transfer(int file, void *bytes, size_t size, bool writing)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = TEMP_FAILURE_RETRY(writing ? write(file, (char *)bytes + done, size - done)
                                                   : read(file, (char *)bytes + done, size - done));
        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

/* `head` may be NULL. */
static int replace_file(const char *path, const struct snapshot_head *head, const void *bytes,
                        size_t size)
{
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return fail(YOKE_ERROR_INVALID, "%s: not a regular file; name a file to write", path);
    char draft[PATH_MAX + 32];
    unsigned tag = (unsigned)getpid();
    if (getrandom(&tag, sizeof tag, 0) < 0 && errno != EINTR)
        return fail_system("getrandom");
    snprintf(draft, sizeof draft, "%s.%08x.part", path, tag);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return fail_system(path);
    bool whole = transfer(file, (void *)head, head ? sizeof *head : 0, true) &&
                 transfer(file, (void *)bytes, size, true) && fsync(file) == 0 &&
                 rename(draft, path) == 0;
    int result = whole ? YOKE_OK : fail_system(path);
    close(file);
    if (!whole)
        unlink(draft);
    return result;
}

int yoke_snapshot(yoke_client *client, const char *file)
{
    int result = give_order(client, &(yoke_override){.path = "snapshot"}, NULL, 0);
    if (result < 0)
        return result;
    struct snapshot_head head = {
        {0}, SNAPSHOT_VERSION, client->answer.size, checksum(&client->answer)};
    memcpy(head.magic, snapshot_magic, sizeof head.magic);
    return replace_file(file, &head, client->answer.bytes, client->answer.size);
}

static int read_snapshot(int file, const char *path, struct buffer *order)
{
    struct snapshot_head head;
    struct stat status;
    if (fstat(file, &status) < 0 || !S_ISREG(status.st_mode) ||
        !transfer(file, &head, sizeof head, false) ||
        memcmp(head.magic, snapshot_magic, sizeof head.magic) != 0)
        return fail(YOKE_ERROR_FORMAT, "%s: not a Yoke snapshot", path);
    if (head.version != SNAPSHOT_VERSION)
        return fail(YOKE_ERROR_FORMAT, "%s: a snapshot of version %llu; this Yoke reads version %d",
                    path, (unsigned long long)head.version, SNAPSHOT_VERSION);
    bool fits = head.size == (uint64_t)status.st_size - sizeof head && head.size <= LARGEST_ORDER;
    int result = fits ? buffer_resize(order, head.size) : YOKE_OK;
    if (result < 0)
        return result;
    yoke_override first;
    if (!fits || !transfer(file, order->bytes, order->size, false) ||
        checksum(order) != head.checksum ||
        !item_read(order->bytes, order->size, &(size_t){0}, &first) ||
        strcmp(first.path, "restore") != 0)
        return fail(YOKE_ERROR_FORMAT, "%s: the snapshot is damaged or cut short", path);
    return YOKE_OK;
}

int yoke_restore(yoke_client *client, const char *file)
{
    int descriptor = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno == ENOENT ? fail(YOKE_ERROR_NOT_FOUND, "%s: no such file", file)
                               : fail_system(file);
    int result = read_snapshot(descriptor, file, &client->request);
    close(descriptor);
    return result < 0 ? result
                      : give_packed_order(client, client->request.bytes, client->request.size);
}

/* Each item of the answer is a file: its name, and as numbers its size and then its bytes. */
int yoke_save(yoke_client *client, const char *file)
{
    const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file,
               *dot = strrchr(name, '.');
    char assets[PATH_MAX], path[2 * PATH_MAX];
    int folder_length = (int)(name - file);
    snprintf(assets, sizeof assets, "%.*s_files", (int)(dot ? (size_t)(dot - name) : strlen(name)),
             name);
    int result =
        give_order(client, &(yoke_override){.path = "save"}, &(yoke_override){.path = assets}, 1);
    yoke_override item;
    for (size_t at = 0;
         result >= 0 && item_read(client->answer.bytes, client->answer.size, &at, &item);) {
        snprintf(path, sizeof path, "%.*s%s", folder_length, file, assets);
        if (item.path[0] && mkdir(path, 0777) < 0 && errno != EEXIST)
            return fail_system(path);
        snprintf(path, sizeof path, "%.*s%s", folder_length, file, item.path[0] ? item.path : name);
        result = replace_file(path, NULL, item.values + 1, (size_t)item.values[0]);
    }
    return result;
}
