/* One running copy of a world: its state, its engine, and memory to work in. The scene and the
 * signals are constant and may be shared, so different instances can step on different threads. */
#ifndef YOKE_SIM_INSTANCE_H
#define YOKE_SIM_INSTANCE_H

#include "kernel/devices/filters/filters.h"
#include "kernel/sim/engine_instance.h"
#include "kernel/sim/signals.h"

/* All the state whose size is fixed, in one block. */
struct state {
    uint64_t step, seed;
    double numbers[]; /* every signal's values; then each owner's controls and devices */
};

/* A flat copy of all of an instance's state: that block, and after it each piece whose size varies
 * (pushes, and the engine's) with its count first. A zeroed one is empty. */
struct saved_state {
    struct arena arena;
    struct device_state block;
};

/* A device with all that its type's functions are given. */
struct bound_device {
    struct device_context context;
    double *controls, *applied; /* its own part of its owner's */
    double *outputs;
};

/* What a step needs of one object besides its devices. */
struct bound_object {
    struct drive *drives;
    double *efforts;
    struct watch *watch;        /* or NULL */
    const struct probe *probes; /* one for each link, if it is watched or a joint can break */
    bool breakable;
    double *filtered; /* its controls as its devices get them; NULL if none has a filter */
};

struct instance {
    const struct draft *draft; /* that it started from */
    const struct scene *scene;
    const struct signals *signals;
    struct engine_instance *engine;
    struct engine_instance *scene_engine; /* that of the scene as loaded, kept for resets */
    const struct draft *awaited; /* not NULL: `engine` is still that of a world before this one */
    bool prepared;
    bool unfiltered;     /* its sensors' filters run only when they are asked to */
    bool faulted;        /* the values are still those of the last good step */
    struct report fault; /* says why */

    /* These last until the next instance_start. */
    struct arena arena;
    struct state *state;
    size_t state_bytes;
    struct owner *owners;        /* which point into the state, */
    struct model_state *motions; /* as do these, one for each model */
    struct environment environment;
    struct bound_object *objects;
    size_t drive_count, actor_count, reader_count, filter_count;
    struct bound_device *actors, *readers; /* the devices that apply, and those that read */
    struct sensor_filter *filters;
    bool filters_controls;
    bool breakable;
    bool may_have_tracks; /* of yoke_move_joints; whoever finds that it has none clears this */
};

static inline double *instance_values(const struct instance *instance, size_t signal)
{
    return instance->state->numbers + instance->signals->signals[signal].first_value;
}

/* NULL if it has none. */
static inline const char *instance_fault(const struct instance *instance)
{
    return instance->faulted ? instance->fault.error : NULL;
}

/* ---- instance.c */

/* As engine_instance_new, for the instance to take. It is as it was if that fails. */
struct engine_instance *instance_new_engine(struct instance *instance,
                                            const struct engine_interface *interface,
                                            const struct draft *draft,
                                            const struct engine_instance *like,
                                            struct report *report);

/* Frees all that it holds, with its engines. */
void instance_free(struct instance *instance);

/* A link that is to be somewhere, whatever its joints say. */
struct loose_link {
    size_t model, link;
    struct link_state state;
};

/* Starts from a draft, for which `engine` has just been reset or created. The draft and the signals
 * must outlive this start. The values are whole afterwards even if it is faulted. `loose` may be
 * NULL. */
void instance_start(struct instance *instance, const struct draft *draft,
                    const struct signals *signals, const struct loose_link *loose);

/* The two halves of that, for a draft that has the values of all its objects. Between them the
 * state can be read and the controls set, but nothing else. The second needs the engine, and
 * changes no value. */
void instance_await_engine(struct instance *instance, const struct draft *draft,
                           const struct signals *signals);
void instance_take_engine(struct instance *instance);

/* ---- state.c */

/* Neither allocates once it has handled a state of that size. What was saved can be loaded into any
 * instance that started from the same draft, which then goes on with the same bits. */
void instance_save(const struct instance *instance, struct saved_state *saved);
void instance_load(struct instance *instance, const struct saved_state *saved);

/* A quicker load, after which the instance may only be stepped or saved. */
void instance_resume(struct instance *instance, const struct saved_state *saved);

void saved_state_copy(struct saved_state *to, const struct saved_state *from);

static inline struct state *saved_fixed_block(const struct saved_state *saved)
{
    return (struct state *)(saved->block.numbers + 1);
}

/* A copy of the draft that it started from, in its present state. Whoever then moves an object must
 * clear that one's engine_state. */
struct draft *instance_draft(const struct instance *instance, const struct draft *started_from);

/* ---- step.c */

/* What a step leaves for its caller to deal with. */
struct step_event {
    enum { EVENT_NONE, EVENT_FAULT, EVENT_JOINT_OVERLOADED } kind;
    size_t object, joint;
};

/* Call instance_prepare before each. */
struct step_event instance_step(struct instance *instance);

/* The work of the next step that can be done before its controls are known. */
void instance_prepare(struct instance *instance);

/* Turns its sensors' true values into readings. */
void instance_run_filters(struct instance *instance, bool advance);

/* Finds every value for the engine's present state, under the controls last applied. */
void instance_evaluate(struct instance *instance);

/* What a step would do under the controls last applied and one more load, which may be NULL;
 * `probe` is then that load's link's. No value changes. False if the step would diverge. */
bool instance_try(struct instance *instance, const struct load *load, struct probe *probe);

#endif
