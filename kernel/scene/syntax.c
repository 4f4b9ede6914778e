#include "kernel/scene/syntax.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/scene/document.h"
#include "shm/base/text.h"

/* The code of a "\uXXXX" at `text`, or 0. */
static unsigned long escaped_code(const char *text)
{
    char digits[5];
    if (strncmp(text, "\\u", 2) != 0)
        return 0;
    text_copy(digits, sizeof digits, text + 2);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtoul(digits, NULL, 16) : 0;
}

void syntax_join_surrogates(struct source *source, struct arena *arena)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, BITS = 10, ESCAPE_BYTES = 6 };
    const char *from = source->bytes, *end = from + source->size;
    if (from[strspn(from, "\xef\xbb\xbf \t\r\n")] != '{')
        return;
    char *joined = arena_alloc(arena, source->size + 1, 1), *to = joined;
    while (from < end) {
        unsigned long high = escaped_code(from) - HIGH;
        unsigned long low = high >> BITS ? ~0UL : escaped_code(from + ESCAPE_BYTES) - LOW;
        if (!(low >> BITS)) {
            to += text_append(to, 2 * (size_t)ESCAPE_BYTES, "\\U%08lx",
                              0x10000 + (high << BITS) + low);
            from += 2 * (size_t)ESCAPE_BYTES;
            continue;
        }
        if (from[0] == '\\' && from[1] == '\\')
            *to++ = *from++;
        *to++ = *from++;
    }
    source->bytes = joined;
    source->size = (size_t)(to - joined);
}

int syntax_check_directives(const struct source *source, struct report *report)
{
    enum { MOST_DIRECTIVES = 100 };
    struct place place = {source->file, 1};
    char last[] = "    "; /* the latest characters, without the zeros of UTF-16 */
    size_t count = 0;
    for (size_t at = 0; at < source->size; at++) {
        if (!source->bytes[at])
            continue;
        memmove(last, last + 1, 3);
        last[3] = source->bytes[at];
        place.line += last[3] == '\n';
        if (!strcmp(last, "%TAG") && ++count > MOST_DIRECTIVES)
            return report_error(report, place, "too many %%TAG directives; a scene needs none");
    }
    return 0;
}

/* The decoder runs ahead of the scanner, and so knows an offset but no line. */
static int encoding_error(const struct source *source, const yaml_parser_t *yaml,
                          struct report *report)
{
    size_t width = yaml->encoding == YAML_UTF8_ENCODING ? 1 : 2;
    const char *newline = yaml->encoding == YAML_UTF16BE_ENCODING ? "\0\n" : "\n";
    struct place place = {source->file, 1};
    for (size_t at = 0; at < yaml->problem_offset && at + width <= source->size; at += width)
        place.line += !memcmp(source->bytes + at, newline, width);
    return report_error(report, place, "unreadable text (%s); save the scene as UTF-8",
                        yaml->problem);
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* What came along when the line was pasted from elsewhere, or NULL. The parser trips over most of
 * these only on a later line. */
static const char *pasted_fault(const char *line)
{
    line += strspn(line, " \t");
    const char *colon = line + strcspn(line, ":#\n");
    if (starts_with(line, "```"))
        return "this line is a Markdown fence; take it out";
    if (starts_with(line, "//") || starts_with(line, "/*"))
        return "this is no YAML comment; start it with '#'";
    if (starts_with(line, NO_BREAK_SPACE) || starts_with(colon, ":" NO_BREAK_SPACE))
        return "this line has a no-break space; use plain spaces";
    return NULL;
}

/* libyaml says what it tripped over; this is what the writer most likely has to do. */
static const struct {
    const char *problem, *advice;
} ADVICE[] = {
    {"tab character", "indent with spaces"},
    {"any token", "indent with spaces and not tabs, and quote a value that starts with a symbol"},
    {"alphabetic or numeric", "put quotes around a pattern that starts with '*'"},
    {"mapping values", "line up the keys of one block, and quote a value that holds ': '"},
    {"expected ':'", "write 'key: value', with a space after the colon"},
    {"expected ',' or", "put commas between the items and close the bracket"},
    {"end of stream", "close the quotes"},
    {"escape", "put a value with backslashes in single quotes"},
    {"", "check the indentation, brackets and quotes"},
};

int syntax_error(const struct source *source, const yaml_parser_t *yaml, struct report *report)
{
    if (yaml->error == YAML_READER_ERROR)
        return encoding_error(source, yaml, report);
    struct place place = {source->file, (int)yaml->problem_mark.line + 1};
    const char *line = source->bytes;
    for (int number = 1; *line && number <= place.line; number++) {
        const char *fault = pasted_fault(line);
        if (fault)
            return report_error(report, (struct place){source->file, number}, "%s", fault);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }

    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    char context[128] = "";
    if (yaml->context && yaml->context_mark.line != yaml->problem_mark.line)
        text_append(context, sizeof context, " %s that starts on line %zu", yaml->context,
                    yaml->context_mark.line + 1);
    size_t row = 0;
    while (!strstr(problem, ADVICE[row].problem))
        row++;
    return report_error(report, place, "not valid YAML: %s%s; %s", problem, context,
                        ADVICE[row].advice);
}
