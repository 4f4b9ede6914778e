/* The furthest point and the facing feature of each kind of convex shape. */
#include "kernel/engine/collision/convex.h"

static struct vec3 local_support(const struct convex *shape, struct vec3 d)
{
    struct vec3 half = shape->half, none = {0};
    switch (shape->core) {
    case CYLINDER: {
        struct vec3 out = vec3_unit_or((struct vec3){d.x, d.y, 0}, none);
        return (struct vec3){half.x * out.x, half.x * out.y, copysign(half.z, d.z)};
    }
    case ELLIPSOID: {
        struct vec3 u = vec3_unit_or((struct vec3){half.x * d.x, half.y * d.y, half.z * d.z}, none);
        return (struct vec3){half.x * u.x, half.y * u.y, half.z * u.z};
    }
    case HULL:
        return shape->hull->vertices[hull_furthest(shape->hull, d)].position;
    default:
        return (struct vec3){copysign(half.x, d.x), copysign(half.y, d.y), copysign(half.z, d.z)};
    }
}

static size_t furthest_of(const struct vec3 *points, size_t count, struct vec3 direction)
{
    size_t best = 0;
    double most = vec3_dot(points[0], direction);
    for (size_t i = 1; i < count; i++) {
        double height = vec3_dot(points[i], direction);
        if (height > most)
            most = height, best = i;
    }
    return best;
}

struct vec3 core_support(const struct convex *shape, struct vec3 direction)
{
    if (shape->core == POINT)
        return shape->center;
    if (shape->core == TRIANGLE)
        return vec3_add(shape->center, shape->axes[furthest_of(shape->axes, 3, direction)]);
    struct vec3 local = local_support(shape, to_local(shape->axes, direction));
    return vec3_add(shape->center, to_world(shape->axes, local));
}

double convex_extent(const struct convex *shape, struct vec3 unit)
{
    double level = vec3_dot(shape->center, unit) + shape->radius;
    if (shape->core == POINT || shape->core == HALF_SPACE)
        return level;
    struct vec3 d = to_local(shape->axes, unit);
    if (shape->core == TRIANGLE)
        return level + greater(d.x, greater(d.y, d.z));
    if (shape->core == BOX)
        return level + vec3_dot(vec3_abs(d), shape->half);
    return level + vec3_dot(local_support(shape, d), d);
}

static void box_feature(const struct convex *box, struct vec3 unit, struct feature *feature)
{
    struct vec3 d = to_local(box->axes, unit), lean = vec3_abs(d);
    int k = lean.x > lean.y ? (lean.x > lean.z ? 0 : 2) : (lean.y > lean.z ? 1 : 2);
    int i = (k + 1) % 3, j = (k + 2) % 3;
    double side = copysign(1, vec3_at(d, k));
    feature->normal = vec3_scale(box->axes[k], side);
    struct vec3 middle =
        vec3_along(box->center, feature->normal, vec3_at(box->half, k) + box->radius);
    struct vec3 u = vec3_scale(box->axes[i], vec3_at(box->half, i));
    struct vec3 v = vec3_scale(box->axes[j], side * vec3_at(box->half, j));
    feature->count = 4;
    feature->points[0] = vec3_add(middle, vec3_add(u, v));
    feature->points[1] = vec3_add(middle, vec3_sub(v, u));
    feature->points[2] = vec3_sub(middle, vec3_add(u, v));
    feature->points[3] = vec3_add(middle, vec3_sub(u, v));
}

static void side_feature(const struct convex *shape, struct vec3 outwards, double radius,
                         struct feature *feature)
{
    feature->radius = radius;
    feature->offset = vec3_scale(outwards, radius);
    struct vec3 middle = vec3_add(shape->center, feature->offset);
    feature->count = 2;
    feature->points[0] = vec3_along(middle, shape->axes[2], shape->half.z);
    feature->points[1] = vec3_along(middle, shape->axes[2], -shape->half.z);
}

