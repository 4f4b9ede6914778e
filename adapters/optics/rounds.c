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

struct round round_of(const struct member *member)
{
    const yoke_shape_info *info = member->info;
    struct quat turn = member->pose.rotation;
    double repeat = info->texture_size;
    return (struct round){
        .type = info->type,
        .shape = member->shape,
        .center = member->pose.position,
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

static inline void offer(struct ray *ray, double distance, struct vec3 normal)
{
    if (distance >= ray->near && distance < ray->far)
        ray->far = distance, ray->normal = normal, ray->hit = true;
}

/* Meets the part from z = low to high of the surface that `scale` maps to a unit sphere about
 * z = middle. A scale of 0 along z makes it a tube. */
static inline void meet_quadric(struct ray *ray, struct vec3 scale, double middle, double low,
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
            offer(ray, distance, times(vec3_add(origin, vec3_scale(direction, distance)), scale));
    }
}

static inline void meet(const struct round *round, struct vec3 scale, struct ray *ray)
{
    struct vec3 half = round->half, tube = {scale.x, scale.x, 0},
                ball = {scale.x, scale.x, scale.x};
    if (round->type == YOKE_CYLINDER) {
        meet_quadric(ray, tube, 0, -half.z, half.z);
        for (int side = -1; side <= 1; side += 2) {
            double distance = (side * half.z - ray->origin.z) / ray->direction.z;
            struct vec3 point = point_at(ray, distance);
            if (point.x * point.x + point.y * point.y <= half.x * half.x)
                offer(ray, distance, (struct vec3){0, 0, side});
        }
    } else if (round->type == YOKE_CAPSULE) {
        double end = half.z - half.x;
        meet_quadric(ray, tube, 0, -end, end);
        meet_quadric(ray, ball, end, end, INFINITY);
        meet_quadric(ray, ball, -end, -INFINITY, -end);
    } else {
        meet_quadric(ray, scale, 0, -INFINITY, INFINITY);
    }
}

static inline struct vec3 into_shape(const struct round *round, struct vec3 v)
{
    return (struct vec3){vec3_dot(round->axes[0], v), vec3_dot(round->axes[1], v),
                         vec3_dot(round->axes[2], v)};
}

static inline struct ray cast(const struct round *round, struct vec3 scale, void *rays, unsigned n,
                              unsigned i)
{
    struct vec3 origin = {LANE(float, rays, n, ray.org_x, i), LANE(float, rays, n, ray.org_y, i),
                          LANE(float, rays, n, ray.org_z, i)};
    struct vec3 direction = {LANE(float, rays, n, ray.dir_x, i), LANE(float, rays, n, ray.dir_y, i),
                             LANE(float, rays, n, ray.dir_z, i)};
    struct ray ray = {.origin = into_shape(round, vec3_sub(origin, round->center)),
                      .direction = into_shape(round, direction),
                      .near = LANE(float, rays, n, ray.tnear, i),
                      .far = LANE(float, rays, n, ray.tfar, i)};
    meet(round, scale, &ray);
    return ray;
}

static struct vec3 scale_of(const struct round *round)
{
    return (struct vec3){1 / round->half.x, 1 / round->half.y, 1 / round->half.z};
}

/* Wraps the texture round z: as a label on a tin, with its lids flat, or as a map on a globe. */
static void wrap_texture(const struct round *round, const struct ray *ray, float *u, float *v)
{
    struct vec3 half = round->half, point = times(point_at(ray, ray->far), scale_of(round));
    double across = atan2(point.y, point.x) / (2 * M_PI) + 0.5, width = 2 * M_PI * half.x;
    double up = (point.z + 1) / 2, height = 2 * half.z, repeat = round->texture_size;
    if (round->type == YOKE_CYLINDER && ray->normal.z != 0) {
        across = (point.x + 1) / 2, up = (point.y + 1) / 2, width = height = 2 * half.x;
    } else if (round->type == YOKE_SPHERE || round->type == YOKE_ELLIPSOID) {
        up = acos(fmax(fmin(-point.z, 1), -1)) / M_PI, height = M_PI * half.z;
    }
    *u = (float)(repeat > 0 ? across * width / repeat : across);
    *v = (float)(repeat > 0 ? up * height / repeat : up);
}

static void intersect(const struct RTCIntersectFunctionNArguments *call)
{
    const struct round *round = (const struct round *)call->geometryUserPtr + call->primID;
    struct vec3 scale = scale_of(round);
    unsigned n = call->N;
    void *rays = call->rayhit;
    for (unsigned i = 0; i < n; i++) {
        if (!call->valid[i])
            continue;
        struct ray ray = cast(round, scale, rays, n, i);
        if (!ray.hit)
            continue;
        struct vec3 local = vec3_scale(ray.normal, 1 / vec3_norm(ray.normal));
        struct vec3 normal = vec3_add(
            vec3_add(vec3_scale(round->axes[0], local.x), vec3_scale(round->axes[1], local.y)),
            vec3_scale(round->axes[2], local.z));
        LANE(float, rays, n, ray.tfar, i) = (float)ray.far;
        LANE(float, rays, n, hit.Ng_x, i) = (float)normal.x;
        LANE(float, rays, n, hit.Ng_y, i) = (float)normal.y;
        LANE(float, rays, n, hit.Ng_z, i) = (float)normal.z;
        LANE(float, rays, n, hit.u, i) = LANE(float, rays, n, hit.v, i) = 0;
        if (round->textured)
            wrap_texture(round, &ray, &LANE(float, rays, n, hit.u, i),
                         &LANE(float, rays, n, hit.v, i));
        LANE(unsigned, rays, n, hit.primID, i) = call->primID;
        LANE(unsigned, rays, n, hit.geomID, i) = BODY_ROUNDS;
        LANE(unsigned, rays, n, hit.instID, i) = call->context->instID[0];
    }
}

static void occlude(const struct RTCOccludedFunctionNArguments *call)
{
    const struct round *round = (const struct round *)call->geometryUserPtr + call->primID;
    struct vec3 scale = scale_of(round);
    for (unsigned i = 0; i < call->N; i++)
        if (call->valid[i] && cast(round, scale, call->ray, call->N, i).hit)
            LANE(float, call->ray, call->N, ray.tfar, i) = -INFINITY;
}

/* How far the shape reaches from its centre along a unit vector, with a margin for rounding. */
static float reach(const struct round *round, struct vec3 direction)
{
    struct vec3 half = round->half, local = into_shape(round, direction);
    double extent = vec3_norm(times(local, half));
    if (round->type == YOKE_CYLINDER)
        extent = half.x * hypot(local.x, local.y) + half.z * fabs(local.z);
    else if (round->type == YOKE_CAPSULE)
        extent = half.x + (half.z - half.x) * fabs(local.z);
    return (float)(extent + 1e-6 * (extent + vec3_norm(round->center)));
}

static void bound(const struct RTCBoundsFunctionArguments *call)
{
    const struct round *round = (const struct round *)call->geometryUserPtr + call->primID;
    float x = (float)round->center.x, y = (float)round->center.y, z = (float)round->center.z;
    float wide = reach(round, (struct vec3){1, 0, 0}), deep = reach(round, (struct vec3){0, 1, 0});
    float tall = reach(round, (struct vec3){0, 0, 1});
    *call->bounds_o =
        (struct RTCBounds){x - wide, y - deep, z - tall, 0, x + wide, y + deep, z + tall, 0};
}

void rounds_attach(struct body *body, RTCDevice device)
{
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, (unsigned)body->round_count);
    rtcSetGeometryUserData(geometry, body->rounds);
    rtcSetGeometryBoundsFunction(geometry, bound, NULL);
    rtcSetGeometryIntersectFunction(geometry, intersect);
    rtcSetGeometryOccludedFunction(geometry, occlude);
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(body->scene, geometry, BODY_ROUNDS);
    rtcReleaseGeometry(geometry);
}
