/* What the files of the ODE engine share.
 *
 * The state is each rigid body's pose and twist, and it is kept here: ODE is handed a copy for each
 * step and remembers nothing. So a solve changes nothing and a restore is exact. Joints, motors and
 * contacts all become rows: conditions on how fast one body moves against another after the step.
 */
#ifndef YOKE_ENGINE_ODE_PLUGIN_H
#define YOKE_ENGINE_ODE_PLUGIN_H

#include <ode/ode.h>

#include "kernel/engine/engine.h"
#include "kernel/model/inertia.h"

/* Links that are fixed to each other; or the ground, or a gear's pinion, which have no model. */
struct body {
    size_t model, link; /* the topmost of its links, which gives it its frame */
    size_t parent;      /* a body, or NONE */
    bool pushed;        /* else it is fixed or prescribed, and ODE never sees it */
    double mass, weighed_mass;
    struct vec3 center, weighed_center;
    struct tensor inertia;
    struct link_state state;

    /* Within one solve, about the centre of mass. */
    struct link_state now, next;
    struct screw force;
    size_t island;               /* towards the body that stands for its island */
    size_t next_body, first_row; /* lists of that island's members */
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
    struct vec3 gauge; /* times the relative velocity or spin, it gives the axis's */
    size_t servo;      /* a row, or NONE */
};

/* The engine's side of one model. */
struct figure {
    struct body *bodies; /* the root's first, each after its parent */
    struct part *parts;
    struct freedom *freedoms;
    struct solid_shape *shapes;
    size_t body_count, shape_count, first_drive;
    bool fresh; /* no step since its twists were set; see find_drift */
    bool probed;
    double bounds[6];
};

/* A joint that moves, or a weld. */
struct coupling {
    size_t model, joint; /* NONE for a weld */
    size_t models[2], links[2];
    size_t parent, child; /* bodies */
    struct pose in_parent, in_child;
    bool twins; /* the parent is the twin of the child */

    /* Found from the present poses. */
    struct vec3 point;
    struct screw gap;   /* of the child from where its axes allow it */
    struct screw drift; /* the relative twist that only follows the joint's curve */
    size_t slide_count, turn_count;
    struct vec3 slides[3], turns[3]; /* the axes' directions, then the locked ones */
    size_t first_row, row_count;
};

struct solid_shape {
    size_t model, link, index, body;
    dGeomID geom;
    const struct shape *shape;
    struct vec3 middle; /* the geom's origin in the shape's frame */
    struct pose in_body, pose;
    double radius, bounds[6];
    bool concave; /* a heightmap's geom is then only a box around it */
};

/* The geoms that stand in for one triangle of a concave mesh at a time. */
struct sifter {
    dGeomID box, plane, hull;
    double corners[9]; /* of the hull */
    dContactGeom *found;
};

struct touch {
    struct contact contact;
    size_t bodies[2];
    size_t row; /* NONE before a solve */
    double friction, restitution;
};

enum row_kind {
    ROW_PUSH,    /* along `direction` at `point` */
    ROW_TURN,    /* about `direction` */
    ROW_PIN,     /* all ways at `point`; the velocity wanted is `direction` */
    ROW_CONTACT, /* a one-way push, with friction */
};

/* Pushes `body`, and `other` in return, until the first moves against the second at
 * target - give * force. */
struct row {
    enum row_kind kind;
    size_t body, other;
    struct vec3 point, direction;
    double target, give;
    double limit;      /* on the force, either way; or ONE_WAY */
    bool may_repeat;   /* what other rows say, and so needs a little more give */
    double friction;   /* the coefficient */
    struct vec3 force; /* the answer; a torque for ROW_TURN */

    /* The solver's own. */
    size_t next;
    struct vec3 tangent;
    double grip, side_give;
    dJointFeedback feedback;
};

#define ONE_WAY (-1.0)

/* ODE's objects for stepping one island at a time. */
struct stepper {
    dWorldID world;
    dThreadingImplementationID threading;
    dJointGroupID joints;
    dBodyID *bodies;
    size_t body_count;
    bool stumbled; /* ODE's direct solver gave up */
};

