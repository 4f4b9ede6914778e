#include "adapters/optics/textures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_LEVEL = 11, GROUND_LEVEL = 9, CLOUD_LEVEL = 8, MOST_TEXELS = 1 << 27 };

/* Two channels of a texel, each with room to be multiplied by up to 256. */
#define EVEN_BYTES 0x00ff00ffu

/* The number of texels in all lower levels: 1 + 4 + 16 + ..., which is 0101...01 in binary. */
INLINE int32_t texels_below(int32_t level)
{
    return 0x55555555 & ((1 << 2 * level) - 1);
}

static struct texture reserve(struct texture_store *textures, int32_t level)
{
    while (level > 0 && (size_t)texels_below(level + 1) + textures->count / 4 > MOST_TEXELS / 4)
        level--;
    struct texture texture = {(int32_t)textures->count, level};
    textures->count += (size_t)texels_below(level + 1);
    if (!(textures->texels = realloc(textures->texels, textures->count * sizeof *textures->texels)))
        abort();
    return texture;
}

static uint32_t *texels_of(const struct texture_store *textures, struct texture texture,
                           int32_t level)
{
    return textures->texels + texture.first + texels_below(level);
}

static void build_mipmaps(struct texture_store *textures, struct texture texture)
{
    for (int32_t level = texture.level - 1; level >= 0; level--) {
        const uint32_t *from = texels_of(textures, texture, level + 1);
        uint32_t *to = texels_of(textures, texture, level);
        size_t side = (size_t)1 << level;
        for (size_t i = 0; i < side * side; i++) {
            const uint32_t *corner = from + (i >> level) * 4 * side + (i & (side - 1)) * 2;
            uint32_t even = 0x00020002, odd = even;
            for (size_t k = 0; k < 4; k++) {
                uint32_t texel = corner[k / 2 * 2 * side + k % 2];
                even += texel & EVEN_BYTES;
                odd += texel >> 8 & EVEN_BYTES;
            }
            to[i] = (even >> 2 & EVEN_BYTES) | (odd >> 2 & EVEN_BYTES) << 8;
        }
    }
}

/* The average of the pixels under one texel, by the area that each covers. */
static uint32_t average(const struct picture *picture, size_t column, size_t row, int32_t level)
{
    size_t left = column * picture->width, right = left + picture->width;
    size_t top = row * picture->height, bottom = top + picture->height;
    size_t sums[3] = {0};
    for (size_t y = top >> level, above = top; above < bottom; above = ++y << level) {
        size_t tall = (((y + 1) << level) < bottom ? ((y + 1) << level) : bottom) - above;
        for (size_t x = left >> level, before = left; before < right; before = ++x << level) {
            size_t wide = (((x + 1) << level) < right ? ((x + 1) << level) : right) - before;
            for (size_t c = 0; c < 3; c++)
                sums[c] += wide * tall * picture->rgb[3 * (y * picture->width + x) + c];
        }
    }
    uint32_t texel = 0;
    for (int c = 0; c < 3; c++)
        texel |= (uint32_t)lround((double)sums[c] / (double)(picture->width * picture->height))
                 << 8 * c;
    return texel;
}

struct texture textures_add(struct texture_store *textures, const struct picture *picture)
{
    size_t longest = picture->width > picture->height ? picture->width : picture->height;
    int32_t level = 0;
    while (level < LARGEST_LEVEL && (size_t)1 << level < longest)
        level++;
    struct texture texture = reserve(textures, level);
    uint32_t *texels = texels_of(textures, texture, texture.level);
    size_t side = (size_t)1 << texture.level;
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            texels[(side - 1 - row) * side + column] = average(picture, column, row, texture.level);
    build_mipmaps(textures, texture);
    return texture;
}

/* Value noise from -1 to 1, on a repeating grid of 2^cells a side, blended with the smoothstep 3t^2
 * - 2t^3. */
static float noise(uint32_t x, uint32_t y, int level, int cells)
{
    int shift = level - cells;
    uint32_t wrap = (1u << cells) - 1;
    float along[2] = {(float)(x & ((1u << shift) - 1)), (float)(y & ((1u << shift) - 1))}, sum = 0;
    for (int k = 0; k < 2; k++) {
        along[k] /= (float)(1 << shift);
        along[k] *= along[k] * (3 - 2 * along[k]);
    }
    for (uint32_t k = 0; k < 4; k++) {
        uint64_t column = ((x >> shift) + k % 2) & wrap, row = ((y >> shift) + k / 2) & wrap;
        uint64_t bits = mix_bits(column | row << 16 | (uint64_t)(cells * 16 + level) << 32);
        sum += ((float)(bits & 0xffff) / 32768 - 1) * (k % 2 ? along[0] : 1 - along[0]) *
               (k / 2 ? along[1] : 1 - along[1]);
    }
    return sum;
}

