#include "kernel/model/inertia.h"

static const double SMALL_BALL_RADIUS = 0.01;

struct tensor tensor_scale(struct tensor t, double factor)
{
    return (struct tensor){t.xx * factor, t.yy * factor, t.zz * factor,
                           t.xy * factor, t.xz * factor, t.yz * factor};
}

static struct tensor outer_product(struct vec3 v)
{
    return (struct tensor){v.x * v.x, v.y * v.y, v.z * v.z, v.x * v.y, v.x * v.z, v.y * v.z};
}

/* I = trace(S) 1 - S, where the second moment S is the integral of r r' dm over the body. */
static struct tensor inertia_of_second_moment(struct tensor s)
{
    return (struct tensor){s.yy + s.zz, s.xx + s.zz, s.xx + s.yy, -s.xy, -s.xz, -s.yz};
}

static struct tensor inertia_of_point(double mass, struct vec3 position)
{
    return inertia_of_second_moment(tensor_scale(outer_product(position), mass));
}

struct tensor tensor_rotate(struct tensor tensor, struct quat rotation)
{
    struct vec3 x = quat_unrotate(rotation, (struct vec3){1, 0, 0});
    struct vec3 y = quat_unrotate(rotation, (struct vec3){0, 1, 0});
    struct vec3 z = quat_unrotate(rotation, (struct vec3){0, 0, 1});
    struct vec3 of_y = tensor_apply(tensor, y), of_z = tensor_apply(tensor, z);
    return (struct tensor){vec3_dot(x, tensor_apply(tensor, x)),
                           vec3_dot(y, of_y),
                           vec3_dot(z, of_z),
                           vec3_dot(x, of_y),
                           vec3_dot(x, of_z),
                           vec3_dot(y, of_z)};
}

/* One step of Jacobi's eigenvalue method: turns the axes a and b in their plane until a' T b = 0,
 * for the tensor T. */
static void jacobi_rotate(struct tensor tensor, struct vec3 *a, struct vec3 *b)
{
    struct vec3 of_a = tensor_apply(tensor, *a), of_b = tensor_apply(tensor, *b);
    double coupling = vec3_dot(*a, of_b), difference = vec3_dot(*a, of_a) - vec3_dot(*b, of_b);
    if (coupling == 0)
        return;
    double angle = atan2(2 * coupling, difference) / 2, c = cos(angle), s = sin(angle);
    struct vec3 turned = vec3_add(vec3_scale(*a, c), vec3_scale(*b, s));
    *b = vec3_sub(vec3_scale(*b, c), vec3_scale(*a, s));
    *a = turned;
}

struct principal tensor_to_principal(struct tensor tensor)
{
    enum { SWEEPS = 8 }; /* convergence is quadratic */
    struct principal principal = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    struct vec3 *axes = principal.axes;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        jacobi_rotate(tensor, &axes[0], &axes[1]);
        jacobi_rotate(tensor, &axes[0], &axes[2]);
        jacobi_rotate(tensor, &axes[1], &axes[2]);
    }
    for (int i = 0; i < 3; i++)
        principal.moments[i] = vec3_dot(axes[i], tensor_apply(tensor, axes[i]));
    return principal;
}

struct tensor tensor_from_principal(const struct principal *principal)
{
    struct tensor sum = {0};
    for (int i = 0; i < 3; i++)
        sum =
            tensor_add(sum, tensor_scale(outer_product(principal->axes[i]), principal->moments[i]));
    return sum;
}

struct tensor tensor_of_ball(double mass, double radius)
{
    double moment = 0.4 * mass * radius * radius;
    return (struct tensor){.xx = moment, .yy = moment, .zz = moment};
}

/* A solid that takes up the fraction `fill` of its bounding box. The mean of x^2 over it is
 * size.x^2 / across, likewise y^2, and that of z^2 is size.z^2 / along. */
static struct solid symmetric_solid(struct vec3 size, double fill, double across, double along)
{
    double volume = fill * size.x * size.y * size.z;
    struct tensor second_moment = {.xx = size.x * size.x / across,
                                   .yy = size.y * size.y / across,
                                   .zz = size.z * size.z / along};
    return (struct solid){
        volume, {0, 0, 0}, inertia_of_second_moment(tensor_scale(second_moment, volume))};
}

static struct solid solid_of_box(struct vec3 size)
{
    return symmetric_solid(size, 1, 12, 12);
}

static struct solid solid_of_ellipsoid(struct vec3 size)
{
    return symmetric_solid(size, M_PI / 6, 20, 20);
}

static struct solid solid_of_cylinder(struct vec3 size)
{
    return symmetric_solid(size, M_PI / 4, 16, 12);
}

static struct solid solid_of_capsule(struct vec3 size)
{
    double length = fmax(size.z - size.x, 0);
    struct solid tube = solid_of_cylinder((struct vec3){size.x, size.x, length});
    struct solid caps = solid_of_ellipsoid((struct vec3){size.x, size.x, size.x});
    /* Each cap's centre lies 3/8 of the radius beyond the end of the tube. */
    double shift = caps.volume * length * (length / 4 + 3 * size.x / 16);
    tube.inertia = tensor_add(tube.inertia, caps.inertia);
    tube.inertia.xx += shift;
    tube.inertia.yy += shift;
    tube.volume += caps.volume;
    return tube;
}

