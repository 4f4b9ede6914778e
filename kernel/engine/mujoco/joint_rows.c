/* The rows that act along an axis: its drive, dry friction, limits and leader. A limit gets a row
 * only while it is within reach, so that a joint in free motion needs no solver at all. */
#include "kernel/engine/mujoco/plugin.h"

/* In the second solve of contact_law.h, a held axis has this many times the inertia that it moves.
 * That is far more than its robot's, and far less than a contact's HARDNESS. */
#define HOLDING_INERTIA 3e4

static size_t dof_of(const struct axis_dof *dof)
{
    return dof->system->first_dof + dof->index;
}

static bool is_limited(const struct drive *drive)
{
    return drive->max_velocity > 0 && drive->damping == 0 && drive->effort != 0;
}

bool watch_limits(struct engine *engine, const double *velocity)
{
    double step = step_of(engine);
    bool more = false;
    const struct drive *drive = engine->setup.exchange->drives;
    for (struct axis_dof *dof = engine->axis_dofs, *end = dof + engine->axis_count; dof < end;
         dof++, drive++) {
        if (!dof->mechanism && (drive->damping > 0 || is_limited(drive)))
            join_solver(engine, dof->system);
        double speed = velocity[dof_of(dof)], now = *dof->position;
        double next = now + step * speed;
        if ((next < now ? next : now) < dof->lower + CONTACT_SLOP && !dof->near_lower)
            more = dof->near_lower = true;
        if ((next > now ? next : now) > dof->upper - CONTACT_SLOP && !dof->near_upper)
            more = dof->near_upper = true;
        if (fabs(speed) > drive->max_velocity && !dof->near_top_speed && is_limited(drive) &&
            (drive->effort > 0 ? speed : -speed) > drive->max_velocity)
            more = dof->near_top_speed = true;
    }
    return more;
}

/* The row's speed is `sign` times the axis's. With no weight, it gets that of a rigid row. */
static size_t add_axis_row(struct engine *engine, const struct axis_dof *dof, double sign,
                           struct solver_row row)
{
    struct solver *solver = &engine->solver;
    size_t start = solver->entry_count;
    if (row.weight == 0)
        row.weight = HARDNESS * mass_diagonal(dof->system, dof->index);
    row.is_joint = true;
    solver_add_entry(solver, dof_of(dof), sign);
    solver_add_row(solver, start, &row);
    return solver->row_count - 1;
}

/* A servo's impulse h (effort - damping v) is weight * (target - v). A servo with no limit that is
 * nearly as stiff as a rigid row is a prescribed joint, and is made stiffer so that it wins against
 * those. */
static size_t add_servo(struct engine *engine, const struct axis_dof *dof,
                        const struct drive *drive)
{
    double step = step_of(engine), weight = step * drive->damping;
    double inertia = mass_diagonal(dof->system, dof->index);
    bool prescribed = isinf(drive->limit) && 10 * weight >= HARDNESS * inertia;
    return add_axis_row(engine, dof, 1,
                        (struct solver_row){.target = drive->effort / drive->damping,
                                            .weight = prescribed ? 1e4 * weight : weight,
                                            .lower = -step * drive->limit,
                                            .upper = step * drive->limit,
                                            .rigid = prescribed,
                                            .recovers = prescribed,
                                            .top_speed = drive->max_velocity,
                                            .top_weight = HARDNESS * (inertia + weight)});
}

/* An effort is applied whole, and this takes back as much of it as the top speed asks. */
static size_t add_speed_limit(struct engine *engine, const struct axis_dof *dof,
                              const struct drive *drive)
{
    double sign = copysign(1, drive->effort), impulse = step_of(engine) * drive->effort;
    return add_axis_row(engine, dof, 1,
                        (struct solver_row){.target = sign * drive->max_velocity,
                                            .lower = fmin(-impulse, 0),
                                            .upper = fmax(-impulse, 0),
                                            .rigid = true});
}

