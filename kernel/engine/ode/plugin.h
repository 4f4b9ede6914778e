/* What the files of the ODE engine share.
 *
 * The state is each rigid body's pose and twist, and it is kept here: ODE is handed a copy for each
 * solve and remembers nothing. So a solve changes nothing and a restore is exact. Joints, motors
 * and contacts all become rows: conditions on how fast one body moves against another.
 *
 * In a step, ODE first finds the twists that the forces and the rows give, at the present poses.
 * Then each body flies freely for the length of the step. curvature.c keeps the joints closed over
 * that flight, and recovery.c undoes overlaps after it. */
#ifndef YOKE_ENGINE_ODE_PLUGIN_H
#define YOKE_ENGINE_ODE_PLUGIN_H

#include <ode/ode.h>
#include <setjmp.h>

#include "kernel/engine/solver/contacts.h"
#include "kernel/model/inertia.h"

/* Links that are fixed to each other; or the ground, or a gear's pinion, which have no model. */
struct body {
    size_t model, link; /* the topmost of its links, which gives it its frame */
    bool pushed;        /* else it is fixed or prescribed, and ODE never sees it */
    bool jointed;
    size_t coupling; /* of the joint that it hangs from, or NONE */
    double mass, weighed_mass;
    struct vec3 center, weighed_center;
    struct tensor inertia;
    struct link_state state;

    /* Within one step, about the centre of mass. */
    struct link_state now, next;
    struct screw force;
    struct screw solved;           /* the twist that the last solve gave it, at the pose of `now` */
    double stiffness, lent_moment; /* see tension.c */
    bool glides;                   /* see prepare_bodies */
    size_t island;                 /* towards the body that stands for its island */
    size_t next_body, first_row, first_coupling; /* lists of that island's members */
    bool snaps;    /* that island is a chain that the step cannot follow */
    bool overlaps; /* that island needs the second solve */
    dBodyID stand_in;
};

/* One link of a body. */
struct part {
    size_t body;
    struct pose pose;
    struct probe found; /* if its figure is probed */
};

struct freedom {
    double position, velocity;
    size_t coupling;

    /* Within one step. */
    struct vec3 gauge; /* times the relative velocity or spin, it gives the axis's */
    double last_velocity, next_velocity; /* the means over the last step and over this one */
    double next_position;
    size_t motor;  /* the drive's row, or NONE */
    double cap;    /* the greatest velocity, with its sign, while that row holds it; else 0 */
    bool released; /* from the cap, in this step */
};

/* Where a model's twists lie; see curvature.c. These numbers are saved. */
enum twists { ON_CHORD, AS_SET, ON_TANGENT, HALF_KICKED };

/* The engine's side of one model. */
struct figure {
    struct body *bodies; /* the root's first, each after its parent */
    struct part *parts;
    struct freedom *freedoms;
    size_t body_count, first_drive;
    enum twists twists;
    bool shifting;   /* between chord and tangent */
    bool oscillates; /* see can_oscillate */
    bool passive;    /* in this step: see half_kick.h */
    bool half_kick;  /* is part of the shift */
    bool probed;
    struct memories memories; /* if it was part of a large island */
};

/* How a joint lies, for some poses of its bodies and some positions of its axes. */
struct joint_frame {
    struct vec3 point;
    struct screw gap; /* of the child from where the axes allow it */
    size_t slide_count, turn_count;
    struct vec3 slides[3], turns[3];       /* the axes' directions, then the locked ones */
    struct screw motions[MOST_JOINT_AXES]; /* the relative twist of each axis at unit speed */
    struct vec3 gauges[MOST_JOINT_AXES];
};

/* A joint that moves, or a weld. */
struct coupling {
    size_t model, joint; /* NONE for a weld */
    size_t models[2], links[2];
    size_t parent, child; /* bodies */
    struct pose in_parent, in_child;
    bool twins; /* the parent is the twin of the child */
    bool loose; /* a hidden joint that locks nothing and has no drives */

