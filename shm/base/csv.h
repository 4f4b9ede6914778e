/* Frames as CSV, the same from a segment and from a recording. End each line with '\n'. */
#ifndef YOKE_BASE_CSV_H
#define YOKE_BASE_CSV_H

#include <stdint.h>
#include <stdio.h>

void csv_begin_header(FILE *out);
void csv_heading(FILE *out, const char *path, const char *label);

/* Numbers read back to the same double. */
void csv_begin_row(FILE *out, uint64_t step, double time);
void csv_value(FILE *out, double value);

#endif
