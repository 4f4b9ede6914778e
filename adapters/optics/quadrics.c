/* Where rays meet spheres, ellipsoids, cylinders and capsules, in double precision. */
#include "adapters/optics/body.h"

/* One lane of a member of a packet that is `n` wide. */
#define LANE(type, packet, n, member, i) ((type *)(packet))[MEMBER(member) * (n) + (i)]

struct ray {
    struct vec3 origin, direction; /* in the shape's frame */
    double near, far;              /* `far` comes down to the nearest hit so far */
    struct vec3 normal;            /* there; of any length */
    bool hit;
};

struct quadric quadric_of(const struct body_shape *source)
{
    const yoke_shape_info *info = source->info;
    struct quat turn = source->pose.rotation;
    double repeat = info->texture_size;
    return (struct quadric){
        .type = info->type,
        .shape = source->shape,
        .center = source->pose.position,
        .axes = {quat_rotate(turn, (struct vec3){1, 0, 0}),
                 quat_rotate(turn, (struct vec3){0, 1, 0}),
                 quat_rotate(turn, (struct vec3){0, 0, 1})},
        .half = vec3_scale(vec3_load(info->size), 0.5),
        .texture_size = repeat,
        .density = (float)(1 / (repeat > 0 ? repeat : 2 * sqrt(info->size[0] * info->size[2]))),
        .textured = info->texture != NULL,
    };
}

