/* Makes simple polygons of outlines that lie within each other, as the inside of a ring does. */
#include <stdlib.h>

#include "kernel/formats/mesh/mesh.h"

/* Positive if the path from a through b to c turns left. */
static double side(struct vec3 a, struct vec3 b, struct vec3 c)
{
    return vec3_cross(vec3_sub(b, a), vec3_sub(c, a)).z;
}

/* The index may go once round. */
static struct vec3 point_at(const struct outline *outline, size_t index)
{
    return outline->points[index < outline->count ? index : index - outline->count];
}

/* By the number of its edges that a ray along x crosses. */
static bool encloses(const struct outline *outline, struct vec3 point)
{
    bool inside = false;
    for (size_t i = 0; i < outline->count; i++) {
        struct vec3 a = point_at(outline, i), b = point_at(outline, i + 1);
        inside ^= (a.y > point.y) != (b.y > point.y) && (side(a, b, point) > 0) == (b.y > a.y);
    }
    return inside;
}

static void make_clockwise(struct outline *outline, bool clockwise)
{
    double area = 0;
    for (size_t i = 0; i < outline->count; i++)
        area += vec3_cross(point_at(outline, i), point_at(outline, i + 1)).z;
    for (size_t i = 0; (area < 0) != clockwise && i < outline->count / 2; i++) {
        struct vec3 *mirror = &outline->points[outline->count - 1 - i], kept = *mirror;
        *mirror = outline->points[i];
        outline->points[i] = kept;
    }
}

static size_t rightmost(const struct outline *outline)
{
    size_t best = 0;
    for (size_t i = 1; i < outline->count; i++)
        best = outline->points[i].x > outline->points[best].x ? i : best;
    return best;
}

/* Whether a cut from `from` reaches that corner of an anticlockwise outline from the inside. */
static bool can_reach(const struct outline *outline, size_t corner, struct vec3 from)
{
    struct vec3 before = point_at(outline, corner + outline->count - 1);
    struct vec3 to = point_at(outline, corner), after = point_at(outline, corner + 1);
    int sides = (side(before, to, from) > 0) + (side(to, after, from) > 0);
    bool clear = to.x >= from.x && sides > (side(before, to, after) > 0);
    for (size_t i = 0; clear && i < outline->count; i++) {
        struct vec3 a = point_at(outline, i), b = point_at(outline, i + 1);
        clear =
            side(a, b, from) * side(a, b, to) >= 0 || side(from, to, a) * side(from, to, b) >= 0;
    }
    return clear;
}

/* Cuts from the hole's rightmost point to the nearest corner that it sees, and goes round the hole
 * and back (Eberly, "Triangulation by Ear Clipping"). The holes to its right are in already. */
static void cut_in(struct outline *outline, struct outline *hole, struct arena *arena)
{
    make_clockwise(outline, false);
    make_clockwise(hole, true);
    size_t start = rightmost(hole), corner = 0, count = 0;
    double nearest = INFINITY;
    for (size_t i = 0; i < outline->count; i++) {
        double distance = vec3_norm(vec3_sub(outline->points[i], hole->points[start]));
        if (distance < nearest && can_reach(outline, i, hole->points[start]))
            nearest = distance, corner = i;
    }
    struct vec3 *points = ARENA_NEW(arena, struct vec3, outline->count + hole->count + 2);
    for (size_t i = 0; i <= outline->count; i++)
        points[count++] = point_at(outline, corner + i);
    for (size_t i = 0; i <= hole->count; i++)
        points[count++] = point_at(hole, start + i);
    *outline = (struct outline){points, count};
}

static int from_the_right(const void *a, const void *b)
{
    const struct outline *one = a, *other = b;
    double x = one->points[rightmost(one)].x, other_x = other->points[rightmost(other)].x;
    return (x < other_x) - (x > other_x);
}

/* From the right, an outline comes after all that enclose it. It is a hole if it lies in what is
 * solid so far. */
size_t outlines_cut_holes(struct outline *outlines, size_t count, struct arena *arena)
{
    size_t solids = 0;
    if (count > 1)
        qsort(outlines, count, sizeof *outlines, from_the_right);
    for (size_t i = 0; i < count; i++) {
        size_t around = 0;
        while (around < solids && !encloses(&outlines[around], outlines[i].points[0]))
            around++;
        if (around < solids)
            cut_in(&outlines[around], &outlines[i], arena);
        else
            outlines[solids++] = outlines[i];
    }
    return solids;
}
