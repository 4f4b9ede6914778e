/* Where a ray first meets a shape. */
#ifndef YOKE_DEVICES_SENSORS_RAYS_H
#define YOKE_DEVICES_SENSORS_RAYS_H

#include "kernel/model/model.h"

struct ray {
    struct vec3 from, direction; /* the second is a unit vector */
};

/* The same ray in a frame that has this pose. */
static inline struct ray ray_in(struct pose frame, struct ray ray)
{
    return (struct ray){quat_unrotate(frame.rotation, vec3_sub(ray.from, frame.position)),
                        quat_unrotate(frame.rotation, ray.direction)};
}

/* Must come before any ray_distance to the shape. It does the work only once for a mesh. */
void ray_prepare(const struct shape *shape);

/* For a ray in the frame of the shape's link. It is `limit` if the shape is no nearer than that,
 * and 0 from inside a shape that is not a mesh. */
double ray_distance(struct ray ray, const struct shape *shape, double limit);

#endif
