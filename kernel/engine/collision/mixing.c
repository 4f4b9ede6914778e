/* Makes contact points of a manifold, with the two shapes' surfaces mixed as in Gazebo. */
#include "kernel/engine/collision/detector.h"

static double friction_across(const struct shape *shape)
{
    return shape->traction.anisotropic ? shape->traction.friction2 : shape->friction;
}

static bool gives_direction(const struct geom *geom)
{
    return vec3_square(geom->shape->traction.direction) > 0;
}

/* In the world. If both give one, that of the more slippery holds. */
static struct vec3 friction_direction(const struct detector *detector, const struct geom *a,
                                      const struct geom *b)
{
    if (!gives_direction(a) ||
        (gives_direction(b) && lesser(b->shape->friction, friction_across(b->shape)) <
                                   lesser(a->shape->friction, friction_across(a->shape))))
        a = b;
    if (!gives_direction(a))
        return (struct vec3){1, 0, 0};
    const struct traction *traction = &a->shape->traction;
    struct vec3 direction = traction->direction;
    if (!traction->in_link)
        direction = quat_rotate(a->shape->pose.rotation, direction);
    if (a->friction_entry == NONE)
        return direction;
    return quat_rotate(detector->collider.links[a->friction_entry].state.pose.rotation, direction);
}

/* Where points are still apart, the forces act on the surface of the shape that a wrong lever would
 * turn most: the dynamic one, or else the smaller. */
static int leading_side(const struct geom *a, const struct geom *b)
{
    if (a->convex.core == HALF_SPACE)
        return 1;
    return a->dynamic != b->dynamic ? b->dynamic : b->convex.size <= a->convex.size;
}

void mix_surfaces(const struct detector *detector, const struct manifold *manifold,
                  struct contact_point *points)
{
    const struct geom *a = manifold->geoms[0], *b = manifold->geoms[1];
    const struct candidate *candidates = detector->candidates.items + manifold->first;
    struct contact_point mixed = {.models = {a->model, b->model},
                                  .links = {a->link, b->link},
                                  .shapes = {a->index, b->index}};
    if (!manifold->of_inner_ball) {
        const struct traction *one = &a->shape->traction, *other = &b->shape->traction;
        size_t touching = 0;
        for (size_t i = 0; i < manifold->count; i++)
            touching += candidates[i].gap <= CONTACT_SLOP;
        mixed.friction[0] = lesser(a->shape->friction, b->shape->friction);
        mixed.friction[1] = lesser(friction_across(a->shape), friction_across(b->shape));
        double share = touching == manifold->count ? spinning_share(detector, manifold) : 1;
        mixed.friction[0] *= share;
        mixed.friction[1] *= share;
        /* A slip is given for the whole contact. Each of n points carries 1 / n of its force, and
         * so gets n times the slip. */
        for (size_t i = 0; i < 2; i++)
            mixed.slip[i] = (one->slip[i] + other->slip[i]) * (double)(touching ? touching : 1);
        mixed.torsional = greater(one->torsional, other->torsional);
        if (mixed.torsional == 0 && touching == 1)
            mixed.torsional = patch_lever(manifold) * lesser(mixed.friction[0], mixed.friction[1]);
        mixed.rolling = greater(one->rolling, other->rolling);
        mixed.restitution = greater(a->shape->restitution, b->shape->restitution);
    }
    struct vec3 direction = friction_direction(detector, a, b);
    int side = leading_side(a, b);
    mixed.offset = vec3_sub(b->convex.center, a->convex.center);
    for (size_t i = 0; i < manifold->count; i++) {
        struct vec3 normal = candidates[i].normal;
        if (i == 0 || vec3_square(vec3_sub(normal, mixed.normal)) > 0) {
            struct vec3 tangent = vec3_flatten(direction, normal);
            mixed.normal = normal;
            mixed.tangent = vec3_square(tangent) > 1e-6 ? vec3_unit_or(tangent, tangent)
                                                        : vec3_perpendicular(normal);
        }
        points[i] = mixed;
        points[i].position = candidates[i].points[side];
        points[i].gap = candidates[i].gap;
    }
}
