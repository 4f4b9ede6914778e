/* All textures in one array, so that each ray of a packet can look at another. A texture is a
 * square whose side is a power of two, after all its halvings from 1 by 1 up. */
#ifndef YOKE_OPTICS_ATLAS_H
#define YOKE_OPTICS_ATLAS_H

#include "adapters/optics/packet.h"
#include "adapters/optics/picture.h"

struct texture {
    int32_t first; /* texel */
    int32_t order; /* the side is 2 to this power */
};

/* Zeroed, a struct texture is plain white. */
struct atlas {
    uint32_t *texels; /* red in the low byte; rows from v = 0 */
    size_t count;
    struct texture ground, clouds; /* grey, to be multiplied by a colour; red is the cover */
};

struct lookups {
    _Alignas(64) int32_t first[LANES], order[LANES];
    float u[LANES], v[LANES];
    float footprint[LANES]; /* the width to average over, in repeats */
};

/* The average of the ground's texture. */
#define GROUND_BRIGHTNESS 0.72f

void atlas_start(struct atlas *atlas);
void atlas_free(struct atlas *atlas);

/* A picture is scaled down to 2048 pixels a side, and further as the atlas fills up. */
struct texture atlas_add(struct atlas *atlas, const struct picture *picture);

/* Trilinear, repeating. Gives red, green and blue from 0 to 1. */
void atlas_sample(const struct atlas *atlas, const struct lookups *lookups, float rgb[3][LANES]);

/* Mixes the bits of a number. */
static inline uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

#endif