    /* Within one step. */
    struct joint_frame frame; /* at its start */
    struct screw mending;     /* the relative twist that closes part of the gap */
    struct screw drift;       /* the relative twist that only follows the joint's curve */
    struct screw miss;        /* by how much the step would end beside that curve */
    bool repeats[6];          /* of a weld: its three pushes, then its three turns; see loops.c */
    size_t first_row, row_count, next;
};

enum row_kind {
    ROW_PUSH,    /* along `direction` at `point` */
    ROW_TURN,    /* about `direction` */
    ROW_PIN,     /* all ways at `point`; the velocity wanted is `direction` */
    ROW_CONTACT, /* a one-way push, with friction across it */
    ROW_ROLL,    /* only friction, against turning about the axes across `direction` */
};

/* Along `tangent`, and along the row's direction times that. */
struct friction {
    struct vec3 tangent;
    double coefficients[2], slips[2];
    bool round;     /* then the tangent is turned to where the friction acts */
    size_t contact; /* the row whose normal force it grows with */

    /* For the next solve. */
    double bounds[2]; /* NAN: ODE estimates them */
    double side_give;
};

/* What the rows of gears.c say together: the sum of each factor times its axis's velocity is the
 * shaft's target. */
struct gear {
    const struct freedom *freedoms[2];
    bool slides[2];
    double factors[2];
};

/* Pushes `body`, and `other` in return, until the first moves against the second at
 * target - give * force. */
struct row {
    enum row_kind kind;
    size_t body, other;
    struct vec3 point, direction;
    double target, give;
    double limit;                    /* on the force, either way; or ONE_WAY */
    double gap;                      /* of a one-way row */
    const struct coupling *coupling; /* whose drift adds to the target; or NULL for this: */
    struct vec3 drift;
    bool may_repeat;  /* what other rows say, and so needs a little more give */
    bool locks;       /* what a joint, a weld or a gear does not allow */
    bool holds;       /* its axis in place: a servo, or dry friction */
    bool dormant;     /* left out of the solves until it turns out to be needed */
    struct gear gear; /* if it is the shaft between two pinions */
    struct friction friction;
    size_t source;     /* the collider's point, if it comes from one */
    struct vec3 force; /* the answer; a torque if the row turns */

    /* The solver's own. */
    size_t next;
    double least_give;    /* what `may_repeat` adds */
    struct vec3 expected; /* the force at which that give lets nothing move */
    dJointFeedback *feedback;
    struct reaction reaction; /* in a large island */
};

#define ONE_WAY (-1.0)

/* ODE's objects for solving one island at a time. */
struct stepper {
    jmp_buf *retry;         /* where an error inside the direct solver leads; or NULL */
    size_t abandoned_count; /* of worlds, after such errors */
    dWorldID world;
    dThreadingImplementationID threading;
    dJointGroupID joints;
    dBodyID *bodies;
    size_t body_count;
    size_t row_count; /* handed over in this solve */
    bool stumbled;    /* ODE's direct solver gave up */
};

enum start {
    FROM_STATE,  /* with the bodies' twists and forces */
    FROM_REST,   /* as if no body moved and no force acted */
    FROM_FORCES, /* as if no body moved */
    FROM_SOLVED, /* from the last solve, with only the rows that keep bodies together or apart */
};

/* The solves of one island. */
struct solve {
    size_t island;
    enum start start;
    double softness; /* a row's least give, as a share of its mobility */
    bool softened;   /* since the direct solver gave up */
    double scale;    /* of all masses and forces, as ODE sees them */
    bool large;      /* the last solve was large_islands.c's */
};

struct engine {
    struct arena arena;
    const struct world *world;
    const struct exchange *exchange;
    struct report *report;
    struct figure *figures; /* one for each model */
    struct body *bodies;    /* the figures' in turn, then the ground, then the pinions */
    size_t body_count, first_pinion, body_room;
    struct coupling *couplings;
    size_t coupling_count;
    double *loop_rows; /* room for loops.c */
    struct collider *collider;
    bool scenery_moved;
    bool widened; /* the collider's points are no longer those that `prepare` found */

