/* <geometry>. */
#include <string.h>

#include "kernel/formats/mesh/heightmap.h"
#include "kernel/formats/sdf/sdf.h"

/* Leaves `values` alone if there is no such child. */
static int read_lengths(struct sdf *sdf, const struct xml *element, const char *name,
                        double *values, size_t count)
{
    const struct xml *child = xml_child(element, name);
    if (xml_numbers(child, NULL, values, count, sdf->report) < 0)
        return -1;
    for (size_t i = 0; child && i < count; i++)
        if (values[i] < 0)
            return report_error(sdf->report, child->place,
                                "<%s> is '%.200s'; it cannot be negative", name, child->text);
    return 0;
}

static int read_box(struct sdf *sdf, const struct xml *element, struct geometry *geometry)
{
    bool round = xml_is(element, "ellipsoid");
    double size[3] = {1, 1, 1};
    if (read_lengths(sdf, element, round ? "radii" : "size", size, 3) < 0)
        return -1;
    return geometry_add_primitive(geometry, round ? YOKE_ELLIPSOID : YOKE_BOX,
                                  vec3_scale(vec3_load(size), round ? 2 : 1), element);
}

static int add_generated(struct sdf *sdf, const struct xml *element, const struct mesh *mesh,
                         const struct geometry *geometry)
{
    struct shape shape = shape_default(YOKE_MESH);
    if (!mesh) {
        loader_warn_once(sdf->loader, element->place,
                         "this <%s> has no volume, or crosses itself; leaving it out",
                         element->name);
        return 0;
    }
    if (mesh_reserve(sdf->loader, element->name, mesh->triangle_count) < 0)
        return report_error(sdf->report, element->place, "%s", sdf->report->error);
    shape.mesh = mesh;
    return geometry_add_shape(geometry, shape, element->place);
}

static int read_round(struct sdf *sdf, const struct xml *element, struct geometry *geometry)
{
    double radius = xml_is(element, "capsule") || xml_is(element, "cone") ? 0.5 : 1, length = 1;
    if (read_lengths(sdf, element, "radius", &radius, 1) < 0 ||
        read_lengths(sdf, element, "length", &length, 1) < 0)
        return -1;
    struct vec3 size = {2 * radius, 2 * radius, length};
    if (xml_is(element, "cylinder"))
        return geometry_add_primitive(geometry, YOKE_CYLINDER, size, element);
    if (xml_is(element, "cone")) {
        bool solid = radius > 0 && length > 0;
        geometry->as_hull = true;
        return add_generated(sdf, element,
                             solid ? mesh_of_cone(radius, length, sdf->loader->arena) : NULL,
                             geometry);
    }
    size.z = 2 * radius + (xml_is(element, "capsule") ? length : 0);
    return geometry_add_primitive(geometry, YOKE_CAPSULE, size, element);
}

static bool has_ground(const struct link *link)
{
    for (size_t i = 0; i < link->collision_count; i++)
        if (link->collisions[i].type == YOKE_PLANE)
            return true;
    return false;
}

/* A plane collides as an infinite one. It is drawn so too if its link has a collision plane, and
 * else as a rectangle of its <size>. */
static int read_plane(struct sdf *sdf, const struct xml *element, struct geometry *geometry)
{
    double given[3] = {0, 0, 1}, size[2] = {1, 1};
    if (sdf_numbers(sdf, element, "normal", given, 3) < 0 ||
        read_lengths(sdf, element, "size", size, 2) < 0)
        return -1;
    struct vec3 normal = vec3_load(given);
    if (vec3_norm(normal) < 1e-12)
        return report_error(sdf->report, element->place,
                            "<normal> is zero; 0 0 1 makes a plane level");
    double lean = hypot(normal.x, normal.y);
    struct vec3 hinge =
        lean > 0 ? (struct vec3){-normal.y / lean, normal.x / lean, 0} : (struct vec3){1, 0, 0};
    geometry->pose.rotation =
        quat_multiply(geometry->pose.rotation, quat_about(hinge, atan2(lean, normal.z)));
    if (geometry->visual && !has_ground(geometry->link))
        return add_generated(sdf, element, mesh_of_rectangle(size[0], size[1], sdf->loader->arena),
                             geometry);
    struct shape shape = shape_default(YOKE_PLANE);
    shape.size = (struct vec3){size[0] > 0 ? size[0] : 1, size[1] > 0 ? size[1] : 1, 1};
    if (geometry->texture_size == 0)
        geometry->texture_size = shape.size.x;
    return geometry_add_shape(geometry, shape, element->place);
}

static const struct xml *read_uri(struct sdf *sdf, const struct xml *element)
{
    const struct xml *uri = xml_child(element, "uri");
    if (uri && *uri->text)
        return uri;
    report_keep(sdf->report, NOWHERE, "<%s> has no <uri>; name its file in one", element->name);
    return NULL;
}

