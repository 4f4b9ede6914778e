#include "kernel/formats/uri/uri.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "kernel/formats/common/file.h"
#include "shm/base/text.h"

enum { WORKSPACE_DEPTH = 4, MOST_FOLDERS = 5000, MOST_DROPPED_FOLDERS = 16 };

struct search {
    struct loader *loader;
    struct place place;
    enum uri_search leniency;
    struct arena scratch;
    struct words roots;     /* the loader's paths, then the variables' */
    struct words ancestors; /* the referring file's folder, then each one above it */
    size_t written_count;   /* of those; any others lie above the folder's real path */
    const char *folder;     /* that the file was found under */
    char found[PATH_MAX];
};

static void add_ancestors(struct search *search, const char *folder)
{
    const char *root = search->loader->root;
    size_t top = root && uri_is_under(folder, root) ? strlen(root) : 0;
    for (;; folder = file_folder(folder, &search->scratch)) {
        words_add(&search->scratch, &search->ancestors, folder);
        if (folder[0] != '/' || strlen(folder) <= top || !strchr(folder + top + 1, '/'))
            return;
    }
}

static void list_folders(struct search *search)
{
    struct arena *arena = &search->scratch;
    search->roots = uri_search_folders(search->loader, arena);
    for (size_t i = 0; i < search->roots.count; i++)
        search->roots.items[i] = uri_rooted(search->loader, search->roots.items[i], arena);
    /* The path as written comes first: a recording's copy of the files has no symbolic links. */
    const char *folder = file_folder(search->place.file, arena);
    add_ancestors(search, file_absolute_path(folder, arena));
    search->written_count = search->ancestors.count;
    const char *real = file_real_path(folder, arena);
    if (strcmp(real, search->ancestors.items[0]) != 0)
        add_ancestors(search, real);
}

/* Files made where case does not matter often say .STL for .stl. Changes the path if so. */
static bool match_case(struct search *search, char *path)
{
    struct words entries = file_list(file_folder(path, &search->scratch), &search->scratch);
    char *name = basename(path);
    for (size_t i = entries.count; i-- > 0;) {
        if (strcasecmp(entries.items[i], name) != 0)
            continue;
        loader_warn_once(search->loader, search->place,
                         "a file's name differs in case from the one on disk; using that one");
        text_copy(name, strlen(name) + 1, entries.items[i]);
        return true;
    }
    return false;
}

/* A NULL folder leaves the path as it is. */
static bool try_in(struct search *search, const char *folder, const char *path)
{
    struct stat status;
    search->folder = folder;
    if (!folder)
        path = uri_rooted(search->loader, path, &search->scratch);
    int length = snprintf(search->found, sizeof search->found, "%s%s%s", folder ? folder : "",
                          folder ? "/" : "", path);
    return length < PATH_MAX &&
           (stat(search->found, &status) == 0 ||
            (search->leniency != URI_STRICT && match_case(search, search->found)));
}

static bool try_each(struct search *search, struct words folders, const char *path)
{
    for (size_t i = 0; i < folders.count; i++)
        if (try_in(search, folders.items[i], path))
            return true;
    return false;
}

/* A folder is a package by its own name or, since a checkout may have any name, by that in its
 * package.xml. */
static bool is_package(struct search *search, const char *folder, const char *name)
{
    struct arena *arena = &search->scratch;
    const char *last = strrchr(file_real_path(folder, arena), '/');
    if (last && !strcmp(last + 1, name))
        return true;
    char *manifest;
    size_t size;
    struct arena bytes = {0};
    struct report ignored = {0};
    const char *path = arena_format(arena, "%s/package.xml", folder);
    bool named = file_read(path, 1, NOWHERE, &manifest, &size, &bytes, &ignored) == 0 &&
                 strstr(manifest, arena_format(arena, "<name>%s</name>", name));
    arena_free(&bytes);
    if (named)
        loader_note_file(search->loader, path);
    return named;
}

static void add_subfolders(struct search *search, struct words *folders, const char *parent)
{
    struct words entries = file_list(parent, &search->scratch);
    for (size_t i = 0; i < entries.count && folders->count < MOST_FOLDERS; i++) {
        const char *path = arena_format(&search->scratch, "%s/%s", parent, entries.items[i]);
        if (file_is_folder(path))
            words_add(&search->scratch, folders, path);
    }
}

/* ROS lets a package lie at any depth under a root. The shallowest wins. */
static const char *crawl_roots(struct search *search, const char *name)
{
    struct words level = search->roots;
    for (int depth = 0; depth < WORKSPACE_DEPTH; depth++) {
        struct words below = {0};
        for (size_t i = 0; i < level.count && below.count < MOST_FOLDERS; i++)
            add_subfolders(search, &below, level.items[i]);
        for (size_t i = 0; i < below.count; i++)
            if (is_package(search, below.items[i], name))
                return below.items[i];
        level = below;
    }
    return "";
}

