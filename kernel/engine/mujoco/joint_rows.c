/* The rows that act along an axis: its drive, dry friction, limits and leader. A limit gets a row
 * only while it is within reach, so that a joint in free motion needs no solver at all. */
#include "kernel/engine/mujoco/plugin.h"

static size_t freedom_of(const struct driven *driven)
{
    return driven->system->first_freedom + driven->freedom;
}

static bool is_limited(const struct drive *drive)
{
    return drive->max_velocity > 0 && drive->damping == 0 && drive->effort != 0;
}

bool watch_limits(struct engine *engine, const double *velocity)
{
    double step = step_of(engine);
    bool more = false;
    for (size_t i = 0; i < engine->drive_count; i++) {
        const struct drive *drive = &engine->setup.exchange->drives[i];
        struct driven *driven = &engine->driven[i];
        if (driven->system->native && (drive->damping > 0 || is_limited(drive)))
            join_solver(engine, driven->system);
        double speed = velocity[freedom_of(driven)], now = *driven->position;
        double next = now + step * speed;
        if (!driven->near_lower && (next < now ? next : now) < driven->lower + CONTACT_SLOP)
            more = driven->near_lower = true;
        if (!driven->near_upper && (next > now ? next : now) > driven->upper - CONTACT_SLOP)
            more = driven->near_upper = true;
        if (!driven->near_top_speed && is_limited(drive) &&
            (drive->effort > 0 ? speed : -speed) > drive->max_velocity)
            more = driven->near_top_speed = true;
    }
    return more;
}

/* Its speed is `sense` times the axis's. With no weight, it gets a rigid one's. */
static size_t add_axis_row(struct engine *engine, const struct driven *driven, double sense,
                           struct solver_row row)
{
    struct solver *solver = &engine->solver;
    size_t start = solver->entry_count;
    if (row.weight == 0)
        row.weight = HARDNESS * own_inertia(driven->system, driven->freedom);
    row.of_joints = true;
    solver_add_entry(solver, freedom_of(driven), sense);
    solver_add_row(solver, start, &row);
    return solver->row_count - 1;
}

/* h (effort - damping v) is weight * (target - v). A servo with no limit that is nearly as stiff as
 * a rigid row is a prescribed joint, and must win against those. */
static size_t add_servo(struct engine *engine, const struct driven *driven,
                        const struct drive *drive)
{
    double step = step_of(engine), weight = step * drive->damping;
    double inertia = own_inertia(driven->system, driven->freedom);
    bool prescribed = isinf(drive->limit) && 10 * weight >= HARDNESS * inertia;
    return add_axis_row(engine, driven, 1,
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
static size_t add_governor(struct engine *engine, const struct driven *driven,
                           const struct drive *drive)
{
    double sense = copysign(1, drive->effort), impulse = step_of(engine) * drive->effort;
    return add_axis_row(engine, driven, 1,
                        (struct solver_row){.target = sense * drive->max_velocity,
                                            .lower = fmin(-impulse, 0),
                                            .upper = fmax(-impulse, 0),
                                            .rigid = true});
}

static void add_limit(struct engine *engine, const struct driven *driven, double sense, double gap)
{
    add_axis_row(
        engine, driven, sense,
        (struct solver_row){.target = least_opening_speed(gap, step_of(engine)),
                            .weight = STOP_HARDNESS * own_inertia(driven->system, driven->freedom),
                            .upper = INFINITY,
                            .rigid = true,
                            .recovers = true,
                            .gap = gap});
}

static void add_follower(struct engine *engine, const struct driven *driven)
{
    struct solver *solver = &engine->solver;
    const struct driven *leader = driven->leader;
    double multiplier = driven->multiplier;
    double gap = *driven->position - multiplier * *leader->position - driven->offset;
    double mobility = 1 / own_inertia(driven->system, driven->freedom) +
                      multiplier * multiplier / own_inertia(leader->system, leader->freedom);
    size_t start = solver->entry_count;
    solver_add_entry(solver, freedom_of(driven), 1);
    solver_add_entry(solver, freedom_of(leader), -multiplier);
    struct solver_row row = two_way_row(gap, mobility, step_of(engine));
    solver_add_row(solver, start, &row)->of_joints = true;
}

/* A spring k keeps its energy if it is explicit. It is made implicit, by a damper h k, only where
 * the step could not follow it. */
static void add_stiff_spring(struct engine *engine, const struct driven *driven)
{
    double weight = step_of(engine) * step_of(engine) * driven->stiffness;
    if (is_too_stiff(engine, driven))
        add_axis_row(engine, driven, 1,
                     (struct solver_row){.weight = weight, .lower = -INFINITY, .upper = INFINITY});
}

void add_joint_rows(struct engine *engine)
{
    for (size_t i = 0; i < engine->drive_count; i++) {
        const struct drive *drive = &engine->setup.exchange->drives[i];
        struct driven *driven = &engine->driven[i];
        double grip = step_of(engine) * driven->friction;
        driven->drive_row = drive->damping > 0       ? add_servo(engine, driven, drive)
                            : driven->near_top_speed ? add_governor(engine, driven, drive)
                                                     : NONE;
        if (grip > 0)
            add_axis_row(engine, driven, 1,
                         (struct solver_row){.lower = -grip, .upper = grip, .rigid = true});
        if (driven->near_lower)
            add_limit(engine, driven, 1, *driven->position - driven->lower);
        if (driven->near_upper)
            add_limit(engine, driven, -1, driven->upper - *driven->position);
        if (driven->leader)
            add_follower(engine, driven);
        if (driven->stiffness > 0)
            add_stiff_spring(engine, driven);
    }
}

void collect_efforts(struct engine *engine)
{
    for (size_t i = 0; i < engine->drive_count; i++) {
        struct drive *drive = &engine->setup.exchange->drives[i];
        const struct driven *driven = &engine->driven[i];
        if (driven->drive_row != NONE) {
            double effort = engine->solver.rows[driven->drive_row].impulse / step_of(engine);
            drive->applied = drive->damping > 0 ? clamp(effort, -drive->limit, drive->limit)
                                                : drive->effort + effort;
            driven->system->coupled = driven->system->joined;
        }
    }
}
