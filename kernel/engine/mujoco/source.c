/* Reads the files of an MJCF model for MuJoCo, and keeps them. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/engine/mujoco/source.h"
#include "shm/util/text.h"

enum { MOST_MEBIBYTES = 256, MOST_FILES = 10000 };

/* MuJoCo's compiler opens assets from several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const char *on_disk(const struct loader *loader, const char *name)
{
    size_t length = loader->root ? strlen(loader->root) : 0;
    if (!loader->root || (!strncmp(name, loader->root, length) && name[length] == '/'))
        return name;
    return arena_format(loader->arena, "%s%s", loader->root, name);
}

/* Returns NULL, or why not. */
static const char *read_bytes(int descriptor, struct source_file *file, struct arena *arena)
{
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) < 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode) || status.st_size > (off_t)MOST_MEBIBYTES << 20)
        return arena_format(arena, "expected a regular file of up to %d MiB", MOST_MEBIBYTES);
    char *bytes = arena_alloc(arena, (size_t)status.st_size + 1, 1);
    ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, bytes, (size_t)status.st_size));
    *file = (struct source_file){file->name, bytes, (size_t)size};
    return size == status.st_size ? NULL : "it ends early";
}

static const struct source_file *read_file(struct shelf *shelf, const char *name)
{
    struct loader *loader = shelf->loader;
    struct source *source = shelf->growing;
    struct source_file file = {.name = arena_text(loader->arena, name)};
    const char *path = on_disk(loader, file.name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    const char *problem = source->file_count < MOST_FILES
                              ? read_bytes(descriptor, &file, loader->arena)
                              : "the model has too many files";
    if (descriptor >= 0)
        close(descriptor);
    if (problem) {
        shelf->problem = arena_format(loader->arena, "cannot read '%s': %s", path, problem);
        return NULL;
    }
    size_t index = 0;
    while (index < loader->files.count && strcmp(loader->files.items[index], path) != 0)
        index++;
    if (index == loader->files.count)
        *ARENA_APPEND(loader->arena, loader->files.items, loader->files.count) = path;
    *ARENA_APPEND(loader->arena, source->files, source->file_count) = file;
    return &source->files[source->file_count - 1];
}

static const struct source_file *find_file(struct shelf *shelf, const char *name)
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
    uint64_t hash = 14695981039346656037U;
    for (size_t i = 0; i < file->size; i++)
        hash = (hash ^ (unsigned char)file->bytes[i]) * 1099511628211U;
    snprintf(text, size, "%llx", (unsigned long long)hash);
}

static int on_open(mjResource *resource)
{
    struct shelf *shelf = resource->provider->data;
    pthread_mutex_lock(&lock);
    const struct source_file *file = find_file(shelf, resource->name);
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

/* Made-up names count the elements of a kind in the order of the file. */
static void name_all(mjSpec *spec, mjtObj type, const char *kind)
{
    size_t number = 0;
    for (mjsElement *element = mjs_firstElement(spec, type); element;
         element = mjs_nextElement(spec, element), number++) {
        if (*mjs_getString(mjs_getName(element)))
            continue;
        char name[64];
        snprintf(name, sizeof name, "%s%zu", kind, number);
        while (mjs_findElement(spec, type, name) && strlen(name) + 1 < sizeof name)
            text_append(name, sizeof name, "_");
        mjs_setName(element, name);
    }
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
    return report_error(report, place, "MuJoCo refuses this: %s", text);
}

mjSpec *shelf_parse(struct shelf *shelf, const struct source *source, struct report *report)
{
    *ARENA_APPEND(&shelf->scratch, shelf->sources, shelf->source_count) = source;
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
