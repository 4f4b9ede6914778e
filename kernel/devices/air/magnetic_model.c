/* The Earth's main magnetic field by the World Magnetic Model, WMM2025, at the start of 2025. The
 * date is fixed so that a scene gives the same bits whenever it is run.
 *
 * The field is minus the gradient of the potential
 *     V = a sum over n and m of (a / r)^(n + 1) (g cos(m lon) + h sin(m lon)) P(n, m),
 * where r is the distance from the Earth's centre, and P are Schmidt's semi-normalised associated
 * Legendre functions of the geocentric colatitude. */
#include "kernel/devices/air/air.h"

enum { DEGREES = 12 };

#define REFERENCE_RADIUS 6371200.0 /* a */

/* g and h in nT, for m from 0 to n within each n from 1 on. They are published by NOAA's National
 * Centers for Environmental Information and the British Geological Survey, in the public domain. */
/* clang-format off */
static const double COEFFICIENTS[DEGREES * (DEGREES + 3) / 2][2] = {
    {-29351.8, 0}, {-1410.8, 4545.4},
    {-2556.6, 0}, {2951.1, -3133.6}, {1649.3, -815.1},
    {1361, 0}, {-2404.1, -56.6}, {1243.8, 237.5}, {453.6, -549.5},
    {895, 0}, {799.5, 278.6}, {55.7, -133.9}, {-281.1, 212}, {12.1, -375.6},
    {-233.2, 0}, {368.9, 45.4}, {187.2, 220.2}, {-138.7, -122.9}, {-142, 43}, {20.9, 106.1},
    {64.4, 0}, {63.8, -18.4}, {76.9, 16.8}, {-115.7, 48.8}, {-40.9, -59.8}, {14.9, 10.9},
    {-60.7, 72.7},
    {79.5, 0}, {-77, -48.9}, {-8.8, -14.4}, {59.3, -1}, {15.8, 23.4}, {2.5, -7.4}, {-11.1, -25.1},
    {14.2, -2.3},
    {23.2, 0}, {10.8, 7.1}, {-17.5, -12.6}, {2, 11.4}, {-21.7, -9.7}, {16.9, 12.7}, {15, 0.7},
    {-16.8, -5.2}, {0.9, 3.9},
    {4.6, 0}, {7.8, -24.8}, {3, 12.2}, {-0.2, 8.3}, {-2.5, -3.3}, {-13.1, -5.2}, {2.4, 7.2},
    {8.6, -0.6}, {-8.7, 0.8}, {-12.9, 10},
    {-1.3, 0}, {-6.4, 3.3}, {0.2, 0}, {2, 2.4}, {-1, 5.3}, {-0.6, -9.1}, {-0.9, 0.4}, {1.5, -4.2},
    {0.9, -3.8}, {-2.7, 0.9}, {-3.9, -9.1},
    {2.9, 0}, {-1.5, 0}, {-2.5, 2.9}, {2.4, -0.6}, {-0.6, 0.2}, {-0.1, 0.5}, {-0.6, -0.3},
    {-0.1, -1.2}, {1.1, -1.7}, {-1, -2.9}, {-0.2, -1.8}, {2.6, -2.3},
    {-2, 0}, {-0.2, -1.3}, {0.3, 0.7}, {1.2, 1}, {-1.3, -1.4}, {0.6, -0}, {0.6, 0.6}, {0.5, -0.1},
    {-0.1, 0.8}, {-0.4, 0.1}, {-0.2, -1}, {-1.3, 0.1}, {-0.7, 0.2},
};
/* clang-format on */

/* A Legendre function, and its derivative by the colatitude. */
struct legendre {
    double value, slope;
};

/* By the recurrences along the diagonal n = m, and from there in n. */
static void fill_legendre(double cosine, double sine, struct legendre p[][DEGREES + 1])
{
    p[0][0] = (struct legendre){1, 0};
    for (int n = 1; n <= DEGREES; n++) {
        struct legendre corner = p[n - 1][n - 1];
        double scale = n == 1 ? 1 : sqrt(1 - 0.5 / n);
        p[n][n] = (struct legendre){scale * sine * corner.value,
                                    scale * (sine * corner.slope + cosine * corner.value)};
        for (int m = 0; m < n; m++) {
            struct legendre last = p[n - 1][m];
            struct legendre before = m < n - 1 ? p[n - 2][m] : (struct legendre){0};
            double a = (2 * n - 1) / sqrt(n * n - m * m);
            double b = sqrt((n - 1) * (n - 1) - m * m) / sqrt(n * n - m * m);
            p[n][m] =
                (struct legendre){a * cosine * last.value - b * before.value,
                                  a * (cosine * last.slope - sine * last.value) - b * before.slope};
        }
    }
}

struct vec3 earth_magnetic_field(struct geodetic where)
{
    where.altitude = clamp(where.altitude, -1e5, 1e9);
    struct vec3 point = geodetic_from_center(where, where.longitude);
    double radius = vec3_norm(point), longitude = where.longitude * M_PI / 180;
    double sine = fmax(point.x / radius, 1e-9); /* east is 0 / 0 at a pole */
    struct legendre p[DEGREES + 1][DEGREES + 1];
    fill_legendre(point.z / radius, sine, p);

    struct vec3 field = {0}; /* with up along the radius */
    const double (*term)[2] = COEFFICIENTS;
    for (int n = 1; n <= DEGREES; n++) {
        double scale = 1e-9 * pow(REFERENCE_RADIUS / radius, n + 2);
        for (int m = 0; m <= n; m++, term++) {
            double g = (*term)[0], h = (*term)[1], c = cos(m * longitude), s = sin(m * longitude);
            field.x += scale * m * (g * s - h * c) * p[n][m].value / sine;
            field.y += scale * (g * c + h * s) * p[n][m].slope;
            field.z += scale * (n + 1) * (g * c + h * s) * p[n][m].value;
        }
    }
    double tilt = where.latitude * M_PI / 180 - atan2(point.z, point.x);
    return quat_rotate(quat_about((struct vec3){1, 0, 0}, tilt), field);
}
