/* Rows: the conditions on relative velocity that joints, motors and contacts become in a step. */
#ifndef YOKE_ENGINE_ODE_ROWS_H
#define YOKE_ENGINE_ODE_ROWS_H

#include "kernel/engine/ode/bodies.h"

enum row_kind {
    ROW_LINEAR,  /* along `direction` at `point` */
    ROW_ANGULAR, /* about `direction` */
    ROW_POINT,   /* in all three directions at `point`; the velocity wanted is `direction` */
    ROW_CONTACT, /* linear and one-way, with friction across it */
    ROW_ROLLING, /* only friction, against turning about the axes across `direction` */
};

/* Its two directions are `tangent`, and the cross product of the row's direction with that. */
struct friction {
    struct vec3 tangent;
    double coefficients[2], slips[2];
    bool isotropic; /* then the tangent is turned to where the friction acts */
    size_t contact; /* the row whose normal force it grows with */

    /* For the next solve. */
    double bounds[2];       /* NAN: ODE estimates them */
    double side_compliance; /* added in the second direction */
};

/* What the rows of mimic.c say together: the sum of each factor times its axis's velocity is the
 * shaft's target. */
struct gear {
    const struct axis_dof *dofs[2];
    bool slides[2];
    double factors[2];
};

#define ONE_WAY (-1.0)

/* Applies to `body`, and in reverse to `other`, the force at which the velocity of the first
 * against the second is   target + bias - compliance * force. */
struct row {
    enum row_kind kind;
    size_t body, other;
    struct vec3 point, direction;
    double target, compliance;
    double limit;                        /* on the force, either way; or ONE_WAY */
    double gap;                          /* of a one-way row */
    const struct constraint *constraint; /* whose bias it has; or NULL for this one: */
    struct vec3 bias;
    bool may_be_redundant; /* with other rows, and so is regularized */
    bool locks;            /* a motion that a joint, a weld or a mimic joint does not allow */
    bool holds;            /* its axis in place: a servo, a spring or dry friction */
    bool inactive;         /* left out of the solves until it turns out to be needed */
    struct gear gear;      /* if it is the shaft between two pinions */
    struct friction friction;
    size_t source;     /* the collider's point, if it comes from one */
    struct vec3 force; /* the answer; a torque if the row is angular */

    struct row *next;           /* in its island */
    double regularization;      /* a small compliance that keeps ODE's matrix invertible */
    struct vec3 expected_force; /* at which that compliance lets nothing move */
    dJointFeedback *feedback;
    struct reaction reaction; /* in a large island */
};

static inline bool row_turns(const struct row *row)
{
    return row->kind == ROW_ANGULAR || row->kind == ROW_ROLLING;
}

/* Dynamic bodies that rows or constraints connect. Each list keeps the engine's order. */
struct island {
    struct body *bodies;
    struct row *rows;
    struct constraint *constraints;
    bool snaps;    /* it is a chain that the step cannot follow */
    bool overlaps; /* it needs the second solve */
};

enum start {
    FROM_STATE,  /* with the bodies' twists and forces */
    FROM_REST,   /* as if no body moved and no force acted */
    FROM_FORCES, /* as if no body moved */
    FROM_SOLVED, /* from the last solve, with only the rows that keep bodies together or apart */
};

/* What carries over between the solves of one island. */
struct solve {
    struct island *island;
    enum start start;
    double softness; /* a row's regularization, as a share of the step times its inverse mass */
    bool softened;   /* since the direct solver gave up */
    double scale;    /* of all masses and forces, as ODE sees them */
    bool large;      /* the last solve was made by large_islands.c */
};

#endif
