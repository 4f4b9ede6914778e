/* Static meshes that collide as drawn. MuJoCo knows only convex ones, and a geom for each triangle
 * would cost time in every step. So the mesh has one geom, a thin prism that MuJoCo itself ignores.
 * It takes the shape of each triangle near a moving geom in turn, and is handed to MuJoCo's
 * collider. A triangle is solid from both sides. */
#include "kernel/engine/mujoco/concave.h"

#define THICKNESS 5e-4

/* How far, in radians, a contact's normal may lean beyond what the surface allows. */
#define SLACK 0.02

const float prism_vertices[18] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, -1, 1, 0, -1, 0, 1, -1};

/* A moving geom, in the frame of the mesh. */
struct visitor {
    int geom;
    struct vec3 center, half[3]; /* its bounding box */
    struct box bounds;
};

static double reach(const struct visitor *visitor, struct vec3 direction)
{
    return fabs(vec3_dot(visitor->half[0], direction)) +
           fabs(vec3_dot(visitor->half[1], direction)) +
           fabs(vec3_dot(visitor->half[2], direction));
}

static struct visitor visitor_of(const mjModel *m, const mjData *d, size_t geom, struct pose mesh)
{
    struct pose pose =
        pose_compose(pose_inverse(mesh), (struct pose){vec3_load(d->geom_xpos + 3 * geom),
                                                       quat_load(d->geom_xquat + 4 * geom)});
    const mjtNum *box = m->geom_aabb + 6 * geom;
    struct visitor visitor = {.geom = (int)geom, .center = pose_apply(pose, vec3_load(box))};
    for (size_t i = 0; i < 3; i++)
        visitor.half[i] = vec3_scale(quat_rotate(pose.rotation, unit_axis(i)), box[3 + i]);
    for (size_t i = 0; i < 3; i++) {
        double middle = vec3_dot(visitor.center, unit_axis(i));
        visitor.bounds.low[i] = middle - reach(&visitor, unit_axis(i));
        visitor.bounds.high[i] = middle + reach(&visitor, unit_axis(i));
    }
    return visitor;
}

/* Puts the prism behind the corners, which are in the world and anticlockwise about `normal`. */
static void shape_prism(struct engine *engine, size_t geom, const struct vec3 *corners,
                        struct vec3 normal)
{
    mjModel *m = engine->model;
    mjData *d = engine->data;
    struct vec3 center = vec3_scale(vec3_add(vec3_add(corners[0], corners[1]), corners[2]), 1. / 3);
    struct vec3 x = unit_vector(vec3_sub(corners[1], corners[0])), y = vec3_cross(normal, x);
    vec3_store(d->geom_xpos + 3 * geom, vec3_sub(center, vec3_scale(normal, THICKNESS / 2)));
    mju_transpose(d->geom_xmat + 9 * geom,
                  (mjtNum[]){x.x, x.y, x.z, y.x, y.y, y.z, normal.x, normal.y, normal.z}, 3, 3);
    mju_mat2Quat(d->geom_xquat + 4 * geom, d->geom_xmat + 9 * geom);
    int mesh = m->geom_dataid[geom];
    float *vertices = m->mesh_vert + 3 * (size_t)m->mesh_vertadr[mesh];
    m->geom_rbound[geom] = THICKNESS;
    for (size_t i = 0; i < 6; i++) {
        struct vec3 offset = vec3_sub(corners[i % 3], center);
        vertices[3 * i] = (float)vec3_dot(offset, x);
        vertices[3 * i + 1] = (float)vec3_dot(offset, y);
        vertices[3 * i + 2] = (float)(i < 3 ? THICKNESS / 2 : -THICKNESS / 2);
        m->geom_rbound[geom] = fmax(m->geom_rbound[geom], vec3_norm(offset) + THICKNESS);
    }
    const struct mesh prism = {.vertices = vertices};
    for (size_t i = 0, face = (size_t)m->mesh_polyadr[mesh]; i < (size_t)m->mesh_polynum[mesh];
         i++, face++) {
        const int *around = m->mesh_polyvert + m->mesh_polyvertadr[face];
        struct vec3 points[3];
        for (size_t k = 0; k < 3; k++)
            points[k] = mesh_vertex(&prism, (size_t)around[k]);
        vec3_store(m->mesh_polynormal + 3 * face, normal_of(points));
    }
}

/* A normal that leans over an edge further than the neighbouring triangle does comes from the side
 * of the prism, which is no part of the surface: things would trip over it. */
static bool is_on_surface(const struct vec3 *corners, const float *bends, struct vec3 normal,
                          const mjPreContact *found)
{
    struct vec3 away = vec3_scale(vec3_load(found->normal), -1);
    double nearest = -INFINITY, excess = 0;
    for (size_t i = 0; i < 3; i++) {
        struct vec3 outward =
            unit_vector(vec3_cross(vec3_sub(corners[(i + 1) % 3], corners[i]), normal));
        double beyond = vec3_dot(vec3_sub(vec3_load(found->pos), corners[i]), outward);
        double across = vec3_dot(away, outward);
        if (beyond > nearest && across > 0) {
            nearest = beyond;
            excess = atan2(across, vec3_dot(away, normal)) - bends[i];
        }
    }
    return excess < SLACK && vec3_dot(away, normal) > -SLACK;
}

