/* One solve of one island by ODE. Only the twists are taken from it, and not the poses. */
#include "kernel/engine/free_flight.h"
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

struct solve solver_for(size_t island, enum start start)
{
    return (struct solve){island, start, .softness = SOFTNESS};
}

struct screw starting_twist(const struct solve *solver, const struct body *body)
{
    return solver->start == FROM_STATE    ? body->now.twist
           : solver->start == FROM_SOLVED ? body->solved
                                          : (struct screw){0};
}

struct screw starting_force(const struct engine *engine, const struct solve *solver,
                            const struct body *body, struct vec3 chain_spin)
{
    if (solver->start != FROM_STATE)
        return solver->start == FROM_FORCES ? body->force : (struct screw){0};
    return (struct screw){body->force.linear,
                          vec3_add(body->force.angular, kink_torque(engine, body, chain_spin))};
}

static void hand_over_body(struct engine *engine, const struct solve *solver, struct body *body,
                           size_t seat, struct vec3 spin)
{
    struct stepper *stepper = &engine->stepper;
    if (seat == stepper->body_count)
        *ARENA_APPEND(&engine->arena, stepper->bodies, stepper->body_count) =
            dBodyCreate(stepper->world);
    dBodyID id = body->stand_in = stepper->bodies[seat];
    struct tensor t = tensor_scale(inertia_with_loan(body), solver->scale);
    struct quat rotation = body->now.pose.rotation;
    /* ODE's origin is the island's first body, so that rounding is the same everywhere. */
    struct vec3 position =
        vec3_sub(body->now.pose.position, engine->bodies[solver->island].now.pose.position);
    struct screw twist = starting_twist(solver, body);
    struct screw force =
        screw_add((struct screw){0}, starting_force(engine, solver, body, spin), solver->scale);
    dBodyEnable(id);
    dBodySetMass(id,
                 &(dMass){.mass = body->mass * solver->scale,
                          .I = {t.xx, t.xy, t.xz, 0, t.xy, t.yy, t.yz, 0, t.xz, t.yz, t.zz, 0}});
    dBodySetGyroscopicMode(id, body->glides && solver->start == FROM_STATE);
    dBodySetPosition(id, position.x, position.y, position.z);
    dBodySetQuaternion(id, (dQuaternion){rotation.w, rotation.x, rotation.y, rotation.z});
    dBodySetLinearVel(id, twist.linear.x, twist.linear.y, twist.linear.z);
    dBodySetAngularVel(id, twist.angular.x, twist.angular.y, twist.angular.z);
    dBodySetForce(id, force.linear.x, force.linear.y, force.linear.z);
    dBodySetTorque(id, force.angular.x, force.angular.y, force.angular.z);
}

bool takes_part(const struct row *row, const struct solve *solver)
{
    return !row->dormant && (solver->start != FROM_SOLVED || row->locks || row->limit == ONE_WAY);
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
static bool call_ode(struct engine *engine, const struct solve *solver)
{
    struct stepper *stepper = &engine->stepper;
    struct body *bodies = engine->bodies;
    size_t island = engine->suspect = solver->island;
    stepper->row_count = 0;
    struct vec3 spin = chain_spin(engine, island);
    for (size_t i = island, seat = 0; i != NONE; i = bodies[i].next_body)
        hand_over_body(engine, solver, &bodies[i], seat++, spin);
    for (size_t i = bodies[island].first_row; i != NONE; i = engine->rows[i].next)
        if (takes_part(&engine->rows[i], solver))
            hand_over_row(engine, &engine->rows[i], solver);
    stepper->stumbled = false;
    if (!step_world(stepper, engine->world->step_size)) {
        engine->suspect = NONE;
        return false;
    }
    dJointGroupEmpty(stepper->joints);
    engine->suspect = NONE;
    for (size_t i = island; i != NONE; i = bodies[i].next_body)
        dBodyDisable(bodies[i].stand_in);
    if (stepper->stumbled)
        return false;
    for (size_t i = island; i != NONE; i = bodies[i].next_body)
        bodies[i].solved = (struct screw){vec3_load(dBodyGetLinearVel(bodies[i].stand_in)),
                                          vec3_load(dBodyGetAngularVel(bodies[i].stand_in))};
    for (size_t i = bodies[island].first_row; i != NONE; i = engine->rows[i].next)
        if (takes_part(&engine->rows[i], solver))
            read_row(engine, &engine->rows[i], solver);
    return true;
}

/* With no row there is nothing to solve. */
static void accelerate(struct body *body, double time)
{
    struct quat rotation = body->now.pose.rotation;
    struct vec3 torque = quat_unrotate(rotation, body->force.angular);
    struct screw acceleration = {
        vec3_scale(body->force.linear, 1 / body->mass),
        quat_rotate(rotation, tensor_apply(inverse_inertia(body->inertia), torque))};
    body->solved = screw_add(body->now.twist, acceleration, time);
}

/* When a row reaches a bound, ODE updates its factors by a formula that adds 1 to the row's
 * mobility. So it is handed masses in a unit that makes the mobilities about 1: a power of 2, which
 * is exact. */
static double choose_scale(const struct engine *engine, size_t island)
{
    int sum = 0, count = 0, exponent;
    for (size_t i = engine->bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        if (!row->dormant && row->limit != INFINITY) {
            frexp(row_mobility(engine, row), &exponent);
            sum += exponent, count++;
        }
    }
    return count ? ldexp(1, sum / count) : 1;
}

void solve_rows(struct engine *engine, struct solve *solver)
{
    struct body *first = &engine->bodies[solver->island];
    size_t rows = 0, bounded = 0;
    for (size_t i = first->first_row; i != NONE; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        if (!takes_part(row, solver))
            continue;
        rows += row->kind == ROW_PIN ? 3 : 1;
        bounded +=
            row->kind == ROW_CONTACT && solver->start == FROM_STATE ? 3 : row->limit == ONE_WAY;
    }
    if (rows == 0 && !first->jointed && first->next_body == NONE && solver->start == FROM_STATE) {
        accelerate(first, engine->world->step_size);
        return;
    }
    solver->scale = choose_scale(engine, solver->island);
    /* An island near the bound must not go to and fro, since it would forget its contacts. */
    solver->large |= bounded > MOST_CONTACT_ROWS || rows > MOST_DIRECT_ROWS ||
                     (2 * bounded > MOST_CONTACT_ROWS && was_large(engine, solver->island));
    while (!solver->large && !call_ode(engine, solver)) {
        solver->softened = true;
        solver->softness *= SOFTENING;
        solver->large = solver->softness > MOST_SOFTNESS;
    }
    if (solver->large)
        solve_large_island(engine, solver);
}