/* A cap is an octagon that starts at the rim's furthest point. */
static void cylinder_feature(const struct convex *shape, struct vec3 unit, struct feature *feature)
{
    static const double cosines[8] = {1, M_SQRT1_2, 0, -M_SQRT1_2, -1, -M_SQRT1_2, 0, M_SQRT1_2};
    struct vec3 d = to_local(shape->axes, unit), outwards = shape->axes[0];
    double lean = sqrt(d.x * d.x + d.y * d.y), radius = shape->half.x;
    if (lean > 1e-9)
        outwards = to_world(shape->axes, (struct vec3){d.x / lean, d.y / lean, 0});
    if (lean > fabs(d.z)) {
        side_feature(shape, outwards, radius, feature);
        return;
    }
    feature->normal = vec3_scale(shape->axes[2], copysign(1, d.z));
    feature->center = vec3_along(shape->center, feature->normal, shape->half.z);
    feature->disc = radius;
    feature->count = 8;
    struct vec3 across = vec3_cross(feature->normal, outwards);
    for (size_t i = 0; i < 8; i++)
        feature->points[i] = vec3_along(vec3_along(feature->center, outwards, radius * cosines[i]),
                                        across, radius * cosines[(i + 6) % 8]);
}

/* Of a face with too many corners it takes some, evenly from the furthest on. */
static void hull_feature(const struct convex *shape, struct vec3 unit, struct feature *feature)
{
    const struct hull *hull = shape->hull;
    struct vec3 d = to_local(shape->axes, unit);
    uint32_t top = hull_furthest(hull, d);
    struct index_range around = hull->vertices[top].faces;
    const struct hull_face *face = &hull->faces[hull->indices[around.first]];
    for (uint32_t i = 1; i < around.count; i++) {
        const struct hull_face *other = &hull->faces[hull->indices[around.first + i]];
        if (vec3_dot(other->normal, d) > vec3_dot(face->normal, d))
            face = other;
    }
    const uint32_t *corners = hull->indices + face->corners.first;
    size_t count = face->corners.count, start = 0;
    while (count > MOST_FEATURE_POINTS && start < count && corners[start] != top)
        start++;
    struct vec3 origin = vec3_along(shape->center, unit, shape->radius);
    feature->normal = to_world(shape->axes, face->normal);
    feature->count = count < MOST_FEATURE_POINTS ? count : MOST_FEATURE_POINTS;
    for (size_t i = 0; i < feature->count; i++) {
        size_t at = count > MOST_FEATURE_POINTS ? (start + i * count / feature->count) % count : i;
        struct vec3 corner = hull->vertices[corners[at]].position;
        feature->points[i] = vec3_add(origin, to_world(shape->axes, corner));
    }
}

static void triangle_feature(const struct convex *shape, struct vec3 unit, struct feature *feature)
{
    bool front = vec3_dot(shape->half, unit) >= 0;
    struct vec3 origin = vec3_along(shape->center, unit, shape->radius);
    feature->normal = front ? shape->half : vec3_negate(shape->half);
    feature->count = 3;
    for (size_t i = 0; i < 3; i++)
        feature->points[i] = vec3_add(origin, shape->axes[front ? i : 2 - i]);
}

/* Leaves the flatter of the two edges at a polygon's furthest corner. */
static void keep_edge(struct feature *feature, struct vec3 unit)
{
    size_t count = feature->count, top = furthest_of(feature->points, count, unit);
    struct vec3 corner = feature->points[top], down = vec3_negate(unit);
    struct vec3 before = feature->points[top ? top - 1 : count - 1];
    struct vec3 after = feature->points[top + 1 < count ? top + 1 : 0];
    bool earlier = vec3_dot(vec3_unit_or(vec3_sub(before, corner), down), unit) >
                   vec3_dot(vec3_unit_or(vec3_sub(after, corner), down), unit);
    feature->count = 2;
    feature->points[0] = corner;
    feature->points[1] = earlier ? before : after;
}

void find_feature(const struct convex *shape, struct vec3 unit, struct feature *feature)
{
    feature->normal = unit;
    feature->offset = (struct vec3){0};
    feature->radius = feature->disc = 0;
    switch (shape->core) {
    case POINT:
    case ELLIPSOID:
        feature->count = 1;
        feature->points[0] = vec3_along(core_support(shape, unit), unit, shape->radius);
        break;
    case SEGMENT:
        side_feature(shape, unit, shape->radius, feature);
        break;
    case BOX:
        box_feature(shape, unit, feature);
        break;
    case CYLINDER:
        cylinder_feature(shape, unit, feature);
        break;
    case HULL:
        hull_feature(shape, unit, feature);
        break;
    case TRIANGLE:
        triangle_feature(shape, unit, feature);
        break;
    case HALF_SPACE:
        feature->count = 0;
        feature->points[0] = shape->center;
        break;
    }
    if (feature->count > 2 && vec3_dot(feature->normal, unit) < EDGE_ON)
        keep_edge(feature, unit);
}
