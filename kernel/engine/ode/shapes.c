/* Makes ODE's geoms from collision shapes. They belong to no body of ODE's, and are placed here. */
#include <libqhull_r/libqhull_r.h>

#include "kernel/engine/ode/plugin.h"

/* An ellipsoid is the hull of this many rings, each of twice as many points: 0.25% small at worst.
 */
enum { ELLIPSOID_RINGS = 32 };

/* In metres. Over a shape that is much thinner, libccd's search may never end. */
#define THINNEST 1e-5

/* What shapes with the same mesh share. Either a hull's corners, about their mean, or triangles. */
struct surface {
    const struct mesh *mesh;
    double *points;
    size_t point_count;
    struct vec3 middle;
    dTriMeshDataID triangles;
};

/* Drops the points that are not corners of the hull; none if they have no hull, as when flat. */
static size_t keep_corners(double *points, size_t count, struct arena *scratch)
{
    FILE *silence = fopen("/dev/null", "we");
    if (!silence)
        return count;
    qhT *hull = ARENA_NEW(scratch, qhT, 1);
    double *copy = arena_copy(scratch, points, 3 * count, sizeof *points);
    qh_zero(hull, silence);
    if (qh_new_qhull(hull, 3, (int)count, copy, False, (char[]){"qhull"}, NULL, silence) == 0) {
        count = 0;
        for (vertexT *vertex = hull->vertex_list; vertex && vertex->next; vertex = vertex->next)
            vec3_store(points + 3 * count++, vec3_load(vertex->point));
    }
    int blocks, bytes;
    qh_freeqhull(hull, False);
    qh_memfreeshort(hull, &blocks, &bytes);
    fclose(silence);
    return count;
}

/* ODE needs a convex geom's origin to be inside it. */
static void make_hull(struct surface *surface, struct arena *arena)
{
    struct arena scratch = {0};
    const struct mesh *mesh = surface->mesh;
    double *points = ARENA_NEW(&scratch, double, 3 * mesh->vertex_count);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        vec3_store(points + 3 * i, mesh_vertex(mesh, i));
    size_t count = surface->point_count = keep_corners(points, mesh->vertex_count, &scratch);
    for (size_t i = 0; i < count; i++)
        surface->middle =
            vec3_add(surface->middle, vec3_scale(vec3_load(points + 3 * i), 1 / (double)count));
    surface->points = ARENA_NEW(arena, double, 3 * count);
    for (size_t i = 0; i < count; i++)
        vec3_store(surface->points + 3 * i, vec3_sub(vec3_load(points + 3 * i), surface->middle));
    arena_free(&scratch);
}

static struct surface surface_of(struct engine *engine, const struct mesh *mesh, bool concave)
{
    for (size_t i = 0; i < engine->surface_count; i++)
        if (engine->surfaces[i].mesh == mesh && concave == (engine->surfaces[i].triangles != NULL))
            return engine->surfaces[i];
    struct surface *surface = ARENA_APPEND(&engine->arena, engine->surfaces, engine->surface_count);
    surface->mesh = mesh;
    if (concave) {
        surface->triangles = dGeomTriMeshDataCreate();
        dGeomTriMeshDataBuildSingle(surface->triangles, mesh->vertices, 3 * sizeof(float),
                                    (int)mesh->vertex_count, mesh->triangles,
                                    (int)(3 * mesh->triangle_count), 3 * sizeof(uint32_t));
    } else {
        make_hull(surface, &engine->arena);
    }
    return *surface;
}

/* With libccd, which Debian builds it with, ODE looks at a convex geom's points alone. */
static dGeomID convex_of(const double *points, size_t count)
{
    static const dReal no_planes[4];
    static const unsigned no_polygons[1];
    return dCreateConvex(NULL, no_planes, 0, points, (unsigned)count, no_polygons);
}

static dGeomID ellipsoid_of(struct vec3 half, struct arena *arena)
{
    double *points = ARENA_NEW(arena, double, (size_t)3 * 2 * ELLIPSOID_RINGS * ELLIPSOID_RINGS);
    size_t count = 0;
    for (int ring = 0; ring <= ELLIPSOID_RINGS; ring++) {
        double tilt = M_PI * ring / ELLIPSOID_RINGS;
        for (int i = 0; i < (ring % ELLIPSOID_RINGS ? 2 * ELLIPSOID_RINGS : 1); i++) {
            double turn = M_PI * i / ELLIPSOID_RINGS;
            vec3_store(points + 3 * count++,
                       (struct vec3){half.x * sin(tilt) * cos(turn), half.y * sin(tilt) * sin(turn),
                                     half.z * cos(tilt)});
        }
    }
    return convex_of(points, count);
}

