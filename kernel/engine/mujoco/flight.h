/* How the neutral system moves once its velocities are solved: flight.c has the method. */
#ifndef YOKE_ENGINE_MUJOCO_FLIGHT_H
#define YOKE_ENGINE_MUJOCO_FLIGHT_H

#include "kernel/engine/free_flight.h"
#include "kernel/engine/mujoco/plugin.h"

/* Trees of the neutral system that welds and mimic joints tie together, and how they move in a
 * step.
 */
struct flight {
    size_t tree_count, *trees;
    bool free;       /* each has a free base, and nothing holds any */
    bool rigid;      /* it is one free body */
    bool welded;     /* within itself, or to something fixed */
    bool oscillates; /* see can_oscillate */
    bool weightless; /* some link of it is */
    bool carried;    /* by a prescribed base or an MJCF object */

    /* Within one step. */
    bool touching;  /* another object */
    bool loose;     /* some joint has no servo */
    bool driven;    /* something may work on it in flight */
    double power;   /* of its efforts, dampers and joint friction */
    bool curved;    /* it takes the midpoint rule, */
    bool unsettled; /* whose iteration goes on */
    double least_change;
    double lent_energy, loan; /* see tension.c */
    struct vec3 loan_momentum;
    bool passive; /* see half_kick.h */
};

static inline struct flight *flight_of(const struct engine *engine, size_t freedom)
{
    return engine->flight_of_tree[engine->neutral->model->dof_treeid[freedom]];
}

/* The topmost body. */
static inline size_t root_of(const mjModel *m, size_t tree)
{
    return (size_t)m->tree_bodyadr[tree];
}

struct range {
    size_t first, end;
};

static inline struct range freedoms_of(const mjModel *m, size_t tree)
{
    return (struct range){(size_t)m->tree_dofadr[tree],
                          (size_t)(m->tree_dofadr[tree] + m->tree_dofnum[tree])};
}

static inline mjtNum *base_pose(const mjModel *m, const mjData *d, size_t first_freedom)
{
    return d->qpos + m->jnt_qposadr[m->dof_jntid[first_freedom]];
}

/* Of a tree with a free base: about its centre of mass, in world axes. */
static inline struct tensor inertia_of(const mjData *d, size_t root)
{
    const mjtNum *t = d->crb + 10 * root;
    return (struct tensor){t[0], t[1], t[2], t[3], t[4], t[5]};
}

enum { FLIGHT_VECTORS = 4 };

/* flight_plan.c. Sets what is within one step. Returns whether any flight is curved. */
bool choose_flights(struct engine *engine);

#endif
