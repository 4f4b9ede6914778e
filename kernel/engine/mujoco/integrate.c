/* Integrates the neutral system over a step, once its velocities are solved.
 *
 * A step is split in two. The kick is the impulse of all forces and constraints, at the poses q of
 * the start. In the free motion that follows, nothing acts, and the velocities v change only as the
 * bodies turn: M(q) a + c(q, v) = 0, with the mass matrix M, the accelerations a, and the
 * centrifugal and Coriolis forces c. The solve had c as it is at the start, which is Euler's
 * method, and would feed energy into all that spins. So:
 *
 * - A lone rigid body had no c in the solve, and moves as free_body.h says.
 * - From any other tree the solve's share of c is taken out again, and its motion is found by the
 *   implicit midpoint rule, whose energy does not drift. Welds, and joints whose rows are
 *   unclamped, stay held meanwhile.
 * - That work is spared where Euler's error is small beside the work of motors and dampers. */
#include "kernel/engine/mujoco/mechanism.h"

/* The midpoint is found by iteration, until the velocities change by less than this share. */
#define MIDPOINT_TOLERANCE 1e-6
enum { MOST_ROUNDS = 30 };

void shift_positions(const mjModel *m, mjtNum *qpos, const double *velocity, double time)
{
    for (mjtSize joint = 0; joint < m->njnt; joint++) {
        mjtNum *position = qpos + m->jnt_qposadr[joint];
        const double *speed = velocity + m->jnt_dofadr[joint];
        int type = m->jnt_type[joint];
        int scalars = type == mjJNT_FREE ? 3 : type == mjJNT_BALL ? 0 : 1;
        for (int i = 0; i < scalars; i++)
            position[i] += time * speed[i];
        if (scalars != 1 && !mju_isZero(speed + scalars, 3))
            mju_quatIntegrate(position + scalars, speed + scalars, time);
    }
}

/* The frame that is integrated starts along the world's axes, in which the inertia is given. */
static void integrate_rigid(struct engine *engine, size_t tree)
{
    const mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    size_t root = root_of(m, tree), first = dofs_of(m, tree).first;
    struct pose pose = pose_of(d, root);
    struct vec3 center = center_of(m, d, root), arm = vec3_sub(pose.position, center);
    struct vec3 spin = quat_rotate(pose.rotation, vec3_load(engine->velocity + first + 3));
    struct screw twist = {vec3_sub(vec3_load(engine->velocity + first), vec3_cross(spin, arm)),
                          spin};
    struct link_state end = integrate_free_body((struct link_state){{center, QUAT_IDENTITY}, twist},
                                                inertia_of(d, root), m->opt.timestep);
    arm = quat_rotate(end.pose.rotation, arm);
    pose = (struct pose){vec3_add(end.pose.position, arm),
                         quat_multiply(end.pose.rotation, pose.rotation)};
    memcpy(base_pose(m, engine->next, first), &pose, sizeof pose);
    vec3_store(engine->next->qvel + first, twist_at(end.twist, arm));
    vec3_store(engine->next->qvel + first + 3, quat_unrotate(pose.rotation, end.twist.angular));
}

/* For each degree of freedom; there are SCRATCH_VECTORS of them. */
struct midpoint {
    double *acceleration, *force, *better, *mean;
};

/* Sets `better` to the acceleration under -force at the state of `d`, with the held joints held. */
static void accelerate(struct engine *engine, const mjData *d, const struct midpoint *v)
{
    const mjModel *m = engine->neutral->model;
    mju_scl(v->force, v->force, -1, (int)m->nv);
    add_weld_forces(engine, d, v->acceleration, v->force);
    mj_solveM(m, engine->neutral->data, v->better, v->force, 1);
    if (engine->solver.row_count)
        solver_apply_inverse(&engine->solver, v->force, v->better);
}

static void place_next(struct engine *engine, const double *velocity, double time)
{
    const mjModel *m = engine->neutral->model;
    mju_copy(engine->next->qpos, engine->neutral->data->qpos, (int)m->nq);
    shift_positions(m, engine->next->qpos, velocity, time);
}

