/* MuJoCo integrates damping implicitly. With the mass matrix M, the step h and the damping matrix
 * B of joints and actuators, a force f gives the acceleration (M + h B)^-1 f. Makers' servos often
 * have h B far above M. The solver must use that same matrix for an MJCF system, or the velocities
 * that it agrees on with other objects are not the ones that the system ends the step with. */
#include "kernel/engine/mujoco/plugin.h"

/* MuJoCo exports this without declaring it. It sets qDeriv to -B, with the terms of the Coriolis
 * forces only if `with_bias`. */
MJAPI void mjd_smooth_vel(const mjModel *m, mjData *d, int with_bias);

/* Euler's method takes only the joints' own damping implicitly. */
static void add_joint_damping(const mjModel *m, mjtNum *mass)
{
    for (mjtSize i = 0; i < m->nv && !(m->opt.disableflags & (mjDSBL_EULERDAMP | mjDSBL_DAMPER));
         i++)
        mass[m->M_rowadr[i] + m->M_rownnz[i] - 1] += m->opt.timestep * m->dof_damping[i];
}

/* A lone free body is left out, since MuJoCo has a method of its own for that. */
static void add_all_damping(const mjModel *m, mjData *d, mjtNum *mass)
{
    mjd_smooth_vel(m, d, false);
    for (mjtSize i = 0; i < m->nv; i++) {
        bool lone =
            m->jnt_type[m->dof_jntid[i]] == mjJNT_FREE && m->tree_dofnum[m->dof_treeid[i]] == 6;
        for (int k = m->M_rowadr[i]; k < m->M_rowadr[i] + m->M_rownnz[i] && !lone; k++)
            mass[k] -= m->opt.timestep * d->qDeriv[m->mapD2M[k]];
    }
}

/* MuJoCo's functions take their matrix from the data, so this lends them the damped one. Its
 * factors go where the integrator will put its own. */
static void swap_mass(struct system *system)
{
    mjData *d = system->data;
    mjtNum **pairs[][2] = {
        {&d->M, &system->damped_mass}, {&d->qLD, &d->qH}, {&d->qLDiagInv, &d->qHDiagInv}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        mjtNum *first = *pairs[i][0];
        *pairs[i][0] = *pairs[i][1];
        *pairs[i][1] = first;
    }
}

void find_damped_acceleration(struct system *system, double *acceleration)
{
    const mjModel *m = system->model;
    mjData *d = system->data;
    mju_copy(system->damped_mass, d->M, (int)m->nC);
    if (m->opt.integrator == mjINT_EULER)
        add_joint_damping(m, system->damped_mass);
    else
        add_all_damping(m, d, system->damped_mass);
    if (same_numbers(system->damped_mass, d->M, (size_t)m->nC)) {
        mju_copy(acceleration, d->qacc_smooth, (int)m->nv);
        return;
    }
    swap_mass(system);
    mj_factorM(m, d);
    mj_solveM(m, d, acceleration, d->qfrc_smooth, 1);
    swap_mass(system);
}

void find_constraint_force(struct system *system)
{
    mjData *d = system->data;
    swap_mass(system);
    mj_mulM(system->model, d, d->qfrc_constraint, d->qacc);
    swap_mass(system);
    mju_subFrom(d->qfrc_constraint, d->qfrc_smooth, (int)system->model->nv);
}