    /* These grow to the most that a step has needed. */
    struct row *rows;
    dJointFeedback *feedbacks; /* one for each row that is handed over in a solve */
    size_t row_count, row_room;
    size_t first_contact; /* the row of the collider's first point; NONE before a solve */

    struct stepper stepper;
    struct solver solver; /* for large islands, once there is one */
    double *masses;
    size_t suspect; /* the island that ODE is solving, or NONE */
    bool failed;    /* with the report written, until the next reset */
    jmp_buf escape; /* where a fatal error inside ODE leads */
};

static inline struct vec3 vec3_unit(struct vec3 v)
{
    return vec3_scale(v, 1 / vec3_norm(v));
}

/* Some unit vector at right angles to `v`. */
static inline struct vec3 vec3_across(struct vec3 v)
{
    bool upright = fabs(v.z) > fabs(v.x) + fabs(v.y);
    return vec3_unit(vec3_cross(v, upright ? (struct vec3){1, 0, 0} : (struct vec3){0, 0, 1}));
}

static inline struct vec3 velocity_at(const struct link_state *state, struct vec3 point)
{
    return twist_at(state->twist, vec3_sub(point, state->pose.position));
}

/* The state of a frame that is fixed in another. */
static inline struct link_state state_within(struct link_state outer, struct pose inner)
{
    struct vec3 offset = quat_rotate(outer.pose.rotation, inner.position);
    return (struct link_state){pose_compose(outer.pose, inner),
                               {twist_at(outer.twist, offset), outer.twist.angular}};
}

/* Adds a wrench that is given about `point` to a sum about `origin`. */
static inline void add_wrench(struct screw *sum, struct vec3 origin, struct screw wrench,
                              struct vec3 point, double factor)
{
    wrench.angular = torque_about(wrench, vec3_sub(origin, point));
    *sum = screw_add(*sum, wrench, factor);
}

/* The twist of one body against another at a point: after the last solve, or before the step. */
static inline struct screw relative_twist(const struct body *body, const struct body *other,
                                          struct vec3 point, bool solved)
{
    struct link_state a = {body->now.pose, solved ? body->solved : body->now.twist};
    struct link_state b = {other->now.pose, solved ? other->solved : other->now.twist};
    return (struct screw){vec3_sub(velocity_at(&a, point), velocity_at(&b, point)),
                          vec3_sub(a.twist.angular, b.twist.angular)};
}

static inline double mean_moment(const struct body *body)
{
    return (body->inertia.xx + body->inertia.yy + body->inertia.zz) / 3;
}

static inline struct tensor inertia_with_loan(const struct body *body)
{
    struct tensor t = body->inertia;
    t.xx += body->lent_moment, t.yy += body->lent_moment, t.zz += body->lent_moment;
    return t;
}

static inline bool is_island(const struct engine *engine, size_t body)
{
    return engine->bodies[body].pushed && engine->bodies[body].island == body;
}

static inline bool closes_loop(const struct coupling *c)
{
    return c->joint == NONE && c->models[0] == c->models[1];
}

static inline bool row_turns(const struct row *row)
{
    return row->kind == ROW_TURN || row->kind == ROW_ROLL;
}

/* Nothing moves any of its bodies, so its joints have no couplings. */
static inline bool is_frozen(const struct model *model)
{
    return model->held && model->base == BASE_FIXED;
}

/* bodies.c */
void lay_out_bodies(struct engine *engine);
void start_bodies(struct engine *engine);
void prepare_bodies(struct engine *engine);
struct screw weight_of(const struct engine *engine, const struct body *body);
void load_bodies(struct engine *engine);
struct vec3 free_spin_rate(const struct body *body);
struct link_state glide(struct pose pose, struct screw twist, double time);
void fly_island(struct engine *engine, size_t island);
void move_body(struct body *body, struct link_state at_center);
void make_jumps(struct engine *engine);

