/* The one way in which Yoke's programs report trouble: "file:line: what is wrong; what is right".
 * An error is kept for whoever started the work; warnings are printed as they come. */
#ifndef YOKE_BASE_REPORT_H
#define YOKE_BASE_REPORT_H

#include <stdio.h>

enum exit_status { EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

struct place {
    const char *file; /* NULL: nowhere in particular */
    int line;         /* 0: the file as a whole */
};

#define NOWHERE ((struct place){0})

struct report {
    FILE *warnings; /* NULL drops them */
    char error[2048];
};

void report_keep(struct report *report, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Keeps the message and yields -1, for `return report_error(...)`. */
#define report_error(report, ...) (report_keep((report), __VA_ARGS__), -1)

void report_warning(struct report *report, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* One line on standard error, with control characters made harmless. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Like report_error, for a function that returns an exit status. */
#define report_exit(status, report, ...) (report_keep((report), __VA_ARGS__), (status))

#endif
