#include "kernel/formats/mesh/mesh_text.h"

#include <ctype.h>
#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/encoding.h"

/* Binary STL: a title, a count and the triangles. */
enum { TITLE_BYTES = 80, HEADER_BYTES = 84, TRIANGLE_BYTES = 50 };

static int check_count(const char *path, size_t triangle_count, struct report *report)
{
    if (triangle_count <= MOST_FILE_TRIANGLES)
        return 0;
    return report_error(report, NOWHERE, "'%s' is too detailed; the limit is %d triangles", path,
                        MOST_FILE_TRIANGLES);
}

/* 0 for text, which cannot pass for binary: its count would call for gigabytes. */
static size_t binary_stl_size(const char *bytes, size_t size)
{
    uint32_t count = 0;
    if (size >= HEADER_BYTES)
        memcpy(&count, bytes + TITLE_BYTES, sizeof count);
    uint64_t needed = HEADER_BYTES + (uint64_t)le32toh(count) * TRIANGLE_BYTES;
    return needed <= size ? (size_t)needed : 0;
}

bool mesh_text_is_blank_stl(const char *bytes, size_t size)
{
    return size == TITLE_BYTES ||
           (size == HEADER_BYTES && !memcmp(bytes + TITLE_BYTES, "\0\0\0", 4));
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* A comma must be the one decimal point of a number, which is never first in the text. */
static int check_comma(const char *path, const char *text, const char *comma, struct report *report)
{
    const char *before = comma - 1, *after = comma + 1 + strspn(comma + 1, "0123456789");
    while (isdigit((unsigned char)*before))
        before--;
    if (after > comma + 1 && *after != ',' && *after != '.' && *before != '.')
        return 0;
    return report_error(report, place_in_text(path, text, comma),
                        "this vertex has a stray comma; write numbers between spaces, with a "
                        "decimal point");
}

/* Assimp would take "1,000.5" for two numbers. */
static int check_collada(const char *path, const char *text, struct report *report)
{
    for (const char *at = text; (at = strstr(at, "<float_array")) && (at = strchr(at, '>'));)
        while (*(at += 1 + strcspn(at + 1, ",<")) == ',')
            if (check_comma(path, text, at, report) < 0)
                return -1;
    return 0;
}

struct tidying {
    const char *path, *text;
    char *to;
    struct report *report;
};

/* Writes ".2" and "0,2" as "0.2": Assimp drops a vertex over the first, and MuJoCo takes the second
 * for 0. Both read "1.#IND" as 1, which matters only in a position. */
static int tidy_vertex(struct tidying *tidying, const char *line, const char *end)
{
    bool is_position = is_blank(line[1]) || line[1] == 'e';
    for (const char *at = line; at < end; at++) {
        if (*at == ',' && check_comma(tidying->path, tidying->text, at, tidying->report) < 0)
            return -1;
        if (is_position && *at > ' ' && !strchr("0123456789.,eE\\", *at) && at > line &&
            (isdigit((unsigned char)at[-1]) || at[-1] == '.'))
            return report_error(tidying->report, place_in_text(tidying->path, tidying->text, at),
                                "this vertex has '%c' in a number; export the mesh again", *at);
        if ((*at == ',' || *at == '.') && is_blank(at[-1]))
            *tidying->to++ = '0';
        *tidying->to++ = (char)(*at == ',' ? '.' : *at);
    }
    return 0;
}

/* Where a line ends, or its comment begins. A name may hold '#'. */
static const char *end_of_content(const char *line, const char *end)
{
    for (const char *at = line; at < end; at++)
        if (*at == '#' && (at == line || ((*line == 'v' || *line == 'f') && is_blank(at[-1]))))
            return at;
    return end;
}

/* Leaves out indents and comments: Assimp skips an indented line, and the one after a comment that
 * ends in a backslash. */
static int tidy_lines(const char *path, char **bytes, size_t *size, struct arena *arena,
                      struct report *report)
{
    char *tidy = arena_alloc(arena, *size + *size / 2 + 2, 1);
    struct tidying tidying = {path, *bytes, tidy, report};
    size_t face_count = 0;
    bool continued = false;
    for (const char *line = *bytes, *last = line + *size, *end; line < last; line = end) {
        line += continued ? 0 : strspn(line, " \t");
        for (end = line; end < last && *end != '\n' && *end != '\r';)
            end++;
        const char *content_end = end_of_content(line, end);
        face_count += *line == 'f';
        if (*line != 'v')
            tidying.to = mempcpy(tidying.to, line, (size_t)(content_end - line));
        else if (tidy_vertex(&tidying, line, content_end) < 0)
            return -1;
        continued = content_end > line && content_end[-1] == '\\';
        while (*end == '\n' || *end == '\r')
            *tidying.to++ = *end++;
    }
    *bytes = tidy;
    *size = (size_t)(tidying.to - tidy);
    return check_count(path, face_count, report);
}

int mesh_text_prepare(const char *path, char **bytes, size_t *size, struct arena *arena,
                      struct report *report)
{
    bool is_stl = file_has_extension(path, "stl"), is_obj = file_has_extension(path, "obj");
    bool is_collada = file_has_extension(path, "dae");
    if (!is_stl && !is_obj && !is_collada && !file_has_extension(path, "mtl"))
        return 0;
    /* Assimp knows binary STL only by its exact size, and the text form only in lower case. */
    if (is_stl && binary_stl_size(*bytes, *size)) {
        *size = binary_stl_size(*bytes, *size);
        return check_count(path, (*size - HEADER_BYTES) / TRIANGLE_BYTES, report);
    }
    bool is_wide = !strncmp(*bytes, "\xff\xfe", 2) || !strncmp(*bytes, "\xfe\xff", 2);
    if (is_wide && encoding_convert(path, "UTF-16", bytes, size, arena, report) < 0)
        return -1;
    if (!strncmp(*bytes, "\xef\xbb\xbf", 3)) {
        *bytes += 3;
        *size -= 3;
    }
    if (is_collada)
        return check_collada(path, *bytes, report);
    /* Binary STL that is cut short has zeros, and is Assimp's to refuse. */
    bool is_text_stl = is_stl && !memchr(*bytes, '\0', *size < HEADER_BYTES ? *size : HEADER_BYTES);
    for (char *at = *bytes; is_text_stl && at < *bytes + *size; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return is_obj || is_text_stl ? tidy_lines(path, bytes, size, arena, report) : 0;
}
