/* Lays the textures of a compiled MJCF file on its geoms, as MuJoCo's own renderer does. Where
 * Yoke's way of wrapping a shape would differ, the geom is drawn as a mesh with texture points.
 *
 * MuJoCo's texture coordinates are (s, t), with t downwards. A cube texture is one square image for
 * all six faces, or six below one another: +x, -x, +y, -y, +z, -z. */
#include <png.h>
#include <string.h>

#include "kernel/formats/mesh/mesh.h"
#include "kernel/formats/mjcf/reader.h"

/* A round shape is drawn as a cube with this many cells along each edge, bent to fit. */
enum { ROUND_CELLS = 16 };

/* How one geom wears its texture. */
struct wrapping {
    const mjModel *model;
    size_t geom;
    const struct mesh *mesh;
    bool is_cube;
    size_t faces;      /* that the image has: 1 or 6 */
    double margin;     /* half a pixel of a face, which keeps its neighbours out */
    double repeats[2]; /* across the geom */
};

static const struct texture *encode(const struct geom_reader *geoms, size_t index)
{
    static const png_uint_32 formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                          PNG_FORMAT_RGBA};
    const mjModel *m = geoms->model;
    struct arena *arena = geoms->loader->arena, scratch = {0};
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)m->tex_width[index],
                       .height = (png_uint_32)m->tex_height[index],
                       .format = formats[(m->tex_nchannel[index] - 1) % 4],
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = arena_alloc(&scratch, size, 1);
    struct texture *texture = NULL;
    if (png_image_write_to_memory(&image, bytes, &size, 0, m->tex_data + m->tex_adr[index], 0,
                                  NULL)) {
        texture = ARENA_NEW(arena, struct texture, 1);
        *texture = (struct texture){arena_format(arena, "%s (texture %zu)", geoms->path, index),
                                    arena_copy(arena, bytes, size, 1), size};
    }
    arena_free(&scratch);
    return texture;
}

/* NULL if MuJoCo has not decoded it: it keeps the bytes of a KTX file as one row. */
static const struct texture *texture_of(struct geom_reader *geoms, size_t index)
{
    const mjModel *m = geoms->model;
    bool decoded =
        m->tex_adr[index] >= 0 && (m->tex_height[index] > 1 || m->tex_nchannel[index] > 1);
    if (!geoms->textures[index] && decoded)
        geoms->textures[index] = encode(geoms, index);
    if (!geoms->textures[index])
        loader_warn_once(geoms->loader, (struct place){geoms->path, 0},
                         "leaving out a texture that MuJoCo does not decode; convert it to PNG");
    return geoms->textures[index];
}

static size_t longest_axis(struct vec3 v)
{
    return fabs(v.x) >= fmax(fabs(v.y), fabs(v.z)) ? 0 : fabs(v.y) >= fabs(v.z) ? 1 : 2;
}

/* From -1 to 1 along each axis. Its faces share no vertices. */
static const struct mesh *mesh_of_cube(uint32_t cells, struct arena *arena)
{
    uint32_t side = cells + 1;
    struct mesh mesh = {"cube", (size_t)6 * side * side, .triangle_count = 0};
    float *vertices = ARENA_NEW(arena, float, 3 * mesh.vertex_count);
    uint32_t *triangles = ARENA_NEW(arena, uint32_t, 6 * mesh.vertex_count);
    for (uint32_t i = 0; i < mesh.vertex_count; i++) {
        uint32_t face = i / side / side, row = i / side % side, column = i % side;
        float *point = vertices + 3 * (size_t)i, sign = face % 2 ? -1 : 1;
        point[face / 2] = sign;
        point[(face / 2 + 1) % 3] = sign * (float)(2.0 * column / cells - 1);
        point[(face / 2 + 2) % 3] = (float)(2.0 * row / cells - 1);
        if (row && column)
            add_grid_cell(triangles, &mesh.triangle_count, i, side);
    }
    mesh.vertices = vertices;
    mesh.triangles = triangles;
    return ARENA_COPY(arena, &mesh, 1);
}

/* Where a point of that cube lies on a shape. The top and the bottom become a cylinder's ends or a
 * capsule's caps. A mesh's own vertices stay. */
