/* The MuJoCo engine. It may use MuJoCo, the collider, the solver and the neutral model.
 *
 * MuJoCo holds the world as several systems. Every MJCF object is one, with its own options, and
 * MuJoCo steps it. All other objects are one more, the neutral system, of which MuJoCo gives the
 * kinematics and the inertia. Their contacts, limits and servos, and all that acts between objects,
 * are rows of solver.h. step.c has the course of a step. */
#ifndef YOKE_ENGINE_MUJOCO_PLUGIN_H
#define YOKE_ENGINE_MUJOCO_PLUGIN_H

#include <setjmp.h>

#include "kernel/engine/mujoco/system.h"
#include "kernel/engine/solver/contacts.h"
#include "kernel/model/mounting.h"

/* Numbers that are part of a model's state, where the engine works on them. */
struct slice {
    mjtNum *numbers;
    size_t count;
    size_t cursor_limit; /* not 0: MuJoCo uses the number as an index below this */
};

/* The engine's side of one model. */
struct object {
    struct system *system;
    size_t *bodies;             /* of each link */
    size_t *dofs, *coordinates; /* of each axis, in qvel and qpos */
    size_t base;                /* the free joint of its root, or NONE */
    size_t ball_count, free_joint_count, slice_count;
    size_t *free_joints;    /* its other joints that are free ones to MuJoCo, parents first */
    size_t *balls;          /* the first axis of each */
    mjtNum started;         /* 1 if it has taken a step since its state was set, else 0 */
    size_t required_slices; /* snapshots of 0.1.0 end after these */
    size_t required_numbers, slice_numbers; /* in those, and in all */
    struct slice *slices;                   /* all of its state but the cache */
    struct contact_cache cache;

    /* For an MJCF model. Of several joints in one body, all but the last are inner ones. Their
     * children are hidden links, with no bodies of their own. */
    size_t first_actuator, actuator_count, inner_joint_count;
    size_t *inner_joints;
    size_t first_drive, first_activation, first_sensor, sensor_count, first_sensor_value;
    int **geoms;     /* of each collision shape of each link */
    size_t *cameras; /* those in its readings */
    double *readings;
};

/* One axis of a joint. */
struct axis_dof {
    struct system *system;
    size_t model, index; /* the second in its system's qvel */
    const struct axis *axis;
    const mjtNum *position;
    double damping;      /* the joint's, where this engine applies it: see take_damping */
    double lower, upper; /* this and the rest stay unset in an MJCF model, where MuJoCo has them */
    double friction, stiffness;
    struct mechanism *mechanism;   /* NULL in an MJCF model */
    const struct axis_dof *leader; /* or NULL */
    double multiplier, offset;

    /* Within one step. */
    bool near_lower, near_upper, near_top_speed;
    size_t drive_row; /* or NONE */
};

struct prescribed_base {
    size_t model, dof, coordinate;
};

/* A model that a link of another carries. */
struct rider {
    size_t model, depth; /* as world_mounting_depth has it */
    struct body parent;
};

/* A mocap body of a system that follows a link outside it: see surroundings.c. */
struct stand_in {
    const struct system *system;
    int mocap;
    struct owner owner;
};

enum { WELD_ROWS = 6 };

struct body_weld {
    struct body bodies[2];
    struct pose pose;    /* of the second in the first */
    bool holds_rider;    /* else it may close a loop */
    size_t first_row;    /* of its WELD_ROWS */
    size_t dead_row;     /* which of them dead_points.c has replaced, or NONE */
    struct screw wrench; /* on the second, about its origin */
};

struct engine {
    struct arena arena;
    struct engine_setup setup;
    struct report *report;
    struct compilation *compilation;
    size_t system_count;
    struct system *systems;
    struct system *neutral; /* the first, or NULL */
    struct object *objects; /* one for each model */
    size_t axis_count, prescribed_count, weld_count;
    struct axis_dof *axis_dofs; /* in the order of the drives */
    struct prescribed_base *prescribed_bases;
    struct body_weld *welds;
    size_t rider_count;
    struct rider *riders;      /* by rising depth */
    const struct world *world; /* of the last reset */

    bool edited_as_created; /* its MJCF systems have the parameters of the world of its setup */
    bool has_mocap;
    size_t stand_in_count;
    struct stand_in *stand_ins;
    struct pool shown_contacts, shown_forces; /* for show_surroundings */

    struct collider *collider;
    bool scenery_moved;         /* the collider must be told again where the fixed links are */
    bool searched;              /* its points are still those that `prepare` found */
    struct reaction *reactions; /* of each of its points, */
    size_t reaction_count;      /* or 0 if there has been no solve since the last search */
    struct pool reaction_pool;

    /* For each degree of freedom of the solver. */
    struct solver solver;
    double *first_change;                      /* the warm start of every solve of the step */
    double *velocity;                          /* that the solve gives */
    bool *slides;                              /* else it turns */
    struct screw *twists, *bias_accelerations; /* of the bodies that it carries */
    struct jacobian_column *columns;           /* room for find_jacobian */
    double *loop_rows;                         /* room for dead_points.c */