static bool try_packages(struct search *search, struct words folders, const char *name,
                         const char *inside)
{
    for (size_t i = 0; i < folders.count; i++)
        if (is_package(search, folders.items[i], name) && try_in(search, folders.items[i], inside))
            return true;
    return false;
}

static bool try_deep(struct search *search, const char *name, const char *inside)
{
    struct table *packages = &loader_cache(search->loader)->packages;
    struct arena *arena = search->loader->arena;
    if (!table_get(packages, name))
        table_put(packages, name, arena_text(arena, crawl_roots(search, name)), arena);
    const char *folder = table_get(packages, name);
    return *folder && try_in(search, folder, inside);
}

/* The referring file's folder and those above it, `count` in all. */
static struct words nearest(const struct search *search, size_t count)
{
    size_t most = search->ancestors.count;
    return (struct words){search->ancestors.items, count < most ? count : most};
}

/* `path` normally starts with the package's name. */
static bool find_in_package(struct search *search, const char *path)
{
    const char *slash = strchrnul(path, '/'), *inside = *slash ? slash + 1 : "";
    const char *name = arena_format(&search->scratch, "%.*s", (int)(slash - path), path);
    /* Gazebo projects keep worlds/ and models/ side by side. */
    const char *in_models = arena_format(&search->scratch, "models/%s", path);
    return try_each(search, search->roots, path) ||
           (*slash && try_packages(search, search->roots, name, inside)) ||
           try_each(search, search->ancestors, path) ||
           (*slash && try_packages(search, search->ancestors, name, inside)) ||
           try_each(search, nearest(search, 2), in_models) || try_deep(search, name, inside);
}

static bool find_plain(struct search *search, const char *path)
{
    if (path[0] == '/')
        return try_in(search, NULL, path);
    const char *file = search->place.file;
    const char *beside = file && strchr(file, '/') ? file_folder(file, &search->scratch) : NULL;
    if (try_in(search, beside, path))
        return true;
    /* In a copy of the files, the roots stand in for symbolic links. */
    return (search->leniency != URI_STRICT || search->loader->root) &&
           (try_each(search, search->roots, path) || try_each(search, search->ancestors, path));
}

/* For a renamed package, or a path on its author's machine. The file's own folder is never dropped,
 * so that visual/a.stl cannot be taken for collision/a.stl. */
static bool try_without_leading_folders(struct search *search, const char *path)
{
    const char *tail = strchr(path, '/');
    for (int dropped = 0; tail && dropped < MOST_DROPPED_FOLDERS; dropped++) {
        if (try_each(search, search->ancestors, tail + 1) ||
            try_each(search, search->roots, tail + 1))
            return true;
        tail = strchr(tail + 1, '/');
        if (tail && !strchr(tail + 1, '/'))
            break;
    }
    return false;
}

/* A package keeps its meshes in meshes/, or in meshes/VARIANT/ if it has several robots. A variant
 * is used if it is named like the model file, or if it is the only one that has the mesh. */
static bool try_mesh_folders(struct search *search, const char *parent, const char *path)
{
    const char *meshes = arena_format(&search->scratch, "%s/meshes", parent);
    if (try_in(search, meshes, path))
        return true;
    char *stem = arena_text(&search->scratch, basename(search->place.file));
    stem[strcspn(stem, ".")] = '\0';
    if (try_in(search, arena_format(&search->scratch, "%s/%s", meshes, stem), path))
        return true;
    struct words variants = {0}, matches = {0};
    add_subfolders(search, &variants, meshes);
    for (size_t i = 0; i < variants.count; i++)
        if (try_in(search, variants.items[i], path))
            words_add(&search->scratch, &matches, variants.items[i]);
    return matches.count == 1 && try_each(search, matches, path);
}

static bool find_moved(struct search *search, const char *path)
{
    if (search->leniency != URI_LENIENT || !search->place.file)
        return false;
    path += strspn(path, "/");
    /* Gazebo looks here for a mesh's textures, so published meshes rely on it. */
    const char *texture = arena_format(&search->scratch, "materials/textures/%s", basename(path));
    if (try_each(search, nearest(search, 3), texture))
        return true;
    bool found = try_without_leading_folders(search, path);
    for (size_t i = 0; !found && i < nearest(search, 2).count; i++)
        found = try_mesh_folders(search, search->ancestors.items[i], path);
    if (found)
        loader_warn_once(search->loader, search->place,
                         "some files are not where this one says; using those under '%s'",
                         search->folder);
    return found;
}

