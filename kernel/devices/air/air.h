/* The air and the magnetic field that fill a world. These are only the settings, and what follows
 * from them alone; flow.h has the wind as a device meets it. */
#ifndef YOKE_DEVICES_AIR_AIR_H
#define YOKE_DEVICES_AIR_AIR_H

#include "shm/base/geodesy.h"

/* Of the standard atmosphere at sea level, in kg/m^3. */
#define SEA_LEVEL_DENSITY 1.225

/* Vectors are east, north and up. All its members are doubles, so two can be compared as bytes. */
struct air {
    struct vec3 wind;     /* the mean, at `height` above the world's z = 0 */
    double shear, height; /* its level part grows as z to the power `shear` */
    double turbulence;    /* the standard deviation of the upward wind */
    struct vec3 gust;     /* at its peak */
    double gust_start, gust_duration, gust_period; /* a period of 0: it comes once */
    double temperature, pressure;                  /* at sea level */
    double temperature_gradient;                   /* in K/m, up to the tropopause */
    struct vec3 magnetic_field;                    /* NAN while a scene is read and has none yet */
};

/* One member of that struct. This table is behind scenes, SDF worlds and properties alike. */
struct air_key {
    const char *path; /* of the property. In a scene, "wind/shear" is `wind: {shear: }` */
    const char *tag;  /* its path in an SDF <world> */
    size_t offset, count;
    double least, most; /* of each number */
    const char *expected;
    const char *help; /* one sentence, for the manual; NULL if it is in no map of a scene */
};

extern const struct air STILL_AIR;
extern const struct air_key AIR_KEYS[]; /* ends with a NULL path */

/* NULL if there is none. */
const struct air_key *air_key_named(const char *path);

/* The key's name in a scene's map `group`, or NULL if it is in no such map. The wind itself is
 * `velocity` there. */
const char *air_key_name_within(const struct air_key *key, const char *group);

static inline double *air_values(const struct air *air, const struct air_key *key)
{
    return (double *)((char *)air + key->offset);
}

/* Checks the key's numbers, and stores them. */
struct place;
struct report;
int air_set(struct air *air, const struct air_key *key, const double *values, struct place place,
            struct report *report);

/* atmosphere.c */
struct atmosphere {
    double temperature, pressure, density;
};

struct atmosphere atmosphere_at(const struct air *air, double altitude);

/* magnetic_model.c. In tesla, east, north and up. */
struct vec3 earth_magnetic_field(struct geodetic where);

#endif
