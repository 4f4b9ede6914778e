/* Vectors, unit quaternions, poses and inertia tensors, passed by value. */
#ifndef YOKE_BASE_SPATIAL_H
#define YOKE_BASE_SPATIAL_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct vec3 {
    double x, y, z;
};

struct quat {
    double w, x, y, z;
};

/* Laid out as a pose signal is. */
struct pose {
    struct vec3 position;
    struct quat rotation;
};

/* A twist, an acceleration or a wrench, laid out as a twist signal is. */
struct screw {
    struct vec3 linear, angular;
};

struct tensor {
    double xx, yy, zz, xy, xz, yz;
};

#define QUAT_IDENTITY ((struct quat){1, 0, 0, 0})
#define POSE_IDENTITY ((struct pose){{0, 0, 0}, {1, 0, 0, 0}})

static inline double clamp(double value, double lower, double upper)
{
    return value < lower ? lower : value > upper ? upper : value;
}

/* Compares arrays or structs of doubles by value, so that 0 is the same as -0. */
static inline bool same_numbers(const void *first, const void *second, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double a, b;
        memcpy(&a, (const char *)first + i * sizeof a, sizeof a);
        memcpy(&b, (const char *)second + i * sizeof b, sizeof b);
        if (a != b)
            return false;
    }
    return true;
}

static inline struct vec3 vec3_load(const double *from)
{
    return (struct vec3){from[0], from[1], from[2]};
}

static inline void vec3_store(double *to, struct vec3 v)
{
    to[0] = v.x, to[1] = v.y, to[2] = v.z;
}

/* The unit vector along x, y or z, for an index of 0, 1 or 2. */
static inline struct vec3 vec3_basis(size_t index)
{
    return (struct vec3){index == 0, index == 1, index == 2};
}