static inline struct vec3 times(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline struct vec3 point_at(const struct ray *ray, double distance)
{
    return vec3_add(ray->origin, vec3_scale(ray->direction, distance));
}

static inline void keep_if_nearest(struct ray *ray, double distance, struct vec3 normal)
{
    if (distance >= ray->near && distance < ray->far)
        ray->far = distance, ray->normal = normal, ray->hit = true;
}

/* Intersects the part from z = low to high of the surface that `scale` maps to a unit sphere about
 * z = middle. A scale of 0 along z makes it a tube. With the scaled origin o and direction d, |o +
 * t d| = 1 gives a t^2 + 2 b t + (o.o - 1) = 0, where a = d.d and b = o.d. */
static inline void intersect_piece(struct ray *ray, struct vec3 scale, double middle, double low,
                                   double high)
{
    struct vec3 origin = times(vec3_sub(ray->origin, (struct vec3){0, 0, middle}), scale);
    struct vec3 direction = times(ray->direction, scale);
    double a = vec3_dot(direction, direction), b = vec3_dot(origin, direction);
    double discriminant = b * b - a * (vec3_dot(origin, origin) - 1);
    if (!(discriminant > 0))
        return;
    double root = sqrt(discriminant), inverse = 1 / a;
    for (int side = -1; side <= 1; side += 2) {
        double distance = (side * root - b) * inverse, z = point_at(ray, distance).z;
        if (z >= low && z <= high)
            keep_if_nearest(ray, distance,
                            times(vec3_add(origin, vec3_scale(direction, distance)), scale));
    }
}

static inline void intersect_shape(const struct quadric *quadric, struct vec3 scale,
                                   struct ray *ray)
{
    struct vec3 half = quadric->half, tube = {scale.x, scale.x, 0},
                ball = {scale.x, scale.x, scale.x};
    if (quadric->type == YOKE_CYLINDER) {
        intersect_piece(ray, tube, 0, -half.z, half.z);
        for (int side = -1; side <= 1; side += 2) {
            double distance = (side * half.z - ray->origin.z) / ray->direction.z;
            struct vec3 point = point_at(ray, distance);
            if (point.x * point.x + point.y * point.y <= half.x * half.x)
                keep_if_nearest(ray, distance, (struct vec3){0, 0, side});
        }
    } else if (quadric->type == YOKE_CAPSULE) {
        double end = half.z - half.x;
        intersect_piece(ray, tube, 0, -end, end);
        intersect_piece(ray, ball, end, end, INFINITY);
        intersect_piece(ray, ball, -end, -INFINITY, -end);
    } else {
        intersect_piece(ray, scale, 0, -INFINITY, INFINITY);
    }
}

static inline struct vec3 into_shape(const struct quadric *quadric, struct vec3 v)
{
    return (struct vec3){vec3_dot(quadric->axes[0], v), vec3_dot(quadric->axes[1], v),
                         vec3_dot(quadric->axes[2], v)};
}

static inline struct ray cast_ray(const struct quadric *quadric, struct vec3 scale, void *rays,
                                  unsigned n, unsigned i)
{
    struct vec3 origin = {LANE(float, rays, n, ray.org_x, i), LANE(float, rays, n, ray.org_y, i),
                          LANE(float, rays, n, ray.org_z, i)};
    struct vec3 direction = {LANE(float, rays, n, ray.dir_x, i), LANE(float, rays, n, ray.dir_y, i),
                             LANE(float, rays, n, ray.dir_z, i)};
    struct ray ray = {.origin = into_shape(quadric, vec3_sub(origin, quadric->center)),
                      .direction = into_shape(quadric, direction),
                      .near = LANE(float, rays, n, ray.tnear, i),
                      .far = LANE(float, rays, n, ray.tfar, i)};
    intersect_shape(quadric, scale, &ray);
    return ray;
}

static struct vec3 scale_of(const struct quadric *quadric)
{
    return (struct vec3){1 / quadric->half.x, 1 / quadric->half.y, 1 / quadric->half.z};
}

/* Texture coordinates: cylindrical about z, planar on the ends of a cylinder, and by longitude and
 * latitude on a sphere or an ellipsoid. */
static void wrap_texture(const struct quadric *quadric, const struct ray *ray, float *u, float *v)
{
    struct vec3 half = quadric->half, point = times(point_at(ray, ray->far), scale_of(quadric));
    double across = atan2(point.y, point.x) / (2 * M_PI) + 0.5, width = 2 * M_PI * half.x;
    double up = (point.z + 1) / 2, height = 2 * half.z, repeat = quadric->texture_size;
    if (quadric->type == YOKE_CYLINDER && ray->normal.z != 0) {
        across = (point.x + 1) / 2, up = (point.y + 1) / 2, width = height = 2 * half.x;
    } else if (quadric->type == YOKE_SPHERE || quadric->type == YOKE_ELLIPSOID) {
        up = acos(fmax(fmin(-point.z, 1), -1)) / M_PI, height = M_PI * half.z;
    }
    *u = (float)(repeat > 0 ? across * width / repeat : across);
    *v = (float)(repeat > 0 ? up * height / repeat : up);
}

static void intersect(const struct RTCIntersectFunctionNArguments *call)
{
    const struct quadric *quadric = (const struct quadric *)call->geometryUserPtr + call->primID;
    struct vec3 scale = scale_of(quadric);
    unsigned n = call->N;
    void *rays = call->rayhit;
    for (unsigned i = 0; i < n; i++) {
        if (!call->valid[i])
            continue;
        struct ray ray = cast_ray(quadric, scale, rays, n, i);
        if (!ray.hit)
            continue;
        struct vec3 local = vec3_scale(ray.normal, 1 / vec3_norm(ray.normal));
        struct vec3 normal = vec3_add(
            vec3_add(vec3_scale(quadric->axes[0], local.x), vec3_scale(quadric->axes[1], local.y)),
            vec3_scale(quadric->axes[2], local.z));
        LANE(float, rays, n, ray.tfar, i) = (float)ray.far;
        LANE(float, rays, n, hit.Ng_x, i) = (float)normal.x;
        LANE(float, rays, n, hit.Ng_y, i) = (float)normal.y;
        LANE(float, rays, n, hit.Ng_z, i) = (float)normal.z;
        LANE(float, rays, n, hit.u, i) = LANE(float, rays, n, hit.v, i) = 0;
        if (quadric->textured)
            wrap_texture(quadric, &ray, &LANE(float, rays, n, hit.u, i),
                         &LANE(float, rays, n, hit.v, i));
        LANE(unsigned, rays, n, hit.primID, i) = call->primID;
        LANE(unsigned, rays, n, hit.geomID, i) = BODY_QUADRICS;
        LANE(unsigned, rays, n, hit.instID, i) = call->context->instID[0];
    }
}

static void occlude(const struct RTCOccludedFunctionNArguments *call)
{
    const struct quadric *quadric = (const struct quadric *)call->geometryUserPtr + call->primID;
    struct vec3 scale = scale_of(quadric);
    for (unsigned i = 0; i < call->N; i++)
        if (call->valid[i] && cast_ray(quadric, scale, call->ray, call->N, i).hit)
            LANE(float, call->ray, call->N, ray.tfar, i) = -INFINITY;
}

/* How far the shape reaches from its centre along a unit vector, with a margin for rounding. */
static float half_extent(const struct quadric *quadric, struct vec3 direction)
{
    struct vec3 half = quadric->half, local = into_shape(quadric, direction);
    double extent = vec3_norm(times(local, half));
    if (quadric->type == YOKE_CYLINDER)
        extent = half.x * hypot(local.x, local.y) + half.z * fabs(local.z);
    else if (quadric->type == YOKE_CAPSULE)
        extent = half.x + (half.z - half.x) * fabs(local.z);
    return (float)(extent + 1e-6 * (extent + vec3_norm(quadric->center)));
}

static void bound(const struct RTCBoundsFunctionArguments *call)
{
    const struct quadric *quadric = (const struct quadric *)call->geometryUserPtr + call->primID;
    float x = (float)quadric->center.x, y = (float)quadric->center.y, z = (float)quadric->center.z;
    float wide = half_extent(quadric, (struct vec3){1, 0, 0}),
          deep = half_extent(quadric, (struct vec3){0, 1, 0});
    float tall = half_extent(quadric, (struct vec3){0, 0, 1});
    *call->bounds_o =
        (struct RTCBounds){x - wide, y - deep, z - tall, 0, x + wide, y + deep, z + tall, 0};
}

void quadrics_attach(struct body *body, RTCDevice device)
{
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, (unsigned)body->quadric_count);
    rtcSetGeometryUserData(geometry, body->quadrics);
    rtcSetGeometryBoundsFunction(geometry, bound, NULL);
    rtcSetGeometryIntersectFunction(geometry, intersect);
    rtcSetGeometryOccludedFunction(geometry, occlude);
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(body->scene, geometry, BODY_QUADRICS);
    rtcReleaseGeometry(geometry);
}
