/* Finds and loads engines. */
#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/engine/engine.h"
#include "shm/util/install.h"
#include "shm/util/text.h"

#define PREFIX "engine-"
#define SUFFIX ".so"

static int is_engine(const struct dirent *entry)
{
    return fnmatch(PREFIX "*" SUFFIX, entry->d_name, 0) == 0;
}

struct words engine_names(struct arena *arena)
{
    struct words names = {0};
    struct dirent **entries;
    int count = scandir(install_libexec(arena), &entries, is_engine, alphasort);
    for (int i = 0; i < count; i++) {
        char *name = arena_text(arena, entries[i]->d_name + strlen(PREFIX));
        name[strlen(name) - strlen(SUFFIX)] = '\0';
        *ARENA_APPEND(arena, names.items, names.count) = name;
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return names;
}

/* A scene's word never becomes a path unless it is in the list. */
static int check_installed(const char *name, struct place place, struct arena *arena,
                           struct report *report)
{
    struct words names = engine_names(arena);
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < names.count; i++) {
        if (!strcmp(names.items[i], name))
            return 0;
        hint_offer(&hint, names.items[i]);
    }
    return report_error(report, place, "no engine is named '%s'; %s", name, hint_text(&hint));
}

const struct engine_interface *engine_load(const char *name, struct place place,
                                           struct arena *arena, struct report *report)
{
    if (check_installed(name, place, arena, report) < 0)
        return NULL;
    const char *path = arena_format(arena, "%s/" PREFIX "%s" SUFFIX, install_libexec(arena), name);
    void *library = dlopen(path, RTLD_NOW);
    const struct engine_interface *interface = library ? dlsym(library, "yoke_engine") : NULL;
    if (!interface)
        report_keep(report, place, "cannot load the engine '%s': %s", name, dlerror());
    else if (interface->version != ENGINE_INTERFACE_VERSION)
        report_keep(report, place, "%s has engine interface %u; this kernel needs %d", path,
                    interface->version, ENGINE_INTERFACE_VERSION);
    else
        return interface;
    return NULL;
}
