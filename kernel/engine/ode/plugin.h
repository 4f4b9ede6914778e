/* The ODE engine. It may use ODE, the collider, the solver and the neutral model.
 *
 * The state is each rigid body's pose and twist, and it is kept here: ODE is handed a copy for each
 * solve and remembers nothing. So a solve changes nothing and a restore is exact.
 *
 * A step turns joints, motors and contacts into rows, and has ODE find the twists that the forces
 * and the rows give at the present poses. Then it integrates each body as a free one. bias.c keeps
 * the joints closed over that motion, and recovery.c undoes overlaps after it.
 *
 * The files are listed from the bottom up: each calls only those before it. */
#ifndef YOKE_ENGINE_ODE_PLUGIN_H
#define YOKE_ENGINE_ODE_PLUGIN_H

#include <setjmp.h>

#include "kernel/engine/ode/rows.h"

/* ODE's objects for solving one island at a time. */
struct stepper {
    jmp_buf *retry;         /* where an error inside the direct solver leads; or NULL */
    size_t abandoned_count; /* of worlds, after such errors */
    dWorldID world;
    dThreadingImplementationID threading;
    dJointGroupID joints;
    dBodyID *bodies;
    size_t body_count;
    size_t row_count; /* given to ODE in this solve */
    bool gave_up;     /* ODE's direct solver did, in this solve */
};

struct engine {
    struct arena arena;
    const struct world *world;
    const struct exchange *exchange;
    struct report *report;
    struct object *objects; /* one for each model */
    struct body *bodies;    /* the objects' in turn, then the ground, then the pinions */
    size_t body_count, first_pinion, body_room;
    struct constraint *constraints;
    struct island *islands;
    size_t constraint_count, island_count;
    double *loop_rows; /* room for loops.c */
    struct collider *collider;
    bool scenery_moved; /* the collider must be told again where the fixed links are */
    bool widened;       /* its points are no longer those that `prepare` found */

    /* These grow to the most that a step has needed. */
    struct row *rows;
    dJointFeedback *feedbacks; /* one for each row that ODE is given in a solve */
    size_t row_count, row_room;
    size_t first_contact; /* the row of the collider's first point; NONE before a solve */

    struct stepper stepper;
    struct solver solver; /* for large islands, once there is one */
    double *masses;
    struct island *solving; /* that ODE is at work on, or NULL */
    bool failed;            /* with the report written, until the next reset or restore */
    jmp_buf escape;         /* where a fatal error inside ODE leads */
};

/* A weld has a joint with no axes. */
static inline const struct joint *joint_of(const struct engine *engine, const struct constraint *c)
{
    static const struct joint weld = {0};
    return c->joint == NONE ? &weld : &engine->world->models[c->model].joints[c->joint];
}

static inline const struct axis *axes_of(const struct engine *engine, const struct constraint *c)
{
    return engine->world->models[c->model].axes + joint_of(engine, c)->first_axis;
}

static inline struct axis_dof *dofs_of(const struct engine *engine, const struct constraint *c)
{
    return engine->objects[c->model].dofs + joint_of(engine, c)->first_axis;
}

/* bodies.c */
void lay_out_bodies(struct engine *engine);
void start_bodies(struct engine *engine);
void prepare_bodies(struct engine *engine);
struct screw weight_of(const struct engine *engine, const struct body *body);
void load_bodies(struct engine *engine);
struct vec3 free_spin_rate(const struct body *body);
struct link_state integrate_twist(struct pose pose, struct screw twist, double time);
void integrate_island(struct engine *engine, struct island *island);
void move_body(struct body *body, struct link_state at_center);
void make_jumps(struct engine *engine);

/* rows.c */
size_t add_row(struct engine *engine, struct row row);
struct row axis_row(const struct engine *engine, const struct axis_dof *dof, bool slides,
                    double sign, struct row row);
size_t add_axis_row(struct engine *engine, const struct axis_dof *dof, bool slides, double sign,
                    struct row row);
