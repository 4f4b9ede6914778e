#include "shm/base/text.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

size_t text_copy(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    memmove(to, from, length);
    to[length] = '\0';
    return length;
}

size_t text_append(char *to, size_t size, const char *format, ...)
{
    size_t used = strlen(to);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to + used, size - used, format, arguments);
    va_end(arguments);
    return used + strlen(to + used);
}

char *text_cut_label(char *path)
{
    char *opening = strchr(path, '['), *end = strchr(path, '\0');
    if (!opening || end[-1] != ']')
        return NULL;
    *opening = end[-1] = '\0';
    return opening + 1;
}

char *text_cut_value(char *pair)
{
    char *sign = strchr(pair, '=');
    if (!sign)
        return NULL;
    sign[sign > pair && sign[-1] == ':' ? -1 : 0] = '\0';
    return sign + 1;
}

char *text_cut_extension(char *name)
{
    char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return name;
    bool is_xacro = !strcasecmp(dot, ".xacro");
    *dot = '\0';
    dot = strrchr(name, '.');
    return is_xacro || (dot && !strcasecmp(dot, ".xacro")) ? text_cut_extension(name) : name;
}

size_t text_character_size(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t size = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

void text_make_printable(char *text)
{
    while (*text) {
        const unsigned char *bytes = (const unsigned char *)text;
        size_t size = text_character_size(text);
        bool control = bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
        if (size && !control)
            text += size;
        else
            *text++ = '?';
    }
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* The Damerau-Levenshtein distance: how many insertions, deletions, replacements and swaps of
 * neighbours turn one into the other. A change of case costs nothing. */
static size_t edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 127 };
    size_t rows[3][LONGEST + 1];
    size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace = above[j - 1] + (lower_case(a[i - 1]) != lower_case(b[j - 1]));
            row[j] = least(replace, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void hint_offer(struct hint *hint, const char *valid)
{
    const char *last = strrchr(valid, '/');
    bool lacks_only_prefix = last && !strcmp(last + 1, hint->wrong);
    size_t distance = lacks_only_prefix ? 0 : edit_distance(hint->wrong, valid);
    if (!hint->nearest || distance < hint->distance) {
        hint->nearest = valid;
        hint->distance = distance;
    }
    text_append(hint->choices, sizeof hint->choices, "%s%s", hint->offered++ ? ", " : "", valid);
}

/* Counts combining accents (U+0300 to U+036F). A name with one looks the same as another that has
 * the precomposed letter, so a plain "did you mean" would baffle. */
static size_t count_combining_accents(const char *text)
{
    size_t count = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        count += at[0] == 0xcc || (at[0] == 0xcd && at[1] < 0xb0);
    return count;
}

const char *hint_text(struct hint *hint)
{
    if (!hint->nearest)
        return "there are none";
    size_t accents = count_combining_accents(hint->wrong);
    size_t others = count_combining_accents(hint->nearest);
    bool close = hint->distance <= 1 + strlen(hint->wrong) / 4 + 3 * (accents + others);
    bool too_many = strlen(hint->choices) == sizeof hint->choices - 1;
    if ((close || too_many) && !accents != !others)
        snprintf(hint->text, sizeof hint->text,
                 "did you mean '%s'? Only one of the two has its accents as characters of their "
                 "own, so copy that name",
                 hint->nearest);
    else if (close || too_many)
        snprintf(hint->text, sizeof hint->text, "did you mean '%s'?", hint->nearest);
    else
        snprintf(hint->text, sizeof hint->text, "expected one of: %s", hint->choices);
    return hint->text;
}
