/* The folders that URIs are looked up in, among them Fuel's cache, and operations on paths. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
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
        words_add(arena, &folders, file_absolute_path(loader->paths.items[i], arena));
    for (size_t i = 0; !loader->root && i < COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i].name);
        for (char *rest = arena_text(arena, value ? value : ""), *one;
             (one = strsep(&rest, ":"));) {
            const char *folder = arena_format(arena, "%s%s", one, VARIABLES[i].suffix);
            if (*one && (!VARIABLES[i].if_present || access(folder, F_OK) == 0))
                words_add(arena, &folders, file_absolute_path(folder, arena));
        }
    }
    return folders;
}

const char *uri_rooted(const struct loader *loader, const char *path, struct arena *arena)
{
    if (!loader->root || path[0] != '/' || file_is_under(path, loader->root))
        return path;
    return arena_format(arena, "%s%s", loader->root, path);
}

void uri_note_includer(struct loader *loader, const char *file, const char *includer)
{
    table_put(&loader_cache(loader)->includers, file, (void *)includer, loader->arena);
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

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* The entry of this name in any case or, given NULL, that with the highest number. */
static const char *descend(const char *folder, const char *name, struct arena *arena)
{
    struct words entries = folder ? file_list(folder, arena) : (struct words){0};
    for (size_t i = entries.count; i-- > 0;) {
        const char *entry = entries.items[i];
        if (name ? !strcasecmp(uri_normalize(entry, arena), name) : is_number(entry))
            return arena_format(arena, "%s/%s", folder, entry);
    }
    return NULL;
}

/* Fuel's tools keep https://HOST/1.0/OWNER/models/NAME/VERSION/files/PATH in their cache as
 * HOST/OWNER/models/NAME/VERSION/PATH, the names mostly in lower case. */
const char *uri_in_fuel_cache(const char *url, const char *cache, struct arena *arena)
{
    enum { HOST, API, OWNER, KIND, NAME, VERSION, FILES, WORD_COUNT };
    char *rest = uri_normalize(strstr(url, "://") + 3, arena), *words[WORD_COUNT];
    for (int i = 0; i < WORD_COUNT; i++)
        words[i] = strsep(&rest, "/");
    if (!words[NAME])
        return NULL;
    /* The one public server has had three names. */
    const char *hosts[] = {words[HOST], "fuel.gazebosim.org", "fuel.ignitionrobotics.org"};
    size_t host_count = strncmp(words[HOST], "fuel.", 5) ? 1 : COUNT_OF(hosts);
    for (size_t i = 0; i < host_count; i++) {
        const char *path = descend(cache, hosts[i], arena);
        for (int word = OWNER; word <= NAME; word++)
            path = descend(path, words[word], arena);
        path = descend(path, words[VERSION] && is_number(words[VERSION]) ? words[VERSION] : NULL,
                       arena);
        if (path && rest)
            path = arena_format(arena, "%s/%s", path, rest);
        if (path && access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}
