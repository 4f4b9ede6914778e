/* Fuel's tools keep https://HOST/1.0/OWNER/models/NAME/VERSION/files/PATH in their cache as
 * HOST/OWNER/models/NAME/VERSION/PATH, the names mostly in lower case. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "kernel/formats/uri/uri.h"

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* The entry of this name in any case or, given NULL, that with the highest number. */
static const char *descend(const char *folder, const char *name, struct arena *arena)
{
    struct dirent **entries = NULL;
    const char *found = NULL;
    int count = folder ? scandir(folder, &entries, NULL, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        const char *entry = entries[i]->d_name;
        if (name ? !strcasecmp(uri_normalize(entry, arena), name) : is_number(entry))
            found = arena_format(arena, "%s/%s", folder, entry);
        free(entries[i]);
    }
    free((void *)entries);
    return found;
}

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
