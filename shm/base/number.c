#include "shm/base/number.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SPACE[] = " \t\r\n";

/* The C library keeps this one as a constant: asking for it allocates nothing and cannot fail. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

const char *number_scan(const char *text, double *value)
{
    text += strspn(text, SPACE);
    char *end;
    double number = strtod_l(text, &end, c_locale());
    bool decimal = end > text && (size_t)(end - text) <= strspn(text, "+-.0123456789eE");
    if (!decimal || !isfinite(number))
        return NULL;
    *value = number;
    return end;
}

bool number_parse(const char *text, double *value)
{
    const char *end = number_scan(text, value);
    return end && !end[strspn(end, SPACE)];
}

const char *number_parse_angle(const char *text, double *radians)
{
    static const char *const names[] = {"rad", "degrees", "degree", "deg", "°"};
    static const char *const units[] = {"rad", "rad/s", "rad/s^2"};
    double number;
    const char *unit = number_scan(text, &number);
    if (!unit)
        return NULL;
    unit += strspn(unit, SPACE);
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        size_t length = strlen(names[n]);
        for (size_t u = 0; u < sizeof units / sizeof *units; u++) {
            if (strncmp(unit, names[n], length) != 0 ||
                strcmp(unit + length, units[u] + strlen("rad")) != 0)
                continue;
            *radians = n ? number * (M_PI / 180) : number;
            return units[u];
        }
    }
    return NULL;
}

bool angle_unit_fits(const char *given, const char *wanted)
{
    if (!given || !wanted)
        return false;
    return !strcmp(given, wanted) || (!strcmp(given, "rad") && !strncmp(wanted, "rad/s", 5));
}

bool number_parse_whole(const char *text, uint64_t *value)
{
    if (*text && !text[strspn(text, "0123456789")]) {
        errno = 0;
        *value = strtoull(text, NULL, 10);
        return errno == 0;
    }
    double number;
    if (!number_parse(text, &number) || number < 0 || number > 0x1p53)
        return false;
    *value = (uint64_t)number;
    return (double)*value == number;
}

char *number_round(char text[NUMBER_BYTES], double value, int digits)
{
    locale_t before = uselocale(c_locale());
    snprintf(text, NUMBER_BYTES, "%.*g", digits, isnan(value) ? NAN : value);
    uselocale(before);
    return text;
}

char *number_format(char text[NUMBER_BYTES], double value)
{
    for (int digits = 15; digits < 17; digits++)
        if (strtod_l(number_round(text, value, digits), NULL, c_locale()) == value)
            return text;
    return number_round(text, value, 17);
}
