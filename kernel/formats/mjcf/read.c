/* Reads the files of an MJCF model for MuJoCo, keeps them, and has MuJoCo compile them. */
#include <dlfcn.h>
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/mesh/mesh.h"
#include "kernel/formats/mjcf/reader.h"
#include "kernel/formats/uri/uri.h"
#include "shm/base/text.h"

/* Refuses what MuJoCo would misread. It takes all XML for UTF-8, whatever the file declares. */
static int check_file(const struct mjcf_file *file, const char *path, const char *bytes,
                      struct report *report)
{
    if (file_has_extension(path, "obj"))
        return mesh_check(path, bytes, file->size, READ_BY_MUJOCO, report);
    struct place place = {path, 1};
    for (size_t at = 0, size; file->is_xml && at < file->size; at += size) {
        if (!(size = text_character_size(bytes + at)))
            return report_error(report, place,
                                "MuJoCo reads no other encoding; save the file as UTF-8");
        place.line += bytes[at] == '\n';
    }
    return 0;
}

static const struct mjcf_file *read_file(struct mjcf_vfs *vfs, const char *name)
{
    struct mjcf_reader *reader = vfs->context;
    struct loader *loader = reader->loader;
    struct mjcf_source *source = reader->source;
    struct arena *arena = loader->arena, scratch = {0};
    struct mjcf_file file = {.name = arena_text(arena, name),
                             .is_xml = !strcmp(basename(name), basename(source->path)) ||
                                       file_has_extension(name, "xml") ||
                                       file_has_extension(name, "mjcf")};
    const char *path = uri_rooted(loader, file.name, arena);
    char *bytes;
    bool whole = file_read(path, MOST_MESH_MEBIBYTES, NOWHERE, &bytes, &file.size, &scratch,
                           &reader->problem) == 0 &&
                 check_file(&file, path, bytes, &reader->problem) == 0;
    if (whole) {
        file.bytes = arena_copy(arena, bytes, file.size + 1, 1);
        loader_keep(loader, path, bytes, file.size);
        *ARENA_APPEND(arena, source->files, source->file_count) = file;
    }
    arena_free(&scratch);
    return whole ? &source->files[source->file_count - 1] : NULL;
}

static void mount_all_in(struct mjcf_vfs *vfs, const char *folder, struct arena *arena)
{
    struct words names = file_list(folder, arena);
    for (size_t i = 0; i < names.count; i++)
        mjcf_vfs_mount(vfs, names.items[i]);
}

/* MuJoCo finds a muscle's length range by simulating a pull on it, and fails if that does not come
 * to rest, as when a tendon slips off its pulley at a joint's limit. Published models that older
 * MuJoCo releases accepted do that, so they are compiled again without the test of convergence. */
static mjModel *compile(mjSpec *spec, struct mjcf_reader *reader, struct place place)
{
    struct report *report = reader->loader->report;
    mjModel *compiled = mj_compile(spec, &reader->vfs.mujoco);
    if (!compiled && strstr(mjs_getError(spec), "Lengthrange computation did not converge")) {
        spec->compiler.LRopt.tolrange = MUJOCO_INFINITY;
        compiled = mj_compile(spec, &reader->vfs.mujoco);
        if (compiled)
            report_warning(report, place,
                           "MuJoCo's search for the muscles' length ranges does not settle; using "
                           "the extremes that it found, unless you give each a lengthrange");
    }
    for (int i = 0; compiled && i < mjs_numWarnings(spec); i++)
        report_warning(report, place, "MuJoCo warns: %s", mjs_getWarning(spec, i));
    return compiled;
}

/* MuJoCo's own plugins lie in a folder beside this library. */
static void load_plugins(void)
{
    struct arena scratch = {0};
    Dl_info library;
    if (dladdr(&yoke_engine, &library))
        mj_loadAllPluginLibraries(
            arena_format(&scratch, "%s/mujoco_plugin", file_folder(library.dli_fname, &scratch)),
            NULL);
    arena_free(&scratch);
}

static int read_mjcf(struct loader *loader, const char *path, struct place wanted_at,
                     struct model *model)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    catch_mujoco_messages();
    pthread_once(&once, load_plugins);
    (void)wanted_at;
    const char *folder = path[0] == '/' ? "" : file_real_path(".", loader->arena);
    struct mjcf_source *source = ARENA_NEW(loader->arena, struct mjcf_source, 1);
    source->path = arena_format(loader->arena, "%s%s%s", folder, *folder ? "/" : "", path);
    *model = (struct model){.place = {arena_text(loader->arena, path), 0}};
    struct mjcf_reader reader = {loader, source, .vfs = {.fetch = read_file, .context = &reader}};
    mjcf_vfs_open(&reader.vfs);
    mjcf_vfs_add(&reader.vfs, source);
    mount_all_in(&reader.vfs, "/", loader->arena);
    mount_all_in(&reader.vfs, loader->root ? loader->root : "", loader->arena);
    mjSpec *spec =
        check_expansion(&reader) < 0 ? NULL : mjcf_parse(&reader.vfs, source, loader->report);
    mjModel *compiled = spec ? compile(spec, &reader, model->place) : NULL;
    if (compiled)
        describe_model(loader, compiled, &spec->authored, source, model);
    else if (*reader.problem.error)
        report_keep(loader->report, model->place, "%s", reader.problem.error);
    else if (spec)
        report_mujoco_message(loader->report, path, mjs_getError(spec));
    mj_deleteModel(compiled);
    mj_deleteSpec(spec);
    mjcf_vfs_close(&reader.vfs);
    return model->native ? 0 : -1;
}

/* The engine is a layer below the readers and cannot name this one, so the reader enters itself in
 * the engine's table as their library is loaded. */
__attribute__((constructor)) static void register_reader(void)
{
    yoke_engine.read_native = read_mjcf;
}
