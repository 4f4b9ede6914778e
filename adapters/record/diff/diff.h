/* yoke-diff: compares the signals of two recordings, step by step. */
#ifndef YOKE_RECORD_DIFF_H
#define YOKE_RECORD_DIFF_H

#include "adapters/record/diff/steps.h"

struct tolerance {
    const char *pattern; /* NULL: it is for the columns that no other names */
    double size;
};

struct moment {
    uint64_t order; /* it rises with each step of either recording; 0 stands for "never" */
    uint64_t run, step;
    double time;
};

/* How one column differs. A difference between a number and none is infinite. */
struct difference {
    const struct column *column;
    double tolerance, largest;
    struct moment largest_at, first_at; /* the latter is the first beyond the tolerance */
    double first_values[2];
};

struct comparison {
    const char *files[2];
    struct tolerance *tolerances;
    size_t tolerance_count;
    struct columns columns;

    struct difference *differences; /* one for each column */
    size_t difference_count;
    uint64_t compared, lost; /* steps that both have; steps in a gap of the other's recorder */
    uint64_t alone[2];       /* steps that the other should have too, but lacks */
    struct moment first_alone[2];
};

/* compare.c. Fills in the second half of the struct. */
int compare(struct comparison *comparison, struct report *report);

/* verdict.c. Prints the result, as text or as JSON, and returns whether the recordings agree. */
bool print_verdict(struct comparison *comparison, bool as_json);

/* table.c. `yoke diff --table`: one recording's rows in binary, for Python's `yoke.load`. */
int write_table(const char *file, struct columns *columns, struct report *report);

#endif
