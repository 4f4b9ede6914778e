/* Reads the files of an MJCF model for MuJoCo, and keeps them. */
#include <dirent.h>
#include <pthread.h>
#include <string.h>

#include "kernel/engine/mujoco/source.h"
#include "kernel/formats/file.h"
#include "kernel/formats/mesh/mesh_text.h"
#include "kernel/formats/uri/uri.h"
#include "proto/xml/xml_text.h"
#include "shm/base/text.h"

enum { MOST_FILES = 10000 };

/* MuJoCo's compiler opens assets from several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* MuJoCo reads only UTF-8, and would misread some OBJ files. */
static int prepare(struct source_file *file, const char *path, char *bytes, struct arena *arena,
                   struct report *report)
{
    int status = 0;
    if (file->is_xml)
        status = xml_text_prepare(path, &bytes, &file->size, arena, report);
    else if (file_has_extension(path, "obj"))
        status = mesh_text_prepare(path, &bytes, &file->size, arena, report);
    file->bytes = bytes;
    return status;
}

static const struct source_file *read_file(struct shelf *shelf, const char *name)
{
    struct loader *loader = shelf->loader;
    struct source *source = shelf->growing;
    struct arena *arena = loader->arena, scratch = {0};
    struct source_file file = {.name = arena_text(arena, name),
                               .is_xml = !strcmp(basename(name), basename(source->path)) ||
                                         file_has_extension(name, "xml") ||
                                         file_has_extension(name, "mjcf")};
    const char *path = uri_rooted(loader, file.name, arena);
    char *bytes;
    if (source->file_count == MOST_FILES) {
        report_keep(&shelf->problem, NOWHERE, "the model has too many files; the limit is %d",
                    MOST_FILES);
        return NULL;
    }
    bool whole = file_read(path, MOST_MESH_MEBIBYTES, NOWHERE, &bytes, &file.size, &scratch,
                           &shelf->problem) == 0 &&
                 prepare(&file, path, bytes, &scratch, &shelf->problem) == 0;
    if (whole) {
        file.bytes = arena_copy(arena, file.bytes, file.size + 1, 1);
        loader_note_file(loader, path);
        *ARENA_APPEND(arena, source->files, source->file_count) = file;
    }
    arena_free(&scratch);
    return whole ? &source->files[source->file_count - 1] : NULL;
}

const struct source_file *shelf_find(struct shelf *shelf, const char *name)
{
    for (size_t i = shelf->source_count; i-- > 0;)
        for (size_t k = 0; k < shelf->sources[i]->file_count; k++)
            if (!strcmp(shelf->sources[i]->files[k].name, name))
                return &shelf->sources[i]->files[k];
    return shelf->loader ? read_file(shelf, name) : NULL;
}

/* MuJoCo keeps compiled meshes for as long as their files have the same stamp. */
static void stamp(const struct source_file *file, char *text, size_t size)
{
    snprintf(text, size, "%zx", table_hash(file->bytes, file->size));
}

static int on_open(mjResource *resource)
{
    struct shelf *shelf = resource->provider->data;
    pthread_mutex_lock(&lock);
    const struct source_file *file = shelf_find(shelf, resource->name);
    resource->data = file ? arena_copy(&shelf->scratch, file, 1, sizeof *file) : NULL;
    pthread_mutex_unlock(&lock);
    if (resource->data)
        stamp(resource->data, resource->timestamp, sizeof resource->timestamp);
    return resource->data != NULL;
}

static int on_read(mjResource *resource, const void **buffer)
{
    const struct source_file *file = resource->data;
    *buffer = file->bytes;
    return (int)file->size;
}

static void on_close(mjResource *resource)
{
    resource->data = NULL;
}

static int on_mount(mjResource *resource)
{
    (void)resource;
    return 1;
}

static int on_modified(const mjResource *resource, const char *timestamp)
{
    return strcmp(resource->timestamp, timestamp) != 0;
}

