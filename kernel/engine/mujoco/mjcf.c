/* Serves MJCF files to MuJoCo from memory, and parses them. */
#include "kernel/engine/mujoco/mjcf.h"

#include <limits.h>
#include <string.h>

#include "shm/base/text.h"

const struct mjcf_file *mjcf_vfs_find(struct mjcf_vfs *vfs, const char *name)
{
    for (size_t i = vfs->source_count; i-- > 0;)
        for (size_t k = 0; k < vfs->sources[i]->file_count; k++)
            if (!strcmp(vfs->sources[i]->files[k].name, name))
                return &vfs->sources[i]->files[k];
    return vfs->fetch ? vfs->fetch(vfs, name) : NULL;
}

/* MuJoCo keeps compiled meshes for as long as their files have the same stamp. */
static void stamp(const struct mjcf_file *file, char *text, size_t size)
{
    snprintf(text, size, "%zx", table_hash(file->bytes, file->size));
}

static int on_open(mjResource *resource)
{
    struct mjcf_vfs *vfs = resource->provider->data;
    pthread_mutex_lock(&vfs->lock);
    const struct mjcf_file *file = mjcf_vfs_find(vfs, resource->name);
    resource->data = file ? arena_copy(&vfs->scratch, file, 1, sizeof *file) : NULL;
    pthread_mutex_unlock(&vfs->lock);
    if (resource->data)
        stamp(resource->data, resource->timestamp, sizeof resource->timestamp);
    return resource->data != NULL;
}

static int on_read(mjResource *resource, const void **buffer)
{
    const struct mjcf_file *file = resource->data;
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

void mjcf_vfs_mount(struct mjcf_vfs *vfs, const char *path)
{
    char top[NAME_MAX + 2];
    path += *path == '/';
    snprintf(top, sizeof top, "/%.*s", (int)strcspn(path, "/"), path);
    mj_mountVFS(&vfs->mujoco, top, &vfs->provider);
}

void mjcf_vfs_open(struct mjcf_vfs *vfs)
{
    mj_defaultVFS(&vfs->mujoco);
    pthread_mutex_init(&vfs->lock, NULL);
    vfs->provider = (mjpResourceProvider){.open = on_open,
                                          .read = on_read,
                                          .close = on_close,
                                          .mount = on_mount,
                                          .unmount = on_mount,
                                          .modified = on_modified,
                                          .data = vfs};
}

void mjcf_vfs_add(struct mjcf_vfs *vfs, const struct mjcf_source *source)
{
    *ARENA_APPEND(&vfs->scratch, vfs->sources, vfs->source_count) = source;
}

void mjcf_vfs_close(struct mjcf_vfs *vfs)
{
    mj_deleteVFS(&vfs->mujoco);
    pthread_mutex_destroy(&vfs->lock);
    arena_free(&vfs->scratch);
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

int report_mujoco_message(struct report *report, const char *path, const char *message)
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

mjSpec *mjcf_parse(struct mjcf_vfs *vfs, const struct mjcf_source *source, struct report *report)
{
    mjcf_vfs_mount(vfs, source->path);
    for (size_t i = 0; i < source->file_count; i++)
        mjcf_vfs_mount(vfs, source->files[i].name);
    char error[1024] = "";
    mjSpec *spec = mj_parseXML(source->path, &vfs->mujoco, error, sizeof error);
    if (!spec) {
        report_mujoco_message(report, source->path, error);
        return NULL;
    }
    name_all(spec, mjOBJ_BODY, "body");
    name_all(spec, mjOBJ_JOINT, "joint");
    name_all(spec, mjOBJ_GEOM, "geom");
    name_all(spec, mjOBJ_ACTUATOR, "actuator");
    name_all(spec, mjOBJ_CAMERA, "camera");
    name_all(spec, mjOBJ_SENSOR, "sensor");
    return spec;
}
