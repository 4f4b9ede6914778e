#include "shm/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/hash.h"
#include "shm/base/text.h"

/* Other programs write SDF, pictures and FMUs too, and people edit them. So each of those ends in a
 * seal: a comment of its format, with the hash of all that comes before. */
#define SEAL "Written by Yoke, checksum %016" PRIx64

enum { SEAL_BYTES = 42, ENDING_BYTES = 96, MOST_LINKS = 40, BLOCK_BYTES = 16384 };

struct bytes {
    const char *start;
    size_t size;
};

/* clang-format off */
#define BYTES(literal) {literal, sizeof(literal) - 1}
#define PNG_END "\0\0\0\0IEND\xae\x42\x60\x82"

static const struct kind {
    const char *noun;
    bool streams;               /* it may go to a pipe or a device */
    size_t cut;                 /* bytes at the end of the format that the seal goes in front of */
    struct bytes before, after; /* the seal */
} KINDS[] = {
    [OUTPUT_SNAPSHOT] = {.noun = "a snapshot"},
    [OUTPUT_WORLD] = {"a world", false, 0, BYTES("<!-- "), BYTES(" -->\n")},
    [OUTPUT_ASSET] = {.noun = "a mesh or texture"},
    [OUTPUT_RECORDING] = {.streams = true},
    /* A chunk of 50 bytes, and room for its CRC. */
    [OUTPUT_PNG] = {"a picture", true, 12, BYTES("\0\0\0\x32tEXtComment\0"), BYTES("CRC." PNG_END)},
    /* A segment of 44 bytes. */
    [OUTPUT_JPEG] = {"a picture", true, 2, BYTES("\xff\xfe\0\x2c"), BYTES("\xff\xd9")},
    /* The archive's comment, of 42 bytes. */
    [OUTPUT_FMU] = {"an FMU", false, 2, BYTES("\x2a\0"), BYTES("")},
};
/* clang-format on */

/* Stores the CRC-32 of a PNG chunk's type and data behind them. */
static void finish_png_chunk(unsigned char *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * size; i++)
        crc = (crc >> 1) ^ ((crc ^ ((uint32_t)bytes[i / 8] >> i % 8)) & 1 ? 0xedb88320 : 0);
    for (size_t i = 0; i < 4; i++)
        bytes[size + i] = (unsigned char)(~crc >> (24 - 8 * i));
}

static size_t ending_size(enum output_kind kind)
{
    const struct kind *own = &KINDS[kind];
    return own->before.size ? own->before.size + SEAL_BYTES + own->after.size : 0;
}

static void make_ending(unsigned char ending[ENDING_BYTES], enum output_kind kind, uint64_t hash)
{
    const struct kind *own = &KINDS[kind];
    char *seal = mempcpy(ending, own->before.start, own->before.size);
    snprintf(seal, SEAL_BYTES + 1, SEAL, hash);
    memcpy(seal + SEAL_BYTES, own->after.start, own->after.size);
    if (kind == OUTPUT_PNG)
        finish_png_chunk(ending + 4, own->before.size - 4 + SEAL_BYTES);
}

/* Of the next `size` bytes, or as many as there are. */
static uint64_t hash_file(int file, size_t size)
{
    uint64_t hash = HASH_START;
    char block[BLOCK_BYTES];
    while (size) {
        ssize_t got =
            TEMP_FAILURE_RETRY(read(file, block, size < sizeof block ? size : sizeof block));
        if (got <= 0)
            break;
        hash = hash_bytes(hash, block, (size_t)got);
        size -= (size_t)got;
    }
    return hash;
}

static bool is_own(int file, size_t size, enum output_kind kind)
{
    unsigned char found[ENDING_BYTES] = {0}, expected[ENDING_BYTES];
    size_t ending = ending_size(kind);
    if (kind == OUTPUT_SNAPSHOT)
        return read(file, found, strlen(SNAPSHOT_MAGIC)) > 0 &&
               !strcmp((char *)found, SNAPSHOT_MAGIC);
    if (!ending || size < ending || pread(file, found, ending, (off_t)(size - ending)) < 0 ||
        memcmp(found, KINDS[kind].before.start, KINDS[kind].before.size) != 0)
        return false;
    make_ending(expected, kind, hash_file(file, size - ending));
    return !memcmp(found, expected, ending);
}

