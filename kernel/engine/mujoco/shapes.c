/* Turns collision shapes into geoms, and says which of them may touch. */
#include <limits.h>

#include "kernel/engine/mujoco/builder.h"
#include "kernel/engine/mujoco/concave.h"

static const char *add_mesh(struct builder *builder, const struct mesh *mesh)
{
    size_t index = 0;
    while (index < builder->mesh_count && builder->meshes[index] != mesh)
        index++;
    const char *name = arena_format(&builder->scratch, "%s (%zu)", mesh->file, index);
    if (index == builder->mesh_count) {
        *ARENA_APPEND(&builder->scratch, builder->meshes, builder->mesh_count) = mesh;
        mjsMesh *added = mjs_addMesh(builder->spec, NULL);
        set_name(added->element, name);
        added->inertia = mjMESH_INERTIA_SHELL; /* unused, but the one kind that never fails */
        /* Only the hull collides, so the vertices are enough. */
        mjs_setFloat(added->uservert, mesh->vertices, (int)(3 * mesh->vertex_count));
    }
    return name;
}

/* MuJoCo centres a height field on its geom, with the lowest point at height 0. */
static void make_height_field(struct builder *builder, mjsGeom *geom, const struct shape *shape)
{
    const struct mesh *mesh = shape->mesh;
    float *heights = ARENA_NEW(&builder->scratch, float, mesh->vertex_count);
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        heights[i] = mesh->vertices[3 * i + 2];
        lowest = fmin(lowest, heights[i]);
        highest = fmax(highest, heights[i]);
    }
    struct vec3 first = mesh_vertex(mesh, 0), last = mesh_vertex(mesh, mesh->vertex_count - 1);
    struct vec3 half = {(last.x - first.x) / 2, (last.y - first.y) / 2, highest - lowest};
    mjsHField *field = mjs_addHField(builder->spec);
    set_name(field->element, arena_format(&builder->scratch, "field %zu", builder->geom_count));
    field->ncol = (int)mesh->grid_columns;
    field->nrow = (int)(mesh->vertex_count / mesh->grid_columns);
    vec3_store(field->size, (struct vec3){half.x, half.y, fmax(half.z, 1e-9)});
    field->size[3] = 1; /* metres of solid below */
    mjs_setFloat(field->userdata, heights, (int)mesh->vertex_count);
    geom->type = mjGEOM_HFIELD;
    mjs_setString(geom->hfieldname, name_of(field->element));
    vec3_store(geom->pos,
               pose_apply(shape->pose, (struct vec3){first.x + half.x, first.y + half.y, lowest}));
}

void add_shape(struct builder *builder, mjsBody *body, const struct shape *shape, size_t model,
               size_t link)
{
    static const mjtGeom types[] = {
        [YOKE_BOX] = mjGEOM_BOX,         [YOKE_SPHERE] = mjGEOM_SPHERE,
        [YOKE_CAPSULE] = mjGEOM_CAPSULE, [YOKE_CYLINDER] = mjGEOM_CYLINDER,
        [YOKE_PLANE] = mjGEOM_PLANE,     [YOKE_ELLIPSOID] = mjGEOM_ELLIPSOID,
        [YOKE_MESH] = mjGEOM_MESH,
    };
    mjsGeom *geom = mjs_addGeom(body, NULL);
    geom->type = types[shape->type];
    vec3_store(geom->pos, shape->pose.position);
    quat_store(geom->quat, shape->pose.rotation);
    struct vec3 half = vec3_scale(shape->size, 0.5);
    static const struct mesh prism = {
        .file = "prism", .vertex_count = 6, .vertices = prism_vertices};
    bool grid = shape->type == YOKE_MESH && shape->mesh->grid_columns;
    bool concave = shape->type == YOKE_MESH && shape->concave && !grid;
    if (grid)
        make_height_field(builder, geom, shape);
    else if (shape->type == YOKE_MESH)
        mjs_setString(geom->meshname, add_mesh(builder, concave ? &prism : shape->mesh));
    else if (shape->type == YOKE_PLANE)
        vec3_store(geom->size, (struct vec3){0, 0, 1});
    else if (shape->type == YOKE_CYLINDER)
        vec3_store(geom->size, (struct vec3){half.x, half.z, 0});
    else if (shape->type == YOKE_CAPSULE)
        vec3_store(geom->size, (struct vec3){half.x, fmax(half.z - half.x, 1e-9), 0});
    else
        vec3_store(geom->size, half);
    geom->friction[0] = shape->friction;
    stiffen(builder, geom->solref, geom->solimp, 0.95);
    builder->engine->bouncy |= shape->restitution > 0;
    *ARENA_APPEND(&builder->scratch, builder->geoms, builder->geom_count) =
        (struct owned_geom){geom, {model, link, shape->restitution, false}, concave ? shape : NULL};
}

/* Two geoms collide if one's type has a bit of the other's affinity. The high bits hold a code of
 * the model: its number, then the complement of that, so that no code has all the bits of another.
 * A geom that can be pushed has the code as its type, and every geom has the other bits as its
 * affinity. The low bits say what touches within a model, and are an MJCF file's own. */
int set_masks(struct builder *builder)
{
    const struct world *world = builder->world;
    mjModel *m = builder->engine->model;
    unsigned width = 1;
    while (world->model_count >> width)
        width++;
    unsigned low_bits = 32 - 2 * width, high = UINT_MAX << low_bits;
    for (mjtSize i = 0; i < m->nbody; i++)
        m->body_contype[i] = m->body_conaffinity[i] = 0;
    for (mjtSize i = 0; i < m->ngeom; i++) {
        unsigned own = (unsigned)(m->geom_contype[i] | m->geom_conaffinity[i]);
        if (!own)
            continue;
        size_t index = builder->engine->owners[i].model;
        const struct model *model = index == NONE ? NULL : &world->models[index];
        unsigned number = (unsigned)(index + 1);
        unsigned code = (number << low_bits) | (~number << (low_bits + width));
        int body = m->geom_bodyid[i];
        bool pushed = model && model->base != BASE_PRESCRIBED && m->body_treeid[body] >= 0;
        unsigned type = pushed ? code : 0, affinity = high & ~code;
        if (model && model->native) {
            if (own & high)
                return report_error(builder->engine->report, model->place,
                                    "in this scene, contype and conaffinity may use only the "
                                    "lowest %u bits",
                                    low_bits);
            type |= (unsigned)m->geom_contype[i];
            affinity |= (unsigned)m->geom_conaffinity[i];
        } else if (model && model->self_collide) {
            int base = m->body_weldid[builder->engine->mappings[index].bodies[model->order[0]]];
            type |= m->body_weldid[body] != base;
            affinity |= 1;
        }
        m->body_contype[body] |= m->geom_contype[i] = (int)type;
        m->body_conaffinity[body] |= m->geom_conaffinity[i] = (int)affinity;
    }
    for (size_t i = 0; i < builder->geom_count; i++)
        if (builder->geoms[i].concave)
            add_concave(builder->engine, (size_t)mjs_getId(builder->geoms[i].geom->element),
                        builder->geoms[i].concave);
    return 0;
}
