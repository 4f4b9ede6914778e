/* Text in other encodings. */
#ifndef YOKE_MODEL_ENCODING_H
#define YOKE_MODEL_ENCODING_H

#include "shm/util/arena.h"
#include "shm/util/report.h"

/* Replaces the bytes by UTF-8 in the arena, with a NUL after it. */
int encoding_convert(const char *file, const char *encoding, char **bytes, size_t *size,
                     struct arena *arena, struct report *report);

/* The line that `at` is on, in text that starts at `start`. */
struct place place_in_text(const char *file, const char *start, const char *at);

#endif