/* Compares inodes, so that it sees through links and other spellings. */
static bool is_input(const yoke_world_info *world, const struct stat *target)
{
    struct stat input;
    for (size_t i = 0; world && i < world->file_count; i++)
        if (stat(world->files[i], &input) == 0 && input.st_dev == target->st_dev &&
            input.st_ino == target->st_ino)
            return true;
    return false;
}

#define fail(result, output, ...)                                                                  \
    (report_keep((output)->rules.report, (struct place){(output)->name, 0}, __VA_ARGS__), (result))
#define refuse(...) fail(YOKE_ERROR_INVALID, __VA_ARGS__)

static int fail_with_errno(const struct output *output)
{
    char text[128];
    return fail(YOKE_ERROR_SYSTEM, output, "cannot write it: %s",
                strerror_r(errno, text, sizeof text));
}

static int check_replaceable(const struct output *output, const struct stat *old)
{
    if (!S_ISREG(old->st_mode))
        return refuse(output, "it is not a regular file; name a file to write");
    if (is_input(output->rules.world, old))
        return refuse(output, "it is a part of the scene; name another file");
    if (access(output->name, W_OK) < 0)
        return fail_with_errno(output);
    int file = open(output->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct flock lock = {.l_type = F_WRLCK};
    bool in_use = fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    bool allowed = output->rules.overwrite || old->st_size == 0 ||
                   is_own(file, (size_t)old->st_size, output->kind);
    if (file >= 0)
        close(file);
    if (in_use)
        return refuse(output, "it is being recorded or replayed; name another file");
    if (allowed)
        return YOKE_OK;
    const char *noun = KINDS[output->kind].noun;
    return refuse(output,
                  "it exists already%s%s%s; name another file, remove this one, or give "
                  "--overwrite",
                  noun ? ", and is not " : "", noun ? noun : "", noun ? " as Yoke wrote it" : "");
}

int output_check(const char *name, enum output_kind kind, struct output_rules rules)
{
    struct output output = {name, kind, .rules = rules};
    struct stat old;
    return stat(name, &old) == 0 ? check_replaceable(&output, &old) : YOKE_OK;
}

/* Unlike realpath(), it also follows a link to a file that is not there yet. */
static bool follow_links(char path[PATH_MAX], const char *name)
{
    char link[PATH_MAX];
    int length = snprintf(path, PATH_MAX, "%s", name);
    for (int i = 0; i < MOST_LINKS && length < PATH_MAX; i++) {
        ssize_t size = readlink(path, link, sizeof link - 1);
        if (size < 0)
            return true;
        link[size] = '\0';
        char *slash = strrchr(path, '/');
        int kept = slash && link[0] != '/' ? (int)(slash + 1 - path) : 0;
        length = kept + snprintf(path + kept, (size_t)(PATH_MAX - kept), "%s", link);
    }
    errno = length < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

/* The files of one save share a `tag`, so two names for one file meet in one temporary name. */
static int open_tagged(struct output *output, uint32_t tag)
{
    struct stat old;
    bool exists = stat(output->name, &old) == 0;
    if (exists && KINDS[output->kind].streams && (S_ISFIFO(old.st_mode) || S_ISCHR(old.st_mode))) {
        int stream = open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return stream < 0 ? fail_with_errno(output) : stream;
    }
    int result = exists ? check_replaceable(output, &old) : YOKE_OK;
    if (result < 0)
        return result;
    if (!follow_links(output->target, output->name))
        return fail_with_errno(output);
    char path[PATH_MAX];
    if (!*output->target ||
        snprintf(path, sizeof path, "%s.%08" PRIx32 ".part", output->target, tag) >= PATH_MAX)
        return refuse(output, "the name is empty or too long; name a file to write");
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (file < 0 && errno == EEXIST)
        return refuse(output, "it is named twice; give each file its own name");
    if (file < 0 && (errno == ENOENT || errno == ENOTDIR))
        return refuse(output, "cannot write it, as there is no such folder; make that first");
    if (file < 0)
        return fail_with_errno(output);
    if (exists)
        fchmod(file, old.st_mode & 0777);
    text_copy(output->temporary, sizeof output->temporary, path);
    return file;
}

static uint32_t new_tag(void)
{
    uint32_t tag;
    return getentropy(&tag, sizeof tag) == 0 ? tag : (uint32_t)getpid();
}

int output_open(struct output *output, const char *name, enum output_kind kind,
                struct output_rules rules)
{
    *output = (struct output){name, kind, .rules = rules};
    int file = open_tagged(output, new_tag());
    if (*output->temporary)
        output_protect(file);
    output->rules.world = NULL; /* it may be gone by the time of output_keep */
    return file;
}

void output_protect(int descriptor)
{
    bool writes = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = writes ? F_WRLCK : F_RDLCK});
}

