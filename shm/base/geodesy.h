/* WGS-84 and the world. East and north are those of the plane that touches the ellipsoid below the
 * origin; z is altitude less the origin's, so level flight stays level however far it goes. */
#ifndef YOKE_BASE_GEODESY_H
#define YOKE_BASE_GEODESY_H

#include "shm/base/spatial.h"

struct geodetic {
    double latitude, longitude; /* degrees */
    double altitude;
    double heading; /* of an origin: the degrees from east to the world's x, anticlockwise */
};

/* Turns what is in the world's axes into east, north and up. */
static inline struct quat world_to_enu(struct geodetic origin)
{
    return quat_from_rpy((struct vec3){0, 0, origin.heading * M_PI / 180});
}

/* From the Earth's centre, with z towards the north pole and x towards the `meridian`. */
struct vec3 geodetic_from_center(struct geodetic fix, double meridian);

/* East, north and up from the origin, whatever its heading. */
struct vec3 position_of(struct geodetic origin, struct geodetic fix);

/* The inverse, to well under a millimetre within 1000 km. */
struct geodetic geodetic_of(struct geodetic origin, struct vec3 position);

#endif
