/* Mesh files for RViz and MoveIt: binary STL, or OBJ for what has a texture. A file is named after
 * its contents, since RViz never reads one name twice. */
#include <string.h>
#include <unistd.h>

#include "adapters/lib/ros/topics/urdf.h"
#include "shm/base/hash.h"

/* The same shape with a mesh, as on a globe. */
static yoke_shape_info meshed_ellipsoid(yoke_shape_info shape, struct arena *arena)
{
    enum { ROWS = 13, COLUMNS = 24 };
    shape.vertex_count = (size_t)ROWS * COLUMNS;
    shape.triangle_count = (size_t)2 * (ROWS - 1) * COLUMNS;
    float *vertex = ARENA_NEW(arena, float, 3 * shape.vertex_count);
    uint32_t *corner = ARENA_NEW(arena, uint32_t, 3 * shape.triangle_count);
    shape.vertices = vertex, shape.triangles = corner;
    for (uint32_t i = 0; i < shape.vertex_count; i++) {
        uint32_t row = i / COLUMNS, next = row * COLUMNS + (i + 1) % COLUMNS;
        double down = M_PI * row / (ROWS - 1), round = 2 * M_PI * i / COLUMNS;
        *vertex++ = (float)(shape.size[0] / 2 * sin(down) * cos(round));
        *vertex++ = (float)(shape.size[1] / 2 * sin(down) * sin(round));
        *vertex++ = (float)(shape.size[2] / 2 * cos(down));
        const uint32_t cell[] = {i, i + COLUMNS, next, next, i + COLUMNS, next + COLUMNS};
        for (size_t k = 0; row < ROWS - 1 && k < COUNT_OF(cell); k++)
            *corner++ = cell[k];
    }
    return shape;
}

static void write_stl(FILE *file, const yoke_shape_info *shape)
{
    uint32_t header[21] = {[20] = (uint32_t)shape->triangle_count};
    fwrite(header, sizeof header, 1, file);
    for (size_t i = 0; i < shape->triangle_count; i++) {
        float facet[13] = {0}; /* the normal, three corners, and two bytes of 0 */
        struct vec3 corners[3];
        for (size_t k = 0; k < 3; k++) {
            const float *at = shape->vertices + 3 * (size_t)shape->triangles[3 * i + k];
            corners[k] = (struct vec3){at[0], at[1], at[2]};
            memcpy(facet + 3 + 3 * k, at, 3 * sizeof *at);
        }
        struct vec3 normal = vec3_unit_or(
            vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0])),
            vec3_basis(2));
        facet[0] = (float)normal.x, facet[1] = (float)normal.y, facet[2] = (float)normal.z;
        fwrite(facet, 50, 1, file);
    }
}

static void write_obj(FILE *file, const yoke_shape_info *shape, const char *name)
{
    fprintf(file, "mtllib %s.mtl\nusemtl skin\n", name);
    for (size_t i = 0; i < shape->vertex_count; i++) {
        const float *at = shape->vertices + 3 * i, *uv = shape->texture_points + 2 * i;
        fprintf(file, "v %.7g %.7g %.7g\nvt %.7g %.7g\n", at[0], at[1], at[2], uv[0], uv[1]);
    }
    for (const uint32_t *t = shape->triangles; t < shape->triangles + 3 * shape->triangle_count;
         t += 3)
        fprintf(file, "f %u/%u %u/%u %u/%u\n", t[0] + 1, t[0] + 1, t[1] + 1, t[1] + 1, t[2] + 1,
                t[2] + 1);
}

static bool finish(FILE *file)
{
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

static bool write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "we");
    if (file)
        fwrite(bytes, size, 1, file);
    return file && finish(file);
}

static bool write_material(const yoke_shape_info *shape, const char *stem, struct arena *arena)
{
    const char *image = arena_format(
        arena, "%s.%s", stem, *(const unsigned char *)shape->texture == 0x89 ? "png" : "jpg");
    const char *text = arena_format(arena, "newmtl skin\nKd %g %g %g\nmap_Kd %s\n", shape->color[0],
                                    shape->color[1], shape->color[2], basename(image));
    return write_bytes(image, shape->texture, shape->texture_bytes) &&
           write_bytes(arena_format(arena, "%s.mtl", stem), text, strlen(text));
}

const char *mesh_file_write(const yoke_shape_info *source, const char *folder, struct arena *arena)
{
    yoke_shape_info shape = source->type == YOKE_MESH ? *source : meshed_ellipsoid(*source, arena);
    bool is_textured = shape.texture && shape.texture_points;
    uint64_t hash = hash_content(shape.vertices, shape.vertex_count * sizeof(float[3]));
    hash ^= hash_content(shape.triangles, shape.triangle_count * sizeof(uint32_t[3]));
    if (is_textured)
        hash = hash_bytes(hash_bytes(hash, shape.color, sizeof shape.color), shape.texture,
                          shape.texture_bytes);
    const char *stem = arena_format(arena, "%s/%016llx", folder, (unsigned long long)hash);
    const char *path = arena_format(arena, "%s.%s", stem, is_textured ? "obj" : "stl");
    if (access(path, F_OK) == 0)
        return path;
    FILE *file = !is_textured || write_material(&shape, stem, arena) ? fopen(path, "we") : NULL;
    if (!file)
        return NULL;
    if (is_textured)
        write_obj(file, &shape, basename(stem));
    else
        write_stl(file, &shape);
    if (finish(file))
        return path;
    unlink(path);
    return NULL;
}