/* MuJoCo cannot mount "/", only what is in it. */
static void mount_top(struct shelf *shelf, const char *path)
{
    char top[NAME_MAX + 2];
    path += *path == '/';
    snprintf(top, sizeof top, "/%.*s", (int)strcspn(path, "/"), path);
    mj_mountVFS(&shelf->vfs, top, &shelf->provider);
}

static void mount_tops(struct shelf *shelf, const char *path)
{
    DIR *folder = path ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            mount_top(shelf, entry->d_name);
    if (folder)
        closedir(folder);
}

void shelf_open(struct shelf *shelf)
{
    mj_defaultVFS(&shelf->vfs);
    shelf->provider = (mjpResourceProvider){.open = on_open,
                                            .read = on_read,
                                            .close = on_close,
                                            .mount = on_mount,
                                            .unmount = on_mount,
                                            .modified = on_modified,
                                            .data = shelf};
    if (shelf->loader) {
        mount_tops(shelf, "/");
        mount_tops(shelf, shelf->loader->root);
    }
}

void shelf_close(struct shelf *shelf)
{
    mj_deleteVFS(&shelf->vfs);
    arena_free(&shelf->scratch);
}

void set_name(mjsElement *element, const char *name)
{
    mjs_setString(mjs_getName(element), name);
}

struct table elements_by_name(mjSpec *spec, mjtObj type, struct arena *arena)
{
    struct table table = {0};
    for (mjsElement *element = mjs_firstElement(spec, type); element;
         element = mjs_nextElement(spec, element))
        table_put(&table, mjs_getString(mjs_getName(element)), element, arena);
    return table;
}

/* Made-up names count the elements of a kind in the order of the file. */
static void name_all(mjSpec *spec, mjtObj type, const char *kind)
{
    struct arena scratch = {0};
    struct table taken = elements_by_name(spec, type, &scratch);
    size_t number = 0;
    for (mjsElement *element = mjs_firstElement(spec, type); element;
         element = mjs_nextElement(spec, element), number++) {
        if (*mjs_getString(mjs_getName(element)))
            continue;
        char name[64];
        snprintf(name, sizeof name, "%s%zu", kind, number);
        while (table_get(&taken, name) && strlen(name) + 1 < sizeof name)
            text_append(name, sizeof name, "_");
        set_name(element, name);
    }
    arena_free(&scratch);
}

int report_message(struct report *report, const char *path, const char *message)
{
    char text[1024];
    text_copy(text, sizeof text, message);
    struct place place = {path, 0};
    const char *line = strstr(text, "line ");
    if (line && !strstr(text, "include"))
        place.line = (int)strtol(line + strlen("line "), NULL, 10);
    for (char *end; (end = strrchr(text, '\n'));)
        *end = end[1] ? ' ' : '\0';
    const char *advice = "; write numbers between spaces, with a decimal point and no commas";
    return report_error(report, place, "MuJoCo refuses this: %s%s", text,
                        strstr(text, "bad format in attribute") ? advice : "");
}

mjSpec *shelf_parse(struct shelf *shelf, const struct source *source, struct report *report)
{
    *ARENA_APPEND(&shelf->scratch, shelf->sources, shelf->source_count) = source;
    if (shelf->loader && check_expansion(shelf) < 0)
        return NULL;
    mount_top(shelf, source->path);
    for (size_t i = 0; i < source->file_count; i++)
        mount_top(shelf, source->files[i].name);
    char error[1024] = "";
    mjSpec *spec = mj_parseXML(source->path, &shelf->vfs, error, sizeof error);
    if (!spec) {
        report_message(report, source->path, error);
        return NULL;
    }
    name_all(spec, mjOBJ_BODY, "body");
    name_all(spec, mjOBJ_JOINT, "joint");
    name_all(spec, mjOBJ_GEOM, "geom");
    name_all(spec, mjOBJ_ACTUATOR, "actuator");
    name_all(spec, mjOBJ_SENSOR, "sensor");
    return spec;
}
