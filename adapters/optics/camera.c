#include "adapters/optics/camera.h"

#include <string.h>

#include "adapters/optics/errors.h"

enum { TILE = 4, CELL = 8 }; /* pixels along a side of a packet, and of a cell of the raster */

/* Colours are gamma-encoded, as a display takes them, so they are scaled by the square root of the
 * light. */
static const float SUN_LIGHT[3] = {1.10f, 1.00f, 0.82f};
static const float SKY_LIGHT[3] = {0.24f, 0.29f, 0.40f};    /* on what faces up */
static const float GROUND_LIGHT[3] = {0.29f, 0.27f, 0.23f}; /* on what faces down */
static const float ZENITH[3] = {0.26f, 0.48f, 0.85f}, HORIZON[3] = {0.80f, 0.87f, 0.94f};

#define HAZE_DISTANCE 500.0f /* metres at which a surface is half hidden by haze */
#define CLOUD_REPEATS 0.11f  /* of their texture, in a distance equal to their height */

struct projection {
    const struct camera_capture *capture;
    float eye[3], forward[3], right[3],
        down[3]; /* the last two for a pixel, or for a unit of `rays` */
    float pixel; /* its size, one metre ahead */
    float near, far;
    float (*rays)[2]; /* of a lens that distorts, else NULL */
};

struct tile {
    struct RTCRayHit16 rays;
    struct hits hits;
    struct pixels pixels;
    float distance[LANES];
    float slant[LANES]; /* depth over distance */
    float sun[LANES];   /* the cosine at which sunlight arrives; 0 in shadow */
    float texture[3][LANES];
    int32_t bytes[3][LANES];
};

/* Pixels with no ray, and those beyond the image's edge, look straight ahead. */
INLINE void look_through_lens(const struct projection *projection, size_t column, size_t row,
                              float *restrict across, float *restrict down)
{
    const yoke_optics_info *optics = projection->capture->optics;
    FOR_LANES (i) {
        size_t x = column + (size_t)i % TILE, y = row + (size_t)i / TILE;
        const float *ray = x < optics->width && y < optics->height
                               ? projection->rays[y * optics->width + x]
                               : NULL;
        across[i] = ray && !isnan(ray[0]) ? ray[0] : 0;
        down[i] = ray && !isnan(ray[0]) ? ray[1] : 0;
    }
}

INLINE void aim(const struct projection *projection, size_t column, size_t row,
                struct tile *restrict tile)
{
    struct RTCRay16 *ray = &tile->rays.ray;
    float left = (float)column - (float)projection->capture->optics->cx;
    float top = (float)row - (float)projection->capture->optics->cy;
    float *across = tile->pixels.x, *down = tile->pixels.y;
    FOR_LANES (i)
        across[i] = left + (float)(i % TILE), down[i] = top + (float)(i >> 2);
    if (projection->rays)
        look_through_lens(projection, column, row, across, down);
    FOR_LANES (i) {
        float way[3];
        for (int k = 0; k < 3; k++)
            way[k] = projection->forward[k] + across[i] * projection->right[k] +
                     down[i] * projection->down[k];
        float length = tile->pixels.length[i] =
            sqrtf(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);
        float slant = tile->slant[i] = 1 / length;
        ray->org_x[i] = projection->eye[0], ray->org_y[i] = projection->eye[1],
        ray->org_z[i] = projection->eye[2];
        ray->dir_x[i] = way[0] * slant, ray->dir_y[i] = way[1] * slant;
        ray->dir_z[i] = way[2] * slant;
        ray->tnear[i] = projection->near * length, ray->tfar[i] = projection->far * length;
        ray->time[i] = 0;
    }
}

