/* The folders that URIs are looked up in, and operations on paths that need no search. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/uri/uri.h"

static const struct {
    const char *name, *suffix;
    bool if_present;
} VARIABLES[] = {
    {"ROS_PACKAGE_PATH", "", false},
    {"AMENT_PREFIX_PATH", "/share", false},
    {"GZ_SIM_RESOURCE_PATH", "", false},
    {"GAZEBO_MODEL_PATH", "", false},
    {"IGN_GAZEBO_RESOURCE_PATH", "", false},
    {"GAZEBO_RESOURCE_PATH", "", false},
    {"SDF_PATH", "", false},
    {"GZ_FUEL_CACHE_PATH", "", false},
    {"HOME", "/.gz/fuel", true},
    {"HOME", "/.ignition/fuel", true},
    {"HOME", "/.gazebo/models", true},
};

struct words uri_search_folders(const struct loader *loader, struct arena *arena)
{
    struct words folders = {0};
    for (size_t i = 0; i < loader->paths.count; i++)
        *ARENA_APPEND(arena, folders.items, folders.count) =
            file_absolute_path(loader->paths.items[i], arena);
    for (size_t i = 0; !loader->root && i < COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i].name);
        for (char *rest = arena_text(arena, value ? value : ""), *one;
             (one = strsep(&rest, ":"));) {
            const char *folder = arena_format(arena, "%s%s", one, VARIABLES[i].suffix);
            if (*one && (!VARIABLES[i].if_present || access(folder, F_OK) == 0))
                *ARENA_APPEND(arena, folders.items, folders.count) =
                    file_absolute_path(folder, arena);
        }
    }
    return folders;
}

bool uri_is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && (path[length] == '/' || path[length] == '\0');
}

const char *uri_rooted(const struct loader *loader, const char *path, struct arena *arena)
{
    if (!loader->root || path[0] != '/' || uri_is_under(path, loader->root))
        return path;
    return arena_format(arena, "%s%s", loader->root, path);
}

char *uri_normalize(const char *uri, struct arena *arena)
{
    char *result = arena_text(arena, uri), *to = result;
    for (const char *at = uri + strspn(uri, " "); *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *to++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *to++ = (char)(*at == '\\' ? '/' : *at);
        }
    }
    while (to > result && to[-1] == ' ')
        to--;
    *to = '\0';
    return result;
}
