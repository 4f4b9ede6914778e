/* A system: one of MuJoCo's models with its data, and how to read its arrays. */
#ifndef YOKE_ENGINE_MUJOCO_SYSTEM_H
#define YOKE_ENGINE_MUJOCO_SYSTEM_H

#include "kernel/engine/mujoco/mjcf.h"

/* The link that a geom belongs to. */
struct owner {
    size_t model, link;
};

struct system {
    mjModel *model;
    mjData *data;
    size_t model_count, *models;
    size_t first_dof; /* in the solver's numbering; 0 for the neutral system */
    bool native;      /* it is MJCF */
    bool stale;       /* edited since MuJoCo derived its constants, which takes long */
    bool loaded;      /* xfrc_applied is not all 0 */
    bool probed;
    mjtNum *blank; /* the state that mj_resetData gives, if that is all that counts; or NULL */
    mjtNum *velocities_before, *accelerations; /* of the last step, for the probes */

    /* If it is MJCF. */
    struct owner *owners; /* of each geom */
    int outside_geom;     /* that stands for all other objects to its sensors, or -1 */
    mjtNum *damped_mass;  /* the solver's mass matrix for it: see damped_mass.c */
    bool in_solver;       /* the solver has its rows in this step, */
    size_t first_row;     /* from this one on, */
    bool coupled;         /* and a servo or another object acts on it */

    /* For native_stages.c. */
    bool plain, touches_only_world, has_only_limits;
    mjtNum *stages; /* the first qpos, a sum of slopes, and the slope of each; or NULL */
};

struct body {
    struct system *system; /* NULL: the ground */
    size_t index;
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

/* A spatial inertia from cinert or crb, times a twist. */
static inline struct screw momentum_of(const mjtNum *inertia, struct screw twist)
{
    struct tensor t = {inertia[0], inertia[1], inertia[2], inertia[3], inertia[4], inertia[5]};
    struct vec3 moment = vec3_load(inertia + 6);
    return (struct screw){
        vec3_add(vec3_scale(twist.linear, inertia[9]), vec3_cross(twist.angular, moment)),
        vec3_add(tensor_apply(t, twist.angular), vec3_cross(moment, twist.linear))};
}

/* The last dof of those that move a body, or -1. dof_parentid leads to the others. */
static inline int last_dof(const mjModel *m, size_t body)
{
    int top = m->body_weldid[body];
    return m->body_dofnum[top] ? m->body_dofadr[top] + m->body_dofnum[top] - 1 : -1;
}

static inline double mass_diagonal(const struct system *system, size_t dof)
{
    const mjModel *m = system->model;
    return system->data->M[m->M_rowadr[dof] + m->M_rownnz[dof] - 1];
}

/* Finds the bodies' poses and twists from qpos and qvel. */
static inline void move_bodies(const mjModel *m, mjData *d)
{
    mj_kinematics(m, d);
    mj_comPos(m, d);
    mj_comVel(m, d);
}

static inline struct pose pose_of(const mjData *d, size_t body)
{
    return (struct pose){vec3_load(d->xpos + 3 * body), quat_load(d->xquat + 4 * body)};
}

static inline struct link_state read_body(const struct system *system, size_t body)
{
    struct screw twist = screw_of(system->data->cvel, body);
    struct pose pose = pose_of(system->data, body);
    struct vec3 arm = vec3_sub(pose.position, center_of(system->model, system->data, body));
    return (struct link_state){pose, {twist_at(twist, arm), twist.angular}};
}

#endif
