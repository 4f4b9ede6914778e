/* The ODE engine's rigid bodies, and the joints and welds between them. */
#ifndef YOKE_ENGINE_ODE_BODIES_H
#define YOKE_ENGINE_ODE_BODIES_H

#include <ode/ode.h>

#include "kernel/engine/solver/contacts.h"
#include "kernel/model/inertia.h"

/* Links that are fixed to each other. The ground and the pinions of mimic.c are bodies too, whose
 * model is NONE. */
struct body {
    size_t model, link; /* the topmost of its links, which gives it its frame */
    bool dynamic;       /* else it is fixed or prescribed, and ODE never sees it */
    bool jointed;
    size_t constraint;         /* of the joint that it hangs from, or NONE */
    double mass, gravity_mass; /* the second leaves out weightless links */
    struct vec3 center, gravity_center;
    struct tensor inertia;
    struct link_state state;

    /* Within one step, about the centre of mass. */
    struct link_state now, next;
    struct screw force;
    struct screw solved; /* the twist that the last solve gave it, at the pose of `now` */
    double stiffness, added_moment; /* see light_links.h */
    bool keeps_twist;               /* see prepare_bodies */
    size_t root;                    /* for find_islands */
    struct island *island;          /* NULL unless it is dynamic */
    struct body *next_body;         /* in its island */
    dBodyID ode_body;
};

struct body_link {
    size_t body;
    struct pose pose;   /* in the body */
    struct probe probe; /* if its object is probed */
};

/* One axis of a joint. Its position and velocity are measured from the bodies. */
struct axis_dof {
    double position, velocity;
    size_t constraint;

    /* Within one step. */
    struct vec3 dual;                    /* see struct joint_frame */
    double last_velocity, next_velocity; /* the means over the last step and over this one */
    double next_position;
    size_t motor;  /* the drive's row, or NONE */
    double cap;    /* the greatest velocity, with its sign, while that row holds it; else 0 */
    bool released; /* from the cap, in this step */
};

/* What a model's twists stand for: see projection.c. Snapshots store these numbers. */
enum twists { ON_CHORD, AS_SET, ON_TANGENT, HALF_KICKED };

/* The engine's side of one model. */
struct object {
    struct body *bodies; /* the root's first, each after its parent */
    struct body_link *body_links;
    struct axis_dof *dofs;
    size_t body_count, first_drive;
    enum twists twists;
    bool projected;  /* by the projection in progress, */
    bool half_kick;  /* which also adds or removes its half kick */
    bool oscillates; /* see can_oscillate */
    bool passive;    /* in this step: see half_kick.h */
    bool probed;
    struct contact_cache cache; /* empty unless it was in a large island */
};

/* A joint in world axes, for some poses of its bodies and some positions of its axes. */
struct joint_frame {
    struct vec3 point;
    struct screw gap; /* of the child from where the axes allow it */
    size_t slide_count, turn_count;
    struct vec3 slides[3], turns[3];       /* the axes' directions, then the locked ones */
    struct screw motions[MOST_JOINT_AXES]; /* the relative twist of each axis at unit speed */
    /* The dual basis of the directions: an axis's velocity is the dot product of its dual with the
     * relative velocity or spin, even where the axes are not at right angles. */
    struct vec3 duals[MOST_JOINT_AXES];
};

/* A joint that moves, or a weld. */
struct constraint {
    size_t model, joint; /* the second is NONE for a weld */
    size_t models[2], links[2];
    size_t parent, child; /* bodies */
    struct pose in_parent, in_child;
    bool parent_is_copy; /* a hidden copy of the child, as a joint that closes a loop has */
    bool loose;          /* a hidden joint that locks nothing and has no drives */

    /* Within one step. */
    struct joint_frame frame; /* at its start */
    struct screw correction;  /* the relative twist that closes part of the gap */
    struct screw bias;        /* the relative twist that follows the joint's curve: see bias.c */
    struct screw deviation;   /* by how much the step would end beside that curve */
    bool redundant[6];        /* a weld's three linear rows, then its angular ones: see loops.c */
    size_t first_row, row_count;
    struct constraint *next; /* in its island */
};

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

static inline struct tensor raised_inertia(const struct body *body)
{
    struct tensor t = body->inertia;
    t.xx += body->added_moment, t.yy += body->added_moment, t.zz += body->added_moment;
    return t;
}

/* For a loop over an island that leaves out the pinions, which come last. */
static inline bool has_links(const struct body *body)
{
    return body && body->model != NONE;
}

static inline bool closes_loop(const struct constraint *c)
{
    return c->joint == NONE && c->models[0] == c->models[1];
}

/* Nothing moves any of its bodies, so its joints need no constraints. */
static inline bool is_frozen(const struct model *model)
{
    return model->held && model->base == BASE_FIXED;
}

#endif
