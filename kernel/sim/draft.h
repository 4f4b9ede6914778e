/* A draft is a scene together with the state to start it from, in a form that can be edited. A
 * command changes a draft of the running world, which replaces that world only if nothing fails. */
#ifndef YOKE_SIM_DRAFT_H
#define YOKE_SIM_DRAFT_H

#include "kernel/scene/scene.h"

/* The state of what owns controls: an object or a channel. */
struct owner {
    const char *name;
    size_t control_count, device_count, shown_axis_count;
    double *controls;             /* what the next step applies */
    double *applied;              /* and what the last one did */
    struct device_state *devices; /* of each of an object's */
    size_t id;                    /* an object's, as in yoke_object_info */

    /* These tell a snapshot what the run has changed, and a restore what the scene has. */
    const char *changes;      /* the path of each property that was set, and a newline; or NULL */
    struct pose written_pose; /* that its scene or its text gave it */
    uint64_t digest;          /* of all else that they say of it */

    /* Only in a draft. */
    struct numbers engine_state; /* none: the engine takes the state from the model */
    struct numbers values; /* of its signals, if they are to be these rather than found anew */
};

/* A command that changed the world's links, joints or shapes, and what it loaded. Snapshots hold
 * these, to repeat them. Drafts share them. */
struct edit_record {
    struct arena arena;
    size_t copies; /* how many drafts have it, besides the first */
    const char *object;
    bool creates, adds_joint;
    const void *command;
    size_t size;
    struct words files;
    struct sources sources;
};

struct draft {
    struct arena arena;   /* holds all but what edits and the scene's files brought */
    struct scene scene;   /* whose models stand in the state to start from */
    struct owner *owners; /* the objects, then the channels */
    size_t holds;
    uint64_t step;
    uint64_t topology;   /* the same for any two with the same links, joints and shapes */
    const char *changes; /* as an owner's, of the world's own properties */
    size_t edit_count;
    struct edit_record **edits;
};

static inline size_t owner_count(const struct scene *scene)
{
    return scene->world.model_count + scene->channel_count;
}

/* At step 0 of this scene, which must outlive it. */
struct draft *draft_new(const struct scene *scene);

/* `owners` gives the controls and the devices' state: the draft's own, or a running instance's. */
struct draft *draft_copy(const struct draft *draft, const struct owner *owners);

/* Keeps it until one more draft_free. It must not be edited while it is shared. */
struct draft *draft_hold(struct draft *draft);
void draft_free(struct draft *draft);

/* For a draft that no longer has this edit. The last to let go frees it. */
void edit_release(struct edit_record *edit);

/* After any edits, and before it is started from: twins and mounted objects follow. */
void draft_settle(struct draft *draft);

/* After the scene has gained or lost objects or axes: `owners` has `count` from before. */
void draft_match_owners(struct draft *draft, size_t count);

/* After filters_fit: gives the object's filters their state. */
void draft_fit_filters(struct draft *draft, size_t index);

/* Resets an object's controls and devices, for a run that starts from its model's state. */
void draft_start_object(struct draft *draft, size_t object);

/* What a device's `reset` and `is_valid` need. */
struct device_context device_context_of(const struct scene *scene, struct owner *owners,
                                        size_t object, size_t device);

/* Keeps the numbers that stay. The room only grows, so a push in every step allocates nothing. */
void device_state_resize(struct device_state *state, size_t count, struct arena *arena);

#endif
