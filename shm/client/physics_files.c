/* Snapshots and saved worlds. The caller's process opens the files, with its own rights, so that
 * the kernel never waits for a disk. */
#include "shm/client/client.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/hash.h"
#include "shm/base/sources.h"

#define TOO_LARGE "%s: the snapshot is too large; one has at most %d MB"

/* A snapshot file is this, then the command "restore" in the encoding of shm/layout/order.h. */
struct snapshot_head {
    char magic[8];
    uint64_t version, size, checksum;
};

static const char snapshot_magic[8] = {'Y', 'O', 'K', 'E', 'S', 'N', 'A', 'P'};

static uint64_t checksum(const struct buffer *buffer)
{
    return hash_bytes(HASH_START, buffer->bytes, buffer->size);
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

/* Written beside its target, and renamed over it once it is whole. */
struct temp_file {
    char path[PATH_MAX], target[PATH_MAX];
};

/* A write past RLIMIT_FSIZE would kill the caller with SIGXFSZ, and leave the file behind. */
static bool size_is_allowed(size_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) < 0 || size <= limit.rlim_cur;
}

/* Leaves nothing behind if it fails. `head` may be NULL. */
static int write_temp(struct temp_file *temp, const char *path, const struct snapshot_head *head,
                      const void *bytes, size_t size)
{
    struct stat old;
    size_t head_size = head ? sizeof *head : 0;
    bool replaces = stat(path, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return fail(YOKE_ERROR_INVALID, "%s: not a regular file; name a file to write", path);
    unsigned tag = (unsigned)getpid();
    if (getrandom(&tag, sizeof tag, 0) < 0 && errno != EINTR)
        return fail_system("getrandom");
    if (!realpath(path, temp->target)) /* so that a symbolic link is kept */
        text_copy(temp->target, sizeof temp->target, path);
    if (snprintf(temp->path, PATH_MAX, "%s.%08x.part", temp->target, tag) >= PATH_MAX)
        return fail(YOKE_ERROR_INVALID, "%.80s...: the name is too long", path);
    int file = open(temp->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    replaces ? old.st_mode & 0666 : 0666);
    if (file < 0)
        return fail_system(path);
    bool whole = size_is_allowed(head_size + size) &&
                 transfer(file, (void *)head, head_size, true) &&
                 transfer(file, (void *)bytes, size, true) && fsync(file) == 0;
    int result = whole ? YOKE_OK : fail_system(path);
    close(file);
    if (!whole)
        unlink(temp->path);
    return result;
}

/* Renames the files over their targets; or removes them, if `result` is an error. */
static int finish_temps(const struct temp_file *temps, size_t count, int result)
{
    for (const struct temp_file *temp = temps; temp < temps + count; temp++) {
        if (result >= 0 && rename(temp->path, temp->target) < 0)
            result = fail_system(temp->target);
        if (result < 0)
            unlink(temp->path);
    }
    return result;
}

static int check_target(yoke_client *client, const char *file)
{
    int result = directory_update(client);
    if (result >= 0 && is_source(&client->directory->world, file))
        return fail(YOKE_ERROR_INVALID, IS_A_SOURCE, file);
    return result;
}

int yoke_snapshot(yoke_client *client, const char *file)
{
    int result = send_items(client, &(yoke_override){.path = "snapshot"}, NULL, 0);
    if (result < 0 || (result = check_target(client, file)) < 0)
        return result;
    if (client->answer.size > LARGEST_ORDER)
        return fail(YOKE_ERROR_INVALID, TOO_LARGE, file, LARGEST_ORDER >> 20);
    struct snapshot_head head = {
        {0}, SNAPSHOT_VERSION, client->answer.size, checksum(&client->answer)};
    memcpy(head.magic, snapshot_magic, sizeof head.magic);
    struct temp_file temp;
    result = write_temp(&temp, file, &head, client->answer.bytes, client->answer.size);
    return finish_temps(&temp, result >= 0, result);
}

static int read_snapshot(int file, const char *path, struct buffer *command)
{
    struct snapshot_head head;
    struct stat status;
    if (fstat(file, &status) < 0 || !S_ISREG(status.st_mode) ||
        !transfer(file, &head, sizeof head, false) ||
        memcmp(head.magic, snapshot_magic, sizeof head.magic) != 0)
        return fail(YOKE_ERROR_FORMAT, "%s: not a Yoke snapshot", path);
    if (head.version < 1 || head.version > SNAPSHOT_VERSION)
        return fail(YOKE_ERROR_FORMAT,
                    "%s: a snapshot of version %llu; this Yoke reads up to version %d", path,
                    (unsigned long long)head.version, SNAPSHOT_VERSION);
    if ((uint64_t)status.st_size - sizeof head > LARGEST_ORDER)
        return fail(YOKE_ERROR_FORMAT, TOO_LARGE, path, LARGEST_ORDER >> 20);
    bool fits = head.size == (uint64_t)status.st_size - sizeof head;
    int result = fits ? buffer_resize(command, head.size) : YOKE_OK;
    if (result < 0)
        return result;
    yoke_override first;
    if (!fits || !transfer(file, command->bytes, command->size, false) ||
        checksum(command) != head.checksum ||
        !item_read(command->bytes, command->size, &(size_t){0}, &first) ||
        strcmp(first.path, "restore") != 0)
        return fail(YOKE_ERROR_FORMAT, "%s: the snapshot is damaged or cut short", path);
    return YOKE_OK;
}

int snapshot_read(const char *path, struct buffer *command)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return errno == ENOENT ? fail(YOKE_ERROR_NOT_FOUND, "%s: no such file", path)
                               : fail_system(path);
    int result = read_snapshot(file, path, command);
    close(file);
    return result;
}

