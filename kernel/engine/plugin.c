/* Finds and loads engines. */
#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/engine/engine.h"
#include "shm/base/install.h"
#include "shm/base/text.h"

#define PREFIX "engine-"
#define SUFFIX ".so"

static int is_engine(const struct dirent *entry)
{
    return fnmatch(PREFIX "*" SUFFIX, entry->d_name, 0) == 0;
}

/* Those of YOKE_ENGINE_PATH in turn, then Yoke's own. */
static struct words engine_folders(struct arena *arena)
{
    struct words folders = {0};
    const char *variable = getenv("YOKE_ENGINE_PATH");
    char *rest = arena_text(arena, variable ? variable : "");
    for (char *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            words_add(arena, &folders, folder);
    words_add(arena, &folders, install_libexec(arena));
    return folders;
}

static struct words names_in(const char *folder, struct arena *arena)
{
    struct words names = {0};
    struct dirent **entries;
    int count = scandir(folder, &entries, is_engine, alphasort);
    for (int i = 0; i < count; i++) {
        char *name = arena_text(arena, entries[i]->d_name + strlen(PREFIX));
        name[strlen(name) - strlen(SUFFIX)] = '\0';
        words_add(arena, &names, name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return names;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct words engine_names(struct arena *arena)
{
    struct words names = {0}, folders = engine_folders(arena);
    for (size_t f = 0; f < folders.count; f++) {
        struct words found = names_in(folders.items[f], arena);
        for (size_t i = 0; i < found.count; i++)
            if (!words_contain(names, found.items[i]))
                words_add(arena, &names, found.items[i]);
    }
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

/* A name from a scene becomes a path only if a folder lists it, so it cannot lead anywhere else.
 * NULL with an error. */
static const char *find_engine(const char *name, struct place place, struct arena *arena,
                               struct report *report)
{
    struct words folders = engine_folders(arena);
    for (size_t i = 0; i < folders.count; i++)
        if (words_contain(names_in(folders.items[i], arena), name))
            return arena_format(arena, "%s/" PREFIX "%s" SUFFIX, folders.items[i], name);
    struct words names = engine_names(arena);
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < names.count; i++)
        hint_offer(&hint, names.items[i]);
    report_keep(report, place, "no engine is named '%s'; %s", name, hint_text(&hint));
    return NULL;
}

static bool is_complete(const struct engine_interface *e)
{
    return e->capabilities && e->library_version && e->create && e->destroy && e->reset &&
           e->read && e->prepare && e->solve && e->step && e->contacts && e->save && e->restore;
}

const struct engine_interface *engine_load(const char *name, struct place place,
                                           struct arena *arena, struct report *report)
{
    const char *path = find_engine(name, place, arena, report);
    if (!path)
        return NULL;
    void *library = dlopen(path, RTLD_NOW);
    const struct engine_interface *interface = library ? dlsym(library, "yoke_engine") : NULL;
    if (!interface)
        report_keep(report, place, "cannot load the engine '%s': %s", name, dlerror());
    else if (interface->version != ENGINE_INTERFACE_VERSION)
        report_keep(report, place, "%s has engine interface %u; this kernel needs %d", path,
                    interface->version, ENGINE_INTERFACE_VERSION);
    else if (!is_complete(interface))
        report_keep(report, place,
                    "%s leaves part of yoke_engine NULL; only place_link and read_native may be",
                    path);
    else
        return interface;
    return NULL;
}
