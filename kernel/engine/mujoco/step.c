/* The course of a step: search for contacts, apply the forces, solve the constraints, and move. */
#include "kernel/engine/mujoco/plugin.h"

/* How often a solve may bring further limits within reach. */
enum { MOST_SOLVES = 12 };

/* In m/s and rad/s. Overlaps that contradict each other must not throw anything far. */
#define FASTEST_RECOVERY_SHIFT (2 * FASTEST_RECOVERY)
#define FASTEST_RECOVERY_TURN 100.0

static void search(struct engine *engine)
{
    struct collider *collider = engine->collider;
    size_t count = engine->scenery_moved ? collider->link_count : collider->moving_count;
    FOR_EACH (link, collider->links, count) {
        struct body body = body_of(engine, link->model, link->link);
        if (body.system)
            link->state = read_body(body.system, body.index);
    }
    engine->scenery_moved = false;
    engine->searched = true;
    engine->reaction_count = 0;
    engine->failed |= collider_find(collider) < 0;
    if (collider->point_count)
        find_bias_accelerations(engine);
}

void prepare_step(struct engine *engine)
{
    if (engine->neutral)
        find_passive_forces(engine);
    finish_native_passes(engine);
    if (engine->collider->moving_count || engine->scenery_moved)
        search(engine);
}

/* Tells the collider how the solve moves each link. Returns whether it has new points. */
static bool widen(struct engine *engine)
{
    struct collider *collider = engine->collider;
    if (collider->moving_count == 0)
        return false;
    FOR_EACH (s, engine->systems, engine->system_count) {
        struct screw *twists = engine->twists + s->first_dof;
        for (size_t i = 0; (s->in_solver || !s->native) && i < (size_t)s->model->nv; i++) {
            int parent = s->model->dof_parentid[i];
            twists[i] = screw_add(parent < 0 ? (struct screw){0} : twists[parent],
                                  screw_of(s->data->cdof, i), engine->velocity[s->first_dof + i]);
        }
    }
    FOR_EACH (link, collider->links, collider->moving_count) {
        struct body body = link_body(engine, link->model, link->link);
        const struct system *s = body.system;
        int last = last_dof(s->model, body.index);
        link->solved = link->state.twist;
        if (last < 0 || (s->native && !s->in_solver))
            continue;
        link->solved = engine->twists[s->first_dof + (size_t)last];
        link->solved.linear =
            twist_at(link->solved,
                     vec3_sub(link->state.pose.position, center_of(s->model, s->data, body.index)));
    }
    int result = collider_widen(collider);
    engine->failed |= result < 0;
    if (result > 0)
        find_bias_accelerations(engine);
    return result > 0;
}

static void solve_rows(struct engine *engine)
{
    struct solver *solver = &engine->solver;
    if (solver->row_count == 0)
        return;
    /* So an island has the same bits, however often another makes the step solve again. */
    memcpy(solver->change, engine->first_change, solver->dof_count * sizeof *solver->change);
    solver_solve(solver, engine->world);
    for (size_t i = 0; i < solver->dof_count; i++)
        engine->velocity[i] = solver->free_velocity[i] + solver->change[i];
}

static void solve_constraints(struct engine *engine)
{
    struct solver *solver = &engine->solver;
    if (engine->neutral)
        mju_copy(engine->velocity, solver->free_velocity, (int)engine->neutral->model->nv);
    watch_limits(engine, engine->velocity);
    for (int round = 0, widenings = 0; round < MOST_SOLVES && !engine->failed; round++) {
        solver->row_count = solver->entry_count = 0;
        add_joint_rows(engine);
        add_weld_rows(engine);
        add_contact_rows(engine);
        add_native_rows(engine);
        solve_rows(engine);
        bool again = solver->row_count && watch_limits(engine, engine->velocity);
        if (widenings < MOST_WIDENINGS && round + 1 < MOST_SOLVES && widen(engine)) {
            widenings++;
            again = true;
        }
        if (!again)
            break;
    }
    engine->searched = false; /* the next solve starts from the points that this one did */
}

/* Whether the row is part of an overlap, or of a weld or mimic joint that is open. */
static bool is_open(const struct solver_row *row)
{
    return (row->lower < 0 ? fabs(row->gap) : -row->gap) > CONTACT_SLOP;
}

static void set_recovery_target(struct solver_row *row, double step)
{
    bool two_way = row->lower < 0;
    row->disabled |= !row->recovers;
    if (two_way)
        row->target = copysign(least_recovery_speed(-fabs(row->gap), 0, step), -row->gap);
    else
        row->target = least_recovery_speed(row->gap, row->target - row->residual, step);
    if (!is_open(row))
        row->target = two_way ? 0 : fmin(row->target, 0);
    row->free_speed = row->top_speed = 0;
    row->lower = fmin(row->lower, 0);
    row->guessed = false;
    row->multiplier = 0;
    /* An overlap that only a broken joint could undo must stay. */
    if (row->point)
        row->weight *= HARDNESS / STOP_HARDNESS;
    else if (row->rigid && two_way)
        row->weight *= STOP_HARDNESS / HARDNESS;
}

