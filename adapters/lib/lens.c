/* Brown and Conrady's model, as OpenCV has it, takes a ray (x, y) with r2 = x^2 + y^2 to
 *
 *     a = x (1 + k1 r2 + k2 r2^2 + k3 r2^3) + 2 p1 x y + p2 (r2 + 2 x^2)
 *     b = y (1 + k1 r2 + k2 r2^2 + k3 r2^3) + 2 p2 x y + p1 (r2 + 2 y^2)
 *
 * A ray tracer needs the inverse, which Newton's method finds once for each pixel. So a distorted
 * image is as sharp as any other, and has no empty border. */
#include "adapters/lib/lens.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 60 };

#define TOLERANCE 1e-9

/* Leaves the ray NaN if there is none. The polynomial may fold back on itself far from the axis,
 * so the search starts on the axis, and steps back from wherever the image is turned over. */
static void undistort(const double k[5], double a, double b, float ray[2])
{
    double x = 0, y = 0, step_x = 0, step_y = 0, p1 = k[2], p2 = k[3];
    ray[0] = ray[1] = NAN;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double r2 = x * x + y * y, radial = 1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]));
        double slope = 2 * (k[0] + r2 * (2 * k[1] + 3 * r2 * k[4]));
        double xx = radial + slope * x * x + 2 * p1 * y + 6 * p2 * x;
        double yy = radial + slope * y * y + 2 * p2 * x + 6 * p1 * y;
        double xy = slope * x * y + 2 * p1 * x + 2 * p2 * y, determinant = xx * yy - xy * xy;
        if (!(determinant > 0 && xx > 0)) {
            x -= step_x /= 2, y -= step_y /= 2;
            continue;
        }
        double miss_a = a - (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x));
        double miss_b = b - (y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y));
        if (fabs(miss_a) + fabs(miss_b) < TOLERANCE) {
            ray[0] = (float)x, ray[1] = (float)y;
            return;
        }
        x += step_x = (yy * miss_a - xy * miss_b) / determinant;
        y += step_y = (xx * miss_b - xy * miss_a) / determinant;
    }
}

void lens_fit(struct lens *lens, const yoke_optics_info *optics)
{
    const double *k = optics->distortion;
    const double shape[COUNT_OF(lens->shape)] = {(double)optics->width,
                                                 (double)optics->height,
                                                 optics->fx,
                                                 optics->fy,
                                                 optics->cx,
                                                 optics->cy,
                                                 optics->skew,
                                                 k[0],
                                                 k[1],
                                                 k[2],
                                                 k[3],
                                                 k[4]};
    bool same = true, distorts = false;
    for (size_t i = 0; i < COUNT_OF(shape); i++)
        same &= shape[i] == lens->shape[i];
    for (size_t i = 0; i < COUNT_OF(optics->distortion); i++)
        distorts |= k[i] != 0;
    if (same)
        return;
    arena_free(&lens->arena);
    memcpy(lens->shape, shape, sizeof shape);
    lens->rays = distorts
                     ? arena_alloc(&lens->arena, optics->width * optics->height, sizeof *lens->rays)
                     : NULL;
    for (size_t row = 0; distorts && row < optics->height; row++) {
        double b = ((double)row - optics->cy) / optics->fy;
        for (size_t column = 0; column < optics->width; column++)
            undistort(k, ((double)column - optics->cx - optics->skew * b) / optics->fx, b,
                      lens->rays[row * optics->width + column]);
    }
}
