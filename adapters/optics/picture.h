/* PNG and JPEG files. */
#ifndef YOKE_OPTICS_PICTURE_H
#define YOKE_OPTICS_PICTURE_H

#include <stddef.h>
#include <stdint.h>

#include "shm/base/arena.h"
#include "shm/base/output.h"

enum { LARGEST_PICTURE = 8192 }; /* pixels a side */

struct picture {
    size_t width, height;
    uint8_t *rgb; /* rows from the top */
};

/* Recognises the format by content, and drops any alpha. */
int picture_decode(const void *bytes, size_t size, struct picture *picture, struct arena *arena,
                   struct report *report);

/* Fills in the bytes of a file whose kind is OUTPUT_PNG or OUTPUT_JPEG. */
void picture_encode(struct output_file *file, const struct picture *picture, struct arena *arena);

/* A 16-bit PNG of millimetres, of the picture's size, with 0 for what does not fit. */
void picture_encode_depth(struct output_file *file, const struct picture *picture,
                          const float *depth, struct arena *arena);

/* A 16-bit PNG with the objects as red, and the links as green. */
void picture_encode_segments(struct output_file *file, const struct picture *picture,
                             const yoke_segment *segments, struct arena *arena);

#endif
