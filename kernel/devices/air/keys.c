/* The settings of the air, with their defaults and their ranges. */
#include "kernel/devices/air/air.h"
#include "shm/base/number.h"
#include "shm/base/report.h"

const struct air STILL_AIR = {.height = 10,
                              .gust_duration = 4,
                              .temperature = 288.15,
                              .pressure = 101325,
                              .temperature_gradient = -0.0065,
                              .magnetic_field = {NAN, NAN, NAN}};

#define AT(member) offsetof(struct air, member), sizeof STILL_AIR.member / sizeof(double)
#define WIND(member) "wind/" #member, "wind/yoke:" #member, AT(member)
#define ATMOSPHERE(member) "atmosphere/" #member, "atmosphere/" #member, AT(member)

/* The ranges of the atmosphere keep its temperature above 0 K at every altitude. */
const struct air_key AIR_KEYS[] = {
    {"wind", "wind/linear_velocity", AT(wind), -1000, 1000, "m/s from -1000 to 1000",
     .help = "The mean wind east, north and up, in m/s."},
    {WIND(shear), 0, 1, "an exponent from 0 to 1, such as 0.14",
     .help = "The level wind at z is the mean times (z / `height`) to this power; 0.14 suits open "
             "land, and 0.3 a town."},
    {WIND(height), 1e-3, 1e5, "metres from 0.001 to 100000",
     .help = "The height in metres at which the wind has its mean."},
    {WIND(turbulence), 0, 100, "m/s from 0 to 100",
     .help = "The standard deviation of the upward wind in m/s; 0.8 is light, 1.5 moderate and 2.3 "
             "severe."},
    {WIND(gust), -1000, 1000, "m/s from -1000 to 1000",
     .help = "The peak of a gust that is added to the wind, and rises and falls as 1 - cos."},
    {WIND(gust_start), 0, 1e9, "seconds from 0 to 1e9",
     .help = "The simulated time at which the gust starts."},
    {WIND(gust_duration), 1e-3, 1e9, "seconds from 0.001 to 1e9",
     .help = "The seconds for which it blows."},
    {WIND(gust_period), 0, 1e9, "seconds up to 1e9, or 0 for a single gust",
     .help = "The seconds after which it comes again; with 0 it comes once."},
    {ATMOSPHERE(temperature), 150, 1000, "kelvin from 150 to 1000, such as 288.15",
     .help = "The temperature at sea level, in kelvin."},
    {ATMOSPHERE(pressure), 0, 1e8, "pascals from 0 to 1e8, such as 101325",
     .help = "The pressure at sea level in pascals; 0 is a vacuum."},
    {ATMOSPHERE(temperature_gradient), -0.01, 0.01, "K/m from -0.01 to 0.01, such as -0.0065",
     .help = "The change of temperature with altitude up to 11 km, in K/m."},
    {"magnetic_field", "magnetic_field", AT(magnetic_field), -100, 100,
     "tesla from -100 to 100; the Earth's is about 5e-5", NULL},
    {0},
};

const struct air_key *air_key_named(const char *path)
{
    const struct air_key *key = AIR_KEYS;
    if (!strcmp(path, "wind/velocity")) /* as a scene calls the mean wind */
        path = "wind";
    while (key->path && strcmp(key->path, path) != 0)
        key++;
    return key->path ? key : NULL;
}

const char *air_key_name_within(const struct air_key *key, const char *group)
{
    size_t length = strlen(group);
    if (strncmp(key->path, group, length) != 0)
        return NULL;
    return key->path[length] ? key->path + length + 1 : "velocity";
}

int air_set(struct air *air, const struct air_key *key, const double *values, struct place place,
            struct report *report)
{
    for (size_t i = 0; i < key->count; i++)
        if (!(values[i] >= key->least && values[i] <= key->most))
            return report_error(report, place, "'%s' is %s; expected %s", key->path,
                                NUMBER(values[i]), key->expected);
    memcpy(air_values(air, key), values, key->count * sizeof *values);
    return 0;
}