static struct vec3 bend(struct vec3 p, const struct shape *shape)
{
    struct vec3 half = vec3_scale(shape->size, 0.5);
    double out = fmax(fabs(p.x), fabs(p.y)), round = fmax(hypot(p.x, p.y), 1e-12);
    if (shape->type == YOKE_MESH)
        return p;
    if (shape->type == YOKE_CAPSULE) {
        double radius = half.x * sin(out * M_PI / 2) / round;
        return (struct vec3){p.x * radius, p.y * radius,
                             p.z * (half.z - half.x + half.x * cos(out * M_PI / 2))};
    }
    if (shape->type == YOKE_CYLINDER)
        p = (struct vec3){p.x * out / round, p.y * out / round, p.z};
    else if (shape->type != YOKE_BOX)
        p = vec3_scale(p, 1 / vec3_norm(p));
    return (struct vec3){p.x * half.x, p.y * half.y, p.z * half.z};
}

static struct vec3 corner_of(const struct wrapping *wrapping, size_t corner)
{
    return mesh_vertex(wrapping->mesh, wrapping->mesh->triangles[corner]);
}

/* The face of the cube that the triangle's middle lies under. */
static size_t face_of(const struct wrapping *wrapping, size_t corner)
{
    struct vec3 sum = {0};
    for (size_t i = 0; i < 3; i++)
        sum = vec3_add(sum, corner_of(wrapping, corner - corner % 3 + i));
    size_t axis = longest_axis(sum);
    return 2 * axis + (vec3_dot(sum, vec3_basis(axis)) < 0);
}

/* OpenGL's cube maps: table 8.19 of its specification 4.6. */
static void wrap_cube(const struct wrapping *wrapping, size_t corner, double *st)
{
    size_t face = face_of(wrapping, corner);
    struct vec3 v = corner_of(wrapping, corner);
    const double across[6][2] = {{-v.z, -v.y}, {v.z, -v.y}, {v.x, v.z},
                                 {v.x, -v.z},  {v.x, -v.y}, {-v.x, -v.y}};
    double depth = fmax(fabs(vec3_dot(v, vec3_basis(face / 2))), 1e-12);
    for (size_t i = 0; i < 2; i++)
        st[i] = clamp((across[face][i] / depth + 1) / 2, wrapping->margin, 1 - wrapping->margin);
    st[1] = (st[1] + (double)(face % wrapping->faces)) / (double)wrapping->faces;
}

/* A box has the image on each face. Anything else has it from above. */
static void wrap_flat(const struct wrapping *wrapping, size_t corner, double *st)
{
    const mjtNum *half = wrapping->model->geom_size + 3 * wrapping->geom;
    int type = wrapping->model->geom_type[wrapping->geom];
    size_t face = type == mjGEOM_BOX ? face_of(wrapping, corner) : 4;
    size_t axes[2] = {face < 2, face < 4 ? 2 : 1};
    struct vec3 v = corner_of(wrapping, corner);
    for (size_t i = 0; i < 2; i++) {
        double extent = type == mjGEOM_BOX ? 2 : fmax(2 * half[axes[i]], 1e-12);
        double along = vec3_dot(v, vec3_basis(axes[i])) / (i ? -extent : extent);
        st[i] = type == mjGEOM_BOX || type == mjGEOM_PLANE ? wrapping->repeats[i] * (along + 0.5)
                                                           : wrapping->repeats[i] * along - 0.5;
    }
}

static bool has_own_points(const mjModel *m, size_t geom)
{
    bool is_mesh = m->geom_type[geom] == mjGEOM_MESH || m->geom_type[geom] == mjGEOM_SDF;
    return is_mesh && m->mesh_texcoordadr[m->geom_dataid[geom]] >= 0;
}

static void wrap_as_given(const struct wrapping *wrapping, size_t corner, double *st)
{
    const mjModel *m = wrapping->model;
    int mesh = m->geom_dataid[wrapping->geom];
    size_t point = (size_t)m->mesh_texcoordadr[mesh] +
                   (size_t)m->mesh_facetexcoord[3 * (size_t)m->mesh_faceadr[mesh] + corner];
    for (size_t i = 0; i < 2; i++)
        st[i] = wrapping->repeats[i] * m->mesh_texcoord[2 * point + i];
}