static void slow_down(struct engine *engine, const struct solver_island *island)
{
    double *change = engine->solver.change, excess = 1;
    for (size_t i = 0; i < island->size; i++) {
        size_t dof = island->dofs[i];
        excess = fmax(excess, fabs(change[dof]) / (engine->slides[dof] ? FASTEST_RECOVERY_SHIFT
                                                                       : FASTEST_RECOVERY_TURN));
    }
    for (size_t i = 0; i < island->size; i++)
        change[island->dofs[i]] /= excess;
}

/* The second solve of contact_law.h, which overwrites the rows. Returns the velocities at which the
 * poses are to move for a step, or NULL if nothing overlaps. */
static const double *recover(struct engine *engine)
{
    struct solver *solver = &engine->solver;
    bool needed = false;
    for (size_t i = 0; i < solver->row_count && !needed; i++)
        needed = is_open(&solver->rows[i]) && !solver->rows[i].disabled;
    if (!needed)
        return NULL;
    add_holding_rows(engine);
    FOR_EACH (row, solver->rows, solver->row_count)
        set_recovery_target(row, step_of(engine));
    memset(solver->change, 0, solver->dof_count * sizeof *solver->change);
    solver_solve(solver, NULL);
    FOR_EACH (island, solver->set.islands, solver->set.count)
        slow_down(engine, island);
    return solver->change;
}

/* The accelerations as the step starts, for the probes and the next warm start. */
static void find_accelerations(struct engine *engine)
{
    struct system *neutral = engine->neutral;
    double rate = 1 / step_of(engine);
    for (mjtSize i = 0; i < neutral->model->nv; i++) {
        neutral->velocities_before[i] = neutral->data->qvel[i];
        neutral->accelerations[i] =
            rate * (engine->velocity[i] - neutral->data->qvel[i]) + engine->spin_accelerations[i];
    }
}

static void take_next_state(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    mjData *d = engine->neutral->data;
    mju_sub(d->qacc_warmstart, engine->neutral->accelerations, engine->spin_accelerations,
            (int)m->nv);
    mju_copy(d->qpos, engine->next->qpos, (int)m->nq);
    mju_copy(d->qvel, engine->next->qvel, (int)m->nv);
    FOR_EACH (base, engine->prescribed_bases, engine->prescribed_count) {
        const struct guide *guide = &engine->setup.exchange->guides[base->model];
        if (guide->jumps) {
            memcpy(d->qpos + base->coordinate, &guide->pose, sizeof guide->pose);
            mju_zero(d->qvel + base->dof, 6);
        }
    }
}

static void move(struct engine *engine)
{
    cache_contacts(engine);
    if (engine->neutral) {
        find_half_kicks(engine);
        find_next_state(engine);
    }
    FOR_EACH (object, engine->objects, engine->setup.world->model_count)
        object->started = 1;
    const double *shift = recover(engine);
    FOR_EACH (s, engine->systems, engine->system_count) {
        if (s->native)
            step_by_runge_kutta(s);
        if (shift)
            shift_positions(s->model, (s->native ? s->data : engine->next)->qpos,
                            shift + s->first_dof, step_of(engine));
    }
    if (engine->neutral) {
        keep_invariants(engine, shift);
        take_next_state(engine);
    }
}

/* MJCF systems that have no servo, and that nothing can touch, are left to MuJoCo. */
static bool needs_solver(const struct engine *engine)
{
    bool needs = engine->neutral || engine->collider->moving_count || engine->weld_count;
    const struct drive *drives = engine->setup.exchange->drives;
    for (size_t i = 0; i < engine->axis_count && !needs; i++)
        needs = drives[i].damping > 0 || drives[i].max_velocity > 0;
    return needs;
}

void take_step(struct engine *engine, bool moves)
{
    FOR_EACH (s, engine->systems, engine->system_count)
        s->in_solver = s->coupled = false;
    if (engine->has_mocap)
        move_mocap_bodies(engine);
    if (!engine->searched && engine->collider->moving_count)
        search(engine);
    apply_forces(engine);
    engine->solver.row_count = 0;
    if (needs_solver(engine)) {
        solve_constraints(engine);
        if (engine->failed)
            return;
        collect_efforts(engine);
        collect_reactions(engine);
        collect_weld_wrenches(engine);
    }
    FOR_EACH (s, engine->systems, engine->system_count) {
        if (s->native)
            step_native(engine, s, moves);
        else
            find_accelerations(engine);
    }
    if (engine->setup.exchange->probe_count)
        fill_probes(engine);
    if (moves)
        move(engine);
}
