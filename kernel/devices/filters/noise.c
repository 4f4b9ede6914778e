#include "kernel/devices/filters/noise.h"

#include <math.h>

/* One round of SplitMix64. */
static uint64_t mix(uint64_t state, uint64_t word)
{
    uint64_t z = state + (word + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* In (0, 1]. */
static double uniform(uint64_t bits)
{
    return (double)((bits >> 11) + 1) * 0x1p-53;
}

uint64_t noise_key(const char *signal_path)
{
    uint64_t key = 0;
    while (*signal_path)
        key = mix(key, (unsigned char)*signal_path++);
    return key;
}

/* By Box and Muller's transform. */
static void add_normal(uint64_t stream, double deviation, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double radius = sqrt(-2 * log(uniform(mix(stream, 2 * i))));
        values[i] += deviation * radius * cos(2 * M_PI * uniform(mix(stream, 2 * i + 1)));
    }
}

void noise_apply(const struct noise_filter *filter, uint64_t seed, uint64_t step)
{
    uint64_t stream = mix(mix(filter->key, seed), step);
    double *values = filter->values, metres[3] = {0};
    if (filter->elements != ELEMENTS_FIX) {
        add_normal(stream, filter->deviation, values, filter->count);
        return;
    }
    add_normal(stream, filter->deviation, metres, 3);
    struct geodetic fix =
        geodetic_of((struct geodetic){values[0], values[1], values[2]}, vec3_load(metres));
    vec3_store(values, (struct vec3){fix.latitude, fix.longitude, fix.altitude});
}