INLINE void cast_shadows(const struct projection *projection, struct tile *restrict tile)
{
    const struct RTCRay16 *ray = &tile->rays.ray;
    const struct hits *hits = &tile->hits;
    float offset =
        fabsf(projection->eye[0]) + fabsf(projection->eye[1]) + fabsf(projection->eye[2]);
    struct RTCRay16 shadow;
    int any = 0;
    FOR_LANES (i) {
        float x = hits->normal[0][i], y = hits->normal[1][i], z = hits->normal[2][i];
        tile->sun[i] = x * TO_SUN[0] + y * TO_SUN[1] + z * TO_SUN[2];
        int32_t faces_sun = -(tile->sun[i] > 0);
        any |= faces_sun;
        /* Starts clear of the surface by more than its position was rounded. */
        float distance = pick(faces_sun, tile->distance[i], 0);
        float lift = 1e-4f + 1e-4f * distance + 1e-6f * offset;
        shadow.org_x[i] = ray->org_x[i] + distance * ray->dir_x[i] + lift * x;
        shadow.org_y[i] = ray->org_y[i] + distance * ray->dir_y[i] + lift * y;
        shadow.org_z[i] = ray->org_z[i] + distance * ray->dir_z[i] + lift * z;
        shadow.tfar[i] = pick(faces_sun, INFINITY, -INFINITY);
    }
    if (any)
        view_find_shadows(projection->capture->view, &shadow);
    FOR_LANES (i)
        tile->sun[i] = pick(-(shadow.tfar[i] > 0), tile->sun[i], 0);
}

/* Rays that met nothing look up the clouds, which go by direction alone, as if infinitely far. */
INLINE void look_at_clouds(const struct projection *projection, struct tile *restrict tile)
{
    const struct RTCRay16 *ray = &tile->rays.ray;
    struct lookups *lookups = &tile->hits.lookups;
    struct texture clouds = projection->capture->view->world->textures.clouds;
    FOR_LANES (i) {
        int32_t sky = -(tile->distance[i] == INFINITY);
        float reach = 1 / (fabsf(ray->dir_z[i]) + 0.12f), scale = CLOUD_REPEATS * reach;
        lookups->u[i] = pick(sky, ray->dir_x[i] * scale, lookups->u[i]);
        lookups->v[i] = pick(sky, ray->dir_y[i] * scale, lookups->v[i]);
        lookups->footprint[i] = pick(sky, projection->pixel * scale * reach, lookups->footprint[i]);
        lookups->first[i] = pick_whole(sky, clouds.first, lookups->first[i]);
        lookups->level[i] = pick_whole(sky, clouds.level, lookups->level[i]);
    }
}

INLINE float mix(float a, float b, float part)
{
    return a + (b - a) * part;
}

/* The flags are constants, so that a tile of only sky or only surfaces leaves out the other. */
INLINE void shade(struct tile *restrict tile, bool has_sky, bool has_surface)
{
    const struct RTCRay16 *ray = &tile->rays.ray;
    const struct hits *hits = &tile->hits;
    FOR_LANES (i) {
        float up = larger(ray->dir_z[i], 0), low = (1 - up) * (1 - up) * (1 - up);
        float sunward =
            ray->dir_x[i] * TO_SUN[0] + ray->dir_y[i] * TO_SUN[1] + ray->dir_z[i] * TO_SUN[2];
        float glare = smaller(0.0006f / (1.0004f - sunward), 1);
        float white = larger(tile->texture[0][i] * smaller(8 * up, 0.95f), glare);
        float haze = tile->distance[i] * (1 / HAZE_DISTANCE), clear = 1 / (1 + haze * haze);
        /* A broad, faint highlight shows a shape's curvature. */
        float mirrored = larger(2 * tile->sun[i] * hits->facing[i] + sunward, 0.1f);
        mirrored *= mirrored, mirrored *= mirrored, mirrored *= mirrored;
        float shine = 0.09f * mirrored * mirrored * smaller(4 * tile->sun[i], 1);
        /* The sky is brighter on one side, which tells faces in shadow apart. */
        float ambient = 1 + 0.2f * hits->normal[0][i] - 0.08f * hits->normal[1][i];
        for (int c = 0; c < 3; c++) {
            float light = tile->sun[i] * SUN_LIGHT[c] + ambient * mix(GROUND_LIGHT[c], SKY_LIGHT[c],
                                                                      (hits->normal[2][i] + 1) / 2);
            float surface = hits->color[c][i] * tile->texture[c][i] * sqrtf(light) + shine;
            float sky = mix(mix(ZENITH[c], HORIZON[c], low), 1, white);
            bool is_sky = !has_surface || (has_sky && tile->distance[i] == INFINITY);
            float seen = is_sky ? sky : mix(HORIZON[c], surface, clear);
            tile->bytes[c][i] = (int32_t)(255 * smaller(larger(seen, 0), 1) + 0.5f);
        }
    }
}

