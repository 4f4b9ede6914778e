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
    {"wind", "wind/linear_velocity", AT(wind), -1000, 1000, "m/s from -1000 to 1000"},
    {WIND(shear), 0, 1, "an exponent from 0 to 1, such as 0.14"},
    {WIND(height), 1e-3, 1e5, "metres from 0.001 to 100000"},
    {WIND(turbulence), 0, 100, "m/s from 0 to 100"},
    {WIND(gust), -1000, 1000, "m/s from -1000 to 1000"},
    {WIND(gust_start), 0, 1e9, "seconds from 0 to 1e9"},
    {WIND(gust_duration), 1e-3, 1e9, "seconds from 0.001 to 1e9"},
    {WIND(gust_period), 0, 1e9, "seconds up to 1e9, or 0 for a single gust"},
    {ATMOSPHERE(temperature), 150, 1000, "kelvin from 150 to 1000, such as 288.15"},
    {ATMOSPHERE(pressure), 0, 1e8, "pascals from 0 to 1e8, such as 101325"},
    {ATMOSPHERE(temperature_gradient), -0.01, 0.01, "K/m from -0.01 to 0.01, such as -0.0065"},
    {"magnetic_field", "magnetic_field", AT(magnetic_field), -100, 100,
     "tesla from -100 to 100; the Earth's is about 5e-5"},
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
