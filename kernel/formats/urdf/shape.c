/* <origin>, <collision>, <visual> and <material>. */

#include "kernel/formats/mesh/geometry.h"
#include "kernel/formats/urdf/urdf.h"

int urdf_read_origin(struct urdf *urdf, const struct xml *parent, struct pose *pose)
{
    const struct xml *origin = xml_child(parent, "origin");
    double xyz[3] = {0}, rpy[3] = {0}, xyzw[4] = {0};
    if (xml_numbers(origin, "xyz", xyz, 3, urdf->report) < 0 ||
        xml_numbers(origin, "rpy", rpy, 3, urdf->report) < 0 ||
        xml_numbers(origin, "quat_xyzw", xyzw, 4, urdf->report) < 0)
        return -1;
    warn_of_degrees(urdf->loader, origin, rpy, 3);
    *pose = (struct pose){vec3_load(xyz), quat_from_rpy(vec3_load(rpy))};
    if (!xml_attribute(origin, "quat_xyzw"))
        return 0;
    struct quat rotation = {xyzw[3], xyzw[0], xyzw[1], xyzw[2]};
    if (xml_attribute(origin, "rpy") || quat_norm(rotation) < 1e-9)
        return report_error(urdf->report, origin->place,
                            "<origin> has no single rotation; give either rpy, or a quat_xyzw "
                            "that is not zero");
    pose->rotation = quat_normalize(rotation);
    return 0;
}

static bool is_definition(const struct xml *material)
{
    return xml_attribute(xml_child(material, "color"), "rgba") ||
           xml_attribute(xml_child(material, "texture"), "filename");
}

static void define_material(struct urdf *urdf, const struct xml *material)
{
    const char *name = xml_attribute(material, "name");
    if (name && *name && !table_get(&urdf->materials, name) && is_definition(material))
        table_put(&urdf->materials, name, (void *)material, urdf->loader->arena);
}

/* A material that is defined in one link may be used by name in another. */
int urdf_read_materials(struct urdf *urdf, const struct xml *element)
{
    if (xml_is(element, "material"))
        define_material(urdf, element);
    for (const struct xml *child = xml_child(element, "visual"); child; child = xml_next(child))
        define_material(urdf, xml_child(child, "material"));
    return 0;
}

static void read_material(struct urdf *urdf, const struct xml *material, struct geometry *geometry)
{
    const char *name = xml_attribute(material, "name");
    if (name && !is_definition(material))
        material = table_get(&urdf->materials, name);
    geometry_read_color(geometry, xml_child(material, "color"), "rgba");
    const struct xml *texture = xml_child(material, "texture");
    const char *file = xml_attribute(texture, "filename");
    if (file && *file && geometry->visual)
        geometry->texture = texture_find_or_warn(urdf->loader, file, texture->place);
}

static int read_mesh(struct urdf *urdf, const struct xml *mesh, struct geometry *geometry)
{
    const char *uri = xml_require(mesh, "filename", urdf->report);
    double scale[3] = {1, 1, 1};
    if (xml_numbers(mesh, "scale", scale, 1, &(struct report){0}) == 0)
        scale[1] = scale[2] = scale[0];
    else if (xml_numbers(mesh, "scale", scale, 3, urdf->report) < 0)
        return -1;
    geometry->as_hull = xml_child(mesh, "drake:declare_convex");
    struct mesh_request request = {.scale = vec3_load(scale)};
    return uri ? geometry_add_mesh(geometry, uri, request, mesh->place) : -1;
}

/* A shape's size along each axis is twice the attribute in `radii`, plus `length` along z. */
static const struct primitive {
    const char *name;
    yoke_shape_type type;
    const char *radii[3], *length;
} PRIMITIVES[] = {
    {"box", YOKE_BOX, {NULL, NULL, NULL}, NULL},
    {"sphere", YOKE_SPHERE, {"radius", "radius", "radius"}, NULL},
    {"cylinder", YOKE_CYLINDER, {"radius", "radius", NULL}, "length"},
    {"capsule", YOKE_CAPSULE, {"radius", "radius", "radius"}, "length"},
    {"drake:capsule", YOKE_CAPSULE, {"radius", "radius", "radius"}, "length"},
    {"drake:ellipsoid", YOKE_ELLIPSOID, {"a", "b", "c"}, NULL},
};

static int add_length(struct urdf *urdf, const struct xml *element, const char *attribute,
                      double factor, double *size)
{
    double value = 0;
    if (attribute && (!xml_require(element, attribute, urdf->report) ||
                      xml_amount(element, attribute, &value, urdf->report) < 0))
        return -1;
    *size += factor * value;
    return 0;
}

static int read_primitive(struct urdf *urdf, const struct xml *element,
                          const struct primitive *kind, const struct geometry *geometry)
{
    double size[3] = {0};
    if (kind->type == YOKE_BOX && (!xml_require(element, "size", urdf->report) ||
                                   xml_numbers(element, "size", size, 3, urdf->report) < 0))
        return -1;
    for (int i = 0; i < 3; i++) {
        if (size[i] < 0)
            return report_error(urdf->report, element->place,
                                "<box> size is '%.200s'; it cannot be negative",
                                xml_attribute(element, "size"));
        if (add_length(urdf, element, kind->radii[i], 2, &size[i]) < 0)
            return -1;
    }
    if (add_length(urdf, element, kind->length, 1, &size[2]) < 0)
        return -1;
    return geometry_add_primitive(geometry, kind->type, vec3_load(size), element);
}

static int read_geometry(struct urdf *urdf, const struct xml *parent, struct geometry *geometry)
{
    const struct xml *shapes = xml_child(parent, "geometry");
    if (urdf_read_origin(urdf, parent, &geometry->pose) < 0)
        return -1;
    for (const struct xml *child = xml_first(shapes); child; child = child->next) {
        if (xml_is(child, "mesh"))
            return read_mesh(urdf, child, geometry);
        for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++)
            if (xml_is(child, PRIMITIVES[i].name))
                return read_primitive(urdf, child, &PRIMITIVES[i], geometry);
    }
    loader_warn_once(urdf->loader, parent->place,
                     "a <%s> of link '%s' has no box, sphere, cylinder, capsule or mesh; leaving "
                     "it out",
                     parent->name, geometry->link->name);
    return 0;
}

int urdf_read_shapes(struct urdf *urdf, const struct xml *element, struct link *link)
{
    struct geometry fallback = {0};
    struct shape_origin *origins = NULL;
    size_t origin_count = 0, rank = 0;
    for (const struct xml *child = element->first_child; child; child = child->next) {
        struct geometry geometry = {&urdf->tree, link, xml_is(child, "visual"),
                                    .missing = &fallback};
        if (!geometry.visual && !xml_is(child, "collision"))
            continue;
        read_material(urdf, xml_child(child, "material"), &geometry);
        if (read_geometry(urdf, child, &geometry) < 0)
            return -1;
        const char *name = xml_attribute(child, "name");
        while (origin_count < link->collision_count)
            *ARENA_APPEND(urdf->loader->arena, origins, origin_count) =
                (struct shape_origin){name && *name ? name : link->name, rank};
        rank += !geometry.visual;
    }
    if (origins)
        table_put(&urdf->origins, link->name, origins, urdf->loader->arena);
    return geometry_add_fallback(fallback, element->place);
}
