/* An MJCF model's files, kept in memory so that any number of engines can be made from them without
 * the disk. The reader in kernel/formats/mjcf/ fills them in, and needs only this header. */
#ifndef YOKE_ENGINE_MUJOCO_MJCF_H
#define YOKE_ENGINE_MUJOCO_MJCF_H

#include <mujoco/mujoco.h>
#include <pthread.h>

#include "kernel/engine/engine.h"
#include "kernel/model/native.h"
#include "shm/base/table.h"

/* Stands for infinity, which MuJoCo does not accept. */
#define MUJOCO_INFINITY 1e30

/* The time that MuJoCo takes to compile grows with the square of this. */
enum { MOST_DOFS = 30000 };

/* Not const, because the reader adds `read_native` to it. */
extern struct engine_interface yoke_engine;

/* Keeps MuJoCo from printing, writing logs and exiting. Call it before any function of MuJoCo's. */
void catch_mujoco_messages(void);

struct mjcf_file {
    const char *name; /* as MuJoCo asks for it */
    const char *bytes;
    size_t size;
    bool is_xml;
};

/* The names by which MuJoCo's spec knows one link. */
struct mjcf_link {
    const char *body;   /* NULL: the world */
    const char **geoms; /* of each collision shape */
    struct link link;   /* as the file has it */
};

/* A model's readings are MuJoCo's time, its actuators' activations and the histories of its
 * actuators and sensors, which are its inner state; then the values of its sensors; and then the
 * poses of those cameras that MuJoCo places. */
enum { READING_TIME, FIRST_ACTIVATION };

/* A history, which a delay reads from, is a number for the user, a cursor, and a time and `width`
 * values for each sample. In an inner state the cursor counts from 1, so that zeros mean none. */
enum { HISTORY_CURSOR = 1 };

static inline size_t history_size(int samples, int width)
{
    return samples > 0 ? 2 + (size_t)samples * (1 + (size_t)width) : 0;
}

enum { POSE_NUMBERS = 7 };

/* MuJoCo's camera looks down its z axis with y up, and Yoke's along x with z up. */
static inline struct quat camera_rotation(struct quat of_mujoco)
{
    return quat_multiply(of_mujoco, (struct quat){0.5, -0.5, 0.5, 0.5});
}

/* A keyframe's numbers as MuJoCo has them. */
struct mjcf_key {
    const mjtNum *qpos, *qvel, *plastic;
    mjtSize qpos_count, plastic_count;
};

/* What `source` of an MJCF model's struct native points to. */
struct mjcf_source {
    const char *path;
    size_t file_count, link_count, axis_count;
    struct mjcf_file *files;
    struct mjcf_link *links;
    const char **joints; /* of each axis */
    struct axis *axes;   /* as the file has them */
    enum base base;
    bool has_flex;
    bool senses_forces, casts_rays, has_tactile; /* with any of its sensors */
    size_t activation_count, sensor_value_count, camera_count;
    const char **cameras;  /* those in its readings */
    struct mjcf_key *keys; /* of each keyframe */
    double *length_ranges; /* two for each actuator: finding them takes a simulation */
};

/* A virtual file system that serves the files of some sources to MuJoCo. It must not move while it
 * is open. */
struct mjcf_vfs {
    /* NULL, or asked for a file that no source has. Returns NULL if there is none. */
    const struct mjcf_file *(*fetch)(struct mjcf_vfs *vfs, const char *name);
    void *context;

    mjVFS mujoco;
    mjpResourceProvider provider;
    pthread_mutex_t lock; /* MuJoCo's compiler opens assets from several threads */
    size_t source_count;
    const struct mjcf_source **sources;
    struct arena scratch;
};

/* Start from a zeroed one, with or without `fetch` and `context`. */
void mjcf_vfs_open(struct mjcf_vfs *vfs);
void mjcf_vfs_close(struct mjcf_vfs *vfs);
void mjcf_vfs_add(struct mjcf_vfs *vfs, const struct mjcf_source *source);

/* Serves all that is under the first folder of `path`, since MuJoCo cannot mount "/" itself. */
void mjcf_vfs_mount(struct mjcf_vfs *vfs, const char *path);

/* NULL if there is no such file. The result may move at the next call. */
const struct mjcf_file *mjcf_vfs_find(struct mjcf_vfs *vfs, const char *name);

/* Parses a source that has been added. Every body, joint, geom, camera, actuator and sensor of the
 * result has a name. NULL with an error. */
mjSpec *mjcf_parse(struct mjcf_vfs *vfs, const struct mjcf_source *source, struct report *report);

/* Reports a message of MuJoCo's about a file, on one line. */
int report_mujoco_message(struct report *report, const char *path, const char *message);

/* Faster than mjs_setName, which sorts all names to check that this one is free. It must be. */
void set_name(mjsElement *element, const char *name);

/* Faster than repeated calls of mjs_findElement, each of which compares all names. */
struct table elements_by_name(mjSpec *spec, mjtObj type, struct arena *arena);

#endif
