/* libzip loads an archive's whole listing before it says how many entries there are. To bound that
 * memory, it reads through a source that gives it only so many bytes until the archive is open. */
#include "adapters/fmi/import/zip_file.h"
#include "shm/base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LISTING_MEBIBYTES = 32 };

struct source {
    int file;
    zip_int64_t size, offset, bytes_allowed;
    zip_error_t error;
};

static zip_int64_t read_source(struct source *source, void *to, size_t size)
{
    ssize_t got = source->bytes_allowed < 0 ? -1 : pread(source->file, to, size, source->offset);
    if (got < 0) {
        zip_error_set(&source->error, ZIP_ER_READ, errno);
        return -1;
    }
    source->offset += got;
    source->bytes_allowed -= got;
    return got;
}

static zip_int64_t handle_command(void *context, void *data, zip_uint64_t size,
                                  zip_source_cmd_t command)
{
    struct source *source = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return read_source(source, data, size);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t offset = zip_source_seek_compute_offset(
            (zip_uint64_t)source->offset, (zip_uint64_t)source->size, data, size, &source->error);
        source->offset = offset < 0 ? source->offset : offset;
        return offset < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_TELL:
        return source->offset;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = (zip_uint64_t)source->size;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&source->error, data, size);
    case ZIP_SOURCE_FREE:
        close(source->file);
        free(source);
        return 0;
    default: /* opening and closing */
        return 0;
    }
}

/* Takes over the descriptor. */
static zip_t *open_source(int descriptor, off_t size, const char *file, struct report *report)
{
    zip_error_t error;
    zip_error_init(&error);
    struct source *source = malloc(sizeof *source);
    if (source)
        *source = (struct source){descriptor, size, .bytes_allowed = MOST_LISTING_MEBIBYTES << 20};
    zip_source_t *handle =
        source ? zip_source_function_create(handle_command, source, &error) : NULL;
    if (!handle)
        out_of_memory();
    zip_t *zip = zip_open_from_source(handle, ZIP_RDONLY, &error);
    if (zip)
        source->bytes_allowed = INT64_MAX;
    else if (source->bytes_allowed < 0)
        report_keep(report, NOWHERE, "'%s' lists too many files; the limit is %d MiB of listing",
                    file, MOST_LISTING_MEBIBYTES);
    else
        report_keep(report, NOWHERE, "cannot open '%s': %s; an FMU is a zip file", file,
                    zip_error_strerror(&error));
    if (!zip)
        zip_source_free(handle);
    zip_error_fini(&error);
    return zip;
}

zip_t *open_zip_file(const char *file, struct report *report)
{
    struct stat status;
    int descriptor = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) < 0)
        report_keep(report, NOWHERE, "cannot open '%s': %s; name an FMU", file, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        report_keep(report, NOWHERE, "'%s' is not a plain file; an FMU is a zip file", file);
    else if (status.st_size > (off_t)MOST_ARCHIVE_MEBIBYTES << 20)
        report_keep(report, NOWHERE, "'%s' is too large; the limit is %d MiB", file,
                    MOST_ARCHIVE_MEBIBYTES);
    else
        return open_source(descriptor, status.st_size, file, report);
    if (descriptor >= 0)
        close(descriptor);
    return NULL;
}