/* A file may have come under the name since it was checked, so it is checked again. */
int output_keep(struct output *output)
{
    struct stat old;
    if (!*output->temporary)
        return YOKE_OK;
    if (renameat2(AT_FDCWD, output->temporary, AT_FDCWD, output->target, RENAME_NOREPLACE) < 0) {
        int result = stat(output->name, &old) == 0 ? check_replaceable(output, &old) : YOKE_OK;
        if (result < 0)
            return result;
        if (rename(output->temporary, output->target) < 0)
            return fail_with_errno(output);
    }
    *output->temporary = '\0';
    return YOKE_OK;
}

bool output_discard(struct output *output)
{
    return *output->temporary && unlink(output->temporary) == 0;
}

static bool write_all(int file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = TEMP_FAILURE_RETRY(write(file, (const char *)bytes + done, size - done));
        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

/* A write past RLIMIT_FSIZE would kill the caller with SIGXFSZ, and leave the file behind. */
static bool size_is_allowed(size_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) < 0 || size <= limit.rlim_cur;
}

static bool is_there_already(const struct output_file *wanted)
{
    int file = open(wanted->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool same =
        hash_file(file, wanted->size + 1) == hash_bytes(HASH_START, wanted->bytes, wanted->size);
    close(file);
    return same;
}

static int write_whole(struct output *output, const struct output_file *wanted, uint32_t tag)
{
    if (wanted->kind == OUTPUT_ASSET && is_there_already(wanted))
        return YOKE_OK;
    int file = open_tagged(output, tag);
    if (file < 0)
        return file;
    unsigned char ending[ENDING_BYTES];
    size_t size = wanted->size - KINDS[wanted->kind].cut, more = ending_size(wanted->kind);
    if (more)
        make_ending(ending, wanted->kind, hash_bytes(HASH_START, wanted->bytes, size));
    bool whole = size_is_allowed(size + more) && write_all(file, wanted->bytes, size) &&
                 write_all(file, ending, more) && (!*output->temporary || fsync(file) == 0);
    int result = whole ? YOKE_OK : fail_with_errno(output);
    close(file);
    return result;
}

int output_save(const struct output_file *files, size_t count, struct output_rules rules)
{
    struct output *outputs = calloc(count + 1, sizeof *outputs);
    if (!outputs)
        return report_exit(YOKE_ERROR_SYSTEM, rules.report, NOWHERE, "out of memory");
    uint32_t tag = new_tag();
    int result = YOKE_OK;
    for (size_t i = 0; result >= 0 && i < count; i++) {
        outputs[i] = (struct output){files[i].name, files[i].kind, .rules = rules};
        result = write_whole(&outputs[i], &files[i], tag);
    }
    for (size_t i = 0; i < count; i++) {
        if (result >= 0)
            result = output_keep(&outputs[i]);
        output_discard(&outputs[i]);
    }
    free(outputs);
    return result;
}
