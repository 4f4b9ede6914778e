/* <collision> and <visual>, and the files that they name. */
#include <stdlib.h>

#include "kernel/formats/gazebo/surface.h"
#include "kernel/formats/mesh/heightmap.h"
#include "kernel/formats/mesh/mesh.h"
#include "kernel/formats/sdf/write/writer.h"
#include "kernel/model/inertia.h"

/* An endless plane is drawn this wide by other programs. */
static const double PLANE_WIDTH = 1000;

static const char *key_of(struct writer *writer, const void *address)
{
    return arena_format(&writer->scratch, "%p", address);
}

/* Returns its name. The bytes must live as long as the arena. */
static const char *add_asset(struct writer *writer, const void *source, const char *extension,
                             const void *bytes, size_t size)
{
    char *name = arena_format(writer->arena, "%s/%016zx-%zx.%s", writer->assets,
                              table_hash(bytes, size), size, extension);
    if (!table_get(&writer->asset_names, name))
        *ARENA_APPEND(writer->arena, writer->saved.files, writer->saved.file_count) =
            (struct saved_file){name, bytes, size};
    table_put(&writer->asset_names, name, name, &writer->scratch);
    table_put(&writer->asset_names, key_of(writer, source), name, &writer->scratch);
    return name;
}

static void print_obj(FILE *out, const struct mesh *mesh)
{
    const float *points = mesh->texture_points;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        struct vec3 v = mesh_vertex(mesh, i);
        fprintf(out, "v %s %s %s\n", NUMBER(v.x), NUMBER(v.y), NUMBER(v.z));
    }
    for (size_t i = 0; points && i < mesh->vertex_count; i++)
        fprintf(out, "vt %s %s\n", NUMBER(points[2 * i]), NUMBER(points[2 * i + 1]));
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        fprintf(out, "%s %u", i % 3 ? "" : "f", mesh->triangles[i] + 1);
        if (points)
            fprintf(out, "/%u", mesh->triangles[i] + 1);
        if (i % 3 == 2)
            fputc('\n', out);
    }
}

static const char *mesh_asset(struct writer *writer, const struct mesh *mesh)
{
    const char *name = table_get(&writer->asset_names, key_of(writer, mesh));
    if (name)
        return name;
    size_t size;
    if (mesh->grid_columns) {
        const void *image = heightmap_encode(mesh, &size, writer->arena);
        return add_asset(writer, mesh, "png", image, size);
    }
    char *text;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        abort();
    print_obj(out, mesh);
    if (fclose(out) != 0)
        abort();
    const char *bytes = arena_text(writer->arena, text);
    free(text);
    return add_asset(writer, mesh, "obj", bytes, size);
}

static void write_mesh(struct writer *writer, const struct shape *shape, bool visual)
{
    if (shape->mesh->grid_columns) {
        struct bounds bounds = mesh_bounds(shape->mesh);
        bounds.center.z -= bounds.size.z / 2;
        write_open(writer, "geometry/heightmap", NULL);
        write_vector(writer, "size", bounds.size);
        write_vector(writer, "pos", bounds.center);
    } else {
        write_open(writer, "geometry/mesh", "optimization",
                   visual || shape->concave ? NULL : "convex_hull", NULL);
    }
    write_leaf(writer, "uri", mesh_asset(writer, shape->mesh), NULL);
    write_close(writer);
}

static void write_geometry(struct writer *writer, const struct shape *shape, bool visual)
{
    struct vec3 size = shape->size;
    switch (shape->type) {
    case YOKE_BOX:
        write_vector(writer, "geometry/box/size", size);
        break;
    case YOKE_SPHERE:
        write_number(writer, "geometry/sphere/radius", size.x / 2);
        break;
    case YOKE_CYLINDER:
        write_number(writer, "geometry/cylinder/radius", size.x / 2);
        write_number(writer, "geometry/cylinder/length", size.z);
        break;
    case YOKE_CAPSULE:
        write_number(writer, "geometry/capsule/radius", size.x / 2);
        write_number(writer, "geometry/capsule/length", fmax(size.z - size.x, 0));
        break;
    case YOKE_ELLIPSOID:
        write_vector(writer, "geometry/ellipsoid/radii", vec3_scale(size, 0.5));
        break;
    case YOKE_PLANE:
        write_numbers(writer, "geometry/plane/size", (double[]){PLANE_WIDTH, PLANE_WIDTH}, 2);
        break;
    case YOKE_MESH:
        write_mesh(writer, shape, visual);
        break;
    }
}

