/* What the files of the MuJoCo engine share.
 *
 * MuJoCo holds the world as several systems, each a model with its data. Every MJCF object is one,
 * with its own options, and MuJoCo steps it. All other objects are one more, the neutral system, of
 * which MuJoCo gives the kinematics and the inertia. Their contacts, limits and servos, and all
 * that acts between objects, are rows of solver.h. */
#ifndef YOKE_ENGINE_MUJOCO_PLUGIN_H
#define YOKE_ENGINE_MUJOCO_PLUGIN_H

#include <setjmp.h>
#include <string.h>

#include "kernel/engine/mujoco/mjcf.h"
#include "kernel/engine/solver/contacts.h"

struct slice {
    mjtNum *numbers;
    size_t count;
    size_t cursor_limit; /* not 0: MuJoCo uses the number as an index below this */
};

/* What a geom is part of. */
struct owner {
    size_t model, link;
};

struct system {
    mjModel *model;
    mjData *data;
    size_t model_count, *models;
    size_t first_freedom; /* in the solver's numbering; 0 for the neutral system */
    bool native;          /* it is MJCF */
    bool stale;           /* edited since MuJoCo derived its constants, which takes long */
    bool loaded;          /* xfrc_applied is not all 0 */
    bool probed;
    mjtNum *velocities_before, *accelerations; /* of the last step, for the probes */

    /* If it is MJCF. */
    struct owner *owners; /* of each geom */
    bool joined;          /* the solver has its rows in this step, */
    size_t first_row;     /* from this one on, */
    bool coupled;         /* and something else acts on it */
};

/* Where MuJoCo keeps the parts of one model. */
struct mapping {
    struct system *system;
    size_t *bodies;                 /* of each link */
    size_t *freedoms, *coordinates; /* of each axis, in qvel and qpos */
    size_t base;                    /* the free joint of its root, or NONE */
    size_t ball_count, float_count, slice_count;
    size_t *floats;         /* each joint that is a free joint to MuJoCo, parents first */
    size_t *balls;          /* the first axis of each */
    mjtNum started;         /* 1 if it has taken a step since its state was set, else 0 */
    size_t required_slices; /* snapshots of 0.1.0 end after these */
    struct slice *slices;   /* all of its state, but for these: */
    struct memories memories;

    /* For an MJCF model. */
    size_t first_actuator, actuator_count, stage_count;
    size_t *stages; /* each joint whose child is hidden, and has no body of its own */
};

/* An axis with its drive. */
struct driven {
    struct system *system;
    size_t model, freedom; /* the second in its system */
    const struct axis *axis;
    const mjtNum *position;
    double damping;      /* the joint's, where it is applied by hand: see take_damping */
    double lower, upper; /* what MuJoCo sees to itself is left out from here on */
    double friction, stiffness;
    const struct driven *leader; /* or NULL */
    double multiplier, offset;

    /* Within one step. */
    bool near_lower, near_upper, near_top_speed;
    size_t drive_row; /* or NONE */
};

/* A prescribed base. */
struct guided {
    size_t model, freedom, coordinate;
};

struct body {
    struct system *system; /* NULL: the ground */
    size_t index;
};

struct welded {
    struct body bodies[2];
    struct pose pose;    /* of the second in the first */
    size_t first_row;    /* of six */
    size_t dead_row;     /* which of them dead_points.c has replaced, or NONE */
    struct screw wrench; /* on the second, about its origin */
};

/* A link that may be too light for the force in it: see tension.c. */
struct string {
    size_t freedom, joint; /* that turns it, and that pulls on it */
    size_t lent_to;        /* its body, while that has more inertia than these; or NONE */
    struct vec3 own_moments;
    double loan; /* the least that any of them was raised by */
};

struct engine {
    struct arena arena;
    struct engine_setup setup;
    struct report *report;
    size_t system_count;
    struct system *systems;
    struct system *neutral; /* the first, or NULL */
    struct mapping *mappings;
    size_t drive_count, guided_count, weld_count;
    struct driven *driven;
    struct guided *guided;
    struct welded *welds;
    const struct world *world; /* of the last reset */

    struct collider *collider;
    bool scenery_moved, searched;
    struct reaction *reactions; /* of each of its points, */
    size_t reaction_count;      /* since the last search */
    struct pool reaction_pool;

