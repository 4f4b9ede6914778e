#include "shm/base/geodesy.h"

#define EQUATOR_RADIUS 6378137.0
#define FLATTENING (1 / 298.257223563)
#define ECCENTRICITY_SQUARED (FLATTENING * (2 - FLATTENING))
#define DEGREE (M_PI / 180)

/* Earth-centred coordinates, turned about the polar axis so that x points at `meridian`. With
 * latitude p, altitude h, the equator's radius a and the eccentricity e, a point is (N + h) cos p
 * from the axis and (N (1 - e^2) + h) sin p above the equator, where N = a / sqrt(1 - e^2 sin^2
 * p). */
struct vec3 geodetic_from_center(struct geodetic fix, double meridian)
{
    double sine = sin(fix.latitude * DEGREE), east = (fix.longitude - meridian) * DEGREE;
    double normal = EQUATOR_RADIUS / sqrt(1 - ECCENTRICITY_SQUARED * sine * sine);
    double from_axis = (normal + fix.altitude) * cos(fix.latitude * DEGREE);
    return (struct vec3){from_axis * cos(east), from_axis * sin(east),
                         (normal * (1 - ECCENTRICITY_SQUARED) + fix.altitude) * sine};
}

static struct vec3 up_at(double latitude, double east)
{
    return (struct vec3){cos(latitude) * cos(east), cos(latitude) * sin(east), sin(latitude)};
}

struct vec3 position_of(struct geodetic origin, struct geodetic fix)
{
    struct vec3 offset = vec3_sub(geodetic_from_center(fix, origin.longitude),
                                  geodetic_from_center(origin, origin.longitude));
    struct vec3 north = up_at(origin.latitude * DEGREE + M_PI / 2, 0);
    return (struct vec3){offset.y, vec3_dot(offset, north), fix.altitude - origin.altitude};
}

/* Starts at the position in the tangent plane's frame. Each round refines the latitude by
 * fixed-point iteration, and slides the point along the plane's normal to the wanted altitude. */
struct geodetic geodetic_of(struct geodetic origin, struct vec3 position)
{
    struct vec3 up = up_at(origin.latitude * DEGREE, 0);
    struct vec3 north = up_at(origin.latitude * DEGREE + M_PI / 2, 0);
    struct vec3 point =
        vec3_add(geodetic_from_center(origin, origin.longitude),
                 vec3_add(vec3_scale(north, position.y), vec3_scale(up, position.z)));
    point.y += position.x;
    struct geodetic fix = {origin.latitude, origin.longitude,
                           .altitude = origin.altitude + position.z};
    for (int round = 0; round < 8; round++) {
        double sine = sin(fix.latitude * DEGREE), east = atan2(point.y, point.x);
        double normal = EQUATOR_RADIUS / sqrt(1 - ECCENTRICITY_SQUARED * sine * sine);
        double latitude =
            atan2(point.z + ECCENTRICITY_SQUARED * normal * sine, hypot(point.x, point.y));
        fix.latitude = latitude / DEGREE;
        fix.longitude = remainder(origin.longitude + east / DEGREE, 360);
        double excess = vec3_dot(vec3_sub(point, geodetic_from_center(fix, origin.longitude)),
                                 up_at(latitude, east));
        point = vec3_sub(point, vec3_scale(up, excess));
    }
    return fix;
}
