/* All that a run depends on, apart from what the engine keeps: the scene as it has been changed,
 * and the state of its devices. A command works on a copy, which replaces the live one only if
 * nothing fails; a reset works on a copy of the pristine one. */
#ifndef YOKE_SIM_SITUATION_H
#define YOKE_SIM_SITUATION_H

#include "kernel/devices/pushes.h"

struct numbers {
    const double *values;
    size_t count;
};

/* An object or a channel. */
struct owner {
    const char *name;
    size_t control_count, axis_count, shown_axis_count;
    double *controls; /* what the next step applies */
    double *applied;  /* and what the last one did */
    struct motor_state *motors;
    struct course course;
    size_t push_count, push_room;
    struct push *pushes;

    /* Only in a copy. */
    struct numbers engine_state; /* none: the engine takes the state from the model */
    struct numbers values; /* of its signals, if they are to be these rather than found anew */
};

/* A change of the world's shape, with what it loaded. Snapshots hold these, to do them again. */
struct deed {
    struct arena arena;
    const char *object;
    bool creates, joins;
    const void *order;
    size_t size;
    struct words files;
};

struct situation {
    struct arena arena;   /* holds all but what deeds and the scene's files brought */
    struct scene scene;   /* in a copy, the models stand in their present state */
    struct owner *owners; /* the objects, then the channels */
    uint64_t step;
    uint64_t shape; /* the same for any two with the same links, joints and shapes */
    size_t deed_count;
    struct deed **deeds;
};

static inline size_t owner_count(const struct situation *situation)
{
    return situation->scene.world.model_count + situation->scene.channel_count;
}

/* At step 0 of this scene, which must outlive it. */
struct situation *situation_new(const struct scene *scene);
struct situation *situation_copy(const struct situation *situation);

/* Frees those of its deeds too that the other, which may be NULL, does not have. */
void situation_free(struct situation *situation, const struct situation *other);

/* After the scene has gained or lost objects or axes: `owners` has `count` from before. */
void situation_match_owners(struct situation *situation, size_t count);

/* Gives an object the controls and servo targets of a run that starts from its model's state. */
void situation_start_object(struct situation *situation, size_t object);

struct push *situation_add_push(struct situation *situation, size_t object);

#endif
