/* Two flat faces touch at a few points on the outline of their overlap, while real ones press over
 * all of it. When they spin, the outline slips faster than the rest, so friction there would brake
 * a disc half as hard again as it should, and a cube nearly twice. It is therefore scaled so that
 * it takes the power that an even pressure would: by the mean speed of slip over the overlap,
 * divided by that at the points. Without spin, that is 1. */
#include "kernel/engine/collision/detector.h"

/* In m/s: a spin that moves the outline less than this is left as it is. */
#define SLOWEST_SPIN 1e-4

enum { MOST_CORNERS = 12 };

/* A polygon about `middle`, in the plane of `normal`. */
struct outline {
    struct vec3 middle, normal;
    size_t count;
    struct vec3 corners[MOST_CORNERS]; /* from the middle */
};

/* About the world's origin. */
static struct screw twist_of(const struct detector *detector, const struct geom *geom)
{
    if (geom->entry >= detector->collider.moving_count)
        return (struct screw){0};
    const struct link_state *state = &detector->collider.links[geom->entry].state;
    return (struct screw){twist_at(state->twist, vec3_negate(state->pose.position)),
                          state->twist.angular};
}

static double slip_at(const struct outline *outline, struct screw twist, struct vec3 offset)
{
    return vec3_norm(
        vec3_flatten(twist_at(twist, vec3_add(outline->middle, offset)), outline->normal));
}

static double bearing(const struct outline *outline, struct vec3 across, size_t corner)
{
    return atan2(vec3_dot(outline->corners[corner], vec3_cross(outline->normal, across)),
                 vec3_dot(outline->corners[corner], across));
}

static struct outline outline_of(const struct candidate *items, size_t count)
{
    struct outline outline = {.normal = items->normal, .count = count};
    struct vec3 across = vec3_perpendicular(outline.normal);
    for (size_t i = 0; i < count; i++)
        outline.middle = vec3_along(outline.middle, items[i].points[0], 1 / (double)count);
    for (size_t i = 0; i < count; i++) {
        outline.corners[i] = vec3_sub(items[i].points[0], outline.middle);
        for (size_t k = i; k > 0 && bearing(&outline, across, k) < bearing(&outline, across, k - 1);
             k--) {
            struct vec3 held = outline.corners[k];
            outline.corners[k] = outline.corners[k - 1];
            outline.corners[k - 1] = held;
        }
    }
    return outline;
}

/* If all corners lie on the rim of a cylinder's end, the outline becomes that circle: a regular
 * polygon of the same area. */
static void round_off(struct outline *outline, const struct convex *shape)
{
    if (shape->core != CYLINDER)
        return;
    struct vec3 to_axis = vec3_flatten(vec3_sub(shape->center, outline->middle), outline->normal);
    for (size_t i = 0; i < outline->count; i++)
        if (fabs(vec3_norm(vec3_sub(outline->corners[i], to_axis)) / shape->half.x - 1) > 0.01)
            return;
    double turn = 2 * M_PI / MOST_CORNERS;
    struct vec3 corner =
        vec3_scale(vec3_perpendicular(outline->normal), shape->half.x * sqrt(turn / sin(turn)));
    outline->middle = vec3_add(outline->middle, to_axis);
    outline->count = MOST_CORNERS;
    for (size_t i = 0; i < MOST_CORNERS; i++)
        outline->corners[i] = quat_rotate(quat_about(outline->normal, turn * (double)i), corner);
}

/* Over the triangle between the middle and each side, by Gauss's rules: Legendre's of three points
 * along the side, and Jacobi's of two outwards, where the area grows with the distance. */
static double mean_slip(const struct outline *outline, struct screw twist)
{
    static const struct node {
        double at, weight;
    } along[] = {{0.11270167, 5.0 / 18}, {0.5, 8.0 / 18}, {0.88729833, 5.0 / 18}},
      outwards[] = {{0.35505103, 0.36391724}, {0.84494897, 0.63608276}};
    double sum = 0, total = 0;
    for (size_t i = 0; i < outline->count; i++) {
        struct vec3 from = outline->corners[i];
        struct vec3 side = vec3_sub(outline->corners[(i + 1) % outline->count], from);
        double area = vec3_norm(vec3_cross(from, side));
        FOR_EACH (a, &along[0], COUNT_OF(along))
            FOR_EACH (o, &outwards[0], COUNT_OF(outwards))
                sum += area * a->weight * o->weight *
                       slip_at(outline, twist, vec3_scale(vec3_along(from, side, a->at), o->at));
        total += area;
    }
    return sum / total;
}

/* A concave mesh may well stand on a rim or on feet, so it is left as it is. */
double spinning_share(const struct detector *detector, const struct manifold *manifold)
{
    const struct geom *a = manifold->geoms[0], *b = manifold->geoms[1];
    const struct candidate *items = detector->candidates.items + manifold->first;
    if (manifold->count < 3 || manifold->count > MOST_CORNERS || (a->surface && a->dynamic) ||
        (b->surface && b->dynamic))
        return 1;
    struct screw twist = screw_add(twist_of(detector, b), twist_of(detector, a), -1);
    if (fabs(vec3_dot(twist.angular, items->normal)) * lesser(a->convex.size, b->convex.size) <
        SLOWEST_SPIN)
        return 1;
    struct outline outline = outline_of(items, manifold->count);
    double at_points = 0;
    for (size_t i = 0; i < outline.count; i++)
        at_points += slip_at(&outline, twist, outline.corners[i]) / (double)outline.count;
    round_off(&outline, &a->convex);
    round_off(&outline, &b->convex);
    double share = mean_slip(&outline, twist) / at_points;
    return share < 1 ? share : 1; /* also where the points are in a line, and it is NaN */
}
