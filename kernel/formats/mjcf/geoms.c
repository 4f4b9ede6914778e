/* Describes the geoms of a compiled MJCF file as shapes. */
#include <string.h>

#include "kernel/formats/mesh/mesh.h"
#include "kernel/formats/mjcf/reader.h"

/* MuJoCo's own viewer hides the groups from this one on, where collision geoms usually are. */
enum { FIRST_HIDDEN_GROUP = 3 };

static const struct mesh *copy_mesh(const struct geom_reader *geoms, size_t index)
{
    const mjModel *m = geoms->model;
    struct arena *arena = geoms->loader->arena;
    struct mesh mesh = {
        .file = arena_format(arena, "%s (%s)", geoms->path, m->names + m->name_meshadr[index]),
        .vertex_count = (size_t)m->mesh_vertnum[index],
        .triangle_count = (size_t)m->mesh_facenum[index],
    };
    mesh.vertices = arena_copy(arena, m->mesh_vert + 3 * (size_t)m->mesh_vertadr[index],
                               3 * mesh.vertex_count, sizeof(float));
    mesh.triangles = arena_copy(arena, m->mesh_face + 3 * (size_t)m->mesh_faceadr[index],
                                3 * mesh.triangle_count, sizeof(uint32_t));
    return mesh_keep(mesh, arena);
}

void add_grid_cell(uint32_t *triangles, size_t *count, uint32_t vertex, uint32_t columns)
{
    uint32_t opposite = vertex - columns - 1;
    uint32_t cell[] = {vertex, vertex - 1, opposite, vertex, opposite, vertex - columns};
    memcpy(triangles + 3 * *count, cell, sizeof cell);
    *count += 2;
}

static const struct mesh *copy_height_field(const struct geom_reader *geoms, size_t index)
{
    const mjModel *m = geoms->model;
    struct arena *arena = geoms->loader->arena;
    uint32_t rows = (uint32_t)m->hfield_nrow[index], columns = (uint32_t)m->hfield_ncol[index];
    const mjtNum *size = m->hfield_size + 4 * index;
    struct mesh mesh = {
        .file = arena_format(arena, "%s (%s)", geoms->path, m->names + m->name_hfieldadr[index]),
        .vertex_count = (size_t)rows * columns,
        .grid_columns = columns,
    };
    float *vertex = ARENA_NEW(arena, float, 3 * mesh.vertex_count);
    uint32_t *triangles = ARENA_NEW(arena, uint32_t, 6 * mesh.vertex_count);
    mesh.vertices = vertex;
    mesh.triangles = triangles;
    for (uint32_t i = 0; i < mesh.vertex_count; i++) {
        uint32_t row = i / columns, column = i % columns;
        *vertex++ = (float)(size[0] * (2.0 * column / fmax(1, columns - 1) - 1));
        *vertex++ = (float)(size[1] * (2.0 * row / fmax(1, rows - 1) - 1));
        *vertex++ = (float)size[2] * m->hfield_data[(size_t)m->hfield_adr[index] + i];
        if (row && column)
            add_grid_cell(triangles, &mesh.triangle_count, i, columns);
    }
    return mesh_keep(mesh, arena);
}

static const struct mesh *mesh_of(struct geom_reader *geoms, size_t geom)
{
    size_t index = (size_t)geoms->model->geom_dataid[geom];
    bool field = geoms->model->geom_type[geom] == mjGEOM_HFIELD;
    const struct mesh **mesh = &geoms->meshes[index + (field ? (size_t)geoms->model->nmesh : 0)];
    if (!*mesh)
        *mesh = field ? copy_height_field(geoms, index) : copy_mesh(geoms, index);
    return *mesh;
}

/* A geom's own colour wins over its material's, unless it is the default. */
static void find_color(const mjModel *m, size_t geom, float *color)
{
    const float *own = m->geom_rgba + 4 * geom;
    bool plain = own[0] == 0.5F && own[1] == 0.5F && own[2] == 0.5F && own[3] == 1;
    bool has_material = m->geom_matid[geom] >= 0;
    size_t material = (size_t)m->geom_matid[geom];
    memcpy(color, has_material && plain ? m->mat_rgba + 4 * material : own, 4 * sizeof *color);
}

