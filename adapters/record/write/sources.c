#include "adapters/record/write/write.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/number.h"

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

/* For a file that the kernel only named. A replay does not need it, so it may be left out. */
static void attach_from_disk(struct mcap_writer *writer, const char *path, struct arena *arena)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    if (fstat(file, &status) == 0 && status.st_size <= MCAP_LARGEST_RECORD) {
        void *bytes = arena_alloc(arena, (size_t)status.st_size, 1);
        if (read(file, bytes, (size_t)status.st_size) == status.st_size)
            mcap_attach(writer, path, bytes, (size_t)status.st_size);
    }
    close(file);
}

int sources_attach(struct sources *sources, struct mcap_writer *writer, const yoke_client *client,
                   const yoke_journal_entry *entry)
{
    int result = YOKE_OK;
    for (size_t i = 0; i < entry->stored_count && result >= 0; i++) {
        const yoke_file *file = &entry->stored[i];
        uint64_t *hash = table_get(&sources->hashes, file->path);
        if (hash && *hash == file->hash)
            continue;
        if (!hash)
            table_put(&sources->hashes, file->path, hash = ARENA_NEW(&sources->arena, uint64_t, 1),
                      &sources->arena);
        struct arena scratch = {0};
        void *bytes = arena_alloc(&scratch, file->size, 1);
        if (!file->hash)
            attach_from_disk(writer, file->path, &scratch);
        else if ((result = yoke_journal_read_file(client, file, bytes)) >= 0)
            mcap_attach(writer, file->path, bytes, file->size);
        *hash = file->hash;
        arena_free(&scratch);
    }
    return result;
}
