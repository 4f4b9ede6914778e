#include "kernel/formats/mesh/mesh.h"

#include <string.h>

#include "kernel/formats/mesh/importer.h"
#include "kernel/model/inertia.h"

enum { MOST_SHAPES = 1024, MOST_LOADED_TRIANGLES = 20000000 };

/* As fractions of its width: a mesh thinner than the first is flat, and is thickened to the second.
 */
static const double FLAT_FRACTION = 1e-5, THICKENED_FRACTION = 1e-3;

struct shape shape_default(yoke_shape_type type)
{
    return (struct shape){.type = type,
                          .pose = POSE_IDENTITY,
                          .color = {0.7F, 0.7F, 0.7F, 1},
                          .friction = DEFAULT_FRICTION};
}

void mesh_store_vertex(float *to, struct vec3 v)
{
    to[0] = (float)v.x, to[1] = (float)v.y, to[2] = (float)v.z;
}

/* The submeshes as one mesh at this scale. */
static struct mesh merge(const struct submesh *submeshes, size_t count, struct vec3 scale,
                         struct arena *arena)
{
    if (count == 1 && scale.x == 1 && scale.y == 1 && scale.z == 1)
        return submeshes[0].mesh;
    struct mesh mesh = {.file = submeshes[0].mesh.file};
    bool textured = false;
    for (size_t i = 0; i < count; i++) {
        textured |= submeshes[i].mesh.texture_points != NULL;
        mesh.vertex_count += submeshes[i].mesh.vertex_count;
        mesh.triangle_count += submeshes[i].mesh.triangle_count;
    }
    float *vertices = ARENA_NEW(arena, float, 3 * mesh.vertex_count);
    uint32_t *corner = ARENA_NEW(arena, uint32_t, 3 * mesh.triangle_count);
    float *points = textured ? ARENA_NEW(arena, float, 2 * mesh.vertex_count) : NULL;
    mesh.vertices = vertices;
    mesh.texture_points = points;
    mesh.triangles = corner;
    bool mirrored = (scale.x < 0) ^ (scale.y < 0) ^ (scale.z < 0);
    for (size_t i = 0, first = 0; i < count; first += submeshes[i++].mesh.vertex_count) {
        const struct mesh *submesh = &submeshes[i].mesh;
        if (points && submesh->texture_points)
            memcpy(points + 2 * first, submesh->texture_points,
                   submesh->vertex_count * sizeof(float[2]));
        for (size_t v = 0; v < submesh->vertex_count; v++) {
            struct vec3 point = mesh_vertex(submesh, v);
            mesh_store_vertex(
                vertices + 3 * (first + v),
                (struct vec3){point.x * scale.x, point.y * scale.y, point.z * scale.z});
        }
        for (size_t t = 0; t < submesh->triangle_count; t++)
            for (size_t c = 0; c < 3; c++)
                *corner++ = (uint32_t)first + submesh->triangles[3 * t + (mirrored ? 2 - c : c)];
    }
    return mesh;
}

struct extent {
    double width, thickness; /* the width is 0 if the mesh has no area */
    struct vec3 normal;      /* of its largest triangle; the thickness is along this */
};

static struct extent measure(const struct mesh *mesh)
{
    struct vec3 normal = {0}, origin = {0};
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *corners = mesh->triangles + 3 * t;
        struct vec3 a = mesh_vertex(mesh, corners[0]);
        struct vec3 area = vec3_cross(vec3_sub(mesh_vertex(mesh, corners[1]), a),
                                      vec3_sub(mesh_vertex(mesh, corners[2]), a));
        if (vec3_dot(area, area) > vec3_dot(normal, normal))
            normal = area, origin = a;
    }
    if (!(vec3_norm(normal) > 1e-18))
        return (struct extent){0};
    struct extent extent = {.normal = vec3_scale(normal, 1 / vec3_norm(normal))};
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        struct vec3 offset = vec3_sub(mesh_vertex(mesh, v), origin);
        extent.width = fmax(extent.width, vec3_norm(offset));
        extent.thickness = fmax(extent.thickness, fabs(vec3_dot(offset, extent.normal)));
    }
    return extent;
}

static bool is_flat(struct extent extent)
{
    return extent.thickness <= FLAT_FRACTION * extent.width;
}