static struct shape shape_of(struct geom_reader *geoms, size_t geom)
{
    static const yoke_shape_type types[mjNGEOMTYPES] = {
        [mjGEOM_PLANE] = YOKE_PLANE,
        [mjGEOM_HFIELD] = YOKE_MESH,
        [mjGEOM_SPHERE] = YOKE_SPHERE,
        [mjGEOM_CAPSULE] = YOKE_CAPSULE,
        [mjGEOM_ELLIPSOID] = YOKE_ELLIPSOID,
        [mjGEOM_CYLINDER] = YOKE_CYLINDER,
        [mjGEOM_BOX] = YOKE_BOX,
        [mjGEOM_MESH] = YOKE_MESH,
        [mjGEOM_SDF] = YOKE_MESH,
    };
    const mjModel *m = geoms->model;
    struct vec3 size = vec3_scale(vec3_load(m->geom_size + 3 * geom), 2);
    struct shape shape = {
        .type = types[m->geom_type[geom]],
        .pose = {vec3_load(m->geom_pos + 3 * geom), quat_load(m->geom_quat + 4 * geom)},
        .size = size,
        .concave = m->geom_type[geom] == mjGEOM_SDF,
        .friction = m->geom_friction[3 * geom],
        .traction = {.torsional = m->geom_condim[geom] >= 4 ? m->geom_friction[3 * geom + 1] : 0,
                     .rolling = m->geom_condim[geom] >= 6 ? m->geom_friction[3 * geom + 2] : 0},
        /* Such a geom meets no other object. */
        .masks.given = !(m->geom_contype[geom] || m->geom_conaffinity[geom]) ||
                       m->opt.disableflags & (mjDSBL_CONTACT | mjDSBL_CONSTRAINT),
    };
    if (shape.type == YOKE_SPHERE)
        shape.size = (struct vec3){size.x, size.x, size.x};
    else if (shape.type == YOKE_CYLINDER)
        shape.size = (struct vec3){size.x, size.x, size.y};
    else if (shape.type == YOKE_CAPSULE)
        shape.size = (struct vec3){size.x, size.x, size.x + size.y};
    else if (shape.type == YOKE_MESH)
        shape.mesh = mesh_of(geoms, geom);
    find_color(m, geom, shape.color);
    return shape;
}

/* A plane collides endlessly, but is drawn only as large as its size, if it has one. */
static struct shape visual_of(struct geom_reader *geoms, size_t geom, struct shape shape)
{
    if (shape.type == YOKE_PLANE && shape.size.x > 0 && shape.size.y > 0) {
        shape.type = YOKE_MESH;
        shape.mesh = mesh_of_rectangle(shape.size.x, shape.size.y, geoms->loader->arena);
    }
    add_texture(geoms, geom, &shape);
    return shape;
}

static bool collides(const mjModel *m, size_t geom)
{
    bool found = m->geom_contype[geom] || m->geom_conaffinity[geom];
    for (mjtSize i = 0; i < m->npair && !found; i++)
        found = (size_t)m->pair_geom1[i] == geom || (size_t)m->pair_geom2[i] == geom;
    return found;
}

void describe_geoms(struct geom_reader *geoms, size_t body, struct mjcf_link *described)
{
    const mjModel *m = geoms->model;
    struct arena *arena = geoms->loader->arena;
    struct link *link = &described->link;
    size_t count = (size_t)m->body_geomnum[body];
    link->collisions = ARENA_NEW(arena, struct shape, count);
    link->visuals = ARENA_NEW(arena, struct shape, count);
    described->geoms = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0, geom = (size_t)m->body_geomadr[body]; i < count; i++, geom++) {
        struct shape shape = shape_of(geoms, geom);
        if (m->geom_group[geom] < FIRST_HIDDEN_GROUP && shape.color[3] > 0)
            link->visuals[link->visual_count++] = visual_of(geoms, geom, shape);
        if (collides(m, geom)) {
            described->geoms[link->collision_count] =
                arena_text(arena, m->names + m->name_geomadr[geom]);
            link->collisions[link->collision_count++] = shape;
        }
    }
}
