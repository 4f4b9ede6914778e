/* <collision>, <visual> and <material>. */
#include <string.h>

#include "kernel/formats/mesh/geometry.h"
#include "kernel/formats/mesh/texture.h"
#include "kernel/formats/urdf/urdf.h"

static bool is_spelt_out(const struct xml *material)
{
    return xml_attribute(xml_child(material, "color"), "rgba") ||
           xml_attribute(xml_child(material, "texture"), "filename");
}

static void define_material(struct urdf *urdf, const struct xml *material)
{
    const char *name = xml_attribute(material, "name");
    if (name && *name && !table_get(&urdf->materials, name) && is_spelt_out(material))
        table_put(&urdf->materials, name,
                  arena_copy(urdf->loader->arena, material, 1, sizeof *material),
                  urdf->loader->arena);
}

/* A material that is spelt out in one link may be named in another. */
int urdf_read_materials(struct urdf *urdf, const struct xml *element)
{
    if (xml_is(element, "material"))
        define_material(urdf, element);
    for (const struct xml *child = element->first_child; child; child = child->next)
        if (xml_is(child, "visual"))
            define_material(urdf, xml_child(child, "material"));
    return 0;
}

static void read_material(struct urdf *urdf, const struct xml *material,
                          struct placement *placement)
{
    const char *name = xml_attribute(material, "name");
    if (name && !is_spelt_out(material))
        material = table_get(&urdf->materials, name);
    placement_read_color(placement, xml_child(material, "color"), "rgba");
    const struct xml *texture = xml_child(material, "texture");
    const char *file = xml_attribute(texture, "filename");
    if (file && *file && placement->visual)
        placement->texture = texture_if_any(urdf->loader, file, texture->place);
}

static int read_scale(struct urdf *urdf, const struct xml *mesh, struct vec3 *scale)
{
    double factors[3] = {1, 1, 1};
    struct report ignored = {0};
    if (xml_numbers(mesh, "scale", factors, 1, &ignored) == 0)
        factors[1] = factors[2] = factors[0];
    else if (xml_numbers(mesh, "scale", factors, 3, urdf->report) < 0)
        return -1;
    *scale = vec3_load(factors);
    return 0;
}

static int read_mesh(struct urdf *urdf, const struct xml *mesh, struct placement *placement)
{
    struct vec3 scale;
    placement->as_hull = xml_child(mesh, "drake:declare_convex");
    if (xml_require(mesh, "filename", urdf->report) < 0 || read_scale(urdf, mesh, &scale) < 0)
        return -1;
    return place_mesh(placement, xml_attribute(mesh, "filename"),
                      (struct mesh_choice){.scale = scale}, mesh->place);
}

/* Along each axis a shape measures twice its radius there, plus its length if it has one. */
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

static int add_measure(struct urdf *urdf, const struct xml *element, const char *attribute,
                       double factor, double *size)
{
    double value = 0;
    if (attribute && (xml_require(element, attribute, urdf->report) < 0 ||
                      xml_amount(element, attribute, &value, urdf->report) < 0))
        return -1;
    *size += factor * value;
    return 0;
}

static int read_size(struct urdf *urdf, const struct xml *element, const struct primitive *kind,
                     double size[3])
{
    if (kind->type == YOKE_BOX && (xml_require(element, "size", urdf->report) < 0 ||
                                   xml_numbers(element, "size", size, 3, urdf->report) < 0))
        return -1;
    for (int i = 0; i < 3; i++) {
        if (size[i] < 0)
            return report_error(urdf->report, element->place,
                                "<box> size is '%.200s'; it cannot be negative",
                                xml_attribute(element, "size"));
        if (add_measure(urdf, element, kind->radii[i], 2, &size[i]) < 0)
            return -1;
    }
    return add_measure(urdf, element, kind->length, 1, &size[2]);
}

static int read_primitive(struct urdf *urdf, const struct xml *element,
                          const struct primitive *kind, const struct placement *placement)
{
    double size[3] = {0};
    if (read_size(urdf, element, kind, size) < 0)
        return -1;
    return place_primitive(placement, kind->type, vec3_load(size), element);
}

/* Returns 0, -1 or MESH_MISSING. */
static int read_geometry(struct urdf *urdf, const struct xml *parent, struct placement *placement)
{
    const struct xml *geometry = xml_child(parent, "geometry");
    if (urdf_read_origin(urdf, parent, &placement->pose) < 0)
        return -1;
    for (const struct xml *child = geometry ? geometry->first_child : NULL; child;
         child = child->next) {
        if (xml_is(child, "mesh"))
            return read_mesh(urdf, child, placement);
        for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++)
            if (xml_is(child, PRIMITIVES[i].name))
                return read_primitive(urdf, child, &PRIMITIVES[i], placement);
    }
    loader_warn_once(urdf->loader, parent->place,
                     "a <%s> of link '%s' has no box, sphere, cylinder, capsule or mesh; leaving "
                     "it out",
                     parent->name, placement->link->name);
    return 0;
}

int urdf_read_shapes(struct urdf *urdf, const struct xml *element, struct link *link)
{
    struct placement stand_in = {0};
    for (const struct xml *child = element->first_child; child; child = child->next) {
        struct placement placement = placement_start(&urdf->tree, link, xml_is(child, "visual"));
        if (!placement.visual && !xml_is(child, "collision"))
            continue;
        read_material(urdf, xml_child(child, "material"), &placement);
        int status = read_geometry(urdf, child, &placement);
        if (status < 0)
            return -1;
        if (status == MESH_MISSING && !stand_in.link)
            stand_in = placement;
    }
    return place_stand_ins(stand_in, element->place);
}