    /* Of the neutral system. */
    bool springy, has_rigid, has_added_inertia;
    double *passive_force, *force; /* without the drives and loads, and with them */
    double *spin_accelerations;    /* that a lone rigid body has from its own spin; else 0 */
    size_t mechanism_count, light_link_count;
    struct light_link *light_links;
    struct mechanism *mechanisms, **mechanism_of_tree;
    size_t *tree_models; /* the model that each tree belongs to */
    mjData *next;        /* the state at the end of the step */
    double *kicked;      /* the velocities after the kick: see integrate.c */
    double *scratch;
    double *half_kick;  /* what is added to each velocity as it is reported: see half_kick.h */
    bool has_half_kick; /* else all of that is 0 */

    bool failed;    /* with the report written, until the next reset or restore */
    jmp_buf escape; /* where a fatal error inside MuJoCo leads */
    char last_message[sizeof((mjLogMessage *)0)->subject]; /* its last warning or error */
};

static inline struct body link_body(const struct engine *engine, size_t model, size_t link)
{
    return (struct body){engine->objects[model].system, engine->objects[model].bodies[link]};
}

/* Likewise, but the model may be NONE. */
static inline struct body body_of(const struct engine *engine, size_t model, size_t link)
{
    return model == NONE ? (struct body){0} : link_body(engine, model, link);
}

/* A point that is still apart, and carries nothing, does not touch. */
static inline bool is_touching(const struct contact_point *point, struct screw wrench)
{
    return point->gap <= CONTACT_SLOP || vec3_dot(wrench.linear, point->normal) > 0;
}

/* Notes that something from outside its system acts on the body. */
static inline void note_push(struct body body)
{
    if (body.system && body.system->in_solver && last_dof(body.system->model, body.index) >= 0)
        body.system->coupled = true;
}

static inline double step_of(const struct engine *engine)
{
    return engine->setup.world->step_size;
}

/* Whether the step is too long for an axis's spring. */
static inline bool is_too_stiff(const struct engine *engine, const struct axis_dof *dof)
{
    double step = step_of(engine);
    return step * step * dof->stiffness * dof->system->data->qLDiagInv[dof->index] >
           STIFFEST_SPRING;
}

/* The speed at which a gap of either sign closes in the first solve of contact_law.h. */
static inline double closing_speed(double gap, double step)
{
    return copysign(least_opening_speed(-fabs(gap), step), -gap);
}

/* A row that holds a gap closed. `inverse_mass` is roughly the speed that a unit impulse gives
 * it. */
static inline struct solver_row two_way_row(double gap, double inverse_mass, double step)
{
    return (struct solver_row){.target = closing_speed(gap, step),
                               .weight = inverse_mass > 0 ? HARDNESS / inverse_mass : 0,
                               .lower = -INFINITY,
                               .upper = INFINITY,
                               .rigid = true,
                               .recovers = true,
                               .gap = gap};
}

/* compilation.c. The first sets `systems`, without their data, and `objects`. */
int take_compilation(struct engine *engine);
bool compiles_like(const struct world *world, const struct engine *like); /* but for the edits */
void undo_edits(const struct engine *engine, struct system *system);
void leave_compilation(struct compilation *compilation);

/* native_edits.c */
bool has_scaled_masses(const struct model *model); /* its file's, each times some number */
bool native_compiles_alike(const struct model *a, const struct model *b);
bool has_same_frictions(const struct model *a, const struct model *b);
void edit_natives(struct engine *engine, const struct world *world);

/* native.c, for mjcb_contactfilter. Returns 1 if MuJoCo is to ignore two geoms. */
int filter_native_contact(const mjModel *m, mjData *d, int first, int second);

/* build.c. The first compiles what take_compilation then copies. */
int build_systems(struct engine *engine);
bool takes_body(const struct world *world);

/* Writes the neutral system as a model that MuJoCo can run alone. */
int save_baseline_model(struct engine *engine, const char *path);

/* layout.c. Fills all the rest of a new engine. */
int lay_out_engine(struct engine *engine);

/* bodies.c */
struct quat principal_axes(struct tensor t);
struct vec3 principal_moments(struct tensor inertia);

/* reset.c */
bool has_same_frames(const struct model *a, const struct model *b); /* of their inertias */
void place_base(const struct object *object, struct link_state state);
void start_from(struct engine *engine, const struct world *world);

/* save.c */
void find_slices(struct engine *engine, size_t model);
size_t save_model(struct engine *engine, size_t model, double *state);
bool is_valid_state(const struct engine *engine, size_t model, const double *state, size_t count);
void restore_model(struct engine *engine, size_t model, const double *state, size_t count);