static int read_mesh(struct sdf *sdf, const struct xml *element, struct geometry *geometry)
{
    const char *name = xml_text(element, "submesh/name", "");
    struct mesh_request request = {0};
    double scale[3] = {1, 1, 1};
    geometry->as_hull = xml_attribute_is(element, "optimization", "convex_hull");
    if (sdf_numbers(sdf, element, "scale", scale, 3) < 0 ||
        sdf_switch(sdf, element, "submesh/center", &request.centered) < 0)
        return -1;
    request.scale = vec3_load(scale);
    request.object = *name && strcmp(name, "__default__") != 0 ? name : NULL;
    const struct xml *uri = read_uri(sdf, element);
    return uri ? geometry_add_mesh(geometry, uri->text, request, uri->place)
               : geometry_report_missing(geometry, element->place);
}

static int read_heightmap(struct sdf *sdf, const struct xml *element, struct geometry *geometry)
{
    const struct xml *layer = xml_child(element, "texture"), *image = xml_child(layer, "diffuse");
    double size[3] = {1, 1, 1}, offset[3] = {0}, repeat = 10;
    if (read_lengths(sdf, element, "size", size, 3) < 0 ||
        read_lengths(sdf, layer, "size", &repeat, 1) < 0 ||
        sdf_numbers(sdf, element, "pos", offset, 3) < 0)
        return -1;
    const struct xml *uri = read_uri(sdf, element);
    struct shape shape = shape_default(YOKE_MESH);
    shape.mesh = uri ? heightmap_load(sdf->loader, uri->text, vec3_load(size), uri->place) : NULL;
    if (!shape.mesh)
        return geometry_report_missing(geometry, element->place);
    if (image && geometry->visual) {
        geometry->texture = texture_find_or_warn(sdf->loader, image->text, image->place);
        geometry->texture_size = repeat;
    }
    geometry->pose.position = pose_apply(geometry->pose, vec3_load(offset));
    return geometry_add_shape(geometry, shape, element->place);
}

/* `total` counts the points of a geometry, with two for the cut that each hole will need. */
static int read_outline(struct sdf *sdf, const struct xml *element, struct outline *outline,
                        size_t *total)
{
    for (const struct xml *child = xml_child(element, "point"); child; child = xml_next(child)) {
        double xy[2] = {0};
        if (++*total > MOST_OUTLINE_POINTS)
            return report_error(sdf->report, child->place,
                                "<polyline> has too many points; the limit is %d",
                                MOST_OUTLINE_POINTS);
        if (xml_numbers(child, NULL, xy, 2, sdf->report) < 0)
            return -1;
        *ARENA_APPEND(&sdf->scratch, outline->points, outline->count) =
            (struct vec3){xy[0], xy[1], 0};
    }
    if (outline->count > 1 &&
        vec3_norm(vec3_sub(outline->points[0], outline->points[outline->count - 1])) == 0)
        outline->count--;
    *total += 2;
    return 0;
}

/* As in Gazebo, all of a geometry's polylines have the first one's height. */
static int read_polyline(struct sdf *sdf, const struct xml *element, struct geometry *geometry)
{
    struct outline *outlines = NULL;
    size_t count = 0, total = 0;
    double height = 1;
    if (read_lengths(sdf, element, "height", &height, 1) < 0)
        return -1;
    for (const struct xml *each = element; each; each = xml_next(each)) {
        struct outline outline = {0};
        if (read_outline(sdf, each, &outline, &total) < 0)
            return -1;
        if (outline.count > 0 && height > 0)
            *ARENA_APPEND(&sdf->scratch, outlines, count) = outline;
        else
            add_generated(sdf, each, NULL, geometry);
    }
    count = outlines_cut_holes(outlines, count, &sdf->scratch);
    for (size_t i = 0; outlines && i < count; i++)
        if (add_generated(
                sdf, element,
                mesh_of_prism(outlines[i].points, outlines[i].count, height, sdf->loader->arena),
                geometry) < 0)
            return -1;
    return 0;
}

static const struct {
    const char *name;
    int (*read)(struct sdf *sdf, const struct xml *element, struct geometry *geometry);
} GEOMETRIES[] = {
    {"box", read_box},        {"ellipsoid", read_box},       {"sphere", read_round},
    {"cylinder", read_round}, {"capsule", read_round},       {"cone", read_round},
    {"plane", read_plane},    {"heightmap", read_heightmap}, {"polyline", read_polyline},
    {"mesh", read_mesh},
};

int sdf_read_geometry(struct sdf *sdf, const struct xml *holder, struct geometry *geometry)
{
    const struct xml *shapes = xml_child(holder, "geometry");
    for (const struct xml *child = xml_first(shapes); child; child = child->next)
        for (size_t i = 0; i < COUNT_OF(GEOMETRIES); i++)
            if (xml_is(child, GEOMETRIES[i].name))
                return GEOMETRIES[i].read(sdf, child, geometry);
    if (!xml_child(shapes, "empty"))
        loader_warn_once(sdf->loader, holder->place,
                         "a <%s> of link '%s' has no shape that is known; leaving it out",
                         holder->name, geometry->link->name);
    return 0;
}