    /* For each degree of freedom of the solver. */
    struct solver solver;
    double *first_change;              /* its guess, for every solve of the step */
    double *velocity;                  /* that the solve gives */
    bool *slides;                      /* else it turns */
    struct screw *twists, *curvatures; /* of what it carries: see widen and find_curvatures */
    struct lever *levers;
    double *loop_rows; /* room for dead_points.c */

    /* Of the neutral system. */
    bool springy, has_rigid;
    double *steady_force, *force; /* without the drives and loads, and with them */
    double *spin_accelerations;   /* that a lone rigid body has in flight; else 0 */
    size_t flight_count, string_count;
    struct string *strings;
    bool lent;
    struct flight *flights, **flight_of_tree;
    size_t *tree_models; /* the model that each tree is part of */
    mjData *next;        /* the state at the end of the step */
    double *kicked;      /* the velocities as the flight began */
    double *flight_vectors;
    double *lead; /* what is added to each velocity as it is reported: see half_kick.h */
    bool leads;   /* else all of that is 0 */

    bool failed;    /* with the report written, until the next reset */
    jmp_buf escape; /* where a fatal error inside MuJoCo leads */
    char complaint[sizeof((mjLogMessage *)0)->subject]; /* its last warning or error */
};

/* MuJoCo's six-vectors have the angular part first, and are taken about the centre of mass of all
 * that hangs from the same child of the world. */
static inline struct screw screw_of(const mjtNum *vectors, size_t index)
{
    return (struct screw){vec3_load(vectors + 6 * index + 3), vec3_load(vectors + 6 * index)};
}

static inline struct vec3 center_of(const mjModel *m, const mjData *d, size_t body)
{
    return vec3_load(d->subtree_com + 3 * (size_t)m->body_rootid[body]);
}

/* One of cinert or crb, times a twist. */
static inline struct screw momentum_of(const mjtNum *inertia, struct screw twist)
{
    struct tensor t = {inertia[0], inertia[1], inertia[2], inertia[3], inertia[4], inertia[5]};
    struct vec3 moment = vec3_load(inertia + 6);
    return (struct screw){
        vec3_add(vec3_scale(twist.linear, inertia[9]), vec3_cross(twist.angular, moment)),
        vec3_add(tensor_apply(t, twist.angular), vec3_cross(moment, twist.linear))};
}

/* The last of those that move a body, or -1. dof_parentid leads to the others. */
static inline int last_freedom(const mjModel *m, size_t body)
{
    int top = m->body_weldid[body];
    return m->body_dofnum[top] ? m->body_dofadr[top] + m->body_dofnum[top] - 1 : -1;
}

/* The entry of the mass matrix's diagonal. */
static inline double own_inertia(const struct system *system, size_t freedom)
{
    const mjModel *m = system->model;
    return system->data->M[m->M_rowadr[freedom] + m->M_rownnz[freedom] - 1];
}

static inline struct body link_body(const struct engine *engine, size_t model, size_t link)
{
    return (struct body){engine->mappings[model].system, engine->mappings[model].bodies[link]};
}

/* Likewise, but the model may be NONE. */
static inline struct body body_of(const struct engine *engine, size_t model, size_t link)
{
    return model == NONE ? (struct body){0} : link_body(engine, model, link);
}

/* Something that is not its own acts on the body. */
static inline void note_push(struct body body)
{
    if (body.system && body.system->joined && last_freedom(body.system->model, body.index) >= 0)
        body.system->coupled = true;
}

static inline double step_of(const struct engine *engine)
{
    return engine->setup.world->step_size;
}

/* Whether the step could not follow an axis's spring. */
static inline bool is_too_stiff(const struct engine *engine, const struct driven *driven)
{
    double step = step_of(engine);
    return step * step * driven->stiffness * driven->system->data->qLDiagInv[driven->freedom] >
           0.25;
}

/* At which a gap of either sign closes in the first solve of contact_law.h. */
static inline double closing_speed(double gap, double step)
{
    return copysign(least_opening_speed(-fabs(gap), step), -gap);
}

/* One that holds a gap closed. `ease` is roughly the speed that a unit impulse gives it. */
static inline struct solver_row two_way_row(double gap, double ease, double step)
{
    return (struct solver_row){.target = closing_speed(gap, step),
                               .weight = ease > 0 ? HARDNESS / ease : 0,
                               .lower = -INFINITY,
                               .upper = INFINITY,
                               .rigid = true,
                               .recovers = true,
                               .gap = gap};
}

