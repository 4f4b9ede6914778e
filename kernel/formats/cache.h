/* What a loader remembers between files. Private to this folder. */
#ifndef YOKE_FORMATS_CACHE_H
#define YOKE_FORMATS_CACHE_H

#include "kernel/formats/load.h"
#include "kernel/formats/mesh/importer.h"
#include "proto/xml/xml.h"
#include "shm/base/table.h"

struct loader_cache {
    struct table models;     /* by real path */
    struct table mesh_files; /* by real path */
    struct table meshes;     /* by use, scale and real path */
    struct table packages;   /* folders found deep in a workspace, by name; "" for none */
    struct table warnings;   /* those given, by file and text */
    struct table textures;   /* by real path */
    struct table uris;       /* the paths found, by manner, referring file and URI */
    struct table real_paths; /* by path */
    struct table files;      /* those in the loader's list, by each of their names */
    size_t texture_bytes;
    size_t triangle_count; /* in all meshes so far */
    struct importer importer;
};

/* Made on first use. */
struct loader_cache *loader_cache(struct loader *loader);

/* As file_real_path, but it asks the system once: includes may name a file very often. */
const char *loader_real_path(struct loader *loader, const char *path);

/* Reads, notes and parses a file. The tree's places point to `path`. */
int loader_read_xml(struct loader *loader, const char *path, struct place wanted_at,
                    const struct xml **root, struct arena *arena);

/* Warns, unless the same has been said of this file already. */
void loader_warn_once(struct loader *loader, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
