/* Command-line flags, described once as a table that gives parsing, checking and --help. */
#ifndef YOKE_BASE_OPTIONS_H
#define YOKE_BASE_OPTIONS_H

#include <stddef.h>
#include <stdio.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

enum flag_kind {
    FLAG_SWITCH, /* bool; --no-flag and --flag=false turn it off, whichever way it is named */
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
    const char *help;        /* NULL: it is for Yoke's own programs, and is not listed */
};

/* The flag of every program that joins a simulation. */
#define NAME_FLAG(offset)                                                                          \
    {"name", FLAG_TEXT, (offset), "NAME", "the simulation; default $YOKE_NAME, or the only one"}

/* That of every program that shows one copy. Its value starts as YOKE_ALL_COPIES. */
#define COPY_FLAG(offset) {"copy", FLAG_WHOLE, (offset), "K", "which of the copies, from 0"}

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
 * "--flag=value", and one dash before a name of one letter. With `found` NULL there can be only
 * flags. Returns 0, -1, or OPTIONS_HELP once it has printed the help for -h or --help. */
int options_parse(const struct usage *usage, char **words, void *values, struct arguments *found,
                  struct arena *arena, struct report *report);

/* `yoke run` hands an adapter the settings in its scene as flags, and says in the environment where
 * each was written: counting from 1, YOKE_SETTING_n is "--key=value" and YOKE_PLACE_n "file:line".
 * YOKE_PLACE_0 is the adapter's own place. options_parse puts these in its errors. */
#define OPTIONS_SETTING_VARIABLE "YOKE_SETTING_%zu"
#define OPTIONS_PLACE_VARIABLE "YOKE_PLACE_%zu"

/* Any user can read a command line. So a secret setting, which is a `token` or a URL with one, goes
 * as "--key-variable=YOKE_SECRET_n", and that variable holds it. options_parse takes this form for
 * any flag, and wipes a secret that is given in the plain form from the command line. */
#define OPTIONS_SECRET_VARIABLE "YOKE_SECRET_%zu"
#define OPTIONS_FROM_VARIABLE "-variable"
bool options_is_secret(const char *name, const char *value);

/* The renderer also gets the number of a descriptor, of a file that outlasts its restarts. */
#define OPTIONS_MEMORY_VARIABLE "YOKE_MEMORY"

/* The place to name in an adapter's own errors: where the scene gives the flag `name` this value
 * (NULL: any value), or else where it lists the adapter. NOWHERE if `yoke run` did not start it. */
struct place options_place(const char *name, const char *value);

#endif
