#include "adapters/optics/atlas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_ORDER = 11, GROUND_ORDER = 9, CLOUD_ORDER = 8, MOST_TEXELS = 1 << 27 };

/* Two channels of a texel, each with room to be multiplied by up to 256. */
#define EVEN_BYTES 0x00ff00ffu

/* How many texels all smaller squares have together: 1 + 4 + 16 + ... */
INLINE int32_t texels_below(int32_t order)
{
    return 0x55555555 & ((1 << 2 * order) - 1);
}

static struct texture reserve(struct atlas *atlas, int32_t order)
{
    while (order > 0 && (size_t)texels_below(order + 1) + atlas->count / 4 > MOST_TEXELS / 4)
        order--;
    struct texture texture = {(int32_t)atlas->count, order};
    atlas->count += (size_t)texels_below(order + 1);
    if (!(atlas->texels = realloc(atlas->texels, atlas->count * sizeof *atlas->texels)))
        abort();
    return texture;
}

static uint32_t *square_of(const struct atlas *atlas, struct texture texture, int32_t order)
{
    return atlas->texels + texture.first + texels_below(order);
}

static void halve(struct atlas *atlas, struct texture texture)
{
    for (int32_t order = texture.order - 1; order >= 0; order--) {
        const uint32_t *from = square_of(atlas, texture, order + 1);
        uint32_t *to = square_of(atlas, texture, order);
        size_t side = (size_t)1 << order;
        for (size_t i = 0; i < side * side; i++) {
            const uint32_t *corner = from + (i >> order) * 4 * side + (i & (side - 1)) * 2;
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
static uint32_t average(const struct picture *picture, size_t column, size_t row, int32_t order)
{
    size_t left = column * picture->width, right = left + picture->width;
    size_t top = row * picture->height, bottom = top + picture->height;
    size_t sums[3] = {0};
    for (size_t y = top >> order, above = top; above < bottom; above = ++y << order) {
        size_t tall = (((y + 1) << order) < bottom ? ((y + 1) << order) : bottom) - above;
        for (size_t x = left >> order, before = left; before < right; before = ++x << order) {
            size_t wide = (((x + 1) << order) < right ? ((x + 1) << order) : right) - before;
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

struct texture atlas_add(struct atlas *atlas, const struct picture *picture)
{
    size_t longest = picture->width > picture->height ? picture->width : picture->height;
    int32_t order = 0;
    while (order < LARGEST_ORDER && (size_t)1 << order < longest)
        order++;
    struct texture texture = reserve(atlas, order);
    uint32_t *texels = square_of(atlas, texture, texture.order);
    size_t side = (size_t)1 << texture.order;
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            texels[(side - 1 - row) * side + column] = average(picture, column, row, texture.order);
    halve(atlas, texture);
    return texture;
}

/* From -1 to 1: random values on a repeating grid of 2 to the `cells`, smoothly joined. */
static float noise(uint32_t x, uint32_t y, int order, int cells)
{
    int shift = order - cells;
    uint32_t wrap = (1u << cells) - 1;
    float along[2] = {(float)(x & ((1u << shift) - 1)), (float)(y & ((1u << shift) - 1))}, sum = 0;
    for (int k = 0; k < 2; k++) {
        along[k] /= (float)(1 << shift);
        along[k] *= along[k] * (3 - 2 * along[k]);
    }
    for (uint32_t k = 0; k < 4; k++) {
        uint64_t column = ((x >> shift) + k % 2) & wrap, row = ((y >> shift) + k / 2) & wrap;
        uint64_t bits = scramble(column | row << 16 | (uint64_t)(cells * 16 + order) << 32);
        sum += ((float)(bits & 0xffff) / 32768 - 1) * (k % 2 ? along[0] : 1 - along[0]) *
               (k / 2 ? along[1] : 1 - along[1]);
    }
    return sum;
}

/* `level` plus noise of every size, each finer one `persistence` times as strong. */
static struct texture add_noise(struct atlas *atlas, int order, float level, float strength,
                                float persistence)
{
    struct texture texture = reserve(atlas, order);
    uint32_t *texels = square_of(atlas, texture, order);
    for (uint32_t i = 0; i < 1u << 2 * order; i++) {
        float value = level, weight = strength;
        for (int cells = 3; cells <= order; cells++) {
            value += weight * noise(i & ((1u << order) - 1), i >> order, order, cells);
            weight *= persistence;
        }
        texels[i] = 0x010101 * (uint32_t)(255 * smaller(larger(value, 0), 1));
    }
    halve(atlas, texture);
    return texture;
}

void atlas_start(struct atlas *atlas)
{
    *atlas = (struct atlas){0};
    reserve(atlas, 0);
    atlas->texels[0] = 0xffffff;
    atlas->ground = add_noise(atlas, GROUND_ORDER, GROUND_BRIGHTNESS, 0.035f, 1.2f);
    atlas->clouds = add_noise(atlas, CLOUD_ORDER, -0.1f, 1.1f, 0.55f);
}

void atlas_free(struct atlas *atlas)
{
    free(atlas->texels);
}

/* From a to b in 256 parts. */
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

/* Bilinear, in the square of each lane's order. Finding, fetching and blending texels are separate
 * loops, so that the first and the last become vector code. */
INLINE void sample_squares(const uint32_t *texels, const struct lookups *lookups,
                           const int32_t *orders, uint32_t *restrict colors)
{
    int32_t places[4][LANES];
    uint32_t corners[4][LANES], across[LANES], up[LANES];
    int32_t u[LANES], v[LANES];
    take_fractions(lookups->u, u);
    take_fractions(lookups->v, v);
    FOR_LANES (i) {
        int32_t order = orders[i], wrap = (1 << order) - 1;
        int32_t square = lookups->first[i] + texels_below(order);
        int32_t x = (u[i] >> (14 - order)) - 128;
        int32_t y = (v[i] >> (14 - order)) - 128;
        for (int k = 0; k < 4; k++)
            places[k][i] =
                square + ((((y >> 8) + k / 2) & wrap) << order) + (((x >> 8) + k % 2) & wrap);
        across[i] = (uint32_t)x & 255, up[i] = (uint32_t)y & 255;
    }
    for (int k = 0; k < 4; k++)
        FOR_LANES (i)
            corners[k][i] = texels[places[k][i]];
    FOR_LANES (i)
        colors[i] = blend(blend(corners[0][i], corners[1][i], across[i]),
                          blend(corners[2][i], corners[3][i], across[i]), up[i]);
}

WIDE void atlas_sample(const struct atlas *atlas, const struct lookups *lookups,
                       float rgb[3][LANES])
{
    int32_t bits[LANES], orders[2][LANES];
    uint32_t colors[2][LANES], finer[LANES];
    int32_t textured = 0, between = 0;
    memcpy(bits, lookups->footprint, sizeof bits);
    FOR_LANES (i) {
        /* The bits of a float are close enough to its logarithm: here, in 256ths of an order. */
        int32_t most = lookups->order[i], detail = (127 << 8) - ((bits[i] & INT32_MAX) >> 15);
        detail = detail < 0 ? 0 : detail;
        detail = detail > most << 8 ? most << 8 : detail;
        orders[0][i] = detail >> 8;
        orders[1][i] = (detail + 255) >> 8;
        finer[i] = (uint32_t)detail & 255;
        textured |= most;
        between |= detail & 255;
    }
    /* Many packets meet only the sky, plain colours, or textures from very near or far. */
    if (textured)
        sample_squares(atlas->texels, lookups, orders[0], colors[0]);
    else
        FOR_LANES (i)
            colors[0][i] = atlas->texels[lookups->first[i]];
    if (between)
        sample_squares(atlas->texels, lookups, orders[1], colors[1]);
    else
        memcpy(colors[1], colors[0], sizeof colors[1]);
    FOR_LANES (i) {
        uint32_t color = blend(colors[0][i], colors[1][i], finer[i]);
        for (int c = 0; c < 3; c++)
            rgb[c][i] = (float)(int32_t)(color >> 8 * c & 255) * (1.0f / 255);
    }
}
