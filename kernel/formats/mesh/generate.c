/* Meshes for the shapes that engines lack. */
#include <string.h>

#include "kernel/formats/mesh/mesh.h"

struct builder {
    struct mesh *mesh;
    float *vertices;
    uint32_t *corners;
};

static struct builder start(const char *name, size_t vertex_count, size_t most_triangles,
                            struct arena *arena)
{
    struct builder builder = {.vertices = ARENA_NEW(arena, float, 3 * vertex_count),
                              .corners = ARENA_NEW(arena, uint32_t, 3 * most_triangles)};
    builder.mesh = mesh_keep((struct mesh){.file = name,
                                           .vertex_count = vertex_count,
                                           .vertices = builder.vertices,
                                           .triangles = builder.corners},
                             arena);
    return builder;
}

static void add_triangle(struct builder *builder, size_t a, size_t b, size_t c)
{
    uint32_t *corners = builder->corners + 3 * builder->mesh->triangle_count++;
    corners[0] = (uint32_t)a, corners[1] = (uint32_t)b, corners[2] = (uint32_t)c;
}

const struct mesh *mesh_of_rectangle(double width, double depth, struct arena *arena)
{
    static const float points[] = {0, 0, 1, 0, 1, 1, 0, 1};
    struct builder builder = start("plane", 4, 2, arena);
    for (size_t i = 0; i < 4; i++)
        mesh_store_vertex(
            builder.vertices + 3 * i,
            (struct vec3){(points[2 * i] - 0.5) * width, (points[2 * i + 1] - 0.5) * depth, 0});
    add_triangle(&builder, 0, 1, 2);
    add_triangle(&builder, 0, 2, 3);
    builder.mesh->texture_points = points;
    return builder.mesh;
}

const struct mesh *mesh_of_cone(double radius, double length, struct arena *arena)
{
    const size_t sides = 64, tip = sides, middle = sides + 1;
    struct builder builder = start("cone", sides + 2, 2 * sides, arena);
    /* A little wider, so that the polygon has the circle's area. */
    double step = 2 * M_PI / (double)sides, reach = radius * sqrt(step / sin(step));
    for (size_t i = 0; i < sides; i++) {
        double angle = step * (double)i;
        mesh_store_vertex(builder.vertices + 3 * i,
                          (struct vec3){reach * cos(angle), reach * sin(angle), -length / 2});
        add_triangle(&builder, i, (i + 1) % sides, tip);
        add_triangle(&builder, (i + 1) % sides, i, middle);
    }
    mesh_store_vertex(builder.vertices + 3 * tip, (struct vec3){0, 0, length / 2});
    mesh_store_vertex(builder.vertices + 3 * middle, (struct vec3){0, 0, -length / 2});
    return builder.mesh;
}

/* Positive if the path from a through b to c turns left. */
static double turn(struct vec3 a, struct vec3 b, struct vec3 c)
{
    return vec3_cross(vec3_sub(b, a), vec3_sub(c, b)).z;
}

/* Ear clipping: a corner of an anticlockwise polygon can be cut off as a triangle if it is convex
 * and no other vertex lies in that triangle. `left` lists the vertices that remain. */
static bool is_ear(const struct mesh *mesh, const size_t *left, size_t count, size_t at)
{
    struct vec3 a = mesh_vertex(mesh, left[(at + count - 1) % count]);
    struct vec3 b = mesh_vertex(mesh, left[at]), c = mesh_vertex(mesh, left[(at + 1) % count]);
    for (size_t i = 2; turn(a, b, c) > 0 && i + 1 < count; i++) {
        struct vec3 point = mesh_vertex(mesh, left[(at + i) % count]);
        if (turn(a, b, point) > 0 && turn(b, c, point) > 0 && turn(c, a, point) >= 0)
            return false;
    }
    return turn(a, b, c) >= 0;
}

const struct mesh *mesh_of_prism(const struct vec3 *outline, size_t count, double height,
                                 struct arena *arena)
{
    double area = 0;
    for (size_t i = 0; i < count; i++)
        area += vec3_cross(outline[i], outline[(i + 1) % count]).z;
    if (count < 3 || count > MOST_OUTLINE_POINTS || area == 0)
        return NULL;
    struct builder builder = start("polyline", 2 * count, 4 * count, arena);
    size_t left[MOST_OUTLINE_POINTS], left_count = count;
    for (size_t i = 0; i < count; i++) {
        struct vec3 point = outline[area > 0 ? i : count - 1 - i];
        size_t next = (i + 1) % count;
        mesh_store_vertex(builder.vertices + 3 * i, point);
        mesh_store_vertex(builder.vertices + 3 * (count + i),
                          (struct vec3){point.x, point.y, height});
        add_triangle(&builder, i, next, count + next);
        add_triangle(&builder, i, count + next, count + i);
        left[i] = i;
    }
    for (size_t at = 0, misses = 0; left_count > 2; at %= left_count) {
        if (!is_ear(builder.mesh, left, left_count, at)) {
            if (++misses > left_count)
                return NULL;
            at++;
            continue;
        }
        size_t before = left[(at + left_count - 1) % left_count],
               after = left[(at + 1) % left_count];
        add_triangle(&builder, after, left[at], before);
        add_triangle(&builder, count + before, count + left[at], count + after);
        memmove(left + at, left + at + 1, (--left_count - at) * sizeof *left);
        misses = 0;
    }
    return builder.mesh;
}