/* Takes the better acceleration, unless the iteration has begun to run away. Returns whether it
 * should go on. */
static bool improve(struct engine *engine, struct mechanism *mechanism, const struct midpoint *v)
{
    double step = step_of(engine), change = 0, size = 0;
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        const struct tree *tree = &engine->solver.trees[mechanism->trees[k]];
        for (size_t i = tree->first; i < tree->first + tree->count; i++) {
            double difference = step * (v->better[i] - v->acceleration[i]);
            change += mass_diagonal(engine->neutral, i) * difference * difference;
            size +=
                engine->slides[i] ? 0 : mass_diagonal(engine->neutral, i) * v->mean[i] * v->mean[i];
        }
    }
    if (!(change < 4 * mechanism->least_change))
        return false;
    mechanism->least_change = fmin(change, mechanism->least_change);
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        const struct tree *tree = &engine->solver.trees[mechanism->trees[k]];
        for (size_t i = tree->first; i < tree->first + tree->count; i++) {
            v->acceleration[i] = v->better[i];
            v->mean[i] = engine->kicked[i] + step / 2 * v->better[i];
        }
    }
    return change > MIDPOINT_TOLERANCE * MIDPOINT_TOLERANCE * size;
}

/* Solves M(q') a + c(q', v') = 0 at the midpoint v' = v + h a / 2, q' = q + h v' / 2. Each round
 * solves M(q) a_next = (M(q) - M(q')) a - c(q', v'), so that the factors of M(q) serve
 * throughout. */
static void find_midpoint(struct engine *engine, const struct midpoint *v)
{
    const mjModel *m = engine->neutral->model;
    mjData *next = engine->next;
    bool iterating = true;
    for (int round = 0; iterating && round < MOST_ROUNDS; round++) {
        place_next(engine, v->mean, m->opt.timestep / 2);
        mju_copy(next->qvel, v->mean, (int)m->nv);
        mju_copy(next->qacc, v->acceleration, (int)m->nv);
        move_bodies(m, next);
        mj_rne(m, next, 1, v->force);
        mj_mulM(m, engine->neutral->data, v->better, v->acceleration);
        for (mjtSize i = 0; i < m->nv; i++)
            v->force[i] += m->dof_armature[i] * v->acceleration[i] - v->better[i];
        accelerate(engine, next, v);
        iterating = false;
        FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count)
            if (mechanism->iterating)
                iterating |= mechanism->iterating = improve(engine, mechanism, v);
    }
}

static void integrate_by_midpoint(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    size_t n = (size_t)m->nv;
    double *all = engine->scratch, step = m->opt.timestep;
    struct midpoint v = {all, all + n, all + 2 * n, all + 3 * n};
    if (engine->solver.row_count)
        solver_factor_joints(&engine->solver);
    mju_zero(v.acceleration, (int)n);
    mju_copy(v.force, engine->neutral->data->qfrc_bias, (int)n);
    accelerate(engine, engine->neutral->data, &v);
    for (size_t i = 0; i < n; i++) {
        bool uses_midpoint =
            mechanism_of(engine, i)->uses_midpoint && engine->solver.tree_of[i] != NONE;
        v.acceleration[i] = uses_midpoint ? v.better[i] : 0;
        engine->kicked[i] = engine->velocity[i] - step * v.acceleration[i];
        v.mean[i] = engine->kicked[i] + step / 2 * v.acceleration[i];
    }
    find_midpoint(engine, &v);
    place_next(engine, v.mean, step);
    mju_addScl(engine->next->qvel, engine->kicked, v.acceleration, step, (int)n);
}

void find_next_state(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    if (choose_integrators(engine)) {
        integrate_by_midpoint(engine);
    } else {
        place_next(engine, engine->velocity, m->opt.timestep);
        mju_copy(engine->next->qvel, engine->velocity, (int)m->nv);
    }
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count)
        if (mechanism->rigid)
            integrate_rigid(engine, mechanism->trees[0]);
}
