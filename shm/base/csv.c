#include "shm/base/csv.h"

#include <inttypes.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

void csv_begin_header(FILE *out)
{
    fputs("step,time", out);
}

/* Quotes as RFC 4180 does, and only if needed. A heading that starts like a formula gets an
 * apostrophe, so that a spreadsheet shows it instead of evaluating it. */
void csv_heading(FILE *out, const char *path, const char *label)
{
    char text[1024];
    text_copy(text, sizeof text, path);
    text_append(text, sizeof text, "[%s]", label);
    text_make_printable(text);
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    fprintf(out, ",%s%s", quote, strchr("=+-@", text[strspn(text, " ")]) ? "'" : "");
    for (const char *next = text; *next; next++) {
        if (*next == '"')
            putc('"', out);
        putc(*next, out);
    }
    fputs(quote, out);
}

void csv_begin_row(FILE *out, uint64_t step, double time)
{
    fprintf(out, "%" PRIu64, step);
    csv_value(out, time);
}

void csv_value(FILE *out, double value)
{
    char text[NUMBER_BYTES];
    putc(',', out);
    fputs(number_format(text, value), out);
}
