/* The few points at which two shapes touch. For hulls, cylinders and capsules ODE finds only one,
 * on which nothing can rest; the others are found by tipping the smaller shape a little each way.
 */
#include "kernel/engine/ode/plugin.h"

#define TIP_ANGLE 0.002

/* Points count as one within this share of the smaller shape's radius. */
#define SAME_POINT 0.02

/* In metres. Much beyond these, rounding can keep libccd's search from ever ending. */
#define LARGEST_RADIUS 1e6
#define FURTHEST 1e7

enum { MOST_POINTS = 4 };

static bool is_too_far(const struct solid_shape *shape)
{
    return shape->shape->type != YOKE_PLANE &&
           !(shape->radius < LARGEST_RADIUS && vec3_norm(shape->pose.position) < FURTHEST);
}

/* ODE gives no normal for shapes that only just touch. */
static size_t collide(const struct solid_shape *first, const struct solid_shape *second,
                      dContactGeom *found, size_t room)
{
    size_t count = 0;
    int given = dCollide(second->geom, first->geom, (int)room, found, sizeof *found);
    for (int i = 0; i < given; i++)
        if (fabs(vec3_norm(vec3_load(found[i].normal)) - 1) < 1e-3 &&
            isfinite(found[i].depth + vec3_norm(vec3_load(found[i].pos))))
            found[count++] = found[i];
    return count;
}

static void put_deepest_first(dContactGeom *points, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        dContactGeom point = points[i];
        if (point.depth > points[0].depth)
            points[i] = points[0], points[0] = point;
    }
}

static bool either_is(const struct solid_shape *a, const struct solid_shape *b, int class)
{
    return dGeomGetClass(a->geom) == class || dGeomGetClass(b->geom) == class;
}

static bool needs_tipping(const struct solid_shape *a, const struct solid_shape *b)
{
    if (either_is(a, b, dSphereClass))
        return false;
    return either_is(a, b, dCylinderClass) ||
           ((either_is(a, b, dConvexClass) || either_is(a, b, dCapsuleClass)) &&
            !either_is(a, b, dPlaneClass));
}

/* A shape that lies on its round side is tipped only lengthwise, or it could not roll. */
static bool lies_on_its_side(const struct solid_shape *shape, struct vec3 normal,
                             struct vec3 *pivot)
{
    yoke_shape_type type = shape->shape->type;
    struct vec3 across =
        vec3_cross(normal, quat_rotate(shape->pose.rotation, (struct vec3){0, 0, 1}));
    if ((type != YOKE_CYLINDER && type != YOKE_CAPSULE) || vec3_norm(across) < 0.7)
        return false;
    *pivot = vec3_unit(across);
    return true;
}

/* Appends to the `count` points, of which the deepest is first. */
static size_t add_tipped(const struct solid_shape *first, const struct solid_shape *second,
                         dContactGeom *points, size_t count)
{
    const struct solid_shape *tipped = first->radius < second->radius ? first : second;
    struct vec3 normal = vec3_load(points->normal), origin = vec3_load(points->pos);
    /* Askew, so that on a square face each way finds a corner. */
    struct vec3 pivot = quat_rotate(quat_about(normal, 0.6), vec3_across(normal));
    int ways =
        lies_on_its_side(first, normal, &pivot) || lies_on_its_side(second, normal, &pivot) ? 2 : 4;
    for (int way = 0; way < ways; way++) {
        struct vec3 axis = quat_rotate(quat_about(normal, 2 * M_PI * way / ways), pivot);
        struct quat tip = quat_about(axis, TIP_ANGLE);
        struct pose about_origin = {vec3_sub(origin, quat_rotate(tip, origin)), tip};
        place_geom(tipped->geom, pose_compose(about_origin, tipped->pose));
        dContactGeom *point = &points[count];
        size_t found = collide(first, second, point, MOST_POINTS);
        put_deepest_first(point, found);
        if (!found || vec3_dot(vec3_load(point->normal), normal) < 0.99)
            continue;
        struct vec3 arm = vec3_sub(vec3_load(point->pos), origin);
        double lift = TIP_ANGLE * vec3_dot(vec3_cross(axis, arm), normal);
        point->depth = fmin(point->depth + (tipped == second ? lift : -lift), points->depth);
        vec3_store(point->normal, normal);
        /* It lay midway between the two surfaces, of which one was lifted. */
        vec3_store(point->pos, vec3_sub(vec3_load(point->pos), vec3_scale(normal, lift / 2)));
        count++;
    }
    place_geom(tipped->geom, tipped->pose);
    return count;
}

/* ODE finds a point on a round side only roughly, and a push that misses the axis starts a roll. */
static void put_under_axis(const struct solid_shape *shape, dContactGeom *point)
{
    struct vec3 normal = vec3_load(point->normal), position = vec3_load(point->pos), pivot;
    struct vec3 miss = vec3_sub(position, shape->pose.position);
    if (shape->shape->type == YOKE_SPHERE)
        miss = vec3_sub(miss, vec3_scale(normal, vec3_dot(miss, normal)));
    else if (lies_on_its_side(shape, normal, &pivot))
        miss = vec3_scale(pivot, vec3_dot(miss, pivot));
    else
        return;
    vec3_store(point->pos, vec3_sub(position, miss));
}

static double difference(const dContactGeom *a, const dContactGeom *b, double radius)
{
    return vec3_norm(vec3_sub(vec3_load(a->pos), vec3_load(b->pos))) / radius +
           vec3_norm(vec3_sub(vec3_load(a->normal), vec3_load(b->normal)));
}

/* Keeps the deepest point, then always the one most unlike those kept. */
size_t thin_out(dContactGeom *points, size_t count, size_t most, double radius)
{
    size_t kept = 1;
    put_deepest_first(points, count);
    for (; kept < most; kept++) {
        size_t best = NONE;
        double greatest = SAME_POINT;
        for (size_t i = kept; i < count; i++) {
            double least = INFINITY;
            for (size_t k = 0; k < kept; k++)
                least = fmin(least, difference(&points[i], &points[k], radius));
            if (least > greatest)
                greatest = least, best = i;
        }
        if (best == NONE)
            break;
        dContactGeom point = points[best];
        points[best] = points[kept];
        points[kept] = point;
    }
    return kept;
}

/* Unless the `whole` of it is wanted, one point may stand for a face. */
size_t find_manifold(const struct solid_shape *first, const struct solid_shape *second, bool whole,
                     dContactGeom *points)
{
    if (is_too_far(first) || is_too_far(second))
        dError(d_ERR_UNKNOWN, "a shape is too large or too far out; the limits are a radius of 1e6 "
                              "m and a distance of 1e7 m");
    size_t count = collide(first, second, points, MOST_CANDIDATES), most = MOST_POINTS;
    if (count == 0)
        return 0;
    put_deepest_first(points, count);
    if (whole && count < 3 && needs_tipping(first, second)) {
        count = add_tipped(first, second, points, count);
        most++; /* the first may be anywhere within the others */
    }
    for (size_t i = 0; i < count; i++)
        put_under_axis(first->radius < second->radius ? first : second, &points[i]);
    return thin_out(points, count, most, fmin(first->radius, second->radius));
}