INLINE void paint(const struct projection *projection, bool has_surface, struct tile *restrict tile)
{
    int has_sky = 0;
    FOR_LANES (i)
        has_sky |= tile->distance[i] == INFINITY;
    if (has_surface)
        cast_shadows(projection, tile);
    if (has_sky)
        look_at_clouds(projection, tile);
    textures_sample(&projection->capture->view->world->textures, &tile->hits.lookups,
                    tile->texture);
    if (!has_surface)
        shade(tile, true, false);
    else if (!has_sky)
        shade(tile, false, true);
    else
        shade(tile, true, true);
}

/* Copies a tile's pixels, of `size` bytes each, into an image. */
INLINE void store(const yoke_optics_info *optics, size_t column, size_t row, const void *from,
                  size_t size, void *image)
{
    size_t width = optics->width, height = optics->height;
    for (size_t y = 0; y < TILE && row + y < height; y++) {
        char *to = (char *)image + ((row + y) * width + column) * size;
        if (column + TILE <= width) /* the usual case, in a copy of a known size */
            memcpy(to, (const char *)from + y * TILE * size, TILE * size);
        else
            memcpy(to, (const char *)from + y * TILE * size, (width - column) * size);
    }
}

INLINE void render_tile(const struct projection *projection, size_t column, size_t row,
                        struct tile *restrict tile)
{
    const struct camera_capture *capture = projection->capture;
    aim(projection, column, row, tile);
    view_trace(capture->view, projection->rays ? NULL : &tile->pixels, &tile->rays, tile->distance);
    float depth[LANES];
    FOR_LANES (i) {
        int32_t too_near = -(tile->distance[i] < tile->rays.ray.tnear[i]);
        depth[i] = pick(too_near, -INFINITY, tile->distance[i] * tile->slant[i]); /* REP 117 */
    }
    store(capture->optics, column, row, depth, sizeof *depth, capture->depth);
    if (!capture->rgb && !capture->segments)
        return;
    bool has_surface = view_describe(capture->view, &tile->rays, projection->pixel, &tile->hits);
    if (capture->segments)
        store(capture->optics, column, row, tile->hits.segment, sizeof(yoke_segment),
              capture->segments);
    if (!capture->rgb)
        return;
    paint(projection, has_surface, tile);
    uint8_t rgb[LANES][3];
    FOR_LANES (i)
        for (int c = 0; c < 3; c++)
            rgb[i][c] = (uint8_t)tile->bytes[c][i];
    store(capture->optics, column, row, rgb, sizeof *rgb, capture->rgb);
}