static char *after_prefix(char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool is_url(const char *uri)
{
    return !strncasecmp(uri, "http://", 7) || !strncasecmp(uri, "https://", 8);
}

/* Fuel's models name their own files by URL. Outside a Fuel cache, those files lie beside the
 * model. */
static bool find_url(struct search *search, const char *url)
{
    for (size_t i = 0; i < search->roots.count; i++) {
        const char *path = uri_in_fuel_cache(url, search->roots.items[i], &search->scratch);
        if (path)
            return try_in(search, NULL, path);
    }
    const char *inside = strstr(url, "/files/"), *model = strstr(url, "/models/");
    if (inside || !model)
        return inside && find_moved(search, inside);
    const char *name = model + strlen("/models/");
    name = arena_format(&search->scratch, "%.*s", (int)strcspn(name, "/"), name);
    return *name && try_each(search, search->roots, name);
}

static bool find(struct search *search, char *uri)
{
    char *path;
    if (is_url(uri))
        return find_url(search, uri);
    if ((path = after_prefix(uri, "$(find ")) && strchr(path, ')')) {
        char *close = strchr(path, ')');
        memmove(close, close + 1, strlen(close));
    } else if (!(path = after_prefix(uri, "package:")) && !(path = after_prefix(uri, "model:"))) {
        if ((path = after_prefix(uri, "file://")) && after_prefix(path, "$(find "))
            return find(search, path);
        if (!path && !(path = after_prefix(uri, "file:")))
            path = uri;
        return find_plain(search, path) || find_moved(search, path);
    }
    size_t slashes = strspn(path, "/");
    path += slashes;
    return find_in_package(search, path) || (slashes > 2 && try_in(search, NULL, path - 1)) ||
           find_moved(search, path);
}

static int report_missing(struct search *search, const char *uri)
{
    struct report *report = search->loader->report;
    const char *folder = search->ancestors.items[0];
    if (is_url(uri))
        return report_error(report, NOWHERE,
                            "'%.400s' is never downloaded; save it and name the file, or put it in "
                            "Fuel's cache with `gz fuel download`",
                            uri);
    const char *hint = file_accent_hint(folder, uri, &search->scratch);
    if (*hint || (search->leniency == URI_STRICT && !strstr(uri, "://")))
        return report_error(report, NOWHERE, "cannot find '%s'; there is no such file%s%s%s", uri,
                            uri[0] == '/' ? "" : " under ", uri[0] == '/' ? "" : folder, hint);
    const char *tried = words_join(&search->scratch, search->roots.items, search->roots.count);
    return report_error(report, NOWHERE,
                        "cannot find '%.400s' (tried %.1200s%s%s and the folders above it); name "
                        "the folder that holds it with --path, `paths` or ROS_PACKAGE_PATH",
                        uri, tried, *tried ? ", " : "", folder);
}

/* Notes the folder that only a symbolic link led to, if the file was found under it or by way of
 * its "..". */
static void note_linked_folders(struct search *search)
{
    struct loader *loader = search->loader;
    for (size_t i = search->written_count; i < search->ancestors.count; i++) {
        const char *folder = search->ancestors.items[i];
        bool went_up = i == search->written_count && strstr(search->found, "/../");
        if ((search->folder == folder || went_up) && !words_contain(loader->linked_folders, folder))
            words_add(loader->arena, &loader->linked_folders, arena_text(loader->arena, folder));
    }
}

static int search_for(struct search *search, const char *uri)
{
    list_folders(search);
    char *normal = uri_normalize(uri, &search->scratch);
    bool found = strlen(uri) < PATH_MAX && (find(search, arena_text(&search->scratch, uri)) ||
                                            (strcmp(normal, uri) != 0 && find(search, normal)));
    if (found)
        note_linked_folders(search);
    return found ? 0 : report_missing(search, uri);
}

const char *uri_find(struct loader *loader, const char *uri, struct place wanted_at,
                     enum uri_search leniency)
{
    struct search search = {.loader = loader, .place = wanted_at, .leniency = leniency};
    struct table *known = &loader_cache(loader)->uris;
    const char *key = arena_format(&search.scratch, "%d %s\n%s", leniency,
                                   wanted_at.file ? wanted_at.file : "", uri);
    if (!table_get(known, key) && search_for(&search, uri) == 0)
        table_put(known, key, arena_text(loader->arena, search.found), loader->arena);
    const char *path = table_get(known, key);
    arena_free(&search.scratch);
    return path;
}
