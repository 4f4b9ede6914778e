#include "adapters/record/write/write.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/number.h"

enum { LARGEST_FILE = MCAP_LARGEST_RECORD - 2 * PATH_MAX };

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
    struct words pairs = {0};
    for (size_t i = 0; i < 2 * COUNT_OF(known); i++)
        words_add(&arena, &pairs, known[i / 2][i % 2]);
    for (size_t i = 0; i < world->argument_count; i++) {
        words_add(&arena, &pairs, arena_format(&arena, "argument.%04zu", i)); /* tools sort keys */
        words_add(&arena, &pairs, world->arguments[i]);
    }
    mcap_metadata(writer, RECORDING_METADATA, pairs);
    arena_free(&arena);
}

static bool has_changed(struct sources *sources, const char *path, const struct stat *status)
{
    char version[96];
    snprintf(version, sizeof version, "%lu %ld %ld.%ld", status->st_ino, status->st_size,
             status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    const char *stored = table_get(&sources->versions, path);
    if (stored && !strcmp(stored, version))
        return false;
    table_put(&sources->versions, path, arena_text(&sources->arena, version), &sources->arena);
    return true;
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
