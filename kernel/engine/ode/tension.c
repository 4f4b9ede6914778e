/* A light link that carries a great force vibrates across it, as a string does. A force f at a
 * lever r from its centre of mass gives it a stiffness of up to f r against turning, and a step h
 * follows that only if its moment of inertia is over h^2 f r / 4. A link with too little is lent
 * more for the solve (Andrews, Teichmann and Kry, "Geometric Stiffness for Real-time Constrained
 * Multibody Dynamics", 2017). Beside the inertia of what pulls on it, that is slight. Loans that
 * come and go could pump the vibration up, so it is damped. */
#include "kernel/engine/ode/plugin.h"

/* Of h^2 f r: the least moment that a link may have, and what it is then given. */
#define LEAST_MOMENT 0.3
#define LENT_MOMENT 0.5

/* The share of a loan's momentum, against its chain's spin, that each step takes away. */
#define KINK_DAMPING 0.5

/* In radians: a step does not follow a chain in which a link with a loan turns further than the
 * first, or a joint ends further ajar than the second. */
#define LONGEST_TURN 0.07
#define WIDEST_MISS 5e-4

/* A loop keeps its links from vibrating, and at a dead point a light one may hold all of its
 * energy, which lending would change. */
static bool is_open_chain(const struct engine *engine, size_t island)
{
    size_t first = engine->bodies[island].first_coupling;
    for (size_t i = first; i != NONE; i = engine->couplings[i].next)
        if (closes_loop(&engine->couplings[i]))
            return false;
    return first != NONE;
}

/* Returns true if the island should be solved again. */
bool lend_inertia(struct engine *engine, size_t island)
{
    struct body *bodies = engine->bodies;
    double step = engine->world->step_size;
    if (!is_open_chain(engine, island))
        return false;
    for (size_t i = island; i != NONE; i = bodies[i].next_body)
        bodies[i].stiffness = 0;
    for (size_t i = bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        for (int side = 0; side < 2 && row->locks && !row_turns(row); side++) {
            struct body *body = &bodies[side ? row->body : row->other];
            body->stiffness +=
                fabs(vec3_dot(row->force, vec3_sub(row->point, body->now.pose.position)));
        }
    }
    bool again = false;
    for (size_t i = island; i < engine->first_pinion; i = bodies[i].next_body) {
        double moment = step * step * bodies[i].stiffness, own = mean_moment(&bodies[i]);
        if (own + bodies[i].lent_moment < LEAST_MOMENT * moment && moment < LARGEST_STATE) {
            bodies[i].lent_moment = LENT_MOMENT * moment - own;
            again = true;
        }
    }
    return again;
}

/* The mean spin of the links that have loans. */
struct vec3 chain_spin(const struct engine *engine, size_t island)
{
    struct vec3 sum = {0};
    double loans = 0;
    for (size_t i = island; i != NONE; i = engine->bodies[i].next_body) {
        const struct body *body = &engine->bodies[i];
        sum = vec3_add(sum, vec3_scale(body->now.twist.angular, body->lent_moment));
        loans += body->lent_moment;
    }
    return vec3_scale(sum, loans > 0 ? 1 / loans : 0);
}

/* These sum to 0 over the chain, and do not slow it while it swings straight. */
struct vec3 kink_torque(const struct engine *engine, const struct body *body, struct vec3 spin)
{
    return vec3_scale(vec3_sub(spin, body->now.twist.angular),
                      KINK_DAMPING * body->lent_moment / engine->world->step_size);
}

static bool snaps(const struct engine *engine, size_t island)
{
    bool lent = false, fast = false, ajar = false;
    for (size_t i = island; i < engine->first_pinion; i = engine->bodies[i].next_body) {
        const struct body *body = &engine->bodies[i];
        lent |= body->lent_moment > 0;
        fast |= vec3_norm(body->solved.angular) * engine->world->step_size > LONGEST_TURN;
    }
    for (size_t i = engine->bodies[island].first_coupling; i != NONE; i = engine->couplings[i].next)
        ajar |= angle_of(engine, &engine->couplings[i], engine->couplings[i].miss) > WIDEST_MISS;
    return (lent && fast) || ajar;
}

static double kinetic_energy(const struct body *body, struct screw twist)
{
    struct vec3 spin = quat_unrotate(body->now.pose.rotation, twist.angular);
    return (body->mass * vec3_dot(twist.linear, twist.linear) +
            vec3_dot(spin, tensor_apply(body->inertia, spin))) /
           2;
}

/* Of all but the joints themselves, unless one ties the island to something that is moved. */
static double work_on(const struct engine *engine, size_t island)
{
    const struct body *bodies = engine->bodies;
    double power = 0;
    for (size_t i = island; i < engine->first_pinion; i = bodies[i].next_body) {
        struct screw sum = screw_add(bodies[i].now.twist, bodies[i].solved, 1);
        power += vec3_dot(bodies[i].force.linear, sum.linear) +
                 vec3_dot(bodies[i].force.angular, sum.angular);
    }
    for (size_t i = bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        for (int side = 0; side < 2 && !row->dormant; side++) {
            const struct body *body = &bodies[side ? row->body : row->other];
            struct link_state sum = {body->now.pose, screw_add(body->now.twist, body->solved, 1)};
            double share = vec3_dot(row->force, row_turns(row) ? sum.twist.angular
                                                               : velocity_at(&sum, row->point));
            if (body->pushed != row->locks)
                power += side == body->pushed ? share : -share;
        }
    }
    return power * engine->world->step_size / 2;
}

/* Where a chain snaps tight faster than a step can follow, its joints could feed it energy without
 * end. Its motion is then slowed to the energy that it had and was given. */
void cap_energy(struct engine *engine, size_t island)
{
    struct body *bodies = engine->bodies;
    bodies[island].snaps = is_open_chain(engine, island) && snaps(engine, island);
    if (!bodies[island].snaps)
        return;
    double due = work_on(engine, island), energy = 0;
    for (size_t i = island; i < engine->first_pinion; i = bodies[i].next_body) {
        due += kinetic_energy(&bodies[i], bodies[i].now.twist);
        energy += kinetic_energy(&bodies[i], bodies[i].solved);
    }
    if (!(energy > due && energy > 0))
        return;
    double scale = sqrt(fmax(due, 0) / energy);
    for (size_t i = island; i < engine->first_pinion; i = bodies[i].next_body)
        bodies[i].next.twist = screw_add((struct screw){0}, bodies[i].next.twist, scale);
    for (size_t i = bodies[island].first_coupling; i != NONE; i = engine->couplings[i].next) {
        const struct coupling *c = &engine->couplings[i];
        for (size_t k = 0; k < joint_of(engine, c)->axis_count; k++)
            freedoms_of(engine, c)[k].next_velocity *= scale;
    }
}
