/* Finds the file that a path or URI means: package://, model://, file://, $(find ...) or a Fuel
 * URL. Nothing is ever downloaded. This folder uses only common/. */
#ifndef YOKE_FORMATS_URI_URI_H
#define YOKE_FORMATS_URI_URI_H

#include "kernel/formats/common/loader.h"

/* Recordings hold these numbers. */
enum uri_search {
    URI_STRICT,   /* written by the user: it must be exact */
    URI_LENIENT,  /* in a published model, which may have moved: case and folders may differ */
    URI_INCLUDED, /* an included model or folder: only the case may differ */
};

/* Returns the path, or NULL with an error that lists the folders tried. The error has no place,
 * since the caller may make a warning of it. An inexact match gets a warning at `wanted_at`. */
const char *uri_find(struct loader *loader, const char *uri, struct place wanted_at,
                     enum uri_search leniency);

/* Says that xacro has taken `file` into `includer`. Names in it then start from the includer's
 * folder, as they would in the expanded text, and its own folder is tried next. Both are kept as
 * given. */
void uri_note_includer(struct loader *loader, const char *file, const char *includer);

/* What loader_search_folders returns, in any arena. */
struct words uri_search_folders(const struct loader *loader, struct arena *arena);

/* Without the spaces around it, Windows' backslashes and %20-style escapes. */
char *uri_normalize(const char *uri, struct arena *arena);

/* The file or folder that an http or https URL means, if `cache` is a Fuel cache that has it. */
const char *uri_in_fuel_cache(const char *url, const char *cache, struct arena *arena);

/* With the loader's root in front, if the path is absolute and is not under it yet. */
const char *uri_rooted(const struct loader *loader, const char *path, struct arena *arena);

#endif
