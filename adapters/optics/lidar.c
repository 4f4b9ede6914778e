#include "adapters/optics/lidar.h"

#include <string.h>

#include "adapters/optics/errors.h"

#define BEAM_SPREAD 0.003f     /* radians */
#define WHITE_INTENSITY 100.0f /* of a matt white surface met squarely, as on a Velodyne */

/* The sensor's frame at the time of each of a packet's columns. */
struct column_frames {
    float origin[3][LANES], outward[3][LANES], up[3][LANES];
    float fraction[LANES]; /* of the sweep */
};

static size_t sector_count(const yoke_optics_info *optics)
{
    return (optics->width + LANES - 1) / LANES;
}

/* Clockwise seen from above. A part of a circle has a column on each edge. */
static double azimuth_of(const yoke_optics_info *optics, size_t column)
{
    double gaps = (double)optics->width - (optics->fov < 2 * M_PI - 1e-3);
    return optics->heading + (gaps > 0 ? optics->fov * (0.5 - (double)column / gaps) : 0);
}

static struct cos_sin cos_sin_of(double angle)
{
    return (struct cos_sin){(float)cos(angle), (float)sin(angle)};
}

struct lidar lidar_new(const yoke_optics_info *optics, struct arena *arena)
{
    size_t sectors = sector_count(optics);
    struct lidar lidar = {*optics,
                          ARENA_NEW(arena, struct cos_sin, sectors * LANES),
                          ARENA_NEW(arena, struct cos_sin, optics->height),
                          ARENA_NEW(arena, struct returns, sectors * optics->height),
                          ARENA_NEW(arena, size_t, sectors),
                          ARENA_NEW(arena, bool, sectors)};
    lidar.optics.elevations = NULL; /* it would not outlive the directory */
    for (size_t i = 0; i < sectors * LANES; i++)
        lidar.azimuths[i] = cos_sin_of(azimuth_of(optics, i));
    for (size_t i = 0; i < optics->height; i++)
        lidar.elevations[i] = cos_sin_of(optics->elevations[i]);
    return lidar;
}

static void find_column_frames(const struct sweep *sweep, size_t first_column,
                               struct column_frames *frames)
{
    FOR_LANES (i) {
        size_t column = first_column + (size_t)i;
        double fraction = (double)column / (double)sweep->lidar->optics.width;
        fraction = fraction < 1 && !sweep->lidar->optics.instant ? fraction : 1;
        struct cos_sin azimuth = sweep->lidar->azimuths[column];
        struct pose pose;
        trajectory_at(sweep->path, fraction, sweep->copy, 1, &pose);
        float origin[3], outward[3], up[3];
        vec3_narrow(origin, clamp_to_traceable(pose.position));
        vec3_narrow(outward,
                    quat_rotate(pose.rotation, (struct vec3){azimuth.cosine, azimuth.sine, 0}));
        vec3_narrow(up, quat_rotate(pose.rotation, (struct vec3){0, 0, 1}));
        for (int k = 0; k < 3; k++) {
            frames->origin[k][i] = origin[k];
            frames->outward[k][i] = outward[k];
            frames->up[k][i] = up[k];
        }
        frames->fraction[i] = (float)fraction;
    }
}

/* A packet is neighbouring columns of one ring, which lie much closer together than the rings of
 * one column. */
