/* The noise, bias and resolution of what a camera or a lidar measures. */
#ifndef YOKE_OPTICS_ERRORS_H
#define YOKE_OPTICS_ERRORS_H

#include <math.h>

#include "adapters/optics/textures.h"
#include "shm/yoke.h"

struct errors {
    float noise, bias, resolution;
};

static inline struct errors range_errors(const yoke_optics_info *optics)
{
    return (struct errors){(float)optics->noise, (float)optics->bias, (float)optics->resolution};
}

static inline bool errors_any(struct errors errors)
{
    return errors.noise > 0 || errors.bias != 0 || errors.resolution > 0;
}

/* By the Box-Muller transform. */
static inline float standard_normal(uint64_t key, uint64_t index)
{
    uint64_t bits = mix_bits(key + mix_bits(index + 1));
    float first = (float)((bits >> 40) + 1) * 0x1p-24f,
          second = (float)(bits & 0xffffff) * 0x1p-24f;
    return sqrtf(-2 * logf(first)) * cosf(2 * (float)M_PI * second);
}

/* What is measured, which is never below 0. `key` tells one capture's noise from every other's, and
 * `index` the values within it. */
static inline float with_errors(float value, struct errors errors, uint64_t key, uint64_t index)
{
    if (errors.noise > 0)
        value += errors.noise * standard_normal(key, index);
    value = larger(value + errors.bias, 0);
    return errors.resolution > 0 ? value - remainderf(value, errors.resolution) : value;
}

#endif
