/* Real surfaces deflect a little under load. Rigid ones would put all of it on whichever point is
 * nearest, by however little: a gripped part would swing about one corner of its pad, and a wheel
 * would roll on one edge of its tread and skid on the other. These rules stand in for the
 * deflection. */
#include "kernel/engine/collision/detector.h"

/* In metres: how far the surfaces of a grip deflect. Others deflect by CONTACT_SLOP. */
#define GRIP_DEFLECTION 1.5e-4

/* In radians. Surfaces lie flat up to this tilt, which covers a right angle written as 1.57. */
#define FLAT_TILT 0.005

/* In metres: how much further the middle of a wheel's tread reaches than its two edges. */
#define CROWN (2 * CONTACT_SLOP)

struct vec3 find_axle(const struct model *model, size_t link, const struct shape *shape)
{
    struct quat in_body = shape->pose.rotation;
    for (size_t index; (index = model->links[link].joint) != NONE;) {
        const struct joint *joint = &model->joints[index];
        in_body = quat_multiply(quat_inverse(joint->in_child.rotation), in_body);
        if (joint->axis_count) {
            const struct axis *axis = &model->axes[joint->first_axis + joint->axis_count - 1];
            bool endless = !axis->slides && !joint->ball && axis->upper - axis->lower > 2 * M_PI;
            return endless ? quat_unrotate(in_body, axis->direction) : (struct vec3){0};
        }
        in_body = quat_multiply(joint->in_parent.rotation, in_body);
        link = joint->parent;
    }
    return (struct vec3){0};
}

static bool lie_flat(const struct candidate *one, const struct candidate *other)
{
    double rise = one->gap - other->gap;
    return vec3_dot(one->normal, other->normal) > 0.99 &&
           rise * rise <
               FLAT_TILT * FLAT_TILT * vec3_square(vec3_sub(one->points[0], other->points[0]));
}

static bool is_tread(const struct manifold *manifold, const struct candidate *edges)
{
    if (manifold->count != 2 || lesser(edges[0].gap, edges[1].gap) > CONTACT_SLOP ||
        !lie_flat(edges, edges + 1))
        return false;
    struct vec3 line = vec3_sub(edges[1].points[0], edges[0].points[0]);
    for (size_t side = 0; side < 2; side++) {
        const struct geom *geom = manifold->geoms[side];
        double along = vec3_dot(to_world(geom->convex.axes, geom->axle), line);
        if (along * along > 0.98 * vec3_square(line))
            return true;
    }
    return false;
}

/* A wheel is carried at the middle of its tread, and by its edges only if it tips. */
static void crown_tread(struct candidates *candidates, struct manifold *manifold)
{
    struct candidate edges[2] = {candidates->items[manifold->first],
                                 candidates->items[manifold->first + 1]};
    struct candidate middle = edges[edges[1].gap < edges[0].gap];
    for (size_t i = 0; i < 2; i++) {
        middle.points[i] = vec3_scale(vec3_add(edges[0].points[i], edges[1].points[i]), 0.5);
        edges[i].gap += CROWN - lesser(middle.gap, 0);
    }
    manifold->first = candidates->count;
    manifold->count = 3;
    *candidates_add(candidates) = middle;
    *candidates_add(candidates) = edges[0];
    *candidates_add(candidates) = edges[1];
}

/* Points that lie flat with a nearer one, and within the deflection of it, are taken to be as
 * near. */
static void level(struct candidate *items, size_t count, double deflection)
{
    size_t nearest = 0;
    for (size_t i = 1; i < count; i++)
        nearest = items[i].gap < items[nearest].gap ? i : nearest;
    for (size_t i = 0; i < count; i++) {
        double floor = greater(items[nearest].gap, 0);
        if (items[i].gap > floor && items[i].gap < floor + deflection &&
            lie_flat(items + i, items + nearest))
            items[i].gap = floor;
    }
}

/* A grip is between dynamic links of two objects, of which at least one hangs from a joint. */
static bool is_grip(const struct geom *a, const struct geom *b)
{
    return (a->parent != NONE || b->parent != NONE) && a->dynamic && b->dynamic &&
           a->model != b->model;
}

/* A lone point of a grip is really a disc of radius sqrt(size * deflection), by Hertz's theory,
 * whose friction resists a twist with 3 pi / 16 of that radius. */
double patch_lever(const struct manifold *manifold)
{
    const struct geom *a = manifold->geoms[0], *b = manifold->geoms[1];
    if (!is_grip(a, b) || vec3_square(a->axle) + vec3_square(b->axle) > 0)
        return 0;
    return 3 * M_PI / 16 * sqrt(lesser(a->convex.size, b->convex.size) * GRIP_DEFLECTION);
}

void share_load(struct candidates *candidates, struct manifold *manifold)
{
    const struct geom *a = manifold->geoms[0], *b = manifold->geoms[1];
    if (manifold->of_inner_ball || manifold->count < 2)
        return;
    if (is_tread(manifold, candidates->items + manifold->first))
        crown_tread(candidates, manifold);
    else
        level(candidates->items + manifold->first, manifold->count,
              is_grip(a, b) ? GRIP_DEFLECTION : CONTACT_SLOP);
}
