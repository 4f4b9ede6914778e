/* Finds the file that a path or URI means. Nothing is ever downloaded. */
#ifndef YOKE_FORMATS_URI_URI_H
#define YOKE_FORMATS_URI_URI_H

#include "kernel/formats/common/loader.h"

enum uri_search {
    URI_STRICT,   /* what the user wrote: a mistake should be heard of */
    URI_LENIENT,  /* what a published model holds, which has often been moved or renamed since */
    URI_INCLUDED, /* the same for a model or a folder, where a wrong guess would do more harm */
};

/* Returns the path, or NULL with an error that lists the folders tried. The error has no place, for
 * the caller may make a warning of it. A lenient search warns at `wanted_at` when it guesses. */
const char *uri_find(struct loader *loader, const char *uri, struct place wanted_at,
                     enum uri_search manner);

/* What loader_search_folders returns, in any arena. */
struct words uri_search_folders(const struct loader *loader, struct arena *arena);

/* Without the spaces around it, Windows' backslashes and %20-style escapes. */
char *uri_normalize(const char *uri, struct arena *arena);

/* The file or folder that an http or https URL means, if `cache` is a Fuel cache that has it. */
const char *uri_in_fuel_cache(const char *url, const char *cache, struct arena *arena);

bool uri_is_under(const char *path, const char *folder);

/* With the loader's root in front, if the path is absolute and is not under it yet. */
const char *uri_rooted(const struct loader *loader, const char *path, struct arena *arena);

#endif
