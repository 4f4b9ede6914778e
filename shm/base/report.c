#include "shm/base/report.h"

#include <stdarg.h>

#include "shm/base/text.h"

enum { LINE_BYTES = sizeof((struct report *)0)->error };

__attribute__((format(printf, 4, 0))) static void
compose(char *line, struct place place, const char *kind, const char *format, va_list arguments)
{
    line[0] = '\0';
    if (place.file && place.line > 0)
        text_append(line, LINE_BYTES, "%s:%d: ", place.file, place.line);
    else if (place.file)
        text_append(line, LINE_BYTES, "%s: ", place.file);
    size_t used = text_append(line, LINE_BYTES, "%s", kind);
    vsnprintf(line + used, LINE_BYTES - used, format, arguments);
    text_make_printable(line);
}

void report_keep(struct report *report, struct place place, const char *format, ...)
{
    char line[LINE_BYTES]; /* the old error may be among the arguments */
    va_list arguments;
    va_start(arguments, format);
    compose(line, place, "", format, arguments);
    va_end(arguments);
    text_copy(report->error, sizeof report->error, line);
}

void report_warning(struct report *report, struct place place, const char *format, ...)
{
    if (!report->warnings)
        return;
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    compose(line, place, "warning: ", format, arguments);
    va_end(arguments);
    fprintf(report->warnings, "%s\n", line);
}

void log_line(const char *format, ...)
{
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    compose(line, NOWHERE, "", format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", line);
}
