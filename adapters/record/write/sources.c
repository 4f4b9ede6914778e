#include "adapters/record/write/write.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/record/messages.h"
#include "adapters/record/system.h"
#include "shm/base/hash.h"
#include "shm/base/number.h"

enum { PROBES = 16, LARGEST_FILE = MCAP_LARGEST_RECORD - 2 * PATH_MAX };

void sources_write_metadata(struct mcap_writer *writer, const yoke_world_info *world)
{
    struct arena arena = {0};
    const char *const known[][2] = {
        {"format", RECORDING_FORMAT},
        {"yoke", yoke_version()},
        {"name", world->name},
        {"engine", world->engine},
        {"engine_version", installed_engine_version(world->engine, &arena)},
        {"mode", yoke_clock_mode_name(world->mode)},
        {"step_size", number_format((char[NUMBER_BYTES]){0}, world->step_size)},
    };
    struct words pairs = {.count = 2 * (COUNT_OF(known) + world->argument_count)};
    const char **next = pairs.items = ARENA_NEW(&arena, const char *, pairs.count);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        *next++ = known[i][0];
        *next++ = known[i][1];
    }
    for (size_t i = 0; i < world->argument_count; i++) {
        *next++ = arena_format(&arena, "argument.%04zu", i); /* a tool may sort the keys */
        *next++ = world->arguments[i];
    }
    mcap_metadata(writer, RECORDING_METADATA, pairs);
    arena_free(&arena);
}

static bool has_changed(struct sources *sources, const char *path, const struct stat *status)
{
    uint64_t key = hash_text(HASH_START, path);
    uint64_t version = hash_bytes(key, &status->st_ino, sizeof status->st_ino);
    version = hash_bytes(version, &status->st_size, sizeof status->st_size);
    version = hash_bytes(version, &status->st_mtim, sizeof status->st_mtim);
    size_t at = key % SOURCES_REMEMBERED;
    for (int i = 0; i < PROBES && sources->stored[at].path && sources->stored[at].path != key; i++)
        at = (at + 1) % SOURCES_REMEMBERED;
    bool known = sources->stored[at].path == key && sources->stored[at].version == version;
    sources->stored[at].path = key;
    sources->stored[at].version = version;
    return !known;
}

void sources_attach(struct sources *sources, struct mcap_writer *writer, const char *const *paths,
                    size_t count, struct report *report)
{
    for (size_t i = 0; i < count; i++) {
        struct stat status = {0};
        int file = open(paths[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        const char *obstacle = file < 0 || fstat(file, &status) < 0 ? strerror(errno)
                               : !S_ISREG(status.st_mode)           ? "it is not a regular file"
                               : status.st_size > LARGEST_FILE      ? "the limit is 256 MiB"
                                                                    : NULL;
        if (has_changed(sources, paths[i], &status)) {
            if (obstacle)
                report_warning(report, (struct place){paths[i], 0},
                               "cannot store it, so a replay may lack it: %s", obstacle);
            else
                mcap_attach(writer, paths[i], file, (uint64_t)status.st_size);
        }
        if (file >= 0)
            close(file);
    }
}
