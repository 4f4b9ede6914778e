/* The kernel's side of the physics API: a handler for each command. A command is a list of items,
 * whose first names its verb: see shm/layout/order.h. This folder may use the simulation and all
 * below it, and knows nothing of clients. */
#ifndef YOKE_COMMANDS_REQUEST_H
#define YOKE_COMMANDS_REQUEST_H

#include "kernel/sim/batch.h"
#include "shm/layout/order.h"

/* Who asks; the simulation knows nothing of participants. */
struct requester {
    /* The name of whoever else holds this control, or NULL. */
    const char *(*control_holder)(void *context, const char *owner, size_t element);
    /* The name of someone whose period depends on the step size, or NULL. */
    const char *(*period_holder)(void *context);
    void *context;
};

struct request {
    struct batch *batch;
    struct instance *instance; /* whose state it reads; a change then holds for all */
    struct requester requester;
    struct arena arena; /* for the answer, and whatever else lasts only as long as the request */
    const void *bytes;
    size_t size;

    /* The outcome. */
    struct report report;
    yoke_result error; /* if it failed */
    bool unrecorded;   /* it has changed only what frames show anyway */
    size_t answer_count;
    yoke_override *answer;
    struct words files; /* that were read */

    size_t count;
    yoke_override *items;
};

enum verb_kind {
    VERB_ASKS,    /* changes nothing */
    VERB_SHOWS,   /* adds signals, and a frame with them */
    VERB_PUSHES,  /* changes the next steps, and adds no frame */
    VERB_CHANGES, /* may add a frame */
    VERB_RESETS,  /* begins an epoch with the pristine directory, unless the order says more */
    VERB_BEGINS,  /* begins an epoch */
};

/* verbs.c. An order that makes no sense counts as a question. */
enum verb_kind command_verb_kind(const void *bytes, size_t size);

/* Start from a zeroed request with the first members set, and free its arena afterwards. */
int command_carry_out(struct request *request);

/* Takes a step, and deals with its event. False if the instance is faulted afterwards. */
bool step_and_handle_events(struct batch *batch, struct instance *instance);

/* ---- For the files of this folder. Whatever returns an int returns 0, or -1 with an error. */

#define LARGEST_VALUE 1e9
#define LIGHTEST_MASS 1e-9

#define refuse(request, ...) report_error(&(request)->report, NOWHERE, __VA_ARGS__)

/* A link, a joint or an axis of an object. */
struct object_member {
    size_t object, index;
};

/* verbs.c */
int read_items(struct request *request, const void *bytes, size_t size, yoke_override **items,
               size_t *count);
void answer_with(struct request *request, const char *text, const void *values, size_t count);
void *pack_items(const yoke_override *items, size_t count, struct arena *arena, size_t *size);
int check_finite(struct request *request, const char *what, const double *values, size_t count);
int read_whole_number(struct request *request, const char *what, double value, double limit,
                      size_t *to);
bool inertia_is_possible(struct tensor inertia);
int read_halves(struct request *request, const double *halves, uint64_t *number);
int read_reference(struct request *request, double value, yoke_reference *reference);

/* `rest` gets what follows the object's name and a slash, or NULL; with `rest` NULL, nothing may.
 */
int find_object(struct request *request, const struct world *world, const char *path,
                const char **rest, size_t *object);
int find_link(struct request *request, const struct world *world, const char *path,
              struct object_member *link);
int find_joint(struct request *request, const struct world *world, const char *path,
               struct object_member *joint);
int find_axis(struct request *request, const struct world *world, const char *path, double number,
              struct object_member *axis);

/* A draft of the running world, in its present state. */
static inline struct draft *present_draft(const struct request *request)
{
    return instance_draft(request->instance, request->batch->live);
}

/* Replaces the world with `next` if `status` is 0, and frees it if not. */
int commit_draft(struct request *request, struct draft *next, int status);

/* placing.c. These change a copy of a draft, and keep its servos and its course in step. */
void object_moved(struct draft *next, size_t object);
int pose_load(struct request *request, const char *what, const double *values, struct pose *pose);
int axes_set(struct request *request, struct draft *next, struct object_member first,
             bool positions, const double *values, size_t count);

/* snapshot.c. Makes the copy keep the present values of every object's signals. */
void keep_values(const struct instance *instance, struct draft *copy);

/* building.c. Repeats the command of an edit_record; `scene_was_in` is for origin_follow. */
int edit_repeat(struct request *request, struct draft *next, const void *order, size_t size,
                const char *scene_was_in);

/* origins.c. The absolute folder of the scene's file, without any root. */
const char *origin_folder(const struct scene *scene, struct arena *arena);

/* `folder` while it is there; else the one that lies as it did, as seen from the scene. */
const char *origin_follow(struct request *request, const char *folder, const char *scene_was_in);

/* A digest of what the scene says of the properties that a snapshot holds. */
uint64_t origin_properties(const struct scene *scene, bool with_friction2);

/* name, kind, items after the first (-1: any number), values in the second (likewise) */
#define VERBS(X)                                                                                   \
    X(get, ASKS, 1, 0)                                                                             \
    X(contacts, ASKS, 0, 0)                                                                        \
    X(save, ASKS, 1, 0)                                                                            \
    X(snapshot, ASKS, 0, 0)                                                                        \
    X(add_wrench, PUSHES, 1, 9)                                                                    \
    X(set_wrench, PUSHES, 1, 9)                                                                    \
    X(add_effort, PUSHES, 1, 1)                                                                    \
    X(set_acceleration, PUSHES, 1, 6)                                                              \
    X(set, CHANGES, -1, -1)                                                                        \
    X(set_coordinates, CHANGES, 1, -1)                                                             \
    X(set_velocities, CHANGES, 1, -1)                                                              \
    X(set_pose, CHANGES, 1, 7)                                                                     \
    X(set_twist, CHANGES, 1, 6)                                                                    \
    X(set_joint_position, CHANGES, 1, 1)                                                           \
    X(set_joint_velocity, CHANGES, 1, 1)                                                           \
    X(assemble, CHANGES, 1, 0)                                                                     \
    X(watch, SHOWS, 1, 0)                                                                          \
    X(create, CHANGES, 4, 0)                                                                       \
    X(remove, CHANGES, 4, 0)                                                                       \
    X(add_link, CHANGES, 4, 0)                                                                     \
    X(add_shape, CHANGES, 4, 0)                                                                    \
    X(add_joint, CHANGES, 4, 0)                                                                    \
    X(break_joint, CHANGES, 4, 0)                                                                  \
    X(reset, RESETS, -1, -1)                                                                       \
    X(load, BEGINS, 4, 0)                                                                          \
    X(restore, BEGINS, -1, -1)

#define X(name, kind, items, values) int verb_##name(struct request *request);
VERBS(X)
#undef X

/* One of the numbers that come with the verb; 0 if it is missing. */
static inline double setting(const struct request *request, size_t index)
{
    return index < request->items[0].count ? request->items[0].values[index] : 0;
}

#endif
