/* An MJCF file, kept so that any number of engines can be made from it without the disk. */
#ifndef YOKE_ENGINE_MUJOCO_SOURCE_H
#define YOKE_ENGINE_MUJOCO_SOURCE_H

#include "kernel/engine/mujoco/plugin.h"
#include "shm/base/table.h"

struct source_file {
    const char *name; /* as MuJoCo asks for it */
    const char *bytes;
    size_t size;
    bool is_xml;
};

/* How one link is known in the spec. */
struct source_link {
    const char *body;   /* NULL: the world */
    const char **geoms; /* of each collision shape */
    struct link link;   /* as the file has it */
};

struct source {
    const char *path;
    size_t file_count, link_count, axis_count;
    struct source_file *files;
    struct source_link *links;
    const char **joints; /* of each axis */
    struct axis *axes;   /* as the file has them */
    enum base base;
    bool has_flex;
    double *length_ranges; /* two for each actuator: finding them takes a simulation */
};

/* Hands MuJoCo its files. It must not move between shelf_open and shelf_close. */
struct shelf {
    mjVFS vfs;
    mjpResourceProvider provider;
    size_t source_count;
    const struct source **sources;
    struct loader *loader;  /* NULL, or files that are not there yet are read through it, */
    struct source *growing; /* into this */
    struct report problem;  /* with the last that could not be */
    struct arena scratch;
};

/* source.c. Start from a zeroed shelf, with or without `loader` and `growing`. */
void shelf_open(struct shelf *shelf);
void shelf_close(struct shelf *shelf);

/* NULL with the shelf's `problem`. The result may move at the next call. */
const struct source_file *shelf_find(struct shelf *shelf, const char *name);

/* For a name that is known to be free: mjs_setName sorts all others to see that it is. */
void set_name(mjsElement *element, const char *name);

/* mjs_findElement compares a name with all the others. */
struct table elements_by_name(mjSpec *spec, mjtObj type, struct arena *arena);

/* Every body, joint, geom, actuator and sensor of the result has a name. NULL with an error. */
mjSpec *shelf_parse(struct shelf *shelf, const struct source *source, struct report *report);

/* Reports a message of MuJoCo's about a file, on one line. */
int report_message(struct report *report, const char *path, const char *message);

/* expansion.c: refuses the growing source if it asks for too much. */
int check_expansion(struct shelf *shelf);

/* looks.c: fills a link's shapes from the geoms of a body. */
struct looks {
    struct loader *loader;
    const mjModel *model;
    const char *path;
    const struct mesh **meshes; /* made so far: each mesh, then each height field */
};

void describe_geoms(struct looks *looks, size_t body, struct source_link *described);

#endif