/* couplings.c */
int lay_out_couplings(struct engine *engine);
const struct joint *joint_of(const struct engine *engine, const struct coupling *c);
struct freedom *freedoms_of(const struct engine *engine, const struct coupling *c);
const struct axis *axes_of(const struct engine *engine, const struct coupling *c);
void survey_coupling(struct engine *engine, struct coupling *c);
void add_coupling_rows(struct engine *engine, struct coupling *c);
double solved_velocity(const struct engine *engine, const struct coupling *c, size_t axis);
void advance_coupling(struct engine *engine, struct coupling *c);
void measure_afresh(struct engine *engine, struct coupling *c);
double mending_rate(const struct engine *engine);

/* loops.c */
void make_loop_room(struct engine *engine);
void find_repeated_rows(struct engine *engine);

/* curvature.c */
struct screw guess_drift(const struct engine *engine, const struct coupling *c);
struct vec3 contact_drift(const struct engine *engine, const struct row *row);
double rolling_error(const struct engine *engine, const struct row *row);
bool correct_drifts(struct engine *engine, size_t island, double *last_miss);
double angle_of(const struct engine *engine, const struct coupling *c, struct screw motion);
void shift_to_chords(struct engine *engine);
bool find_passive_figures(struct engine *engine);
void choose_tangents(struct engine *engine);
void shift_to_tangents(struct engine *engine);

/* axes.c */
struct row axis_row(const struct engine *engine, const struct freedom *freedom, bool slides,
                    double sense, struct row row);
size_t add_axis_row(struct engine *engine, const struct freedom *freedom, bool slides, double sense,
                    struct row row);
void add_axis_rows(struct engine *engine);
bool is_too_stiff(const struct engine *engine, const struct axis *axis,
                  const struct freedom *freedom);
void push_springs(struct engine *engine, size_t model, double share);
void add_resisting_rows(struct engine *engine, size_t model);
bool cap_velocities(struct engine *engine, size_t island);
void read_motors(struct engine *engine);

/* gears.c */
int check_gears(const struct model *model, struct report *report);
void add_gear(struct engine *engine, size_t model, size_t index);

/* contacts.c. The first two return as the collider's functions do. */
int find_contacts(struct engine *engine);
int widen_contacts(struct engine *engine);
double contact_target(const struct engine *engine, const struct row *row, double speed);
void add_contact_rows(struct engine *engine);

/* tension.c */
bool lend_inertia(struct engine *engine, size_t island);
struct vec3 chain_spin(const struct engine *engine, size_t island);
struct vec3 kink_torque(const struct engine *engine, const struct body *body, struct vec3 spin);
void cap_energy(struct engine *engine, size_t island);

/* bounces.c */
void pass_on_bounces(struct engine *engine, size_t island);
bool weaken_bounces(struct engine *engine, size_t island);

/* rows.c */
size_t add_row(struct engine *engine, struct row row);
struct vec3 drift_of(const struct row *row);
double row_mobility(const struct engine *engine, const struct row *row);
struct vec3 row_motion(const struct engine *engine, const struct row *row, bool solved);
double shortfall(const struct engine *engine, const struct row *row);
bool may_close(const struct engine *engine, double gap, double speed);
void clear_target(struct row *row);
void hand_over_row(struct engine *engine, struct row *row, const struct solve *solver);
void read_row(const struct engine *engine, struct row *row, const struct solve *solver);

/* friction.c */
void guess_friction(const struct engine *engine, struct row *row);
bool refine_friction(struct engine *engine, size_t island);

/* stepper.c. A solve sets each body's `solved` and each row's force. */
void open_stepper(struct stepper *stepper);
void close_stepper(struct stepper *stepper);
struct solve solver_for(size_t island, enum start start);
void solve_rows(struct engine *engine, struct solve *solver);
bool takes_part(const struct row *row, const struct solve *solver);
struct screw starting_twist(const struct solve *solver, const struct body *body);
struct screw starting_force(const struct engine *engine, const struct solve *solver,
                            const struct body *body, struct vec3 chain_spin);

/* large_islands.c */
void solve_large_island(struct engine *engine, const struct solve *solve);
bool was_large(const struct engine *engine, size_t island);
void remember_contacts(struct engine *engine);

/* islands.c */
void find_islands(struct engine *engine);
bool wake_rows(struct engine *engine, size_t island, int pass);
void solve_islands(struct engine *engine);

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
