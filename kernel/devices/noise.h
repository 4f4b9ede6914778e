/* Noise as a pure function of seed, signal, step and element. It has no state to save or reset, and
 * adding a sensor leaves the noise of every other as it was. */
#ifndef YOKE_DEVICES_NOISE_H
#define YOKE_DEVICES_NOISE_H

#include <stddef.h>
#include <stdint.h>

uint64_t noise_key(const char *path);

/* Adds independent normal samples with this standard deviation. */
void noise_add(uint64_t seed, uint64_t key, uint64_t step, double deviation, double *values,
               size_t count);

#endif