static inline struct vec3 vec3_add(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vec3 vec3_sub(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vec3 vec3_scale(struct vec3 v, double factor)
{
    return (struct vec3){v.x * factor, v.y * factor, v.z * factor};
}

static inline double vec3_dot(struct vec3 a, struct vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vec3 vec3_cross(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_norm(struct vec3 v)
{
    return sqrt(vec3_dot(v, v));
}

/* a + factor * b */
static inline struct vec3 vec3_along(struct vec3 a, struct vec3 b, double factor)
{
    return vec3_add(a, vec3_scale(b, factor));
}

static inline struct vec3 vec3_negate(struct vec3 v)
{
    return (struct vec3){-v.x, -v.y, -v.z};
}

static inline double vec3_square(struct vec3 v)
{
    return vec3_dot(v, v);
}

static inline struct vec3 vec3_abs(struct vec3 v)
{
    return (struct vec3){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline double vec3_at(struct vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

/* The part of `v` at right angles to a unit vector. */
static inline struct vec3 vec3_flatten(struct vec3 v, struct vec3 unit)
{
    return vec3_along(v, unit, -vec3_dot(v, unit));
}

static inline struct vec3 vec3_unit_or(struct vec3 v, struct vec3 fallback)
{
    double square = vec3_square(v);
    return square > 1e-200 ? vec3_scale(v, 1 / sqrt(square)) : fallback;
}

/* The unit vector at right angles to a unit one that is nearest to x, or else to y. */
static inline struct vec3 vec3_perpendicular(struct vec3 unit)
{
    struct vec3 x = {1, 0, 0}, y = {0, 1, 0};
    return vec3_unit_or(vec3_flatten(fabs(unit.x) < 0.999 ? x : y, unit), x);
}

static inline struct vec3 vec3_unit(struct vec3 v)
{
    return vec3_scale(v, 1 / vec3_norm(v));
}

/* A unit vector at right angles to `v`, which is level unless `v` is nearly upright. */
static inline struct vec3 vec3_across(struct vec3 v)
{
    bool upright = fabs(v.z) > fabs(v.x) + fabs(v.y);
    return vec3_unit(vec3_cross(v, upright ? (struct vec3){1, 0, 0} : (struct vec3){0, 0, 1}));
}

static inline struct quat quat_load(const double *from)
{
    return (struct quat){from[0], from[1], from[2], from[3]};
}

static inline void quat_store(double *to, struct quat q)
{
    to[0] = q.w, to[1] = q.x, to[2] = q.y, to[3] = q.z;
}

static inline struct quat quat_multiply(struct quat a, struct quat b)
{
    return (struct quat){a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
                         a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                         a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                         a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

static inline struct quat quat_inverse(struct quat q)
{
    return (struct quat){q.w, -q.x, -q.y, -q.z};
}

static inline double quat_norm(struct quat q)
{
    return sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
}

static inline struct quat quat_normalize(struct quat q)
{
    double norm = quat_norm(q);
    return (struct quat){q.w / norm, q.x / norm, q.y / norm, q.z / norm};
}

static inline struct vec3 quat_rotate(struct quat q, struct vec3 v)
{
    struct vec3 axis = {q.x, q.y, q.z};
    struct vec3 twice = vec3_scale(vec3_cross(axis, v), 2);
    return vec3_add(vec3_add(v, vec3_scale(twice, q.w)), vec3_cross(axis, twice));
}

static inline struct vec3 quat_unrotate(struct quat q, struct vec3 v)
{
    return quat_rotate(quat_inverse(q), v);
}

static inline struct quat quat_about(struct vec3 unit_axis, double angle)
{
    struct vec3 v = vec3_scale(unit_axis, sin(angle / 2));
    return (struct quat){cos(angle / 2), v.x, v.y, v.z};
}

/* From a rotation vector: the axis times the angle. */
static inline struct quat quat_from_turn(struct vec3 turn)
{
    double angle = vec3_norm(turn);
    return angle > 0 ? quat_about(vec3_scale(turn, 1 / angle), angle) : QUAT_IDENTITY;
}

/* The shorter way round. */
static inline struct vec3 quat_to_turn(struct quat q)
{
    struct vec3 axis = {q.x, q.y, q.z};
    double sine = vec3_norm(axis), angle = 2 * atan2(sine, fabs(q.w));
    return sine > 0 ? vec3_scale(axis, copysign(angle, q.w) / sine) : axis;
}

/* Rz(yaw) Ry(pitch) Rx(roll). */
static inline struct quat quat_from_rpy(struct vec3 rpy)
{
    struct quat roll = quat_about((struct vec3){1, 0, 0}, rpy.x);
    struct quat pitch = quat_about((struct vec3){0, 1, 0}, rpy.y);
    return quat_multiply(quat_about((struct vec3){0, 0, 1}, rpy.z), quat_multiply(pitch, roll));
}

/* With the nose straight up or down, roll is 0 and yaw takes the whole turn. */
static inline struct vec3 quat_to_rpy(struct quat q)
{
    struct vec3 forward = quat_rotate(q, (struct vec3){1, 0, 0});
    struct vec3 left = quat_rotate(q, (struct vec3){0, 1, 0});
    struct vec3 up = quat_rotate(q, (struct vec3){0, 0, 1});
    double level = hypot(forward.x, forward.y), pitch = atan2(-forward.z, level);
    if (level < 1e-9)
        return (struct vec3){0, pitch, atan2(-left.x, left.y)};
    return (struct vec3){atan2(left.z, up.z), pitch, atan2(forward.y, forward.x)};
}

static inline struct vec3 pose_apply(struct pose pose, struct vec3 point)
{
    return vec3_add(pose.position, quat_rotate(pose.rotation, point));
}

/* `inner`, given in the frame of `outer`, in the frame that `outer` is given in. */
static inline struct pose pose_compose(struct pose outer, struct pose inner)
{
    return (struct pose){pose_apply(outer, inner.position),
                         quat_multiply(outer.rotation, inner.rotation)};
}

static inline struct pose pose_inverse(struct pose pose)
{
    struct quat back = quat_inverse(pose.rotation);
    return (struct pose){quat_rotate(back, vec3_scale(pose.position, -1)), back};
}

/* a + factor * b */
static inline struct screw screw_add(struct screw a, struct screw b, double factor)
{
    return (struct screw){vec3_add(a.linear, vec3_scale(b.linear, factor)),
                          vec3_add(a.angular, vec3_scale(b.angular, factor))};
}

static inline struct screw screw_rotate(struct quat q, struct screw screw)
{
    return (struct screw){quat_rotate(q, screw.linear), quat_rotate(q, screw.angular)};
}

/* The velocity of the body's point at `offset` from the point whose twist is given. */
static inline struct vec3 twist_at(struct screw twist, struct vec3 offset)
{
    return vec3_add(twist.linear, vec3_cross(twist.angular, offset));
}

/* Likewise its acceleration, on a body that turns at `spin`. */
static inline struct vec3 acceleration_at(struct screw acceleration, struct vec3 spin,
                                          struct vec3 offset)
{
    return vec3_add(twist_at(acceleration, offset), vec3_cross(spin, vec3_cross(spin, offset)));
}

/* The torque about the point at `offset` from the point that the wrench is given about. */
static inline struct vec3 torque_about(struct screw wrench, struct vec3 offset)
{
    return vec3_sub(wrench.angular, vec3_cross(offset, wrench.linear));
}

static inline struct vec3 tensor_apply(struct tensor t, struct vec3 v)
{
    return (struct vec3){t.xx * v.x + t.xy * v.y + t.xz * v.z, t.xy * v.x + t.yy * v.y + t.yz * v.z,
                         t.xz * v.x + t.yz * v.y + t.zz * v.z};
}

/* The tensor must not be singular. */
static inline struct tensor tensor_inverse(struct tensor t)
{
    double xx = t.yy * t.zz - t.yz * t.yz, xy = t.xz * t.yz - t.xy * t.zz;
    double xz = t.xy * t.yz - t.xz * t.yy, scale = 1 / (t.xx * xx + t.xy * xy + t.xz * xz);
    return (struct tensor){xx * scale,
                           (t.xx * t.zz - t.xz * t.xz) * scale,
                           (t.xx * t.yy - t.xy * t.xy) * scale,
                           xy * scale,
                           xz * scale,
                           (t.xy * t.xz - t.xx * t.yz) * scale};
}

#endif
