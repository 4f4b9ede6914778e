#include "adapters/fmi/export/pack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zip.h>

#include "adapters/fmi/export/describe.h"
#include "adapters/fmi/export/manifest.h"
#include "adapters/fmi/fmi2.h"
#include "adapters/fmi/protocol.h"
#include "shm/base/hash.h"
#include "shm/base/install.h"
#include "shm/base/sources.h"

/* 2000-01-01, for every entry, so that the same scene gives the same archive. */
#define ENTRY_TIME 946728000

struct packing {
    zip_t *zip;
    struct arena *arena;
    bool failed;
};

static void add(struct packing *job, const char *name, zip_source_t *source)
{
    zip_int64_t index =
        source && !job->failed ? zip_file_add(job->zip, name, source, ZIP_FL_OVERWRITE) : -1;
    if (index < 0)
        zip_source_free(source);
    job->failed = index < 0 || zip_file_set_mtime(job->zip, (zip_uint64_t)index, ENTRY_TIME, 0) < 0;
}

static void add_text(struct packing *job, const char *name, const char *text)
{
    add(job, name, zip_source_buffer(job->zip, text, strlen(text), 0));
}

static void add_file(struct packing *job, const char *name, const char *path)
{
    add(job, name, zip_source_file(job->zip, path, 0, 0));
}

/* What is printed to `out` becomes a string in the arena. */
struct page {
    FILE *out;
    char *bytes;
    size_t size;
};

static FILE *page_begin(struct page *page)
{
    if (!(page->out = open_memstream(&page->bytes, &page->size)))
        abort(); /* out of memory, as in an arena */
    return page->out;
}

static const char *page_end(struct page *page, struct arena *arena)
{
    if (fclose(page->out) != 0)
        abort();
    const char *text = arena_text(arena, page->bytes);
    free(page->bytes);
    return text;
}

/* The hash of the description: a GUID has to change when the variables do. */
static const char *make_guid(const struct survey *survey, struct arena *arena)
{
    return arena_format(arena, "yoke-%016" PRIx64,
                        hash_text(HASH_START, describe_model(survey, "", arena)));
}

static void add_descriptions(struct packing *job, const struct survey *survey)
{
    struct arena *arena = job->arena;
    const yoke_world_info *world = yoke_world(survey->client);
    const char *guid = make_guid(survey, arena),
               **names = ARENA_NEW(arena, const char *, survey->count);
    for (size_t i = 0; i < survey->count; i++)
        names[i] = survey->variables[i].name;
    struct manifest manifest = {
        .guid = {&guid, 1},
        .inputs = {names, survey->input_count},
        .outputs = {names + survey->input_count, survey->count - survey->input_count},
    };
    struct words *arguments = &manifest.arguments;
    *ARENA_APPEND(arena, arguments->items, arguments->count) = "--only-adapters=fmi/*";
    for (size_t i = 0; i < world->argument_count; i++)
        *ARENA_APPEND(arena, arguments->items, arguments->count) = world->arguments[i];
    struct page page;
    add_text(job, "modelDescription.xml", describe_model(survey, guid, arena));
    manifest_write(&manifest, page_begin(&page));
    add_text(job, "resources/" MANIFEST_FILE, page_end(&page, arena));
    add_text(job, "resources/" PROGRAM_FILE, install_command(arena));
}

static int check_sources(const char *file, const yoke_world_info *world, struct report *report)
{
    struct stat target, source;
    if (stat(file, &target) == 0 && !S_ISREG(target.st_mode))
        return report_error(report, NOWHERE,
                            "'%s' is not a plain file; give -o a name such as robot.fmu", file);
    for (size_t i = 0; i < world->file_count; i++) {
        if (stat(world->files[i], &source) < 0 || !S_ISREG(source.st_mode))
            return report_error(report, NOWHERE,
                                "'%s' cannot be read a second time; save it as a plain file",
                                world->files[i]);
    }
    return is_source(world, file) ? report_error(report, NOWHERE, IS_A_SOURCE, file) : 0;
}

int pack_fmu(const char *file, const struct survey *survey, struct arena *arena,
             struct report *report)
{
    const yoke_world_info *world = yoke_world(survey->client);
    if (check_sources(file, world, report) < 0)
        return EXIT_BAD_INPUT;
    struct packing job = {zip_open(file, ZIP_CREATE | ZIP_TRUNCATE, NULL), arena, false};
    if (!job.zip) {
        report_keep(report, NOWHERE, "cannot write '%s'; give -o another name", file);
        return EXIT_BAD_INPUT;
    }
    add_descriptions(&job, survey);
    add_file(&job, arena_format(arena, "binaries/%s/%s.so", FMI2_PLATFORM, survey->model_name),
             arena_format(arena, "%s/exported-fmu.so", install_libexec(arena)));
    for (size_t i = 0; i < world->file_count; i++)
        add_file(&job, arena_format(arena, "resources/" FILES_FOLDER "%s", world->files[i]),
                 world->files[i]);
    if (!job.failed && zip_close(job.zip) == 0)
        return 0;
    report_keep(report, NOWHERE, "cannot write '%s': %s; give -o a file in a folder with room",
                file, zip_strerror(job.zip));
    bool has_no_place = zip_error_code_zip(zip_get_error(job.zip)) == ZIP_ER_TMPOPEN;
    zip_discard(job.zip);
    return has_no_place ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
}
