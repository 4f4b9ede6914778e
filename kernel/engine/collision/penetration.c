/* The expanding polytope algorithm (van den Bergen, 2001). A polytope inside the Minkowski
 * difference grows at the face that is least far out from the origin, until that face is on the
 * surface. Offsets have a sign, so the first tetrahedron need not hold the origin. */
#include "kernel/engine/collision/convex.h"

enum { MOST_CORNERS = 64, MOST_FACETS = 2 * MOST_CORNERS };

/* As a share of the smaller shape's size. */
#define PRECISION 1e-9

struct facet {
    struct vec3 normal;
    double offset;
    uint8_t corners[3];
};

struct polytope {
    const struct difference *difference;
    size_t corner_count, facet_count;
    struct vec3 corners[MOST_CORNERS];
    struct facet facets[MOST_FACETS];
    struct vec3 best; /* of the directions tried, that in which the surface is nearest */
    double depth;
};

static struct vec3 support(struct polytope *polytope, struct vec3 unit)
{
    const struct difference *difference = polytope->difference;
    struct vec3 point =
        vec3_sub(core_support(difference->b, unit), core_support(difference->a, vec3_negate(unit)));
    if (vec3_dot(unit, difference->sweep) > 0)
        point = vec3_add(point, difference->sweep);
    if (vec3_dot(point, unit) < polytope->depth)
        polytope->depth = vec3_dot(point, unit), polytope->best = unit;
    return point;
}

/* The point that is furthest from `from` along an axis, either way. */
static struct vec3 support_both_ways(struct polytope *polytope, struct vec3 from, struct vec3 unit)
{
    struct vec3 ahead = support(polytope, unit), behind = support(polytope, vec3_negate(unit));
    return vec3_dot(vec3_sub(ahead, from), unit) >= vec3_dot(vec3_sub(from, behind), unit) ? ahead
                                                                                           : behind;
}

static bool add_facet(struct polytope *polytope, uint8_t i, uint8_t j, uint8_t k)
{
    const struct vec3 *p = polytope->corners;
    struct vec3 normal = vec3_cross(vec3_sub(p[j], p[i]), vec3_sub(p[k], p[i]));
    double area = vec3_norm(normal);
    if (!(area > 0) || polytope->facet_count == MOST_FACETS)
        return false;
    normal = vec3_scale(normal, 1 / area);
    polytope->facets[polytope->facet_count++] =
        (struct facet){normal, vec3_dot(normal, p[i]), {i, j, k}};
    return true;
}

/* False if the difference is flat; its normal has been tried then. */
static bool start(struct polytope *polytope, double tolerance)
{
    struct vec3 *p = polytope->corners, down = polytope->best;
    p[0] = support(polytope, down);
    p[1] = support(polytope, vec3_negate(down));
    struct vec3 line = vec3_unit_or(vec3_sub(p[1], p[0]), down), side = vec3_perpendicular(line);
    p[2] = support_both_ways(polytope, p[0], side);
    struct vec3 normal = vec3_unit_or(vec3_cross(line, vec3_sub(p[2], p[0])), side);
    p[3] = support_both_ways(polytope, p[0], normal);
    double height = vec3_dot(vec3_sub(p[3], p[0]), normal);
    uint8_t one = height > 0 ? 2 : 1, other = height > 0 ? 1 : 2;
    polytope->corner_count = 4;
    return fabs(height) > tolerance && add_facet(polytope, 0, one, other) &&
           add_facet(polytope, one, 0, 3) && add_facet(polytope, other, one, 3) &&
           add_facet(polytope, 0, other, 3);
}

/* Replaces the facets that a point is in front of by a fan from it to their outline. */
static bool expand(struct polytope *polytope, struct vec3 point, double tolerance)
{
    uint8_t outline[3 * MOST_FACETS][2];
    size_t count = 0;
    for (size_t f = polytope->facet_count; f-- > 0;) {
        struct facet *facet = &polytope->facets[f];
        if (vec3_dot(facet->normal, point) - facet->offset <= tolerance)
            continue;
        for (size_t i = 0; i < 3; i++) {
            uint8_t from = facet->corners[i], to = facet->corners[(i + 1) % 3];
            size_t opposite = 0;
            while (opposite < count && (outline[opposite][0] != to || outline[opposite][1] != from))
                opposite++;
            if (opposite < count) {
                count--;
                outline[opposite][0] = outline[count][0], outline[opposite][1] = outline[count][1];
            } else {
                outline[count][0] = from, outline[count++][1] = to;
            }
        }
        *facet = polytope->facets[--polytope->facet_count];
    }
    uint8_t apex = (uint8_t)polytope->corner_count++;
    polytope->corners[apex] = point;
    for (size_t i = 0; i < count; i++)
        if (!add_facet(polytope, outline[i][0], outline[i][1], apex))
            return false;
    return count > 0;
}

struct vec3 penetration_direction(const struct difference *difference)
{
    struct polytope polytope;
    polytope.difference = difference;
    polytope.facet_count = 0;
    polytope.best = (struct vec3){0, 0, -1};
    polytope.depth = INFINITY;
    double tolerance = PRECISION * lesser(difference->a->size, difference->b->size);
    bool growing = start(&polytope, tolerance);
    while (growing && polytope.corner_count < MOST_CORNERS) {
        const struct facet *nearest = polytope.facets;
        for (size_t i = 1; i < polytope.facet_count; i++)
            if (polytope.facets[i].offset < nearest->offset)
                nearest = &polytope.facets[i];
        struct vec3 point = support(&polytope, nearest->normal);
        growing = polytope.depth - nearest->offset > tolerance &&
                  expand(&polytope, point, tolerance / 100);
    }
    return vec3_negate(polytope.best);
}
