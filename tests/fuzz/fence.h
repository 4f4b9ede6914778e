/* For a target whose reader makes files. Linked with $(FUZZ_FENCE), it aborts before the reader
 * makes or removes anything outside a folder of its own under $TMPDIR. */
#ifndef YOKE_FUZZ_FENCE_H
#define YOKE_FUZZ_FENCE_H

#include <stddef.h>
#include <stdint.h>

/* Sets TMPDIR, and returns the path of a file in memory that holds the input. */
const char *fence_raise(const uint8_t *data, size_t size);

/* Aborts if anything was left behind. */
void fence_lower(void);

/* Begins a function that the linker's --wrap=name puts in the place of `name`. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

#endif
