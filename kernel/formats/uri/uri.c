#include "kernel/formats/uri/uri.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "kernel/formats/common/file.h"
#include "shm/base/text.h"

enum { WORKSPACE_DEPTH = 4, WORKSPACE_HEIGHT = 3, MOST_FOLDERS = 5000, MOST_DROPPED_FOLDERS = 16 };

struct search {
    struct loader *loader;
    struct place place;
    const char *includer; /* of the place's file, or else that file */
    enum uri_search leniency;
    struct arena scratch;
    struct words roots;     /* the loader's paths, then the variables' */
    struct words ancestors; /* the referring file's folder, then each one above it */
    struct words starts; /* where a relative name starts; more than one, through links or xacro */
    const char *folder;  /* that the file was found under */
    const char *package_name, *package; /* that the URI names, and its folder; or NULL */
    char found[PATH_MAX];
};

static void add_start(struct search *search, const char *folder)
{
    const char *root = search->loader->root;
    size_t top = root && file_is_under(folder, root) ? strlen(root) : 0;
    if (!words_contain(search->starts, folder))
        words_add(&search->scratch, &search->starts, folder);
    for (; !words_contain(search->ancestors, folder);
         folder = file_folder(folder, &search->scratch)) {
        words_add(&search->scratch, &search->ancestors, folder);
        if (folder[0] != '/' || strlen(folder) <= top || !strchr(folder + top + 1, '/'))
            return;
    }
}

