/* Numbers as text, with a decimal point whatever the process's locale. */
#ifndef YOKE_BASE_NUMBER_H
#define YOKE_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

enum { NUMBER_BYTES = 32 };

/* Reads a finite decimal number after any white space. Returns where it ends, or NULL. */
const char *number_scan(const char *text, double *value);

/* True if the whole text, white space aside, is one such number. */
bool number_parse(const char *text, double *value);

/* Parses a number with a unit of angle, such as "45 deg", "45°", "90 deg/s" or "1 rad", into
 * radians. Returns the SI unit that was meant, "rad", "rad/s" or "rad/s^2"; NULL for any other
 * text, a plain number too. */
const char *number_parse_angle(const char *text, double *radians);

/* Whether that answer does for a quantity in the unit `wanted`. A rate may leave out its "/s". */
bool angle_unit_fits(const char *given, const char *wanted);

/* Like number_parse, for a whole number that is not negative; "1e6" is one. */
bool number_parse_whole(const char *text, uint64_t *value);

/* Writes few digits that read back to the same double, or "nan", "inf", "-inf". Returns `text`. */
char *number_format(char text[NUMBER_BYTES], double value);

/* The same, rounded to a number of significant digits. */
char *number_round(char text[NUMBER_BYTES], double value, int digits);

/* For messages: text that lives to the end of the enclosing block. */
#define NUMBER(value) number_round((char[NUMBER_BYTES]){0}, (value), 9)

/* A plain angle beyond this was likely meant in degrees. The warning takes what it is for, and then
 * its text twice. */
#define MOST_PLAIN_ANGLE 6.38
#define LIKELY_DEGREES                                                                             \
    "'%.80s' holds more than a full turn, since angles are in radians; write "                     \
    "'%.20s deg' for degrees, or '%.20s rad' if that is meant"

#endif