/* Fractal noise: `mean` plus octaves, each `persistence` times as strong as the one before. */
static struct texture add_noise(struct texture_store *textures, int level, float mean,
                                float strength, float persistence)
{
    struct texture texture = reserve(textures, level);
    uint32_t *texels = texels_of(textures, texture, level);
    for (uint32_t i = 0; i < 1u << 2 * level; i++) {
        float value = mean, weight = strength;
        for (int cells = 3; cells <= level; cells++) {
            value += weight * noise(i & ((1u << level) - 1), i >> level, level, cells);
            weight *= persistence;
        }
        texels[i] = 0x010101 * (uint32_t)(255 * smaller(larger(value, 0), 1));
    }
    build_mipmaps(textures, texture);
    return texture;
}

void textures_start(struct texture_store *textures)
{
    *textures = (struct texture_store){0};
    reserve(textures, 0);
    textures->texels[0] = 0xffffff;
    textures->ground = add_noise(textures, GROUND_LEVEL, GROUND_BRIGHTNESS, 0.035f, 1.2f);
    textures->clouds = add_noise(textures, CLOUD_LEVEL, -0.1f, 1.1f, 0.55f);
}

void textures_free(struct texture_store *textures)
{
    free(textures->texels);
}

/* Interpolates two texels, by part / 256 of the way from a to b. */
INLINE uint32_t blend(uint32_t a, uint32_t b, uint32_t part)
{
    uint32_t even = (a & EVEN_BYTES) * (256 - part) + (b & EVEN_BYTES) * part + 0x00800080;
    uint32_t green = (a & 0xff00) * (256 - part) + (b & 0xff00) * part + 0x8000;
    return (even >> 8 & EVEN_BYTES) | (green >> 8 & 0xff00);
}

/* The fraction of each coordinate, in 22 bits. The first sum rounds it to a whole number, and the
 * second puts what is left into the low bits of a float; so any input gives a valid place. */
INLINE void take_fractions(const float *coordinates, int32_t *fractions)
{
    float shifted[LANES];
    FOR_LANES (i)
        shifted[i] = coordinates[i] - (coordinates[i] + 0x1.8p23f - 0x1.8p23f) + 3;
    memcpy(fractions, shifted, sizeof shifted);
    FOR_LANES (i)
        fractions[i] &= 0x3fffff;
}

/* Samples each lane's own level. Addressing, fetching and blending are separate loops, so that the
 * first and the last are vectorised. */
INLINE void sample_bilinear(const uint32_t *texels, const struct lookups *lookups,
                            const int32_t *levels, uint32_t *restrict colors)
{
    int32_t places[4][LANES];
    uint32_t corners[4][LANES], across[LANES], up[LANES];
    int32_t u[LANES], v[LANES];
    take_fractions(lookups->u, u);
    take_fractions(lookups->v, v);
    FOR_LANES (i) {
        int32_t level = levels[i], wrap = (1 << level) - 1;
        int32_t square = lookups->first[i] + texels_below(level);
        int32_t x = (u[i] >> (14 - level)) - 128;
        int32_t y = (v[i] >> (14 - level)) - 128;
        for (int k = 0; k < 4; k++)
            places[k][i] =
                square + ((((y >> 8) + k / 2) & wrap) << level) + (((x >> 8) + k % 2) & wrap);
        across[i] = (uint32_t)x & 255, up[i] = (uint32_t)y & 255;
    }
    /* Volatile, since the compiler's own gather takes each place out of a vector, which is slower.
     */
    const volatile uint32_t *from = (uint32_t *)places;
#pragma GCC unroll 64
    for (int i = 0; i < 4 * LANES; i++)
        corners[i / LANES][i % LANES] = texels[from[i]];
    FOR_LANES (i)
        colors[i] = blend(blend(corners[0][i], corners[1][i], across[i]),
                          blend(corners[2][i], corners[3][i], across[i]), up[i]);
}

VECTORISED void textures_sample(const struct texture_store *textures, const struct lookups *lookups,
                                float rgb[3][LANES])
{
    int32_t bits[LANES], levels[2][LANES];
    uint32_t colors[2][LANES], finer[LANES];
    int32_t textured = 0, between = 0;
    memcpy(bits, lookups->footprint, sizeof bits);
    FOR_LANES (i) {
        /* The wanted level is -log2(footprint), here in 256ths. A float's bits, less the exponent's
         * bias of 127, approximate its log2 well enough. */
        int32_t most = lookups->level[i], detail = (127 << 8) - ((bits[i] & INT32_MAX) >> 15);
        detail = detail < 0 ? 0 : detail;
        detail = detail > most << 8 ? most << 8 : detail;
        levels[0][i] = detail >> 8;
        levels[1][i] = (detail + 255) >> 8;
        finer[i] = (uint32_t)detail & 255;
        textured |= most;
        between |= detail & 255;
    }
    /* Many packets meet only the sky, plain colours, or textures from very near or far. */
    if (textured)
        sample_bilinear(textures->texels, lookups, levels[0], colors[0]);
    else
        FOR_LANES (i)
            colors[0][i] = textures->texels[lookups->first[i]];
    if (between)
        sample_bilinear(textures->texels, lookups, levels[1], colors[1]);
    else
        memcpy(colors[1], colors[0], sizeof colors[1]);
    FOR_LANES (i) {
        uint32_t color = blend(colors[0][i], colors[1][i], finer[i]);
        for (int c = 0; c < 3; c++)
            rgb[c][i] = (float)(int32_t)(color >> 8 * c & 255) * (1.0f / 255);
    }
}
