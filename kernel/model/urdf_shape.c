/* <collision>, <visual> and <material>. */
#include <string.h>

#include "kernel/model/cache.h"
#include "kernel/model/mesh.h"
#include "kernel/model/urdf.h"
#include "kernel/model/uri.h"

static const double THINNEST_SHAPE = 1e-4;

/* What the shapes from one <collision> or <visual> have in common. */
struct placement {
    struct link *link;
    bool visual;
    struct pose pose;
    const float *color; /* NULL: the shape's own */
};

enum { MESH_MISSING = 1 };

/* A colour never stops a robot from loading. */
static float *read_color(struct urdf *urdf, const struct xml *material)
{
    const struct xml *element = xml_child(material, "color");
    double rgba[4] = {0, 0, 0, 1};
    struct report ignored = {0};
    if (!xml_attribute(element, "rgba"))
        return NULL;
    if (xml_numbers(element, "rgba", rgba, 3, &ignored) < 0 &&
        xml_numbers(element, "rgba", rgba, 4, &ignored) < 0) {
        loader_warn_once(urdf->loader, element->place,
                         "<color> rgba is '%.200s'; ignoring it, since four numbers were expected",
                         xml_attribute(element, "rgba"));
        return NULL;
    }
    bool in_bytes = fmax(rgba[0], fmax(rgba[1], rgba[2])) >= 2;
    float *color = ARENA_NEW(urdf->loader->arena, float, 4);
    for (int i = 0; i < 4; i++)
        color[i] = (float)fmin(fmax(in_bytes && i < 3 ? rgba[i] / 255 : rgba[i], 0), 1);
    return color;
}

static void define_material(struct urdf *urdf, const struct xml *material)
{
    const char *name = xml_attribute(material, "name");
    if (name && *name && !table_get(&urdf->colors, name))
        table_put(&urdf->colors, name, read_color(urdf, material), urdf->loader->arena);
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

static const float *color_of(struct urdf *urdf, const struct xml *material)
{
    const float *own = read_color(urdf, material);
    const char *name = xml_attribute(material, "name");
    return own || !name ? own : table_get(&urdf->colors, name);
}

static int place_shape(struct urdf *urdf, const struct placement *placement, struct shape shape,
                       struct place place)
{
    shape.pose = placement->pose;
    if (placement->color)
        memcpy(shape.color, placement->color, sizeof shape.color);
    return tree_add_shape(&urdf->tree, placement->link, placement->visual, shape, place);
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

static int read_mesh(struct urdf *urdf, const struct xml *mesh, const struct placement *placement)
{
    struct vec3 scale;
    if (xml_require(mesh, "filename", urdf->report) < 0 || read_scale(urdf, mesh, &scale) < 0)
        return -1;
    const char *path =
        uri_find(urdf->loader, xml_attribute(mesh, "filename"), mesh->place, URI_LENIENT);
    enum mesh_use use = placement->visual ? MESH_VISUAL : MESH_COLLISION;
    const struct mesh_parts *parts = path ? mesh_load(urdf->loader, path, scale, use) : NULL;
    if (!parts && !placement->visual)
        return report_error(urdf->report, mesh->place, "%s", urdf->report->error);
    if (!parts) {
        loader_warn_once(urdf->loader, mesh->place,
                         "drawing collision shapes in place of a visual mesh: %s",
                         urdf->report->error);
        urdf->report->error[0] = '\0';
        return MESH_MISSING;
    }
    if (parts->count == 0)
        loader_warn_once(urdf->loader, mesh->place, "'%s' holds no triangles; leaving it out",
                         path);
    for (size_t i = 0; i < parts->count; i++)
        if (place_shape(urdf, placement, parts->shapes[i], mesh->place) < 0)
            return -1;
    return 0;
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
    int zero_count = (size[0] == 0) + (size[1] == 0) + (size[2] == 0);
    if (zero_count && !placement->visual)
        report_warning(urdf->report, element->place, "this <%s> has no volume; %s", element->name,
                       zero_count > 1 ? "leaving it out" : "making it 0.1 mm thick");
    if (zero_count > 1)
        return 0;
    for (int i = 0; i < 3; i++)
        size[i] = size[i] > 0 ? size[i] : THINNEST_SHAPE;
    struct shape shape = shape_default(kind->type);
    shape.size = vec3_load(size);
    if (shape.type == YOKE_CAPSULE && size[2] == size[0])
        shape.type = YOKE_SPHERE;
    return place_shape(urdf, placement, shape, element->place);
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
        struct placement placement = {.link = link, .visual = xml_is(child, "visual")};
        if (!placement.visual && !xml_is(child, "collision"))
            continue;
        placement.color = color_of(urdf, xml_child(child, "material"));
        int status = read_geometry(urdf, child, &placement);
        if (status < 0)
            return -1;
        if (status == MESH_MISSING && !stand_in.link)
            stand_in = placement;
    }
    for (size_t i = 0; stand_in.link && i < link->collision_count; i++) {
        stand_in.pose = link->collisions[i].pose;
        if (place_shape(urdf, &stand_in, link->collisions[i], element->place) < 0)
            return -1;
    }
    return 0;
}
