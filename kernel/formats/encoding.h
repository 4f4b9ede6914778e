/* Text in other encodings. */
#ifndef YOKE_FORMATS_ENCODING_H
#define YOKE_FORMATS_ENCODING_H

#include "shm/base/arena.h"
#include "shm/base/report.h"

/* Replaces the bytes by UTF-8 in the arena, with a NUL after it. */
int encoding_convert(const char *file, const char *encoding, char **bytes, size_t *size,
                     struct arena *arena, struct report *report);

/* The line that `at` is on, in text that starts at `start`. */
struct place place_in_text(const char *file, const char *start, const char *at);

#endif
