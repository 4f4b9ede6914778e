/* Puts links and shapes into a spec. MuJoCo takes an inertia as principal axes and moments. */
#include "kernel/engine/mujoco/builder.h"

/* Rounded, so that scaling a tensor does not change a bit of its axes. */
struct quat principal_axes(struct tensor t)
{
    if (t.xy == 0 && t.xz == 0 && t.yz == 0)
        return QUAT_IDENTITY;
    mjtNum matrix[9] = {t.xx, t.xy, t.xz, t.xy, t.yy, t.yz, t.xz, t.yz, t.zz};
    mjtNum moments[3], axes[9], rotation[4];
    for (size_t i = 0; i < COUNT_OF(matrix); i++)
        matrix[i] = (float)(matrix[i] / (t.xx + t.yy + t.zz));
    mju_eig3(moments, axes, rotation, matrix);
    return quat_load(rotation);
}

struct vec3 principal_moments(struct tensor inertia)
{
    struct quat axes = principal_axes(inertia);
    double moments[3];
    for (size_t i = 0; i < 3; i++) {
        struct vec3 axis = quat_rotate(axes, vec3_basis(i));
        moments[i] = vec3_dot(axis, tensor_apply(inertia, axis));
    }
    /* Rounding must not take a flat body past the triangle inequality. */
    for (size_t i = 0; i < 3; i++)
        moments[i] = fmin(moments[i], moments[(i + 1) % 3] + moments[(i + 2) % 3]);
    return vec3_load(moments);
}

void set_inertia(mjsBody *body, const struct link *link)
{
    body->explicitinertial = true;
    body->mass = link->mass;
    vec3_store(body->ipos, link->center);
    quat_store(body->iquat, principal_axes(link->inertia));
    vec3_store(body->inertia, principal_moments(link->inertia));
}

mjsBody *add_body(mjsBody *parent, struct pose pose)
{
    mjsBody *body = mjs_addBody(parent, NULL);
    vec3_store(body->pos, pose.position);
    quat_store(body->quat, pose.rotation);
    return body;
}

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
        mjs_setFloat(added->uservert, mesh->vertices, (int)(3 * mesh->vertex_count));
        if (!builder->baseline) /* there only the hull counts, and the vertices are enough */
            mjs_setInt(added->userface, (const int *)mesh->triangles,
                       (int)(3 * mesh->triangle_count));
    }
    return name;
}

mjsGeom *add_geom(struct builder *builder, mjsBody *body, const struct shape *shape)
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
    if (shape->type == YOKE_MESH)
        mjs_setString(geom->meshname, add_mesh(builder, shape->mesh));
    else if (shape->type == YOKE_PLANE)
        vec3_store(geom->size, (struct vec3){0, 0, 1});
    else if (shape->type == YOKE_CYLINDER)
        vec3_store(geom->size, (struct vec3){half.x, half.z, 0});
    else if (shape->type == YOKE_CAPSULE)
        vec3_store(geom->size, (struct vec3){half.x, fmax(half.z - half.x, 1e-9), 0});
    else
        vec3_store(geom->size, half);
    return geom;
}

/* They would no longer fit a spec that gains bodies. */
void delete_keys(mjSpec *spec)
{
    for (mjsElement *key; (key = mjs_firstElement(spec, mjOBJ_KEY)) && mjs_delete(spec, key) == 0;)
        continue;
}