/* The mesh with a copy of each vertex for each texture point that it has. */
static const struct mesh *wrap_mesh(const struct wrapping *wrapping, const struct shape *shape,
                                    struct arena *arena)
{
    const struct mesh *bare = wrapping->mesh;
    void (*wrap)(const struct wrapping *, size_t, double *) =
        has_own_points(wrapping->model, wrapping->geom) ? wrap_as_given
        : wrapping->is_cube                             ? wrap_cube
                                                        : wrap_flat;
    struct arena scratch = {0};
    size_t corners = 3 * bare->triangle_count, count = 0;
    float (*vertices)[3] = arena_alloc(&scratch, corners, sizeof *vertices);
    float (*points)[2] = arena_alloc(&scratch, corners, sizeof *points);
    size_t *latest = ARENA_NEW(&scratch, size_t, bare->vertex_count); /* its last copy, plus 1 */
    uint32_t *triangles = ARENA_NEW(arena, uint32_t, corners);
    for (size_t corner = 0; corner < corners; corner++) {
        size_t vertex = bare->triangles[corner], copy = latest[vertex];
        double st[2];
        wrap(wrapping, corner, st);
        float point[2] = {(float)st[0], (float)(1 - st[1])};
        if (!copy || points[copy - 1][0] != point[0] || points[copy - 1][1] != point[1]) {
            struct vec3 at = bend(corner_of(wrapping, corner), shape);
            memcpy(vertices[count], (float[]){(float)at.x, (float)at.y, (float)at.z},
                   sizeof *vertices);
            memcpy(points[count], point, sizeof point);
            latest[vertex] = ++count;
        }
        triangles[corner] = (uint32_t)latest[vertex] - 1;
    }
    struct mesh mesh = {bare->file,
                        count,
                        bare->triangle_count,
                        arena_copy(arena, vertices, count, sizeof *vertices),
                        triangles,
                        .texture_points = arena_copy(arena, points, count, sizeof *points)};
    arena_free(&scratch);
    return ARENA_COPY(arena, &mesh, 1);
}

static struct wrapping wrapping_of(const mjModel *m, size_t geom, size_t material, size_t texture)
{
    const mjtNum *half = m->geom_size + 3 * geom;
    bool uniform = m->mat_texuniform[material], is_cube = m->tex_type[texture] != mjTEXTURE_2D;
    struct wrapping wrapping = {
        m, geom, .is_cube = is_cube,
        .faces = is_cube && m->tex_height[texture] > m->tex_width[texture] ? 6 : 1,
        .margin = 0.5 / m->tex_width[texture]};
    for (size_t i = 0; i < 2; i++) {
        double repeats = m->mat_texrepeat[2 * material + i];
        wrapping.repeats[i] = (repeats > 0 ? repeats : 1) * (uniform && half[i] > 0 ? half[i] : 1);
    }
    return wrapping;
}

/* A flat image on an endless plane or a round shape. Yoke wraps those as MuJoCo does, but starts
 * half a repeat or half a turn away. */
static void wrap_as_yoke(const struct wrapping *wrapping, struct shape *shape)
{
    struct pose shift = {.rotation = {0, 0, 0, 1}};
    if (shape->type == YOKE_PLANE) {
        shape->texture_size = 2 / wrapping->repeats[0];
        shift = (struct pose){{shape->texture_size / 2, shape->texture_size / 2, 0}, QUAT_IDENTITY};
    } else if (wrapping->repeats[0] != 1) {
        shape->texture_size = M_PI * shape->size.x / wrapping->repeats[0];
    }
    shape->pose = pose_compose(shape->pose, shift);
}

void add_texture(struct geom_reader *geoms, size_t geom, struct shape *shape)
{
    const mjModel *m = geoms->model;
    struct arena *arena = geoms->loader->arena;
    size_t material = (size_t)m->geom_matid[geom];
    const int *roles = m->geom_matid[geom] < 0 ? NULL : m->mat_texid + material * mjNTEXROLE;
    int texture = !roles                      ? -1
                  : roles[mjTEXROLE_RGB] >= 0 ? roles[mjTEXROLE_RGB]
                                              : roles[mjTEXROLE_RGBA];
    if (texture < 0 || !(shape->texture = texture_of(geoms, (size_t)texture)))
        return;
    struct wrapping wrapping = wrapping_of(m, geom, material, (size_t)texture);
    bool is_round = shape->type != YOKE_MESH && shape->type != YOKE_BOX;
    wrapping.is_cube &= m->geom_type[geom] != mjGEOM_PLANE;
    if (is_round && !wrapping.is_cube) {
        wrap_as_yoke(&wrapping, shape);
        return;
    }
    const mjtNum *half = m->geom_size + 3 * geom;
    const char *key = arena_format(arena, "%d %d %zu %a %a %a", m->geom_type[geom],
                                   m->geom_dataid[geom], material, half[0], half[1], half[2]);
    const struct mesh *wrapped = table_get(&geoms->wrapped, key);
    if (!wrapped) {
        wrapping.mesh = shape->mesh ? shape->mesh : mesh_of_cube(is_round ? ROUND_CELLS : 1, arena);
        wrapped = wrap_mesh(&wrapping, shape, arena);
        table_put(&geoms->wrapped, key, (void *)wrapped, arena);
    }
    shape->type = YOKE_MESH;
    shape->mesh = wrapped;
}
