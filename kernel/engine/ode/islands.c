/* Has ODE step each group of connected bodies by itself, so that what one group needs, be it a
 * second solve or a rougher solver, changes no bit of another. */
#include "kernel/engine/ode/plugin.h"

/* See hand_over_row. Each time the direct solver gives up, it is tried again this much softer. */
#define SOFTNESS 1e-6
#define SOFTENING 30.0

enum {
    MOST_ATTEMPTS = 4,
    MOST_FRICTION_PASSES = 4,
    /* The direct solver's time grows with the cube of these; beyond them QuickStep takes over. */
    MOST_DIRECT_CONTACTS = 120,
    MOST_DIRECT_ROWS = 1500,
    QUICK_ITERATIONS = 100,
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
    dWorldSetQuickStepNumIterations(stepper->world, QUICK_ITERATIONS);
    dWorldSetQuickStepW(stepper->world, 1);
}

void close_stepper(struct stepper *stepper)
{
    if (!stepper->world)
        return;
    dJointGroupDestroy(stepper->joints);
    dWorldDestroy(stepper->world);
    dThreadingFreeImplementation(stepper->threading);
}

static size_t island_of(struct body *bodies, size_t body)
{
    while (bodies[body].island != body)
        body = bodies[body].island = bodies[bodies[body].island].island;
    return body;
}

/* An island is known by its first body. Its lists keep the order of the bodies and the rows. */
static void find_islands(struct engine *engine)
{
    struct body *bodies = engine->bodies;
    for (size_t i = 0; i < engine->body_count; i++) {
        bodies[i].island = i;
        bodies[i].next_body = bodies[i].first_row = NONE;
    }
    for (size_t i = 0; i < engine->row_count; i++) {
        const struct row *row = &engine->rows[i];
        size_t a = island_of(bodies, row->body), b = island_of(bodies, row->other);
        if (bodies[a].pushed && bodies[b].pushed)
            bodies[a > b ? a : b].island = a > b ? b : a;
    }
    for (size_t i = engine->body_count; i-- > 0;) {
        struct body *first = &bodies[island_of(bodies, i)];
        if (first != &bodies[i]) {
            bodies[i].next_body = first->next_body;
            first->next_body = i;
        }
    }
    for (size_t i = engine->row_count; i-- > 0;) {
        struct row *row = &engine->rows[i];
        struct body *first =
            &bodies[island_of(bodies, bodies[row->body].pushed ? row->body : row->other)];
        row->next = first->first_row;
        first->first_row = i;
    }
}

static void hand_over_body(struct engine *engine, struct body *body, size_t seat)
{
    struct stepper *stepper = &engine->stepper;
    if (seat == stepper->body_count) {
        dBodyID made = dBodyCreate(stepper->world);
        dBodySetFiniteRotationMode(made, 1);
        *ARENA_APPEND(&engine->arena, stepper->bodies, stepper->body_count) = made;
    }
    dBodyID id = body->stand_in = stepper->bodies[seat];
    struct tensor t = body->inertia;
    struct pose pose = body->now.pose;
    struct screw twist = body->now.twist, force = body->force;
    dBodyEnable(id);
    dBodySetMass(id,
                 &(dMass){.mass = body->mass,
                          .I = {t.xx, t.xy, t.xz, 0, t.xy, t.yy, t.yz, 0, t.xz, t.yz, t.zz, 0}});
    dBodySetGyroscopicMode(id, body->model != NONE);
    dBodySetPosition(id, pose.position.x, pose.position.y, pose.position.z);
    dBodySetQuaternion(
        id, (dQuaternion){pose.rotation.w, pose.rotation.x, pose.rotation.y, pose.rotation.z});
    dBodySetLinearVel(id, twist.linear.x, twist.linear.y, twist.linear.z);
    dBodySetAngularVel(id, twist.angular.x, twist.angular.y, twist.angular.z);
    dBodySetForce(id, force.linear.x, force.linear.y, force.linear.z);
    dBodySetTorque(id, force.angular.x, force.angular.y, force.angular.z);
}

static void take_back_body(struct body *body)
{
    dBodyID id = body->stand_in;
    body->next =
        (struct link_state){{vec3_load(dBodyGetPosition(id)), quat_load(dBodyGetQuaternion(id))},
                            {vec3_load(dBodyGetLinearVel(id)), vec3_load(dBodyGetAngularVel(id))}};
    dBodyDisable(id);
}

/* Returns false if the solver gave up. */
static bool step_once(struct engine *engine, size_t island, double softness, bool direct)
{
    struct stepper *stepper = &engine->stepper;
    struct body *bodies = engine->bodies;
    for (size_t i = island, seat = 0; i != NONE; i = bodies[i].next_body)
        hand_over_body(engine, &bodies[i], seat++);
    for (size_t i = bodies[island].first_row; i != NONE; i = engine->rows[i].next)
        hand_over_row(engine, &engine->rows[i], softness);
    stepper->stumbled = false;
    dRandSetSeed(0); /* QuickStep shuffles its rows */
    if (!(direct ? dWorldStep : dWorldQuickStep)(stepper->world, engine->world->step_size))
        dError(d_ERR_UNKNOWN, "out of memory");
    dJointGroupEmpty(stepper->joints);
    for (size_t i = island; i != NONE; i = bodies[i].next_body)
        take_back_body(&bodies[i]);
    for (size_t i = bodies[island].first_row; i != NONE; i = engine->rows[i].next)
        read_row(engine, &engine->rows[i]);
    return !stepper->stumbled;
}

static bool step_directly(struct engine *engine, size_t island)
{
    double softness = SOFTNESS;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (step_once(engine, island, softness, true))
            return true;
        softness *= SOFTENING;
    }
    return false;
}

static void solve_island(struct engine *engine, size_t island)
{
    size_t first_row = engine->bodies[island].first_row, rows = 0, contacts = 0;
    for (size_t i = first_row; i != NONE; i = engine->rows[i].next) {
        rows += engine->rows[i].kind == ROW_PIN ? 3 : 1;
        contacts += engine->rows[i].kind == ROW_CONTACT;
    }
    bool direct = contacts <= MOST_DIRECT_CONTACTS && rows <= MOST_DIRECT_ROWS;
    for (int pass = 1; direct; pass++) {
        direct = step_directly(engine, island);
        if (direct && (pass == MOST_FRICTION_PASSES || !refine_friction(engine, first_row)))
            return;
    }
    step_once(engine, island, SOFTNESS, false);
}

void solve_islands(struct engine *engine)
{
    find_islands(engine);
    for (size_t i = 0; i < engine->body_count; i++) {
        if (engine->bodies[i].pushed && engine->bodies[i].island == i) {
            engine->suspect = i;
            solve_island(engine, i);
        }
    }
    engine->suspect = NONE;
}
