#include "kernel/formats/load.h"

#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/common/schema.h"
#include "kernel/formats/mesh/importer.h"
#include "kernel/formats/mesh/mesh.h"
#include "kernel/formats/sdf/sdf.h"
#include "kernel/formats/urdf/urdf.h"
#include "kernel/formats/uri/uri.h"
#include "kernel/formats/xacro/xacro.h"
#include "proto/xml/xml.h"

bool loader_is_model(const char *bytes, size_t size)
{
    return xml_is_markup(bytes, size);
}

/* `path` is NULL for text that is in no file. */
static int read_native(struct loader *loader, const char *path, struct place place,
                       struct model_file *file)
{
    if (!path)
        return report_error(loader->report, place,
                            "MJCF cannot be given as text; save it and name the file");
    if (!loader->read_native)
        return report_error(loader->report, place,
                            "this is MJCF, and the engine '%s' lacks the capability mjcf; use "
                            "--engine mujoco",
                            loader->engine ? loader->engine : "none");
    if (loader->read_native(loader, path, place, file->models) < 0)
        return -1;
    file->kind = FILE_NATIVE;
    file->step_size = file->models->native->step_size;
    file->gravity = file->models->native->gravity;
    return 0;
}

static int read_by_format(struct loader *loader, const char *path, const struct xml *root,
                          struct model_file *file)
{
    *file = (struct model_file){.kind = FILE_URDF,
                                .model_count = 1,
                                .models = ARENA_NEW(loader->arena, struct model, 1),
                                .step_size = NAN,
                                .gravity = {NAN, NAN, NAN},
                                .origin = {NAN, NAN, NAN},
                                .air = STILL_AIR};
    if (xml_is(root, "robot"))
        return urdf_read(loader, root, file->models);
    if (xml_is(root, "mujoco"))
        return read_native(loader, path, root->place, file);
    if (xml_is(root, "sdf") || xml_is(root, "gazebo"))
        return sdf_read(loader, root, file);
    return report_error(
        loader->report, root->place,
        "the top element is <%s>; a URDF file has <robot>, SDF <sdf> and MJCF <mujoco>",
        root->name);
}

/* Replaces `*root` with what xacro makes of it. If code may not run and no expansion was stored, as
 * in the recordings of 0.1.0, the readers get it as it is. */
static int expand(struct loader *loader, const char *name, const char *bytes, size_t size,
                  const struct xml **root, struct arena *scratch)
{
    const char *question =
        arena_format(loader->arena, "xacro %s\n%s", loader_stored_path(loader, name),
                     words_join(scratch, loader->arguments.items, loader->arguments.count));
    const char *expansion = loader_recall(loader, question);
    if (!expansion && (loader->root || loader->runs_no_code))
        return 0;
    if (!expansion && !(expansion = xacro_expand(loader, name, bytes, size)))
        return -1;
    loader_note_answer(loader, question, expansion);
    return xacro_parse(loader, expansion, name, root, scratch);
}

/* Parses the file at `path` or, if that is NULL, `text` as if it stood at `place`. */
static int parse_model(struct loader *loader, const char *path, const char *text,
                       struct place place, const struct xml **root, struct arena *scratch)
{
    const char *name = path ? path : arena_text(loader->arena, place.file ? place.file : "(text)");
    if (loader->given_expansion)
        return xacro_parse(loader, loader->given_expansion, path || text ? name : NULL, root,
                           scratch);
    char *bytes = (char *)text;
    size_t size = text ? strlen(text) : 0;
    if ((path && loader_read_file(loader, path, place, &bytes, &size, scratch) < 0) ||
        xml_parse(name, bytes, size, &XML_MODEL_FORMAT, root, scratch, loader->report) < 0)
        return -1;
    if (xacro_is_needed(*root))
        return expand(loader, name, bytes, size, root, scratch);
    if (loader->arguments.count)
        return report_error(loader->report, place,
                            "'%s' holds no xacro, so it takes no arguments; leave them out", name);
    return 0;
}

static int read_model(struct loader *loader, const char *path, const char *text, struct place place,
                      struct model_file *file)
{
    struct arena scratch = {0};
    const struct xml *root;
    loader_hold_warnings(loader, true);
    int status = parse_model(loader, path, text, place, &root, &scratch);
    if (status == 0)
        status = read_by_format(loader, path, root, file);
    schema_warn_of_lighting(loader, status == 0 ? file->models : NULL,
                            status == 0 ? file->model_count : 0);
    loader_hold_warnings(loader, false);
    importer_stop(loader);
    arena_free(&scratch);
    return status;
}

