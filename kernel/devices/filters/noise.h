/* Gaussian noise on any device's output. It is a pure function of seed, signal, step and element,
 * so it has no state to save or reset, and adding a sensor leaves the noise of every other as it
 * was. */
#ifndef YOKE_DEVICES_FILTERS_NOISE_H
#define YOKE_DEVICES_FILTERS_NOISE_H

#include "kernel/devices/device.h"

struct noise_filter {
    uint64_t key; /* from noise_key */
    double deviation;
    enum elements elements;
    double *values;
    size_t count;
};

uint64_t noise_key(const char *signal_path);
void noise_apply(const struct noise_filter *filter, uint64_t seed, uint64_t step);

#endif