/* step.c. The second only solves, unless it `moves`. */
void prepare_step(struct engine *engine);
void take_step(struct engine *engine, bool moves);

/* forces.c. The second also finds the neutral system's free velocities. */
void find_passive_forces(struct engine *engine);
void apply_forces(struct engine *engine);

/* Adds a wrench about `point` to xfrc_applied. */
void load_body(struct body body, struct screw wrench, struct vec3 point);

/* joint_rows.c. The first says whether these velocities bring a new limit within reach. */
bool watch_limits(struct engine *engine, const double *velocity);
void add_joint_rows(struct engine *engine);
void add_holding_rows(struct engine *engine);
void collect_efforts(struct engine *engine);

/* jacobian.c */
struct jacobian find_jacobian(struct engine *engine, const struct body *bodies, struct vec3 point);

/* contact_rows.c */
void find_bias_accelerations(struct engine *engine);
void add_contact_rows(struct engine *engine);
void collect_reactions(struct engine *engine);
void cache_contacts(struct engine *engine);
void reserve_caches(struct engine *engine);
void clear_caches(struct engine *engine);

/* dead_points.c. Returns which of a weld's rows to replace by the start of `loop_rows`, or NONE. */
size_t find_dead_row(struct engine *engine, const struct body_weld *weld,
                     const struct jacobian *jacobian);

/* riders.c. The first adds their welds. */
void lay_out_riders(struct engine *engine);
void place_riders(struct engine *engine);

/* weld_rows.c */
void add_weld_rows(struct engine *engine);
void collect_weld_wrenches(struct engine *engine);

/* Adds to `force` what keeps the welds closed under `acceleration`, at the poses and velocities of
 * `d`, once solver_apply_inverse has divided it. */
void add_weld_forces(struct engine *engine, const mjData *d, const double *acceleration,
                     double *force);

/* native_step.c. An MJCF system joins the solver as soon as a row needs it. */
void join_solver(struct engine *engine, struct system *system);
void add_native_rows(struct engine *engine);
void step_native(struct engine *engine, struct system *system, bool moves);
void step_by_runge_kutta(struct system *system);

/* native_stages.c. A pass is mj_step1. Its beginning finds the poses, and the twists too if they
 * are to be `shown`. */
bool is_plain(const mjModel *m);
void lay_out_stages(struct system *system, struct arena *arena);
void begin_native_pass(const struct system *system, bool shown);
void finish_native_passes(struct engine *engine);
void run_runge_kutta(const struct system *system);

/* native_state.c. The first says whether that moved the body. */
bool place_mocap(mjData *d, int mocap, struct pose pose);
void start_native(const struct object *object, const struct model *model);
void move_mocap_bodies(struct engine *engine);
void feed_native(struct engine *engine, size_t index);
void add_actuator_efforts(const struct engine *engine, size_t index);
void read_native(const struct engine *engine, size_t index);

/* surroundings.c. Between the last two, MuJoCo has the collider's contacts among its own. */
struct own_contacts {
    mjContact *contacts;
    int count;
    mjtNum *forces;
};

void place_stand_ins(struct engine *engine);
struct own_contacts show_surroundings(struct engine *engine, const struct system *system);
void hide_surroundings(const struct engine *engine, const struct system *system,
                       struct own_contacts own);

/* damped_mass.c. The first sets the system's `damped_mass`, and gives its accelerations without
 * constraints. The second sets qfrc_constraint to what gives it qacc. */
void find_damped_acceleration(struct system *system, double *acceleration);
void find_constraint_force(struct system *system);

/* light_links.c. The second comes after the mass matrix is factored, and says whether it changed an
 * inertia. */
void lay_out_light_links(struct engine *engine);
bool add_inertia(struct engine *engine);
void damp_light_links(struct engine *engine); /* in `next` */
void remove_added_inertia(struct engine *engine);

/* half_kick.c. Comes before find_next_state, and sets `half_kick`. */
void find_half_kicks(struct engine *engine);

/* mechanisms.c */
void lay_out_mechanisms(struct engine *engine);

/* integrate.c. Sets `next` from `velocity`. */
void find_next_state(struct engine *engine);

/* As mj_integratePos, but what does not move keeps its bits. */
void shift_positions(const mjModel *m, mjtNum *qpos, const double *velocity, double time);

/* invariants.c. Corrects `next`, whose poses were also moved at the velocities `shift`, or NULL. */
void keep_invariants(struct engine *engine, const double *shift);

/* free_joints.c. Both convert coordinates that have been copied as for any other joint. */
void place_free_joints(const struct object *object, const struct model *model);
void read_free_joints(const struct object *object, const struct model *model,
                      const struct model_state *state);

/* read.c. Unless they are to be `shown`, the first may leave the twists to prepare_step. */
void find_all_kinematics(struct engine *engine, bool shown);
void read_states(struct engine *engine, const struct model_state *states);

/* probes.c */
void fill_probes(struct engine *engine);
size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room);

#endif
