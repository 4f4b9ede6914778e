#include "adapters/fmi/export/manifest.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "shm/base/kernel_process.h"

/* Of the manifest, and of the messages in protocol.h. Format 1 differs only in that its scene was
 * exported with 0.1.0's default step and gravity. */
#define FORMAT "2"

enum { MOST_BYTES = 64 << 20 };

static const struct {
    const char *key;
    size_t offset;
} LISTS[] = {
    {"guid", offsetof(struct manifest, guid)},
    {"argument", offsetof(struct manifest, arguments)},
    {"input", offsetof(struct manifest, inputs)},
    {"output", offsetof(struct manifest, outputs)},
};

void manifest_write(const struct manifest *manifest, FILE *out)
{
    fputs("format " FORMAT "\n", out);
    for (size_t l = 0; l < COUNT_OF(LISTS); l++) {
        const struct words *list = (const void *)((const char *)manifest + LISTS[l].offset);
        for (size_t i = 0; i < list->count; i++) {
            fprintf(out, "%s ", LISTS[l].key);
            for (const char *at = list->items[i]; *at; at++)
                fputs(*at == '\n' ? "\\n" : *at == '\\' ? "\\\\" : (char[]){*at, '\0'}, out);
            fputc('\n', out);
        }
    }
}

static char *unescape(char *text)
{
    char *to = text;
    for (const char *at = text; *at; at++)
        *to++ = (char)(*at != '\\' || !at[1] ? *at : *++at == 'n' ? '\n' : *at);
    *to = '\0';
    return text;
}

int manifest_parse(struct manifest *manifest, const char *file, char *text, struct arena *arena,
                   struct report *report)
{
    *manifest = (struct manifest){0};
    const char *format = strsep(&text, "\n");
    bool is_old = !strcmp(format, "format 1");
    if (is_old)
        words_add(arena, &manifest->arguments, OLD_DEFAULTS_FLAG);
    else if (strcmp(format, "format " FORMAT) != 0)
        return report_error(report, (struct place){file, 1},
                            "it begins with '%.80s', and this Yoke reads up to format " FORMAT
                            "; use a newer one, or export the FMU again",
                            format);
    for (struct place place = {file, 2}; text && *text; place.line++) {
        char *value = strsep(&text, "\n");
        const char *key = strsep(&value, " ");
        size_t l = 0;
        while (l < COUNT_OF(LISTS) && strcmp(LISTS[l].key, key) != 0)
            l++;
        if (l == COUNT_OF(LISTS) || !value)
            return report_error(
                report, place,
                "this Yoke does not know '%.80s'; use a newer one, or export the FMU again", key);
        struct words *list = (void *)((char *)manifest + LISTS[l].offset);
        words_add(arena, list, unescape(value));
    }
    if (manifest->guid.count == 1 && manifest->arguments.count > (size_t)is_old)
        return 0;
    return report_error(report, (struct place){file, 1},
                        "the guid or the scene is missing; export the FMU again");
}

int manifest_read(struct manifest *manifest, const char *resources, struct arena *arena,
                  struct report *report)
{
    const char *path = arena_format(arena, "%s/" MANIFEST_FILE, resources);
    struct stat status;
    errno = EFBIG;
    FILE *file =
        stat(path, &status) == 0 && status.st_size <= MOST_BYTES ? fopen(path, "re") : NULL;
    if (!file)
        return report_error(report, (struct place){path, 0},
                            "cannot read it: %s; the master must unpack the FMU's resources",
                            strerror(errno));
    char *text = arena_alloc(arena, (size_t)status.st_size + 1, 1);
    text[fread(text, 1, (size_t)status.st_size, file)] = '\0';
    fclose(file);
    return manifest_parse(manifest, path, text, arena, report);
}
