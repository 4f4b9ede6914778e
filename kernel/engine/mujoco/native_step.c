/* Steps an MJCF system. While nothing else acts on it, that is MuJoCo's own step. Otherwise the
 * solver takes MuJoCo's rows too, as soft as the file makes them, and MuJoCo integrates the answer.
 */
#include "kernel/engine/mujoco/plugin.h"

/* Under noslip_iterations, friction is this many times harder than MuJoCo's rows say. */
#define NOSLIP_HARDENING 1e4

void join_solver(struct engine *engine, struct system *system)
{
    if (system->in_solver)
        return;
    system->in_solver = true;
    mjData *d = system->data;
    mj_fwdActuation(system->model, d);
    mj_fwdAcceleration(system->model, d);
    double step = step_of(engine), *unconstrained = system->accelerations;
    find_damped_acceleration(system, unconstrained);
    for (size_t i = 0, dof = system->first_dof; i < (size_t)system->model->nv; i++, dof++) {
        engine->velocity[dof] = d->qvel[i] + step * unconstrained[i];
        engine->solver.free_velocity[dof] = engine->velocity[dof];
        engine->first_change[dof] = step * (d->qacc_warmstart[i] - unconstrained[i]);
    }
}

/* With an entry wherever any of `count` rows from `first` has one, as friction needs. */
static void add_entries(struct solver *solver, const struct system *system, int row, int first,
                        int count)
{
    const mjData *d = system->data;
    if (mj_isSparse(system->model)) {
        for (int i = d->efc_J_rowadr[row]; i < d->efc_J_rowadr[row] + d->efc_J_rownnz[row]; i++)
            solver_add_entry(solver, system->first_dof + (size_t)d->efc_J_colind[i], d->efc_J[i]);
        return;
    }
    mjtSize width = system->model->nv;
    for (mjtSize i = 0; i < width; i++) {
        bool used = false;
        for (int k = first; k < first + count; k++)
            used |= d->efc_J[k * width + i] != 0;
        if (used)
            solver_add_entry(solver, system->first_dof + (size_t)i, d->efc_J[row * width + i]);
    }
}

/* MuJoCo's force D (aref - J a) is the impulse D (J v + h aref - J v') for the velocity v' after
 * the step. */
static void add_row(struct engine *engine, const struct system *system, int index)
{
    const mjData *d = system->data;
    double step = step_of(engine);
    int type = d->efc_type[index], first = index, count = 1;
    struct solver_row row = {.target = d->efc_vel[index] + step * d->efc_aref[index],
                             .weight = d->efc_D[index],
                             .lower = type == mjCNSTR_EQUALITY ? -INFINITY : 0,
                             .upper = INFINITY};
    bool is_friction = type == mjCNSTR_FRICTION_DOF || type == mjCNSTR_FRICTION_TENDON;
    if (is_friction)
        row.lower = -(row.upper = step * d->efc_frictionloss[index]);
    if (type == mjCNSTR_CONTACT_ELLIPTIC) {
        const mjContact *contact = &d->contact[d->efc_id[index]];
        first = contact->efc_address;
        count = contact->dim;
        int direction = index - first - 1; /* two that slide, one that twists, two that roll */
        if ((is_friction = direction >= 0)) {
            row.lower = -INFINITY;
            row.friction = contact->friction[direction];
            row.normal = system->first_row + (size_t)first;
            row.isotropic = direction % 3 == 0 && contact->friction[direction + 1] == row.friction;
        }
    }
    if (is_friction && system->model->opt.noslip_iterations > 0) {
        row.target = 0;
        row.weight *= NOSLIP_HARDENING;
    }
    row.recovers = !is_friction;
    size_t start = engine->solver.entry_count;
    add_entries(&engine->solver, system, index, first, count);
    solver_add_row(&engine->solver, start, &row);
}

void add_native_rows(struct engine *engine)
{
    FOR_EACH (s, engine->systems, engine->system_count) {
        s->first_row = engine->solver.row_count;
        for (int i = 0; s->in_solver && i < s->data->nefc; i++)
            add_row(engine, s, i);
    }
}

/* Leaves in the data what mj_fwdConstraint would. */
static void take_solution(const struct engine *engine, struct system *system)
{
    const mjModel *m = system->model;
    mjData *d = system->data;
    double step = step_of(engine);
    for (int i = 0; i < d->nefc; i++)
        d->efc_force[i] = engine->solver.rows[system->first_row + (size_t)i].impulse / step;
    for (size_t i = 0; i < (size_t)m->nv; i++)
        d->qacc[i] = (engine->velocity[system->first_dof + i] - d->qvel[i]) / step;
    find_constraint_force(system);
}

/* RK4 would need the solver in each of its stages, so implicitfast takes its place. */
static void integrate(mjModel *m, mjData *d)
{
    int integrator = m->opt.integrator;
    if (integrator == mjINT_RK4)
        m->opt.integrator = mjINT_IMPLICITFAST;
    (integrator == mjINT_EULER ? mj_Euler : mj_implicit)(m, d);
    m->opt.integrator = integrator;
}

/* As mj_step2, but with the solver's answer if the system is coupled, and with sensors that feel
 * what is outside it. Integrating can read them again, for their histories. */
static void step_in_parts(struct engine *engine, struct system *system, bool feels, bool integrates)
{
    mjModel *m = system->model;
    mjData *d = system->data;
    if (system->coupled) {
        take_solution(engine, system);
    } else {
        mj_fwdActuation(m, d);
        mj_fwdAcceleration(m, d);
        mj_fwdConstraint(m, d);
    }
    struct own_contacts own = feels ? show_surroundings(engine, system) : (struct own_contacts){0};
    d->flg_rnepost = false;
    mj_sensorAcc(m, d);
    if (integrates)
        integrate(m, d);
    if (feels)
        hide_surroundings(engine, system, own);
}

/* The accelerations of a step are taken from the velocities, since MuJoCo's own leave out what it
 * integrates implicitly. mj_step2 would make do with Euler in the place of RK4. */
void step_native(struct engine *engine, struct system *system, bool moves)
{
    mjModel *m = system->model;
    mjData *d = system->data;
    bool integrates = moves && (system->coupled || m->opt.integrator != mjINT_RK4);
    bool feels = system->outside_geom >= 0 && (engine->reaction_count || engine->weld_count);
    bool probed = engine->setup.exchange->probe_count;
    if (probed)
        mju_copy(system->velocities_before, d->qvel, (int)m->nv);
    if (integrates && !system->coupled && !feels)
        mj_step2(m, d);
    else
        step_in_parts(engine, system, feels, integrates);
    for (mjtSize i = 0; probed && i < m->nv; i++)
        system->accelerations[i] =
            integrates ? (d->qvel[i] - system->velocities_before[i]) / m->opt.timestep : d->qacc[i];
    FOR_EACH (model, system->models, system->model_count) {
        if (engine->objects[*model].actuator_count)
            add_actuator_efforts(engine, *model);
        if (!moves)
            read_native(engine, *model);
    }
}

/* Its later stages overwrite what the probes are taken from, so it comes after them. */
void step_by_runge_kutta(struct system *system)
{
    if (!system->coupled && system->model->opt.integrator == mjINT_RK4)
        run_runge_kutta(system);
}