static void add_contact(struct engine *engine, int geom, int prism, const mjPreContact *found)
{
    const mjModel *m = engine->model;
    double friction = fmax(
        mjMINMU, fmin(m->geom_friction[3 * (size_t)geom], m->geom_friction[3 * (size_t)prism]));
    mjContact contact = {
        .dist = found->dist,
        .friction = {friction, friction, mjMINMU, mjMINMU, mjMINMU},
        .dim = 3,
        .geom1 = geom,
        .geom2 = prism,
        .geom = {geom, prism},
        .flex = {-1, -1},
        .elem = {-1, -1},
        .vert = {-1, -1},
        .efc_address = -1,
    };
    struct vec3 normal = unit_vector(vec3_load(found->normal));
    struct vec3 tangent = unit_vector(vec3_cross(normal, unit_axis(fabs(normal.x) > 0.5)));
    mju_copy3(contact.pos, found->pos);
    vec3_store(contact.frame, normal);
    vec3_store(contact.frame + 3, tangent);
    vec3_store(contact.frame + 6, vec3_cross(normal, tangent));
    mju_copy(contact.solref, m->geom_solref + mjNREF * (size_t)prism, mjNREF);
    mju_copy(contact.solimp, m->geom_solimp + mjNIMP * (size_t)prism, mjNIMP);
    mj_addContact(m, engine->data, &contact);
}

static void touch_triangle(struct engine *engine, const struct concave *concave, struct pose pose,
                           const struct triangle *triangle, const struct visitor *visitor)
{
    struct vec3 corners[3];
    triangle_corners(concave->shape->mesh, triangle->index, corners);
    struct vec3 normal = normal_of(corners);
    double height = vec3_dot(vec3_sub(visitor->center, corners[0]), normal);
    if (fabs(height) > reach(visitor, normal))
        return;
    bool back = height < 0;
    struct vec3 facing[3];
    float bends[3];
    for (size_t i = 0; i < 3; i++) {
        facing[i] = pose_apply(pose, corners[back ? (3 - i) % 3 : i]);
        bends[i] = triangle->bends[back][back ? 2 - i : i];
    }
    normal = quat_rotate(pose.rotation, vec3_scale(normal, back ? -1 : 1));
    shape_prism(engine, concave->geom, facing, normal);
    mjPreContact found[mjMAXCONPAIR];
    int count = mjCOLLISIONFUNC[engine->model->geom_type[visitor->geom]][mjGEOM_MESH](
        engine->model, engine->data, found, visitor->geom, (int)concave->geom, 0);
    for (int i = 0; i < count; i++)
        if (found[i].dist < 0 && is_on_surface(facing, bends, normal, &found[i]))
            add_contact(engine, visitor->geom, (int)concave->geom, &found[i]);
}

void collide_concave(struct engine *engine, const struct concave *concave)
{
    const mjModel *m = engine->model;
    const mjData *d = engine->data;
    size_t body = (size_t)m->geom_bodyid[concave->geom];
    struct pose pose =
        pose_compose((struct pose){vec3_load(d->xpos + 3 * body), quat_load(d->xquat + 4 * body)},
                     concave->shape->pose);
    const struct surface *surface = concave->surface;
    for (size_t i = 0; i < concave->visitor_count; i++) {
        struct visitor visitor = visitor_of(m, d, concave->visitors[i], pose);
        for (size_t next = 0; next < surface->node_count;) {
            const struct node *node = &surface->nodes[next];
            bool near = overlap(&node->bounds, &visitor.bounds);
            if (near && node->triangle)
                touch_triangle(engine, concave, pose, node->triangle, &visitor);
            next = near ? next + 1 : node->end;
        }
    }
}

static bool is_excluded(const mjModel *m, int first, int second)
{
    unsigned low = (unsigned)mjMIN(first, second), high = (unsigned)mjMAX(first, second);
    for (mjtSize i = 0; i < m->nexclude; i++)
        if ((unsigned)m->exclude_signature[i] == (low << 16) + high)
            return true;
    return false;
}

void add_concave(struct engine *engine, size_t geom, const struct shape *shape)
{
    mjModel *m = engine->model;
    struct concave concave = {.geom = geom, .shape = shape};
    for (size_t i = 0; i < engine->concave_count; i++)
        if (engine->concaves[i].shape->mesh == shape->mesh)
            concave.surface = engine->concaves[i].surface;
    if (!concave.surface)
        concave.surface = surface_of(shape->mesh, &engine->arena);
    for (size_t i = 0; i < (size_t)m->ngeom; i++)
        if (m->geom_contype[i] & m->geom_conaffinity[geom] && m->geom_type[i] > mjGEOM_HFIELD &&
            m->geom_type[i] <= mjGEOM_MESH && m->body_treeid[m->geom_bodyid[i]] >= 0 &&
            !is_excluded(m, m->geom_bodyid[i], m->geom_bodyid[geom]))
            *ARENA_APPEND(&engine->arena, concave.visitors, concave.visitor_count) = i;
    m->geom_contype[geom] = m->geom_conaffinity[geom] = 0;
    m->mesh_graphadr[m->geom_dataid[geom]] = -1; /* its tables would describe the first shape */
    *ARENA_APPEND(&engine->arena, engine->concaves, engine->concave_count) = concave;
}