static void write_friction(struct writer *writer, const struct shape *shape, const char **links)
{
    const struct traction *traction = &shape->traction;
    struct vec3 along = traction->direction;
    write_open(writer, "surface/friction", NULL);
    write_number(writer, "ode/mu", shape->friction);
    write_number(writer, "ode/mu2", shape_friction2(shape));
    if (vec3_norm(along) > 0)
        write_leaf(writer, "ode/fdir1",
                   arena_format(&writer->scratch, "%s %s %s", EXACT(along.x), EXACT(along.y),
                                EXACT(along.z)),
                   "gz:expressed_in", traction->in_link ? links[traction->link] : NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(traction->slip); i++)
        if (traction->slip[i] > 0)
            write_number(writer, i ? "ode/slip2" : "ode/slip1", traction->slip[i]);
    if (traction->torsional > 0)
        write_number(writer, "torsional/patch_radius", traction->torsional / TORSION_PER_RADIUS);
    double rolling = traction->rolling;
    if (rolling > 0)
        write_number(writer, "bullet/rolling_friction",
                     rolling == UNSET_ROLLING_FRICTION ? nextafter(rolling, 0) : rolling);
    write_close(writer);
}

static void write_surface(struct writer *writer, const struct shape *shape, const char **links)
{
    write_friction(writer, shape, links);
    if (shape->masks.given) {
        write_number(writer, "surface/contact/collide_bitmask", shape->masks.collide);
        write_number(writer, "surface/contact/category_bitmask", shape->masks.category);
    }
    if (shape->restitution > 0) {
        write_number(writer, "surface/bounce/restitution_coefficient", shape->restitution);
        write_number(writer, "surface/bounce/threshold", 0);
    }
}

static void write_material(struct writer *writer, const struct shape *shape)
{
    const float *c = shape->color;
    const struct texture *texture = shape->texture;
    const char *color = arena_format(&writer->scratch, "%s %s %s %s", NUMBER(c[0]), NUMBER(c[1]),
                                     NUMBER(c[2]), NUMBER(c[3]));
    write_leaf(writer, "material/ambient", color, NULL);
    write_leaf(writer, "material/diffuse", color, NULL);
    if (!texture)
        return;
    const char *name = table_get(&writer->asset_names, key_of(writer, texture));
    const char *extension = texture_extension(texture->bytes, texture->size);
    if (!name)
        name = add_asset(writer, texture, extension ? extension : "png", texture->bytes,
                         texture->size);
    write_leaf(writer, "material/pbr/metal/albedo_map", name, NULL);
    if (shape->texture_size > 0)
        write_number(writer, "material/yoke:texture_size", shape->texture_size);
}

void write_shapes(struct writer *writer, const struct link *link, const char **links)
{
    for (size_t i = 0; i < link->collision_count + link->visual_count; i++) {
        bool visual = i >= link->collision_count;
        size_t index = visual ? i - link->collision_count : i;
        const struct shape *shape = visual ? &link->visuals[index] : &link->collisions[index];
        const char *element = visual ? "visual" : "collision";
        write_open(writer, element, "name",
                   arena_format(&writer->scratch, "%s_%zu", element, index), NULL);
        write_pose(writer, "pose", shape->pose);
        write_geometry(writer, shape, visual);
        if (visual)
            write_material(writer, shape);
        else
            write_surface(writer, shape, links);
        write_close(writer);
    }
}
