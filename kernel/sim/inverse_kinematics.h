/* Finds joint states that meet goals and keep loops closed: inverse kinematics and assembly. */
#ifndef YOKE_SIM_INVERSE_KINEMATICS_H
#define YOKE_SIM_INVERSE_KINEMATICS_H

#include "kernel/model/kinematics.h"

struct ik_problem {
    bool velocities; /* else positions */
    size_t link;     /* that has a goal, or NONE */
    struct link_state goal;
    struct vec3 point;    /* of the link, in its axes, that the goal is for */
    bool linear, angular; /* which parts of the goal count */
    size_t still_link;    /* nothing that would move this one may move; or NONE */
    const bool *locked;   /* for each axis; or NULL */
};

/* Changes the state in the model, by little. False, with the state anywhere, if it finds none. */
bool ik_solve(const struct world *world, size_t model, const struct ik_problem *problem);

/* Does nothing to loops that are closed. Joints that start away from zero stay, if they can. */
bool ik_close_loops_at_start(const struct world *world, size_t model);

/* The x of least length that brings matrix * x nearest to `wanted`, damped by a share of the
 * matrix's own size. The matrix is given row by row. */
void least_squares(size_t rows, size_t columns, const double *matrix, const double *wanted,
                   double damping, double *x);

#endif