/* A flat mesh has no convex hull. This adds a back, and leaves the front where it was. */
static struct mesh thicken(const struct mesh *front, struct extent extent, struct arena *arena)
{
    size_t count = front->vertex_count, corner_count = 3 * front->triangle_count;
    float *vertices = ARENA_NEW(arena, float, 6 * count);
    uint32_t *corners = ARENA_NEW(arena, uint32_t, 2 * corner_count);
    struct vec3 depth = vec3_scale(extent.normal, THICKENED_FRACTION * extent.width);
    for (size_t v = 0; v < count; v++) {
        mesh_store_vertex(vertices + 3 * v, mesh_vertex(front, v));
        mesh_store_vertex(vertices + 3 * (count + v), vec3_sub(mesh_vertex(front, v), depth));
    }
    for (size_t c = 0; c < corner_count; c++) {
        corners[c] = front->triangles[c];
        corners[2 * corner_count - 1 - c] = (uint32_t)count + front->triangles[c];
    }
    return (struct mesh){front->file, 2 * count, 2 * front->triangle_count,
                         vertices,    corners,   .texture_points = NULL};
}

static struct shape *add_shape(struct shape_list *list, struct mesh mesh, struct arena *arena)
{
    struct shape *shape = ARENA_APPEND(arena, list->shapes, list->count);
    *shape = shape_default(YOKE_MESH);
    shape->mesh = mesh_keep(mesh, arena);
    return shape;
}

/* How many of the submeshes from `first` on belong to its object. */
static size_t object_size(const struct mesh_file *file, size_t first)
{
    size_t end = first + 1;
    while (end < file->submesh_count &&
           file->submeshes[end].object == file->submeshes[first].object)
        end++;
    return end - first;
}

/* Whether each object can be a collision shape. Some exporters make an object of every face, and
 * the convex hulls of those would form a hollow shell. */
static bool objects_are_solids(const struct mesh_file *file)
{
    struct arena scratch = {0};
    size_t count = 0, flat_count = 0;
    for (size_t first = 0, size; first < file->submesh_count; first += size, count++) {
        size = object_size(file, first);
        struct mesh mesh = merge(file->submeshes + first, size, (struct vec3){1, 1, 1}, &scratch);
        flat_count += is_flat(measure(&mesh));
    }
    arena_free(&scratch);
    return count <= MOST_SHAPES && 2 * flat_count <= count;
}

static void split_by_object(const struct mesh_file *file, struct vec3 scale,
                            struct shape_list *list, struct arena *arena)
{
    bool apart = file->submesh_count > 1 && objects_are_solids(file);
    for (size_t first = 0, size; first < file->submesh_count; first += size) {
        size = apart ? object_size(file, first) : file->submesh_count;
        struct mesh mesh = merge(file->submeshes + first, size, scale, arena);
        struct extent extent = measure(&mesh);
        if (extent.width > 0)
            add_shape(list, is_flat(extent) ? thicken(&mesh, extent, arena) : mesh, arena);
    }
}

static bool same_material(const struct submesh *a, const struct submesh *b)
{
    return a->color[0] == b->color[0] && a->color[1] == b->color[1] && a->color[2] == b->color[2] &&
           a->color[3] == b->color[3] && !strcmp(a->image, b->image);
}

static void apply_material(struct loader *loader, struct shape *shape,
                           const struct submesh *submesh)
{
    static const float white[4] = {1, 1, 1, 1};
    if (*submesh->image)
        shape->texture =
            texture_find_or_warn(loader, submesh->image, (struct place){submesh->mesh.file, 0});
    if (shape->texture || submesh->color[3] > 0)
        memcpy(shape->color, shape->texture ? white : submesh->color, sizeof shape->color);
}

static void split_by_material(struct loader *loader, const struct mesh_file *file,
                              struct vec3 scale, struct shape_list *list)
{
    struct arena *arena = loader->arena;
    struct arena scratch = {0};
    struct submesh *left = arena_copy(&scratch, file->submeshes, file->submesh_count, sizeof *left);
    struct submesh *taken = ARENA_NEW(&scratch, struct submesh, file->submesh_count);
    for (size_t i = 0; i < file->submesh_count; i++)
        left[i].mesh = left[i].textured.triangle_count ? left[i].textured : left[i].mesh;
    for (size_t left_count = file->submesh_count; left_count > 0;) {
        const struct submesh first = left[0];
        size_t taken_count = 0, kept_count = 0;
        for (size_t i = 0; i < left_count; i++) {
            if (i == 0 || same_material(&left[i], &first) || list->count == MOST_SHAPES - 1)
                taken[taken_count++] = left[i];
            else
                left[kept_count++] = left[i];
        }
        left_count = kept_count;
        apply_material(loader, add_shape(list, merge(taken, taken_count, scale, arena), arena),
                       &first);
    }
    arena_free(&scratch);
}