struct vec3 bias_of(const struct row *row);
double row_inverse_mass(const struct engine *engine, const struct row *row);
struct vec3 row_motion(const struct engine *engine, const struct row *row, bool solved);
double row_speed(const struct engine *engine, const struct row *row, bool solved);
bool may_close(const struct engine *engine, double gap, double speed);
void clear_target(struct row *row);
bool is_in_solve(const struct row *row, const struct solve *solve);
struct screw starting_twist(const struct solve *solve, const struct body *body);
struct screw starting_force(const struct engine *engine, const struct solve *solve,
                            const struct body *body, struct vec3 chain_spin);

/* loops.c */
void make_loop_room(struct engine *engine);
void find_redundant_rows(struct engine *engine);

/* constraints.c */
int lay_out_constraints(struct engine *engine);
void prepare_constraint(struct engine *engine, struct constraint *c);
void add_constraint_rows(struct engine *engine, struct constraint *c);
double solved_velocity(const struct engine *engine, const struct constraint *c, size_t axis);
void advance_constraint(struct engine *engine, struct constraint *c);
void measure_axes(struct engine *engine, struct constraint *c);
double correction_rate(const struct engine *engine);
double angle_of(const struct engine *engine, const struct constraint *c, struct screw motion);

/* mimic.c */
int check_mimic_joints(const struct model *model, struct report *report);
void add_mimic_rows(struct engine *engine, size_t model, size_t index);

/* axes.c */
void add_axis_rows(struct engine *engine);
bool is_too_stiff(const struct engine *engine, const struct axis *axis, const struct axis_dof *dof);
void apply_springs(struct engine *engine, size_t model, double share);
void add_resisting_rows(struct engine *engine, size_t model);
bool cap_velocities(struct engine *engine, struct island *island);
void read_motors(struct engine *engine);

/* bias.c */
struct screw estimate_bias(const struct engine *engine, const struct constraint *c);
struct vec3 contact_bias(const struct engine *engine, const struct row *row);
double rolling_error(const struct engine *engine, const struct row *row);
double bend_of(const struct engine *engine, const struct constraint *c, struct screw bias);
bool correct_biases(struct engine *engine, struct island *island, double *last_deviation);

/* friction.c */
void guess_friction(const struct engine *engine, struct row *row);
bool refine_friction(struct engine *engine, struct island *island);

/* contacts.c. The first two return as the collider's functions do. */
int find_contacts(struct engine *engine);
int widen_contacts(struct engine *engine);
double contact_target(const struct engine *engine, const struct row *row, double speed);
void add_contact_rows(struct engine *engine);

/* light_links.c */
bool add_inertia(struct engine *engine, struct island *island);
struct vec3 chain_spin(const struct island *island);
void cap_energy(struct engine *engine, struct island *island);

/* ode_joints.c */
void add_ode_joint(struct engine *engine, struct row *row, const struct solve *solve);
void read_row(const struct engine *engine, struct row *row, const struct solve *solve);

/* large_islands.c */
void solve_large_island(struct engine *engine, const struct solve *solve);
bool was_large(const struct engine *engine, struct island *island);
void cache_contacts(struct engine *engine);

/* stepper.c. A solve sets each body's `solved` and each row's force. */
void open_stepper(struct stepper *stepper);
void close_stepper(struct stepper *stepper);
struct solve new_solve(struct island *island, enum start start);
void solve_rows(struct engine *engine, struct solve *solve);

/* bounces.c */
void pass_on_bounces(struct engine *engine, struct island *island);
bool weaken_bounces(struct engine *engine, struct island *island);

/* islands.c */
void find_islands(struct engine *engine);
bool activate_rows(struct engine *engine, struct island *island, int pass);
void solve_islands(struct engine *engine);

/* projection.c */
void project_to_chords(struct engine *engine);
bool find_passive_objects(struct engine *engine);
void choose_tangents(struct engine *engine);
void project_to_tangents(struct engine *engine);

/* recovery.c */
void undo_overlaps(struct engine *engine);

/* state.c */
void read_states(struct engine *engine, const struct model_state *states);
size_t save_model(struct engine *engine, size_t model, double *state);
bool is_valid_state(const struct engine *engine, size_t model, const double *state, size_t count);
void restore_model(struct engine *engine, size_t model, const double *state, size_t count);
void place_link(struct engine *engine, size_t model, size_t link, struct link_state state);

/* probes.c */
void fill_probes(struct engine *engine);
size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room);

#endif
