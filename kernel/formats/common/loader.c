#include "kernel/formats/common/loader.h"

#include <stdarg.h>

#include "kernel/formats/common/file.h"
#include "proto/xml/xml.h"
#include "shm/base/text.h"

enum { MOST_FILE_MEBIBYTES = 32, MOST_WARNINGS = 1000 };

struct loader_cache *loader_cache(struct loader *loader)
{
    if (!loader->cache)
        loader->cache = ARENA_NEW(loader->arena, struct loader_cache, 1);
    return loader->cache;
}

const char *loader_real_path(struct loader *loader, const char *path)
{
    struct table *known = &loader_cache(loader)->real_paths;
    if (!table_get(known, path))
        table_put(known, path, file_real_path(path, loader->arena), loader->arena);
    return table_get(known, path);
}

void loader_note_file(struct loader *loader, const char *path)
{
    struct arena scratch = {0};
    struct table *files = &loader_cache(loader)->files;
    if (table_get(files, path))
        return;
    const char *absolute = file_absolute_path(path, &scratch);
    if (!table_get(files, absolute)) {
        table_put(files, absolute, files, loader->arena);
        words_add(loader->arena, &loader->files, arena_text(loader->arena, absolute));
    }
    table_put(files, path, files, loader->arena);
    arena_free(&scratch);
}

int loader_read_file(struct loader *loader, const char *path, struct place wanted_at, char **bytes,
                     size_t *size)
{
    if (file_read(path, MOST_FILE_MEBIBYTES, wanted_at, bytes, size, loader->arena,
                  loader->report) < 0)
        return -1;
    loader_note_file(loader, path);
    return 0;
}

int loader_read_xml(struct loader *loader, const char *path, struct place wanted_at,
                    const struct xml **root, struct arena *arena)
{
    char *bytes;
    size_t size;
    if (file_read(path, MOST_FILE_MEBIBYTES, wanted_at, &bytes, &size, arena, loader->report) < 0)
        return -1;
    loader_note_file(loader, path);
    return xml_parse(path, bytes, size, &XML_MODEL_FORMAT, root, arena, loader->report);
}

void loader_warn_once(struct loader *loader, struct place place, const char *format, ...)
{
    struct table *given = &loader_cache(loader)->warnings;
    if (given->count > MOST_WARNINGS)
        return;
    char text[sizeof loader->report->error], key[2 * sizeof text] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_append(key, sizeof key, "%s\n%s", text, place.file ? place.file : "");
    if (table_get(given, key))
        return;
    table_put(given, key, given, loader->arena);
    report_warning(loader->report, place, "%s",
                   given->count > MOST_WARNINGS ? "too many warnings; leaving out the rest" : text);
}
