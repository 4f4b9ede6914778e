#include "kernel/formats/common/loader.h"

#include <stdarg.h>
#include <string.h>

#include "kernel/formats/common/file.h"
#include "proto/xml/xml.h"
#include "shm/base/text.h"

enum { MOST_FILE_MEBIBYTES = 32, MOST_LOOKUP_MEBIBYTES = 256, MOST_WARNINGS = 1000 };

struct loader_cache *loader_cache(struct loader *loader)
{
    if (!loader->cache)
        loader->cache = ARENA_NEW(loader->arena, struct loader_cache, 1);
    return loader->cache;
}

const char *loader_absolute_path(struct loader *loader, const char *path)
{
    struct table *known = &loader_cache(loader)->absolute_paths;
    if (!table_get(known, path))
        table_put(known, path, file_absolute_path(path, loader->arena), loader->arena);
    return table_get(known, path);
}

const char *loader_stored_path(struct loader *loader, const char *path)
{
    path = loader_absolute_path(loader, path);
    if (!loader->root || !file_is_under(path, loader->root))
        return path;
    path += strlen(loader->root);
    return *path ? path : "/";
}

void loader_note_file(struct loader *loader, const char *path)
{
    struct table *files = &loader_cache(loader)->files;
    const char *absolute = loader_absolute_path(loader, path);
    if (table_get(files, absolute))
        return;
    table_put(files, absolute, files, loader->arena);
    words_add(loader->arena, &loader->files, absolute);
}

void loader_keep(struct loader *loader, const char *path, const void *bytes, size_t size)
{
    struct sources *sources = &loader->sources;
    struct table *indices = &loader_cache(loader)->sources;
    struct source source = bytes ? contents_add(loader->contents, bytes, size) : (struct source){0};
    source.path = loader_stored_path(loader, path);
    loader_note_file(loader, path);
    const size_t *index = table_get(indices, source.path);
    if (index) {
        sources->files[*index] = source;
        return;
    }
    table_put(indices, source.path, ARENA_COPY(loader->arena, &sources->file_count, 1),
              loader->arena);
    *ARENA_APPEND(loader->arena, sources->files, sources->file_count) = source;
}

static void read_answers(struct loader *loader, struct table *answers)
{
    char *at;
    size_t size;
    if (file_read(arena_format(loader->arena, "%s" LOOKUPS_FILE, loader->root),
                  MOST_LOOKUP_MEBIBYTES, NOWHERE, &at, &size, loader->arena,
                  &(struct report){0}) < 0 ||
        strcmp(at, LOOKUPS_VERSION) != 0)
        return;
    char *end = at + size, *answer;
    for (at += sizeof LOOKUPS_VERSION; at < end && (answer = at + strlen(at) + 1) < end;
         at = answer + strlen(answer) + 1)
        table_put(answers, at, answer, loader->arena);
}

const char *loader_recall(struct loader *loader, const char *question)
{
    struct loader_cache *cache = loader_cache(loader);
    if (loader->root && !cache->has_answers)
        read_answers(loader, &cache->answers);
    cache->has_answers = true;
    return table_get(&cache->answers, question);
}

void loader_note_answer(struct loader *loader, const char *question, const char *answer)
{
    words_add(loader->arena, &loader->sources.lookups, question);
    words_add(loader->arena, &loader->sources.lookups, answer);
}

int loader_read_file(struct loader *loader, const char *path, struct place wanted_at, char **bytes,
                     size_t *size, struct arena *arena)
{
    if (file_read(path, MOST_FILE_MEBIBYTES, wanted_at, bytes, size, arena, loader->report) < 0)
        return -1;
    loader_keep(loader, path, *bytes, *size);
    return 0;
}

int loader_read_xml(struct loader *loader, const char *path, struct place wanted_at,
                    const struct xml **root, struct arena *arena)
{
    char *bytes;
    size_t size;
    if (loader_read_file(loader, path, wanted_at, &bytes, &size, arena) < 0)
        return -1;
    return xml_parse(path, bytes, size, &XML_MODEL_FORMAT, root, arena, loader->report);
}

/* One kind of warning, and how often it has come since it was last printed. */
struct tally {
    const char *text;
    struct place first;
    size_t count;
};

static void print_warnings(struct loader *loader)
{
    struct loader_cache *cache = loader_cache(loader);
    for (size_t i = 0; i < cache->held_count; i++) {
        struct tally *tally = cache->held[i];
        if (tally->count > 1)
            report_warning(loader->report, tally->first, "%s (the first of %zu)", tally->text,
                           tally->count);
        else
            report_warning(loader->report, tally->first, "%s", tally->text);
        tally->count = 0;
    }
    cache->held = NULL;
    cache->held_count = 0;
}

void loader_hold_warnings(struct loader *loader, bool hold)
{
    loader_cache(loader)->holds_warnings = hold;
    print_warnings(loader);
}

void loader_warn_once(struct loader *loader, struct place place, const char *format, ...)
{
    struct loader_cache *cache = loader_cache(loader);
    char text[sizeof loader->report->error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char kind[sizeof text];
    const char *detail = strstr(text, ": ");
    text_copy(kind, detail ? (size_t)(detail - text) + 1 : sizeof kind, text);
    if (cache->warnings.count >= MOST_WARNINGS && !table_get(&cache->warnings, kind)) {
        text_copy(text, sizeof text, "too many warnings; leaving out the rest");
        text_copy(kind, sizeof kind, text);
    }
    struct tally *tally = table_get(&cache->warnings, kind);
    if (!tally) {
        tally = ARENA_NEW(loader->arena, struct tally, 1);
        table_put(&cache->warnings, kind, tally, loader->arena);
    } else if (!tally->count && !strcmp(text, tally->text) && place.file && tally->first.file &&
               !strcmp(place.file, tally->first.file)) {
        return; /* it has been printed for this file */
    }
    if (tally->count++)
        return;
    tally->text = arena_text(loader->arena, text);
    tally->first =
        (struct place){place.file ? arena_text(loader->arena, place.file) : NULL, place.line};
    *ARENA_APPEND(loader->arena, cache->held, cache->held_count) = tally;
    if (!cache->holds_warnings)
        print_warnings(loader);
}