/* native.c. True if the two differ only in what needs no compiling. */
bool is_same_native(const struct model *model, const struct model *original);

/* For mjcb_contactfilter. Returns 1 if MuJoCo is to ignore two geoms. */
int filter_native_contact(const mjModel *m, mjData *d, int first, int second);

/* build.c. Sets `systems`, without their data, and `mappings`. */
int build_systems(struct engine *engine);

/* Writes the neutral system as a model that MuJoCo can run alone. */
int save_plain_model(struct engine *engine, const char *path);

/* layout.c. Fills all the rest of a new engine. */
int lay_out_engine(struct engine *engine);

/* reset.c */
struct quat principal_axes(struct tensor t);
struct vec3 principal_moments(struct tensor inertia);
bool can_edit_into(const struct engine *engine, const struct world *world);
void start_from(struct engine *engine, const struct world *world);
void find_slices(struct engine *engine, size_t model);
size_t save_model(struct engine *engine, size_t model, double *state);
bool is_valid_state(const struct engine *engine, size_t model, const double *state, size_t count);
void restore_model(struct engine *engine, size_t model, const double *state, size_t count);

/* step.c. The second only solves, unless it `moves`. */
void prepare_step(struct engine *engine);
void take_step(struct engine *engine, bool moves);

/* forces.c. The second also finds the neutral system's free velocities. */
void find_steady_forces(struct engine *engine);
void apply_forces(struct engine *engine);

/* Adds a wrench about `point` to xfrc_applied. */
void load_body(struct body body, struct screw wrench, struct vec3 point);

/* joint_rows.c. The first says whether these velocities bring a new limit within reach. */
bool watch_limits(struct engine *engine, const double *velocity);
void add_joint_rows(struct engine *engine);
void collect_efforts(struct engine *engine);

/* levers.c */
struct levers find_levers(struct engine *engine, const struct body *bodies, struct vec3 point);

/* contact_rows.c */
void find_curvatures(struct engine *engine);
void add_contact_rows(struct engine *engine);
void collect_reactions(struct engine *engine);
void remember_contacts(struct engine *engine);
void reserve_memories(struct engine *engine);
void forget_contacts(struct engine *engine);

/* dead_points.c. Returns which of a weld's rows to replace by the start of `loop_rows`, or NONE. */
size_t find_dead_row(struct engine *engine, const struct welded *weld, const struct levers *levers);

/* weld_rows.c */
void add_weld_rows(struct engine *engine);
void collect_weld_wrenches(struct engine *engine);

/* Adds to `force` what keeps the welds closed under `acceleration`, at the poses and velocities of
 * `d`, once solver_divide has divided it. */
void add_weld_pulls(struct engine *engine, const mjData *d, const double *acceleration,
                    double *force);

/* native_step.c. An MJCF system joins the solver as soon as a row needs it. */
void join_solver(struct engine *engine, struct system *system);
void add_native_rows(struct engine *engine);
void step_native(struct engine *engine, struct system *system, bool moves);
void step_by_runge_kutta(struct system *system);

/* tension.c. The second comes after the mass matrix is factored, and says whether it changed a
 * mass.
 */
void lay_out_strings(struct engine *engine);
bool lend_inertia(struct engine *engine);
void damp_strings(struct engine *engine); /* in `next` */
void take_back_inertia(struct engine *engine);

/* half_kick.c. Comes before the flight, and sets `lead`. */
void split_kicks(struct engine *engine);

/* flight_plan.c */
void lay_out_flights(struct engine *engine);

/* flight.c. Sets `next` from `velocity`. */
void find_next_state(struct engine *engine);

/* As mj_integratePos, but what does not move keeps its bits. */
void shift_positions(const mjModel *m, mjtNum *qpos, const double *velocity, double time);

/* invariants.c. Corrects `next`, whose poses were also moved at the velocities `shift`, or NULL. */
void keep_invariants(struct engine *engine, const double *shift);

/* floats.c. Both convert what was put in place as for any other joint. */
void place_floats(const struct mapping *mapping, const struct model *model);
void read_floats(const struct mapping *mapping, const struct model *model,
                 const struct model_state *state);

/* state.c */
void move_bodies(const mjModel *m, mjData *d);
struct link_state read_body(const struct system *system, size_t body);
void read_states(struct engine *engine, const struct model_state *states);

/* probes.c */
void fill_probes(struct engine *engine);
size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room);

#endif
