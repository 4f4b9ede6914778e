/* Collides a shape with a concave mesh. ODE's own colliders for that catch on the seams between
 * triangles, so ODE only finds the triangles near the shape, and on a heightmap not even that. Each
 * then collides as a plane where the shape has barely sunk into it, and else as a flat hull. */
#include "kernel/engine/ode/plugin.h"

/* The face wins unless the way out past an edge is shorter by this share of the shape's radius. */
#define FACE_PREFERENCE 0.02

/* ODE searches in single precision. */
#define SEARCH_MARGIN 1e-3

enum { MOST_KEPT = 8, MOST_PER_TRIANGLE = 12 };

struct search {
    struct sifter *sifter;
    const struct solid_shape *mesh, *shape;
    dContactGeom *points;
    size_t count;
};

struct triangle {
    struct vec3 corners[3], middle, normal;
    double radius;
};

/* Returns false if it has no area. */
static bool find_triangle(const struct solid_shape *solid, size_t index, struct triangle *t)
{
    const struct mesh *mesh = solid->shape->mesh;
    *t = (struct triangle){0};
    for (size_t i = 0; i < 3; i++) {
        t->corners[i] = pose_apply(solid->pose, mesh_vertex(mesh, mesh->triangles[3 * index + i]));
        t->middle = vec3_add(t->middle, vec3_scale(t->corners[i], 1.0 / 3));
    }
    for (size_t i = 0; i < 3; i++)
        t->radius = fmax(t->radius, vec3_norm(vec3_sub(t->corners[i], t->middle)));
    struct vec3 area =
        vec3_cross(vec3_sub(t->corners[1], t->corners[0]), vec3_sub(t->corners[2], t->corners[0]));
    t->normal = vec3_unit(area);
    return vec3_norm(area) > 1e-9 * t->radius * t->radius;
}

static bool is_over(const struct triangle *t, const dContactGeom *point)
{
    for (size_t i = 0; i < 3; i++) {
        struct vec3 inwards =
            vec3_cross(t->normal, vec3_sub(t->corners[(i + 1) % 3], t->corners[i]));
        if (vec3_dot(inwards, vec3_sub(vec3_load(point->pos), t->corners[i])) < -1e-12)
            return false;
    }
    return true;
}

static size_t collide_plane(const struct search *search, const struct triangle *t)
{
    static const struct shape endless = {.type = YOKE_PLANE};
    struct solid_shape plane = {.geom = search->sifter->plane, &endless, .radius = INFINITY};
    dGeomPlaneSetParams(plane.geom, t->normal.x, t->normal.y, t->normal.z,
                        vec3_dot(t->normal, t->middle));
    return find_manifold(&plane, search->shape, true, search->sifter->found);
}

/* Small triangles come in numbers, and need only a point each. */
static size_t collide_hull(const struct search *search, const struct triangle *t)
{
    struct solid_shape hull = {.geom = search->sifter->hull,
                               search->mesh->shape,
                               .pose = {t->middle, QUAT_IDENTITY},
                               t->radius};
    for (size_t i = 0; i < 3; i++)
        vec3_store(search->sifter->corners + 3 * i, vec3_sub(t->corners[i], t->middle));
    place_geom(hull.geom, hull.pose);
    return find_manifold(&hull, search->shape, t->radius > search->shape->radius / 2,
                         search->sifter->found);
}

static void collide_triangle(struct search *search, const struct triangle *t)
{
    const dContactGeom *found = search->sifter->found;
    size_t before = search->count;
    double sunk = INFINITY, slack = FACE_PREFERENCE * search->shape->radius;
    bool heightmap = search->mesh->shape->mesh->grid_columns > 0;
    if (heightmap || vec3_dot(t->normal, vec3_sub(search->shape->pose.position, t->middle)) > 0) {
        size_t count = collide_plane(search, t);
        if (count == 0)
            return;
        sunk = found->depth;
        for (size_t i = 0; i < count; i++)
            if (is_over(t, &found[i]))
                search->points[search->count++] = found[i];
        /* Below a heightmap there is only ground. */
        bool surely = search->count - before == count ? sunk < slack || heightmap
                                                      : heightmap && is_over(t, found);
        if (surely)
            return;
    }
    size_t count = collide_hull(search, t);
    bool face = count > 0 && sunk < found->depth + slack;
    if (!face)
        search->count = before;
    for (size_t i = 0; i < count; i++) {
        dContactGeom *point = &search->points[search->count];
        *point = found[i];
        point->depth = fmin(point->depth, sunk);
        if (face)
            vec3_store(point->normal, t->normal);
        search->count += !face || vec3_dot(vec3_load(found[i].normal), t->normal) > 0.9;
    }
}

