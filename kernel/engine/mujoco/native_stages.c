/* MuJoCo's forward pass for a plain MJCF system, called stage by stage. The bits are those of
 * mj_step, which a test checks, but stages that cannot matter are left out. And since the poses
 * come first, a state can be shown and saved without the rest of the pass, which only the next step
 * needs. */
#include "kernel/engine/mujoco/plugin.h"

/* MuJoCo exports it, but not in a header. */
MJAPI void mju_derivExpmap(mjtNum rate[3], const mjtNum turn[3], const mjtNum velocity[3]);

enum { STAGES = 4 }; /* of Runge and Kutta's method */

/* Whether the bit masks let no two geoms meet unless one is the world's. */
static bool touches_only_world(const mjModel *m)
{
    int types = 0, affinities = 0;
    for (mjtSize i = 0; i < m->ngeom; i++) {
        types |= m->geom_bodyid[i] ? m->geom_contype[i] : 0;
        affinities |= m->geom_bodyid[i] ? m->geom_conaffinity[i] : 0;
    }
    return !(types & affinities);
}

/* Whether only contacts and the limits of hinges and sliders can constrain it. */
static bool has_only_limits(const mjModel *m)
{
    bool only = m->neq == 0;
    for (mjtSize i = 0; i < m->nv; i++)
        only &= m->dof_frictionloss[i] == 0;
    for (mjtSize i = 0; i < m->njnt; i++)
        only &= m->jnt_type[i] != mjJNT_BALL || !m->jnt_limited[i];
    return only;
}

bool is_plain(const mjModel *m)
{
    return m->nsensor + m->nflex + m->ntendon + m->nplugin + m->nplastic == 0 &&
           !(m->opt.enableflags & mjENBL_SLEEP) && m->opt.integrator != mjINT_DISCRETE;
}

void lay_out_stages(struct system *system, struct arena *arena)
{
    const mjModel *m = system->model;
    system->touches_only_world = touches_only_world(m);
    system->has_only_limits = has_only_limits(m);
    if (system->plain && m->opt.integrator == mjINT_RK4 && m->na + m->nhistory == 0 &&
        !system->stages)
        system->stages = ARENA_NEW(arena, mjtNum, (size_t)(m->nq + m->nv * 2 * (STAGES + 1)));
}

/* MuJoCo's broad phase first pairs the world with every body. It then sorts the other geoms along
 * their principal axis to pair those, unless it counts none. That is a tenth of a walker's step. */
static void collide(const struct system *system)
{
    mjModel *m = system->model;
    mjtSize count = m->ngeom;
    m->ngeom = system->touches_only_world ? 0 : count;
    mj_collision(m, system->data);
    m->ngeom = count;
}

static bool is_near_limit(const mjModel *m, const mjData *d)
{
    for (size_t i = 0; i < (size_t)m->njnt; i++) {
        double position = d->qpos[m->jnt_qposadr[i]], margin = m->jnt_margin[i];
        if (m->jnt_limited[i] && !(position - m->jnt_range[2 * i] > margin &&
                                   m->jnt_range[2 * i + 1] - position > margin))
            return true;
    }
    return false;
}

/* The rest of mj_fwdPosition after mj_comPos, and mj_fwdVelocity. */
static void find_dynamics(const struct system *system)
{
    const mjModel *m = system->model;
    mjData *d = system->data;
    bool had_rows = d->nefc;
    mj_makeM(m, d);
    mj_factorM(m, d);
    collide(system);
    if (had_rows || d->ncon || !system->has_only_limits || is_near_limit(m, d)) {
        mj_makeConstraint(m, d);
        mj_island(m, d);
        mj_projectConstraint(m, d);
    }
    mj_transmission(m, d);
    mj_fwdVelocity(m, d);
}

void begin_native_pass(const struct system *system, bool shown)
{
    const mjModel *m = system->model;
    mjData *d = system->data;
    if (!system->plain) {
        mj_step1(m, d);
        return;
    }
    mj_kinematics(m, d);
    mj_comPos(m, d);
    if (shown)
        mj_comVel(m, d);
    if (m->ncam)
        mj_camlight(m, d);
}

void finish_native_passes(struct engine *engine)
{
    FOR_EACH (s, engine->systems, engine->system_count) {
        if (!s->plain)
            continue;
        mj_checkPos(s->model, s->data);
        find_dynamics(s);
    }
}

/* Sets the state to the first one, plus a step at the weighted sum of the stages' slopes. A slope
 * is the velocities and then the accelerations. */
static void move_by_slopes(const struct system *system, const double *weights, int count)
{
    const mjModel *m = system->model;
    mjData *d = system->data;
    int size = 2 * (int)m->nv;
    mjtNum *sum = system->stages + m->nq, *slopes = sum + size;
    mju_zero(sum, size);
    for (int i = 0; i < count; i++)
        mju_addToScl(sum, slopes + (ptrdiff_t)i * size, weights[i], size);
    mju_copy(d->qpos, system->stages, (int)m->nq);
    mju_copy(d->qvel, slopes, (int)m->nv);
    mj_integratePos(m, d->qpos, sum, m->opt.timestep);
    mju_addToScl(d->qvel, sum + m->nv, m->opt.timestep, (int)m->nv);
}

/* Munthe-Kaas's form of the method integrates each rotation vector from the step's start. Its rate
 * differs from the angular velocity once the stage has turned. */
static void use_rates_of_turns(const struct system *system, mjtNum *slope)
{
    const mjModel *m = system->model;
    for (mjtSize i = 0; i < m->njnt; i++) {
        if (m->jnt_type[i] != mjJNT_FREE && m->jnt_type[i] != mjJNT_BALL)
            continue;
        int dof = m->jnt_dofadr[i] + (m->jnt_type[i] == mjJNT_FREE ? 3 : 0);
        mjtNum turn[3];
        mju_scl3(turn, system->stages + m->nq + dof, m->opt.timestep);
        mju_derivExpmap(slope + dof, turn, slope + dof);
    }
}

void run_runge_kutta(const struct system *system)
{
    static const double weights[STAGES][STAGES] = {
        {0.5}, {0, 0.5}, {0, 0, 1}, {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}};
    const mjModel *m = system->model;
    mjData *d = system->data;
    if (!system->stages) {
        mj_RungeKutta(m, d, STAGES);
        return;
    }
    mju_copy(system->stages, d->qpos, (int)m->nq);
    for (int i = 0; i < STAGES; i++) {
        mjtNum *slope = system->stages + m->nq + 2 * m->nv * (i + 1);
        mju_copy(slope, d->qvel, (int)m->nv);
        if (i > 0) {
            use_rates_of_turns(system, slope);
            mj_kinematics(m, d);
            mj_comPos(m, d);
            find_dynamics(system);
            mj_fwdActuation(m, d);
            mj_fwdAcceleration(m, d);
            mj_fwdConstraint(m, d);
        }
        mju_copy(slope + m->nv, d->qacc, (int)m->nv);
        move_by_slopes(system, weights[i], i + 1);
    }
    d->time += m->opt.timestep;
    mju_copy(d->qacc_warmstart, d->qacc, (int)m->nv);
}
