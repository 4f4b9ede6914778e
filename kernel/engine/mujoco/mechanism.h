/* What the files that integrate the neutral system share: integrate.c has the method. */
#ifndef YOKE_ENGINE_MUJOCO_MECHANISM_H
#define YOKE_ENGINE_MUJOCO_MECHANISM_H

#include "kernel/engine/free_body.h"
#include "kernel/engine/mujoco/plugin.h"

/* Trees of the neutral system that welds and mimic joints tie together. */
struct mechanism {
    size_t tree_count, *trees;
    bool free;       /* each has a free base, and nothing holds any */
    bool rigid;      /* it is one free body */
    bool welded;     /* within itself, or to something fixed */
    bool oscillates; /* see can_oscillate */
    bool has_axis;
    bool weightless; /* some link of it is */
    bool carried;    /* by a prescribed base or an MJCF object */

    /* Within one step. */
    bool touching;      /* another object */
    bool has_free_axis; /* some joint has no servo */
    bool powered;       /* a servo or a carrier may do work on it as it moves */
    double power;       /* of its efforts, dampers and joint friction */
    bool uses_midpoint; /* the implicit midpoint rule, */
    bool iterating;     /* whose iteration goes on */
    double least_change;
    double added_energy, added; /* of inertia: see light_links.c */
    struct vec3 added_momentum;
    bool passive; /* see half_kick.h */
};

static inline struct mechanism *mechanism_of(const struct engine *engine, size_t dof)
{
    return engine->mechanism_of_tree[engine->neutral->model->dof_treeid[dof]];
}

/* The topmost body. */
static inline size_t root_of(const mjModel *m, size_t tree)
{
    return (size_t)m->tree_bodyadr[tree];
}

struct range {
    size_t first, end;
};

static inline struct range dofs_of(const mjModel *m, size_t tree)
{
    return (struct range){(size_t)m->tree_dofadr[tree],
                          (size_t)(m->tree_dofadr[tree] + m->tree_dofnum[tree])};
}

static inline mjtNum *base_pose(const mjModel *m, const mjData *d, size_t first_dof)
{
    return d->qpos + m->jnt_qposadr[m->dof_jntid[first_dof]];
}

/* Of a tree with a free base: about its centre of mass, in world axes. */
static inline struct tensor inertia_of(const mjData *d, size_t root)
{
    const mjtNum *t = d->crb + 10 * root;
    return (struct tensor){t[0], t[1], t[2], t[3], t[4], t[5]};
}

enum { SCRATCH_VECTORS = 4 };

/* mechanisms.c. Sets what is within one step. Returns whether any mechanism uses the midpoint
 * rule. */
bool choose_integrators(struct engine *engine);

#endif