VECTORISED static void cast_ring(const struct sweep *sweep, const struct column_frames *frames,
                                 size_t ring, struct returns *restrict returns)
{
    const yoke_optics_info *optics = &sweep->lidar->optics;
    struct cos_sin tilt = sweep->lidar->elevations[ring];
    float near = (float)optics->min_range, far = (float)fmin(optics->max_range, FURTHEST);
    struct RTCRayHit16 rays;
    struct RTCRay16 *ray = &rays.ray;
    FOR_LANES (i) {
        ray->org_x[i] = frames->origin[0][i];
        ray->org_y[i] = frames->origin[1][i];
        ray->org_z[i] = frames->origin[2][i];
        ray->dir_x[i] = frames->outward[0][i] * tilt.cosine + frames->up[0][i] * tilt.sine;
        ray->dir_y[i] = frames->outward[1][i] * tilt.cosine + frames->up[1][i] * tilt.sine;
        ray->dir_z[i] = frames->outward[2][i] * tilt.cosine + frames->up[2][i] * tilt.sine;
        ray->tnear[i] = near, ray->tfar[i] = far;
        ray->time[i] = frames->fraction[i];
    }
    struct hits hits;
    float texture[3][LANES];
    view_trace(sweep->view, NULL, &rays, returns->range);
    if (!view_describe(sweep->view, &rays, BEAM_SPREAD, &hits))
        return;
    textures_sample(&sweep->view->world->textures, &hits.lookups, texture);
    FOR_LANES (i) {
        float grey = 0.3f * hits.color[0][i] * texture[0][i] +
                     0.59f * hits.color[1][i] * texture[1][i] +
                     0.11f * hits.color[2][i] * texture[2][i];
        returns->range[i] = pick(-(returns->range[i] < near), -INFINITY, returns->range[i]);
        returns->intensity[i] = WHITE_INTENSITY * smaller(grey, 1) * hits.facing[i];
    }
}

/* Writes a sector's points at the offset that they would have if every earlier ray had hit.
 * lidar_sweep() closes the gaps. */
static void sweep_sector(void *context, size_t thread, size_t sector)
{
    (void)thread;
    const struct sweep *sweep = context;
    const struct lidar *lidar = sweep->lidar;
    size_t first = sector * LANES, rings = lidar->optics.height;
    size_t columns = lidar->optics.width - first < LANES ? lidar->optics.width - first : LANES;
    struct returns *returns = lidar->returns + sector * rings;
    struct column_frames frames;
    find_column_frames(sweep, first, &frames);
    for (size_t ring = 0; ring < rings; ring++)
        cast_ring(sweep, &frames, ring, &returns[ring]);
    yoke_point *start = sweep->points + first * rings, *point = start;
    struct errors errors = range_errors(&lidar->optics);
    bool is_exact = !errors_any(errors), blocked = false;
    for (size_t i = 0; i < columns; i++) {
        struct cos_sin azimuth = lidar->azimuths[first + i];
        float time = frames.fraction[i] * (float)sweep->duration;
        for (size_t ring = 0; ring < rings; ring++) {
            float range = returns[ring].range[i];
            blocked |= range < 0;
            if (range == INFINITY || range < 0)
                continue;
            if (!is_exact)
                range = with_errors(range, errors, sweep->noise_key, (first + i) * rings + ring);
            float level = range * lidar->elevations[ring].cosine;
            *point++ = (yoke_point){level * azimuth.cosine,
                                    level * azimuth.sine,
                                    range * lidar->elevations[ring].sine,
                                    returns[ring].intensity[i],
                                    (uint16_t)ring,
                                    time};
        }
    }
    lidar->counts[sector] = (size_t)(point - start);
    lidar->blocked[sector] = blocked;
}

/* As yoke_ray_is_blocked describes them. Returns where they end. */
static size_t add_blocked_rays(const struct lidar *lidar, yoke_point *points, size_t count)
{
    size_t rings = lidar->optics.height;
    for (size_t column = 0; column < lidar->optics.width; column++)
        for (size_t ring = 0; lidar->blocked[column / LANES] && ring < rings; ring++)
            if (lidar->returns[column / LANES * rings + ring].range[column % LANES] < 0)
                points[count++] = (yoke_point){
                    NAN, NAN, NAN, -1, (uint16_t)ring, (float)azimuth_of(&lidar->optics, column)};
    if (count < lidar->optics.width * rings)
        points[count].intensity = 0;
    return count;
}

size_t lidar_sweep(struct sweep *sweep, struct thread_pool *pool)
{
    const struct lidar *lidar = sweep->lidar;
    size_t sectors = sector_count(&lidar->optics), count = 0;
    run_on(pool, sweep_sector, sweep, sectors);
    for (size_t i = 0; i < sectors; count += lidar->counts[i++])
        memmove(sweep->points + count, sweep->points + i * LANES * lidar->optics.height,
                lidar->counts[i] * sizeof(yoke_point));
    sweep->filled = add_blocked_rays(lidar, sweep->points, count);
    return count;
}
