/* Meshes that cut through each other have no nearest points. They get one direction, the mean of
 * the outward normals along the lines where they cross, and a modest overlap along it at each
 * crossing, so that they come apart over some steps. */
#include "kernel/engine/collision/mesh.h"

/* The deepest that such an overlap counts, as a share of the smaller mesh's size. */
#define DEEPEST_CROSSING 0.05

/* The stretch of a line that lies in a triangle, given the corners' heights over a plane through
 * that line. `ends` are in order along it. */
static bool find_section(const struct convex *triangle, const struct convex *other,
                         struct vec3 line, struct vec3 *ends)
{
    double heights[3];
    size_t count = 0;
    struct vec3 offset = vec3_sub(triangle->center, other->center);
    for (size_t i = 0; i < 3; i++)
        heights[i] = vec3_dot(vec3_add(offset, triangle->axes[i]), other->half);
    for (size_t i = 0, k = 2; i < 3; k = i++)
        if ((heights[i] > 0) != (heights[k] > 0))
            ends[count++] = vec3_along(vec3_add(triangle->center, triangle->axes[i]),
                                       vec3_sub(triangle->axes[k], triangle->axes[i]),
                                       heights[i] / (heights[i] - heights[k]));
    if (count == 2 && vec3_dot(vec3_sub(ends[1], ends[0]), line) < 0) {
        struct vec3 held = ends[0];
        ends[0] = ends[1], ends[1] = held;
    }
    return count == 2;
}

/* The way out that one side's triangle asks of the other mesh. A solid's own normals are right even
 * in its hollows. Where the larger is pierced right through, the face nearer to the smaller wins.
 */
static struct vec3 push_of(const struct mesh_search *search, int side,
                           const struct convex *triangle)
{
    const struct placed_shape *own = &search->sides[side], *other = &search->sides[!side];
    bool larger = own->convex->size > other->convex->size ||
                  (own->convex->size == other->convex->size && side == 0);
    struct vec3 facing = facing_normal(own->surface, triangle, other->convex->center);
    if (!own->surface->solid)
        return vec3_scale(facing, larger);
    return vec3_scale(triangle->half, larger && vec3_dot(facing, triangle->half) < 0 ? 0.5 : 1);
}

bool add_crossing(struct mesh_search *search, const struct triangle_pair *pair,
                  const struct convex *a, const struct convex *b)
{
    struct vec3 line = vec3_cross(a->half, b->half), on_a[2], on_b[2];
    if (!find_section(a, b, line, on_a) || !find_section(b, a, line, on_b))
        return false;
    struct vec3 from = vec3_dot(vec3_sub(on_a[0], on_b[0]), line) > 0 ? on_a[0] : on_b[0];
    struct vec3 to = vec3_dot(vec3_sub(on_a[1], on_b[1]), line) < 0 ? on_a[1] : on_b[1];
    if (!(vec3_dot(vec3_sub(to, from), line) > 0))
        return false;
    struct mesh_scratch *scratch = search->scratch;
    *REFILL(scratch->arena, scratch->crossings, scratch->crossing_count, scratch->crossing_room) =
        (struct crossing){{pair->triangles[0], pair->triangles[1]},
                          vec3_scale(vec3_add(from, to), 0.5)};
    search->apart =
        vec3_along(search->apart, vec3_sub(push_of(search, 0, a), push_of(search, 1, b)),
                   vec3_norm(vec3_sub(to, from)));
    return true;
}

struct vec3 add_crossing_candidates(struct mesh_search *search)
{
    struct vec3 between =
        vec3_sub(search->sides[1].convex->center, search->sides[0].convex->center);
    struct vec3 normal = vec3_unit_or(vec3_square(search->apart) > 1e-24 ? search->apart : between,
                                      (struct vec3){0, 0, 1});
    double size = lesser(search->sides[0].convex->size, search->sides[1].convex->size);
    FOR_EACH (crossing, search->scratch->crossings, search->scratch->crossing_count) {
        struct convex room[2];
        double gap = gap_along(pair_shape(search, 0, crossing->triangles[0], &room[0]),
                               pair_shape(search, 1, crossing->triangles[1], &room[1]), normal);
        gap = greater(gap, -DEEPEST_CROSSING * size);
        *candidates_add(search->candidates) =
            (struct candidate){{crossing->point, crossing->point}, normal, gap, gap};
    }
    return normal;
}
