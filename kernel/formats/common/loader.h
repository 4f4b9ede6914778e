/* The state that all readers share while a scene loads, and the result that they fill in.
 *
 * This folder holds what every format needs: file access, the builder of a link tree, and the check
 * for elements that a reader ignores. It uses no other folder of kernel/formats. */
#ifndef YOKE_FORMATS_COMMON_LOADER_H
#define YOKE_FORMATS_COMMON_LOADER_H

#include "kernel/model/model.h"
#include "shm/base/options.h"
#include "shm/base/table.h"

/* So that a file is searched for, read and warned about only once. */
struct loader_cache {
    struct table models;     /* by real path */
    struct table mesh_files; /* by real path */
    struct table meshes;     /* by use, scale and real path */
    struct table textures;   /* by real path */
    struct table packages;   /* folders found deep in a workspace, by name; "" for none */
    struct table uris;       /* the paths found, by kind of search, referring file and URI */
    struct table real_paths; /* by path */
    struct table warnings;   /* each kind, by its text */
    struct table files;      /* those in the loader's list, by each of their names */
    size_t texture_bytes, triangle_count; /* loaded so far */
    struct importer *importer;            /* the child process that reads meshes, or NULL */
    bool holds_warnings;
    struct tally **held; /* the kinds that are yet to be printed */
    size_t held_count;
    struct place *lighting; /* what schema_check has met of it */
    size_t lighting_count;
};

/* Start from a zeroed one with the first three members set. */
struct loader {
    struct arena *arena;
    struct report *report;
    struct words paths;         /* searched for package:// before the ROS and Gazebo variables */
    struct loader_cache *cache; /* read it through loader_cache() */
    /* NULL, or an absolute folder without a closing slash that stands for "/" in absolute names and
     * in `paths`, unless they start with it. The environment is then not consulted. Recordings and
     * FMUs use it to load their own copies of the files. */
    const char *root;
    struct words files; /* every file read so far, by its absolute path, each once */
    /* Folders in which a file was found only by following a symbolic link. A copy of the files has
     * no links, so it must search these. */
    struct words linked_folders;

    /* The engine's reader of MJCF, or NULL. It adds to `files`. */
    int (*read_native)(struct loader *loader, const char *path, struct place wanted_at,
                       struct model *model);
    const char *engine; /* the engine's name, for messages */
};

/* The contents of a model file: one model, or those of an SDF world. */
struct model_file {
    enum { FILE_URDF, FILE_SDF_MODEL, FILE_SDF_WORLD, FILE_NATIVE } kind;
    size_t model_count;
    struct model *models; /* named and placed as the file says */
    double step_size;     /* NAN where the file does not say */
    struct vec3 gravity;  /* likewise */
    double origin[3];     /* latitude, longitude, altitude; likewise */
    bool sets_gravity;    /* of an SDF world; else its gravity is SDF's default */
};

/* Creates it on first use. */
struct loader_cache *loader_cache(struct loader *loader);

/* Reads a whole file into the arena, with a NUL after it, and adds it to `files`. A file that is
 * missing, a folder or too large is an error at `wanted_at`, the line that names it. */
int loader_read_file(struct loader *loader, const char *path, struct place wanted_at, char **bytes,
                     size_t *size);

/* The same, and parses it into `arena`. The tree's places point to `path`. */
struct xml;
int loader_read_xml(struct loader *loader, const char *path, struct place wanted_at,
                    const struct xml **root, struct arena *arena);

/* Adds a file that something else reads to `files`. */
void loader_note_file(struct loader *loader, const char *path);

/* As file_real_path, but cached: includes may name one file thousands of times. */
const char *loader_real_path(struct loader *loader, const char *path);

/* While warnings are held, those of loader_warn_once are only counted. Letting go prints them. */
void loader_hold_warnings(struct loader *loader, bool hold);

/* Warnings whose texts are the same, up to any ": ", become one line: the first, with their count.
 */
void loader_warn_once(struct loader *loader, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