/* A failure is cached too, since it may have taken 30 s. */
static const struct mesh_file *read_once(struct loader *loader, const char *path, const char *key)
{
    struct loader_cache *cache = loader_cache(loader);
    struct {
        struct mesh_file file;
        const char *error;
    } *known = table_get(&cache->mesh_files, key);
    if (!known) {
        known = arena_alloc(loader->arena, 1, sizeof *known);
        if (importer_read(loader, arena_text(loader->arena, path), &known->file) < 0)
            known->error = arena_text(loader->arena, loader->report->error);
        table_put(&cache->mesh_files, key, known, loader->arena);
    }
    if (known->error)
        report_keep(loader->report, NOWHERE, "%s", known->error);
    return known->error ? NULL : &known->file;
}

int mesh_reserve(struct loader *loader, const char *path, size_t triangle_count)
{
    size_t *total = &loader_cache(loader)->triangle_count;
    if (*total > MOST_LOADED_TRIANGLES)
        return report_error(loader->report, NOWHERE,
                            "there is no room for '%s'; the limit is %d triangles in all", path,
                            MOST_LOADED_TRIANGLES);
    *total += triangle_count;
    return 0;
}

static void translate(struct mesh *mesh, struct vec3 offset, struct arena *arena)
{
    float *vertices = ARENA_NEW(arena, float, 3 * mesh->vertex_count);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        mesh_store_vertex(vertices + 3 * v, vec3_add(mesh_vertex(mesh, v), offset));
    mesh->vertices = vertices;
}

static struct mesh_file pick_object(const struct mesh_file *file, struct mesh_request request,
                                    struct arena *arena)
{
    struct mesh_file picked = {0};
    for (const struct submesh *submesh = file->submeshes;
         submesh < file->submeshes + file->submesh_count; submesh++)
        if (!strcmp(submesh->names[0], request.object) ||
            !strcmp(submesh->names[1], request.object))
            *ARENA_APPEND(arena, picked.submeshes, picked.submesh_count) = *submesh;
    if (!request.centered || picked.submesh_count == 0)
        return picked;
    struct mesh whole =
        merge(picked.submeshes, picked.submesh_count, (struct vec3){1, 1, 1}, arena);
    struct vec3 offset = vec3_scale(mesh_bounds(&whole).center, -1);
    for (size_t i = 0; i < picked.submesh_count; i++) {
        translate(&picked.submeshes[i].mesh, offset, arena);
        translate(&picked.submeshes[i].textured, offset, arena);
    }
    return picked;
}

static int build_shapes(struct loader *loader, const char *path, const char *absolute_path,
                        struct mesh_request request, struct shape_list *list)
{
    struct vec3 scale = request.scale;
    if (mesh_reserve(loader, path, 0) < 0)
        return -1;
    if (!(vec3_norm(scale) < 1e17) || scale.x == 0 || scale.y == 0 || scale.z == 0)
        return report_error(loader->report, NOWHERE,
                            "the scale of '%s' is zero or huge; 1 keeps its size", path);
    const struct mesh_file *whole = read_once(loader, path, absolute_path);
    if (!whole)
        return -1;
    struct mesh_file file = request.object ? pick_object(whole, request, loader->arena) : *whole;
    if (request.object && file.submesh_count == 0)
        return report_error(loader->report, NOWHERE,
                            "'%s' has no part '%.200s'; name one of its nodes or objects", path,
                            request.object);
    for (size_t i = 0; i < file.submesh_count; i++)
        loader_cache(loader)->triangle_count += file.submeshes[i].mesh.triangle_count;
    if (request.visual)
        split_by_material(loader, &file, scale, list);
    else
        split_by_object(&file, scale, list, loader->arena);
    if (list->count == 0 && file.submesh_count > 0)
        return report_error(loader->report, NOWHERE,
                            "no triangle of '%s' has any area; check the file and its scale", path);
    return 0;
}

const struct shape_list *mesh_load(struct loader *loader, const char *path,
                                   struct mesh_request request)
{
    struct table *meshes = &loader_cache(loader)->meshes;
    const char *absolute_path = loader_absolute_path(loader, path);
    const char *key = arena_format(
        loader->arena, "%d %d %a %a %a %s\n%s", request.visual, request.centered, request.scale.x,
        request.scale.y, request.scale.z, absolute_path, request.object ? request.object : "");
    struct shape_list *list = table_get(meshes, key);
    if (!list) {
        list = ARENA_NEW(loader->arena, struct shape_list, 1);
        if (build_shapes(loader, path, absolute_path, request, list) < 0)
            return NULL;
        table_put(meshes, key, list, loader->arena);
    }
    return list;
}
