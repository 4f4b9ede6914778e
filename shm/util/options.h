/* Command-line flags, described once as a table that gives parsing, checking and --help. */
#ifndef YOKE_UTIL_OPTIONS_H
#define YOKE_UTIL_OPTIONS_H

#include <stddef.h>
#include <stdio.h>

#include "shm/util/arena.h"
#include "shm/util/report.h"

struct words {
    const char **items;
    size_t count;
};

enum flag_kind {
    FLAG_SWITCH, /* bool; also as --flag=true and --flag=false */
    FLAG_TEXT,   /* const char * */
    FLAG_NUMBER, /* double, finite and not negative */
    FLAG_WHOLE,  /* uint64_t */
    FLAG_LIST,   /* struct words; each use of the flag adds one */
};

struct flag {
    const char *name; /* without dashes; on the command line '_' stands for '-' too */
    enum flag_kind kind;
    size_t offset;           /* of its value in the caller's struct; untouched if not given */
    const char *placeholder; /* "DIR" */
    const char *help;
};

struct usage {
    const char *synopsis;     /* "yoke dump [FLAGS]" */
    const char *description;  /* ends with a newline */
    const struct flag *flags; /* ends with a NULL name */
};

struct arguments {
    struct words operands; /* what is not a flag; negative numbers count as operands */
    char **rest;           /* what follows "--", NULL-terminated; NULL without one */
};

enum { OPTIONS_HELP = 1 };

/* Parses a NULL-terminated list that leaves out the program's name. Takes "--flag value" and
 * "--flag=value". Returns 0, -1, or OPTIONS_HELP once it has printed the help for -h or --help. */
int options_parse(const struct usage *usage, char **words, void *values, struct arguments *found,
                  struct arena *arena, struct report *report);

#endif