/* The file or its folder may be a symbolic link. Its neighbours may then be on either side. */
static void list_folders(struct search *search)
{
    struct arena *arena = &search->scratch;
    search->roots = uri_search_folders(search->loader, arena);
    for (size_t i = 0; i < search->roots.count; i++)
        search->roots.items[i] = uri_rooted(search->loader, search->roots.items[i], arena);
    const char *files[] = {search->includer, search->place.file};
    for (size_t i = 0; i < (files[0] == files[1] ? 1 : COUNT_OF(files)); i++) {
        const char *folder = file_absolute_path(file_folder(files[i], arena), arena);
        const char *real = files[i] ? file_real_path(files[i], arena) : "";
        add_start(search, folder);
        add_start(search, file_real_path(folder, arena));
        if (*real == '/')
            add_start(search, file_folder(real, arena));
    }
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

/* False unless exactly one of the folders has it. */
static bool try_only_one(struct search *search, struct words folders, const char *path)
{
    struct words matches = {0};
    for (size_t i = 0; i < folders.count; i++)
        if (try_in(search, folders.items[i], path))
            words_add(&search->scratch, &matches, folders.items[i]);
    return matches.count == 1 && try_each(search, matches, path);
}

/* Whether the folder has a package.xml, and whether that has this name. */
enum manifest { NO_MANIFEST, OTHER_NAME, THAT_NAME };

static enum manifest read_manifest(struct search *search, const char *folder, const char *name)
{
    struct arena *arena = &search->scratch, bytes = {0};
    char *text;
    size_t size;
    const char *path = arena_format(arena, "%s/package.xml", folder);
    enum manifest found = file_read(path, 1, NOWHERE, &text, &size, &bytes, &(struct report){0}) < 0
                              ? NO_MANIFEST
                          : strstr(text, arena_format(arena, "<name>%s</name>", name)) ? THAT_NAME
                                                                                       : OTHER_NAME;
    arena_free(&bytes);
    if (found == THAT_NAME)
        loader_note_file(search->loader, path);
    return found;
}

/* A folder is a package by its own name or, since a checkout may have any name, by that in its
 * package.xml. */
static bool is_package(struct search *search, const char *folder, const char *name)
{
    const char *last = strrchr(file_real_path(folder, &search->scratch), '/');
    return (last && !strcmp(last + 1, name)) || read_manifest(search, folder, name) == THAT_NAME;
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

/* ROS lets a package lie at any depth under a root. The shallowest wins. Under folders that nobody
 * named as roots, only a package.xml counts, and packages are not entered. */
static const char *crawl(struct search *search, struct words level, const char *name,
                         bool are_roots)
{
    for (int depth = 0; depth < WORKSPACE_DEPTH; depth++) {
        struct words below = {0}, next = {0};
        for (size_t i = 0; i < level.count && below.count < MOST_FOLDERS; i++)
            add_subfolders(search, &below, level.items[i]);
        for (size_t i = 0; i < below.count; i++) {
            enum manifest manifest = read_manifest(search, below.items[i], name);
            if (manifest == THAT_NAME || (are_roots && is_package(search, below.items[i], name)))
                return below.items[i];
            if (are_roots || manifest == NO_MANIFEST)
                words_add(&search->scratch, &next, below.items[i]);
        }
        level = next;
    }
    return NULL;
}

/* A source checkout has the other packages of its repository around the referring file's own, and
 * a workspace has other repositories around that. The nearest wins. */
static const char *crawl_workspace(struct search *search, const char *name)
{
    const char *folder = search->ancestors.items[0], *found = NULL;
    while (strlen(folder) > 1 && read_manifest(search, folder, name) == NO_MANIFEST)
        folder = file_folder(folder, &search->scratch);
    for (int level = 0; !found && level < WORKSPACE_HEIGHT; level++) {
        folder = file_folder(folder, &search->scratch);
        if (words_contain(search->ancestors, folder))
            found = crawl(search, (struct words){&folder, 1}, name, false);
    }
    return found;
}

/* Files name each other as they are installed. In its source, a package may keep those folders one
 * level down, as in description/urdf/. */
static bool try_in_package(struct search *search, const char *folder, const char *inside)
{
    struct words below = {0};
    if (try_in(search, folder, inside))
        return true;
    add_subfolders(search, &below, folder);
    return try_only_one(search, below, inside) &&
           (strchr(inside, '/') || file_is_folder(search->found));
}

static bool try_packages(struct search *search, struct words folders, const char *name,
                         const char *inside)
{
    for (size_t i = 0; i < folders.count; i++)
        if (is_package(search, folders.items[i], name) &&
            try_in_package(search, search->package = folders.items[i], inside))
            return true;
    return false;
}

static bool try_deep(struct search *search, const char *name, const char *inside)
{
    struct table *packages = &loader_cache(search->loader)->packages;
    struct arena *arena = search->loader->arena;
    const char *key = arena_format(&search->scratch, "%s/%s", search->ancestors.items[0], name);
    if (!table_get(packages, key)) {
        const char *found = crawl(search, search->roots, name, true);
        found = found ? found : crawl_workspace(search, name);
        table_put(packages, key, arena_text(arena, found ? found : ""), arena);
    }
    const char *folder = table_get(packages, key);
    return *folder && try_in_package(search, search->package = folder, inside);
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
    search->package_name = name;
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
    const char *file = search->includer;
    const char *beside = file && strchr(file, '/') ? file_folder(file, &search->scratch) : NULL;
    if (try_in(search, beside, path) || try_each(search, search->starts, path))
        return true;
    /* A copy of the files that lacks LOOKUPS_FILE has roots in the place of symbolic links. */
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
    char *stem = arena_text(&search->scratch, basename(search->includer));
    stem[strcspn(stem, ".")] = '\0';
    if (try_in(search, arena_format(&search->scratch, "%s/%s", meshes, stem), path))
        return true;
    struct words variants = {0};
    add_subfolders(search, &variants, meshes);
    return try_only_one(search, variants, path);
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
    if (search->package)
        return report_error(report, NOWHERE,
                            "cannot find '%.400s'; the package is '%s', which has no such file",
                            uri, search->package);
    const char *tried = words_join(&search->scratch, search->roots.items, search->roots.count);
    const char *missing =
        search->package_name && !strstr(uri, "model:")
            ? arena_format(&search->scratch, "the package '%.200s'", search->package_name)
            : "it";
    return report_error(report, NOWHERE,
                        "cannot find '%.400s' (tried %.1000s%s%s and the folders above it); name "
                        "the folder that holds %s with --path, `paths` or ROS_PACKAGE_PATH",
                        uri, tried, *tried ? ", " : "", folder, missing);
}

static bool search_for(struct search *search, const char *uri)
{
    char *normal = uri_normalize(uri, &search->scratch);
    return strlen(uri) < PATH_MAX && (find(search, arena_text(&search->scratch, uri)) ||
                                      (strcmp(normal, uri) != 0 && find(search, normal)));
}

/* Returns "" if there is none. What a recording says is final, so its replay searches for nothing.
 */
static const char *recall_or_search(struct search *search, const char *question, const char *uri)
{
    struct loader *loader = search->loader;
    const char *path = loader_recall(loader, question);
    if (path && *path)
        return uri_rooted(loader, path, loader->arena);
    list_folders(search);
    if (!path && search_for(search, uri))
        return arena_text(loader->arena, search->found);
    report_missing(search, uri);
    return "";
}

const char *uri_find(struct loader *loader, const char *uri, struct place wanted_at,
                     enum uri_search leniency)
{
    struct loader_cache *cache = loader_cache(loader);
    const char *file = wanted_at.file, *includer = file ? table_get(&cache->includers, file) : NULL;
    struct search search = {.loader = loader,
                            .place = wanted_at,
                            .includer = includer ? includer : file,
                            .leniency = leniency};
    const char *question = arena_format(&search.scratch, "find %d %s\n%s\n%s", leniency, uri,
                                        file ? loader_stored_path(loader, file) : "",
                                        includer ? loader_stored_path(loader, includer) : "");
    const char *known = table_get(&cache->uris, question);
    const char *path = known && *known ? known : recall_or_search(&search, question, uri);
    if (!known) {
        table_put(&cache->uris, question, (void *)path, loader->arena);
        loader_note_answer(loader, arena_text(loader->arena, question),
                           *path ? loader_stored_path(loader, path) : "");
    }
    arena_free(&search.scratch);
    return *path ? path : NULL;
}
