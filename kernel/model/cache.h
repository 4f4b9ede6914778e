/* What a loader remembers between files. Private to this folder. */
#ifndef YOKE_MODEL_CACHE_H
#define YOKE_MODEL_CACHE_H

#include "kernel/model/importer.h"
#include "kernel/model/load.h"
#include "kernel/model/table.h"

struct loader_cache {
    struct table models;     /* by real path */
    struct table mesh_files; /* by real path */
    struct table meshes;     /* by use, scale and real path */
    struct table packages;   /* folders found deep in a workspace, by name; "" for none */
    struct table warnings;   /* those given, by file and text */
    size_t triangle_count;   /* in all meshes so far */
    struct importer importer;
};

/* Made on first use. */
struct loader_cache *loader_cache(struct loader *loader);

/* Warns, unless the same has been said of this file already. */
void loader_warn_once(struct loader *loader, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
