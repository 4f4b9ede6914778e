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
    struct instance *instance; /* whose state it reads */
    size_t copy;               /* with copies: the one that it is for, or NONE for all */
    bool is_trial;             /* its draft is only checked, and then thrown away */
    struct requester requester;
    struct arena arena; /* for the answer, and whatever else lasts only as long as the request */
    const void *bytes;
    size_t size;

    /* The outcome. */
    struct report report;
    yoke_result error; /* if it failed */
    bool unrecorded;   /* it needs no journal entry: frames show what it changed */
    size_t answer_count;
    yoke_override *answer;
    struct sources sources; /* of the edit that it made, if any */
    bool begins_epoch;
    size_t *changed, changed_count; /* the copies that it changed, even if it then failed */
    bool restarted;                 /* each of those has begun an epoch of its own */

    size_t count;
    yoke_override *items;
};

enum verb_kind {
    VERB_ASKS,    /* changes nothing */
    VERB_SHOWS,   /* adds signals, and a frame with them */
    VERB_PUSHES,  /* changes the next steps, and adds no frame */
    VERB_CHANGES, /* may add a frame */
    VERB_RESETS,  /* begins an epoch with the pristine directory, unless it has overrides */
    VERB_BEGINS,  /* begins an epoch */
};

/* verbs.c. A damaged command counts as one that asks. */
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

/* request.c */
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
              struct object_member *link, struct site *site); /* a site stands for its link */
int find_joint(struct request *request, const struct world *world, const char *path,
               struct object_member *joint);
int find_axis(struct request *request, const struct world *world, const char *path, double number,
              struct object_member *axis);

/* A draft of the running world, in its present state. */
static inline struct draft *present_draft(const struct request *request)
{
    return instance_draft(request->instance, request->instance->draft);
}

/* Starts the world, or the request's copy, from `next`. `loose` may be NULL. */
int start_from_draft(struct request *request, struct draft *next, const struct loose_link *loose);

/* Does so if `status` is 0, and frees the draft if not. */
int commit_draft(struct request *request, struct draft *next, int status);

/* Makes the draft keep the present values of every object's signals. */
void keep_values(const struct instance *instance, struct draft *copy);

/* placing.c. The rotation from the reference's axes to the world's. */
struct quat site_axes(const struct model *model, const struct link_state *links,
                      const struct site *site, yoke_reference reference);

/* Refuses to move an object as a whole if it is mounted on another. */
int check_not_mounted(struct request *request, const struct model *model);

/* These also move the targets of servos and prescribed bases, which would pull back. */
void object_moved(struct draft *next, size_t object);
int pose_load(struct request *request, const char *what, const double *values, struct pose *pose);
int axes_set(struct request *request, struct draft *next, struct object_member first,
             bool positions, const double *values, size_t count);

/* moving.c. Ends the tracks of joints whose controls have changed. It may replace the world. */
void end_overruled_tracks(struct batch *batch, struct instance *instance);

/* building.c. Repeats the command of an edit_record; `scene_was_in` is for follow_folder. */
int edit_repeat(struct request *request, struct draft *next, const void *order, size_t size,
                const char *scene_was_in);

/* Refuses a world with another step while someone's period depends on this one. */
int check_step(struct request *request, const struct draft *loaded);

/* provenance.c. The absolute folder of the scene's file, without any root. */
const char *scene_folder(const struct scene *scene, struct arena *arena);

/* Finds a folder that a snapshot names. If it is gone, the project may have moved, so this tries
 * the same path relative to the scene. */
const char *follow_folder(struct request *request, const char *folder, const char *scene_was_in);

/* The handlers that verbs.c lists. Those that serve several verbs ask `is_verb`. */
typedef int handler(struct request *request);
typedef int draft_handler(struct request *request, struct draft *next);
handler verb_get, verb_set, verb_reset, verb_contacts, verb_wrench, verb_add_effort,
    verb_set_acceleration, verb_set_link, verb_watch, verb_load, verb_save, verb_snapshot,
    verb_restore, verb_reset_copies, verb_spread, verb_move_joints;
draft_handler verb_set_generalised, verb_set_joint, verb_assemble, verb_build;

/* `items` is how many follow the first, and `values` how many numbers the second has; -1 is any. A
 * handler either carries the command out, or only edits a draft that then replaces the world. */
struct verb {
    const char *name;
    enum verb_kind kind;
    int items, values;
    handler *carry_out;
    draft_handler *edit;
    enum { FOR_EACH, ONCE, REFUSED } on_copies;
};

/* verbs.c and copies.c. The first is for the request's instance alone. */
int verb_carry_out(struct request *request, const struct verb *verb);
int carry_out_on_copies(struct request *request, const struct verb *verb);

static inline bool is_verb(const struct request *request, const char *verb)
{
    return !strcmp(request->items[0].path, verb);
}

/* One of the numbers that come with the verb; 0 if it is missing. */
static inline double setting(const struct request *request, size_t index)
{
    return index < request->items[0].count ? request->items[0].values[index] : 0;
}

#endif
