#include "kernel/scene/syntax.h"

#include <stdlib.h>
#include <string.h>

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

/* JSON writes a character beyond U+FFFF as the escapes of two UTF-16 surrogates, which libyaml
 * refuses. In a scene that is JSON, this replaces each pair by YAML's one escape. */
static void join_surrogates(struct yaml_input *input, struct arena *arena)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, BITS = 10, ESCAPE_BYTES = 6 };
    const char *from = input->bytes, *end = from + input->size;
    if (from[strspn(from, "\xef\xbb\xbf \t\r\n")] != '{')
        return;
    char *joined = arena_alloc(arena, input->size + 1, 1), *to = joined;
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
    input->bytes = joined;
    input->size = (size_t)(to - joined);
}

void syntax_start(struct yaml_input *input, struct arena *arena)
{
    if (!yaml_parser_initialize(&input->yaml))
        out_of_memory();
    join_surrogates(input, arena);
    yaml_parser_set_input_string(&input->yaml, (const unsigned char *)input->bytes, input->size);
}

/* libyaml decodes ahead of its scanner, so for bad bytes it gives an offset but no line. */
static int encoding_error(const struct yaml_input *input, struct report *report)
{
    const yaml_parser_t *yaml = &input->yaml;
    size_t width = yaml->encoding == YAML_UTF8_ENCODING ? 1 : 2;
    const char *newline = yaml->encoding == YAML_UTF16BE_ENCODING ? "\0\n" : "\n";
    struct place place = {input->file, 1};
    for (size_t at = 0; at < yaml->problem_offset && at + width <= input->size; at += width)
        place.line += !memcmp(input->bytes + at, newline, width);
    return report_error(report, place, "unreadable text (%s); save the scene as UTF-8",
                        yaml->problem);
}

/* libyaml says what it found. For the first row whose words are in that message, this says what
 * the author most likely has to do. */
static const struct {
    const char *problem, *advice;
} ADVICE[] = {
    {"tab character", "indent with spaces"},
    {"any token", "indent with spaces and not tabs, quote a value that starts with a symbol, and "
                  "remove any Markdown fence"},
    {"alphabetic or numeric", "put quotes around a pattern that starts with '*'"},
    {"mapping values", "line up the keys of one block, use plain spaces and not no-break ones, "
                       "start comments with '#', and quote a value that holds ': '"},
    {"expected ':'", "write 'key: value', with a space after the colon"},
    {"expected ',' or", "put commas between the items and close the bracket"},
    {"end of stream", "close the quotes"},
    {"escape", "put a value with backslashes in single quotes"},
    {"", "check the indentation, brackets and quotes"},
};

int syntax_error(const struct yaml_input *input, struct report *report)
{
    const yaml_parser_t *yaml = &input->yaml;
    if (yaml->error == YAML_READER_ERROR)
        return encoding_error(input, report);
    struct place place = {input->file, (int)yaml->problem_mark.line + 1};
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
