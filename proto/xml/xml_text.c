#include "proto/xml/xml_text.h"

#include <stdbool.h>
#include <string.h>

#include "kernel/formats/encoding.h"
#include "shm/base/text.h"

enum { ENCODING_BYTES = 41, MOST_ATTRIBUTES = 1000 };

struct source {
    const char *file;
    char *bytes;
    size_t size;
    char declared_encoding[ENCODING_BYTES];
};

static struct place place_of(const struct source *source, const char *at)
{
    return place_in_text(source->file, source->bytes, at);
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* Every file starts with a mark or an ASCII character, whose zeros give a wide encoding away. */
static const char *wide_encoding(const struct source *source)
{
    const char *b = source->bytes;
    if (source->size < 4)
        return NULL;
    if (!b[0] && !b[1])
        return "UTF-32BE";
    if (!b[2] && !b[3])
        return "UTF-32LE";
    if (!b[0] || starts_with(b, "\xfe\xff"))
        return "UTF-16BE";
    return !b[1] || starts_with(b, "\xff\xfe") ? "UTF-16LE" : NULL;
}

static int convert(struct source *source, const char *encoding, struct arena *arena,
                   struct report *report)
{
    return encoding_convert(source->file, encoding, &source->bytes, &source->size, arena, report);
}

static void blank(char *from, const char *to)
{
    for (; from < to; from++)
        if (*from != '\n')
            *from = ' ';
}

static void tidy_marks_and_line_ends(struct source *source)
{
    char *bytes = source->bytes;
    for (char *at = bytes + strspn(bytes, " \t\r\n"); starts_with(at, "\xef\xbb\xbf"); at += 3)
        blank(at, at + 3);
    while (source->size && (!bytes[source->size - 1] || bytes[source->size - 1] == '\x1a'))
        bytes[--source->size] = '\0';
    for (size_t i = 0; i < source->size; i++)
        if (bytes[i] == '\r' && bytes[i + 1] != '\n')
            bytes[i] = '\n';
}

static void note_encoding(struct source *source, const char *from, const char *to)
{
    const char *key = memmem(from, (size_t)(to - from), "encoding", strlen("encoding"));
    if (!key)
        return;
    const char *value = key + strlen("encoding");
    value += strspn(value, " \t\r\n=\"'");
    text_copy(source->declared_encoding, ENCODING_BYTES, value);
    source->declared_encoding[strcspn(source->declared_encoding, "\"'?/ ")] = '\0';
}

/* libxml2 takes quadratic time over a tag's attributes before any handler can object. */
static bool has_too_many_attributes(const char *tag)
{
    size_t count = 0;
    for (const char *at = tag + 1; *at && *at != '<'; at++) {
        if (*at != '=')
            continue;
        char next = at[1 + strspn(at + 1, " \t\r\n")];
        count += next == '"' || next == '\'';
    }
    return count > MOST_ATTRIBUTES;
}

static int blank_comments_and_instructions(struct source *source, struct report *report)
{
    static const struct span {
        const char *open, *close;
        bool kept;
    } spans[] = {{"<!--", "-->", false}, {"<?", "?>", false}, {"<![CDATA[", "]]>", true}};
    char *end = source->bytes + source->size;
    for (char *at = source->bytes; (at = memchr(at, '<', (size_t)(end - at)));) {
        const struct span *span = spans;
        while (span < spans + COUNT_OF(spans) && !starts_with(at, span->open))
            span++;
        if (span == spans + COUNT_OF(spans)) {
            if (has_too_many_attributes(at))
                return report_error(report, place_of(source, at),
                                    "this element has too many attributes; the limit is %d",
                                    MOST_ATTRIBUTES);
            at++;
            continue;
        }
        char *inside = at + strlen(span->open);
        char *close = memmem(inside, (size_t)(end - inside), span->close, strlen(span->close));
        if (!close)
            return report_error(report, place_of(source, at),
                                "this %s is never closed; end it with %s", span->open, span->close);
        close += strlen(span->close);
        if (starts_with(at, "<?xml "))
            note_encoding(source, at, close);
        if (!span->kept)
            blank(at, close);
        at = close;
    }
    return 0;
}

static bool is_utf8(const struct source *source)
{
    for (size_t at = 0, size; at < source->size; at += size)
        if (!(size = text_character_size(source->bytes + at)))
            return false;
    return true;
}

int xml_text_prepare(const char *file, char **bytes, size_t *size, struct arena *arena,
                     struct report *report)
{
    struct source source = {file, *bytes, *size, "UTF-8"};
    const char *wide = wide_encoding(&source);
    if (wide && convert(&source, wide, arena, report) < 0)
        return -1;
    tidy_marks_and_line_ends(&source);
    if (blank_comments_and_instructions(&source, report) < 0)
        return -1;
    /* Editors change a file's encoding and leave its declaration, so valid UTF-8 outvotes that. */
    if (!is_utf8(&source) && convert(&source, source.declared_encoding, arena, report) < 0)
        return -1;
    *bytes = source.bytes;
    *size = source.size;
    return 0;
}
