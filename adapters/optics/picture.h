/* PNG and JPEG files. */
#ifndef YOKE_OPTICS_PICTURE_H
#define YOKE_OPTICS_PICTURE_H

#include <stddef.h>
#include <stdint.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

enum { LARGEST_PICTURE = 8192 }; /* pixels a side */

struct picture {
    size_t width, height;
    uint8_t *rgb; /* rows from the top */
};

/* Recognises the format by content, and drops any alpha. */
int picture_decode(const void *bytes, size_t size, struct picture *picture, struct arena *arena,
                   struct report *report);

/* As JPEG if the path ends in .jpg or .jpeg, else as PNG. */
int picture_save(const char *path, const struct picture *picture, struct report *report);

/* A 16-bit PNG of millimetres, with 0 for what does not fit. */
int picture_save_depth(const char *path, size_t width, size_t height, const float *depth,
                       struct report *report);

#endif
