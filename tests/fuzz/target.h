/* What a fuzz target defines. libFuzzer calls it, or else replay.c does. */
#ifndef YOKE_FUZZ_TARGET_H
#define YOKE_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* Reads one input, and returns 0. It aborts if the reader breaks a promise. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
