/* All textures in one array, so that each ray of a packet can sample a different one. A texture is
 * a square mipmap. Its level n has 2^n texels a side, and the levels are stored from 0 upwards. */
#ifndef YOKE_OPTICS_TEXTURES_H
#define YOKE_OPTICS_TEXTURES_H

#include "adapters/optics/packet.h"
#include "adapters/optics/picture.h"

struct texture {
    int32_t first; /* its offset in the store */
    int32_t level; /* of its largest image */
};

/* Zeroed, a struct texture is plain white. */
struct texture_store {
    uint32_t *texels; /* red in the low byte; rows from v = 0 */
    size_t count;
    struct texture ground, clouds; /* grey, to be multiplied by a colour; red is the cover */
};

struct lookups {
    _Alignas(64) int32_t first[LANES], level[LANES];
    float u[LANES], v[LANES];
    float footprint[LANES]; /* the width to average over, in repeats */
};

/* The average of the ground's texture. */
#define GROUND_BRIGHTNESS 0.72f

void textures_start(struct texture_store *textures);
void textures_free(struct texture_store *textures);

/* A picture is scaled down to 2048 pixels a side, and further as the store fills up. */
struct texture textures_add(struct texture_store *textures, const struct picture *picture);

/* Trilinear, repeating. Gives red, green and blue from 0 to 1. */
void textures_sample(const struct texture_store *textures, const struct lookups *lookups,
                     float rgb[3][LANES]);

/* A hash of 64 bits: each bit of the input affects every bit of the output. */
static inline uint64_t mix_bits(uint64_t x)
{
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

#endif
