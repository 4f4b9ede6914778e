/* One solve of one island by ODE. Only the twists are taken from it, and not the poses. */
#include "kernel/engine/ode/plugin.h"

/* Each time the direct solver gives up, it is tried again this much softer. */
#define SOFTNESS 1e-7
#define SOFTENING 30.0
#define MOST_SOFTNESS 0.05

enum {
    /* The direct solver's time grows with the cube of these. */
    MOST_CONTACT_ROWS = 360,
    MOST_DIRECT_ROWS = 1500,
    MOST_ABANDONED = 1000,
};

void open_stepper(struct stepper *stepper)
{
    *stepper = (struct stepper){.world = dWorldCreate(),
                                .threading = dThreadingAllocateSelfThreadedImplementation(),
                                .joints = dJointGroupCreate(0)};
    /* Its own job queue: a fatal error would leave the one that all worlds share in disorder. */
    dWorldSetStepThreadingImplementation(stepper->world,
                                         dThreadingImplementationGetFunctions(stepper->threading),
                                         stepper->threading);
}

void close_stepper(struct stepper *stepper)
{
    if (!stepper->world)
        return;
    dJointGroupDestroy(stepper->joints);
    dWorldDestroy(stepper->world);
    dThreadingFreeImplementation(stepper->threading);
}

struct solve new_solve(struct island *island, enum start start)
{
    return (struct solve){island, start, .softness = SOFTNESS};
}

static void set_ode_body(struct engine *engine, const struct solve *solve, struct body *body,
                         size_t slot, struct vec3 spin)
{
    struct stepper *stepper = &engine->stepper;
    if (slot == stepper->body_count)
        *ARENA_APPEND(&engine->arena, stepper->bodies, stepper->body_count) =
            dBodyCreate(stepper->world);
    dBodyID id = body->ode_body = stepper->bodies[slot];
    struct tensor t = tensor_scale(raised_inertia(body), solve->scale);
    struct quat rotation = body->now.pose.rotation;
    /* ODE's origin is the island's first body, so that rounding is the same everywhere. */
    struct vec3 position =
        vec3_sub(body->now.pose.position, solve->island->bodies->now.pose.position);
    struct screw twist = starting_twist(solve, body);
    struct screw force =
        screw_add((struct screw){0}, starting_force(engine, solve, body, spin), solve->scale);
    dBodyEnable(id);
    dBodySetMass(id,
                 &(dMass){.mass = body->mass * solve->scale,
                          .I = {t.xx, t.xy, t.xz, 0, t.xy, t.yy, t.yz, 0, t.xz, t.yz, t.zz, 0}});
    dBodySetGyroscopicMode(id, body->keeps_twist && solve->start == FROM_STATE);
    dBodySetPosition(id, position.x, position.y, position.z);
    dBodySetQuaternion(id, (dQuaternion){rotation.w, rotation.x, rotation.y, rotation.z});
    dBodySetLinearVel(id, twist.linear.x, twist.linear.y, twist.linear.z);
    dBodySetAngularVel(id, twist.angular.x, twist.angular.y, twist.angular.z);
    dBodySetForce(id, force.linear.x, force.linear.y, force.linear.z);
    dBodySetTorque(id, force.angular.x, force.angular.y, force.angular.z);
}

/* Where rounding leaves the direct solver a pivot of 0, ODE fails an assertion instead of giving
 * up. A world that was left in mid-step cannot be destroyed, so a new one takes its place, up to a
 * number of times. Returns false then. */
static bool step_world(struct stepper *stepper, double time)
{
    jmp_buf here;
    if (setjmp(here)) {
        size_t count = stepper->abandoned_count + 1;
        open_stepper(stepper);
        stepper->abandoned_count = count;
        return false;
    }
    stepper->retry = stepper->abandoned_count == MOST_ABANDONED ? NULL : &here;
    bool stepped = dWorldStep(stepper->world, time);
    stepper->retry = NULL;
    if (!stepped)
        dError(d_ERR_UNKNOWN, "out of memory");
    return true;
}

/* Returns false if the solver gave up. */
static bool call_ode(struct engine *engine, const struct solve *solve)
{
    struct stepper *stepper = &engine->stepper;
    struct island *island = engine->solving = solve->island;
    stepper->row_count = 0;
    struct vec3 spin = chain_spin(island);
    size_t slot = 0;
    for (struct body *body = island->bodies; body; body = body->next_body)
        set_ode_body(engine, solve, body, slot++, spin);
    for (struct row *row = island->rows; row; row = row->next)
        if (is_in_solve(row, solve))
            add_ode_joint(engine, row, solve);
    stepper->gave_up = false;
    if (!step_world(stepper, engine->world->step_size)) {
        engine->solving = NULL;
        return false;
    }
    dJointGroupEmpty(stepper->joints);
    engine->solving = NULL;
    for (const struct body *body = island->bodies; body; body = body->next_body)
        dBodyDisable(body->ode_body);
    if (stepper->gave_up)
        return false;
    for (struct body *body = island->bodies; body; body = body->next_body)
        body->solved = (struct screw){vec3_load(dBodyGetLinearVel(body->ode_body)),
                                      vec3_load(dBodyGetAngularVel(body->ode_body))};
    for (struct row *row = island->rows; row; row = row->next)
        if (is_in_solve(row, solve))
            read_row(engine, row, solve);
    return true;
}

/* With no row there is nothing to solve. */
static void accelerate(struct body *body, double time)
{
    struct quat rotation = body->now.pose.rotation;
    struct vec3 torque = quat_unrotate(rotation, body->force.angular);
    struct screw acceleration = {
        vec3_scale(body->force.linear, 1 / body->mass),
        quat_rotate(rotation, tensor_apply(tensor_inverse(body->inertia), torque))};
    body->solved = screw_add(body->now.twist, acceleration, time);
}

/* When a row reaches a bound, ODE updates its factors by a formula that adds 1 to the row's inverse
 * mass. So it is given masses in a unit that makes those about 1: a power of 2, which is exact. */
static double choose_scale(const struct engine *engine, struct island *island)
{
    int sum = 0, count = 0, exponent;
    for (const struct row *row = island->rows; row; row = row->next) {
        if (!row->inactive && row->limit != INFINITY) {
            frexp(row_inverse_mass(engine, row), &exponent);
            sum += exponent, count++;
        }
    }
    return count ? ldexp(1, sum / count) : 1;
}

void solve_rows(struct engine *engine, struct solve *solve)
{
    struct island *island = solve->island;
    struct body *first = island->bodies;
    size_t rows = 0, bounded = 0;
    for (const struct row *row = island->rows; row; row = row->next) {
        if (!is_in_solve(row, solve))
            continue;
        rows += row->kind == ROW_POINT ? 3 : 1;
        bounded +=
            row->kind == ROW_CONTACT && solve->start == FROM_STATE ? 3 : row->limit == ONE_WAY;
    }
    if (rows == 0 && !first->jointed && !first->next_body && solve->start == FROM_STATE) {
        accelerate(first, engine->world->step_size);
        return;
    }
    solve->scale = choose_scale(engine, solve->island);
    /* An island near the limit must not switch solvers at every step, which would empty its
     * cache. */
    solve->large |= bounded > MOST_CONTACT_ROWS || rows > MOST_DIRECT_ROWS ||
                    (2 * bounded > MOST_CONTACT_ROWS && was_large(engine, solve->island));
    while (!solve->large && !call_ode(engine, solve)) {
        solve->softened = true;
        solve->softness *= SOFTENING;
        solve->large = solve->softness > MOST_SOFTNESS;
    }
    if (solve->large)
        solve_large_island(engine, solve);
}