struct bounds mesh_bounds(const struct mesh *mesh)
{
    struct vec3 low = mesh_vertex(mesh, 0), high = low;
    for (size_t i = 1; i < mesh->vertex_count; i++) {
        struct vec3 v = mesh_vertex(mesh, i);
        low = (struct vec3){fmin(low.x, v.x), fmin(low.y, v.y), fmin(low.z, v.z)};
        high = (struct vec3){fmax(high.x, v.x), fmax(high.y, v.y), fmax(high.z, v.z)};
    }
    return (struct bounds){vec3_scale(vec3_add(low, high), 0.5), vec3_sub(high, low)};
}

/* Sums over the signed tetrahedra between each triangle (a, b, c) and a chosen origin. With
 * s = a + b + c, one has the volume V = a . (b x c) / 6, the first moment V s / 4 and the second
 * moment V (a a' + b b' + c c' + s s') / 20. */
struct mesh_sums {
    double volume, area;
    struct vec3 moment, normal_sum;
    struct tensor second_moment;
};

static void add_triangles(struct mesh_sums *sums, const struct mesh *mesh, struct vec3 origin)
{
    for (const uint32_t *t = mesh->triangles; t < mesh->triangles + 3 * mesh->triangle_count;
         t += 3) {
        struct vec3 a = vec3_sub(mesh_vertex(mesh, t[0]), origin);
        struct vec3 b = vec3_sub(mesh_vertex(mesh, t[1]), origin);
        struct vec3 c = vec3_sub(mesh_vertex(mesh, t[2]), origin);
        struct vec3 sum = vec3_add(a, vec3_add(b, c));
        struct vec3 normal = vec3_cross(vec3_sub(b, a), vec3_sub(c, a));
        double volume = vec3_dot(a, normal) / 6;
        struct tensor squares = tensor_add(tensor_add(outer_product(a), outer_product(b)),
                                           tensor_add(outer_product(c), outer_product(sum)));
        sums->volume += volume;
        sums->moment = vec3_add(sums->moment, vec3_scale(sum, volume / 4));
        sums->second_moment = tensor_add(sums->second_moment, tensor_scale(squares, volume / 20));
        sums->normal_sum = vec3_add(sums->normal_sum, normal);
        sums->area += vec3_norm(normal);
    }
}

bool solid_of_surface(const struct shape *meshes, size_t count, struct solid *solid)
{
    struct bounds bounds = mesh_bounds(meshes->mesh);
    struct mesh_sums sums = {0};
    for (size_t i = 0; i < count; i++)
        add_triangles(&sums, meshes[i].mesh, bounds.center);
    double volume = sums.volume;
    /* The normals of a closed surface sum to zero, so `hole` is twice the projected area of any
     * opening. The sums close that with a cone to the origin, whose volume is at most about
     * `volume_error`. */
    double hole = vec3_norm(sums.normal_sum), volume_error = hole * vec3_norm(bounds.size) / 12;
    if ((hole > 1e-3 * sums.area && volume_error > 0.1 * fabs(volume)) ||
        fabs(volume) <= 1e-6 * solid_of_box(bounds.size).volume)
        return false;
    struct vec3 center = vec3_scale(sums.moment, 1 / volume);
    struct tensor inertia =
        tensor_add(inertia_of_second_moment(sums.second_moment), inertia_of_point(-volume, center));
    /* A mesh that is inside out has every sign reversed. */
    *solid = (struct solid){fabs(volume), vec3_add(bounds.center, center),
                            tensor_scale(inertia, copysign(1, volume))};
    return true;
}

static struct solid solid_of_mesh(const struct shape *shape)
{
    struct solid solid;
    if (solid_of_surface(shape, 1, &solid))
        return solid;
    struct bounds bounds = mesh_bounds(shape->mesh);
    solid = solid_of_box(bounds.size);
    solid.center = bounds.center;
    return solid;
}

static struct solid solid_of_shape(const struct shape *shape)
{
    switch (shape->type) {
    case YOKE_BOX:
        return solid_of_box(shape->size);
    case YOKE_SPHERE:
    case YOKE_ELLIPSOID:
        return solid_of_ellipsoid(shape->size);
    case YOKE_CYLINDER:
        return solid_of_cylinder(shape->size);
    case YOKE_CAPSULE:
        return solid_of_capsule(shape->size);
    case YOKE_MESH:
        return solid_of_mesh(shape);
    case YOKE_PLANE:
        break;
    }
    return (struct solid){0};
}

struct solid solid_add(struct solid whole, struct solid part, double density)
{
    double added = part.volume * density;
    if (!(added > LEAST_MATTER))
        return whole;
    struct vec3 apart = vec3_sub(part.center, whole.center);
    double share = added / (whole.volume + added);
    struct tensor inertia = tensor_add(tensor_scale(part.inertia, density),
                                       inertia_of_point(whole.volume * share, apart));
    return (struct solid){whole.volume + added, vec3_add(whole.center, vec3_scale(apart, share)),
                          tensor_add(whole.inertia, inertia)};
}

struct solid solid_of_shapes(const struct shape *shapes, size_t count)
{
    struct solid whole = {0};
    for (size_t i = 0; i < count; i++) {
        struct solid part = solid_of_shape(&shapes[i]);
        part.center = pose_apply(shapes[i].pose, part.center);
        part.inertia = tensor_rotate(part.inertia, shapes[i].pose.rotation);
        whole = solid_add(whole, part, 1);
    }
    return whole;
}

struct solid solid_of_link(const struct link *link)
{
    struct solid solid = solid_of_shapes(link->collisions, link->collision_count);
    if (solid.volume > 0)
        return solid;
    double volume = 4 * M_PI / 3 * pow(SMALL_BALL_RADIUS, 3);
    return (struct solid){volume, link->center, tensor_of_ball(volume, SMALL_BALL_RADIUS)};
}