int yoke_restore(yoke_client *client, const char *file)
{
    int result = snapshot_read(file, &client->request);
    return result < 0 ? result
                      : yoke_journal_apply(client, client->request.bytes, client->request.size);
}

/* Each item of the answer is a file: its name, and as numbers its size and then its bytes. None
 * replaces an earlier one until all are on the disk. */
static int write_world(const struct buffer *answer, const char *file, int folder_length,
                       const char *assets)
{
    char folder[2 * PATH_MAX], path[2 * PATH_MAX];
    yoke_override item;
    size_t count = 0, written = 0;
    for (size_t at = 0; item_read(answer->bytes, answer->size, &at, &item);)
        count++;
    struct temp_file *temps = calloc(count + 1, sizeof *temps);
    if (!temps)
        return fail_system(file);
    snprintf(folder, sizeof folder, "%.*s%s", folder_length, file, assets);
    bool made_folder = count > 1 && mkdir(folder, 0777) == 0;
    int result = count > 1 && !made_folder && errno != EEXIST ? fail_system(folder) : YOKE_OK;
    for (size_t at = 0; result >= 0 && item_read(answer->bytes, answer->size, &at, &item);) {
        snprintf(path, sizeof path, "%.*s%s", folder_length, file, item.path);
        result = write_temp(&temps[written], item.path[0] ? path : file, NULL, item.values + 1,
                            (size_t)item.values[0]);
        written += result >= 0;
    }
    result = finish_temps(temps, written, result);
    if (result < 0 && made_folder)
        rmdir(folder);
    free(temps);
    return result;
}

int yoke_save(yoke_client *client, const char *file)
{
    const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file,
               *dot = strrchr(name, '.');
    char assets[PATH_MAX];
    snprintf(assets, sizeof assets, "%.*s_files", (int)(dot ? (size_t)(dot - name) : strlen(name)),
             name);
    int result =
        send_items(client, &(yoke_override){.path = "save"}, &(yoke_override){.path = assets}, 1);
    bool is_sdf = dot && (!strcasecmp(dot, ".sdf") || !strcasecmp(dot, ".world"));
    if (result >= 0 && !is_sdf)
        result = check_target(client, file);
    return result < 0 ? result : write_world(&client->answer, file, (int)(name - file), assets);
}
