/* Units as dimensions and a scale, so that "N.m" is known to be "Nm", and rpm to be a speed. */
#ifndef YOKE_FMI_UNITS_H
#define YOKE_FMI_UNITS_H

#include <stdbool.h>

/* The radian comes last. It counts as a dimension, or 1/s could be radians or turns a second. */
enum { RADIAN = 7, BASE_UNIT_COUNT };
extern const char *const BASE_UNITS[BASE_UNIT_COUNT];

struct unit {
    const char *name; /* "" if none is given */
    bool known;       /* else it is only a name */
    bool cycles;      /* it counts whole cycles, as Hz does, so each is 2 pi radians */
    bool relative;    /* its variable is a difference, to which no offset applies */
    int powers[BASE_UNIT_COUNT];
    double factor, offset; /* the value in SI is factor * value + offset */
};

/* Reads Modelica's spelling ("kg.m2/s") and Yoke's ("kg m^2/s"). */
struct unit unit_of_name(const char *name);

struct conversion {
    double factor, offset;
};

enum unit_fit { UNITS_AGREE, UNITS_CONVERT, UNITS_UNKNOWN, UNITS_CLASH, UNITS_CLASH_IN_ANGLE };

/* A missing unit agrees with any. The conversion changes nothing unless it is UNITS_CONVERT. */
enum unit_fit unit_fit(const struct unit *from, const struct unit *to,
                       struct conversion *conversion);

/* Keeps every bit, also the sign of a zero, where there is nothing to convert. */
static inline double convert(struct conversion conversion, double value)
{
    value *= conversion.factor;
    return conversion.offset == 0 ? value : value + conversion.offset;
}

#endif
