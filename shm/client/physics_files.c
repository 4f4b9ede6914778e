/* Snapshots and saved worlds. The caller's process opens the files, with its own rights, so that
 * the kernel never waits for a disk. */
#include "shm/client/client.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/hash.h"
#include "shm/base/output.h"

#define TOO_LARGE "%s: the snapshot is too large; one has at most %d MB"

/* A snapshot file is this, then the command "restore" in the encoding of shm/layout/order.h. */
struct snapshot_head {
    char magic[8];
    uint64_t version, size, checksum;
};

static uint64_t checksum(const struct buffer *buffer)
{
    return hash_bytes(HASH_START, buffer->bytes, buffer->size);
}

static bool read_all(int file, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = TEMP_FAILURE_RETRY(read(file, (char *)bytes + done, size - done));
        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

/* With a count of 0 it only checks that the first could be replaced. */
static int write_files(yoke_client *client, const struct output_file *files, size_t count,
                       unsigned flags)
{
    struct report report = {0};
    int result = directory_update(client);
    if (result < 0)
        return result;
    struct output_rules rules = {&client->directory->world, flags & YOKE_OVERWRITE, &report};
    result =
        count ? output_save(files, count, rules) : output_check(files->name, files->kind, rules);
    return result < 0 ? fail(result, "%s", report.error) : result;
}

static void warn_of_missing_states(yoke_client *client)
{
    yoke_override item;
    for (size_t at = 0; item_read(client->answer.bytes, client->answer.size, &at, &item);)
        if (!item.count && !strncmp(item.path, STATE_ITEM, strlen(STATE_ITEM)))
            text_append(client->warning, sizeof client->warning, "%s '%s'",
                        *client->warning ? ","
                                         : "restoring the snapshot will need --restart-fmus, "
                                           "since no state could be saved for",
                        item.path + strlen(STATE_ITEM));
}

const char *yoke_snapshot_warning(const yoke_client *client)
{
    return client->warning;
}

int yoke_snapshot_with(yoke_client *client, const char *file, unsigned flags)
{
    struct buffer *answer = &client->answer;
    client->warning[0] = '\0';
    int result =
        write_files(client, &(struct output_file){file, .kind = OUTPUT_SNAPSHOT}, 0, flags);
    if (result >= 0 && client->keeper.keeps)
        result = keeper_put_state(client, client->keeper.requests_served);
    if (result < 0 ||
        (result = send_items(client, &(yoke_override){"snapshot", &(double){1}, 1}, NULL, 0)) < 0)
        return result;
    warn_of_missing_states(client);
    if (answer->size > LARGEST_ORDER)
        return fail(YOKE_ERROR_INVALID, TOO_LARGE, file, LARGEST_ORDER >> 20);
    struct snapshot_head head = {{0}, SNAPSHOT_VERSION, answer->size, checksum(answer)};
    memcpy(head.magic, SNAPSHOT_MAGIC, sizeof head.magic);
    unsigned char *bytes = malloc(sizeof head + answer->size);
    if (!bytes)
        return fail_system(file);
    memcpy(mempcpy(bytes, &head, sizeof head), answer->bytes, answer->size);
    result = write_files(
        client, &(struct output_file){file, OUTPUT_SNAPSHOT, bytes, sizeof head + answer->size}, 1,
        flags);
    free(bytes);
    return result;
}

int yoke_snapshot(yoke_client *client, const char *file)
{
    return yoke_snapshot_with(client, file, 0);
}

static int read_snapshot(int file, const char *path, struct buffer *command)
{
    struct snapshot_head head;
    struct stat status;
    if (fstat(file, &status) < 0 || !S_ISREG(status.st_mode) ||
        !read_all(file, &head, sizeof head) ||
        memcmp(head.magic, SNAPSHOT_MAGIC, sizeof head.magic) != 0)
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
    if (!fits || !read_all(file, command->bytes, command->size) ||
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

int yoke_restore_with(yoke_client *client, const char *file, unsigned flags)
{
    static const yoke_override restart = {.path = RESTART_ITEM};
    struct buffer *command = &client->request;
    int result = snapshot_read(file, command);
    size_t size = command->size;
    if (result >= 0 && flags & YOKE_RESTART_FMUS &&
        (result = buffer_resize(command, size + item_size(&restart))) >= 0)
        item_write(command->bytes + size, &restart);
    return result < 0 ? result : yoke_journal_apply(client, command->bytes, command->size);
}

int yoke_restore(yoke_client *client, const char *file)
{
    return yoke_restore_with(client, file, 0);
}

/* Each item of the answer is a file: its name from the world's folder, and as numbers its size and
 * then its bytes. The last, which has no name, is the world itself. */
static int write_world(yoke_client *client, const char *file, int folder_length, const char *assets,
                       unsigned flags)
{
    const struct buffer *answer = &client->answer;
    yoke_override item;
    size_t count = 0, name_bytes = 0;
    for (size_t at = 0; item_read(answer->bytes, answer->size, &at, &item); count++)
        name_bytes += (size_t)folder_length + strlen(item.path) + 1;
    struct output_file *files = calloc(1, count * sizeof *files + name_bytes + 1);
    if (!files)
        return fail_system(file);
    char *name = (char *)(files + count), folder[2 * PATH_MAX];
    for (size_t at = 0, i = 0; item_read(answer->bytes, answer->size, &at, &item); i++) {
        files[i] =
            (struct output_file){*item.path ? name : file, *item.path ? OUTPUT_ASSET : OUTPUT_WORLD,
                                 item.values + 1, (size_t)item.values[0]};
        name = stpcpy(mempcpy(name, file, (size_t)folder_length), item.path) + 1;
    }
    snprintf(folder, sizeof folder, "%.*s%s", folder_length, file, assets);
    bool made_folder = count > 1 && mkdir(folder, 0777) == 0;
    int result = count > 1 && !made_folder && errno != EEXIST
                     ? fail_system(folder)
                     : write_files(client, files, count, flags);
    if (result < 0 && made_folder)
        rmdir(folder);
    free(files);
    return result;
}

int yoke_save_with(yoke_client *client, const char *file, unsigned flags)
{
    const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file,
               *dot = strrchr(name, '.');
    char assets[PATH_MAX];
    snprintf(assets, sizeof assets, "%.*s_files", (int)(dot ? (size_t)(dot - name) : strlen(name)),
             name);
    int result = write_files(client, &(struct output_file){file, .kind = OUTPUT_WORLD}, 0, flags);
    if (result >= 0)
        result = send_items(client, &(yoke_override){.path = "save"},
                            &(yoke_override){.path = assets}, 1);
    return result < 0 ? result : write_world(client, file, (int)(name - file), assets, flags);
}

int yoke_save(yoke_client *client, const char *file)
{
    return yoke_save_with(client, file, 0);
}
