/* What the files of the MuJoCo engine share. */
#ifndef YOKE_ENGINE_MUJOCO_PLUGIN_H
#define YOKE_ENGINE_MUJOCO_PLUGIN_H

#include <mujoco/mujoco.h>
#include <string.h>

#include "kernel/engine/engine.h"

/* MuJoCo takes no infinities. */
#define ENDLESS 1e30

struct box {
    double low[3], high[3];
};

/* The time that MuJoCo takes to compile grows with the square of this. */
enum { MOST_FREEDOMS = 30000 };

struct slice {
    mjtNum *numbers;
    size_t count;
    size_t cursor_limit; /* not 0: MuJoCo uses the number as an index below this */
};

/* Where MuJoCo keeps the parts of one model. */
struct mapping {
    size_t *bodies;                 /* of each link */
    size_t *freedoms, *coordinates; /* of each axis, in qvel and qpos */
    size_t base;                    /* the free joint of its root, or NONE */
    size_t ball_count, float_count, slice_count;
    size_t *floats;       /* each joint that is a free joint to MuJoCo, parents first */
    size_t *balls;        /* the first axis of each */
    struct slice *slices; /* all of its state */

    /* For an MJCF model. */
    size_t first_actuator, actuator_count, stage_count;
    size_t *stages; /* each joint whose child is hidden, and has no body of its own */
};

/* What a geom is part of; NONE for the ground. */
struct owner {
    size_t model, link;
    double restitution;
    bool native;
};

/* An axis, from the side of its drive. */
struct driven {
    size_t freedom;
    double own_damping; /* the joint's, where it is applied by hand: see make_servo */
};

/* A prescribed base. */
struct guided {
    size_t model, freedom, coordinate;
    mjtNum pose[7], warm_start[6];       /* before the step */
    mjtNum velocity[6], acceleration[6]; /* after it, and over it */
};

struct engine {
    struct arena arena;
    struct engine_setup setup;
    struct report *report;
    mjModel *model;
    mjData *data;
    struct mapping *mappings;
    struct owner *owners; /* of each geom */
    size_t drive_count, guided_count;
    struct driven *driven;
    struct guided *guided;
    size_t concave_count;
    struct concave *concaves;
    struct clearance *clearance; /* or NULL */
    struct drive **servos;       /* of each degree of freedom, or NULL */
    mjtNum *velocities_before;   /* the last step */
    mjtNum *accelerations;       /* over the last step */
    mjtNum tolerance;            /* the solver's, but for prescribed bases */
    bool has_native;             /* some model is MJCF */
    bool whole;  /* all are, and nothing needs to come between the stages of mj_step */
    bool stale;  /* edited since MuJoCo derived its constants, which takes long */
    bool bouncy; /* some shape has restitution */
    bool loaded; /* xfrc_applied is not all 0 */
    bool failed; /* with the report written, until the next reset */
};

static inline bool overlap(const struct box *a, const struct box *b)
{
    for (size_t i = 0; i < 3; i++)
        if (!(a->low[i] <= b->high[i] && b->low[i] <= a->high[i]))
            return false;
    return true;
}

static inline struct vec3 unit_axis(size_t index)
{
    return (struct vec3){index == 0, index == 1, index == 2};
}

/* Of arrays or structs of doubles. */
static inline bool same_numbers(const void *first, const void *second, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double a, b;
        memcpy(&a, (const char *)first + i * sizeof a, sizeof a);
        memcpy(&b, (const char *)second + i * sizeof b, sizeof b);
        if (a != b)
            return false;
    }
    return true;
}

/* engine.c. Keeps MuJoCo from printing, writing logs and exiting. */
void catch_messages(void);

/* describe.c */
int read_mjcf(struct loader *loader, const char *path, struct place wanted_at, struct model *model);

/* native.c. True if the two differ only in what needs no compiling. */
bool is_same_native(const struct model *model, const struct model *original);

/* build.c. Sets `model`, `mappings` and `owners`. */
int build_model(struct engine *engine);

/* reset.c */
struct quat principal_axes(struct tensor t);
struct vec3 principal_moments(struct tensor inertia);
bool can_edit_into(const struct engine *engine, const struct world *world);
void start_from(struct engine *engine, const struct world *world);
void find_slices(struct engine *engine, size_t model);
size_t save_model(struct engine *engine, size_t model, double *state);
bool restore_model(struct engine *engine, size_t model, const double *state, size_t count);

/* forces.c, in the order of a step */
void connect_drives(struct engine *engine);
void mix_frictions(struct engine *engine);
void weigh_rows(struct engine *engine);
void level_slides(struct engine *engine);
void aim_impacts(struct engine *engine);
void apply_forces(struct engine *engine);
void collect_efforts(struct engine *engine);
void hold_guided(struct engine *engine, bool stepped);
void jump_guided(struct engine *engine);

/* clearance.c. NULL for a world in which only MuJoCo can tell what may touch. */
struct clearance *clearance_new(struct engine *engine);
bool all_is_clear(struct clearance *clearance, const mjModel *m, const mjData *d);

/* floats.c. Both convert what was put in place as for any other joint. */
void place_floats(struct engine *engine, const struct mapping *mapping, const struct model *model);
void read_floats(const struct engine *engine, size_t index, const struct model_state *state);

/* state.c */
void move_bodies(struct engine *engine);
struct link_state read_body(const struct engine *engine, size_t body);
void read_states(struct engine *engine, const struct model_state *states);
void fill_probes(struct engine *engine, bool stepped);
size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room);

#endif
