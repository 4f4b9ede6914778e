#include "kernel/formats/mesh/geometry.h"

#include <string.h>

#include "kernel/formats/uri/uri.h"

static const double THINNEST_SHAPE = 1e-4;

struct placement placement_start(struct tree *tree, struct link *link, bool visual)
{
    return (struct placement){.tree = tree, .link = link, .visual = visual, .pose = POSE_IDENTITY};
}

void placement_read_color(struct placement *placement, const struct xml *element,
                          const char *attribute)
{
    const char *text = element && !attribute ? element->text : xml_attribute(element, attribute);
    double rgba[4] = {0, 0, 0, 1};
    struct report ignored = {0};
    if (!element || !text)
        return;
    if (xml_numbers(element, attribute, rgba, 3, &ignored) < 0 &&
        xml_numbers(element, attribute, rgba, 4, &ignored) < 0) {
        loader_warn_once(placement->tree->loader, element->place,
                         "<%s>%s%s is '%.200s'; ignoring it, since four numbers were expected",
                         element->name, attribute ? " " : "", attribute ? attribute : "", text);
        return;
    }
    bool in_bytes = fmax(rgba[0], fmax(rgba[1], rgba[2])) >= 2;
    placement->has_color = true;
    for (int i = 0; i < 4; i++)
        placement->color[i] = (float)fmin(fmax(in_bytes && i < 3 ? rgba[i] / 255 : rgba[i], 0), 1);
}

int place_shape(const struct placement *placement, struct shape shape, struct place place)
{
    static const float white[4] = {1, 1, 1, 1};
    shape.pose = placement->pose;
    if (placement->texture || (placement->has_color && !shape.texture)) {
        memcpy(shape.color, placement->has_color ? placement->color : white, sizeof shape.color);
        shape.texture = placement->texture;
        shape.texture_size = placement->texture_size;
    }
    shape.color[3] *= (float)(1 - placement->transparency);
    shape.concave = !placement->as_hull && !placement->visual && shape.type == YOKE_MESH;
    return tree_add_shape(placement->tree, placement->link, placement->visual, shape, place);
}

int place_primitive(const struct placement *placement, yoke_shape_type type, struct vec3 size,
                    const struct xml *element)
{
    int zero_count = (size.x == 0) + (size.y == 0) + (size.z == 0);
    if (zero_count && !placement->visual)
        report_warning(placement->tree->loader->report, element->place,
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
    return place_shape(placement, shape, element->place);
}

int place_nothing(const struct placement *placement, struct place place)
{
    struct loader *loader = placement->tree->loader;
    if (!placement->visual)
        return report_error(loader->report, place, "%s", loader->report->error);
    loader_warn_once(loader, place, "drawing collision shapes in place of a visual mesh: %s",
                     loader->report->error);
    loader->report->error[0] = '\0';
    return MESH_MISSING;
}

int place_mesh(const struct placement *placement, const char *uri, struct mesh_choice choice,
               struct place place)
{
    struct loader *loader = placement->tree->loader;
    const char *path = uri_find(loader, uri, place, URI_LENIENT);
    choice.use = placement->visual ? MESH_VISUAL : MESH_COLLISION;
    const struct mesh_parts *parts = path ? mesh_load(loader, path, choice) : NULL;
    if (!parts)
        return place_nothing(placement, place);
    if (parts->count == 0)
        loader_warn_once(loader, place, "'%s' holds no triangles; leaving it out", path);
    for (size_t i = 0; i < parts->count; i++)
        if (place_shape(placement, parts->shapes[i], place) < 0)
            return -1;
    return 0;
}

int place_stand_ins(struct placement missing, struct place place)
{
    missing.texture = NULL;
    for (size_t i = 0; missing.link && i < missing.link->collision_count; i++) {
        missing.pose = missing.link->collisions[i].pose;
        if (place_shape(&missing, missing.link->collisions[i], place) < 0)
            return -1;
    }
    return 0;
}
