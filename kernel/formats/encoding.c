#include "kernel/formats/encoding.h"

#include <iconv.h>
#include <stdint.h>

struct place place_in_text(const char *file, const char *start, const char *at)
{
    struct place place = {file, 1};
    for (const char *c = start; c < at; c++)
        place.line += *c == '\n';
    return place;
}

int encoding_convert(const char *file, const char *encoding, char **bytes, size_t *size,
                     struct arena *arena, struct report *report)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return report_error(report, (struct place){file, 1},
                            "the encoding '%s' is unknown; save the file as UTF-8", encoding);
    char *in = *bytes;
    size_t in_left = *size, out_left = 3 * *size;
    char *out = *bytes = arena_alloc(arena, out_left + 1, 1);
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    *size = (size_t)(out - *bytes);
    if (in_left)
        return report_error(report, place_in_text(file, *bytes, out),
                            "this is not valid %s; save the file as UTF-8", encoding);
    return 0;
}
