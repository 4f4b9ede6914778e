#include "adapters/fmi/import/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/fmi/import/zip_file.h"
#include "shm/base/path_set.h"
#include "shm/base/text.h"

enum {
    MOST_DESCRIPTION_MEBIBYTES = 64,
    MOST_FILES = 50000, /* folders too */
    LONGEST_PATH = 1024
};

struct archive {
    zip_t *zip;
    const char *file;
    struct report *report;
    int folder;
    struct path_set files;
};

static int damaged(const char *file, const char *name, const char *reason, struct report *report)
{
    return report_error(report, NOWHERE, "cannot read '%.200s' in '%s': %s; export the FMU again",
                        name, file, reason);
}

/* Returns NULL, or what is wrong. With `is_last` it reads on to the end of the entry, which makes
 * libzip verify the checksum. */
static const char *read_exactly(zip_file_t *entry, char *bytes, size_t size, bool is_last)
{
    char beyond;
    zip_int64_t got = size ? zip_fread(entry, bytes, size) : 0;
    zip_int64_t more = got >= 0 && is_last ? zip_fread(entry, &beyond, 1) : 0;
    if (got < 0 || more < 0)
        return zip_file_strerror(entry);
    return (size_t)got == size && more == 0 ? NULL : "it is not of the size that the archive lists";
}

static int read_description(zip_t *zip, const char *file, char **bytes, size_t *size,
                            struct arena *arena, struct report *report)
{
    static const char name[] = "modelDescription.xml";
    zip_stat_t status;
    if (zip_stat(zip, name, 0, &status) < 0 &&
        zip_stat(zip, "./modelDescription.xml", 0, &status) < 0)
        return report_error(report, NOWHERE, "'%s' has no %s at its top; name an FMU", file, name);
    if (status.size > (uint64_t)MOST_DESCRIPTION_MEBIBYTES << 20)
        return report_error(report, NOWHERE, "%s in '%s' is too large; the limit is %d MiB", name,
                            file, MOST_DESCRIPTION_MEBIBYTES);
    zip_file_t *entry = zip_fopen_index(zip, status.index, 0);
    if (!entry)
        return damaged(file, name, zip_strerror(zip), report);
    *size = status.size;
    *bytes = arena_alloc(arena, *size + 1, 1);
    const char *error = read_exactly(entry, *bytes, *size, true);
    int result = error ? damaged(file, name, error, report) : 0;
    zip_fclose(entry);
    return result;
}

int archive_read_description(const char *file, char **bytes, size_t *size, struct arena *arena,
                             struct report *report)
{
    zip_t *zip = open_zip_file(file, report);
    if (!zip)
        return -1;
    int result = read_description(zip, file, bytes, size, arena, report);
    zip_discard(zip);
    return result;
}

/* Tools on Windows write backslashes. False if the name could lead out of the folder. */
static bool make_path(char path[LONGEST_PATH], const char *name)
{
    if (name[text_copy(path, LONGEST_PATH, name)])
        return false;
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    for (const char *part = path; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 0 || (length == 2 && !strncmp(part, "..", 2)))
            return false;
        part += length;
    }
    return *path != '\0';
}

/* Checks every name and size before anything is written. No entry is later read past its listed
 * size. */
static int check_listing(struct archive *archive, zip_uint64_t count)
{
    uint64_t room = (uint64_t)MOST_ARCHIVE_MEBIBYTES << 20;
    for (zip_uint64_t i = 0; i < count; i++) {
        char path[LONGEST_PATH];
        zip_stat_t status;
        if (zip_stat_index(archive->zip, i, 0, &status) < 0)
            return damaged(archive->file, "the listing", zip_strerror(archive->zip),
                           archive->report);
        if (!make_path(path, status.name))
            return report_error(archive->report, NOWHERE,
                                "'%s' holds '%.200s'; an FMU's files must lie inside its own "
                                "folder, by paths of under %d bytes",
                                archive->file, status.name, LONGEST_PATH);
        if (count > MOST_FILES || path_set_add(&archive->files, path, strlen(path)) > MOST_FILES)
            return report_error(archive->report, NOWHERE,
                                "'%s' holds too many files; the limit is %d", archive->file,
                                MOST_FILES);
        if (status.size > room)
            return report_error(archive->report, NOWHERE,
                                "'%s' unpacks to too much; the limit is %d MiB", archive->file,
                                MOST_ARCHIVE_MEBIBYTES);
        room -= status.size;
    }
    return 0;
}

