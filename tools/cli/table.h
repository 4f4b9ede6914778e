/* Text in aligned columns. Start from {.arena = arena, .alignment = "lr"}. */
#ifndef YOKE_CLI_TABLE_H
#define YOKE_CLI_TABLE_H

#include <stdio.h>

#include "shm/base/options.h"

struct table {
    struct arena *arena;
    const char *alignment; /* 'l' or 'r' for each column; the last goes for all that follow */
    int indent;
    struct words *rows;
    size_t row_count;
};

/* Begins a row with these cells, which end with NULL. */
void table_row(struct table *table, ...) __attribute__((sentinel));

/* Adds a cell to the last row. Control characters become '?'. */
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

void table_print(const struct table *table, FILE *out);

/* Prints one line outside any table. Control characters become '?'. */
void print_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
