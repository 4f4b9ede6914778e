/* The state that all readers share while a scene loads, and the result that they fill in.
 *
 * This folder holds what every format needs: file access, the builder of a link tree, and the check
 * for elements that a reader ignores. It uses no other folder of kernel/formats. */
#ifndef YOKE_FORMATS_COMMON_LOADER_H
#define YOKE_FORMATS_COMMON_LOADER_H

#include "kernel/devices/air/air.h"
#include "kernel/formats/common/sources.h"
#include "kernel/model/model.h"
#include "shm/base/options.h"
#include "shm/base/table.h"

/* So that a file is searched for, read and warned about only once. */
struct loader_cache {
    struct table models;     /* by absolute path and arguments */
    struct table mesh_files; /* by absolute path */
    struct table meshes;     /* by use, scale and absolute path */
    struct table textures;   /* by absolute path */
    struct table packages;   /* folders found deep in a workspace, by start and name; "" for none */
    struct table uris;       /* the paths found, by question; "" for none */
    struct table includers;  /* by a xacro file's path, the one whose expansion took it in */
    struct table absolute_paths; /* by path */
    struct table warnings;       /* each kind, by its text */
    struct table files;          /* those in the loader's list, by absolute path */
    struct table sources;        /* by absolute path, the index among the loader's sources */
    struct table answers;        /* those that the root folder holds, by question */
    bool has_answers;            /* they have been read */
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
    struct sources sources;
    struct contents *contents; /* gets the bytes of the sources, unless it is NULL */
    struct table warned_angles;
    bool old_defaults; /* as in struct scene_flags */

    /* xacro is code, so it is never run under a root, or for what a snapshot holds. */
    bool runs_no_code;
    struct words arguments;      /* "NAME=VALUE", for the xacro of the next model file */
    const char *given_expansion; /* if not NULL, it stands for the next model */
    const char *expansion;       /* of the last model that was xacro */

    /* The engine's reader of MJCF, or NULL. It keeps its files with loader_keep. */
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
    double origin[4];     /* latitude, longitude, altitude, heading; likewise */
    uint64_t seed;        /* of a saved world; else 0 */
    bool sets_gravity;    /* of an SDF world; else its gravity is SDF's default */
    struct air air;
    bool has_stock_field; /* its magnetic field is SDF's default, written out */
};

/* Creates it on first use. */
struct loader_cache *loader_cache(struct loader *loader);

/* Reads a whole file into the arena, with a NUL after it, and keeps it. A file that is
 * missing, a folder or too large is an error at `wanted_at`, the line that names it. */
int loader_read_file(struct loader *loader, const char *path, struct place wanted_at, char **bytes,
                     size_t *size, struct arena *arena);

/* The same, and parses it. The tree's places point to `path`. */
struct xml;
int loader_read_xml(struct loader *loader, const char *path, struct place wanted_at,
                    const struct xml **root, struct arena *arena);

/* Makes these bytes the file's in `sources`, in place of any earlier ones, and adds it to `files`.
 * Every file that a load needs must come here, or a recording of it will not replay. `bytes` is
 * NULL for one that only another program reads. */
void loader_keep(struct loader *loader, const char *path, const void *bytes, size_t size);

/* Adds a file only to `files`, so that nothing overwrites it. */
void loader_note_file(struct loader *loader, const char *path);

/* The answer that the root folder holds for a question, or NULL. */
const char *loader_recall(struct loader *loader, const char *question);

/* Adds a question and its answer to `sources`. Both must live as long as the loader's arena. */
void loader_note_answer(struct loader *loader, const char *question, const char *answer);

/* As file_absolute_path, but cached: includes may name one file thousands of times. Links to one
 * file stay apart, since names within it may lead to other files from each. */
const char *loader_absolute_path(struct loader *loader, const char *path);

/* The same, as it would be without the loader's root. */
const char *loader_stored_path(struct loader *loader, const char *path);

/* While warnings are held, those of loader_warn_once are only counted. Letting go prints them. */
void loader_hold_warnings(struct loader *loader, bool hold);

/* Warnings whose texts are the same, up to any ": ", become one line: the first, with their count.
 */
void loader_warn_once(struct loader *loader, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
