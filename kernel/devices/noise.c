#include "kernel/devices/noise.h"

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

uint64_t noise_key(const char *path)
{
    uint64_t key = 0;
    while (*path)
        key = mix(key, (unsigned char)*path++);
    return key;
}

void noise_add(uint64_t seed, uint64_t key, uint64_t step, double deviation, double *values,
               size_t count)
{
    uint64_t stream = mix(mix(key, seed), step);
    for (size_t i = 0; i < count; i++) { /* Box and Muller's transform */
        double radius = sqrt(-2 * log(uniform(mix(stream, 2 * i))));
        values[i] += deviation * radius * cos(2 * M_PI * uniform(mix(stream, 2 * i + 1)));
    }
}
