#include "kernel/formats/mesh/geometry.h"

#include <string.h>

enum { MOST_SHAPES = 32768 };
static const double THINNEST_SHAPE = 1e-4;

void geometry_read_color(struct geometry *geometry, const struct xml *element,
                         const char *attribute)
{
    const char *text = element && !attribute ? element->text : xml_attribute(element, attribute);
    double rgba[4] = {0, 0, 0, 1};
    struct report ignored = {0};
    if (!element || !text)
        return;
    if (xml_numbers(element, attribute, rgba, 3, &ignored) < 0 &&
        xml_numbers(element, attribute, rgba, 4, &ignored) < 0) {
        loader_warn_once(geometry->tree->loader, element->place,
                         "<%s>%s%s is '%.200s'; ignoring it, since four numbers were expected",
                         element->name, attribute ? " " : "", attribute ? attribute : "", text);
        return;
    }
    bool in_bytes = fmax(rgba[0], fmax(rgba[1], rgba[2])) >= 2;
    geometry->has_color = true;
    for (int i = 0; i < 4; i++)
        geometry->color[i] = (float)fmin(fmax(in_bytes && i < 3 ? rgba[i] / 255 : rgba[i], 0), 1);
}

int geometry_add_shape(const struct geometry *geometry, struct shape shape, struct place place)
{
    static const float white[4] = {1, 1, 1, 1};
    shape.pose = geometry->pose;
    if (geometry->texture || (geometry->has_color && !shape.texture)) {
        memcpy(shape.color, geometry->has_color ? geometry->color : white, sizeof shape.color);
        shape.texture = geometry->texture;
        shape.texture_size = geometry->texture_size;
    }
    shape.color[3] *= (float)(1 - geometry->transparency);
    shape.concave = !geometry->as_hull && !geometry->visual && shape.type == YOKE_MESH;
    struct loader *loader = geometry->tree->loader;
    struct link *link = geometry->link;
    if (++geometry->tree->shape_count > MOST_SHAPES)
        return report_error(loader->report, place, "there are too many shapes; the limit is %d",
                            MOST_SHAPES);
    if (geometry->visual)
        *ARENA_APPEND(loader->arena, link->visuals, link->visual_count) = shape;
    else
        *ARENA_APPEND(loader->arena, link->collisions, link->collision_count) = shape;
    return 0;
}

int geometry_add_primitive(const struct geometry *geometry, yoke_shape_type type, struct vec3 size,
                           const struct xml *element)
{
    int zero_count = (size.x == 0) + (size.y == 0) + (size.z == 0);
    if (zero_count && !geometry->visual)
        report_warning(geometry->tree->loader->report, element->place,
                       "this <%s> has no volume; %s", element->name,
                       zero_count > 1 ? "leaving it out" : "making it 0.1 mm thick");
    if (zero_count > 1)
        return 0;
    struct shape shape = shape_default(type);
    shape.size =
        (struct vec3){size.x > 0 ? size.x : THINNEST_SHAPE, size.y > 0 ? size.y : THINNEST_SHAPE,
                      size.z > 0 ? size.z : THINNEST_SHAPE};
    if (type == YOKE_CAPSULE && shape.size.z == shape.size.x)
        shape.type = YOKE_SPHERE;
    return geometry_add_shape(geometry, shape, element->place);
}

int geometry_report_missing(const struct geometry *geometry, struct place place)
{
    struct loader *loader = geometry->tree->loader;
    if (!geometry->visual)
        return report_error(loader->report, place, "%s", loader->report->error);
    loader_warn_once(loader, place, "drawing collision shapes in place of a visual mesh: %s",
                     loader->report->error);
    loader->report->error[0] = '\0';
    if (!geometry->missing->link)
        *geometry->missing = *geometry;
    return 0;
}

int geometry_add_mesh(const struct geometry *geometry, const char *uri, struct mesh_request request,
                      struct place place)
{
    struct loader *loader = geometry->tree->loader;
    const char *path = uri_find(loader, uri, place, URI_LENIENT);
    request.visual = geometry->visual;
    const struct shape_list *list = path ? mesh_load(loader, path, request) : NULL;
    if (!list)
        return geometry_report_missing(geometry, place);
    if (list->count == 0)
        loader_warn_once(loader, place, "'%s' holds no triangles; leaving it out", path);
    for (size_t i = 0; i < list->count; i++)
        if (geometry_add_shape(geometry, list->shapes[i], place) < 0)
            return -1;
    return 0;
}

int geometry_add_fallback(struct geometry geometry, struct place place)
{
    geometry.texture = NULL;
    for (size_t i = 0; geometry.link && i < geometry.link->collision_count; i++) {
        geometry.pose = geometry.link->collisions[i].pose;
        if (geometry_add_shape(&geometry, geometry.link->collisions[i], place) < 0)
            return -1;
    }
    return 0;
}
