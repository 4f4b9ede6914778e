#include "kernel/model/load.h"

#include <string.h>

#include "kernel/model/cache.h"
#include "kernel/model/file.h"
#include "kernel/model/inertia.h"
#include "kernel/model/mesh.h"
#include "kernel/model/urdf.h"
#include "kernel/model/uri.h"
#include "kernel/model/xml.h"

enum { MOST_FILE_MEBIBYTES = 32 };

static const struct format {
    const char *root, *name;
    /* NULL: the format is recognised only to be named in the error. */
    int (*read)(struct loader *loader, const struct xml *root, struct model *model);
} FORMATS[] = {
    {"robot", "URDF", urdf_read}, {"sdf", "SDF", NULL},         {"gazebo", "SDF", NULL},
    {"mujoco", "MJCF", NULL},     {"COLLADA", "COLLADA", NULL},
};

int loader_read_file(struct loader *loader, const char *path, struct place wanted_at, char **bytes,
                     size_t *size)
{
    return file_read(path, MOST_FILE_MEBIBYTES, wanted_at, bytes, size, loader->arena,
                     loader->report);
}

bool loader_is_model(const char *bytes, size_t size)
{
    /* Byte-order marks, white space, and the zeros that pad UTF-16 and UTF-32. */
    static const char skipped[] = "\xef\xbb\xbf\xfe\xff \t\r\n";
    size_t at = 0;
    while (at < size && memchr(skipped, bytes[at], sizeof skipped))
        at++;
    bool merge_key = at + 1 < size && bytes[at + 1] == '<';
    return at < size && bytes[at] == '<' && !merge_key;
}

static int read_by_format(struct loader *loader, const struct xml *root, struct model *model)
{
    for (const struct format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
        if (!xml_is(root, format->root))
            continue;
        if (format->read)
            return format->read(loader, root, model);
        return report_error(loader->report, root->place,
                            "this is %s, which Yoke does not read as a model; give a URDF file",
                            format->name);
    }
    return report_error(loader->report, root->place,
                        "the top element is <%s>; a URDF file has <robot>", root->name);
}

static int read_model(struct loader *loader, const char *path, struct place wanted_at,
                      struct model *model)
{
    struct arena scratch = {0};
    char *bytes;
    size_t size;
    const struct xml *root;
    int status =
        file_read(path, MOST_FILE_MEBIBYTES, wanted_at, &bytes, &size, &scratch, loader->report);
    if (status == 0 && !loader_is_model(bytes, size))
        status =
            report_error(loader->report, (struct place){path, 1},
                         "this is %s; a URDF file starts with <robot>", size ? "not XML" : "empty");
    if (status == 0)
        status = xml_parse(path, bytes, size, &root, &scratch, loader->report);
    if (status == 0)
        status = read_by_format(loader, root, model);
    importer_stop(&loader_cache(loader)->importer);
    arena_free(&scratch);
    return status;
}

int model_load(struct loader *loader, const char *name, struct place wanted_at, struct model *model)
{
    const char *path = uri_find(loader, name, wanted_at, URI_STRICT);
    if (!path)
        return report_error(loader->report, wanted_at, "%s", loader->report->error);
    struct table *models = &loader_cache(loader)->models;
    const char *key = file_real_path(path, loader->arena);
    struct model *pristine = table_get(models, key);
    if (!pristine) {
        pristine = ARENA_NEW(loader->arena, struct model, 1);
        if (read_model(loader, path, wanted_at, pristine) < 0)
            return -1;
        table_put(models, key, pristine, loader->arena);
    }
    *model = model_copy(pristine, loader->arena);
    return 0;
}

static struct model model_of_link(struct loader *loader, struct link link, double mass,
                                  struct place place)
{
    static const size_t order[] = {0};
    link.name = "base";
    link.place = place;
    link.joint = NONE;
    link_set_mass(&link, isnan(mass) ? WATER_DENSITY * solid_of_link(&link).volume : mass);
    struct model model = {.name = link.name,
                          .place = place,
                          .link_count = 1,
                          .links = &link,
                          .order = order,
                          .base = BASE_FREE,
                          .pose = POSE_IDENTITY};
    return model_copy(&model, loader->arena);
}

struct model model_of_shape(struct loader *loader, struct shape shape, double mass,
                            struct place place)
{
    struct link link = {
        .collision_count = 1, .visual_count = 1, .collisions = &shape, .visuals = &shape};
    return model_of_link(loader, link, mass, place);
}

int model_of_mesh(struct loader *loader, const char *name, struct vec3 scale, double mass,
                  struct place place, struct model *model)
{
    const char *path = uri_find(loader, name, place, URI_STRICT);
    const struct mesh_parts *solid = path ? mesh_load(loader, path, scale, MESH_COLLISION) : NULL;
    const struct mesh_parts *drawn = solid ? mesh_load(loader, path, scale, MESH_VISUAL) : NULL;
    importer_stop(&loader_cache(loader)->importer);
    if (!drawn)
        return report_error(loader->report, place, "%s", loader->report->error);
    if (solid->count == 0)
        return report_error(loader->report, place, "'%s' holds no triangles; export it again",
                            path);
    struct link link = {.collision_count = solid->count,
                        .visual_count = drawn->count,
                        .collisions = solid->shapes,
                        .visuals = drawn->shapes};
    *model = model_of_link(loader, link, mass, place);
    return 0;
}
