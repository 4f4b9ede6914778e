/* Refuses the mesh files that a library would turn into a wrong mesh without complaint, and those
 * that it would take long to find too large. It changes nothing: the library gets the file as it
 * is. */
#include <ctype.h>
#include <endian.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/mesh/mesh.h"

/* Binary STL is an 80-byte title, a 32-bit count and the triangles. */
enum { STL_TITLE_BYTES = 80, STL_HEADER_BYTES = 84, STL_TRIANGLE_BYTES = 50 };

static const char DIGITS[] = "0123456789";
static const char BARE_POINT[] = "a number starts with its point; write 0.5, not .5";
static const char BAD_NUMBER[] = "this vertex has a stray comma or other junk in a number; write "
                                 "numbers between spaces, with a decimal point";

/* Returns the end of the number at `at`, or NULL if it is none or runs on into something else.
 * Both libraries would read "1.#IND" as 1. Assimp understands a decimal comma; MuJoCo stops at it.
 */
static const char *skip_number(const char *at, enum mesh_reader reader)
{
    at += *at == '-' || *at == '+';
    size_t whole = strspn(at, DIGITS), fraction = 0;
    at += whole;
    if (*at == '.' || (*at == ',' && reader == READ_BY_ASSIMP && isdigit((unsigned char)at[1])))
        at += 1 + (fraction = strspn(at + 1, DIGITS));
    if (*at == 'e' || *at == 'E') {
        at += 1 + (at[1] == '-' || at[1] == '+');
        at += strspn(at, DIGITS);
    }
    return whole + fraction > 0 && strchr(" \t\r\n<", *at) ? at : NULL;
}

/* Both libraries drop a vertex that they do not recognise, which shifts the indices of all later
 * ones. This and the next two return what is wrong with a line, or NULL. */
static const char *check_obj_vertex(const char *at, enum mesh_reader reader)
{
    bool by_assimp = reader == READ_BY_ASSIMP;
    int count = 0;
    while (!strchr("#\r\n", *(at += strspn(at, " \t")))) {
        if (by_assimp && at[0] == '\\' && (at[1] == '\r' || at[1] == '\n')) {
            at += 2 + (at[1] == '\r' && at[2] == '\n'); /* continued on the next line */
            continue;
        }
        if (by_assimp && (*at == '.' || *at == ','))
            return BARE_POINT;
        if (!(at = skip_number(at, reader)))
            return BAD_NUMBER;
        count++;
    }
    if (by_assimp && *at == '#')
        return "this vertex has a comment after it; give that a line of its own";
    bool is_known = by_assimp ? count == 3 || count == 4 || count == 6 : count >= 3;
    return is_known ? NULL : "this vertex is not 'x y z', 'x y z w' or 'x y z r g b'";
}

static const char *check_obj_line(const char *line, const char *end, enum mesh_reader reader)
{
    if (reader == READ_BY_MUJOCO)
        line += strspn(line, " \t");
    const char *word = line + strspn(line, " \t\f\xef\xbb\xbf");
    if (word > line && isalpha((unsigned char)*word))
        return *line == '\xef' ? "a byte-order mark hides this line; save the file without one"
                               : "this line is indented, and would be skipped; remove the indent";
    if (reader == READ_BY_ASSIMP && *word == '#' && end[-1] == '\\' &&
        end[strspn(end, "\r\n")] != '#')
        return "this comment ends in a backslash, which would hide the next line; remove it";
    if (reader == READ_BY_ASSIMP && !strncmp(word, "vt", 2) &&
        memmem(word, (size_t)(end - word), " .", 2))
        return BARE_POINT;
    if (word == end || !isblank((unsigned char)word[1]))
        return NULL;
    if (*word == 'V' || *word == 'F')
        return "this keyword is in capitals; write it in lower case";
    if (*word == 'f' && memchr(word, '#', (size_t)(end - word)))
        return "this face has a comment after it; give that a line of its own";
    return *word == 'v' ? check_obj_vertex(word + 1, reader) : NULL;
}

static const char *check_stl_line(const char *line, const char *end, enum mesh_reader reader)
{
    static const char *const keywords[] = {"solid", "facet", "vertex"};
    const char *at = line + strspn(line, " \t");
    for (size_t i = 0; at < end && i < COUNT_OF(keywords); i++)
        if (!strncasecmp(at, keywords[i], strlen(keywords[i])) &&
            strncmp(at, keywords[i], strlen(keywords[i])) != 0)
            return "this keyword is in capitals; write it in lower case";
    if (strncmp(at, "vertex", strlen("vertex")) != 0)
        return NULL;
    at += strlen("vertex");
    for (int i = 0; at && i < 3; i++)
        at = skip_number(at + strspn(at, " \t\r\n"), reader);
    return at ? NULL : BAD_NUMBER;
}

static int refuse(const char *path, const char *text, const char *at, const char *problem,
                  struct report *report)
{
    struct place place = {path, 1};
    for (; text < at; text++)
        place.line += *text == '\n';
    return report_error(report, place, "%s", problem);
}

/* Assimp would take "1,000.5" for two numbers. */
static int check_collada(const char *path, const char *text, struct report *report)
{
    for (const char *at = text; (at = strstr(at, "<float_array")) && (at = strchr(at, '>'));) {
        while (*(at += strcspn(at, ",<")) == ',') {
            const char *number = at;
            while (!strchr(" \t\r\n>", number[-1]))
                number--;
            if (!(at = skip_number(number, READ_BY_ASSIMP)))
                return refuse(path, text, number, BAD_NUMBER, report);
        }
    }
    return 0;
}

static int check_count(const char *path, size_t triangle_count, struct report *report)
{
    if (triangle_count <= MOST_FILE_TRIANGLES)
        return 0;
    return report_error(report, NOWHERE, "'%s' is too detailed; the limit is %d triangles", path,
                        MOST_FILE_TRIANGLES);
}

int mesh_check(const char *path, const char *bytes, size_t size, enum mesh_reader reader,
               struct report *report)
{
    bool is_stl = file_has_extension(path, "stl"), is_obj = file_has_extension(path, "obj");
    bool is_collada = file_has_extension(path, "dae");
    uint32_t count = 0;
    if (is_stl && size >= STL_HEADER_BYTES)
        memcpy(&count, bytes + STL_TITLE_BYTES, sizeof count);
    if (is_stl && size == STL_HEADER_BYTES + (uint64_t)le32toh(count) * STL_TRIANGLE_BYTES)
        return check_count(path, le32toh(count), report);
    if ((is_stl || is_obj || is_collada || file_has_extension(path, "mtl")) &&
        (!strncmp(bytes, "\xff\xfe", 2) || !strncmp(bytes, "\xfe\xff", 2)))
        return refuse(path, bytes, bytes, "this is UTF-16; save the file as UTF-8", report);
    /* Damaged binary STL has zeros in its header, and Assimp refuses it. */
    if (!is_obj && (!is_stl || strlen(bytes) < (size < STL_HEADER_BYTES ? size : STL_HEADER_BYTES)))
        return is_collada ? check_collada(path, bytes, report) : 0;

    size_t face_count = 0;
    for (const char *line = bytes, *end; line < bytes + size; line = end + 1) {
        end = line + strcspn(line, "\r\n");
        const char *problem = (is_obj ? check_obj_line : check_stl_line)(line, end, reader);
        if (problem)
            return refuse(path, bytes, line, problem, report);
        face_count += *line == 'f';
    }
    return check_count(path, face_count, report);
}