/* Turns the true pixels of a strip into what the camera measures. */
static void measure_strip(const struct projection *projection, size_t strip)
{
    const struct camera_capture *capture = projection->capture;
    const yoke_optics_info *optics = capture->optics;
    struct errors of_depth = range_errors(optics);
    struct errors of_color = {255 * (float)optics->color_noise, 255 * (float)optics->color_bias,
                              255 * (float)optics->color_resolution};
    bool limited = optics->min_depth > optics->min_range || optics->max_depth < optics->max_range;
    if (!limited && !projection->rays && !errors_any(of_depth) && !errors_any(of_color))
        return;
    size_t rows = (strip + 1) * TILE < optics->height ? (strip + 1) * TILE : optics->height;
    for (size_t at = strip * TILE * optics->width; at < rows * optics->width; at++) {
        float *depth = &capture->depth[at];
        uint8_t *rgb = capture->rgb ? capture->rgb + 3 * at : (uint8_t[3]){0};
        if (limited && (*depth < optics->min_depth || *depth > optics->max_depth))
            *depth = *depth < optics->min_depth ? -INFINITY : INFINITY;
        if (isfinite(*depth))
            *depth = with_errors(*depth, of_depth, capture->noise_key, 4 * at + 3);
        if (projection->rays && isnan(projection->rays[at][0])) {
            *depth = NAN;
            memset(rgb, 0, 3);
            if (capture->segments)
                capture->segments[at] = (yoke_segment){0};
        }
        for (size_t c = 0; c < 3 && errors_any(of_color); c++)
            rgb[c] = (uint8_t)lroundf(
                smaller(with_errors(rgb[c], of_color, capture->noise_key, 4 * at + c), 255));
    }
}

VECTORISED static void render_strip(void *context, size_t thread, size_t strip)
{
    (void)thread;
    const struct projection projection = *(const struct projection *)context;
    struct tile tile = {0};
    for (size_t column = 0; column < projection.capture->optics->width; column += TILE)
        render_tile(&projection, column, strip * TILE, &tile);
    measure_strip(&projection, strip);
}

static struct vec3 widen(const float v[3])
{
    return (struct vec3){v[0], v[1], v[2]};
}

/* Inverts aim(): the point eye + W forward + X right + Y down is seen at (X / W, Y / W). */
static struct raster_grid grid_of(const struct projection *projection)
{
    const yoke_optics_info *optics = projection->capture->optics;
    struct vec3 axes[3] = {widen(projection->right), widen(projection->down),
                           widen(projection->forward)};
    double volume = vec3_dot(axes[0], vec3_cross(axes[1], axes[2]));
    struct raster_grid grid = {.constants[3] = 1,
                               .corner = {(float)(-optics->cx - 0.5), (float)(-optics->cy - 0.5)},
                               .cell_size = CELL,
                               .counts = {(int32_t)((optics->width + CELL - 1) / CELL),
                                          (int32_t)((optics->height + CELL - 1) / CELL)}};
    for (int k = 0; k < 3; k++) {
        grid.rows[k] = vec3_scale(vec3_cross(axes[(k + 1) % 3], axes[(k + 2) % 3]), 1 / volume);
        grid.constants[k] = -vec3_dot(grid.rows[k], widen(projection->eye));
    }
    return grid;
}

void camera_render(const struct camera_capture *capture, struct thread_pool *pool)
{
    const yoke_optics_info *optics = capture->optics;
    double pixel = 1 / optics->fx, tall = 1 / optics->fy;
    struct projection projection = {.capture = capture,
                                    .pixel = (float)pixel,
                                    .near = (float)optics->min_range,
                                    .far = (float)fmin(optics->max_range, FURTHEST),
                                    .rays = capture->lens ? capture->lens->rays : NULL};
    struct vec3 right = {0, -pixel, 0}, down = {0, optics->skew * pixel * tall, -tall};
    if (projection.rays)
        right = (struct vec3){0, -1, 0}, down = (struct vec3){0, 0, -1};
    struct quat turn = capture->pose.rotation;
    vec3_narrow(projection.eye, clamp_to_traceable(capture->pose.position));
    vec3_narrow(projection.forward, quat_rotate(turn, (struct vec3){1, 0, 0}));
    vec3_narrow(projection.right, quat_rotate(turn, right));
    vec3_narrow(projection.down, quat_rotate(turn, down));
    struct raster_grid grid = grid_of(&projection);
    if (!projection.rays)
        view_project(capture->view, &grid);
    run_on(pool, render_strip, &projection, (optics->height + TILE - 1) / TILE);
}