static void add_limit(struct engine *engine, const struct axis_dof *dof, double sign, double gap)
{
    add_axis_row(
        engine, dof, sign,
        (struct solver_row){.target = least_opening_speed(gap, step_of(engine)),
                            .weight = STOP_HARDNESS * mass_diagonal(dof->system, dof->index),
                            .upper = INFINITY,
                            .rigid = true,
                            .recovers = true,
                            .gap = gap});
}

static void add_follower(struct engine *engine, const struct axis_dof *dof)
{
    struct solver *solver = &engine->solver;
    const struct axis_dof *leader = dof->leader;
    double multiplier = dof->multiplier;
    double gap = *dof->position - multiplier * *leader->position - dof->offset;
    double inverse_mass = 1 / mass_diagonal(dof->system, dof->index) +
                          multiplier * multiplier / mass_diagonal(leader->system, leader->index);
    size_t start = solver->entry_count;
    solver_add_entry(solver, dof_of(dof), 1);
    solver_add_entry(solver, dof_of(leader), -multiplier);
    struct solver_row row = two_way_row(gap, inverse_mass, step_of(engine));
    solver_add_row(solver, start, &row)->is_joint = true;
}

/* A spring k keeps its energy if it is explicit. It is made implicit, by a damper h k, only where
 * the step could not follow it. */
static void add_stiff_spring(struct engine *engine, const struct axis_dof *dof)
{
    double weight = step_of(engine) * step_of(engine) * dof->stiffness;
    if (is_too_stiff(engine, dof))
        add_axis_row(engine, dof, 1,
                     (struct solver_row){.weight = weight, .lower = -INFINITY, .upper = INFINITY});
}

void add_joint_rows(struct engine *engine)
{
    for (size_t i = 0; i < engine->axis_count; i++) {
        const struct drive *drive = &engine->setup.exchange->drives[i];
        struct axis_dof *dof = &engine->axis_dofs[i];
        double bound = step_of(engine) * dof->friction;
        dof->drive_row = drive->damping > 0    ? add_servo(engine, dof, drive)
                         : dof->near_top_speed ? add_speed_limit(engine, dof, drive)
                                               : NONE;
        if (bound > 0)
            add_axis_row(engine, dof, 1,
                         (struct solver_row){.lower = -bound, .upper = bound, .rigid = true});
        if (dof->near_lower)
            add_limit(engine, dof, 1, *dof->position - dof->lower);
        if (dof->near_upper)
            add_limit(engine, dof, -1, dof->upper - *dof->position);
        if (dof->leader)
            add_follower(engine, dof);
        if (dof->stiffness > 0)
            add_stiff_spring(engine, dof);
    }
}

/* An axis beyond a limit must be free to come back. */
void add_holding_rows(struct engine *engine)
{
    for (size_t i = 0; i < engine->axis_count; i++) {
        const struct axis_dof *dof = &engine->axis_dofs[i];
        bool held = engine->setup.exchange->drives[i].damping > 0 || dof->friction > 0 ||
                    dof->stiffness > 0;
        double room = fmin(*dof->position - dof->lower, dof->upper - *dof->position);
        if (!held || room < -CONTACT_SLOP)
            continue;
        double weight = HOLDING_INERTIA * mass_diagonal(dof->system, dof->index);
        add_axis_row(
            engine, dof, 1,
            (struct solver_row){
                .weight = weight, .lower = -INFINITY, .upper = INFINITY, .recovers = true});
    }
}

void collect_efforts(struct engine *engine)
{
    for (size_t i = 0; i < engine->axis_count; i++) {
        struct drive *drive = &engine->setup.exchange->drives[i];
        const struct axis_dof *dof = &engine->axis_dofs[i];
        if (dof->drive_row != NONE) {
            double effort = engine->solver.rows[dof->drive_row].impulse / step_of(engine);
            drive->applied = drive->damping > 0 ? clamp(effort, -drive->limit, drive->limit)
                                                : drive->effort + effort;
            dof->system->coupled = dof->system->in_solver;
        }
    }
}
