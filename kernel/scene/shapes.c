/* An object's `shape`: one primitive, mesh or heightmap. */
#include "kernel/formats/mesh/heightmap.h"
#include "kernel/scene/readers.h"

struct shape_settings {
    struct shape shape;
    const char *mesh, *heightmap;
    struct vec3 scale;
};

static int read_extents(struct loader *loader, const struct entry *entry, struct shape *shape)
{
    double sizes[3];
    if (read_numbers(loader, entry, read_positive, 3, "its full size [x, y, z]", sizes) < 0)
        return -1;
    shape->size = vec3_load(sizes);
    return 0;
}

static int read_box(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape *shape = to;
    shape->type = YOKE_BOX;
    return read_extents(loader, entry, shape);
}

static int read_ellipsoid(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape *shape = to;
    shape->type = YOKE_ELLIPSOID;
    return read_extents(loader, entry, shape);
}

static int read_sphere(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape *shape = to;
    double radius;
    if (entry->value->kind != NODE_SCALAR)
        return wrong_value(loader, entry, "its radius, as in {sphere: 0.1}");
    if (read_positive(loader, entry, &radius) < 0)
        return -1;
    shape->type = YOKE_SPHERE;
    shape->size = (struct vec3){2 * radius, 2 * radius, 2 * radius};
    return 0;
}

struct rod {
    double radius, length;
};

const struct key CYLINDER_KEYS[] = {
    {"radius", read_positive, offsetof(struct rod, radius), .required = true,
     DOC("number above 0", "", "The radius in metres.")},
    {"length", read_positive, offsetof(struct rod, length), .required = true,
     DOC("number above 0", "", "The length along z, without the caps of a capsule.")},
    {0},
};

static int read_cylinder(struct loader *loader, const struct entry *entry, void *to)
{
    struct rod rod = {0};
    struct shape *shape = to;
    if (read_keys(loader, entry, CYLINDER_KEYS, &rod) < 0)
        return -1;
    shape->type = YOKE_CYLINDER;
    shape->size = (struct vec3){2 * rod.radius, 2 * rod.radius, rod.length};
    return 0;
}

/* Its length leaves out the caps, as in URDF and SDF; a shape's size has them. */
static int read_capsule(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape *shape = to;
    if (read_cylinder(loader, entry, shape) < 0)
        return -1;
    shape->type = YOKE_CAPSULE;
    shape->size.z += shape->size.x;
    return 0;
}

static int read_factor(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_number(loader, entry, to) < 0)
        return -1;
    return *(double *)to != 0 ? 0 : wrong_value(loader, entry, "a factor other than 0");
}

static int read_scale(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape_settings *settings = to;
    double factors[3];
    if (!settings->mesh)
        return report_error(loader->report, entry->place,
                            "'scale' is only for a mesh; give this shape its own size");
    if (entry->value->kind == NODE_SCALAR) {
        if (read_factor(loader, entry, factors) < 0)
            return -1;
        factors[1] = factors[2] = factors[0];
    } else if (read_numbers(loader, entry, read_factor, 3, "one factor or [x, y, z]", factors) < 0)
        return -1;
    settings->scale = vec3_load(factors);
    return 0;
}

static int read_size(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape_settings *settings = to;
    if (!settings->heightmap)
        return report_error(loader->report, entry->place,
                            "'size' is only for a heightmap; write {box: [x, y, z]} and the like");
    return read_extents(loader, entry, &settings->shape);
}

static int load_heightmap(struct loader *loader, const struct entry *entry,
                          struct shape_settings *settings)
{
    struct place place = entry_find(entry, "heightmap")->place;
    struct shape *shape = &settings->shape;
    if (!entry_find(entry, "size"))
        return report_error(loader->report, place,
                            "the heightmap has no 'size'; add size: [x, y, z] in metres");
    shape->type = YOKE_MESH;
    shape->mesh = heightmap_load(loader, settings->heightmap, shape->size, place);
    return shape->mesh ? 0 : report_error(loader->report, place, "%s", loader->report->error);
}

const struct key SHAPE_KEYS[] = {
    {"box", read_box, offsetof(struct shape_settings, shape),
     DOC("list of 3 numbers above 0", "", "A box with these full side lengths.")},
    {"sphere", read_sphere, offsetof(struct shape_settings, shape),
     DOC("number above 0", "", "A sphere with this radius.")},
    {"cylinder", read_cylinder, offsetof(struct shape_settings, shape),
     DOC("[cylinder]", "", "A cylinder along z.")},
    {"capsule", read_capsule, offsetof(struct shape_settings, shape),
     DOC("[cylinder]", "", "A cylinder along z with a half sphere on each end.")},
    {"ellipsoid", read_ellipsoid, offsetof(struct shape_settings, shape),
     DOC("list of 3 numbers above 0", "",
         "An ellipsoid with these full extents, which are twice its radii.")},
    {"mesh", read_text, offsetof(struct shape_settings, mesh),
     DOC("text", "", "An STL, OBJ or COLLADA file.")},
    {"heightmap", read_text, offsetof(struct shape_settings, heightmap),
     DOC("text", "", "A PNG image of terrain, which needs a `size`.")},
    {"scale", read_scale,
     DOC("number or list of 3 numbers", "`1`",
         "Scales a mesh by one factor, or by one for each axis.")},
    {"size", read_size,
     DOC("list of 3 numbers above 0", "", "The full extents of a heightmap, in metres.")},
    {0},
};

int read_shape(struct loader *loader, const struct entry *entry, double mass, struct model *model)
{
    struct shape_settings settings = {
        .shape = {.pose = POSE_IDENTITY,
                  .color = {0.7F, 0.7F, 0.7F, 1},
                  .friction = DEFAULT_FRICTION},
        .scale = {1, 1, 1},
    };
    if (read_keys(loader, entry, SHAPE_KEYS, &settings) < 0)
        return -1;
    size_t shape_count = entry->value->count - (entry_find(entry, "scale") != NULL) -
                         (entry_find(entry, "size") != NULL);
    if (shape_count != 1)
        return report_error(loader->report, entry->place,
                            "'shape' holds %zu shapes; give exactly one, as in {box: [1, 1, 1]}",
                            shape_count);
    if (settings.mesh)
        return model_of_mesh(loader, settings.mesh, settings.scale, mass,
                             entry_find(entry, "mesh")->place, model);
    if (settings.heightmap && load_heightmap(loader, entry, &settings) < 0)
        return -1;
    *model = model_of_shape(loader, settings.shape, mass, entry->place);
    model->base = settings.heightmap ? BASE_FIXED : BASE_FREE;
    return 0;
}