struct engine {
    struct arena arena;
    const struct world *world;
    const struct exchange *exchange;
    struct report *report;
    size_t figure_count;
    struct figure *figures; /* one for each model, then the ground */
    struct body *bodies;    /* the figures' in turn, then the pinions */
    size_t body_count, first_pinion;
    struct coupling *couplings;
    size_t coupling_count;
    struct surface *surfaces;
    size_t surface_count;
    dContactGeom *candidates;
    struct sifter sifter;
    size_t *lineup; /* of all figures: the scenery, then those that move, from -x to x */
    size_t scenery_count;
    bool scenery_moved;

    /* These grow to the most that a step has needed. */
    struct touch *touches;
    struct row *rows;
    size_t touch_count, touch_room, row_count, row_room;

    struct stepper stepper;
    size_t suspect; /* the island that ODE is stepping, or NONE */
    bool failed;    /* with the report written, until the next reset */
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

static inline double mean_moment(const struct body *body)
{
    return (body->inertia.xx + body->inertia.yy + body->inertia.zz) / 3;
}

/* Nothing moves any of its bodies, so its joints have no couplings. */
static inline bool is_frozen(const struct model *model)
{
    return model->held && model->base == BASE_FIXED;
}

/* bodies.c */
void lay_out_bodies(struct engine *engine);
void start_bodies(struct engine *engine);
void load_bodies(struct engine *engine);
void move_bodies(struct engine *engine);
void make_jumps(struct engine *engine);

/* couplings.c */
int lay_out_couplings(struct engine *engine);
void survey_couplings(struct engine *engine);
void add_coupling_rows(struct engine *engine);
void advance_axes(struct engine *engine);
void measure_axes(struct engine *engine, size_t body);
double mending_rate(const struct engine *engine);

/* axes.c */
void add_axis_rows(struct engine *engine);
void read_servos(struct engine *engine);
size_t add_axis_row(struct engine *engine, const struct freedom *freedom, bool slides, double sense,
                    struct row row);

/* gears.c */
int check_gears(const struct model *model, struct report *report);
void add_gear(struct engine *engine, size_t model, size_t index);

/* shapes.c */
void make_shapes(struct engine *engine);
void start_shapes(struct engine *engine);
void place_geom(dGeomID geom, struct pose pose);
void destroy_shapes(struct engine *engine);

/* collide.c */
void make_lineup(struct engine *engine);
void find_touches(struct engine *engine);
void add_contact_rows(struct engine *engine);

/* manifold.c. Returns how many of `points` it filled; their normals point into `second`. */
enum { MOST_CANDIDATES = 1024 };
size_t find_manifold(const struct solid_shape *first, const struct solid_shape *second, bool whole,
                     dContactGeom *points);
size_t thin_out(dContactGeom *points, size_t count, size_t most, double radius);

/* triangles.c. Likewise. */
size_t collide_triangles(struct sifter *sifter, const struct solid_shape *mesh,
                         const struct solid_shape *shape, dContactGeom *points);

/* rows.c */
double backing_speed(const struct engine *engine, double depth);
size_t add_row(struct engine *engine, struct row row);
double row_mobility(const struct engine *engine, const struct row *row);
void hand_over_row(struct engine *engine, struct row *row, double softness);
void read_row(const struct engine *engine, struct row *row);

/* friction.c */
void guess_friction(const struct engine *engine, struct row *row);
bool refine_friction(struct engine *engine, size_t first_row);

/* islands.c. Sets each pushed body's `next` and each row's force. */
void open_stepper(struct stepper *stepper);
void close_stepper(struct stepper *stepper);
void solve_islands(struct engine *engine);

/* state.c */
void read_states(struct engine *engine, const struct model_state *states);
size_t save_model(struct engine *engine, size_t model, double *state);
bool restore_model(struct engine *engine, size_t model, const double *state, size_t count);
void place_link(struct engine *engine, size_t model, size_t link, struct link_state state);

/* probes.c */
void fill_probes(struct engine *engine);
size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room);

#endif