static int cannot_write(const struct archive *archive, const char *path)
{
    return report_error(archive->report, NOWHERE,
                        "cannot unpack '%.200s' of '%s': %s; TMPDIR says where FMUs are unpacked",
                        path, archive->file, strerror(errno));
}

static int make_folders(const struct archive *archive, char *path)
{
    char *last = strrchr(path, '/');
    if (!last)
        return 0;
    *last = '\0';
    bool is_there = faccessat(archive->folder, path, F_OK, 0) == 0;
    *last = '/';
    for (char *slash = path; !is_there && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (mkdirat(archive->folder, path, 0700) < 0 && errno != EEXIST)
            return cannot_write(archive, path);
    }
    return 0;
}

static int copy_entry(const struct archive *archive, zip_file_t *entry, const zip_stat_t *status,
                      int to)
{
    char block[1 << 16];
    uint64_t left = status->size;
    do {
        size_t size = left < sizeof block ? (size_t)left : sizeof block;
        left -= size;
        const char *error = read_exactly(entry, block, size, left == 0);
        if (error)
            return damaged(archive->file, status->name, error, archive->report);
        errno = ENOSPC; /* the cause of a short write */
        if (write(to, block, size) != (ssize_t)size)
            return cannot_write(archive, status->name);
    } while (left);
    return 0;
}

/* Only folders and plain files are ever made, so no later entry can go through a link. */
static int unpack_entry(const struct archive *archive, zip_uint64_t index)
{
    char path[LONGEST_PATH];
    zip_stat_t status;
    if (zip_stat_index(archive->zip, index, 0, &status) < 0 || !make_path(path, status.name))
        return damaged(archive->file, "the listing", zip_strerror(archive->zip), archive->report);
    if (make_folders(archive, path) < 0)
        return -1;
    if (path[strlen(path) - 1] == '/')
        return 0;
    zip_file_t *entry = zip_fopen_index(archive->zip, index, 0);
    if (!entry)
        return damaged(archive->file, path, zip_strerror(archive->zip), archive->report);
    int to =
        openat(archive->folder, path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0700);
    int result = to < 0 ? cannot_write(archive, path) : copy_entry(archive, entry, &status, to);
    if (to >= 0)
        close(to);
    zip_fclose(entry);
    return result;
}

static int unpack(struct archive *archive, struct scratch *folder, struct arena *arena)
{
    zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(archive->zip, 0);
    if (check_listing(archive, count) < 0)
        return -1;
    if (scratch_make(folder, "yoke-fmu", arena) < 0)
        return cannot_write(archive, scratch_parent());
    archive->folder = open(folder->path, O_DIRECTORY | O_CLOEXEC);
    int result = archive->folder < 0 ? cannot_write(archive, folder->path) : 0;
    for (zip_uint64_t i = 0; i < count && result == 0; i++)
        result = unpack_entry(archive, i);
    if (archive->folder >= 0)
        close(archive->folder);
    if (result < 0)
        scratch_remove(folder);
    return result;
}

int archive_unpack(const char *file, struct scratch *folder, struct arena *arena,
                   struct report *report)
{
    struct archive archive = {open_zip_file(file, report), file, report, .folder = -1};
    if (!archive.zip)
        return -1;
    int result = unpack(&archive, folder, arena);
    path_set_free(&archive.files);
    zip_discard(archive.zip);
    return result;
}