static void try_triangle(struct search *search, size_t index)
{
    struct triangle triangle;
    if (search->count + MOST_PER_TRIANGLE > MOST_CANDIDATES)
        search->count = thin_out(search->points, search->count, MOST_KEPT, search->shape->radius);
    if (find_triangle(search->mesh, index, &triangle))
        collide_triangle(search, &triangle);
}

/* ODE asks whether to collide this triangle, and is told not to. */
static int on_triangle(dGeomID mesh, dGeomID box, int index)
{
    (void)mesh;
    try_triangle(dGeomGetData(box), (size_t)index);
    return 0;
}

/* The box is in the world's axes. */
static void search_tree(struct search *search, struct bounds box)
{
    dGeomID geom = search->sifter->box;
    dGeomBoxSetLengths(geom, box.size.x, box.size.y, box.size.z);
    dGeomSetPosition(geom, box.center.x, box.center.y, box.center.z);
    dGeomSetData(geom, search);
    dGeomTriMeshSetCallback(search->mesh->geom, on_triangle);
    dCollide(search->mesh->geom, geom, 1, &(dContactGeom){0}, sizeof(dContactGeom));
}

/* How far the box reaches from its centre along a direction. */
static double reach_of(struct bounds box, struct vec3 along)
{
    return (fabs(along.x) * box.size.x + fabs(along.y) * box.size.y + fabs(along.z) * box.size.z) /
           2;
}

/* How many of the cells that lie evenly from `first` to `last` end before `at`. */
static size_t cells_before(double at, double first, double last, size_t count)
{
    return (size_t)fmin(fmax((at - first) / (last - first) * (double)count, 0), (double)count);
}

static bool is_within(const struct mesh *mesh, size_t triangle, double bottom, double top)
{
    bool above = true, below = true;
    for (size_t i = 0; i < 3; i++) {
        double height = mesh_vertex(mesh, mesh->triangles[3 * triangle + i]).z;
        above &= height > top;
        below &= height < bottom;
    }
    return !above && !below;
}

/* ODE's tree over a large heightmap would take seconds to build, and a gigabyte. */
static void search_grid(struct search *search, struct bounds box)
{
    const struct mesh *grid = search->mesh->shape->mesh;
    struct pose pose = search->mesh->pose;
    struct vec3 center = pose_apply(pose_inverse(pose), box.center);
    struct vec3 reach = {reach_of(box, quat_rotate(pose.rotation, (struct vec3){1, 0, 0})),
                         reach_of(box, quat_rotate(pose.rotation, (struct vec3){0, 1, 0})),
                         reach_of(box, quat_rotate(pose.rotation, (struct vec3){0, 0, 1}))};
    struct vec3 low = vec3_sub(center, reach), high = vec3_add(center, reach);
    struct vec3 first = mesh_vertex(grid, 0), last = mesh_vertex(grid, grid->vertex_count - 1);
    size_t columns = grid->grid_columns - 1, rows = grid->vertex_count / grid->grid_columns - 1;
    size_t left = cells_before(low.x, first.x, last.x, columns);
    size_t right = cells_before(high.x, first.x, last.x, columns);
    size_t far = cells_before(high.y, first.y, last.y, rows);
    for (size_t row = cells_before(low.y, first.y, last.y, rows); row <= far && row < rows; row++)
        for (size_t i = 2 * left; i < 2 * (right + 1) && i < 2 * columns; i++)
            if (is_within(grid, 2 * row * columns + i, low.z, high.z))
                try_triangle(search, 2 * row * columns + i);
}

size_t collide_triangles(struct sifter *sifter, const struct solid_shape *mesh,
                         const struct solid_shape *shape, dContactGeom *points)
{
    struct search search = {sifter, mesh, shape, points, 0};
    const double *b = shape->bounds;
    if (isinf(shape->radius))
        return 0;
    struct bounds box = {.center = {(b[0] + b[1]) / 2, (b[2] + b[3]) / 2, (b[4] + b[5]) / 2},
                         .size = {b[1] - b[0] + SEARCH_MARGIN, b[3] - b[2] + SEARCH_MARGIN,
                                  b[5] - b[4] + SEARCH_MARGIN}};
    (mesh->shape->mesh->grid_columns ? search_grid : search_tree)(&search, box);
    return search.count ? thin_out(points, search.count, MOST_KEPT, shape->radius) : 0;
}
