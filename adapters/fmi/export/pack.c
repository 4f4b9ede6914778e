#include "adapters/fmi/export/pack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#include "adapters/fmi/export/describe.h"
#include "adapters/fmi/export/manifest.h"
#include "adapters/fmi/fmi2.h"
#include "adapters/fmi/protocol.h"
#include "shm/base/exit_status.h"
#include "shm/base/hash.h"
#include "shm/base/install.h"
#include "shm/base/output.h"

/* 2000-01-01, for every entry, so that the same scene gives the same archive. */
#define ENTRY_TIME 946728000

struct archive {
    zip_t *zip;
    struct arena *arena;
    bool failed;
};

static void add(struct archive *archive, const char *name, zip_source_t *source)
{
    zip_int64_t index = source && !archive->failed
                            ? zip_file_add(archive->zip, name, source, ZIP_FL_OVERWRITE)
                            : -1;
    if (index < 0)
        zip_source_free(source);
    archive->failed =
        index < 0 || zip_file_set_mtime(archive->zip, (zip_uint64_t)index, ENTRY_TIME, 0) < 0;
}

static void add_text(struct archive *archive, const char *name, const char *text)
{
    add(archive, name, zip_source_buffer(archive->zip, text, strlen(text), 0));
}

static void add_file(struct archive *archive, const char *name, const char *path)
{
    add(archive, name, zip_source_file(archive->zip, path, 0, 0));
}

static const char *manifest_text(const struct manifest *manifest, struct arena *arena)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (out)
        manifest_write(manifest, out);
    if (!out || fclose(out) != 0)
        out_of_memory();
    const char *text = arena_text(arena, bytes);
    free(bytes);
    return text;
}

/* The hash of the description: a GUID has to change when the variables do. */
static const char *make_guid(const struct fmu_interface *interface, struct arena *arena)
{
    return arena_format(arena, "yoke-%016" PRIx64,
                        hash_text(HASH_START, describe_model(interface, "", arena)));
}

static void add_descriptions(struct archive *archive, const struct fmu_interface *interface)
{
    struct arena *arena = archive->arena;
    const yoke_world_info *world = yoke_world(interface->client);
    const char *guid = make_guid(interface, arena),
               **names = ARENA_NEW(arena, const char *, interface->count);
    for (size_t i = 0; i < interface->count; i++)
        names[i] = interface->variables[i].name;
    struct manifest manifest = {
        .guid = {&guid, 1},
        .inputs = {names, interface->input_count},
        .outputs = {names + interface->input_count, interface->count - interface->input_count},
    };
    struct words *arguments = &manifest.arguments;
    words_add(arena, arguments, "--only-adapters=fmi/*");
    for (size_t i = 0; i < world->argument_count; i++)
        words_add(arena, arguments, world->arguments[i]);
    add_text(archive, "modelDescription.xml", describe_model(interface, guid, arena));
    add_text(archive, "resources/" MANIFEST_FILE, manifest_text(&manifest, arena));
    add_text(archive, "resources/" PROGRAM_FILE, install_command(arena));
}

/* The scene's files as the kernel read them. It only names the scene's own FMUs. */
static int add_scene(struct archive *archive, yoke_client *client)
{
    const yoke_journal_entry *scene;
    int result = yoke_journal_scene(client, &scene);
    for (size_t i = 0; result >= 0 && i < scene->stored_count; i++) {
        const yoke_file *file = &scene->stored[i];
        const char *name = arena_format(archive->arena, "resources/" FILES_FOLDER "%s", file->path);
        void *bytes = arena_alloc(archive->arena, file->size, 1);
        if (!file->hash)
            add_file(archive, name, file->path);
        else if ((result = yoke_journal_read_file(client, file, bytes)) >= 0)
            add(archive, name, zip_source_buffer(archive->zip, bytes, file->size, 0));
    }
    return result;
}

static int add_all(struct archive *archive, const struct fmu_interface *interface)
{
    struct arena *arena = archive->arena;
    add_descriptions(archive, interface);
    add_file(archive,
             arena_format(arena, "binaries/%s/%s.so", FMI2_PLATFORM, interface->model_name),
             arena_format(arena, "%s/exported-fmu.so", install_libexec(arena)));
    return add_scene(archive, interface->client);
}

/* Fills in the file's bytes. */
static int zip_in_memory(struct output_file *file, const struct fmu_interface *interface,
                         struct arena *arena, struct report *report)
{
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    struct archive archive = {zip_open_from_source(memory, ZIP_TRUNCATE, NULL), arena, false};
    if (!archive.zip)
        out_of_memory();
    zip_source_keep(memory);
    int result = add_all(&archive, interface);
    zip_stat_t status;
    if (result < 0 || archive.failed || zip_close(archive.zip) < 0) {
        report_keep(report, (struct place){file->name, 0}, "cannot pack it: %s",
                    result < 0 ? yoke_error() : zip_strerror(archive.zip));
        zip_discard(archive.zip);
    } else if (zip_source_stat(memory, &status) == 0 && zip_source_open(memory) == 0) {
        void *bytes = arena_alloc(arena, status.size, 1);
        file->size = (size_t)zip_source_read(memory, bytes, status.size);
        file->bytes = bytes;
        zip_source_close(memory);
    }
    zip_source_free(memory);
    return file->bytes ? 0 : -1;
}

int pack_fmu(const char *name, bool overwrite, const struct fmu_interface *interface,
             struct arena *arena, struct report *report)
{
    const yoke_world_info *world = yoke_world(interface->client);
    struct output_file file = {name, .kind = OUTPUT_FMU};
    if (describe_check(interface, arena, report) < 0)
        return EXIT_BAD_INPUT;
    if (zip_in_memory(&file, interface, arena, report) < 0)
        return EXIT_RUN_FAILED;
    int result = output_save(&file, 1, (struct output_rules){world, overwrite, report});
    return result < 0 ? exit_status_of(result) : 0;
}
