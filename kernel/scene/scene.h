/* A scene as the kernel runs it: read from YAML, checked, and with every default and name resolved.
 * This folder may use the file formats, the devices and the neutral model. */
#ifndef YOKE_SCENE_H
#define YOKE_SCENE_H

#include "kernel/devices/device.h"
#include "kernel/formats/common/sources.h"
#include "kernel/model/model.h"
#include "shm/base/options.h"

enum { SCENE_VERSION = 1 };

#define DEFAULT_STEP_SIZE 0.001

struct channel {
    const char *name;
    size_t control_count;
    struct control *controls;
};

/* `yoke run` starts the program yoke-NAME with one --key=value for each of these. */
struct adapter {
    const char *name; /* "click"; or "fmi/motor", for one of several that yoke-fmi runs */
    struct place place;
    size_t setting_count;
    struct setting {
        const char *key, *value; /* a list in the scene gives one setting for each item */
        struct place place;
    } *settings;
};

struct scene {
    const char *file;
    const char *engine;
    struct place engine_place;
    yoke_clock_mode mode;
    double real_time_factor;
    uint64_t seed;
    size_t copies; /* 0 for a single run */
    bool has_origin;
    struct geodetic origin; /* all 0 if it has none */
    struct air air;
    bool has_stock_field; /* as in struct model_file */
    struct words files;   /* that were read for it, itself too */
    struct sources sources;
    struct words
        arguments; /* for yoke-kernel, that load it again from anywhere; the file is last */
    size_t spare_values, spare_geometry, spare_images; /* room to grow: numbers, bytes, bytes */
    bool renders_later; /* it has no renderer, but would have one if it had a camera or a lidar */
    size_t most_participants;
    size_t history_bytes;  /* the budget for rewinding */
    struct words wait_for; /* names of claims */
    struct world world;    /* each model is named after its object */
    /* The files that gave the step and the gravity: `file` itself, another, or NULL for none. */
    const char *step_source, *gravity_source;
    bool step_is_native; /* its source is an object's MJCF file */
    struct object *objects;
    size_t channel_count, adapter_count;
    struct channel *channels;
    struct adapter *adapters;
    size_t autopilot_count;
    struct autopilot_use *autopilots; /* for which its vehicles are equipped as it is read */
};

/* The command line's say, which wins over the file's. NULL and NAN: not given. */
struct scene_flags {
    const char *engine, *mode, *copy_count;
    const char *base, *controls, *keyframe; /* only for a bare model */
    bool robot; /* a bare file is set up as a launch file would; a scene is left as it is */
    const char *autopilot;
    double real_time_factor;
    bool old_defaults; /* the step and the gravity that 0.1.0 gave a scene which names none */
    struct words paths;
    struct words arguments;    /* for the xacro of a bare file, or of a scene's world */
    struct contents *contents; /* as in struct loader */
    const char *root;          /* as in struct loader */
    int (*read_native)(struct loader *loader, const char *path, struct place wanted_at,
                       struct model *model);
};

/* Reads a scene, or wraps a bare model file in one. */
int scene_load(struct scene *scene, const char *file, const struct scene_flags *flags,
               struct arena *arena, struct report *report);

/* ---- Changing a scene that runs. `text` is YAML, and `folder` is where relative names in it
 * start; it and `files` are without flags->root. Each changes a scene from scene_copy, whose models
 * stand in their present state. What it needs to keep goes into `arena`. On an error that copy is
 * to be thrown away. */

/* A copy in which everything but names, meshes and textures can be changed. */
struct scene scene_copy(const struct scene *scene, struct arena *arena);

struct scene_edit {
    struct scene *scene;
    const struct scene_flags *flags;
    const char *text, *folder;
    struct arena *arena;
    struct report *report;
    struct words files;       /* gets those that were read */
    struct arena *copy_arena; /* the scene's own, for what only this copy of it needs */
    struct sources sources;   /* gets what was read */
    size_t index;             /* among the edits of its world */
    bool is_repeat;           /* from a snapshot, so it may run no xacro */
    const char
        *expansion; /* that stands for the new object's xacro, or NULL; gets one that was made */
};

/* The text is what would stand under the object's name in a scene, or else a URDF or SDF model. */
int scene_add_object(struct scene_edit *edit, const char *name);

/* Also takes away the joints that others have to it, and its claims from wait_for. */
int scene_remove_object(struct scene_edit *edit, const char *name);

/* Existing links, joints, axes and controls keep their indices, and new axes are passive. None of
 * these depends on the present state, except that a joint without `child_position` is made where
 * the two links now are; `resolved` then gets a text that makes the same joint in any state. */
int scene_add_link(struct scene_edit *edit, const char *object, const char *name);
int scene_add_shape(struct scene_edit *edit, const char *object, const char *link);
int scene_add_joint(struct scene_edit *edit, const char *object, const char *name,
                    const char **resolved);

/* Lets a joint's child go, keeping every link's pose and twist and every signal's shape: the joint
 * gets a hidden, all but weightless child, and the real one a hidden floating joint. For a joint
 * that closes a loop, the weld goes. Either way it cannot break again. */
void scene_break_joint(struct scene *scene, size_t object, size_t joint, struct arena *arena);

/* True once it is broken, or its loop was opened. A frozen loop is whole. */
bool scene_joint_broken(const struct model *model, size_t joint);

struct world_link {
    size_t object, link;
};

/* The link that users know as a joint's child, never a hidden one. Its `link` is NONE if the joint
 * is broken. */
struct world_link scene_joint_child(const struct world *world, size_t object, size_t joint);

#endif