int model_file_load(struct loader *loader, const char *name, struct place wanted_at,
                    struct model_file *file)
{
    const char *path = sdf_find_file(loader, name, wanted_at, URI_STRICT);
    if (!path && !loader->given_expansion)
        return -1;
    loader->report->error[0] = '\0';
    struct table *files = &loader_cache(loader)->models;
    const char *key =
        arena_format(loader->arena, "%s\n%s", path ? loader_absolute_path(loader, path) : "",
                     words_join(loader->arena, loader->arguments.items, loader->arguments.count));
    struct model_file *cached = table_get(files, key);
    if (!cached) {
        cached = ARENA_NEW(loader->arena, struct model_file, 1);
        if (read_model(loader, path, NULL, wanted_at, cached) < 0)
            return -1;
        table_put(files, key, cached, loader->arena);
    }
    loader->arguments = (struct words){0};
    *file = *cached;
    file->models = ARENA_NEW(loader->arena, struct model, file->model_count);
    for (size_t i = 0; i < file->model_count; i++)
        file->models[i] = model_copy(&cached->models[i], loader->arena);
    return 0;
}

static int take_only_model(struct loader *loader, const struct model_file *file, struct place place,
                           struct model *model)
{
    if (file->kind == FILE_SDF_WORLD || file->model_count != 1)
        return report_error(loader->report, place,
                            "this is a whole SDF world; name a file that holds one <model>");
    *model = file->models[0];
    return 0;
}

int model_load(struct loader *loader, const char *name, struct place wanted_at, struct model *model)
{
    struct model_file file = {0};
    if (model_file_load(loader, name, wanted_at, &file) < 0)
        return -1;
    return take_only_model(loader, &file, wanted_at, model);
}

int model_parse(struct loader *loader, const char *text, struct place place, struct model *model)
{
    struct model_file file = {0};
    if (read_model(loader, NULL, text, place, &file) < 0)
        return -1;
    return take_only_model(loader, &file, place, model);
}

const struct texture *texture_load(struct loader *loader, const char *name, struct place wanted_at)
{
    const struct texture *texture = texture_find(loader, name, wanted_at, URI_STRICT);
    if (!texture)
        report_keep(loader->report, wanted_at, "%s", loader->report->error);
    return texture;
}

struct words loader_search_folders(struct loader *loader)
{
    return uri_search_folders(loader, loader->arena);
}

static struct model model_of_link(struct loader *loader, struct link link, struct solid solid,
                                  double mass, struct place place)
{
    static const size_t order[] = {0};
    link.name = "base";
    link.place = place;
    link.joint = NONE;
    link.mass = isnan(mass) ? WATER_DENSITY * solid.volume : mass;
    link.center = solid.center;
    link.inertia = tensor_scale(solid.inertia, link.mass / solid.volume);
    struct model model = {.name = link.name,
                          .place = place,
                          .link_count = 1,
                          .links = &link,
                          .order = order,
                          .base = BASE_FREE,
                          .pose = POSE_IDENTITY};
    model = model_copy(&model, loader->arena);
    for (size_t i = 0; i < link.collision_count; i++)
        model.links->collisions[i].concave = link.collisions[i].type == YOKE_MESH;
    return model;
}

struct model model_of_shape(struct loader *loader, struct shape shape, double mass,
                            struct place place)
{
    struct link link = {
        .collision_count = 1, .visual_count = 1, .collisions = &shape, .visuals = &shape};
    return model_of_link(loader, link, solid_of_link(&link), mass, place);
}

/* The mass properties of a mesh file. Its objects may each be open and yet enclose a volume
 * together, as the inside and the outside of a bowl do. That volume is taken from the visual
 * shapes, which have the same triangles without the thickening that flat collision shapes get. */
static struct solid solid_of_file(const struct link *link)
{
    struct solid solid;
    for (size_t i = 0; link->collision_count > 1 && i < link->collision_count; i++)
        if (!solid_of_surface(&link->collisions[i], 1, &solid))
            return solid_of_surface(link->visuals, link->visual_count, &solid)
                       ? solid
                       : solid_of_link(link);
    return solid_of_link(link);
}

int model_of_mesh(struct loader *loader, const char *name, struct vec3 scale, double mass,
                  struct place place, struct model *model)
{
    const char *path = uri_find(loader, name, place, URI_STRICT);
    struct mesh_request collision = {.scale = scale}, visual = {.visual = true, .scale = scale};
    const struct shape_list *solid = path ? mesh_load(loader, path, collision) : NULL;
    const struct shape_list *drawn = solid ? mesh_load(loader, path, visual) : NULL;
    importer_stop(loader);
    if (!drawn)
        return report_error(loader->report, place, "%s", loader->report->error);
    if (solid->count == 0)
        return report_error(loader->report, place, "'%s' holds no triangles; export it again",
                            path);
    struct link link = {.collision_count = solid->count,
                        .visual_count = drawn->count,
                        .collisions = solid->shapes,
                        .visuals = drawn->shapes};
    *model = model_of_link(loader, link, solid_of_file(&link), mass, place);
    return 0;
}