static dGeomID geom_of(struct engine *engine, const struct shape *shape, struct solid_shape *solid)
{
    struct vec3 size = {fmax(shape->size.x, THINNEST), fmax(shape->size.y, THINNEST),
                        fmax(shape->size.z, THINNEST)};
    struct vec3 half = vec3_scale(size, 0.5);
    switch (shape->type) {
    case YOKE_BOX:
        return dCreateBox(NULL, size.x, size.y, size.z);
    case YOKE_SPHERE:
        return dCreateSphere(NULL, half.x);
    case YOKE_CYLINDER:
        return dCreateCylinder(NULL, half.x, size.z);
    case YOKE_CAPSULE:
        return dCreateCapsule(NULL, half.x, fmax(size.z - size.x, THINNEST));
    case YOKE_ELLIPSOID:
        return ellipsoid_of(half, &engine->arena);
    case YOKE_PLANE:
        return dCreatePlane(NULL, 0, 0, 1, 0);
    case YOKE_MESH:
        break;
    }
    solid->concave =
        (shape->concave || shape->mesh->grid_columns) && !engine->bodies[solid->body].pushed;
    if (solid->concave && shape->mesh->grid_columns) {
        struct bounds b = mesh_bounds(shape->mesh);
        return dCreateBox(NULL, b.size.x + 2 * fabs(b.center.x), b.size.y + 2 * fabs(b.center.y),
                          b.size.z + 2 * fabs(b.center.z));
    }
    struct surface surface = surface_of(engine, shape->mesh, solid->concave);
    solid->middle = surface.middle;
    return surface.triangles ? dCreateTriMesh(NULL, surface.triangles, NULL, NULL, NULL)
                             : convex_of(surface.points, surface.point_count);
}

static const struct shape *shape_of(const struct world *world, const struct solid_shape *solid)
{
    return solid->model == NONE
               ? &world->ground
               : &world->models[solid->model].links[solid->link].collisions[solid->index];
}

static void add_shape(struct engine *engine, struct figure *figure, struct solid_shape solid,
                      struct pose link_pose)
{
    const struct shape *shape = shape_of(engine->world, &solid);
    solid.geom = geom_of(engine, shape, &solid);
    solid.in_body = pose_compose(pose_compose(link_pose, shape->pose),
                                 (struct pose){solid.middle, QUAT_IDENTITY});
    double b[6];
    dGeomGetAABB(solid.geom, b);
    solid.radius = vec3_norm((struct vec3){b[1] - b[0], b[3] - b[2], b[5] - b[4]}) / 2;
    *ARENA_APPEND(&engine->arena, figure->shapes, figure->shape_count) = solid;
}

void make_shapes(struct engine *engine)
{
    const struct world *world = engine->world;
    engine->candidates = ARENA_NEW(&engine->arena, dContactGeom, MOST_CANDIDATES);
    struct sifter *sifter = &engine->sifter;
    sifter->found = ARENA_NEW(&engine->arena, dContactGeom, MOST_CANDIDATES);
    sifter->box = dCreateBox(NULL, 1, 1, 1);
    sifter->plane = dCreatePlane(NULL, 0, 0, 1, 0);
    sifter->hull = convex_of(sifter->corners, 3);
    for (size_t m = 0; m < world->model_count; m++) {
        struct figure *figure = &engine->figures[m];
        for (size_t link = 0; link < world->models[m].link_count; link++)
            for (size_t i = 0; i < world->models[m].links[link].collision_count; i++)
                add_shape(engine, figure,
                          (struct solid_shape){m, link, i, .body = figure->parts[link].body},
                          figure->parts[link].pose);
    }
    if (world->has_ground)
        add_shape(engine, &engine->figures[world->model_count],
                  (struct solid_shape){NONE, NONE, .body = engine->first_pinion - 1},
                  POSE_IDENTITY);
}

void start_shapes(struct engine *engine)
{
    for (struct figure *f = engine->figures; f < engine->figures + engine->figure_count; f++)
        for (size_t i = 0; i < f->shape_count; i++)
            f->shapes[i].shape = shape_of(engine->world, &f->shapes[i]);
    engine->scenery_moved = true;
}

void place_geom(dGeomID geom, struct pose pose)
{
    if (dGeomGetClass(geom) == dPlaneClass) {
        struct vec3 up = quat_rotate(pose.rotation, (struct vec3){0, 0, 1});
        dGeomPlaneSetParams(geom, up.x, up.y, up.z, vec3_dot(up, pose.position));
        return;
    }
    dQuaternion rotation;
    quat_store(rotation, pose.rotation);
    dGeomSetPosition(geom, pose.position.x, pose.position.y, pose.position.z);
    dGeomSetQuaternion(geom, rotation);
}

void destroy_shapes(struct engine *engine)
{
    const dGeomID spares[] = {engine->sifter.box, engine->sifter.plane, engine->sifter.hull};
    for (size_t i = 0; i < COUNT_OF(spares) && spares[i]; i++)
        dGeomDestroy(spares[i]);
    for (size_t f = 0; f < engine->figure_count; f++)
        for (size_t i = 0; i < engine->figures[f].shape_count; i++)
            dGeomDestroy(engine->figures[f].shapes[i].geom);
    for (size_t i = 0; i < engine->surface_count; i++)
        if (engine->surfaces[i].triangles)
            dGeomTriMeshDataDestroy(engine->surfaces[i].triangles);
}
